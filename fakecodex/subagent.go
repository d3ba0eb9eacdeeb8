package fakecodex

import (
	"cmp"
	"slices"
	"time"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/sim"
)

// waitTimeout is the timeout_ms of a "wait:" step.
const waitTimeout = time.Minute

func (t *thread) isSubagent() bool        { return t.Details.Parent != "" }
func (t *thread) getWaitTimer() sim.Timer { return sim.Timer("wait in " + t.ID) }

// spawnSubagent starts a thread that runs the prompt of step independently of the current turn.
func (t scope) spawnSubagent(step agent.Script) {
	if t.isSubagent() { // Codex limits the depth of sub-agents to 1.
		return
	}
	if step.Verb == agent.Delegate {
		t.laterSteps = agent.Script{Verb: agent.Wait}.Append(t.laterSteps)
	}
	child := t.newThread(metadata{Settings: t.turn.initialMetadata.Settings, Parent: t.ID, Ephemeral: t.Details.Ephemeral})
	t.threads = append(t.threads, child.thread)
	t.updateMetadata(func(meta *metadata) { meta.NewestChild = child.ID })
	s, prompt := child.Details.Settings, message{Text: step.Text}
	childTurn := &turn{rootID: t.turn.id, inbox: []message{prompt}}
	if t.hasNamedAgents { // The prompt is a message between agents, which has no echo.
		childTurn = &turn{rootID: t.turn.id, script: agent.ResolveScript(step.Text, t.rules)}
		child.setStatus(wire.Idle)
		item := t.newItem(wire.SubagentActivity, wire.Input{})
		item.Members = t.formatActivity("started", child.ID, s.Model, s.Effort)
		t.startCall(step.Verb, item)
		child.warnIfUnknownModel()
		t.completeCall(item, item.Members)
	} else {
		const members = `{"tool":"spawnAgent","status":%,"senderThreadId":%,"receiverThreadIds":%,"prompt":%,"model":%,"reasoningEffort":%,"agentsStates":%}`
		item, effort := t.newItem(wire.CollabAgentToolCall, wire.Input{}), cmp.Or(s.Effort, "medium")
		item.Members = t.formatJSON(members, "inProgress", t.ID, []string{}, step.Text, "", effort, wire.Raw("{}"))
		t.startCall(step.Verb, item)
		child.setStatus(wire.Idle)
		child.warnIfUnknownModel()
		t.completeCall(item, t.formatJSON(members, "completed", t.ID, []string{child.ID}, step.Text, s.Model, effort, t.formatAgentState(child.ID, "pendingInit", "")))
	}
	child.pickTurn(childTurn, prompt)
}

func (p *profile) formatActivity(kind, childID, model, effort string) wire.Raw {
	return p.formatJSON(`{<"model":%,"reasoningEffort":%,>"kind":%,"agentThreadId":%,"agentPath":"/root/child"}`, wire.Nullable(model), wire.Nullable(effort), kind, childID)
}

func (p *profile) formatAgentState(childID, status, text string) wire.Raw {
	return p.formatJSON(`{%:{"status":%,"message":%}}`, childID, status, wire.Nullable(text))
}

func (t scope) formatWait(status wire.Status, receivers []string, states wire.Raw) wire.Raw {
	return t.formatJSON(`{"tool":"wait","status":%,"senderThreadId":%,"receiverThreadIds":%,"prompt":null,"model":null,"reasoningEffort":null,"agentsStates":%}`,
		string(status), t.ID, receivers, cmp.Or(states, "{}"))
}

// startWait waits for the newest sub-agent or, with features.multi_agent_v2, for any message.
func (t scope) startWait() {
	var receivers []string
	if !t.hasNamedAgents {
		if t.Details.NewestChild == "" {
			return
		}
		receivers = []string{t.Details.NewestChild}
		t.unparkThread(t.Details.NewestChild)
	}
	item := t.newItem(wire.CollabAgentToolCall, wire.Input{})
	item.Members = t.formatWait(wire.InProgress, receivers, "")
	t.startCall(agent.Wait, item)
	t.c.After(t.getWaitTimer(), waitTimeout)
}

// canFinishWait reports whether t has a running wait whose condition holds.
func (n *codex) canFinishWait(t *thread) bool {
	if !slices.ContainsFunc(t.turn.calls, func(c toolCall) bool { return c.verb == agent.Wait }) {
		return false
	}
	if n.hasNamedAgents {
		return t.hasAgentMessage || len(t.turn.inbox) > 0
	}
	child := n.findThread(t.Details.NewestChild)
	return child == nil || !child.isLoaded() || child.turn == nil && !child.isLastTurnStopped()
}

// finishWait completes the running wait, because its condition holds or it has timed out.
func (t scope) finishWait() {
	members := t.formatWait(wire.Completed, nil, "")
	if childID := t.Details.NewestChild; !t.hasNamedAgents && t.canFinishWait(t.thread) {
		child := t.findThread(childID)
		switch {
		case child == nil || !child.isLoaded() || len(child.Turns) == 0:
			members = t.formatWait(wire.Failed, []string{childID}, "")
		case child.getLastTurn().Error != nil:
			members = t.formatWait(wire.Failed, []string{childID}, t.formatAgentState(childID, "errored", child.getLastTurn().Error.Message))
		default:
			members = t.formatWait(wire.Completed, []string{childID}, t.formatAgentState(childID, "completed", getLastReplyText(child.getLastTurn().Items)))
		}
	}
	t.hasAgentMessage = false
	t.c.Cancel(t.getWaitTimer())
	t.completeCall(t.turn.calls[0].item, members) // A wait runs alone.
	t.continueAfterToolCalls()
}

func getLastReplyText(items []wire.Item) string {
	if reply := findLastReply(items); reply != nil {
		return reply[0].Text
	}
	return ""
}

// notifyParent delivers the result of ended, a sub-agent's turn, to the parent thread. It starts no turn there.
func (t scope) notifyParent(ended *turn) {
	parentThread := t.findThread(t.Details.Parent)
	if ended.rootID == "" || parentThread == nil || !parentThread.isLoaded() {
		return
	}
	t.unparkThread(parentThread.ID)
	parent := t.newScope(parentThread)
	if !t.hasNamedAgents {
		if parent.isRunning() {
			parent.turn.hasNotification = true
		}
		return
	}
	parent.hasAgentMessage = true
	item := wire.Item{Type: wire.SubagentActivity, ID: "subagent-completed-" + ended.id, StartedAtMs: parent.getTimeMs(), Members: t.formatActivity("completed", t.ID, "", "")}
	parent.emitItemStarted(ended.rootID, item)
	parent.recordItem(ended.rootID, parent.emitItemCompleted(ended.rootID, item))
	t.flushBurst()
}
