package client

import (
	"github.com/agentsim/agentsim/client/internal/transcript"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/sim"
)

// A sender has at most one message in flight, persists nothing and never resends (SENDER-1 to SENDER-5).
type sender struct {
	message    protocol.Request // zero if no message is pending
	dispatched bool             // the request has been sent to the host
}

const (
	deadlineTimer sim.Timer = "its send"

	notSentNotice        = "Your message was not sent."
	outcomeUnknownNotice = "This may not have arrived. Look in the chat before you resend it."
)

func (s *sender) submitMessage(cl *Client, message protocol.Request) bool {
	if s.hasPendingSend() {
		return false
	}
	s.message, cl.notice = cl.assignOperationID(message), ""
	cl.context.After(deadlineTimer, cl.config.Timeouts.Sender)
	return true
}

func (s *sender) handleResponse(cl *Client, response protocol.Response) {
	switch {
	case cl.config.Bug == bug.SenderResendsForever && response.Refusal == protocol.OutcomeUnknown:
		cl.context.After(deadlineTimer, cl.config.Timeouts.LastResend)
	case response.Refusal == protocol.OutcomeUnknown, response.Submission != nil && response.Submission.Reason == protocol.ReasonRecordMissing:
		s.restoreToComposer(cl, outcomeUnknownNotice)
	case response.Refusal != "":
		s.restoreToComposer(cl, transcript.FormatRefusal(response.Refusal, nil)+" "+notSentNotice)
	default:
		s.handleRecorded(cl, response.Submission)
	}
}

func (s *sender) handleRecorded(cl *Client, submission *protocol.Submission) {
	if cl.config.Bug == bug.SenderNeverSettles && submission != nil && (submission.State == protocol.Pending || submission.State == protocol.Unknown) {
		cl.context.Cancel(deadlineTimer)
		return
	}
	s.clearMessage(cl)
}

func (s *sender) reconcileState(cl *Client) {
	switch submission := cl.view.findSubmission(s.message.Op); {
	case !s.hasPendingSend():
	case submission != nil || cl.view.isQueued(s.message.Op):
		s.handleRecorded(cl, submission)
	case !s.dispatched && cl.connected:
		s.dispatched = true
		cl.sendRequest(s.message)
	}
}

func (s *sender) handleTimeout(cl *Client, _ sim.Timer) {
	switch {
	case !s.dispatched:
		s.restoreToComposer(cl, "The host could not be reached. "+notSentNotice)
	case cl.config.Bug == bug.SenderResendsForever:
		cl.sendRequest(s.message)
	default:
		s.restoreToComposer(cl, outcomeUnknownNotice)
	}
}

func (s *sender) withdrawUnsent(cl *Client) {
	if s.hasPendingSend() && !s.dispatched {
		s.restoreToComposer(cl, "")
	}
}

func (s *sender) restoreToComposer(cl *Client, notice string) {
	cl.restoreToComposer(s.message)
	cl.notice = notice
	s.clearMessage(cl)
}

func (s *sender) clearMessage(cl *Client) {
	cl.removeCall(s.message.Op) // A late response is then ignored.
	cl.context.Cancel(deadlineTimer)
	*s = sender{}
}

func (s *sender) renderPending(cl *Client, target *screen.Screen) {
	target.Busy = s.hasPendingSend()
	if target.Busy {
		target.Outbox = []string{s.message.Op}
		if cl.view.findItem(s.message.Op) == nil {
			target.Local = []screen.Row{{Key: s.message.Op, Text: s.message.Text, Notice: "Sending…"}}
		}
	}
}

func (s *sender) retryMessage(*Client, string)           {}
func (s *sender) hasPendingSend() bool                   { return s.message.Op != "" }
func (s *sender) restoreAfterRelaunch() deliveryStrategy { return &sender{} }
