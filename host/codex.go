package host

import (
	"cmp"
	"strings"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/host/journal"
	"github.com/agentsim/agentsim/host/protocol"
)

// Codex is the Codex agent, driven through its app-server protocol.
var Codex = &Agent{
	Name: "codex", displayName: "Codex", commands: []string{"/compact"},
	races:      []string{raceStopBeforeOpen, raceSteerRefused, raceUnopenedWithdrawn},
	newAdapter: func() adapter { return &codexAdapter{} },
}

const (
	raceStopBeforeOpen    = "host: Stop waits for the turn to open"
	raceSteerRefused      = "host: refused steer goes again as a start"
	raceUnopenedWithdrawn = "host: send withdrawn at the child's exit"
)

// codexAdapter is the adapter for Codex's app-server.
type codexAdapter struct {
	openTurnID string // Codex's ID of the open turn
	// pickedTurnID is a turn that Codex returned from turn/start, but has not opened yet.
	pickedTurnID     string
	hasWaitedForOpen bool             // only one send waits for pickedTurnID (SEND-3)
	unechoedSends    []turnAssignment // sends that Codex has acknowledged but not echoed

	// compactPending is true while a compaction request is unanswered. A turn that opens meanwhile is not the compaction's.
	compactPending bool

	// The serial queue waits for at most one request at a time.
	pendingRequestID wire.ID
	refusal          *wire.Refusal

	runningCommandIDs []string // running command items, which become background tasks if the turn ends first
}

// A turnAssignment records which turn accepted a send, and whether by start or steer.
type turnAssignment struct{ sendID, turnID, via string }

// newRequestID encodes subject in the request ID, so that even a late response needs no lookup table.
func newRequestID(subject string) wire.ID { return wire.StringID(subject) }

func parseRequestSubject(id wire.ID) string { return string(id[1 : len(id)-1]) }

func (a *codexAdapter) startSession(h *Host) {
	h.ctx.Spawn(h.config.Agent.Name, nil)
	h.sendToChild(wire.Burst{
		wire.Request{ID: newRequestID("initialize"), Params: wire.Initialize{Client: "agentsim", Version: "1", Experimental: true}},
		wire.Initialized{},
		a.newThreadRequest(h),
	})
}

func (a *codexAdapter) newThreadRequest(h *Host) wire.Request {
	if thread := h.store().conversationID; thread != "" {
		return wire.Request{ID: newRequestID("thread"), Params: wire.ThreadResume{Thread: thread}}
	}
	return wire.Request{ID: newRequestID("thread"), Params: wire.ThreadStart{}}
}

// sendRequest sends a request and sets the deadline for the current step to wait for the response (TIME-1).
func (a *codexAdapter) sendRequest(h *Host, id string, params wire.Params) {
	a.pendingRequestID, a.refusal = newRequestID(id), nil
	h.sendToChild(wire.Burst{wire.Request{ID: a.pendingRequestID, Params: params}})
	h.setDeadline("Codex's answer", h.config.Timeouts.Request)
}

// pollRequest returns the state of the pending request. isDone is true if the request was answered or timed out.
func (a *codexAdapter) pollRequest(h *Host) (refusal *wire.Refusal, isAnswered, isDone bool) {
	refusal, isAnswered = a.refusal, a.pendingRequestID == ""
	isDone = isAnswered || !h.hasPendingDeadline()
	if isDone {
		a.pendingRequestID, a.refusal = "", nil
	}
	return refusal, isAnswered, isDone
}

func (h *Host) codexAdapter() *codexAdapter { return h.child.adapter.(*codexAdapter) }

func (a *codexAdapter) dispatchSend(h *Host, send *journal.Send) step {
	if a.pickedTurnID != "" && !a.hasWaitedForOpen {
		a.hasWaitedForOpen = true
		h.setDeadline("the turn's opening", h.config.Timeouts.TurnOpen)
		return awaitTurn{sendID: send.ID}
	}
	isSteer := h.runningTurnID() != ""
	if !h.recordDispatch(send) {
		return nil
	}
	thread, input := h.store().conversationID, wire.Input{Text: send.Text}
	switch {
	case send.Command:
		a.compactPending = true
		a.sendRequest(h, send.ID, wire.Compact{Thread: thread})
	case isSteer:
		a.sendRequest(h, send.ID, wire.TurnSteer{Thread: thread, Turn: a.openTurnID, Input: input, ClientID: send.ID})
	default:
		a.sendRequest(h, send.ID, wire.TurnStart{Thread: thread, Input: input, ClientID: send.ID})
	}
	return awaitSendResponse{sendID: send.ID}
}

