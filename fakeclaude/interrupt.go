package fakeclaude

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/fakeclaude/internal/transcript"
	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

func (s *step) handleInterrupt(request wire.Interrupt) {
	outcome := agent.Event{Kind: agent.Interrupt, Turn: s.turn.id, Detail: agent.Denied}
	switch {
	case s.ctx.Fault(ignoreInterrupt), s.ctx.Fault(interruptUnanswered):
		outcome.Detail = agent.Unanswered
		s.logEvent(outcome)
		return
	case s.ctx.Fault(refuseInterrupt):
		s.logEvent(outcome)
		s.emitFrames(wire.Failure{ID: request.ID, Error: "The interrupt could not be carried out"})
		return
	}
	s.markInterrupt()
	receipt, wasIdle := wire.Receipt{ID: request.ID}, !s.isBusy() || s.isPollPending
	if s.isHoldActive(earlyInterruptNoop) {
		s.releaseHold(earlyInterruptNoop)
	} else if s.turn.phase != phaseDequeued || !s.ctx.Fault(earlyInterruptNoop) {
		stopped := s.stopTurn()
		s.killBackgroundSubagents()
		receipt.Swept = request.CancelQueued && !s.ctx.Fault(queueSurvives)
		if receipt.Swept {
			receipt.Cancelled = s.cancelQueuedMessages()
		}
		if stopped || s.turn.phase == phaseIdle {
			outcome.Detail = agent.Accepted
		}
	}
	s.logEvent(outcome)
	receipt.StillQueued = collectUUIDs(s.queue)
	if s.turn.phase == phaseDequeued {
		receipt.StillQueued = slices.Concat(collectUUIDs(s.turn.batch), receipt.StillQueued)
	}
	s.emitFrames(receipt)
	if wasIdle {
		s.stopAwaitingTasks()
	}
	if s.turn.stopCause == interrupted {
		s.flushBurst()
		if !s.tryStartHold(silentAfterInterrupt) {
			s.tryStartHold(lateAbortResult)
		}
	}
}

func (s *step) markInterrupt() {
	switch t := &s.turn; {
	case t.phase == phaseDequeued:
		s.ctx.Mark(interruptBeforeStart)
	case t.isEchoPending:
		s.ctx.Mark(interruptBeforeEcho)
	case !s.isBusy() && s.resultCount > 0:
		s.ctx.Mark(interruptAfterEnd)
	}
}

// cancelQueuedMessages drops every entry that has not started, and returns their uuids.
func (s *step) cancelQueuedMessages() []string {
	var cancelledEntries []queueEntry
	if s.turn.phase == phaseDequeued {
		cancelledEntries, s.turn = s.turn.batch, turn{}
	}
	cancelledEntries = append(cancelledEntries, s.dequeueEntries(transcript.Remove, func(queueEntry) bool { return true })...)
	s.dropEntries(wire.Cancelled, cancelledEntries...)
	if len(cancelledEntries) > 0 {
		s.ctx.Mark(queuedCancelled)
	}
	return collectUUIDs(cancelledEntries)
}

// stopTurn requests an abort, and reports whether the current turn, if any, will be aborted (REAL-9).
func (s *step) stopTurn() bool {
	switch t := &s.turn; {
	case t.phase == phaseIdle, t.stopCause != notStopped:
		return true
	case t.phase == phaseClosing:
		return false
	case s.findInvocation("") != nil:
		s.cancelTurnHooks()
	case t.phase == phaseDequeued && s.resultCount > 0:
		// An interrupt that arrives before the turn starts takes effect only in a process's first turn.
		return false
	case t.phase == phaseReplied && !s.ctx.Fault(errorResult) && s.ctx.Choose("too-late", "aborts-at-the-last-moment") == 0:
		return false
	case t.phase == phaseTools:
		s.cancelCallRequests("", userRejection)
	}
	s.turn.stopCause = interrupted
	return true
}

func (s *step) cancelTurnHooks() {
	s.cancelInvocations(func(invocation *hookInvocation) bool { return invocation.callID == "" })
}

// cancelCallRequests cancels the requests to the host that the calls of agentID, and their foreground
// sub-agents, are waiting for. A cancelled prompt denies its call with reason.
func (s *step) cancelCallRequests(agentID string, reason refusal) {
	for _, c := range s.listCalls(agentID) {
		s.cancelCallRequest(c, reason)
	}
}

