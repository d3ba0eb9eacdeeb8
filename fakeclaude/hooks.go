package fakeclaude

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentsim/agentsim/fakeclaude/internal/facts"
	"github.com/agentsim/agentsim/fakeclaude/wire"
)

// The hook event names.
const (
	promptSubmit = "UserPromptSubmit"
	preToolUse   = "PreToolUse"
	postToolUse  = "PostToolUse"
	turnStop     = "Stop"
	// permissionRequest hooks run while the prompt is open, and do not block the call.
	permissionRequest = "PermissionRequest"
)

// A hook is a callback that the host registered in its initialize request.
type hook struct {
	event, matcher, callbackID string
	blocksOnFailure            bool
}

func readHooks(events gjson.Result) (hooks []hook) {
	for event, groups := range events.ForEach {
		for _, group := range groups.Array() {
			for _, callback := range group.Get("hookCallbackIds").Array() {
				hooks = append(hooks, hook{
					event: event.Str, matcher: group.Get("matcher").Str, callbackID: callback.Str,
					blocksOnFailure: group.Get("onFailure").Str == "block",
				})
			}
		}
	}
	return hooks
}

var toolListPattern = regexp.MustCompile(`^[\w|, -]+$`)

// matchesTool interprets h.matcher as a list of tool names if possible, and otherwise as a regular expression.
func (h hook) matchesTool(tool string) bool {
	switch {
	case tool == "", h.matcher == "", h.matcher == "*":
		return true
	case toolListPattern.MatchString(h.matcher):
		return slices.Contains(strings.FieldsFunc(h.matcher, func(r rune) bool { return strings.ContainsRune("|, ", r) }), tool)
	}
	matched, _ := regexp.MatchString(h.matcher, tool) // An invalid pattern matches nothing.
	return matched
}

// A hookInvocation tracks the pending callbacks of one hook event.
type hookInvocation struct {
	event            string
	callID, toolName string // empty for an event of the turn
	pendingCallbacks []callback
	verdict
}

type callback struct {
	hook
	requestID string
}

// A verdict is the combined output of an event's hooks.
type verdict struct {
	decision      decision
	reason        string
	isHookFailure bool   // the block was caused by a hook failure
	command       string // replaces the model's command
	shouldHalt    bool   // continue:false
	haltReason    string
}

// A decision is a hook's permission decision. The highest value takes precedence.
type decision uint8

const (
	decisionNone decision = iota
	decisionAllow
	decisionAsk
	decisionBlock
)

var decisionsByName = map[string]decision{"allow": decisionAllow, "approve": decisionAllow, "ask": decisionAsk, "deny": decisionBlock, "block": decisionBlock}

func (s *step) findHooks(event, toolName string) (hooks []hook) {
	for _, h := range s.hooks {
		if h.event == event && h.matchesTool(toolName) {
			hooks = append(hooks, h)
		}
	}
	return hooks
}

// invokeHooks calls all hooks of event concurrently, and applies their verdict after the last response.
// c is nil for an event of the turn.
func (s *step) invokeHooks(event string, c *toolCall) {
	var tool wire.ToolUse
	if c != nil {
		tool = c.ToolUse
	}
	hooks, invocation := s.findHooks(event, tool.Name), &hookInvocation{event: event, callID: tool.ID, toolName: tool.Name}
	switch {
	case hooks == nil:
		s.applyVerdict(invocation)
		return
	case s.isStdinClosed:
		s.abandonInvocation(invocation)
		return
	case event == turnStop:
		s.writeHiddenRow()
	}
	s.hookInvocations = append(s.hookInvocations, invocation)
	input, toolUseID := s.buildHookInput(event, c), cmp.Or(tool.ID, s.generateID("hook"))
	for _, h := range hooks {
		id := s.generateID("request")
		invocation.pendingCallbacks = append(invocation.pendingCallbacks, callback{hook: h, requestID: id})
		s.emitFrames(wire.Request{ID: id, Subtype: "hook_callback", Params: wire.Marshal(object{"callback_id": h.callbackID, "input": input, "tool_use_id": toolUseID})})
	}
}

// findInvocation returns the invocation that blocks call callID, or that blocks the turn if callID is empty.
func (p *processState) findInvocation(callID string) *hookInvocation {
	for _, invocation := range p.hookInvocations {
		if invocation.callID == callID && invocation.event != permissionRequest {
			return invocation
		}
	}
	return nil
}

func (p *processState) removeInvocation(invocation *hookInvocation) {
	p.hookInvocations = slices.DeleteFunc(p.hookInvocations, func(other *hookInvocation) bool { return other == invocation })
}

func (s *step) applyVerdict(invocation *hookInvocation) {
	s.removeInvocation(invocation)
	switch c, v, event := s.findCallByID(invocation.callID), invocation.verdict, invocation.event; {
	case event == promptSubmit && s.turn.phase == phaseFolding:
		s.applyFoldVerdict(v)
	case event == promptSubmit:
		s.applyPromptVerdict(v)
	case event == preToolUse:
		s.checkPermission(c, v)
	case event == permissionRequest:
		s.applyPermissionVerdict(c, v)
	case event == postToolUse:
		s.applyPostToolVerdict(c, v)
	case event == turnStop:
		s.applyStopVerdict(v)
	}
}