// awaitTurn delays a send until the picked turn opens, so that the send can steer that turn.
type awaitTurn struct{ sendID string }

func (s awaitTurn) advance(h *Host) step {
	if h.child != nil && h.codexAdapter().pickedTurnID != "" && h.hasPendingDeadline() {
		return s
	}
	return dispatchStep(s)
}

// awaitSendResponse blocks the serial queue until Codex responds to a send.
type awaitSendResponse struct{ sendID string }

func (s awaitSendResponse) advance(h *Host) step {
	if h.child == nil {
		return nil
	}
	refusal, isAnswered, isDone := h.codexAdapter().pollRequest(h)
	switch {
	case !isDone:
		return s
	case !isAnswered:
		h.markInDoubt(s.sendID, protocol.ReasonWriteUnknown) // SEND-5
	case refusal == nil:
	case refusal.To == wire.TurnSteer{}.Method():
		h.ctx.Mark(raceSteerRefused)
		h.setDeadline("the turn's end", h.config.Timeouts.TurnOpen)
		return awaitTurnEnd(s)
	default:
		h.endTurn(formatRecordID(s.sendID), protocol.Completed, protocol.Failure) // no-op unless the send is a command
		h.rejectSubmission(s.sendID, protocol.ProviderRejected, nil)
	}
	return nil
}

// awaitTurnEnd delays a refused steer until its turn ends, which Codex may report after the refusal,
// and then dispatches the send again (SEND-3).
type awaitTurnEnd struct{ sendID string }

func (s awaitTurnEnd) advance(h *Host) step {
	switch {
	case h.runningTurnID() != h.journal().Item(s.sendID).Scope:
		return dispatchStep(s)
	case !h.hasPendingDeadline():
		h.rejectSubmission(s.sendID, protocol.ProviderRejected, nil)
		return nil
	}
	return s
}

func (a *codexAdapter) answerPrompt(h *Host, prompt *protocol.Item, accept bool) {
	// suffix is the key of a question, the method of a file change approval, or empty for a command approval.
	id, suffix, _ := strings.Cut(agentRequestID(prompt), " ")
	answer := wire.Answer{ID: wire.ID(id), To: cmp.Or(suffix, wire.Approval{}.Method()), Result: wire.Decline}
	if prompt.Kind == protocol.Question {
		answer.To, answer.Result = wire.Question{}.Method(), wire.Reply{Key: suffix, Text: "Yes"}
	} else if accept {
		answer.Result = wire.Accept
	}
	h.sendToChild(wire.Burst{answer})
}

func (a *codexAdapter) stopTask(h *Host, id string) {
	h.sendToChild(wire.Burst{wire.Request{ID: newRequestID(id), Params: wire.Terminate{Thread: h.store().conversationID, Process: id}}})
}

func (a *codexAdapter) rewindToTurn(h *Host, c call, turn *protocol.Item) step {
	a.sendRequest(h, c.Op, wire.ThreadRevert{Thread: h.store().conversationID, BeforeTurn: turn.Turn.ID})
	return awaitRevert{call: c}
}

type awaitRevert struct{ call call }

func (s awaitRevert) advance(h *Host) step {
	if h.child == nil {
		return h.refuseCall(s.call, protocol.OutcomeUnknown)
	}
	refusal, isAnswered, isDone := h.codexAdapter().pollRequest(h)
	switch {
	case !isDone:
		return s
	case !isAnswered:
		return h.refuseCall(s.call, protocol.OutcomeUnknown)
	case refusal != nil:
		return h.refuseCall(s.call, protocol.NotApplicable)
	}
	h.startEpoch(h.journal().Item(s.call.Turn))
	return h.sendResponse(s.call, protocol.Response{})
}
