package fakeclaude

import (
	"cmp"
	"strings"

	"github.com/agentsim/agentsim/fakeclaude/internal/facts"
	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// A reply is the state of the model's current response.
type reply struct {
	id          string // the id of the open message
	blockIndex  int
	text        string     // the completed text blocks
	summaryVerb agent.Verb // set if the response reports a full context; scripts the compaction
}

// toolReply is the reply to a tool result when the script has no further step.
const toolReply = "done"

// callModel starts a model step, after a compaction if the context is full.
func (s *step) callModel() {
	t := &s.turn
	s.emitFrames(wire.Status{Status: "requesting", UUIDs: t.buildCause().UUIDs})
	t.retryCount = 0
	if verb := s.copySession().SummaryVerb; verb != "" {
		s.beginAutomaticCompaction(verb)
	} else {
		s.sendModelRequest()
	}
}

// sendModelRequest selects the response: that of a new prompt, or else the continuation of the last script.
func (s *step) sendModelRequest() {
	t := &s.turn
	defaultScript := agent.ResolveScript("", nil)
	if t.hasToolResult {
		defaultScript.Text = toolReply
	}
	script := cmp.Or(t.script, s.remainingScript, defaultScript)
	t.isMultiStep = script.Rest != "" || script == s.remainingScript
	if s.ctx.Fault(apiError) {
		script = agent.Script{Verb: agent.Fail, Text: "the request was refused"}
	}
	steps, rest := script.SplitResponse()
	if lastStep := steps[len(steps)-1]; lastStep.Verb == agent.Fail {
		script = lastStep
	}
	t.phase, t.reply, t.abandonedText, s.remainingScript = phaseRequesting, reply{}, "", rest
	for _, scriptStep := range steps {
		if scriptStep.Verb == agent.Full {
			t.reply.summaryVerb = cmp.Or(agent.Verb(scriptStep.Text), agent.Say)
		}
	}
	s.selectStep(script)
}

// selectStep makes the first step of script that has a content block the current step.
func (s *step) selectStep(script agent.Script) {
	for script.Verb == agent.Full {
		script = script.Next()
	}
	s.turn.script = s.applyHeal(script)
}

// applyHeal returns script with its first step released, if the node has been healed.
func (p *processState) applyHeal(script agent.Script) agent.Script {
	if script.Verb == agent.Hold && p.isHealed {
		script.Verb = agent.Say
	}
	return script
}

func (s *step) emitStreamEvent(event wire.StreamEvent, text string) {
	s.emitFrames(wire.Stream{Event: event, ID: s.turn.reply.id, Text: text})
}

func (s *step) emitBlockEvent(event wire.StreamEvent, text string) {
	s.emitFrames(wire.Stream{Event: event, ID: s.turn.reply.id, Index: s.turn.reply.blockIndex, Text: text})
}

func (s *step) openReply() {
	t := &s.turn
	if t.script.Verb == agent.Fail {
		s.failModelCall()
		return
	}
	isFirstReply := t.isEchoPending
	s.emitPendingEcho(t.buildPromptMessage())
	t.phase, t.reply.id = phaseEchoed, s.generateID("msg")
	start := wire.Stream{Event: wire.MessageStart, ID: t.reply.id}
	if !t.hasOpenedReply { // Only the turn's first model message has a cause.
		start.Cause, t.hasOpenedReply = t.buildCause(), true
	}
	s.emitFrames(start)
	if !isFirstReply && !s.Fine && !t.isMultiStep {
		s.streamStep()
	}
}

// streamStep streams the current step of the script.
func (s *step) streamStep() {
	t := &s.turn
	s.savePrompt()
	switch verb := t.script.Verb; {
	case verb == "":
		s.advanceScript()
	case verb.IsToolCall():
		s.streamToolCalls()
	case verb == agent.Think:
		s.streamThinking()
	case verb == agent.Cut:
		s.emitBlockEvent(wire.BlockStart, "")
		s.logEvent(agent.Event{Kind: agent.Output, Turn: t.id, Text: t.script.Text})
		s.streamText(t.script.Text)
		s.handleDisconnect()
	case t.script.Text == "":
		s.emitBlockEvent(wire.BlockStart, "")
		s.closeBlock()
		s.advanceScript()
	default:
		s.emitBlockEvent(wire.BlockStart, "")
		s.logEvent(agent.Event{Kind: agent.Output, Turn: t.id, Text: t.script.Text})
		s.streamText(t.script.Text)
		t.phase = phaseStreaming
		if !t.isHeld() && !s.Fine {
			s.completeTextBlock()
		}
	}
}

// streamText emits one delta per word. In a process, the adapter splits the text while encoding.
func (s *step) streamText(text string) {
	if s.adapter != nil && text != "" {
		s.emitBlockEvent(wire.TextDelta, text)
		return
	}
	for text != "" {
		var word string
		word, text = cutWord(text)
		s.emitBlockEvent(wire.TextDelta, word)
	}
}

// cutWord splits text before its next run of spaces.
func cutWord(text string) (word, rest string) {
	for i := 1; i < len(text); i++ {
		if text[i] == ' ' && text[i-1] != ' ' {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

func (s *step) streamThinking() {
	t := &s.turn
	s.emitFrames(wire.Stream{Event: wire.BlockStart, ID: t.reply.id, Index: t.reply.blockIndex, IsThinking: true})
	tokenCount := 0
	addTokens := func(delta int) {
		tokenCount += delta
		members := object{"estimated_tokens": tokenCount, "estimated_tokens_delta": delta}
		if uuid := t.buildCause().UUID; uuid != "" {
			members["user_message_uuid"] = uuid
		}
		s.emitNotice("thinking_tokens", members)
	}
	for rest := t.script.Text; rest != ""; {
		var word string
		word, rest = cutWord(rest)
		addTokens(estimateTokens(word))
		s.emitBlockEvent(wire.ThinkingDelta, word)
	}
	if delta := estimateTokens(facts.ThinkingSignature) - tokenCount; delta > 0 { // The signature sets a lower bound.
		addTokens(delta)
	}
	s.emitBlockEvent(wire.SignatureDelta, facts.ThinkingSignature)
	s.emitAndSaveFrame(wire.Thinking{UUID: s.generateID("row"), ID: t.reply.id, Text: t.script.Text, Cause: t.consumeBlockCause()})
	s.closeBlock()
	s.advanceScript()
}

func estimateTokens(text string) int { return (len(text) + 3) / 4 }

// consumeBlockCause returns the cause for an assistant frame. Only the turn's first such frame has one.
func (t *turn) consumeBlockCause() wire.Cause {
	if t.hasAssistantFrame {
		return wire.Cause{}
	}
	t.hasAssistantFrame = true
	return t.buildCause()
}

func (s *step) emitAssistant(frame wire.Assistant) {
	frame.UUID, frame.ID, frame.Cause = s.generateID("row"), s.turn.reply.id, s.turn.consumeBlockCause()
	s.emitAndSaveFrame(frame)
}

func (s *step) completeTextBlock() {
	t := &s.turn
	s.emitAssistant(wire.Assistant{Text: t.script.Text})
	t.reply.text += t.script.Text
	s.closeBlock()
	s.advanceScript()
}

func (s *step) closeBlock() {
	s.emitBlockEvent(wire.BlockStop, "")
	s.turn.reply.blockIndex++
}

const emptyReplyPrompt = "[Your previous response had no visible output. Please continue and produce a user-visible response.]"

// advanceScript selects the step after a completed block, or ends the response.
func (s *step) advanceScript() {
	t := &s.turn
	t.phase = phaseEchoed
	if s.selectStep(t.script.Next()); t.script != (agent.Script{}) {
		return
	}
	s.closeStream("end_turn")
	t.phase = phaseReplied
	if strings.TrimSpace(t.reply.text) == "" {
		if t.reply.summaryVerb != "" { // The response is discarded, with its token count.
			s.updateSession(func(saved *session) { saved.SummaryVerb = "" })
		}
		s.requestContinuation(emptyReplyPrompt)
	}
}

// requestContinuation starts a model step with prompt, a user row that the agent generates.
func (s *step) requestContinuation(prompt string) {
	s.emitAndSaveFrame(wire.Synthetic{UUID: s.generateID("row"), Text: prompt})
	s.turn.stepCount, s.turn.hasToolResult = s.turn.stepCount+1, false
	s.callModel()
}

func (s *step) closeStream(reason string) {
	s.emitStreamEvent(wire.MessageDelta, reason)
	s.emitStreamEvent(wire.MessageStop, "")
	s.turn.reply.id, s.turn.stopReason, s.turn.hasToolResult = "", reason, reason == "tool_use"
}
