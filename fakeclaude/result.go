package fakeclaude

import (
	"encoding/json/jsontext"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

func (s *step) finishTurn() {
	t := &s.turn
	switch {
	case t.phase == phaseClosing:
		s.emitResult(*t.result)
	case t.phase == phaseLocal:
		s.scheduleResult(s.runCommand())
	case t.stopCause == notStopped:
		s.invokeHooks(turnStop, nil)
	default:
		s.scheduleResult(s.abortTurn())
	}
}

// applyStopVerdict ends the turn, or calls the model again if a Stop hook blocked it.
func (s *step) applyStopVerdict(v verdict) {
	switch t := &s.turn; {
	case v.shouldHalt:
		s.emitResult(t.buildSuccessResult(wire.StopPrevented))
	case v.decision == decisionBlock:
		t.isStopHookActive = true
		s.emitAndSaveFrame(wire.Synthetic{UUID: s.generateID("row"), Text: "Stop hook feedback:\n" + v.getBlockReason()})
		s.emitNotice("notification", object{"key": "stop-hook-error", "priority": "immediate", "text": s.policy.profile.StopHookNotice + " · ctrl+o to see"})
		t.stepCount, t.script = t.stepCount+1, s.resolveScript(v.reason)
		s.callModel()
	case s.policy.requiresJSON:
		s.emitResult(t.buildStructuredResult())
	default:
		s.emitResult(t.buildSuccessResult(wire.Finished))
	}
}

func (t *turn) buildSuccessResult(reason wire.Reason) wire.Result {
	return wire.Result{Reason: reason, Text: t.reply.text, StopReason: "end_turn", Steps: t.stepCount + 1}
}

// buildStructuredResult returns the reply as structured output. The reply is not validated against the schema.
func (t *turn) buildStructuredResult() wire.Result {
	result := t.buildSuccessResult(wire.Finished)
	if value := jsontext.Value(result.Text); value.Kind() == '{' && value.IsValid() {
		result.StructuredOutput = wire.JSON(result.Text)
	} else {
		result.IsError, result.Text = true, ""
		result.Error = `with --json-schema, the fake's reply must be a JSON object: use a prompt or a rule such as say: {"title":"A chat"}`
	}
	return result
}

func (s *step) scheduleResult(result wire.Result) {
	if s.Fine {
		s.turn.phase, s.turn.result = phaseClosing, &result
	} else {
		s.emitResult(result)
	}
}

func (s *step) endFoldedMessages(stage wire.Stage) {
	for _, uuid := range s.turn.foldedUUIDs {
		if !s.endedUUIDs.contains(uuid) {
			s.endMessage(uuid, stage)
		}
	}
}

// emitResult ends the turn. Folded messages end before the result frame, and the batch's messages after it.
func (s *step) emitResult(result wire.Result) {
	t := &s.turn
	s.savePrompt()
	stage, detail := wire.Completed, agent.Completed
	switch {
	case t.stopCause != notStopped:
		stage, detail = wire.Cancelled, agent.Interrupted
	case result.Reason == wire.APIError:
		stage, detail = wire.Cancelled, agent.Failed
	}
	s.endFoldedMessages(stage)
	result.Index, result.Denials, result.Cause, result.Origin = s.resultCount, s.denials, t.buildCause(), t.getOpeningEntry().Origin
	s.emitFrames(result)
	for _, uuid := range t.listLifecycleUUIDs() {
		s.endMessage(uuid, stage)
	}
	s.logEvent(agent.Event{Kind: agent.TurnEnded, Turn: t.id, Detail: detail})
	s.awaitsTasks = len(s.tasks) > 0 && t.stopCause != interrupted
	s.resultCount, s.lastResultFailed, s.turn, s.denials = s.resultCount+1, result.IsError, turn{}, nil
}
