package fakecodex

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// A toolCall is a call that has started and has no result yet.
type toolCall struct {
	verb   agent.Verb    // empty for the request of the unfamiliar-server-request fault
	item   wire.Item     // Type is empty if the host is sent no item
	prompt *wire.Request // the request that awaits the host's response, if any
}

func (c toolCall) needsApproval() bool {
	return c.prompt != nil && c.verb != agent.Question && c.verb != agent.Tool
}

// isConcurrentVerb reports whether calls with verb can overlap. Any other call runs alone.
func isConcurrentVerb(verb agent.Verb) bool {
	return slices.Contains([]agent.Verb{agent.Ask, agent.Run, agent.Background, agent.Edit, agent.Tool}, verb)
}

func (t *turn) canStartCall() bool {
	return len(t.queuedCalls) > 0 && (len(t.calls) == 0 || isConcurrentVerb(t.queuedCalls[0].Verb) && isConcurrentVerb(t.calls[0].verb))
}

func (t *turn) hasPendingApproval() bool { return slices.ContainsFunc(t.calls, toolCall.needsApproval) }

// queueToolCalls ends the model's response with the tool calls in steps, and starts one of them.
func (t scope) queueToolCalls(steps []agent.Script) {
	t.turn.phase, t.turn.script, t.turn.queuedCalls = phaseToolCalls, agent.Script{}, steps
	t.endResponse()
	t.startQueuedCall()
}

func (t scope) startQueuedCall() {
	queue := t.turn.queuedCalls
	if len(queue) > 1 && t.c.Choose("starts the calls in order", "starts the next call first") == 1 { // Codex starts each call on its own task.
		queue[0], queue[1] = queue[1], queue[0]
		if !t.turn.canStartCall() {
			return
		}
	}
	step := queue[0]
	t.turn.queuedCalls = queue[1:]
	switch step.Verb {
	case agent.Ask, agent.Run, agent.Background:
		t.callCommand(step)
	case agent.Question:
		t.askQuestion(step.Text)
	case agent.Edit:
		t.callEdit(step.Text)
	case agent.Plan:
		t.emitNotice("turn/plan/updated", `,"turnId":%,"explanation":null,"plan":[{"step":%,"status":"inProgress"}]`, t.turn.id, step.Text)
	case agent.MCP:
		t.callMCPTool(step.Text)
	case agent.Tool:
		t.callDynamicTool(step.Text)
	case agent.Spawn, agent.Delegate:
		t.spawnSubagent(step)
	case agent.Wait:
		t.startWait()
	default: // Codex has no such tool, and returns an error to the model.
	}
	t.continueAfterToolCalls()
}

// startCall adds a call with item to the running calls, and emits item/started.
func (t scope) startCall(verb agent.Verb, item wire.Item) {
	t.turn.calls = append(t.turn.calls, toolCall{verb: verb, item: item})
	t.emitItemStarted(t.turn.id, item)
}

// removeCall removes the running call whose item has itemID.
func (t *turn) removeCall(itemID string) {
	t.calls = slices.DeleteFunc(t.calls, func(c toolCall) bool { return c.item.ID == itemID })
}

// completeCall removes the call of item, and records and emits item with the given members.
func (t scope) completeCall(item wire.Item, members wire.Raw) {
	item.Members = members
	t.turn.removeCall(item.ID)
	t.recordItem(t.turn.id, t.emitItemCompleted(t.turn.id, item))
}

// continueAfterToolCalls schedules the next model call, if every tool call has a result.
func (t scope) continueAfterToolCalls() {
	if turn := t.turn; turn != nil && turn.phase == phaseToolCalls && len(turn.calls)+len(turn.queuedCalls) == 0 {
		turn.calls, turn.queuedCalls = nil, nil
		t.reportUsage()
		t.scheduleFollowUpCall()
	}
}

// abortToolCalls completes the items that Codex completes when a turn is interrupted. The others stay open.
func (t scope) abortToolCalls() {
	t.turn.queuedCalls = nil
	if t.turn.hasPendingApproval() {
		t.finishWithheldCommands()
	}
	for _, call := range slices.Clone(t.turn.calls) {
		switch {
		case call.verb == agent.Tool:
			t.completeDynamicTool(call.item, false, "[]")
			t.emitEvent(agent.Event{Kind: agent.PromptWithdrawn, ID: string(call.prompt.ID)})
		case call.verb == agent.Wait:
			t.c.Cancel(t.getWaitTimer())
		case call.prompt == nil || !t.resolvesPromptsOnAbort:
		case call.verb == agent.Question:
			t.turn.removeCall(call.item.ID)
			t.emitFrames(wire.Resolved{Thread: t.ID, Request: call.prompt.ID})
			t.emitEvent(agent.Event{Kind: agent.PromptWithdrawn, ID: string(call.prompt.ID)})
			t.updateWaitingStatus()
		case call.item.Type == wire.CommandExecution:
			t.skipCommand(call.item, wire.Declined)
		}
	}
}

func (t scope) callEdit(name string) {
	s := t.turn.initialMetadata.Settings
	isWritable := !s.hasSandboxType("readOnly") && s.ApprovalPolicy != `"untrusted"`
	if !isWritable && !t.canEscalate() {
		return
	}
	item := t.newItem(wire.FileChange, wire.Input{Text: name})
	item.Members = t.formatFileChange(name, wire.InProgress)
	t.startCall(agent.Edit, item)
	if isWritable {
		t.completeEdit(item, wire.Completed)
		return
	}
	t.sendPrompt(name, wire.Call{Name: wire.FileChangeApproval, Params: t.formatJSON(
		`{"threadId":%,"turnId":%,"itemId":%,"startedAtMs":%,"reason":null,"grantRoot":null}`, t.ID, t.turn.id, item.ID, item.StartedAtMs)})
}

