package blackbox

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// A message is one message of the user, as the host reports it and as the agent's log has it.
type message struct {
	id, text string
	device   int // the index of the sender's screen
	isSteer  bool
	isQueued bool // sent for a new turn while another message was open

	// The host's reports.
	outcome      driver.Outcome
	errorText    string
	delivery     driver.Delivery // of its row on the sender's screen
	wasShown     bool            // it has had a row on the screen of the sender
	wasPaused    bool            // its row has been displayed as paused
	isShownEnded bool            // its row was delivered, and the chat was then displayed as idle
	isLate       bool            // the host's timeout had expired when it reported the outcome

	// The agent's log.
	state          agentState
	process        int
	thread, turn   string
	recordCount    int
	isWrapped      bool // the prompt had further text
	isRerunning    bool // a permitted further execution has been received but not yet recorded
	isEndWritten   bool // the agent has written the end of its completed turn
	isAwaitingUser bool // its process ended with an approval request open
	isAborting     bool // the agent has accepted an interrupt for its turn

	// Other events in its lifetime.
	isStopped        bool // a Stop was pressed before it had ended
	isStopTarget     bool // and it was the oldest open message
	isFollowed       bool // another message was sent while it was open
	isOvertaken      bool // another turn has ended since it was sent
	isAfterDeath     bool // a process had died before it was sent
	hasSeenLaunch    bool // a process has started since it was sent
	isBeforeRestart  bool // the host has restarted since it was sent
	wasOpenAtRestart bool
	isWithdrawn      bool
	retryCount       int
	isRetryPending   bool     // the agent has not received it since the last retry
	earlierReplies   []int    // the indexes in the history of the replies that were displayed when it was sent
	earlierTurnKeys  []string // of the turns that were displayed when it was sent
}

// An agentState is the true state of a message in the agent.
type agentState uint8

const (
	notReceived agentState = iota
	accepted               // received, but in no turn
	rejected               // refused or dropped
	running
	completed
	interrupted
	failed
	killed  // the host ended the process
	crashed // the process died
)

func (s agentState) String() string {
	return [...]string{
		"the agent never received it", "the agent has not started it", "the agent refused or dropped it", "its turn is still running",
		"its turn completed", "its turn was interrupted", "its turn failed", "the host ended the agent's process", "the agent's process exited",
	}[s]
}

func (m *message) isRunning() bool  { return m.state == running }
func (m *message) isRecorded() bool { return m.recordCount > 0 }

// hasEnded reports whether the message's turn or process has ended.
func (m *message) hasEnded() bool { return m.state > running }

// isUndisturbed reports whether the user has done nothing that could change the message's outcome.
func (m *message) isUndisturbed() bool { return !m.isStopped && !m.isFollowed && !m.isBeforeRestart }

func (m *message) String() string { return fmt.Sprintf("%.60q", m.text) }

func (m *message) describeReport() string {
	text := fmt.Sprintf("the host reported %v as %s", m, cmp.Or(string(m.outcome), string(m.delivery)))
	if m.errorText != "" {
		text += fmt.Sprintf(" (%.200q)", m.errorText)
	}
	return text
}

// isOpen reports whether the host has yet to show a final state for m.
func (c *Checker) isOpen(m *message) bool {
	switch {
	case m.outcome != "", m.isBeforeRestart, c.mayBePaused(m):
		return false
	case m.delivery == driver.DeliveryDelivered:
		return !m.isShownEnded
	}
	return m.delivery == "" || m.delivery == driver.DeliveryPending
}

// mayBePaused reports whether m was queued at a Stop, and the host's policy lets it wait for the user.
func (c *Checker) mayBePaused(m *message) bool {
	if !m.isStopped || m.isStopTarget || m.state != notReceived {
		return false
	}
	if c.policy.Has(driver.StopPausesQueue) {
		return !c.stop.isFollowedBySend
	}
	return !c.policy.Has(driver.StopClearsQueue, driver.StopKeepsQueue)
}

func (c *Checker) filterMessages(matches func(*message) bool) iter.Seq[*message] {
	return func(yield func(*message) bool) {
		for i := range c.messages {
			if m := &c.messages[i]; matches(m) && !yield(m) {
				return
			}
		}
	}
}

// findMessage returns the oldest message that matches, or nil.
func (c *Checker) findMessage(matches func(*message) bool) *message {
	for m := range c.filterMessages(matches) {
		return m
	}
	return nil
}

func (c *Checker) findByID(id string) *message {
	return c.findMessage(func(m *message) bool { return m.id == id })
}

func (c *Checker) filterTurn(e AgentEvent) iter.Seq[*message] {
	return c.filterMessages(func(m *message) bool { return m.isRunning() && m.process == e.Process && m.turn == e.Turn })
}

func (c *Checker) recordSend(command driver.Command) {
	sent := message{
		id: command.ID, text: command.Text, device: getDeviceIndex(command.Device), isSteer: command.Op == driver.Steer,
		isQueued: command.Op == driver.Send && c.IsBusy(), isAfterDeath: c.hasAgentDied,
	}
	if !c.IsBusy() {
		c.waitTime = 0
	}
	for m := range c.filterMessages(c.isOpen) {
		m.isFollowed = true
	}
	for i := range c.history {
		if c.findReplyRow(&c.screens[sent.device], i) >= 0 {
			sent.earlierReplies = append(sent.earlierReplies, i)
		}
	}
	for _, row := range c.screens[sent.device].rows {
		if row.Turn != "" && !slices.Contains(sent.earlierTurnKeys, row.Turn) {
			sent.earlierTurnKeys = append(sent.earlierTurnKeys, row.Turn)
		}
	}
	c.stop.isFollowedBySend = c.stop.isPressed
	c.messages = append(c.messages, sent)
}

