package mockmodel

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentsim/agentsim/internal/agent"
)

type responsesRequest struct {
	Input []struct {
		Type    string  `json:"type"`
		Role    string  `json:"role"`
		Content content `json:"content"`
		Output  content `json:"output"`
	} `json:"input"`
	Tools []toolDefinition `json:"tools"`
	Text  struct {
		Format object `json:"format"`
	} `json:"text"`
}

// A toolDefinition is a function, or a namespace of functions.
type toolDefinition struct {
	Name  string           `json:"name"`
	Tools []toolDefinition `json:"tools"`
}

// findNamespace returns the namespace of the function name, or "" if it has none.
func (r responsesRequest) findNamespace(name string) string {
	for _, namespace := range r.Tools {
		if slices.ContainsFunc(namespace.Tools, func(tool toolDefinition) bool { return tool.Name == name }) {
			return namespace.Name
		}
	}
	return ""
}

// listPrompts returns the user messages of r, except the notifications and summaries that Codex writes.
func (r responsesRequest) listPrompts() (prompts []string) {
	for _, item := range r.Input {
		if item.Role != "user" && item.Type != "agent_message" || len(item.Content) == 0 {
			continue
		}
		last := item.Content[len(item.Content)-1]
		text := cmp.Or(last.Text, last.Encrypted)
		isGenerated := strings.HasPrefix(text, "<") || strings.HasPrefix(text, "Another language model") || strings.HasPrefix(text, "Message Type:")
		if !isGenerated {
			prompts = append(prompts, text)
		}
	}
	return prompts
}

// A codexThread is the script position of one Codex thread.
type codexThread struct {
	promptKey       string // identifies the prompt of the last request
	remainingScript agent.Script
	newestAgentID   string // retained because a compaction removes the result of spawn_agent from later requests
}

// selectResponse returns the steps of the response to r, which belongs to turnID, and advances t.
func (t *codexThread) selectResponse(r responsesRequest, turnID string) []agent.Script {
	prompts := append([]string{""}, r.listPrompts()...)
	prompt := prompts[len(prompts)-1]
	script, hasPrefix := agent.ParseScript(prompt)
	promptKey := fmt.Sprint(turnID, len(prompts), prompt)
	switch {
	case r.Text.Format != nil:
		return []agent.Script{{Verb: agent.Say, Text: titleJSON}}
	case r.Tools != nil && len(r.Tools) == 0: // A compaction does not advance the script.
		return []agent.Script{agent.ResolveScript(prompt, nil)}
	case script.Verb == agent.Fail && script.Rest == "": // A lone failure also fails every retry.
	case promptKey == t.promptKey:
		script = cmp.Or(t.remainingScript, agent.Script{Verb: agent.Say, Text: "done"})
	case !hasPrefix:
		script = cmp.Or(t.remainingScript, agent.ResolveScript("", nil))
	}
	steps, rest := script.SplitResponse()
	if slices.ContainsFunc(steps, func(step agent.Script) bool { return step.Verb == agent.Delegate }) {
		rest = agent.Script{Verb: agent.Wait}.Append(rest)
	}
	t.promptKey, t.remainingScript = promptKey, rest
	return steps
}

func (m *Model) serveResponses(w http.ResponseWriter, r *http.Request) {
	var request responsesRequest
	s, ok := m.openStream(w, r, &request)
	if !ok {
		return
	}
	threadID := r.Header.Get("Thread-Id")
	m.mu.Lock()
	thread := m.codexThreads[threadID]
	steps := thread.selectResponse(request, gjson.Get(r.Header.Get("X-Codex-Turn-Metadata"), "turn_id").Str)
	thread.newestAgentID = cmp.Or(request.findNewestAgentID(), thread.newestAgentID)
	m.codexThreads[threadID] = thread
	m.mu.Unlock()

	status, ok := parseHTTPStatus(steps[0].Text)
	if ok && steps[0].Verb == agent.Fail {
		s.writeJSON(status, fmt.Sprintf(`{"error": {"message": %s}}`, encodeJSON(steps[0].Text)))
		return
	}
	response, inputTokens := object{"id": "resp_" + s.idSuffix}, 10
	s.sendEvent("response.created", object{"response": response})
	for index, step := range steps {
		id := fmt.Sprintf("%s%02x", s.idSuffix, index)
		switch step.Verb {
		case agent.Fail:
			s.sendEvent("response.failed", object{"response": object{"error": object{"code": "mock", "message": step.Text}}})
			return
		case agent.Cut:
			s.sendOutputText(id, step)
			return
		case agent.Full:
			inputTokens = 99_000
		case agent.Think:
			s.sendReasoning(id, step.Text)
		case agent.Say, agent.Hold:
			s.sendOutputText(id, step)
		default:
			name, arguments := request.buildFunctionCall(step, thread.newestAgentID)
			item := object{"type": "function_call", "call_id": "call_" + id, "name": name, "arguments": encodeJSON(arguments)}
			if namespace := request.findNamespace(name); namespace != "" {
				item["namespace"] = namespace
			}
			s.sendEvent("response.output_item.done", object{"item": item})
		}
	}
	response["usage"] = object{"input_tokens": inputTokens, "output_tokens": 5, "total_tokens": inputTokens + 5}
	s.sendEvent("response.completed", object{"response": response})
}