func (s *step) cancelCallRequest(c *toolCall, reason refusal) {
	switch child := s.findSubagentByCall(c); {
	case c.isPrompting():
		s.cancelPrompt(c, reason)
	case child != nil:
		s.cancelCallRequests(child.ID, reason)
	case c.mcpRequestID != "":
		s.cancelServerCall(c)
	default:
		s.cancelInvocations(func(invocation *hookInvocation) bool { return invocation == s.findInvocation(c.ID) })
	}
}

// refuseQueuedCalls sets reason as the result of the main agent's calls that have not started.
func (s *step) refuseQueuedCalls(reason refusal) {
	for _, c := range s.listCalls("") {
		if c.state == callQueued {
			c.state, c.refusal = callDecided, cmp.Or(c.refusal, reason)
		}
	}
}

// preemptTurn ends the turn for a message with priority "now". A running command is allowed to finish.
func (s *step) preemptTurn() {
	switch t := &s.turn; {
	case s.findInvocation("") != nil:
		s.cancelTurnHooks()
	case t.stopCause != notStopped, t.phase == phaseIdle, t.phase == phaseDequeued, t.phase == phaseReplied, t.phase == phaseClosing:
		return
	}
	for _, c := range s.listCalls("") {
		s.preemptCall(c)
	}
	s.refuseQueuedCalls(userCancellation)
	s.turn.stopCause = preempted
}

func (s *step) preemptCall(c *toolCall) {
	switch child := s.findSubagentByCall(c); {
	case child != nil:
		s.stopSubagent(child)
	case c.state == callRunning, c.state == callQueued:
	case c.isPrompting(), s.findInvocation(c.ID) != nil:
		s.cancelCallRequest(c, promptAborted)
	case c.refusal != refusal{}, s.isHoldActive(foldMessage):
	case c.Name == wire.Bash:
		c.refusal = newKilledError("<error>Command was aborted before completion</error>")
	case c.Name == wire.Agent:
		c.refusal = userCancellation
	}
}

// abortTurn closes the open reply or the tool calls of a stopped turn, and returns the turn's result.
func (s *step) abortTurn() wire.Result {
	t := &s.turn
	s.restoreRunningState()
	if t.phase == phaseFolding {
		s.endFold()
	}
	if t.phase == phaseCompacting {
		s.emitFrames(wire.Status{Compact: "failed", CompactError: "aborted"})
	}
	if t.stopCause == interrupted || t.phase == phaseCompacting {
		s.emitPendingEcho(t.buildPromptMessage())
		s.flushBurst()
	}
	s.savePrompt()
	result := wire.Result{Reason: wire.AbortedStreaming, StopReason: t.stopReason}
	switch {
	case t.phase == phaseTools:
		result.Reason = wire.AbortedTools
		s.abortCalls("")
	case t.phase == phaseStreaming:
		result.Text = strings.TrimPrefix(t.reply.text+"\n\n"+t.script.Text, "\n\n")
		s.emitAssistant(wire.Assistant{Text: t.script.Text, Aborted: true})
	case t.phase == phaseEchoed:
		result.Text = t.reply.text
	case t.abandonedText != "":
		result.Text, t.reply.id = t.abandonedText, s.generateID("msg")
		s.emitAssistant(wire.Assistant{Text: t.abandonedText, Aborted: true})
	}
	if s.policy.profile.ClosesStreamFirst {
		s.abandonStream()
	}
	result.Steps = t.stepCount + 1
	if t.stopCause == interrupted {
		s.emitAndSaveFrame(wire.Marker{UUID: s.generateID("row"), Tool: t.phase == phaseTools})
		result.Steps++
	}
	// The result is an error if the turn's last row is user text.
	if t.stopCause == interrupted || t.stepCount == 0 && result.Text == "" {
		result.IsError, result.Text = true, ""
		result.Error = "[ede_diagnostic] result_type=user last_content_type=n/a stop_reason=" + cmp.Or(result.StopReason, "null")
	}
	s.endFoldedMessages(wire.Cancelled)
	if !s.policy.profile.ClosesStreamFirst {
		s.abandonStream()
	}
	return result
}

// abandonStream emits the stream events that close the open reply, if any, of a stopped turn.
func (s *step) abandonStream() {
	t := &s.turn
	if t.phase == phaseStreaming {
		s.closeBlock()
	}
	if t.phase == phaseStreaming || t.phase == phaseEchoed {
		s.emitStreamEvent(wire.MessageDelta, "")
		s.emitFrames(wire.Stream{Event: wire.MessageStop, ID: t.reply.id, Index: t.reply.blockIndex, Abandoned: true})
	}
}