func (c *Checker) recordRetry(id string) {
	if m := c.findByID(id); m != nil {
		m.retryCount++
		m.isRetryPending, m.isStopped, m.isStopTarget, m.isWithdrawn, m.isShownEnded = true, false, false, false, false
		m.outcome, m.errorText, m.isBeforeRestart, m.isFollowed = "", "", false, true
	}
}

func (c *Checker) recordEnd(report driver.Report) {
	if m := c.findByID(report.ID); m != nil {
		*m = c.applyEnd(*m, report)
	}
}

// applyEnd returns m with the outcome of report.
func (c *Checker) applyEnd(m message, report driver.Report) message {
	m.outcome, m.errorText, m.isLate = report.Outcome, report.Text, m.isLate || c.isTimeoutExpired()
	if report.Outcome == driver.Stopped {
		m.isLate = c.stop.waitTime >= c.policy.MinTimeout()
	}
	return m
}

// matchPrompt returns the messages that prompt delivers. A host may wrap a message, merge several, or quote
// earlier ones beside a new one. If prompt contains only recorded messages, isRepeated is true.
func (c *Checker) matchPrompt(prompt string) (matched []*message, isRepeated bool) {
	contained := slices.Collect(c.filterMessages(func(m *message) bool { return m.text == prompt }))
	isExact := contained != nil
	if !isExact {
		contained = slices.Collect(c.filterMessages(func(m *message) bool { return strings.Contains(prompt, m.text) }))
	}
	if len(contained) == 0 {
		return nil, false
	}
	newest := contained[len(contained)-1]
	matched = slices.DeleteFunc(contained, func(m *message) bool {
		isQuoted := !isExact && m != newest && (m.hasEnded() || m.isReportedUnsent())
		return m.isRecorded() || isQuoted
	})
	switch {
	case len(matched) == 0:
		return []*message{newest}, true
	case isExact: // Of several messages with the same text, an open one comes first, unless its turn has ended.
		index := slices.IndexFunc(matched, func(m *message) bool { return c.isOpen(m) && !m.hasEnded() })
		if index < 0 {
			index = max(slices.IndexFunc(matched, c.isOpen), 0)
		}
		return matched[index : index+1], false
	}
	return matched, false
}

// isReportedUnsent reports whether the host has reported to the user that m will not run.
func (m *message) isReportedUnsent() bool {
	return m.outcome == driver.Stopped || m.outcome == driver.Undelivered ||
		m.delivery == driver.DeliveryStopped || m.delivery == driver.DeliveryUndelivered
}

func (m *message) isInDoubt() bool {
	return m.outcome == driver.Unknown || m.delivery == driver.DeliveryUnknown
}

// mayRunAgain reports whether the user has retried m, or its first execution is known to have had no result.
func (m *message) mayRunAgain() bool {
	if m.recordCount <= m.retryCount || m.isRerunning {
		return true
	}
	return !m.isInDoubt() && (m.state == failed || m.state == crashed || m.isBeforeRestart && !m.isEndWritten)
}

// recordDelivery records an event that carries the text of a prompt.
func (c *Checker) recordDelivery(e AgentEvent) {
	matched, isRepeated := c.matchPrompt(e.Text)
	if matched == nil && e.Kind == agent.Recorded {
		c.continuation.recordPrompt()
	}
	for _, m := range matched {
		if isRepeated && !m.mayRunAgain() {
			continue
		}
		m.isRerunning = isRepeated && e.Kind != agent.Recorded
		m.isWrapped = e.Text != m.text
		m.process, m.thread, m.isRetryPending = e.Process, cmp.Or(e.Thread, m.thread), false
		switch {
		case e.Kind == agent.Recorded:
			m.state, m.turn = running, e.Turn
			m.recordCount++
			c.history = append(c.history, historyEntry{messageID: m.id})
			c.conversation.thread, c.conversation.isForked = e.Thread, false
		case e.Kind == agent.TurnPicked:
			m.state, m.turn = running, e.Turn
		case m.isRunning():
		case e.Kind == agent.Received:
			m.state, m.turn = accepted, ""
		default:
			m.state = rejected
		}
	}
}

var turnEndStates = map[string]agentState{agent.Completed: completed, agent.Interrupted: interrupted, agent.Failed: failed}

func (c *Checker) recordTurnEnd(e AgentEvent) {
	for m := range c.filterTurn(e) {
		m.state = turnEndStates[e.Detail]
	}
	c.markOvertaken()
}

// markOvertaken records that a turn has ended, which the host could mistake for that of any unfinished message.
func (c *Checker) markOvertaken() {
	for m := range c.filterMessages(func(m *message) bool { return c.isOpen(m) && !m.hasEnded() }) {
		m.isOvertaken = true
	}
}

// A historyEntry is a message or a reply in the agent's conversation.
type historyEntry struct {
	messageID string // the message, or the one that the reply answers, if any
	reply     string // empty for a message
}

func (c *Checker) recordReply(e AgentEvent) {
	if c.conversation.thread != "" && e.Thread != c.conversation.thread {
		c.subagentReplies = append(c.subagentReplies, e.Text)
		return
	}
	entry := historyEntry{reply: e.Text}
	for m := range c.filterTurn(e) {
		if m.isSourceOf(e.Text) {
			entry.messageID = m.id
		}
	}
	if e.Text != "" {
		c.history = append(c.history, entry)
	}
}

// isSourceOf reports whether m is the script that made the agent say or run text.
func (m *message) isSourceOf(text string) bool { return text != "" && strings.Contains(m.text, text) }
