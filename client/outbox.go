package client

import (
	"slices"
	"time"

	"github.com/agentsim/agentsim/client/internal/transcript"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/sim"
)

// An outbox persists each message until the host has resolved it (OUTBOX-1 to OUTBOX-10).
type outbox struct {
	entries           []outboxEntry
	resendDelay       time.Duration // most recent resend delay
	isResendScheduled bool          // resendTimer is running
}

type outboxEntry struct {
	protocol.Request
	state     entryState
	rejection protocol.Rejection
}

type entryState uint8

const (
	queued        entryState = iota // not yet sent
	dispatching                     // sent, with no response yet
	pendingOnHost                   // the host reports the state Pending
	unconfirmed                     // the host may not have received it; resent on a timer
	stalled                         // the host reports the state Unknown; resent only by Retry
	retrying                        // a stalled entry was retried, with no response yet
	skipped                         // used only by the doubt-entry-skipped bug
	notSent                         // refused or withdrawn; resent only by Retry
	rejected                        // rejected by the host, and its row is not loaded
)

const resendTimer sim.Timer = "the re-send"

func (o *outbox) submitMessage(cl *Client, message protocol.Request) bool {
	o.entries, cl.notice = append(o.entries, outboxEntry{Request: cl.assignOperationID(message)}), ""
	return true
}

func (o *outbox) handleResponse(cl *Client, response protocol.Response) {
	index := slices.IndexFunc(o.entries, func(e outboxEntry) bool { return e.Op == response.Op })
	if index < 0 {
		return
	}
	switch e := &o.entries[index]; {
	case response.Refusal == protocol.OutcomeUnknown:
		if e.state != pendingOnHost {
			e.state = unconfirmed // OUTBOX-5
		}
	case response.Refusal != "":
		e.state = notSent // OUTBOX-6
	case cl.config.Bug == bug.DoubtAnswerIgnored && response.Submission != nil && response.Submission.State == protocol.Unknown:
		e.state = stalled
	case response.Submission == nil || e.applySubmission(cl, response.Submission):
		o.entries = slices.Delete(o.entries, index, index+1)
	}
}

// applySubmission updates e from s, and reports whether e must be removed from the outbox (OUTBOX-3, OUTBOX-4).
func (e *outboxEntry) applySubmission(cl *Client, s *protocol.Submission) bool {
	switch {
	case s.State == protocol.Pending:
		e.state = pendingOnHost
	case s.State == protocol.Rejected && !s.IsWithdrawn() && !s.IsOwnedByCard() && (cl.view.findItem(s.ID) == nil || cl.config.Kind.IsOld()):
		e.state, e.rejection = rejected, s.Rejection
	case s.State != protocol.Unknown:
		return true
	case s.Reason == protocol.ReasonRecordMissing || cl.config.Kind.IsOld():
		e.state = stalled
	case cl.config.Bug == bug.DoubtBlocksOutbox:
		e.state = stalled
	case cl.config.Bug == bug.DoubtEntrySkipped:
		e.state = skipped
	default:
		return true
	}
	return false
}

func (o *outbox) reconcileState(cl *Client) {
	retained := o.entries[:0]
	for _, e := range o.entries {
		switch s := cl.view.findSubmission(e.Op); {
		case cl.view.isQueued(e.Op):
			continue
		case s != nil && (e.state != retrying || s.State != protocol.Unknown):
			if e.applySubmission(cl, s) {
				continue
			}
		case e.state == pendingOnHost && cl.reloaded:
			e.state = unconfirmed // The submission is outside the loaded page, or was rewound.
		}
		retained = append(retained, e)
	}
	o.entries = retained

	next := o.findNextEntry()
	shouldResend := next != nil && next.state == unconfirmed && cl.connected && cl.view != nil
	switch {
	case shouldResend && !o.isResendScheduled:
		o.resendDelay = min(max(2*o.resendDelay, cl.config.Timeouts.FirstResend), cl.config.Timeouts.LastResend)
		cl.context.After(resendTimer, o.resendDelay)
	case !shouldResend && o.isResendScheduled:
		cl.context.Cancel(resendTimer)
	}
	o.isResendScheduled = shouldResend
	if next == nil || next.state == queued {
		o.resendDelay = 0
	}
	if next != nil && next.state == queued && cl.connected && !cl.hasPendingCall(isSend) {
		next.sendToHost(cl, dispatching)
	}
}

