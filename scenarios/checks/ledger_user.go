package checks

import (
	"strings"
	"time"

	"github.com/agentsim/agentsim/scenarios/observe"
)

func (l *ledger) applyUserEvent(observation any) {
	switch o := observation.(type) {
	case observe.MessageSubmitted:
		l.applySubmit(o)
	case observe.ProbeSent:
		l.findText(o.Text).probe = true
	case observe.DraftTyped:
		d := l.findDevice(o.Client)
		d.draft, d.imageCount = d.draft+o.Text, d.imageCount+o.Images
	case observe.ButtonPressed:
		l.applyButtonPress(o)
	case observe.ScreenRendered:
		d := l.findDevice(o.Client)
		d.activity = l.extractActivity(o.Screen)
		d.busy = o.Screen.Busy
		d.justStopped, d.justContinued, d.justRefused = false, false, false
		if !d.busy {
			d.busyDuration = 0
		}
		if d.composing || o.Screen.Composer != "" {
			l.updateReturnedTexts(d, o.Screen)
		}
		d.composing = o.Screen.Composer != ""
	case observe.TimeElapsed:
		l.advanceTime(time.Duration(o))
	}
}

func (l *ledger) applySubmit(o observe.MessageSubmitted) {
	if t := l.findText(o.Text); t.sendCount == 0 {
		l.sentTexts = append(l.sentTexts, sentText{text: o.Text, firstSender: textSender{client: o.Client}})
	} else if t.findSender(o.Client).sendCount == 0 {
		t.otherSenders = append(t.otherSenders, textSender{client: o.Client})
	}
	t, d := l.findText(o.Text), l.findDevice(o.Client)
	t.sendCount++
	t.unordered, t.stopped = t.sendCount > 1, false
	a := t.findSender(o.Client)
	a.sendCount++
	a.unsentCount++
	a.sentSinceStop, a.confirmed, a.deleted = true, false, false
	d.busyDuration = 0
	if o.FromComposer {
		d.draft, d.imageCount = "", 0
		for other, a := range l.iterateTextsFrom(o.Client) { // Texts that were returned to the composer are sent as part of o.Text.
			a.deleted = a.deleted || other != t && a.returned && strings.Contains(o.Text, other.text)
		}
	}
}

func (l *ledger) applyButtonPress(o observe.ButtonPressed) {
	switch d := l.findDevice(o.Client); o.Button {
	case observe.Stop:
		d.stopRequestPending, d.justStopped = l.isSynchronized(d) && l.hasPendingWork(), true
	case observe.Cancel:
		d.cancelTurn = o.Turn
	case observe.Continue:
		d.continueFailed, d.justContinued = false, true
	case observe.Retry:
		for i := range l.sentTexts { // Any client can retry a message that the host has.
			t := &l.sentTexts[i]
			t.unordered = t.unordered || t.recordedCount == 0
		}
	}
	if o.Button == observe.Stop || o.Button == observe.Cancel {
		l.markSendsBeforeStop(o.Client)
	}
}

func (l *ledger) markSendsBeforeStop(client string) {
	for _, a := range l.iterateTextsFrom(client) {
		a.sentSinceStop = false
	}
}

func (l *ledger) advanceTime(d time.Duration) {
	if l.stop.Op != "" {
		l.stop.elapsed += d
	}
	if l.runtime.exitCause != "" {
		l.runtime.shutdownDuration += d
	}
	for i := range l.devices {
		if l.devices[i].busy {
			l.devices[i].busyDuration += d
		}
	}
}
