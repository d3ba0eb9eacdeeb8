package host

import (
	"fmt"
	"slices"

	"github.com/agentsim/agentsim/host/journal"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
)

// Events that the host emits for a Stop, a close, or a prompt's Cancel that interrupts the turn.
type (
	// StopStarted is emitted when the request reaches the head of the serial queue.
	StopStarted struct {
		Client string
		protocol.Request
	}
	// StopDone is emitted when the request's last step completes. Cancelled is its result.
	StopDone struct{ Cancelled bool }
)

// A stopOperation is the state of a Stop in progress.
type stopOperation struct {
	call
	hasResponded   bool
	cancelled      bool
	targetRecordID string // record of the targeted turn; empty until known
	endedRecordID  string // record of the turn that the Stop ended
	hasSendInDoubt bool   // the child exited with a send in flight
}

// handleCancel handles a prompt's Cancel if c.Target is set, and otherwise a Stop (STOP-1).
func (h *Host) handleCancel(c call) step {
	if c.Target != "" {
		return h.cancelPrompt(c)
	}
	return h.startStop(c)
}

func (h *Host) registerStop(c call) {
	h.commitCall(c, FailReceipt) // The Stop runs even if the receipt is not written (STOP-3).
	h.stop = &stopOperation{call: c}
	h.ctx.Note(StopStarted{Client: c.client, Request: c.Request})
}

// isStaleStop reports whether a Stop targets a turn other than runningRecord. On Claude, a Stop that targets
// an ended turn still applies to a send that is in flight between turns (STOP-4).
func (h *Host) isStaleStop(targetRecord, runningRecord string) bool {
	appliesBetweenTurns := h.config.Agent.hasOwnQueue && runningRecord == "" && h.hasInFlightSend()
	return targetRecord != "" && targetRecord != runningRecord && !appliesBetweenTurns
}

func (h *Host) startStop(c call) step {
	h.registerStop(c)
	running := h.runningTurnID()
	if c.Turn != "" && h.child != nil && c.Turn == h.child.turnRecordID {
		running = c.Turn // The agent opened this turn just as a command was dispatched.
	}
	isStale := h.isStaleStop(c.Turn, running)
	hasOnlyWaitingSends := running == "" && h.findSend((*journal.Send).IsWaiting) != nil
	if !h.isWorking() || isStale && !hasOnlyWaitingSends {
		return h.finishStop(false)
	}
	if h.config.Bug == bug.FailedStopLatches && running != "" && running == h.stoppedTurnID {
		return h.finishStop(false)
	}

	h.stop.targetRecordID = running
	if h.runtime.quitCause != "" {
		h.store().hasRestartOffer = false // The offer applied to the work that is now being stopped.
	}
	h.recordStop(journal.Stop{Turn: running})
	if h.rejectWaitingSends(protocol.Cancelled) { // STOP-6
		h.ctx.Mark(raceStopWithdraws)
	}
	switch {
	case isStale:
		return h.finishStop(true)
	case h.child != nil && h.child.phase == phaseStarting:
		h.ctx.Mark(raceStopWhileStarting)
		h.terminateChild()
		return awaitAbortedStart{}
	case !h.isWorking() && !h.hasTimedOutSend():
		return h.finishSuccessfulStop()
	case h.child.phase == phaseTerminating:
		return h.terminateChildForStop("") // An earlier kill is unconfirmed (STOP-14).
	}
	return h.child.adapter.interruptTurn(h)
}

// recordStop appends event to the journal, unless event duplicates the active Stop (STOP-5).
func (h *Host) recordStop(event journal.Stop) {
	if !h.isDuplicateStop(event) {
		h.appendRow(journal.Row{Stop: &event})
	}
}

func (h *Host) isDuplicateStop(event journal.Stop) bool {
	active := h.activeStop()
	if active == nil || active.Close || event.Close || active.Turn != event.Turn {
		return false
	}
	hasLaterSend := h.findSend(func(s *journal.Send) bool { return s.Sequence > active.Seq }) != nil
	return !hasLaterSend && h.nextCard() == nil
}

// awaitAbortedStart waits for the exit of a child that was stopped during its start. The child had no
// work, so the Stop succeeds even if the exit is not observed (STOP-7).
type awaitAbortedStart struct{}

