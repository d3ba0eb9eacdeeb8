package fakecodex

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// callCommand rejects, runs or requests approval for the command of step, according to the approval policy, the sandbox and t.approvalRules.
func (t scope) callCommand(step agent.Script) {
	s, command := t.turn.initialMetadata.Settings, step.Text
	if step.Verb == agent.Ask && command == "request_user_input" {
		if s.Mode == "plan" {
			t.askQuestion("Which colour?")
		}
		return
	}
	if step.Verb != agent.Run && !t.canEscalate() {
		return
	}
	item := t.newCommandItem(command)
	isPermitted := step.Verb == agent.Run || s.hasSandboxType("dangerFullAccess") || s.hasSandboxType("externalSandbox")
	isApproved := slices.ContainsFunc(t.approvalRules, func(a approvalRule) bool { return a.matchesCommand(command) })
	if isPermitted && s.ApprovalPolicy != `"untrusted"` || isApproved {
		item.Run.Process = t.newProcessID(item)
		t.startCall(step.Verb, item)
		t.executeCommand(step.Verb, item)
		return
	}
	if !t.startsItemBeforeStatus && t.status != wire.WaitingOnApproval {
		t.setStatus(wire.WaitingOnApproval)
	}
	t.startCall(step.Verb, item)
	t.sendPrompt(command, wire.Approval{Thread: t.ID, Turn: t.turn.id, Item: item.ID, Command: command, Cwd: item.Run.Cwd, StartedAtMs: item.StartedAtMs})
}

// canEscalate reports whether the turn's approval policy lets the model request to act outside the sandbox.
func (t scope) canEscalate() bool {
	policy := t.turn.initialMetadata.Settings.ApprovalPolicy
	switch {
	case t.turn.review != nil:
		return false
	case t.isLegacy():
		return policy == `"on-request"`
	}
	return policy != `"never"` && !strings.Contains(string(policy), `"sandbox_approval":false`)
}

// An approvalRule is a command, or a command prefix, that no longer needs approval.
type approvalRule struct {
	command  string
	isPrefix bool
}

func (a approvalRule) matchesCommand(command string) bool {
	return command == a.command || a.isPrefix && strings.HasPrefix(command, a.command+" ") && !strings.ContainsAny(command, ";&|")
}

func (t scope) askQuestion(text string) {
	callID := t.newItem(wire.CommandExecution, wire.Input{}).ID
	t.turn.calls = append(t.turn.calls, toolCall{verb: agent.Question, item: wire.Item{ID: callID}})
	t.sendPrompt(text, wire.Question{Thread: t.ID, Turn: t.turn.id, Item: callID, Key: "colour", Text: text})
}

// sendPrompt sends the request of the newest tool call.
func (t scope) sendPrompt(text string, params wire.Params) {
	prompt := wire.Request{ID: wire.NumberID(t.requestCount), Params: params}
	t.requestCount++
	t.turn.calls[len(t.turn.calls)-1].prompt = &prompt
	t.updateWaitingStatus()
	t.emitFrames(prompt)
	t.emitEvent(agent.Event{Kind: agent.Asked, Turn: t.turn.id, ID: string(prompt.ID), Text: text})
}

// updateWaitingStatus reports the status that the pending prompts imply, if it has changed.
func (t scope) updateWaitingStatus() {
	status := wire.Active
	if t.turn.hasPendingApproval() {
		status = wire.WaitingOnApproval
	} else if slices.ContainsFunc(t.turn.calls, func(c toolCall) bool { return c.verb == agent.Question }) {
		status = wire.WaitingOnUserInput
	}
	if status != t.status {
		t.setStatus(status)
	}
}

// listPendingPrompts returns the requests that await the host's response. t may be nil.
func (t *turn) listPendingPrompts() (prompts []wire.Request) {
	if t != nil {
		for _, call := range t.calls {
			if call.prompt != nil {
				prompts = append(prompts, *call.prompt)
			}
		}
	}
	return prompts
}

