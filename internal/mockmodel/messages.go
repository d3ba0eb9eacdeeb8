package mockmodel

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/agentsim/agentsim/internal/agent"
)

// agentHeader identifies the sub-agent that sent a request. It is absent for the main agent.
const agentHeader = "X-Claude-Code-Agent-Id"

// fullContextTokens is enough input tokens to make Claude Code compact a 1,000,000-token context.
const fullContextTokens = 980_000

// cutDelay lets the agent read the streamed events before the connection breaks.
const cutDelay = 100 * time.Millisecond

func (m *Model) selectMessagesResponse(agentID string, request messagesRequest) []agent.Script {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := m.conversations[agentID]
	steps := c.selectResponse(request)
	m.conversations[agentID] = c
	return steps
}

func (m *Model) getReleaseChannel() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.released
}

func (m *Model) serveMessages(w http.ResponseWriter, r *http.Request) {
	var request messagesRequest
	s, ok := m.openStream(w, r, &request)
	if !ok {
		return
	}
	steps := m.selectMessagesResponse(r.Header.Get(agentHeader), request)
	lastStep := steps[len(steps)-1]
	if lastStep.Verb == agent.Fail {
		s.writeMessageError(lastStep.Text)
		return
	}
	if steps[0].Verb == agent.Hold && steps[0].Text == "" {
		s.waitForRelease() // before the first token
	}
	usage := object{"input_tokens": 10, "output_tokens": 1}
	isFull := func(step agent.Script) bool { return step.Verb == agent.Full }
	if slices.ContainsFunc(steps, isFull) {
		usage["input_tokens"] = fullContextTokens
	}
	message := object{
		"id": "msg_" + s.idSuffix, "type": "message", "role": "assistant", "model": request.Model,
		"content": []object{}, "stop_reason": nil, "usage": usage,
	}
	if !request.Stream { // Claude Code is checking that a model exists.
		s.writeJSON(http.StatusOK, encodeJSON(message))
		return
	}
	s.sendEvent("message_start", object{"message": message})
	for index, step := range slices.DeleteFunc(steps, isFull) {
		if index > 0 && step.Verb == agent.Hold && step.Text == "" {
			s.flushAndWait()
		}
		m.streamBlock(s, index, step)
		if step.Verb == agent.Hold { // A later hold needs its own release.
			s.released = m.getReleaseChannel()
		}
	}
	reason := "end_turn"
	if lastStep.Verb.IsToolCall() {
		reason = "tool_use"
	}
	s.sendEvent("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": 5}})
	s.sendEvent("message_stop", object{})
}

func (s stream) writeMessageError(text string) {
	status, ok := parseHTTPStatus(text)
	if !ok {
		status = http.StatusBadRequest
	}
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "api_error"
	}
	s.writeJSON(status, encodeJSON(object{"type": "error", "error": object{"type": kind, "message": text}}))
}

var wordPattern = regexp.MustCompile(`\s*\S+`)

// streamBlock sends step as the content block at index.
func (m *Model) streamBlock(s stream, index int, step agent.Script) {
	sendStart := func(block object) { s.sendEvent("content_block_start", object{"index": index, "content_block": block}) }
	sendDelta := func(kind, key, text string) {
		s.sendEvent("content_block_delta", object{"index": index, "delta": object{"type": kind, key: text}})
	}
	switch {
	case step.Verb.IsToolCall():
		name, input := m.buildClaudeToolCall(step)
		sendStart(object{"type": "tool_use", "id": fmt.Sprintf("toolu_%s_%d", s.idSuffix, index), "name": name, "input": object{}})
		sendDelta("input_json_delta", "partial_json", encodeJSON(input))
	case step.Verb == agent.Think:
		sendStart(object{"type": "thinking", "thinking": "", "signature": ""})
		for _, text := range wordPattern.FindAllString(step.Text, -1) {
			sendDelta("thinking_delta", "thinking", text)
		}
		sendDelta("signature_delta", "signature", "c2lnbmVk")
	default:
		sendStart(object{"type": "text", "text": ""})
		for _, text := range wordPattern.FindAllString(step.Text, -1) {
			sendDelta("text_delta", "text", text)
		}
	}
	if step.Verb == agent.Hold && step.Text != "" {
		s.flushAndWait()
	}
	if step.Verb == agent.Cut {
		_ = http.NewResponseController(s.w).Flush() // The agent may have disconnected.
		time.Sleep(cutDelay)
		panic(http.ErrAbortHandler)
	}
	s.sendEvent("content_block_stop", object{"index": index})
}

// buildClaudeToolCall returns the tool name and input for step. A verb without a tool calls an unknown tool.
func (m *Model) buildClaudeToolCall(step agent.Script) (name string, input object) {
	switch step.Verb { //nolint:exhaustive // The other verbs have no tool in Claude Code.
	case agent.Ask, agent.Run:
		return "Bash", object{"command": step.Text}
	case agent.Background:
		return "Bash", object{"command": step.Text, "run_in_background": true}
	case agent.Question:
		return "AskUserQuestion", object{"questions": []object{{"question": step.Text, "header": "Choice", "options": newColourOptions(), "multiSelect": false}}}
	case agent.Edit:
		return "Write", object{"file_path": filepath.Join(m.WorkingDirectory, step.Text), "content": "hello\n"}
	case agent.Read:
		path := filepath.Join(m.HomeDirectory, step.Text)
		if m.HomeDirectory != "" && filepath.IsLocal(step.Text) {
			_ = os.WriteFile(path, []byte("hello\n"), 0o600) // The agent reports a missing file.
		}
		return "Read", object{"file_path": path}
	case agent.Plan:
		return "TaskCreate", object{"subject": step.Text, "description": step.Text}
	case agent.MCP:
		return "mcp__demo__echo", object{"text": step.Text}
	case agent.Spawn, agent.Delegate:
		return "Agent", object{"description": "child", "prompt": step.Text, "subagent_type": "general-purpose", "run_in_background": step.Verb == agent.Spawn}
	}
	return string(step.Verb), object{"text": step.Text}
}
