package importer

import (
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/agent"
)

// A replyStep is one step of the model's reply to a message, and becomes a step of that message's script.
type replyStep struct {
	verb   agent.Verb
	prompt *prompt
	// isHeld is true if an interleaved event occurred during the step, so the script must pause there.
	isHeld         bool
	isRunning      bool // a tool call with no result yet
	isParallel     bool // started while the previous tool call was running
	fillsContext   bool // an automatic compaction followed the step
	isChildRunning bool // the step started a sub-agent that has not ended
	holdsChild     bool // the sub-agent was still running at an interleaved event or at the end of the turn
}

// maxScriptSteps is the number of steps after which a script keeps only those that wait for the user or a release.
const maxScriptSteps = 12

var toolVerbs = map[string]agent.Verb{
	// Codex's items and functions.
	"fileChange": agent.Edit, "apply_patch": agent.Edit, "update_plan": agent.Plan, "mcpToolCall": agent.MCP,
	"dynamicToolCall": agent.Tool, "spawnAgent": agent.Spawn, "spawn_agent": agent.Spawn, "wait": agent.Wait, "wait_agent": agent.Wait,
	// Claude Code's tools.
	"Write": agent.Edit, "Edit": agent.Edit, "NotebookEdit": agent.Edit, "Read": agent.Read,
	"TaskCreate": agent.Plan, "TaskUpdate": agent.Plan, "TodoWrite": agent.Plan, "Agent": agent.Delegate, "Task": agent.Delegate,
}

// classifyTool returns the script verb for the tool name. Any other tool is expressed as a command.
func classifyTool(name string) agent.Verb {
	if verb, ok := toolVerbs[name]; ok {
		return verb
	}
	if strings.HasPrefix(name, "mcp__") {
		return agent.MCP
	}
	return agent.Run
}

// getLastStep returns the last step of the reply to m, or a step with no verb.
func (m *message) getLastStep() *replyStep {
	if m == nil || len(m.steps) == 0 {
		return &replyStep{}
	}
	return m.steps[len(m.steps)-1]
}

// addStep appends a step to the current reply, if any. Consecutive steps that stream the same kind of text are merged.
func (c *chat) addStep(verb agent.Verb) *replyStep {
	c.handleOutput()
	m := c.getCurrentMessage()
	last := m.getLastStep()
	if last.verb == verb && !verb.IsToolCall() {
		return last
	}
	s := &replyStep{verb: verb, isParallel: last.isRunning && verb.IsToolCall()}
	if m != nil {
		c.endHold(m)
		m.steps = append(m.steps, s)
	}
	return s
}

// holdReply makes the script of m pause at its current position.
func (c *chat) holdReply(m *message) {
	last := m.getLastStep()
	if last.verb == agent.Delegate && last.isRunning && last.prompt == nil && !c.isClaude {
		last.verb = agent.Spawn // The fake Codex pauses the parent and the sub-agent separately.
	}
	switch {
	case m.heldStep != nil:
		return
	case last.prompt != nil && !last.prompt.agentResumed, len(c.prompts) > 0:
		return // The prompt keeps the turn open, or the event immediately follows its answer.
	case last.verb == agent.Say:
	case c.isClaude && last.isRunning && last.prompt == nil: // A message that is sent now joins the turn at the tool's result.
	default:
		last = &replyStep{verb: agent.Say}
		m.steps = append(m.steps, last)
	}
	last.isHeld, m.heldStep = true, last
}

// endHold ends the pause in the script of m, if any.
func (c *chat) endHold(m *message) {
	if m.heldStep != nil {
		c.emitEvent(event{kind: eventHoldEnded, step: m.heldStep})
		m.heldStep = nil
	}
}

// startTool adds the tool call id. A wait directly after a spawn is expressed as one delegate step.
func (c *chat) startTool(id string, verb agent.Verb) *replyStep {
	s := c.getCurrentMessage().getLastStep()
	switch {
	case verb == agent.MCP || verb == agent.Tool:
		c.omissions.add(c.line, "a call of an MCP or host tool is a command in the scenario, since the simulated host has no such tool")
		s = c.addStep(agent.Run)
	case verb != agent.Wait:
		s = c.addStep(verb)
	case s.verb == agent.Spawn && !s.holdsChild:
		s.verb = agent.Delegate
	default:
		c.omissions.add(c.line, "a wait for a sub-agent is left out")
		return &replyStep{}
	}
	s.isRunning, c.runningTools[id] = true, s
	return s
}

func (c *chat) finishTool(id string) {
	s := c.runningTools[id]
	if s == nil {
		return
	}
	delete(c.runningTools, id)
	s.isRunning = false
	if m := c.getCurrentMessage(); m != nil && m.heldStep == s {
		c.endHold(m)
	}
}

// addCompaction handles an automatic compaction, which follows a tool call or precedes the next turn's message.
func (c *chat) addCompaction() {
	if last := c.lastRecorded.getLastStep(); last.verb != "" {
		last.fillsContext = true
	} else {
		c.omissions.add(c.line, "a compaction that the agent began is left out")
	}
}

// holdSubagents keeps each running sub-agent open until its recorded end.
func (c *chat) holdSubagents() {
	for _, s := range c.newSubagents {
		s.holdsChild = s.holdsChild || s.isChildRunning
	}
	c.newSubagents = nil
}

// startSubagent registers the sub-agent id that the step s spawned.
func (c *chat) startSubagent(id string, s *replyStep) {
	if s != nil {
		s.isChildRunning, c.subagents[id] = true, s
		c.newSubagents = append(c.newSubagents, s)
	}
}

func (c *chat) endSubagent(id string) {
	if s := c.subagents[id]; s != nil {
		delete(c.subagents, id)
		s.isChildRunning = false
		c.emitEvent(event{kind: eventSubagentEnded, step: s})
	}
}

// finalizeReply reduces the steps of m to those of its script.
func (c *chat) finalizeReply(m *message) {
	isBlocking := func(s *replyStep) bool { return s.isHeld || s.prompt != nil || s.holdsChild }
	var steps []*replyStep
	for index, s := range m.steps {
		if index >= maxScriptSteps && !isBlocking(s) {
			continue
		}
		s.isParallel = s.isParallel && !s.isHeld && len(steps) > 0 && steps[len(steps)-1] == m.steps[index-1]
		steps = append(steps, s)
	}
	if omittedCount := len(m.steps) - len(steps); omittedCount > 0 {
		c.omissions.add(m.line, "%d steps of this reply, which needed no user action, are left out", omittedCount)
	}
	// A script replies "done" after its last tool call.
	if len(steps) == 2 && steps[0].prompt != nil && *steps[1] == (replyStep{verb: agent.Say}) && !m.failed {
		steps = steps[:1]
	}
	switch {
	case !m.failed:
	case !c.isClaude:
		steps = append(steps, &replyStep{verb: agent.Fail})
	case slices.ContainsFunc(steps, isBlocking):
		c.omissions.add(m.line, "this message's turn failed, and in the scenario it finishes")
	default: // The fake Claude Code fails only as a whole prompt.
		if slices.ContainsFunc(steps, func(s *replyStep) bool { return s.verb != agent.Cut }) {
			c.omissions.add(m.line, "the steps before this turn failed are left out")
		}
		steps = []*replyStep{{verb: agent.Fail}}
	}
	if steps == nil {
		steps = []*replyStep{{verb: agent.Say}}
	}
	m.steps = steps
}
