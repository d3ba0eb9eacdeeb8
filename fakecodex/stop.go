package fakecodex

import (
	"slices"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// interruptTurn serves turn/interrupt (AGENT-4).
func (t scope) interruptTurn(req wire.Request, turnID string) *requestError {
	event := agent.Event{Kind: agent.Interrupt, Turn: turnID, Detail: agent.Accepted}
	if t.withholdInterruptResponse(req, turnID) {
		event.Detail = agent.Unanswered
		t.emitEvent(event)
		return nil
	}
	t.injectTurnEnd(interruptIDMismatch)
	if err := t.validateInterrupt(turnID); err != nil {
		event.Detail = agent.Denied
		t.emitEvent(event)
		return err
	}
	t.emitEvent(event)
	if turnID == "" {
		t.sendFrames(req.Answer(wire.Empty{}))
	} else {
		t.pendingResponses = append(t.pendingResponses, req.Answer(wire.Empty{}))
	}
	if t.turn != nil && t.turn.finalStatus == "" {
		t.turn.finalStatus = wire.Interrupted
		if t.isRunning() && t.c.Fault(slowAbort) {
			t.turn.pauseFault = slowAbort
			t.runCommandAfterInterrupt()
		}
	}
	return nil
}

func (t scope) withholdInterruptResponse(req wire.Request, turnID string) bool {
	isAlreadyStopped := t.turn == nil && t.isLastTurnStopped() && t.getLastTurn().ID == turnID
	if isAlreadyStopped && t.hasEndedTurn {
		t.pendingResponses = append(t.pendingResponses, req.Answer(wire.Empty{}))
		return true
	}
	isStopping := t.turn != nil && t.turn.finalStatus == wire.Interrupted && t.turn.id == turnID
	return (isAlreadyStopped || isStopping) && t.c.Fault(repeatInterruptUnanswered) || t.c.Fault(ignoreInterrupt)
}

// validateInterrupt returns the error for an interrupt of turnID, or nil. An empty turnID matches any turn.
func (t scope) validateInterrupt(turnID string) *requestError {
	switch {
	case t.turn != nil && t.c.Fault(failInterrupt):
		return newInternalError("failed to interrupt turn: internal error; agent loop died unexpectedly")
	case turnID == "":
		return nil
	case t.turn == nil || t.resolveCompletionRace():
		t.c.Mark(raceInterruptAfterEnd)
		return newInvalidRequestError(wire.NoTurnToInterrupt)
	case !t.isRunning():
		t.c.Mark(raceInterruptBeforeOpen)
		if t.turn.pauseFault == interruptRefusedEarly {
			t.turn.pauseFault = ""
		}
		return newInvalidRequestError(wire.NoTurnToInterrupt)
	case turnID != t.turn.getStartedID():
		return newInvalidRequestError("expected active turn id " + turnID + " but found " + t.turn.getStartedID())
	case t.c.Fault(refuseInterrupt):
		return newInvalidRequestError(wire.NoTurnToInterrupt)
	}
	return nil
}

// endResolvedTurns ends each running turn whose finalStatus is set.
func (s *step) endResolvedTurns() {
	for _, t := range s.threads {
		if t.isRunning() && t.turn.finalStatus != "" && t.turn.pauseFault != slowAbort {
			s.newScope(t).endTurn(t.turn.finalStatus)
		}
	}
}

// shutDown exits gracefully. Running turns and commands are closed in the history, but no frames are sent.
func (s *step) shutDown() {
	s.flushBurst()
	s.isOutputStalled = true
	for _, t := range s.threads {
		s.newScope(t).persistUnfinishedWork()
	}
	s.c.Exit(0)
}

// persistUnfinishedWork closes running commands and the current turn in the history. A turn about to open is opened first.
func (t scope) persistUnfinishedWork() {
	if t.turn != nil {
		t.abortToolCalls()
	}
	for _, term := range t.terminals {
		t.recordItem(term.turnID, term.buildCompletedItem(killedExecution, t.getTimeMs()))
	}
	if t.turn != nil && t.turn.getNextAction() == actionOpenTurn {
		t.openTurn()
		if len(t.turn.inbox) > 0 && t.c.Choose("records the message", "loses the message") == 0 {
			t.recordNextMessage()
		}
	}
	if t.isRunning() {
		if t.turn.hasUnreportedUsage() {
			t.recordUsage()
		}
		if t.turn.review != nil {
			t.finishReview(wire.Interrupted)
		}
		t.recordTurnEnd(wire.Interrupted)
	}
}

// abortTurn ends the current turn, if any, as interrupted.
func (t scope) abortTurn() {
	if t.turn == nil {
		return
	}
	if !t.isRunning() {
		t.openTurn()
	}
	t.endTurn(wire.Interrupted)
}

// endTurn ends the current turn. Open items are not completed (REAL-4), and unechoed messages are dropped.
func (t scope) endTurn(status wire.Status) {
	t.flushBurst()
	turn := t.turn
	if status == wire.Completed && turn.failure != nil {
		status = wire.Failed
	}
	t.abortToolCalls()
	if turn.hasUnreportedUsage() {
		t.reportUsage()
	}
	if status == wire.Completed {
		t.reportDiff()
	}
	if turn.review != nil {
		t.finishReview(status)
	}
	t.recordTurnEnd(status)
	if t.reportsReadStateEarly && t.getLastTurn().isUnread() {
		t.reportReadState()
	}
	for _, response := range t.pendingResponses {
		t.sendFrames(response)
	}
	t.pendingResponses = nil
	t.dropInbox(status)
	for i, term := range t.terminals {
		t.moveToBackground(i)
		if term.lifetime == lifetimeUntilTurnEnd {
			t.terminals[i].lifetime = lifetimeImmediate
		}
	}
	t.turn, t.hasEndedTurn = nil, t.isLegacy()
	if !t.reportsReadStateEarly && t.getLastTurn().isUnread() {
		t.reportReadState()
	}
	t.emitTurnEnd(turn)
	for _, prompt := range turn.listPendingPrompts() {
		t.emitEvent(agent.Event{Kind: agent.PromptWithdrawn, ID: string(prompt.ID)})
	}
	t.emitEvent(agent.Event{Kind: agent.TurnEnded, Turn: turn.id, Detail: string(status)})
	if status != wire.Interrupted {
		t.notifyParent(turn)
	}
	t.advanceQueue()
}

func (t scope) dropInbox(status wire.Status) {
	for i, m := range t.turn.inbox {
		switch {
		case status != wire.Interrupted:
		case i == 0 && t.turn.itemCount == 0:
			t.c.Mark(raceInterruptBeforeEcho)
		default:
			t.c.Mark(raceSteerDropped)
		}
		t.emitEvent(m.newEvent(agent.Dropped, ""))
	}
}

func (t scope) recordTurnEnd(status wire.Status) {
	t.updateTurn(t.turn.id, func(ended *turnRecord) {
		ended.Status, ended.EndMs = status, t.getTimeMs()
		if status == wire.Failed {
			ended.Error = t.turn.failure
		}
	})
}

func (t scope) emitTurnEnd(turn *turn) {
	ended := t.getLastTurn()
	if t.status != wire.SystemError {
		t.setStatus(wire.Idle)
	}
	view := ended.toWireTurn(wire.NoItems, nil)
	reply := findLastReply(ended.Items)
	if reply != nil && ended.Status == wire.Completed && !t.isLegacy() {
		view = ended.toWireTurn(wire.Summary, reply)
	}
	if !t.c.Fault(dropTurnCompleted) {
		t.emitFrames(wire.TurnCompleted{Thread: t.ID, Turn: view})
	}
	prompts := turn.listPendingPrompts()
	if len(prompts) > 1 && t.c.Choose("resolves the oldest request first", "resolves the newest request first") == 1 {
		slices.Reverse(prompts)
	}
	for _, prompt := range prompts {
		t.emitFrames(wire.Resolved{Thread: t.ID, Request: prompt.ID})
	}
	t.flushBurst()
}
