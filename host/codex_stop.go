package host

import (
	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/host/protocol"
)

// interruptTurn interrupts the running turn, or else the turn that turn/start returned (STOP-8).
func (a *codexAdapter) interruptTurn(h *Host) step {
	switch {
	case h.isCommandRunning() && h.child.commandRecordID == h.stoppedTurnID:
		return h.terminateChildForStop("") // STOP-17
	case h.isCommandRunning() && h.child.turnRecordID != h.child.commandRecordID:
		return a.waitForTurnOpen(h, "") // REAL-5
	case h.child.turnRecordID != "":
		return a.sendInterrupt(h, a.openTurnID)
	case a.pickedTurnID != "":
		return a.sendInterrupt(h, a.pickedTurnID)
	case h.hasTimedOutSend():
		return h.terminateChildForStop("") // There is no turn ID to interrupt.
	}
	return h.finishSuccessfulStop() // Codex already accepted an interrupt. Its turn/completed resolves the remaining sends.
}

func (a *codexAdapter) sendInterrupt(h *Host, turn string) step {
	h.stop.targetRecordID = a.recordIDForTurn(h, turn)
	a.sendRequest(h, h.stop.Op, wire.TurnInterrupt{Thread: h.store().conversationID, Turn: turn})
	return awaitInterrupt{turnID: turn}
}

// isTurnActive reports whether turnID is picked or open.
func (a *codexAdapter) isTurnActive(h *Host, turnID string) bool {
	return turnID == a.pickedTurnID || turnID == a.openTurnID && h.child.turnRecordID != ""
}

type awaitInterrupt struct{ turnID string }

func (s awaitInterrupt) advance(h *Host) step {
	if h.child == nil {
		return h.finishSuccessfulStop()
	}
	a := h.codexAdapter()
	refusal, isAnswered, isDone := a.pollRequest(h)
	detail := ""
	if refusal != nil {
		detail = refusal.Message
	}
	switch {
	case !isDone:
		return s
	case isAnswered && refusal == nil: // STOP-9
		a.acceptCommand(h, a.recordIDForTurn(h, s.turnID))
		h.endTurn(a.recordIDForTurn(h, s.turnID), protocol.Interrupted, protocol.Cancellation)
		h.finishSuccessfulStop()
		h.setDeadline("the turn's end", h.config.Timeouts.TurnOpen)
		return awaitWithdrawals(s)
	case detail == wire.NoTurnToInterrupt && s.turnID == a.pickedTurnID: // STOP-10
		h.ctx.Mark(raceStopBeforeOpen)
		return a.waitForTurnOpen(h, s.turnID)
	case h.isCommandRunning() || a.isTurnActive(h, s.turnID) && (refusal == nil || refusal.Code != wire.InvalidRequest):
		return h.terminateChildForStop(detail) // STOP-12, STOP-17
	case refusal != nil && refusal.Code == wire.InvalidRequest: // STOP-11
		return h.finishDeclinedStop(detail)
	}
	return h.finishStop(false)
}

// awaitWithdrawals blocks later sends until turn/completed withdraws the unechoed sends of the interrupted
// turn. Otherwise the withdrawn sends would be rendered below an exchange that started after them.
type awaitWithdrawals struct{ turnID string }

func (s awaitWithdrawals) advance(h *Host) step {
	if h.child != nil && h.hasPendingDeadline() && h.codexAdapter().unechoedSendIndex(s.turnID) >= 0 {
		return s
	}
	return nil
}

func (a *codexAdapter) waitForTurnOpen(h *Host, turn string) step {
	h.setDeadline("the turn's opening", h.config.Timeouts.TurnOpen)
	return awaitTurnOpen{turnID: turn}
}

// awaitTurnOpen waits for a turn that cannot be interrupted yet. turnID is empty for a command's turn.
type awaitTurnOpen struct{ turnID string }

func (s awaitTurnOpen) advance(h *Host) step {
	if h.child == nil {
		return h.finishSuccessfulStop()
	}
	switch a := h.codexAdapter(); {
	case h.child.turnRecordID != "" && h.child.turnRecordID == h.runningTurnID():
		return a.sendInterrupt(h, a.openTurnID)
	case s.turnID != a.pickedTurnID || s.turnID == "" && !h.isCommandRunning():
		return h.finishDeclinedStop("")
	case !h.hasPendingDeadline():
		return h.terminateChildForStop("")
	}
	return s
}

// cancelPrompt interrupts only the prompt's turn: no Stop event, no withdrawal, no pause (CANCEL-2).
func (a *codexAdapter) cancelPrompt(h *Host, c call, _ *protocol.Item) step {
	h.registerStop(c)
	return a.sendInterrupt(h, a.openTurnID)
}