func (s awaitAbortedStart) advance(h *Host) step {
	if h.child != nil && h.hasPendingDeadline() {
		return s
	}
	return h.finishSuccessfulStop()
}

// terminateChildForStop terminates a child that could not be interrupted (STOP-12). detail is the agent's error message, if any.
func (h *Host) terminateChildForStop(detail string) step {
	h.terminateChild()
	return awaitExit{detail: detail}
}

type awaitExit struct{ detail string }

func (s awaitExit) advance(h *Host) step {
	switch {
	case h.child == nil:
		return h.finishSuccessfulStop()
	case h.hasPendingDeadline():
		return s
	case !h.isWorking() && !h.hasTimedOutSend():
		return h.finishSuccessfulStop()
	}
	if h.config.Bug == bug.StopSuccessUnproven {
		return h.finishSuccessfulStop()
	}
	if s.detail != "" {
		h.writeRefusalStatus(s.detail)
		return h.finishStop(false)
	}
	h.writeStopStatus(h.runningTurnID(), protocol.StopUnconfirmed) // STOP-14
	if !h.stop.hasResponded {
		h.stop.hasResponded = true
		h.refuseCall(h.stop.call, protocol.OutcomeUnknown)
	}
	return h.finishStop(h.stop.cancelled)
}

// finishSuccessfulStop finishes a Stop that succeeded. It writes a status row in the ended turn, or else
// after the sends left in doubt. Withdrawn sends have their own row (STOP-18).
func (h *Host) finishSuccessfulStop() step {
	needsStatusRow := h.stop.endedRecordID != "" || h.stop.hasSendInDoubt || h.config.Profile == Oldest
	if h.config.Bug == bug.NoteUnderPreviousTurn {
		needsStatusRow = true
	}
	if needsStatusRow {
		h.writeStopStatus(h.stop.endedRecordID, protocol.StopRequested)
	}
	return h.finishStop(true)
}

// finishDeclinedStop finishes a Stop whose turn already ended. Only a Stop without a turn ID writes a status row (STOP-11).
func (h *Host) finishDeclinedStop(detail string) step {
	if h.stop.Turn == "" {
		h.writeRefusalStatus(detail)
	}
	return h.finishStop(false)
}

func (h *Host) writeRefusalStatus(detail string) {
	turn := h.stop.targetRecordID
	if h.journal().Item(turn) == nil {
		turn = ""
	}
	if detail == "" {
		h.writeStopStatus(turn, h.config.Agent.displayName+" had no turn running to stop.")
	} else {
		h.writeStopStatus(turn, fmt.Sprintf("%s didn't stop: %s.", h.config.Agent.displayName, detail))
	}
}

// writeStopStatus writes or replaces the Stop's status row in turn, or in the thread scope if turn is empty.
func (h *Host) writeStopStatus(turn, text string) {
	statusRow := &protocol.Item{ID: "stop:" + turn, Kind: protocol.StatusRow, Scope: turn, Text: text}
	if turn == "" {
		statusRow.ID, statusRow.Scope = "stop:"+h.stop.Op, protocol.Thread
	}
	h.writeItems(statusRow)
}

func (h *Host) respondToStop(cancelled bool) {
	if !h.stop.hasResponded {
		h.stop.hasResponded, h.stop.cancelled = true, cancelled
		h.sendResponse(h.stop.call, protocol.Response{Cancelled: cancelled})
	}
}

func (h *Host) finishStop(cancelled bool) step {
	h.respondToStop(cancelled)
	if h.stop.targetRecordID != "" && h.stop.targetRecordID == h.runningTurnID() {
		h.stoppedTurnID = h.stop.targetRecordID
	}
	h.ctx.Note(StopDone{Cancelled: h.stop.cancelled})
	h.stop = nil
	return nil
}

// attributeToStop reports whether the interrupted turn record counts as stopped by a user: a Stop is in
// progress, which then records the turn, or a Stop event targets the turn (STOP-19).
func (h *Host) attributeToStop(record string) bool {
	if h.stop != nil {
		h.stop.endedRecordID = record
		return true
	}
	return h.isTargetOfStop(record)
}

func (h *Host) isTargetOfStop(record string) bool {
	return slices.ContainsFunc(h.journal().Stops, func(event journal.Stop) bool { return event.Turn == record })
}
