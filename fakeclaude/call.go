package fakeclaude

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// A toolCall is a tool call that has no result yet.
type toolCall struct {
	wire.ToolUse
	state   callState
	agentID string // the sub-agent that made the call, or empty for the main agent
	// isSoleStep is true if the call is the only step of the main agent's script.
	isSoleStep   bool
	isReadOnly   bool      // a command that needs no approval
	promptID     string    // set in callPrompting
	updatedInput wire.JSON // updatedInput from the host's answer
	refusal      refusal
	timerIndex   int    // distinguishes the timers of concurrent commands
	taskID       string // set once the command has run for longToolThreshold
	allowedBy    wire.ToolMeta
	hookReason   string           // the reason of a hook that requested a prompt
	output       *wire.ToolResult // set while PostToolUse hooks are pending
	mcpRequestID string           // the pending mcp_message request
	mcpCallID    int              // the JSON-RPC id in that request
}

type callState uint8

const (
	callQueued    callState = iota // waiting for earlier calls
	callDecided                    // about to run or be refused, once its PreToolUse hooks have responded
	callPrompting                  // waiting for the host to answer a prompt
	callRunning
)

// toolNamesByVerb omits the verbs that have no tool in Claude Code. Those call an unknown tool.
var toolNamesByVerb = map[agent.Verb]string{
	agent.Ask: wire.Bash, agent.Run: wire.Bash, agent.Background: wire.Bash, agent.Question: wire.AskUser,
	agent.Read: wire.Read, agent.Edit: wire.Write, agent.Plan: wire.TaskCreate, agent.MCP: wire.MCPEcho,
	agent.Spawn: wire.Agent, agent.Delegate: wire.Agent,
}

// addCall queues the tool call of the first step of script.
func (s *step) addCall(script agent.Script, id, agentID string, isSoleStep bool) *toolCall {
	c := &toolCall{
		ID: id, Name: cmp.Or(toolNamesByVerb[script.Verb], string(script.Verb)), Text: script.Text,
		Background: script.Verb == agent.Background || script.Verb == agent.Spawn, agentID: agentID, isSoleStep: isSoleStep,
	}
	switch c.Name {
	case wire.Bash: // A sole "ask:" or "background:" always prompts.
		c.isReadOnly = (!isSoleStep || script.Verb == agent.Run) && isReadOnlyCommand(c.Text)
	case wire.Read:
		c.Text = path.Join(s.policy.homeDirectory, c.Text)
	case wire.Write:
		c.Text = path.Join(s.policy.workingDirectory, c.Text)
	}
	for _, earlier := range s.listCalls(agentID) {
		if s.policy.profile.PausesAfterQuestion && (earlier.refusal == callPaused || earlier.Name == wire.AskUser && !c.isFreeOfSideEffects()) {
			c.refusal = callPaused
		}
	}
	s.calls = append(s.calls, c)
	return c
}

func (c *toolCall) isFreeOfSideEffects() bool {
	return c.isReadOnly || c.Name == wire.Read || c.Name == wire.AskUser
}

// isConcurrent reports whether c may run at the same time as other concurrent calls.
func (c *toolCall) isConcurrent() bool {
	return (c.isFreeOfSideEffects() || c.Name == wire.Agent) && c.refusal != callPaused
}

// listCalls returns the calls of sub-agent agentID, or of the main agent if agentID is empty.
func (p *processState) listCalls(agentID string) (calls []*toolCall) {
	for _, c := range p.calls {
		if c.agentID == agentID {
			calls = append(calls, c)
		}
	}
	return calls
}

// findCall returns the first call that satisfies isMatch, or nil.
func (p *processState) findCall(isMatch func(*toolCall) bool) *toolCall {
	if i := slices.IndexFunc(p.calls, isMatch); i >= 0 {
		return p.calls[i]
	}
	return nil
}

func (p *processState) findCallByID(id string) *toolCall {
	return p.findCall(func(c *toolCall) bool { return c.ID == id })
}

