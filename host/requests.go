package host

import (
	"slices"
	"time"

	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/sim"
)

// A call is a request and the client that sent it. As a step, it is a request that has not started.
type call struct {
	client string
	protocol.Request
}

type reply struct {
	client string
	protocol.Response
}

// A receipt records that an operation has run, which makes the operation idempotent (DATA-12).
type receipt struct {
	sim.Frozen
	request protocol.Request
	// noRecord is true if the send intentionally has no journal entry: it became a card, or was rewound.
	noRecord bool
}

// Bounds on the age of a new operation's Request.IssuedAt (TIME-6).
const (
	maxOpAge       = 24 * time.Hour
	maxOpClockSkew = 5 * time.Minute
)

const historyPageSize = 40

func (h *Host) handleRequest(c call) {
	if h.runtime.quitCause != "" {
		h.ctx.Mark(raceRequestDuringQuit)
		h.recordStart() // A request reopens the store.
	}
	switch c.Method { //nolint:exhaustive // All other methods modify the chat, and are queued.
	case protocol.Subscribe:
		h.addSubscriber(c.client)
	case protocol.Unsubscribe:
		h.removeSubscriber(c.client)
	case protocol.History:
		page := h.chat().filterPage(h.journal().ReadPage(c.Before, c.After, min(h.config.PageSize, historyPageSize)))
		response := protocol.Response{Method: c.Method, Op: c.Op, Page: &page}
		h.replies = append(h.replies, reply{client: c.client, Response: response})
	default:
		if h.stop != nil && c.Method == protocol.Send {
			h.ctx.Mark(raceSendBehindStop)
		}
		if !h.config.Paired || !h.ctx.Fault(LoseRequest) {
			h.enqueueStep(c)
		}
	}
}

func (c call) advance(h *Host) step {
	storedReceipt := h.findReceipt(c.Op)
	if h.config.Bug == bug.RetriedStopReruns && c.Method == protocol.Stop {
		storedReceipt = nil
	}
	if storedReceipt != nil {
		return h.respondFromReceipt(c, *storedReceipt)
	}
	age := h.ctx.Elapsed() - time.Duration(c.IssuedAt)*time.Millisecond
	switch {
	case c.RequiredCapability()&^h.config.capabilities() != 0:
		return h.refuseCall(c, protocol.MethodNotFound)
	case age > maxOpAge || age < -maxOpClockSkew:
		return h.refuseCall(c, protocol.Expired)
	}
	switch c.Method { //nolint:exhaustive // Read-only methods are never queued.
	case protocol.Send:
		return h.acceptSend(c)
	case protocol.RetryMessage:
		return h.retryMessage(c)
	case protocol.Stop:
		return h.handleCancel(c)
	case protocol.Answer:
		return h.answerPrompt(c)
	case protocol.StopTask:
		return h.stopTasks(c)
	case protocol.SendCard, protocol.DeleteCard, protocol.ResumeQueue:
		return h.editQueue(c)
	case protocol.Continue:
		return h.continueCutTurn(c)
	case protocol.ResumeChats:
		return h.acceptRestartOffer(c)
	case protocol.Rewind:
		return h.rewindChat(c)
	case protocol.Close:
		return h.closeChat(c)
	}
	return h.refuseCall(c, protocol.MethodNotFound)
}

func (h *Host) findReceipt(op string) *receipt {
	receipts := h.store().receipts
	for index := range slices.Backward(receipts) {
		if receipts[index].request.Op == op {
			return receipts[index]
		}
	}
	return nil
}

// commitCall writes the receipt of c, and reports whether the write succeeded. After a failed write, the
// call must write nothing else.
func (h *Host) commitCall(c call, fault string) bool {
	return h.writeReceipt(&receipt{request: c.Request}, fault)
}

func (h *Host) writeReceipt(r *receipt, fault string) bool {
	return h.disk.Write(h.ctx, fault, func(s *store) { s.receipts = append(s.receipts, r) })
}

func (h *Host) respondFromReceipt(c call, storedReceipt receipt) step {
	storedReceipt.request.Attempt = c.Attempt
	switch {
	case storedReceipt.request != c.Request:
		return h.refuseCall(c, protocol.Conflict)
	case (c.Method == protocol.RetryMessage || c.Method == protocol.Send) && !storedReceipt.noRecord:
		return h.respondToSend(c)
	}
	return h.sendResponse(c, protocol.Response{})
}

// sendResponse buffers response until the step's changes are published. It returns nil, which completes a step.
func (h *Host) sendResponse(c call, response protocol.Response) step {
	response.Method, response.Op, response.Attempt = c.Method, c.Op, c.Attempt
	if !h.config.Paired || !h.ctx.Fault(LoseAnswer) {
		h.replies = append(h.replies, reply{client: c.client, Response: response})
	}
	return nil
}

func (h *Host) refuseCall(c call, refusal protocol.Refusal) step {
	return h.sendResponse(c, protocol.Response{Refusal: refusal})
}
