package checks

import (
	"slices"

	"github.com/agentsim/agentsim/scenarios/observe"
)

// applyHostReport updates the ledger with the state that the host reports.
func (l *ledger) applyHostReport(observation any) {
	switch o := observation.(type) {
	case observe.MessageStatus:
		l.applyMessageStatus(o)
	case observe.TurnStatus:
		l.applyTurnStatus(o)
	case observe.StatusPosted:
		l.stop.unconfirmed = l.stop.unconfirmed || l.stop.Op != "" && o.Text == stopUnconfirmedText
		if o.HasCause {
			l.findRecord(o.Turn).hasCause = true
		}
	case observe.PromptRaised:
		// The host's prompts are sorted before the agent's, so that the ledger is independent of their arrival order.
		index := slices.IndexFunc(l.prompts, func(p prompt) bool { return p.key == "" })
		if index < 0 {
			index = len(l.prompts)
		}
		l.prompts = slices.Insert(l.prompts, index, prompt{key: o.Key, generation: l.process.generation})
	case observe.LiveState:
		l.skipResolvedEntries()
		l.cards, l.runtime.resuming, l.referenceScreen, l.outline = slices.Clone(o.Cards), o.Resuming, nil, nil
		for _, card := range o.Cards {
			t := l.findText(card.Text)
			t.unordered, t.card = true, card.ID
		}
		for i := range l.tasks {
			l.tasks[i].listed = slices.Contains(o.Tasks, l.tasks[i].id)
		}
	case observe.QueueResumed:
		l.resumeQueue()
	case observe.Rewound:
		l.applyRewind()
	case observe.StopStarted:
		l.startStop(observe.Request(o))
	case observe.StopDone:
		l.finishStop(o.Cancelled)
	case observe.ReferenceScreen:
		l.referenceScreen = o.Screen
	case observe.Outline:
		l.outline = slices.Clone(o)
	}
}

func (l *ledger) applyMessageStatus(v observe.MessageStatus) {
	if l.findMessage(v.ID).ID == "" {
		l.messages = append(l.messages, message{MessageStatus: v})
		l.superseded = l.superseded || !l.findMessage(v.ID).isCommand()
		if v.Origin == observe.User {
			l.resumeQueue()
		}
	}
	m := l.findMessage(v.ID)
	if m.rewound { // The host is copying the message into the new epoch.
		m.rewound = v.State != observe.Accepted
		l.findText(v.Text).setDeleted(false)
		return
	}
	m.MessageStatus = v
	if m.isPending() || m.isWithdrawnOrRejected() && l.hasFeature(observe.MovesRejections) {
		m.recordCountAtMove = len(l.records)
	}
	if v.State == observe.Withdrawn {
		m.messageCountAtWithdrawal, m.writeCountAtWithdrawal = len(l.messages), l.process.writeCount
	}
	if v.State == observe.Accepted || v.State == observe.InDoubt {
		l.findText(v.Text).card = ""
	}
	if v.RetainedAsCard {
		l.pauseCard(v.ID)
	}
}

func (l *ledger) applyTurnStatus(status observe.TurnStatus) {
	if l.findRecord(status.Key).Key == "" {
		r := turnRecord{TurnStatus: status, generation: l.process.generation, stopRequested: l.stop.Op != ""}
		if l.runtime.exitCause != "" {
			r.cutCause, r.runtimeGeneration, l.superseded = l.runtime.exitCause, l.runtime.generation, false
		}
		l.records = append(l.records, r)
		for i := l.firstOpenMessage; i < len(l.messages); i++ {
			m := &l.messages[i]
			m.overlappedTurn = m.overlappedTurn || m.State == observe.InFlight
		}
	}
	r := l.findRecord(status.Key)
	if status.State == observe.Cut && r.State != observe.Cut {
		r.causeExpected = l.hasFeature(observe.Fields)
	}
	r.TurnStatus, r.rewound = status, false
	endedByAgent := status.State == observe.Cut && l.isOwnedByHost(r.generation) && l.findAgentTurn(r).finished
	if status.State == observe.Finished || status.State == observe.Cancelled || endedByAgent {
		r.cutCause, r.runtimeGeneration = "", 0
	}
}

