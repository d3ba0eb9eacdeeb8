package fakeclaude

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

const (
	firstRetryDelay = 500 * time.Millisecond
	maxRetryDelay   = 32 * time.Second
	// maxContinuations is how often a turn requests the rest of a partly completed response.
	maxContinuations = 3
)

// tryScheduleRetry reports whether the turn has used fewer than limit retries, and if so announces the next.
func (s *step) tryScheduleRetry(status, limit int) bool {
	t := &s.turn
	if t.retryCount >= limit {
		return false
	}
	delay := min(firstRetryDelay<<min(t.retryCount, 8), maxRetryDelay)
	t.phase, t.retryCount = phaseRetrying, t.retryCount+1
	s.emitFrames(wire.Retry{Attempt: t.retryCount, Max: limit, DelayMS: int(delay.Milliseconds()), Status: status})
	return true
}

// failModelCall retries a transient error, and ends the turn after the last attempt.
func (s *step) failModelCall() {
	reason := s.turn.script.Text
	status, text := s.buildAPIError(reason)
	isTransient := status >= 500 || status == 401 || status == 429
	if isTransient && s.tryScheduleRetry(status, s.policy.retryLimit) {
		return
	}
	if status == 400 && s.Model == "" {
		s.emitModelFallbacks(reason)
	}
	s.failTurn(wire.Assistant{Text: text, Status: status})
}

// emitModelFallbacks reports each model that is tried after the default model failed with status 400.
func (s *step) emitModelFallbacks(reason string) {
	formatName := strings.NewReplacer("claude-opus-", "Opus ", "-", ".").Replace
	model := s.effectiveModel()
	for _, fallback := range s.policy.profile.FallbackModels {
		s.emitNotice("model_fallback", object{
			"trigger": "last_resort", "original_model": model, "fallback_model": fallback,
			"content": fmt.Sprintf("Switched to %s because %s returned an error that could not be retried (400 %s)", formatName(fallback), formatName(model), reason),
		})
		model = fallback
	}
}

// failTurn ends the turn with the error message in frame.
func (s *step) failTurn(frame wire.Assistant) {
	t := &s.turn
	s.emitPendingEcho(t.buildPromptMessage())
	s.flushBurst()
	s.savePrompt()
	t.reply.id, frame.Local = s.generateID("local"), true
	s.emitAssistant(frame)
	s.endFoldedMessages(wire.Cancelled)
	s.scheduleResult(wire.Result{Reason: wire.APIError, IsError: true, Text: frame.Text, Status: frame.Status, StopReason: "stop_sequence", Steps: t.stepCount + 1})
}

// handleDisconnect abandons the open block. The model call is retried if the response has no complete
// block, and is otherwise continued in a new model step.
func (s *step) handleDisconnect() {
	t := &s.turn
	s.emitBlockEvent(wire.BlockStop, "")
	s.emitFrames(wire.Stream{Event: wire.MessageStop, ID: t.reply.id, Index: t.reply.blockIndex, Abandoned: true})
	text, hasCompleteBlock := t.script.Text, t.reply.blockIndex > 0
	t.script, t.abandonedText = agent.Script{}, text
	switch {
	case hasCompleteBlock && t.continuationCount < maxContinuations:
		t.reply.id, t.continuationCount = "", t.continuationCount+1
		s.requestContinuation("Your response above was cut off mid-stream. Resume directly from where it stops — no apology, " +
			"no recap. If none of it survived, answer the request from the start.")
	case !hasCompleteBlock && s.tryScheduleRetry(0, s.policy.cutRetryLimit):
	default:
		s.emitAssistant(wire.Assistant{Text: text, Aborted: true})
		s.failTurn(wire.Assistant{Text: "API Error: Connection lost mid-response. The response above may be incomplete.", IsDisconnected: true})
	}
}

// buildAPIError returns the HTTP status at the start of reason (default 400), and the error message.
func (s *step) buildAPIError(reason string) (status int, text string) {
	word, _, _ := strings.Cut(reason, " ")
	status, _ = strconv.Atoi(word)
	if status < 400 || status > 599 {
		status = 400
	}
	text = fmt.Sprintf("API Error: %d %s", status, reason)
	switch {
	case status == 401, status == 403:
		text = "Failed to authenticate. " + text
	case status == 404:
		text = "There's an issue with the selected model (" + s.effectiveModel() + "). It may not exist or you may not have access to it."
	case status == 429:
		text = "API Error: Request rejected (429) · " + reason
	case status >= 500:
		text += ". This is a server-side issue, usually temporary — try again in a moment. If it persists, check " +
			"your inference gateway (" + s.policy.gateway + ")."
	}
	return status, text
}
