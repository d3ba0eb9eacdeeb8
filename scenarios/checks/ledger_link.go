package checks

import "github.com/agentsim/agentsim/scenarios/observe"

func (l *ledger) applyLinkEvent(observation any) {
	switch o := observation.(type) {
	case observe.ClientLaunched:
		if l.findDevice(o.Client).name == "" {
			l.devices = append(l.devices, device{name: o.Client})
		}
		l.findDevice(o.Client).Device = o.Device
	case observe.ClientClosed:
		d := l.findDevice(o.Client)
		*d = device{name: d.name, Device: d.Device, draft: d.draft, imageCount: d.imageCount, cancels: d.cancels}
		for _, a := range l.iterateTextsFrom(d.name) {
			a.lostOnClose = a.lostOnClose || !d.Outbox && !d.Phone && l.findMessage(a.lastOp).ID == ""
		}
	case observe.LinkChanged:
		d := l.findDevice(o.Client)
		d.resetLink(o.Up)
		d.failContinue(d.continueOp)
	case observe.FrameSent:
		if d := l.findDevice(o.Client); d.connected {
			d.framesInFlight++
		}
	case observe.FrameReceived:
		if d := l.findDevice(o.Client); d.connected {
			d.framesInFlight--
			if o.Snapshot {
				d.pendingSnapshots = max(d.pendingSnapshots-1, 0)
				d.synced = d.subscribed && d.pendingSnapshots == 0
			}
		}
	case observe.RequestSent:
		l.applyRequest(observe.Request(o))
	case observe.RequestReceived:
		for i := range l.tasks {
			t := &l.tasks[i]
			if o.Method == observe.Rewind || o.Method == observe.StopTask && (t.id == o.Target || o.Target == "" && t.listed) {
				t.stopOps = append(t.stopOps, o.Op)
			}
		}
	case observe.ReplyReceived:
		l.applyReply(o)
	case observe.RequestTimedOut:
		l.findDevice(o.Client).failContinue(o.Op)
	}
}

func (l *ledger) applyRequest(r observe.Request) {
	switch d := l.findDevice(r.Client); r.Method { //nolint:exhaustive // Other methods do not change the ledger.
	case observe.Send:
		if a := l.findText(r.Text).findSender(r.Client); a.lastOp != r.Op || d.Phone { // An outbox resends a message under the same operation ID.
			a.lastOp, a.unsentCount = r.Op, max(a.unsentCount-1, 0)
		}
	case observe.Subscribe:
		d.subscribed, d.pendingSnapshots = true, d.pendingSnapshots+1
	case observe.Unsubscribe:
		d.subscribed, d.synced = false, false
	case observe.Interrupt:
		if d.cancelTurn != "" {
			d.cancels = append(d.cancels, cancelRequest{op: r.Op, turn: d.cancelTurn})
		}
		d.stopRequestPending, d.cancelTurn = false, ""
	case observe.DeleteCard:
		l.findText(findLast(l.cards, func(c *observe.Card) bool { return c.ID == r.Target }).Text).setDeleted(true)
		findLast(l.sentTexts, func(t *sentText) bool { return t.card == r.Target }).setDeleted(true) // The card may be in transit back to the queue.
	case observe.ContinueTurn:
		d.continueOp, d.continuedTurn = r.Op, r.Turn
	}
}

func (l *ledger) applyReply(o observe.ReplyReceived) {
	if o.Method == observe.Send && !o.Unknown {
		a := findLast(l.sentTexts, func(t *sentText) bool {
			return t.firstSender.lastOp == o.Op || t.otherSenders != nil && t.findSender(o.Client).lastOp == o.Op
		}).findSender(o.Client)
		l.findDevice(o.Client).justRefused = o.Refused
		a.confirmed = a.confirmed || !o.Refused
		if o.Refused && l.findDevice(o.Client).Outbox {
			a.unsentCount++ // The host does not have the message, so a Retry sends it again.
		}
	}
	if d := l.findDevice(o.Client); o.Refused {
		d.failContinue(o.Op)
	} else if d.continueOp == o.Op {
		d.continueOp = ""
	}
}

func (d *device) failContinue(op string) {
	if op != "" && op == d.continueOp {
		d.continueOp, d.continueFailed = "", true
	}
}

func (d *device) resetLink(up bool) {
	d.connected, d.subscribed, d.synced, d.pendingSnapshots, d.framesInFlight = up, false, false, 0, 0
}
