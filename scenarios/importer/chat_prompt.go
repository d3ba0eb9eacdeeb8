package importer

import "github.com/agentsim/agentsim/internal/agent"

// addPrompt adds the prompt id for the tool call callID, which is a new step unless it is running.
func (c *chat) addPrompt(id, callID string, p *prompt) {
	if c.prompts[id] != nil {
		return // The agent resends a pending prompt when the host reconnects.
	}
	s := c.runningTools[callID]
	if s == nil || s.prompt != nil {
		s = c.addStep(agent.Ask)
	}
	if m := c.getCurrentMessage(); m != nil {
		c.endHold(m)
	}
	c.markTurnContinued()
	p.line, s.prompt, c.prompts[id] = c.line, p, p
}

// addSubagentPrompt adds the prompt id of a sub-agent, and reports whether a script can express it.
func (c *chat) addSubagentPrompt(id string, p *prompt) bool {
	m := c.getCurrentMessage()
	s := m.getLastStep()
	if s.verb != agent.Delegate || !s.isRunning || s.prompt != nil || p.isQuestion {
		c.omissions.add(c.line, "a sub-agent's prompt is left out, since a script has only one approval, while the parent waits")
		return false
	}
	c.endHold(m)
	p.line, s.prompt, c.prompts[id] = c.line, p, p
	return true
}

// answerPrompt handles the host's answer to the prompt id. A decision of eventStop also interrupts the turn.
func (c *chat) answerPrompt(id string, decision eventKind) {
	p := c.prompts[id]
	delete(c.prompts, id)
	switch {
	case p == nil:
		c.findings.add(c.line, "the host answered a prompt that was no longer pending")
		c.omissions.add(c.line, "a late answer is left out")
		return
	case decision == eventStop:
		c.addStop().response = stopAccepted
	default:
		c.emitEvent(event{kind: decision, prompt: p})
	}
	p.resolved = true
}

func (c *chat) withdrawPrompt(id string) {
	if p := c.prompts[id]; p != nil {
		delete(c.prompts, id)
		p.resolved = true
		c.emitEvent(event{kind: eventPromptWithdrawn, prompt: p})
	}
}

// startTask registers a command that keeps running after its reply. p is its approval, or nil.
func (c *chat) startTask(id string, p *prompt) {
	if p != nil && !p.isQuestion {
		p.isBackground, c.tasks[id] = true, true
	} else {
		c.omissions.add(c.line, "a background command that needed no approval is left out")
	}
}

func (c *chat) endTask(id string, endKind eventKind) {
	if c.tasks[id] {
		delete(c.tasks, id)
		c.emitEvent(event{kind: endKind})
	}
}
