package blackbox

import (
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// A conversation identifies the agent's thread that belongs to the chat.
type conversation struct {
	thread           string
	isForked         bool     // the host has asked for a copy, which has a new identifier
	auxiliaryThreads []string // threads for other purposes, such as generating a title
}

// isAuxiliary reports whether e belongs to a thread that is not the chat's. A thread is auxiliary if its prompt
// only quotes a message that another thread has received, and has not lost.
func (c *Checker) isAuxiliary(e AgentEvent) bool {
	if slices.Contains(c.conversation.auxiliaryThreads, e.Thread) {
		return true
	}
	hasPrompt := e.Kind == agent.Received || e.Kind == agent.TurnPicked || e.Kind == agent.Recorded
	if !hasPrompt || e.Thread == "" || e.Thread == c.conversation.thread {
		return false
	}
	matched, _ := c.matchPrompt(e.Text)
	if matched == nil {
		return false
	}
	m := matched[len(matched)-1]
	isInProgress := (m.state == accepted || m.isRunning()) && (!m.isBeforeRestart || m.process == e.Process)
	isFinished := m.isEndWritten || (m.state == interrupted || m.state == completed) && m.process == e.Process
	switch {
	case m.thread == "" || m.thread == e.Thread || m.retryCount > 0 || !isInProgress && !isFinished:
		return false
	case e.Text != m.text:
		c.conversation.auxiliaryThreads = append(c.conversation.auxiliaryThreads, e.Thread)
		return true
	case m.isWrapped: // The auxiliary prompt arrived first.
		c.conversation.auxiliaryThreads = append(c.conversation.auxiliaryThreads, m.thread)
		c.history = slices.DeleteFunc(c.history, func(entry historyEntry) bool { return entry.messageID == m.id })
		m.state, m.recordCount, m.isEndWritten = notReceived, 0, false
	}
	return false
}

// checkConversation fails if a message reaches a new thread although the chat's thread could be resumed. A host that
// cannot restart may start a new thread after its agent has ended.
func (c *Checker) checkConversation(e AgentEvent) *Violation {
	if e.Kind != agent.Recorded || e.Thread == c.conversation.thread || c.conversation.isForked {
		return nil
	}
	hasResumeFault := slices.ContainsFunc(c.faults.names, func(name string) bool { return name != faultExit })
	if hasResumeFault || c.hasTimedOut || c.hasRefusal || c.isReplaced && !c.policy.Has(driver.Restarts, driver.Durable) {
		return nil
	}
	matched, _ := c.matchPrompt(e.Text)
	earlier := c.findMessage(func(m *message) bool {
		return m.isEndWritten && !m.wasOpenAtRestart && m.thread == c.conversation.thread && !strings.Contains(e.Text, m.text)
	})
	if matched == nil || earlier == nil {
		return nil
	}
	return newViolation(ConversationLost, "%v reached a new conversation of the agent, which does not contain %v", matched[0], earlier)
}