// listDecidedCalls returns the calls of agentID that can run or be refused now. Agent calls usually run first.
func (p *processState) listDecidedCalls(agentID string) (calls []*toolCall) {
	for _, isAgentCall := range []bool{true, false} {
		for _, c := range p.calls {
			if c.agentID == agentID && (c.Name == wire.Agent) == isAgentCall && c.state == callDecided && p.findInvocation(c.ID) == nil {
				calls = append(calls, c)
			}
		}
	}
	return calls
}

// startCalls checks the permission of each queued call of agentID that no earlier call blocks.
func (s *step) startCalls(agentID string) {
	for i, c := range s.listCalls(agentID) {
		if i > 0 && !c.isConcurrent() {
			return
		}
		if c.state == callQueued {
			c.state, c.refusal = callDecided, cmp.Or(c.refusal, s.checkAvailability(c))
			if c.refusal == (refusal{}) {
				s.invokeHooks(preToolUse, c)
			}
		}
		if !c.isConcurrent() {
			return
		}
	}
}

// checkAvailability returns the error for a call of an unavailable tool, or the zero refusal.
func (s *step) checkAvailability(c *toolCall) refusal {
	switch isListed := slices.Contains(s.listTools(), c.Name); {
	case c.Name == wire.AskUser && c.agentID != "":
		return newUnavailableError(c.Name, ". "+c.Name+" is not available inside subagents. Complete the task with the "+
			"tools provided and return findings to the orchestrator.")
	case c.Name == wire.TaskCreate && (!isListed || c.agentID != "" && s.findSubagent(c.agentID).isBackground):
		return newUnavailableError(c.Name, ". "+c.Name+" is not among the tools available here. Continue with the tools you have.")
	case isListed:
		return refusal{}
	case slices.Contains(builtInTools, c.Name):
		return newUnavailableError(c.Name, fmt.Sprintf(". %s is disabled for this session, in subagents as well as here.", c.Name))
	}
	return newUnavailableError(c.Name, "")
}

// streamToolCalls streams the tool calls that end the model's response. Each call starts as soon as its block is complete.
func (s *step) streamToolCalls() {
	t := &s.turn
	for ; ; t.script = t.script.Next() {
		c := s.addCall(t.script, s.getCurrentID("toolu"), "", !t.isMultiStep)
		if s.Partial {
			s.emitFrames(wire.Stream{Event: wire.BlockStart, ID: t.reply.id, Index: t.reply.blockIndex, Tool: wire.ToolUse{ID: c.ID, Name: c.Name}})
			s.emitBlockEvent(wire.InputDelta, string(c.Input()))
		}
		s.emitAssistant(wire.Assistant{Tool: c.ToolUse})
		s.closeBlock()
		if !t.script.IsNextParallel() {
			s.closeResponseWithCall(c)
			return
		}
		s.startCalls("")
		if c.Name == wire.Agent && slices.Contains(s.listDecidedCalls(""), c) {
			s.runTool(c)
		}
	}
}

// closeResponseWithCall ends the model's response after c, its last tool call.
func (s *step) closeResponseWithCall(c *toolCall) {
	t := &s.turn
	s.closeStream("tool_use")
	t.phase, t.script, t.toolResponseCount = phaseTools, agent.Script{}, t.toolResponseCount+1
	deferredEvents := s.deferStreamEnd(c)
	s.startCalls("")
	isRefused := c.state == callDecided && c.refusal != refusal{}
	if isRefused {
		s.refuseTool(c, c.refusal)
	}
	s.emitFrames(deferredEvents...)
	if isRefused {
		s.continueAfterTool("")
	}
}