func (l *ledger) applyRewind() {
	for i := range l.messages {
		l.messages[i].rewound = true
		l.findText(l.messages[i].Text).setDeleted(true)
	}
	for i := range l.records {
		r := &l.records[i]
		r.rewound, r.hasCause, r.causeExpected = true, false, false
	}
}

func (l *ledger) startStop(r observe.Request) {
	if !containsMatch(l.stopOps, func(s *stopOperation) bool { return s.op == r.Op }) {
		l.stopOps = append(l.stopOps, stopOperation{op: r.Op, messageCount: len(l.messages)})
	}
	for _, d := range l.devices {
		if d.name != r.Client { // Actions of different clients are ordered only by their arrival at the host.
			l.markSendsBeforeStop(d.name)
		}
	}
	l.stop = activeStop{Request: r, targetTurn: r.Turn, runningTurn: l.findRunningRecord().Key}
	l.stop.messageCount = findLast(l.stopOps, func(s *stopOperation) bool { return s.op == r.Op }).messageCount
	if pressed := findLast(l.findDevice(r.Client).cancels, func(c *cancelRequest) bool { return c.op == r.Op }); pressed.op != "" {
		l.stop.targetTurn = pressed.turn
	}
	if target := l.findRecord(l.stop.targetTurn); l.isRunning(target) {
		l.stop.runningTurn = target.Key // A command's turn may run concurrently with an agent-initiated turn.
	}
	for i := l.firstOpenMessage; i < len(l.messages); i++ {
		m := &l.messages[i]
		m.pendingAtStop = m.pendingAtStop || m.isPending() || m.State == observe.InDoubt
	}
	if l.stop.targetTurn != "" && l.stop.runningTurn != "" && l.stop.runningTurn != l.stop.targetTurn {
		return
	}
	for i := range l.records {
		if rec := &l.records[i]; l.isRunning(rec) {
			rec.stopRequested = true
			isDirectTarget := r.Target == "" && (rec.Command || !l.isCommandRunning()) && rec.Key == l.stop.runningTurn
			rec.stoppedByUser = rec.stoppedByUser || isDirectTarget
		}
	}
	affectsInFlight := l.stop.targetTurn == "" || l.stop.runningTurn != "" || l.runtime.AgentQueues // STOP-4
	for i := l.firstOpenMessage; i < len(l.messages); i++ {
		m := &l.messages[i]
		m.stopped = m.stopped || m.State == observe.InFlight && r.Method == observe.Interrupt && affectsInFlight
	}
}

func (l *ledger) isCommandRunning() bool {
	return containsMatch(l.openRecords(), func(r *turnRecord) bool { return r.Command && l.isRunning(r) })
}

func (l *ledger) finishStop(cancelled bool) {
	if cancelled && l.stop.targetTurn == "" && !l.stop.unconfirmed {
		for i := l.firstOpenMessage; i < l.stop.messageCount; i++ {
			m := &l.messages[i]
			if t := l.findText(m.Text); t.sendCount == 1 {
				t.stopped = t.stopped || t.recordedCount == 0 // Keyed by text, because a resend may have a new ID.
				continue
			}
			m.paused = !m.recorded
			if m.paused && m.Card != "" {
				l.pauseCard(m.Card)
			}
		}
		l.pauseCards()
	}
	l.stop = activeStop{}
}

func (l *ledger) pauseCards() {
	for _, card := range l.cards {
		l.pauseCard(card.ID)
	}
}

func (l *ledger) pauseCard(id string) {
	if index, isPaused := slices.BinarySearch(l.pausedCards, id); !isPaused {
		l.pausedCards = slices.Insert(l.pausedCards, index, id)
	}
}

func (l *ledger) resumeQueue() {
	l.pausedCards = nil
	for i := range l.sentTexts {
		l.sentTexts[i].stopped = false
	}
	for i := l.firstOpenMessage; i < len(l.messages); i++ {
		l.messages[i].paused = false
	}
}
