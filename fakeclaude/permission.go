package fakeclaude

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// checkPermission allows or denies c, or sends a permission prompt to the host.
func (s *step) checkPermission(c *toolCall, v verdict) {
	isBash, isQuestion := c.Name == wire.Bash, c.Name == wire.AskUser
	s.turn.isHalted = s.turn.isHalted || v.shouldHalt && c.agentID == ""
	if isBash && v.command != "" {
		c.Text, c.isReadOnly = v.command, c.isReadOnly && isReadOnlyCommand(v.command)
	}
	file := findEditedFile(c.ToolUse, s.policy.workingDirectory)
	switch {
	case v.decision == decisionBlock:
		s.denyCall(c, newHookDenial(preToolUse+":"+c.Name+" hook error: "+v.getBlockReason()))
	case isBash && v.decision == decisionAllow && s.policy.isDenied(c.Text):
		s.denyCall(c, newRuleDenial(c.Text))
	case isBash && s.policy.isDenied(c.Text):
		s.denyWithoutPrompt(c, newRuleDenial(c.Text))
	case !isQuestion && v.decision == decisionAllow:
		c.allowedBy = allowedByHook
	case !isQuestion && v.decision != decisionAsk && s.isAllowedBySettings(c, file):
		c.allowedBy = allowedBySettings
	case s.Mode == "dontAsk":
		s.denyWithoutPrompt(c, newSettingsDenial("Permission to use "+c.Name+" has been denied because Claude Code is running in don't ask mode."))
	case !s.Prompts:
		s.denyWithoutPrompt(c, newSettingsDenial(s.formatApprovalError(c, file)))
	case s.isStdinClosed:
		s.setActivity(wire.RequiresAction)
		s.setActivity(wire.Running)
		s.denyCall(c, newPromptFailure("AbortError: Stream closed"))
	default:
		s.openPrompt(c, v.reason)
	}
}

// isAllowedBySettings reports whether c needs no prompt. file is the file that a command would change.
func (l *launchSettings) isAllowedBySettings(c *toolCall, file string) bool {
	switch {
	case l.Mode == bypassMode, c.isReadOnly, c.Name == wire.Agent, c.Name == wire.TaskCreate:
		return true
	case l.Mode == "acceptEdits" && (file != "" || c.Name == wire.Write):
		return true
	case c.Name == wire.Bash:
		return l.policy.isAllowed(c.Text)
	}
	return slices.ContainsFunc(l.policy.allowRules, func(rule string) bool { return rule == c.Name || strings.HasPrefix(rule, c.Name+"(") })
}

// formatApprovalError returns the tool error for a call that needs approval when the host handles no prompts.
func (l *launchSettings) formatApprovalError(c *toolCall, file string) string {
	switch {
	case file != "":
		return strings.Fields(c.Text)[0] + " in '" + file + "' needs approval. The path is inside the working directories for this session ('" +
			l.policy.workingDirectory + "'), and Claude Code asks before a shell command creates, changes or removes files there."
	case c.Name == wire.Bash:
		return "This command requires approval"
	}
	operation := cmp.Or(map[string]string{wire.Read: "read from " + c.Text, wire.Write: "write to " + c.Text}[c.Name], "use "+c.Name)
	return "Claude requested permissions to " + operation + ", but you haven't granted it yet."
}

func (s *step) openPrompt(c *toolCall, hookReason string) {
	c.state, c.promptID, c.hookReason = callPrompting, s.getCurrentID("prompt"), hookReason
	if !c.isSoleStep { // Several prompts can open in one step.
		c.promptID = s.generateID("approval")
	}
	s.logAgentEvent(c.agentID, agent.Event{Kind: agent.Asked, Turn: cmp.Or(c.agentID, s.turn.id), ID: c.promptID, Text: c.Text})
	s.activity = wire.RequiresAction
	s.emitFrames(wire.State{State: s.activity}, s.buildPermissionPrompt(c))
	s.invokeHooks(permissionRequest, c)
}

func (c *toolCall) isPrompting() bool { return c.state == callPrompting }

var readOnlyPattern = regexp.MustCompile("^(echo|sleep|true|pwd|ls|cat)( [^<>$`]*)?$")

// isReadOnlyCommand reports whether Claude Code runs every simple command in command without approval.
func isReadOnlyCommand(command string) bool {
	return !slices.ContainsFunc(commandSeparatorPattern.Split(command, -1), func(part string) bool { return !readOnlyPattern.MatchString(part) })
}

var (
	commandSeparatorPattern = regexp.MustCompile(`\s*(&&|\|\|?|;|\n)\s*`)
	// wildcardReplacer expands the wildcards of a regexp-quoted rule. A trailing " *" or ":*" matches zero or more arguments.
	wildcardReplacer = strings.NewReplacer(` \*\)$`, `( .*)?\)$`, `:\*\)$`, `( .*)?\)$`, `\*`, `.*`)
)

// newRuleMatcher returns a predicate that reports whether any of rules, such as Bash(make *), matches a simple command.
func newRuleMatcher(rules []string) func(command string) bool {
	return func(command string) bool {
		return slices.ContainsFunc(rules, func(rule string) bool {
			matched, _ := regexp.MatchString(wildcardReplacer.Replace("^"+regexp.QuoteMeta(rule)+"$"), wire.Bash+"("+command+")")
			return matched || rule == wire.Bash
		})
	}
}

