package host

import (
	"strconv"

	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
)

// continueCutTurn continues a turn that a restart cut. It tests for the cut again on the serial queue,
// which makes a double click or a second client's request a no-op (CONT-3).
func (h *Host) continueCutTurn(c call) step {
	j := h.journal()
	isCutCurrent := protocol.SitsOnCut(j.Items, j.Submissions(), h.config.Bug) == c.Turn
	if h.config.Bug == bug.ContinueSendsTwice {
		isCutCurrent = true
	}
	switch {
	case c.Turn == "" || !isCutCurrent:
		return h.sendResponse(c, protocol.Response{Superseded: true})
	case !h.commitCall(c, FailWrite):
		if h.config.Bug == bug.RefusedContinueAddsNotes {
			h.writeContinuationStatus(&protocol.Submission{ID: c.Op, State: protocol.Rejected})
		}
		return h.refuseCall(c, protocol.NotWritten) // CONT-6
	}
	h.submitContinuation(c.Op)
	if h.config.Bug == bug.ContinueWaitsForStart && h.child == nil {
		h.startChild()
		return awaitStart{call: c}
	}
	return h.sendResponse(c, protocol.Response{}) // CONT-4
}

func (h *Host) submitContinuation(id string) {
	h.submitMessage(protocol.Submission{ID: id, Text: protocol.ContinueMessage, Origin: protocol.FromContinue})
}

// awaitStart waits for the child to start. Only the continue-waits-for-start bug uses it.
type awaitStart struct{ call call }

func (s awaitStart) advance(h *Host) step {
	if h.child != nil && h.child.phase == phaseStarting {
		return s
	}
	return h.sendResponse(s.call, protocol.Response{})
}

// writeContinuationStatus writes a status row with the result of the continuation s (CONT-5).
func (h *Host) writeContinuationStatus(s *protocol.Submission) {
	statusRow := &protocol.Item{ID: "continued:" + s.ID, Kind: protocol.StatusRow, Scope: protocol.Thread}
	switch s.State {
	case protocol.Accepted:
		statusRow.Text = "Continued after a restart."
	case protocol.Rejected:
		statusRow.Text, statusRow.Status = "Continuing after the restart failed.", &protocol.Status{Red: true}
	case protocol.Unknown, protocol.Pending:
		statusRow.Text = "Continuing after the restart is unconfirmed."
	}
	h.writeItems(statusRow)
}

// decideLaunch sets runtime.launch from the restart offer. It runs once per runtime (RESUME-2).
func (h *Host) decideLaunch() {
	switch {
	case !h.store().hasRestartOffer:
		h.runtime.launch = protocol.NothingOffered
	case h.config.AutoResume:
		h.runtime.launch = protocol.Resuming
	default:
		h.runtime.launch = protocol.Asking
	}
}

func (h *Host) acceptRestartOffer(c call) step {
	if h.runtime.launch != protocol.Asking {
		return h.sendResponse(c, protocol.Response{Superseded: true})
	}
	h.commitCall(c, FailReceipt)
	h.runtime.launch = protocol.Resuming
	return h.sendResponse(c, protocol.Response{})
}

type resumeChatStep struct{}

func (resumeChatStep) advance(h *Host) step {
	h.runtime.launch = protocol.NothingOffered
	if h.store().hasRestartOffer {
		h.submitContinuation("resume-" + strconv.Itoa(h.runtime.id))
	}
	return nil
}