// handleResponse delivers the host's response to request id. result is nil for an error response.
func (s *step) handleResponse(id wire.ID, result any) {
	for _, t := range s.threads {
		if t.turn == nil {
			continue
		}
		if i := slices.IndexFunc(t.turn.calls, func(c toolCall) bool { return c.prompt != nil && c.prompt.ID == id }); i >= 0 {
			s.newScope(t).resolvePrompt(i, result)
			return
		}
	}
	s.c.Note(agent.Event{Kind: agent.Answered, ID: string(id), Detail: agent.Unmatched})
}

// A promptResult holds the members of a response to any prompt.
type promptResult struct {
	Decision wire.Decision `json:"decision"`
	Action   wire.Decision `json:"action"`
	Success  bool          `json:"success"`
	Content  wire.Raw      `json:"contentItems"`
}

func (t scope) resolvePrompt(callIndex int, response any) {
	call := t.turn.calls[callIndex]
	t.turn.calls[callIndex].prompt = nil
	if call.verb != agent.Tool {
		t.emitFrames(wire.Resolved{Thread: t.ID, Request: call.prompt.ID})
	}
	var result promptResult
	event := agent.Event{Kind: agent.Answered, ID: string(call.prompt.ID), Detail: agent.Failed}
	switch response := response.(type) {
	case wire.Decision:
		result.Decision, event.Detail = response, string(response)
	case wire.Reply:
		event.Detail = response.Text
	case wire.Raw:
		if call.verb != "" && call.item.Type != wire.CommandExecution {
			_ = response.Unmarshal(&result) // A malformed response declines the call.
		}
		event.Detail = cmp.Or(string(cmp.Or(result.Decision, result.Action)), agent.Failed)
		if result.Success {
			event.Detail = agent.Completed
		}
	}
	t.emitEvent(event)

	switch call.verb {
	case "":
		t.turn.calls = nil
		t.updateWaitingStatus()
		t.turn.scheduleModelCall(t.turn.script)
	case agent.Question:
		t.turn.removeCall(call.item.ID)
		t.updateWaitingStatus()
	case agent.Tool:
		t.completeDynamicTool(call.item, result.Success, result.Content)
	case agent.MCP:
		t.updateWaitingStatus()
		t.completeMCPCall(call.item, cmp.Or(result.Action, result.Decision))
	case agent.Edit:
		t.applyEditDecision(call.item, result.Decision)
	default:
		t.applyCommandDecision(call, result.Decision)
	}
	t.continueAfterToolCalls()
}

const acceptForSession, acceptForPrefix = "acceptForSession", "acceptWithExecpolicyAmendment"

func (t scope) applyEditDecision(item wire.Item, decision wire.Decision) {
	t.updateWaitingStatus()
	switch decision {
	case wire.Accept, acceptForSession:
		if !t.turn.hasPendingApproval() {
			t.finishWithheldCommands()
		}
		t.completeEdit(item, wire.Completed)
	case wire.Cancel:
		t.endTurn(wire.Interrupted)
	default:
		t.completeEdit(item, wire.Declined)
	}
}

func (t scope) applyCommandDecision(call toolCall, decision wire.Decision) {
	approval := call.prompt.Params.(wire.Approval)
	switch decision {
	case acceptForSession:
		t.approvalRules = append(t.approvalRules, approvalRule{command: approval.Command})
	case acceptForPrefix:
		t.approvalRules = append(t.approvalRules, approvalRule{command: strings.Join(approval.Prefix(), " "), isPrefix: true})
	default:
	}
	status := wire.Failed
	switch decision {
	case wire.Accept, acceptForSession, acceptForPrefix, "applyNetworkPolicyAmendment":
		t.updateWaitingStatus()
		t.executeCommand(call.verb, call.item)
		return
	case wire.Cancel, wire.Decline:
		status = wire.Declined
	default:
	}
	t.turn.removeCall(call.item.ID)
	t.skipCommand(call.item, status)
	t.updateWaitingStatus()
	if decision == wire.Cancel {
		t.continueAfterToolCalls()
		t.endTurn(wire.Interrupted)
	}
}

// skipCommand completes item, a command that did not run, with status.
func (t scope) skipCommand(item wire.Item, status wire.Status) {
	item.Run = &wire.Execution{Status: status, Cwd: item.Run.Cwd}
	item = t.emitItemCompleted(t.turn.id, item)
	if t.listsUnexecutedCalls && status == wire.Declined {
		t.recordItem(t.turn.id, item)
	}
}