// deferStreamEnd removes and returns up to three trailing stream events of s.burst. A tool call does not
// wait for the stream to end, so its prompt or refusal can appear at any position among them.
func (s *step) deferStreamEnd(c *toolCall) (deferredEvents wire.Burst) {
	if !s.Partial {
		return nil
	}
	positionNames, deferredCounts := []string{"prompt-before-stop", "prompt-last", "prompt-before-delta", "prompt-first"}, []int{1, 0, 2, 3}
	if c.Name == wire.AskUser { // A question skips the permission check, so its prompt is usually earlier.
		slices.Reverse(positionNames)
		slices.Reverse(deferredCounts)
	}
	splitIndex := len(s.burst) - deferredCounts[s.ctx.Choose(positionNames...)]
	s.burst, deferredEvents = s.burst[:splitIndex], slices.Clone(s.burst[splitIndex:])
	return deferredEvents
}

func (s *step) completeTool(c *toolCall, result wire.ToolResult) {
	result.Meta.Decision, result.Meta.Source, result.Meta.Reason = c.allowedBy.Decision, c.allowedBy.Source, c.allowedBy.Reason
	c.state, c.output = callRunning, &result
	s.invokeHooks(postToolUse, c)
}

func (s *step) applyPostToolVerdict(c *toolCall, v verdict) {
	s.turn.isHalted = s.turn.isHalted || v.shouldHalt && c.agentID == ""
	s.emitToolResult(c, *c.output)
	s.continueAfterTool(c.agentID)
}

func (s *step) refuseTool(c *toolCall, reason refusal) {
	s.emitToolResult(c, wire.ToolResult{Text: reason.text, IsError: true, Detail: wire.Marshal(reason.detail), Meta: reason.meta})
}

func (s *step) emitToolResult(c *toolCall, result wire.ToolResult) {
	result.UUID, result.ToolUseID = s.generateID("row"), c.ID
	s.removeCall(c)
	if c.agentID != "" {
		s.emitSubagentFrame(s.findSubagent(c.agentID), result)
		return
	}
	s.emitAndSaveFrame(result)
	s.turn.stepCount++
}

func (p *processState) removeCall(c *toolCall) {
	p.calls = slices.DeleteFunc(p.calls, func(other *toolCall) bool { return other == c })
}

// continueAfterTool starts the next calls of agentID. After the main agent's last call, it continues the turn.
func (s *step) continueAfterTool(agentID string) {
	switch t, limit := &s.turn, s.policy.maxTurns; {
	case agentID != "": // A sub-agent makes one call, and continues in its next action.
	case t.phase != phaseTools: // The response is still streaming.
	case t.stopCause == interrupted:
		s.finishTurn()
	case s.listCalls("") != nil:
		s.startCalls("")
	case t.stopCause == preempted:
		s.finishTurn()
	case t.isHalted:
		s.emitResult(wire.Result{Reason: wire.HookStopped, StopReason: t.stopReason, Steps: t.stepCount + 1})
	case limit > 0 && t.toolResponseCount >= limit:
		reason := fmt.Sprintf("Reached maximum number of turns (%d)", limit)
		s.emitResult(wire.Result{Reason: wire.MaxTurns, IsError: true, Error: reason, StopReason: t.stopReason, Steps: limit + 1})
	default:
		s.beginFold()
	}
}

// abortCalls gives each call of agentID an error result. An Agent call whose sub-agent has a call of its own ends last.
func (s *step) abortCalls(agentID string) {
	var nestedCalls []*toolCall
	for _, c := range s.listCalls(agentID) {
		reason, child := userRejection, s.findSubagentByCall(c)
		if c.state == callRunning {
			reason = abortedWhileRunning
		} else if c.refusal == callSkipped {
			reason = callSkipped
		}
		s.endLongTool(c, "stopped")
		switch {
		case child == nil:
			s.refuseTool(c, reason)
		case s.listCalls(child.ID) != nil:
			nestedCalls = append(nestedCalls, c)
		default:
			s.discardSubagent(child)
			s.refuseTool(c, reason)
		}
	}
	for _, c := range nestedCalls {
		s.refuseTool(c, abortedWhileRunning)
		s.discardSubagent(s.findSubagentByCall(c))
	}
}
