package fakecodex

import (
	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// A message is user input sent by the host.
type message struct {
	wire.Input
	ClientID string
}

// compactionMessage represents a thread/compact/start request in emitted events.
var compactionMessage = message{Text: "/compact"}

func (m message) newEvent(kind agent.Kind, turn string) agent.Event {
	return agent.Event{Kind: kind, Turn: turn, ID: m.ClientID, Text: m.Text}
}

// startTurn creates a turn for m, or adds m to the current turn (AGENT-3).
func (t scope) startTurn(req wire.Request, p wire.TurnStart, m message) *requestError {
	switch {
	case t.turn == nil:
	case t.turn.review != nil:
		return newInternalError("failed to submit turn input: ActiveTurnNotSteerable { turn_kind: Review }")
	case t.turn.isCompaction && t.isLegacy():
		t.emitEvent(m.newEvent(agent.Dropped, ""))
		t.emitFrames(req.Answer(newTurnResult(t.newTurnID())))
		t.warnIfUnknownModel()
		t.setStatus(wire.SystemError)
		return nil
	case t.turn.isCompaction:
		return newInternalError("failed to submit turn input: ActiveTurnNotSteerable { turn_kind: Compact }")
	case m.Input == wire.NoInput:
		return newInternalError("failed to submit turn input: EmptyInput")
	}
	t.isHidden = t.isHidden || t.Details.Ephemeral && p.OutputSchema != ""
	if len(t.Queue) == 0 && t.injectResponseEnd(startBeforeCompleted) != "" {
		next := &turn{id: t.newTurnID(), inbox: []message{m}}
		t.applyOverrides(p.Overrides)
		t.warnIfUnknownModel()
		t.pendingResponses = append(t.pendingResponses, req.Answer(newTurnResult(next.id)))
		t.endTurn(wire.Completed)
		t.pickTurn(next, m)
		return nil
	}
	response, isNewTurn := req.Answer(nil), t.turn == nil
	if isNewTurn {
		response.Result = newTurnResult(t.pickTurnForMessage(m))
	} else {
		response.Result = newTurnResult(t.addToCurrentTurn(m))
	}
	if t.isLegacy() || !isNewTurn {
		t.respondToStart(response)
	}
	t.applyOverrides(p.Overrides)
	if t.isLegacy() || isNewTurn {
		t.warnIfUnknownModel()
	}
	if !t.isLegacy() && isNewTurn {
		t.respondToStart(response)
	}
	return nil
}

// addToCurrentTurn adds m to the inbox, and returns the turn ID for the response.
func (t scope) addToCurrentTurn(m message) string {
	t.c.Mark(raceStartJoinedTurn)
	t.turn.inbox = append(t.turn.inbox, m)
	if t.isLegacy() || t.c.Fault(phantomTurnID) {
		return t.newTurnID()
	}
	return t.turn.id
}

func (t scope) respondToStart(response wire.Answer) {
	t.respondWithFaults(response, dropStartResponse, delayStartResponse, eventsBeforeResponse)
}

// respondWithFaults emits response, unless one of faults is injected and drops or delays response.
func (t scope) respondWithFaults(response wire.Answer, faults ...string) {
	switch fault := t.injectFirstFault(faults...); fault {
	case "":
		t.emitFrames(response)
	case eventsBeforeResponse:
		t.delayedResponses = append(t.delayedResponses, delayedResponse{Answer: response})
	case delayStartResponse, delaySteerResponse:
		t.delayedResponses = append(t.delayedResponses, delayedResponse{Answer: response, holdFault: fault})
	}
}

func newTurnResult(id string) wire.TurnResult {
	return wire.TurnResult{Turn: wire.Turn{
		ID: id, Status: wire.InProgress, View: wire.NoItems,
		StartedAt: wire.Unset, CompletedAt: wire.Unset, DurationMs: wire.Unset,
	}}
}

// pickTurn assigns next an ID, if it has none, and makes it the current turn, without opening it.
func (t scope) pickTurn(next *turn, trigger message) {
	if next.id == "" {
		next.id = t.newTurnID()
	}
	next.pauseFault = t.injectFirstFault(delayTurnStarted, interruptRefusedEarly)
	t.turn = next
	t.emitEvent(trigger.newEvent(agent.TurnPicked, next.id))
}

func (t scope) pickTurnForMessage(m message) (id string) {
	next := &turn{inbox: []message{m}}
	if m.Input == wire.NoInput {
		next = &turn{script: agent.ResolveScript("", nil)}
	}
	t.pickTurn(next, m)
	return next.id
}

func newNotSteerableError(turnKind string) *requestError {
	text := "cannot steer a " + turnKind + " turn"
	return &requestError{code: wire.InvalidRequest, message: text, data: wire.Dialect{}.Format(
		`{"message":%,"codexErrorInfo":{"activeTurnNotSteerable":{"turnKind":%}},"additionalDetails":null,"misalignment":null}`, text, turnKind)}
}

func (t scope) steerTurn(req wire.Request, expectedTurnID string, m message) *requestError {
	t.injectTurnEnd(steerAfterTurn, steerIDMismatch)
	switch {
	case expectedTurnID == "":
		return newInvalidRequestError("expectedTurnId must not be empty")
	case t.turn == nil || t.resolveCompletionRace():
		t.c.Mark(raceSteerAfterEnd)
		return newInvalidRequestError(wire.NoTurnToSteer)
	case t.isLegacy() && !t.isRunning():
		return newInvalidRequestError(wire.NoTurnToSteer)
	case expectedTurnID != t.turn.id:
		return newInvalidRequestError("expected active turn id `" + expectedTurnID + "` but found `" + t.turn.id + "`")
	case t.turn.isCompaction:
		return newNotSteerableError("compact")
	case t.turn.review != nil:
		return newNotSteerableError("review")
	case m.Input == wire.NoInput:
		return newInvalidRequestError("input must not be empty")
	}
	t.turn.inbox = append(t.turn.inbox, m)
	switch t.injectFirstFault(delayEcho, steerDroppedOnInterrupt) {
	case delayEcho:
		t.turn.isInboxDeferred = true
	case steerDroppedOnInterrupt:
		t.turn.withholdFault = steerDroppedOnInterrupt
	}
	t.respondWithFaults(req.Answer(wire.SteerResult{Turn: expectedTurnID}), dropSteerResponse, delaySteerResponse)
	return nil
}

// resolveCompletionRace reports whether the turn has completed although turn/completed is not yet sent.
func (t scope) resolveCompletionRace() bool {
	if t.turn.isFinished() && t.turn.finalStatus == "" && t.c.Fault(refuseThenComplete) {
		t.turn.finalStatus = wire.Completed
	}
	return t.turn.finalStatus == wire.Completed
}

func (t scope) compactThread(req wire.Request) *requestError {
	t.sendFrames(req.Answer(wire.Empty{}))
	t.abortTurn()
	t.pickTurn(&turn{isCompaction: true}, compactionMessage)
	return nil
}
