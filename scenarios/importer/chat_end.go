package importer

// handleShutdown handles the host closing the agent's stdin, if signal is "", or sending it signal.
func (c *chat) handleShutdown(signal string) {
	if signal == "SIGKILL" && !c.isStopping() {
		c.handleExit(true)
		return
	}
	if c.isBusy() && !c.isStopping() {
		cause := ""
		if signal == "" {
			cause = " (stdin was closed: the host quit, crashed or was killed)"
		}
		c.findings.add(c.line, "the host ended the agent in the middle of a turn, with no Stop%s", cause)
	}
	c.emitTermination(eventShutdown)
}

// emitTermination emits terminationKind, which is eventShutdown or eventCrash, for the chat's process.
func (c *chat) emitTermination(terminationKind eventKind) {
	if p := c.getCurrentMessage().getLastStep().prompt; p != nil && !c.isStopping() {
		p.agentResumed = p.resolved
	}
	c.markInterleaved()
	c.emitEvent(event{kind: terminationKind})
}

// handleExit handles the exit of the process that owns c, if any.
func (c *chat) handleExit(isUnexpected bool) {
	if c.owner == nil {
		return
	}
	if isUnexpected {
		c.emitTermination(eventCrash)
	}
	c.abandonPending("the agent's process ended")
	c.owner = nil
}

// finalize reports what is unfinished at the end of the recording. An open turn stays open in the scenario.
func (c *chat) finalize() {
	c.markInterleaved()
	c.abandonPending("the file ends")
	for _, e := range c.events {
		if e.kind == eventSend {
			c.finalizeReply(e.message)
		}
		if e.kind == eventStop && e.stop.response == stopUnanswered {
			c.findings.add(e.line, "this Stop was never answered")
		} else if e.kind == eventSend && e.message.refused {
			c.findings.add(e.line, "the agent did not take this message, and the host never sent it again")
		}
	}
}

// abandonPending reports and clears the open turn and the pending Stops, prompts and messages.
func (c *chat) abandonPending(reason string) {
	if c.turn != nil {
		c.findings.add(c.turn.line, "this turn was still open when %s", reason)
	}
	if s := c.getLastStop(); s != nil && s.response == stopRefused && c.turn != nil {
		c.findings.add(s.line, "this Stop was refused, and the host never sent it again")
	}
	for _, p := range c.prompts {
		c.findings.add(p.line, "this prompt was still pending when %s", reason)
	}
	c.discardPending(func(m *message) bool { return c.isClaude || !m.queued }) // Codex persists its queue.
	c.turn, c.pendingStops = nil, nil
	clear(c.prompts)
	clear(c.tasks)
	clear(c.runningTools)
	clear(c.subagents)
}
