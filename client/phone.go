package client

import (
	"slices"
	"strings"

	"github.com/agentsim/agentsim/client/internal/transcript"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/sim"
)

// A phone sends each message immediately and independently of the others (PHONE-1 to PHONE-3).
type phone struct{ pending []pendingMessage }

// A pendingMessage is a message that the host has not resolved.
type pendingMessage struct {
	protocol.Request
	recorded       bool // the host has recorded the message
	acknowledged   bool // the host has responded with the state Pending
	outcomeUnknown bool // the outcome was unknown at least once, so a resend of the same text reuses the id
	resent         bool // the user has resent the text
	stopped        bool // the user pressed Stop on this phone after the first send
	timedOut       bool
}

const holdTimerPrefix = "holding "

func (p *phone) submitMessage(cl *Client, message protocol.Request) bool {
	index := slices.IndexFunc(p.pending, func(pending pendingMessage) bool {
		return pending.outcomeUnknown && pending.Text == message.Text && !cl.hasPendingCall(func(r protocol.Request) bool { return r.Op == pending.Op })
	})
	cl.notice = ""
	switch {
	case !cl.connected:
		cl.restoreToComposer(message)
		cl.notice = "The host could not be reached. " + notSentNotice
	case index >= 0:
		p.pending[index].resent, p.pending[index].timedOut = true, false
		p.pending[index].Attempt++
		cl.sendRequest(p.pending[index].Request)
	default:
		p.pending = append(p.pending, pendingMessage{Request: cl.assignOperationID(message)})
		cl.sendRequest(p.pending[len(p.pending)-1].Request)
	}
	return true
}

func (p *phone) findIndex(op string) int {
	return slices.IndexFunc(p.pending, func(pending pendingMessage) bool { return pending.Op == op })
}

func (p *phone) handleResponse(cl *Client, response protocol.Response) {
	index := p.findIndex(response.Op)
	if index < 0 {
		return
	}
	sent, s := p.pending[index], response.Submission
	switch {
	case response.Refusal == protocol.OutcomeUnknown, s != nil && s.State == protocol.Unknown:
		p.pending[index].outcomeUnknown = true
		cl.context.After(sim.Timer(holdTimerPrefix+sent.Op), cl.config.Timeouts.PhoneHold)
		return
	case s != nil && s.State == protocol.Pending:
		// A Stop that preceded the resend may still withdraw the first send.
		p.pending[index].recorded, p.pending[index].acknowledged, p.pending[index].resent = true, true, sent.resent && sent.stopped
		return
	}
	p.resolveMessage(cl, index, s)
	if response.Refusal != "" {
		cl.restoreToComposer(sent.Request)
		cl.notice = transcript.FormatRefusal(response.Refusal, nil) + " " + notSentNotice
	}
}

// resolveMessage removes the message at index, and handles a rejection not preceded by a Pending response (PHONE-3).
func (p *phone) resolveMessage(cl *Client, index int, s *protocol.Submission) {
	sent := p.pending[index]
	p.pending = slices.Delete(p.pending, index, index+1)
	if sent.outcomeUnknown {
		cl.context.Cancel(sim.Timer(holdTimerPrefix + sent.Op))
	}
	switch {
	case s == nil || s.State != protocol.Rejected || s.IsOwnedByCard() || sent.acknowledged && !sent.resent:
	case !s.IsWithdrawn():
		cl.restoreToComposer(sent.Request)
		cl.notice = transcript.FormatRejection(s.Rejection, cl.view.Hello)
	case cl.config.Bug == bug.PhoneReturnsStoppedText:
		cl.restoreToComposer(sent.Request)
	case cl.config.Bug == bug.PhoneResendSwallowed:
	case sent.resent:
		// The first send was withdrawn and never ran, so the resend gets a new id.
		p.submitMessage(cl, protocol.Request{Method: protocol.Send, Text: sent.Text, Images: sent.Images, Queue: sent.Queue})
	}
}

func (p *phone) reconcileState(cl *Client) {
	for index, pending := range slices.Backward(p.pending) {
		switch s := cl.view.findSubmission(pending.Op); {
		case cl.hasPendingCall(func(r protocol.Request) bool { return r.Op == pending.Op }): // The pending response determines the outcome.
		case cl.view.isQueued(pending.Op), s != nil && (s.State == protocol.Accepted || s.State == protocol.Rejected):
			p.resolveMessage(cl, index, s)
		case s != nil:
			p.pending[index].recorded, p.pending[index].outcomeUnknown = true, pending.outcomeUnknown || s.State == protocol.Unknown
		}
	}
}

func (p *phone) handleTimeout(cl *Client, timer sim.Timer) {
	pending := &p.pending[p.findIndex(strings.TrimPrefix(string(timer), holdTimerPrefix))]
	pending.timedOut = true
	if pending.resent && pending.recorded {
		cl.notice = deliveryUnconfirmedNotice // The visible row belongs to the first send (LIMIT-11).
	}
}

const deliveryUnconfirmedNotice = "Delivery unconfirmed"

func (p *phone) renderPending(cl *Client, s *screen.Screen) {
	for _, pending := range p.pending {
		if pending.recorded || cl.view.findItem(pending.Op) != nil || cl.view.isQueued(pending.Op) {
			continue
		}
		row := screen.Row{Key: pending.Op, Text: pending.Text, Notice: "Sending…"}
		if pending.timedOut {
			row.Notice = deliveryUnconfirmedNotice
		}
		s.Local, s.Outbox = append(s.Local, row), append(s.Outbox, pending.Op)
	}
}

// restoreAfterRelaunch retains the unacknowledged messages, whose text may exist nowhere else. They are never
// resent automatically.
func (p *phone) restoreAfterRelaunch() deliveryStrategy {
	restored := &phone{}
	for _, pending := range p.pending {
		if !pending.acknowledged {
			restored.pending = append(restored.pending, pendingMessage{Request: pending.Request, recorded: pending.recorded, outcomeUnknown: true, timedOut: true})
		}
	}
	return restored
}

func (p *phone) withdrawUnsent(*Client) {
	for i := range p.pending {
		p.pending[i].stopped, p.pending[i].resent = true, false
	}
}

func (p *phone) retryMessage(*Client, string) {}
func (p *phone) hasPendingSend() bool         { return false }