func (s *step) buildHookInput(event string, c *toolCall) object {
	t := &s.turn
	if t.promptID == "" {
		t.promptID = s.generateID("prompt")
	}
	input := object{
		"hook_event_name": event, "session_id": s.sessionID, "cwd": s.policy.workingDirectory,
		"transcript_path": s.getTranscriptPath(), "permission_mode": s.effectiveMode(), "prompt_id": t.promptID,
	}
	switch event {
	case promptSubmit:
		input["prompt"] = t.buildPromptMessage().Text
		if t.phase == phaseFolding {
			input["prompt"] = s.queue[s.findFoldStateIndex(foldRunningHooks)].Text
		}
	case turnStop:
		input["stop_hook_active"], input["last_assistant_message"] = t.isStopHookActive, t.reply.text
		tasks := make([]object, len(s.tasks))
		for i, task := range s.tasks {
			tasks[i] = object{"id": task.ID, "type": "shell", "status": "running", "description": task.Description, "command": task.Description}
		}
		input["background_tasks"] = tasks
	case postToolUse:
		input["tool_response"] = c.output.Detail
		fallthrough
	case preToolUse, permissionRequest:
		input["tool_name"], input["tool_input"], input["tool_use_id"] = c.Name, c.Input(), c.ID
		if c.agentID != "" {
			input["agent_id"], input["agent_type"] = c.agentID, facts.AgentType
		}
	}
	return input
}

// findCallback returns the invocation that has a pending callback with requestID, and that callback's index.
func (p *processState) findCallback(requestID string) (*hookInvocation, int) {
	for _, invocation := range p.hookInvocations {
		if i := slices.IndexFunc(invocation.pendingCallbacks, func(call callback) bool { return call.requestID == requestID }); i >= 0 {
			return invocation, i
		}
	}
	return nil, -1
}

func (s *step) handleHookResponse(c *hookInvocation, i int, response wire.Frame) {
	if _, failed := response.(wire.Failure); failed {
		s.handleHookFailure(c, c.pendingCallbacks[i].hook)
	} else {
		s.mergeHookOutput(c, parseResponseBody(response))
	}
	c.pendingCallbacks = slices.Delete(c.pendingCallbacks, i, i+1)
	if len(c.pendingCallbacks) == 0 {
		s.applyVerdict(c)
	}
}

func (s *step) mergeHookOutput(c *hookInvocation, output gjson.Result) {
	specificOutput := output.Get("hookSpecificOutput")
	name := cmp.Or(specificOutput.Get("permissionDecision").Str, specificOutput.Get("decision.behavior").Str, output.Get("decision").Str)
	if d := decisionsByName[name]; d > c.decision {
		c.decision, c.reason = d, cmp.Or(specificOutput.Get("permissionDecisionReason").Str, specificOutput.Get("decision.message").Str, output.Get("reason").Str)
	}
	c.command = cmp.Or(specificOutput.Get("updatedInput.command").Str, c.command)
	if output.Get("continue").Type == gjson.False {
		c.shouldHalt, c.haltReason = true, output.Get("stopReason").Str
	}
	if systemMessage := output.Get("systemMessage").Str; systemMessage != "" {
		s.emitNotice("informational", object{"level": "notice", "content": strings.TrimSuffix(c.event+":"+c.toolName, ":") + " says: " + systemMessage})
	}
}

func (s *step) handleHookFailure(c *hookInvocation, h hook) {
	errorMessage := "Hook callback " + h.callbackID + " failed: the SDK host replied with an error or an invalid answer."
	outcome := "Its answer was treated as empty."
	if h.blocksOnFailure && h.event != turnStop {
		outcome = `onFailure is "block", so this failure counts as a block.`
		c.decision, c.isHookFailure, c.reason = decisionBlock, true, `[callback]: failed; blocking because onFailure is "block"`+"\n"+errorMessage
	}
	s.emitNotice("informational", object{"level": "warning", "tag": "hook_callback_failed", "content": h.event + ": " + errorMessage + " " + outcome})
}

func (v verdict) getBlockReason() string { return cmp.Or(v.reason, "Blocked by hook") }

// cancelInvocations cancels the pending callbacks of the invocations that satisfy isMatch.
func (s *step) cancelInvocations(isMatch func(*hookInvocation) bool) {
	for _, invocation := range slices.Clone(s.hookInvocations) {
		if !isMatch(invocation) {
			continue
		}
		s.removeInvocation(invocation)
		for _, call := range invocation.pendingCallbacks {
			s.emitFrames(wire.PromptCancelled{ID: call.requestID})
		}
		switch t := &s.turn; invocation.event {
		case preToolUse:
			s.findCallByID(invocation.callID).refusal = userCancellation
		case turnStop:
			t.phase, t.result = phaseClosing, new(t.buildSuccessResult(wire.Finished))
		}
	}
}

// abandonInvocation continues without a verdict after the end of input. A call with PreToolUse hooks is refused.
func (s *step) abandonInvocation(invocation *hookInvocation) {
	if invocation.event == preToolUse {
		s.removeInvocation(invocation)
		s.findCallByID(invocation.callID).refusal = userCancellation
		return
	}
	invocation.verdict = verdict{}
	s.applyVerdict(invocation)
}