func (p *policy) isDenied(command string) bool {
	return slices.ContainsFunc(commandSeparatorPattern.Split(command, -1), newRuleMatcher(p.denyRules))
}

// isAllowed reports whether a rule equals the full command, or rules match all of its simple commands.
// A sleep needs no rule if another simple command matches.
func (p *policy) isAllowed(command string) bool {
	parts := commandSeparatorPattern.Split(command, -1)
	unmatchedParts := slices.DeleteFunc(slices.Clone(parts), newRuleMatcher(p.allowRules))
	return slices.Contains(p.allowRules, wire.Bash+"("+command+")") ||
		len(unmatchedParts) < len(parts) && !slices.ContainsFunc(unmatchedParts, func(part string) bool { return !strings.HasPrefix(part, "sleep ") })
}

func (s *step) buildPermissionPrompt(c *toolCall) wire.Prompt {
	return wire.Prompt{ID: c.promptID, Tool: c.ToolUse, Path: findEditedFile(c.ToolUse, s.policy.workingDirectory), Reason: c.hookReason, AgentID: c.agentID}
}

// findEditedFile returns the file that a simple command, run in dir, would create, change or remove.
func findEditedFile(tool wire.ToolUse, dir string) string {
	first, _, _ := strings.Cut(tool.Text, "&&")
	arguments := strings.Fields(first)
	if tool.Name != wire.Bash || len(arguments) < 2 || !slices.Contains([]string{"touch", "mkdir", "rm", "rmdir", "mv", "cp"}, arguments[0]) {
		return ""
	}
	if file := arguments[len(arguments)-1]; path.IsAbs(file) {
		return file
	}
	return path.Join(dir, arguments[len(arguments)-1])
}

func (s *step) denyWithoutPrompt(c *toolCall, reason refusal) {
	s.emitNotice("permission_denied", object{"tool_name": c.Name, "tool_use_id": c.ID, "message": reason.text})
	s.denyCall(c, reason)
}

func (s *step) denyCall(c *toolCall, reason refusal) {
	c.state, c.promptID, c.refusal = callDecided, "", reason
	s.denials = append(s.denials, c.ToolUse)
	s.turn.isHalted = s.turn.isHalted && reason.meta.Source == allowedByHook.Source // A denial from any other source overrides a hook's halt.
}

func (s *step) logPromptWithdrawal(c *toolCall) {
	s.logAgentEvent(c.agentID, agent.Event{Kind: agent.PromptWithdrawn, ID: c.promptID})
	s.withdrawnPromptCount++
}

// abandonPrompt ends the prompt of c without an answer.
func (s *step) abandonPrompt(c *toolCall, reason refusal) {
	s.logPromptWithdrawal(c)
	s.denyCall(c, reason)
}

func (s *step) cancelPrompt(c *toolCall, reason refusal) {
	s.emitFrames(wire.PromptCancelled{ID: c.promptID})
	s.cancelInvocations(func(invocation *hookInvocation) bool { return invocation.callID == c.ID })
	s.abandonPrompt(c, reason)
}

func (s *step) handlePromptResponse(c *toolCall, response wire.Frame) {
	event := agent.Event{Kind: agent.Answered, ID: c.promptID, Detail: wire.Deny}
	failure, failed := response.(wire.Failure)
	switch answer, _ := response.(wire.Answer); {
	case failed:
		s.denyCall(c, newPromptFailure("Error: "+failure.Error))
	case answer.Behavior == wire.Allow:
		event.Detail = wire.Allow
		c.state, c.promptID, c.updatedInput, c.allowedBy = callDecided, "", answer.Input, allowedByUser
		s.applyPermissionUpdates(answer)
		s.tryStartHold(foldMessage)
	case answer.Behavior != wire.Deny || answer.Message == "" && parseJSON(answer.Rest).Get("message").Type != gjson.String:
		s.denyCall(c, invalidAnswer)
	case answer.Interrupt:
		s.denyAndStop(c)
	default:
		s.denyCall(c, newUserDenial(answer.Message))
	}
	s.logAgentEvent(c.agentID, event)
	s.restoreRunningState()
}

// denyAndStop denies c, and stops the agent that made the call.
func (s *step) denyAndStop(c *toolCall) {
	s.denyCall(c, userRejection)
	s.withdrawnPromptCount++
	if c.agentID != "" {
		s.stopSubagent(s.findSubagent(c.agentID))
		return
	}
	s.cancelCallRequests("", userRejection)
	s.refuseQueuedCalls(callSkipped)
	s.turn.stopCause = interrupted
}

// applyPermissionVerdict applies the decision of a PermissionRequest hook, unless the prompt of c has been answered.
func (s *step) applyPermissionVerdict(c *toolCall, v verdict) {
	if c == nil || !c.isPrompting() || v.decision != decisionAllow && v.decision != decisionBlock {
		return
	}
	if v.decision == decisionBlock {
		s.cancelPrompt(c, newHookDenial(permissionRequest+" hook: "+v.getBlockReason()))
	} else {
		s.emitFrames(wire.PromptCancelled{ID: c.promptID})
		s.logPromptWithdrawal(c)
		c.state, c.promptID, c.allowedBy = callDecided, "", allowedByHook
	}
	s.restoreRunningState()
}