// buildFunctionCall returns the function and arguments of the tool call step.
func (r responsesRequest) buildFunctionCall(step agent.Script, newestAgentID string) (name string, arguments object) {
	if step.Verb == agent.Ask && step.Text == "request_user_input" {
		step.Verb, step.Text = agent.Question, "Which colour?"
	}
	hasNamedAgents := r.findNamespace("list_agents") != "" // features.multi_agent_v2
	switch step.Verb {
	case agent.Question:
		return "request_user_input", object{"questions": []object{{"id": "colour", "header": "Colour", "question": step.Text, "options": newColourOptions()}}}
	case agent.Ask, agent.Background:
		return "exec_command", object{"cmd": step.Text, "sandbox_permissions": "require_escalated", "justification": "Run it?", "yield_time_ms": 1000}
	case agent.Run:
		return "exec_command", object{"cmd": step.Text, "yield_time_ms": 1000}
	case agent.Edit:
		return "exec_command", object{"cmd": "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: " + step.Text + "\n+hello\n*** End Patch\nEOF\n"}
	case agent.Plan:
		return "update_plan", object{"plan": []object{{"step": step.Text, "status": "in_progress"}}}
	case agent.MCP:
		return "echo", object{"text": step.Text}
	case agent.Tool:
		return "lookup", object{"text": step.Text}
	case agent.Spawn, agent.Delegate:
		if hasNamedAgents {
			return "spawn_agent", object{"message": step.Text, "task_name": "child", "fork_turns": "none"}
		}
		return "spawn_agent", object{"message": step.Text}
	case agent.Wait:
		if hasNamedAgents {
			return "wait_agent", object{"timeout_ms": 60_000}
		}
		return "wait_agent", object{"targets": []string{newestAgentID}, "timeout_ms": 60_000}
	default: // Codex rejects the call of an unknown function.
		return string(step.Verb), object{}
	}
}

func (r responsesRequest) findNewestAgentID() string {
	for _, item := range slices.Backward(r.Input) {
		for _, b := range item.Output {
			if id := gjson.Get(b.Text, "agent_id").Str; id != "" {
				return id
			}
		}
	}
	return ""
}

func (s stream) sendDeltas(kind, text string) {
	for word := range strings.SplitAfterSeq(text, " ") {
		if word != "" {
			s.sendEvent(kind, object{"delta": word, "summary_index": 0})
		}
	}
}

func (s stream) sendReasoning(id, text string) {
	item := object{"type": "reasoning", "id": "rs_" + id, "summary": []object{}}
	s.sendEvent("response.output_item.added", object{"item": item})
	s.sendEvent("response.reasoning_summary_part.added", object{"summary_index": 0})
	s.sendDeltas("response.reasoning_summary_text.delta", text)
	item["summary"] = []object{{"type": "summary_text", "text": text}}
	s.sendEvent("response.output_item.done", object{"item": item})
}

func (s stream) sendOutputText(id string, step agent.Script) {
	item := object{"type": "message", "role": "assistant", "id": "msg_" + id, "content": []object{}}
	s.sendEvent("response.output_item.added", object{"item": item})
	s.sendDeltas("response.output_text.delta", step.Text)
	if step.Verb == agent.Hold {
		s.flushAndWait()
	}
	if step.Verb != agent.Cut {
		item["content"] = []object{{"type": "output_text", "text": step.Text}}
		s.sendEvent("response.output_item.done", object{"item": item})
	}
}
