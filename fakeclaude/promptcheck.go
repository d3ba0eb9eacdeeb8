package fakeclaude

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// applyPromptVerdict calls the model, unless a UserPromptSubmit hook blocked or halted the prompt.
func (s *step) applyPromptVerdict(v verdict) {
	t := &s.turn
	t.isPromptUnchecked = false
	if v.decision == decisionBlock {
		t.isPromptUnsaved, t.isEchoPending = false, false
		s.logBatchEvent(agent.Dropped)
		s.updateSession(func(saved *session) { saved.Tail = cmp.Or(saved.Tail, tailAssistant) }) // The warning is saved as a row.
	} else {
		s.logBatchEvent(agent.Recorded)
	}
	if v.decision != decisionBlock && !v.shouldHalt {
		s.beginReply()
		return
	}
	s.emitInit()
	result := s.emitPromptRejection(wire.Message{Text: t.buildPromptMessage().Text}, v)
	s.emitPendingEcho(t.buildPromptMessage())
	s.scheduleResult(result)
}

// emitPromptRejection notifies the host that a hook blocked or halted prompt, and returns the result of
// a turn that ends for that reason. prompt.UUID is set if prompt would have been folded into a turn.
func (s *step) emitPromptRejection(prompt wire.Message, v verdict) wire.Result {
	var message, kind string
	switch blockedMessage := promptSubmit + " operation blocked by hook:\n" + v.getBlockReason(); {
	case v.decision != decisionBlock:
		message, kind = strings.TrimSuffix("Operation stopped by hook: "+v.haltReason, ": "), "stopped_by_hook"
	case v.isHookFailure:
		message, kind = blockedMessage, "no_verdict"
	default:
		message, kind = blockedMessage+"\n\nOriginal prompt: "+prompt.Text, "blocked_by_hook"
	}
	result, outcome := wire.Result{Text: message}, object{"kind": kind, "prompt_kept": v.decision != decisionBlock}
	members := object{"level": "warning", "content": message, "prevent_continuation": true, "prompt_submit_outcome": outcome}
	if s.policy.profile.HasTurnMetadata {
		result.PromptEnding = kind
		if kind == "blocked_by_hook" {
			members["prompt_hook_notice"], outcome["reason"] = object{"kind": "blocked", "event": promptSubmit}, v.getBlockReason()
		}
		if prompt.UUID != "" {
			outcome["prompt_uuid"] = prompt.UUID
		}
	}
	s.emitNotice("informational", members)
	return result
}

// abortUncheckedTurn ends a turn that was stopped before hooks accepted its prompt. A preempted turn has
// no result: its messages return to the front of the queue and start again.
func (s *step) abortUncheckedTurn() {
	t := &s.turn
	s.emitInit()
	if t.stopCause == preempted {
		s.logEvent(agent.Event{Kind: agent.TurnEnded, Turn: t.id, Detail: agent.Interrupted})
		for i, e := range t.batch {
			if e.Priority == wire.Now {
				t.batch[i].Priority = wire.Next
			}
			s.rankCounts[t.batch[i].getPriorityRank()]++
		}
		s.queue, s.turn = slices.Concat(t.batch, s.queue), turn{}
		return
	}
	t.isPromptUnsaved = false
	s.logBatchEvent(agent.Dropped)
	s.emitAndSaveFrame(wire.Marker{UUID: s.generateID("row")})
	s.scheduleResult(wire.Result{Reason: wire.AbortedStreaming, IsError: true, Error: "prompt_check: the turn was stopped before its prompt was checked"})
}