func (t scope) formatFileChange(name string, status wire.Status) wire.Raw {
	file := path.Join(t.turn.initialMetadata.Settings.Cwd, name)
	return t.formatJSON(`{"changes":[{"path":%,<182 "pathUri":%,>"kind":{"type":"add"},"diff":"hello\n"}],"status":%}`,
		file, "env://local"+file, string(status))
}

func (t scope) completeEdit(item wire.Item, status wire.Status) {
	t.completeCall(item, t.formatFileChange(item.Text, status))
	if status == wire.Completed {
		t.turn.editedFiles = slices.Compact(slices.Sorted(slices.Values(append(t.turn.editedFiles, item.Text))))
		t.reportDiff()
	}
}

// reportDiff sends the turn's cumulative diff, if it is not empty.
func (t scope) reportDiff() {
	const format = "diff --git a/%s b/%[1]s\nnew file mode 100644\n" +
		"index 0000000000000000000000000000000000000000..ce013625030ba8dba906f756967f9e9ca394464a\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+hello\n"
	var diff strings.Builder
	for _, name := range t.turn.editedFiles {
		fmt.Fprintf(&diff, format, name)
	}
	if diff.Len() > 0 {
		t.emitNotice("turn/diff/updated", `,"turnId":%,"diff":%`, t.turn.id, diff.String())
	}
}

func (t scope) callMCPTool(text string) {
	item := t.newItem(wire.MCPToolCall, wire.Input{Text: text})
	item.Members = t.formatMCPCall(item, wire.InProgress, "", "")
	t.startCall(agent.MCP, item)
	t.sendPrompt(text, wire.Call{Name: "mcpServer/elicitation/request", Params: t.formatJSON(
		`{"threadId":%,"turnId":%,"serverName":"demo",<177 "environmentId":null,>"mode":"form","_meta":{"codex_approval_kind":"mcp_tool_call",`+
			`"persist":["session","always"],"tool_name":"echo","tool_params":{"text":%},"tool_params_display":[{"name":"text","value":%,"display_name":"text"}]},`+
			`"message":"Allow the demo MCP server to run tool \"echo\"?","requestedSchema":{"type":"object","properties":{}}}`, t.ID, t.turn.id, text, text)})
}

func (t scope) formatMCPCall(item wire.Item, status wire.Status, result, failure wire.Raw) wire.Raw {
	return t.formatJSON(`{"server":"demo",<177 "environmentId":null,>"tool":"echo","status":%,"arguments":{"text":%},"appContext":null,`+
		`<"mcpAppUi":null,>"pluginId":null,<"readOnlyHint":null,>"result":%,"error":%,"durationMs":%}`,
		string(status), item.Text, result, failure, t.getDurationMs(item, status))
}

// getDurationMs returns the run time of item, or nil if status is [wire.InProgress].
func (t scope) getDurationMs(item wire.Item, status wire.Status) any {
	if status == wire.InProgress {
		return nil
	}
	return t.getTimeMs() - item.StartedAtMs
}

func (t scope) completeMCPCall(item wire.Item, action wire.Decision) {
	switch action {
	case wire.Accept:
		result := t.formatJSON(`{"content":[{"type":"text","text":%}],"structuredContent":null,"_meta":null}`, item.Text)
		t.completeCall(item, t.formatMCPCall(item, wire.Completed, result, ""))
	case wire.Cancel:
		t.completeCall(item, t.formatMCPCall(item, wire.Failed, "", `{"message":"user cancelled MCP tool call"}`))
	default:
		t.completeCall(item, t.formatMCPCall(item, wire.Failed, "", `{"message":"user rejected MCP tool call"}`))
	}
}

// reportMCPStartup reports that each configured MCP server has started for the thread. No process is launched.
func (t scope) reportMCPStartup() {
	const members = `,"name":%,<177 "environmentId":null,>"status":%,<177 "durationMs":%,>"error":null<,"failureReason":null>`
	for _, name := range t.mcpServers {
		t.broadcastNotice("mcpServer/startupStatus/updated", members, name, "starting", nil)
		t.broadcastNotice("mcpServer/startupStatus/updated", members, name, "ready", 0)
	}
}

func (t scope) callDynamicTool(text string) {
	item := t.newItem(wire.DynamicToolCall, wire.Input{Text: text})
	item.Members = t.formatDynamicCall(item, wire.InProgress, nil, "")
	t.startCall(agent.Tool, item)
	t.sendPrompt(text, wire.Call{Name: "item/tool/call", Params: t.formatJSON(
		`{<177 "supportedResultFormat":"structuredContent",>"threadId":%,"turnId":%,"callId":%,"namespace":null,"tool":"lookup","arguments":{"text":%}}`,
		t.ID, t.turn.id, item.ID, text)})
}

func (t scope) formatDynamicCall(item wire.Item, status wire.Status, isSuccess any, content wire.Raw) wire.Raw {
	return t.formatJSON(`{"namespace":null,"tool":"lookup","arguments":{"text":%},"status":%,"contentItems":%,"success":%,"durationMs":%}`,
		item.Text, string(status), content, isSuccess, t.getDurationMs(item, status))
}

func (t scope) completeDynamicTool(item wire.Item, isSuccess bool, content wire.Raw) {
	status := wire.Failed
	if isSuccess {
		status = wire.Completed
	}
	content = cmp.Or(content, `[{"type":"inputText","text":"dynamic tool request failed"}]`)
	t.completeCall(item, t.formatDynamicCall(item, status, isSuccess, content))
}
