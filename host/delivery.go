package host

import (
	"slices"

	"github.com/agentsim/agentsim/host/journal"
	"github.com/agentsim/agentsim/host/protocol"
)

// nextDeliveryStep returns the next step in delivering the oldest waiting send, or nil if there is none (SEND-2).
func (h *Host) nextDeliveryStep() step {
	if h.runtime.quitCause != "" {
		return nil
	}
	h.drainQueue()
	next := h.findSend((*journal.Send).IsWaiting)
	switch {
	case next == nil:
		return nil
	case h.child == nil:
		h.startChild()
		return nil // The start does not block the serial queue.
	case h.child.phase == phaseStarting:
		return nil
	case h.child.phase != phaseReady:
		h.terminateChild()
		return awaitOldChild{sendID: next.ID}
	case slices.ContainsFunc(h.cleanups, func(plan cleanup) bool { return len(plan.withdrawnSendIDs) > 0 }):
		return nil // Otherwise the withdrawn sends would be rendered below an exchange that started after them.
	case h.isCommandRunning():
		return nil // SEND-7
	}
	return dispatchStep{sendID: next.ID}
}

// awaitOldChild delays a send until the exit of a terminating or orphaned child is observed (STOP-14).
type awaitOldChild struct{ sendID string }

func (s awaitOldChild) advance(h *Host) step {
	switch {
	case h.child == nil:
	case !h.hasPendingDeadline():
		h.rejectSubmission(s.sendID, protocol.StartFailed, nil)
	default:
		return s
	}
	return nil
}

type dispatchStep struct{ sendID string }

func (s dispatchStep) advance(h *Host) step {
	send := h.journal().Send(s.sendID)
	switch {
	case h.child == nil || h.runtime.quitCause != "" && send.IsWaiting() || send.State != protocol.Pending:
		return nil
	case send.Command && h.isChildBusy():
		h.rejectSubmission(send.ID, protocol.CommandRefused, nil)
		return nil
	}
	return h.child.adapter.dispatchSend(h, send)
}

// recordDispatch appends the dispatch row of send, and reports whether the caller may write to the agent.
func (h *Host) recordDispatch(send *journal.Send) bool {
	h.appendRow(journal.Row{Dispatch: send.Submission, Scope: h.currentScope()})
	if h.ctx.Fault(FailAgentWrite) {
		h.rejectSubmission(send.ID, protocol.WriteFailed, nil)
		return false
	}
	if send.Command {
		h.openCommandTurn(send)
	}
	return true
}
