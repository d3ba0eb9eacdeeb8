package host

import (
	"slices"

	"github.com/agentsim/agentsim/host/journal"
	"github.com/agentsim/agentsim/host/protocol"
)

// acceptSend records a send and responds immediately. Delivery is a later step (SEND-1).
func (h *Host) acceptSend(c call) step {
	unknown := h.ctx.Fault(AnswerUnknown)
	if unknown && h.ctx.Choose("before-recording", "after-recording") == 0 {
		return h.refuseCall(c, protocol.OutcomeUnknown)
	}
	queued := c.Queue && c.Images == 0 && h.shouldQueue()
	switch {
	case queued && len(h.store().cards) >= maxCards:
		return h.refuseCall(c, protocol.NotApplicable)
	case !h.writeReceipt(&receipt{request: c.Request, noRecord: queued}, FailWrite):
		return h.refuseCall(c, protocol.NotWritten)
	case queued:
		h.addCard(c.Op, c.Text)
	case !h.ctx.Fault(LoseRecord):
		h.submitMessage(protocol.Submission{ID: c.Op, Text: c.Text, Images: c.Images})
	}
	if unknown {
		return h.refuseCall(c, protocol.OutcomeUnknown)
	}
	return h.respondFromReceipt(c, *h.findReceipt(c.Op))
}

func (h *Host) respondToSend(c call) step {
	if send := h.journal().Send(c.Op); send != nil {
		return h.sendResponse(c, protocol.Response{Submission: h.config.filterSubmission(send.Submission)})
	}
	return h.sendResponse(c, protocol.Response{Submission: &protocol.Submission{
		ID: c.Op, Text: c.Text, State: protocol.Unknown, Reason: protocol.ReasonRecordMissing,
	}})
}

// retryMessage resubmits the message c.Target, which failed before it was dispatched (OUTBOX-7).
func (h *Host) retryMessage(c call) step {
	failed := h.journal().Send(c.Target)
	if failed == nil || !failed.HasFailedBeforeDispatch() {
		return h.refuseCall(c, protocol.NotApplicable)
	}
	isResubmission := func(s *journal.Send) bool { return s.Text == failed.Text && s.Sequence > failed.ResolvedSeq }
	if h.findSend(isResubmission) != nil {
		return h.refuseCall(c, protocol.NotApplicable)
	}
	if !h.commitCall(c, FailWrite) {
		return h.refuseCall(c, protocol.NotWritten)
	}
	h.submitMessage(protocol.Submission{ID: c.Op, Text: failed.Text, Images: failed.Images})
	return h.respondToSend(c)
}

func (h *Host) submitMessage(s protocol.Submission) {
	s.Command = slices.Contains(h.config.Agent.commands, s.Text)
	refused := s.Command && (h.isWorking() || h.isChildBusy())
	h.appendRow(journal.Row{Submit: &s})
	h.store().hasRestartOffer = false // RESUME-1
	if h.runtime.launch == protocol.Asking {
		h.runtime.launch = protocol.NothingOffered
	}
	if refused {
		h.rejectSubmission(s.ID, protocol.CommandRefused, nil) // SEND-7
	}
}

// isChildBusy reports whether the child has work that a command would interrupt, ignoring pending sends (SEND-7).
func (h *Host) isChildBusy() bool {
	return h.child != nil && (h.runningTurnID() != "" || len(h.actionablePromptIDs()) > 0 || len(h.child.tasks) > 0 || h.hasTimedOutSend())
}

// hasTimedOutSend reports whether the current child may be running a send whose request timed out.
func (h *Host) hasTimedOutSend() bool {
	return h.child != nil &&
		h.findSend(func(s *journal.Send) bool { return s.Fence == h.child.fence && s.Reason == protocol.ReasonWriteUnknown }) != nil
}

func (h *Host) findSend(match func(*journal.Send) bool) *journal.Send {
	sends := h.journal().Sends
	if at := slices.IndexFunc(sends, match); at >= 0 {
		return sends[at]
	}
	return nil
}

// hasInFlightSend reports whether a send dispatched to the current child is unresolved.
func (h *Host) hasInFlightSend() bool {
	return h.child != nil && h.findSend(func(s *journal.Send) bool { return s.IsInFlight() && s.Fence == h.child.fence }) != nil
}

// isWorking reports whether the chat has a running turn, an in-flight send or a waiting send (WORK-1).
func (h *Host) isWorking() bool {
	return h.runningTurnID() != "" || h.hasInFlightSend() || h.findSend((*journal.Send).IsWaiting) != nil
}
