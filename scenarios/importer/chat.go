package importer

import "slices"

// A chat builds the event history of one thread or session, and monitors it. Findings are derived
// from the frames alone, independently of the simulated host and the fakes.
type chat struct {
	isClaude        bool
	hidden          bool // internal to the host, such as a title thread
	owner           *launchReader
	line            int
	lastMessageLine int

	events              []event
	findings, omissions diagnostics

	messagesByKey map[messageKey]*message
	messageCount  int
	pending       []*message // sent but not yet recorded
	turn          *turn
	pendingStops  []*stopRequest // with no outcome yet
	prompts       map[string]*prompt
	tasks         map[string]bool
	lastRecorded  *message
	runningTools  map[string]*replyStep // by call ID
	subagents     map[string]*replyStep // the step that spawned each running sub-agent
	newSubagents  []*replyStep          // spawned since the last call to holdSubagents
	// interleavedCount is the number of events that a scenario can schedule between two agent steps.
	interleavedCount int
}

func newChat(isClaude bool) *chat {
	return &chat{
		isClaude: isClaude, messagesByKey: map[messageKey]*message{}, prompts: map[string]*prompt{}, tasks: map[string]bool{},
		runningTools: map[string]*replyStep{}, subagents: map[string]*replyStep{},
	}
}

type turn struct {
	line    int
	current *message // the message that the model is replying to
}

func (c *chat) emitEvent(e event) {
	e.line = c.line
	c.events = append(c.events, e)
}

// markInterleaved counts an event that the current reply must stay open for.
func (c *chat) markInterleaved() {
	c.interleavedCount++
	if m := c.getCurrentMessage(); m != nil {
		c.holdReply(m)
	}
	c.holdSubagents()
}

// isInterleaved reports whether markInterleaved was called during the current phase of m.
func (c *chat) isInterleaved(m *message) bool { return m.phaseStartCount != c.interleavedCount }

// getCurrentMessage returns the message that the model is replying to, or nil.
func (c *chat) getCurrentMessage() *message {
	if c.turn == nil {
		return nil
	}
	return c.turn.current
}

func (c *chat) isBusy() bool { return c.turn != nil || len(c.pending) > 0 }

// addMessage adds m to the history and returns it. If m retries a refused message, addMessage returns the original.
func (c *chat) addMessage(m *message, isTextOnly bool) *message {
	m.line, c.lastMessageLine = c.line, c.line
	if !isTextOnly {
		c.omissions.add(c.line, "an attachment is left out")
	}
	original := c.messagesByKey[m.getKey()]
	if original != nil && original.refused && !original.recorded {
		original.refused = false
		c.pending = append(c.pending, original)
		return original
	}
	if original != nil && m.id != "" && original.recorded {
		c.findings.add(c.line, "the host sent a message again that the agent had recorded, from line %d", original.line)
	}
	c.messageCount++
	if !c.isClaude || c.turn != nil {
		c.markInterleaved()
	} else if len(c.pending) > 0 {
		c.holdReply(c.pending[0]) // Claude starts the first message immediately, and queues the others.
	}
	m.number, m.joinsTurn, m.phaseStartCount = c.messageCount, c.isBusy(), c.interleavedCount
	c.messagesByKey[m.getKey()] = m
	c.pending = append(c.pending, m)
	c.emitEvent(event{kind: eventSend, message: m})
	return m
}

// A messageKey identifies a message by its host-assigned id or, if id is empty, by its text.
type messageKey struct{ id, text string }

func (m *message) getKey() messageKey {
	if m.id == "" {
		return messageKey{text: m.text}
	}
	return messageKey{id: m.id}
}

// findByID returns the most recent message with id, or nil.
func (c *chat) findByID(id string) *message {
	if id == "" {
		return nil
	}
	return c.messagesByKey[messageKey{id: id}]
}

// findPending returns the oldest pending message that matches id, or that has no ID and matches text.
func (c *chat) findPending(id, text string) *message {
	for _, m := range c.pending {
		if m.id == id && id != "" || m.id == "" && m.text == text {
			return m
		}
	}
	return nil
}

func (c *chat) removePending(m *message) {
	if index := slices.Index(c.pending, m); index >= 0 {
		c.pending = slices.Delete(c.pending, index, index+1)
	}
}

func (c *chat) withdrawMessage(m *message) {
	c.markInterleaved()
	c.emitEvent(event{kind: eventWithdraw, message: m})
}

func (c *chat) openTurn() {
	if c.turn != nil {
		c.findings.add(c.turn.line, "this turn never ended, and another began")
		c.endTurn(false, false)
	}
	c.turn = &turn{line: c.line}
	for _, m := range c.pending {
		if m.needsTurn() {
			m.turnOpened, m.beforeOpen = true, c.isInterleaved(m)
			m.phaseStartCount = c.interleavedCount
			c.emitEvent(event{kind: eventTurnOpened, message: m})
		}
	}
}

func (c *chat) recordMessage(m *message) {
	if m == nil {
		return
	}
	if c.turn == nil {
		c.openTurn()
	}
	c.removePending(m)
	c.markTurnContinued()
	m.recorded, m.recordedLine, m.turn = true, c.line, c.turn
	m.beforeRecord = c.isInterleaved(m)
	if c.isClaude && m.joinsTurn && c.isStopping() {
		c.holdReply(m) // The Stop arrived between two turns.
	}
	c.turn.current, c.lastRecorded = m, m
	c.emitEvent(event{kind: eventRecorded, message: m})
}

// handleOutput handles model output or a tool call.
func (c *chat) handleOutput() {
	if m := c.getCurrentMessage(); m != nil {
		m.hasOutput = true
		if p := m.getLastStep().prompt; p != nil && p.resolved {
			p.agentResumed = true
		}
	}
	c.markTurnContinued()
}

func (c *chat) endTurn(interrupted, failed bool) {
	if c.turn == nil {
		return
	}
	if m := c.getCurrentMessage(); m != nil {
		m.failed = failed
	} else if !interrupted && !c.isStopping() {
		c.emitEvent(event{kind: eventUnsolicitedTurn})
	}
	c.resolveStops(interrupted)
	for _, p := range c.prompts {
		p.resolved = true
	}
	clear(c.prompts)
	clear(c.runningTools)
	c.holdSubagents()
	c.emitEvent(event{kind: eventTurnEnded, message: c.getCurrentMessage()})
	c.turn = nil
}

// discardPending removes the pending messages that satisfy shouldDiscard, and reports each silent loss.
func (c *chat) discardPending(shouldDiscard func(*message) bool) {
	c.pending = slices.DeleteFunc(c.pending, func(m *message) bool {
		if !shouldDiscard(m) {
			return false
		}
		m.beforeRecord = true
		m.beforeOpen = m.beforeOpen || m.needsTurn()
		messageKind := "message"
		if m.joinsTurn && !c.isClaude {
			messageKind = "steer"
		}
		switch {
		case m.dropped: // The agent reported the drop, so it is not a finding.
		case m.acknowledged:
			c.findings.add(m.line, "this %s was acknowledged and never recorded", messageKind)
		default:
			c.findings.add(m.line, "this %s was neither acknowledged nor recorded", messageKind)
		}
		return true
	})
}