func isSend(r protocol.Request) bool { return r.Method == protocol.Send }

// findNextEntry returns the first entry that the host has not recorded, or nil. It blocks all later entries (OUTBOX-2).
func (o *outbox) findNextEntry() *outboxEntry {
	for i, e := range o.entries {
		if e.state != pendingOnHost && e.state < skipped {
			return &o.entries[i]
		}
	}
	return nil
}

func (e *outboxEntry) sendToHost(cl *Client, state entryState) {
	e.state = state
	cl.sendRequest(e.Request)
}

func (o *outbox) handleTimeout(cl *Client, _ sim.Timer) {
	o.isResendScheduled = false
	o.findNextEntry().sendToHost(cl, dispatching)
}

func (o *outbox) retryMessage(cl *Client, id string) {
	e := &o.entries[slices.IndexFunc(o.entries, func(e outboxEntry) bool { return e.Op == id })]
	switch {
	case e.state == notSent:
		*e = outboxEntry{Request: cl.assignOperationID(e.Request)}
	case e.state == stalled && cl.connected:
		e.sendToHost(cl, retrying)
	case cl.connected:
		e.sendToHost(cl, dispatching)
	}
}

// withdrawUnsent moves the queued entries to the composer if it is empty, and otherwise marks them notSent (OUTBOX-8).
func (o *outbox) withdrawUnsent(cl *Client) {
	isComposerEmpty := !cl.hidden && cl.persistent.composer == "" && cl.persistent.imageCount == 0
	retained := o.entries[:0]
	for _, e := range o.entries {
		switch {
		case e.state != queued:
		case isComposerEmpty || cl.config.Kind.IsOld():
			cl.restoreToComposer(e.Request)
			continue
		case cl.config.Bug == bug.UnsentAppendedToDraft:
			cl.restoreToComposer(e.Request)
			continue
		case cl.config.Bug == bug.UnsentDropped:
			continue
		default:
			e.state = notSent
		}
		retained = append(retained, e)
	}
	o.entries = retained
}

func (o *outbox) renderPending(cl *Client, s *screen.Screen) {
	s.Outbox = slices.Grow(s.Outbox, len(o.entries))
	for _, e := range o.entries {
		s.Outbox = append(s.Outbox, e.Op)
		row := screen.Row{Key: e.Op, Text: e.Text, Notice: "Sending…"}
		switch {
		case e.state == notSent:
			row.Notice, row.NotSent, row.Retry = "Message was not sent.", true, true
		case cl.view == nil: // No error notice is shown before the history is loaded (OUTBOX-10).
		case e.state == rejected:
			row.Notice, row.NotSent = transcript.FormatRejection(e.rejection, cl.view.Hello), true
		case cl.view.findItem(e.Op) != nil:
			if e.state == stalled {
				s.Transcript = withUnconfirmedNotice(s.Transcript, e.Op)
			}
			continue
		case e.state == unconfirmed || e.state == stalled:
			row.Notice, row.Retry = unconfirmedNotice, true
		}
		if s.Local == nil {
			s.Local = make([]screen.Row, 0, len(o.entries))
		}
		s.Local = append(s.Local, row)
	}
}

const unconfirmedNotice = "Message delivery is unconfirmed."

// withUnconfirmedNotice returns a copy of t in which the row with the given key is marked as unconfirmed.
func withUnconfirmedNotice(t *screen.Transcript, key string) *screen.Transcript {
	marked := *t
	marked.Rows = slices.Clone(t.Rows)
	if index := slices.IndexFunc(t.Rows, func(row screen.Row) bool { return row.Key == key }); index >= 0 {
		marked.Rows[index].Notice, marked.Rows[index].Retry = unconfirmedNotice, true
	}
	return &marked
}

func (o *outbox) hasPendingSend() bool {
	return slices.ContainsFunc(o.entries, func(e outboxEntry) bool { return e.state <= unconfirmed && e.state != pendingOnHost })
}

func (o *outbox) restoreAfterRelaunch() deliveryStrategy {
	restored := &outbox{entries: slices.Clone(o.entries)}
	for i, e := range restored.entries {
		if e.state != queued && e.state < notSent {
			restored.entries[i].state = unconfirmed // OUTBOX-1
		}
	}
	return restored
}
