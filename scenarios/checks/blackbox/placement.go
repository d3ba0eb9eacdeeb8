package blackbox

import (
	"slices"
	"strings"

	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// checkMessageRows fails if a message has more rows than executions, or lacks a row that it must have.
func (c *Checker) checkMessageRows(s *screen) *Violation {
	for i := range c.messages {
		m := &c.messages[i]
		rowCount, allowedCount := 0, 0
		for _, row := range s.rows {
			if row.Role == driver.User && row.Text == m.text {
				rowCount++
			}
		}
		for other := range c.filterMessages(func(other *message) bool { return other.text == m.text }) {
			allowedCount += max(1+other.retryCount, other.recordCount)
		}
		if rowCount > allowedCount {
			return newViolation(DuplicateRow, "%v has %d rows, expected %d", m, rowCount, allowedCount)
		}
		if c.isRowRequired(s, m) && c.findMessageRow(s, m) < 0 {
			return newViolation(MissingRow, "%v has no row, and %v", m, m.state)
		}
	}
	return nil
}

func (c *Checker) isRowRequired(s *screen, m *message) bool {
	switch {
	case m.isBeforeRestart && c.sources&sourceDelivery == 0:
		// Such a host may rebuild its rows from the agent's history, which a fault can make incomplete.
		return m.isEndWritten && len(c.faults.names) == 0 && !c.hasTimedOut
	case m.isRecorded():
		return true
	}
	return s == &c.screens[m.device] && m.wasShown && !m.isWithdrawn && m.delivery != driver.DeliveryReturned
}

// countOccurrences returns how often text contains the reply, apart from quotations of the message that caused it.
func (c *Checker) countOccurrences(text string, entry historyEntry) int {
	return strings.Count(text, entry.reply) - strings.Count(text, c.findByID(entry.messageID).text)
}

// isReplyRequired reports whether the host must have received the whole reply.
func (c *Checker) isReplyRequired(entry historyEntry) bool {
	m := c.findByID(entry.messageID)
	if m.isSourceOf("cut: " + entry.reply) { // The agent discards a reply whose stream is cut.
		return false
	}
	isReportedComplete := m.outcome == driver.Completed || m.outcome == driver.Joined || m.isShownEnded
	return isReportedComplete && m.isEndWritten && !m.isStopped && !m.isLate && !m.wasOpenAtRestart && !c.isAgentUnhealthy() && !c.hasTimedOut
}

// checkReplies fails if text has a reply more than once, or lacks one for which isRequired is true.
func (c *Checker) checkReplies(text, missingKind string, isRequired func(*message) bool) *Violation {
	for i, entry := range c.history {
		if entry.messageID == "" || entry.reply == "" {
			continue
		}
		count := c.countOccurrences(text, entry)
		if count > 1 && c.isTraceable(i) {
			return newViolation(DuplicateRow, "the agent said %.60q once, but the host displays it %d times", entry.reply, count)
		}
		if !strings.Contains(text, entry.reply) && c.isReplyRequired(entry) && isRequired(c.findByID(entry.messageID)) {
			return newViolation(missingKind, "the agent said %.60q, but the host displays %.120q", entry.reply, text)
		}
	}
	return nil
}

func (c *Checker) checkReplyText() *Violation {
	return c.checkReplies(strings.Join(c.screens[0].textParts, ""), PrematureEnd, (*message).isUndisturbed)
}

func joinReplyRows(s *screen) string {
	var text strings.Builder
	for _, row := range s.rows {
		if row.Role == driver.Agent {
			text.WriteString(row.Text)
		}
	}
	return text.String()
}

func (c *Checker) checkReplyRows(s *screen) *Violation {
	return c.checkReplies(joinReplyRows(s), MissingRow, func(m *message) bool { return c.isRowRequired(s, m) })
}

// checkSubagentReplies fails if text that only a sub-agent has said is displayed as the agent's reply.
func (c *Checker) checkSubagentReplies() *Violation {
	text := strings.Join(c.screens[0].textParts, "") + joinReplyRows(&c.screens[0])
	for _, m := range c.messages {
		text = strings.ReplaceAll(text, m.text, "")
	}
	for _, reply := range c.subagentReplies {
		isAlsoParents := slices.ContainsFunc(c.history, func(entry historyEntry) bool { return strings.Contains(entry.reply, reply) })
		if len(reply) >= minReplyLength && !isAlsoParents && strings.Contains(text, reply) {
			return newViolation(MisplacedRow, "a sub-agent said %.60q, but the host displays it as a reply of the chat's own agent", reply)
		}
	}
	return nil
}

// checkToolRows fails if a command is displayed as running although the agent runs none.
func (c *Checker) checkToolRows(s *screen) *Violation {
	if c.IsTurnRunning() || slices.ContainsFunc(c.processes, func(p process) bool { return len(p.tasks) > 0 }) {
		return nil
	}
	for _, row := range s.rows {
		if row.Role == driver.Tool && row.Running && (!c.policy.IsACP || !c.isAgentUnhealthy() && !c.isReplaced) {
			return newViolation(DroppedLateItem, "%.60q is still displayed as running, although the agent is running no command", row.Text)
		}
	}
	return nil
}

// getHistoryIndex returns the position of m's last execution in the agent's history, or -1.
func (c *Checker) getHistoryIndex(m *message) int {
	for i, entry := range slices.Backward(c.history) {
		if entry.messageID == m.id && entry.reply == "" {
			return i
		}
	}
	return -1
}

// mayBeBelow reports whether the row of earlier may be below that of later, a message that was sent after it.
func (c *Checker) mayBeBelow(earlier, later *message) bool {
	switch {
	case earlier.retryCount > 0, earlier.recordCount > 1, earlier.text == later.text, earlier.device != later.device:
		return true
	case earlier.wasPaused && !later.isRecorded():
		return true // The later message may have been dispatched first.
	case earlier.isRecorded():
		return later.isRecorded() && c.getHistoryIndex(later) < c.getHistoryIndex(earlier)
	}
	// A message that is still waiting may be listed below the conversation. One that a Stop withdrew stays in position.
	isStoppedInPlace := earlier.outcome == driver.Stopped || earlier.delivery == driver.DeliveryStopped
	return !isStoppedInPlace || later.isSteer && earlier.isQueued
}

// checkRowOrder compares the order of rows with the order of sending and with the agent's history.
func (c *Checker) checkRowOrder(s *screen) *Violation {
	for i := range c.messages {
		m := &c.messages[i]
		index := c.findMessageRow(s, m)
		if index < 0 {
			continue
		}
		for j := range i {
			earlier := &c.messages[j]
			if c.findMessageRow(s, earlier) > index && !c.mayBeBelow(earlier, m) {
				return newViolation(MisplacedRow, "%v is displayed above %v, which was sent before it", m, earlier)
			}
		}
		for historyIndex, entry := range c.history {
			replyIndex := c.findReplyRow(s, historyIndex)
			switch {
			case replyIndex < 0:
			case entry.messageID == m.id && replyIndex < index && m.retryCount == 0:
				return newViolation(MisplacedRow, "the reply %.60q is displayed above %v, which caused it", entry.reply, m)
			case replyIndex > index && slices.Contains(m.earlierReplies, historyIndex):
				return newViolation(MisplacedRow, "%v is displayed above the reply %.60q, which was on screen when it was sent", m, entry.reply)
			}
		}
	}
	return c.checkReplyOrder(s)
}

func (c *Checker) checkReplyOrder(s *screen) *Violation {
	previousIndex := -1
	for historyIndex, entry := range c.history {
		index := c.findReplyRow(s, historyIndex)
		if index < 0 || c.findByID(entry.messageID).retryCount > 0 {
			continue
		}
		if index < previousIndex {
			return newViolation(MisplacedRow, "the reply %.60q is displayed above the earlier reply %.60q", entry.reply, s.rows[previousIndex].Text)
		}
		previousIndex = index
	}
	return nil
}

// checkTurnKeys fails if a reply is in another turn than its message, or two separate turns share a key.
func (c *Checker) checkTurnKeys(s *screen) *Violation {
	openers := map[string]*message{}
	for m := range c.filterMessages(func(m *message) bool { return m.recordCount == 1 && !m.isSteer }) {
		index := c.findMessageRow(s, m)
		if index < 0 || s.rows[index].Turn == "" {
			continue
		}
		key := s.rows[index].Turn
		if other := openers[key]; other != nil && (other.turn != m.turn || other.process != m.process) {
			return newViolation(MisplacedRow, "%v is displayed in the turn of %v, but the agent ran it in a separate turn", m, other)
		}
		openers[key] = m
		for historyIndex, entry := range c.history {
			replyIndex := c.findReplyRow(s, historyIndex)
			if entry.messageID == m.id && replyIndex >= 0 && s.rows[replyIndex].Turn != key && !m.isFollowed {
				return newViolation(MisplacedRow, "the reply %.60q is displayed outside the turn of %v", entry.reply, m)
			}
		}
	}
	return nil
}

// checkTurnOpeners fails if a message heads a turn that was on screen before it was sent, or if a stopped turn is
// displayed without the message that opened it.
func (c *Checker) checkTurnOpeners(s *screen) *Violation {
	isWithoutMessage := func(row driver.Row) bool {
		return row.Turn != "" && !slices.ContainsFunc(s.rows, func(other driver.Row) bool { return other.Role == driver.User && other.Turn == row.Turn })
	}
	for m := range c.filterMessages(func(m *message) bool { return m.retryCount == 0 && c.findMessageRow(s, m) >= 0 }) {
		index := c.findMessageRow(s, m)
		key := s.rows[index].Turn
		isInTurn := func(row driver.Row) bool { return row.Turn == key }
		isStoppedOpener := m.turn != "" && !m.isRecorded() && s.rows[index].Delivery == driver.DeliveryStopped
		switch {
		case s == &c.screens[m.device] && slices.Contains(m.earlierTurnKeys, key) && slices.IndexFunc(s.rows, isInTurn) == index:
			return newViolation(MisplacedRow, "%v heads a turn that was on screen before it was sent", m)
		case key == "" && c.isHeadedByLaterMessage(s, m):
			return newViolation(MisplacedRow, "%v is displayed outside any turn, and its turn is headed by a message that the agent never recorded", m)
		case isStoppedOpener && key == "" && !c.hasOwnTurn && c.areAllMessagesInTranscript(s) && slices.ContainsFunc(s.rows, isWithoutMessage):
			return newViolation(MisplacedRow, "the turn that the agent opened for %v is displayed without that message", m)
		}
	}
	return nil
}

// isHeadedByLaterMessage reports whether m was delivered, and the row below it is a stopped message that was sent
// during m's turn and has a turn key.
func (c *Checker) isHeadedByLaterMessage(s *screen, m *message) bool {
	index := c.findMessageRow(s, m)
	if s.rows[index].Delivery != driver.DeliveryDelivered || m.isSteer || m.state != interrupted || index+1 == len(s.rows) {
		return false
	}
	below := s.rows[index+1]
	steer := c.findByID(below.ID)
	return below.Turn != "" && below.Delivery == driver.DeliveryStopped && steer != nil && steer.isSteer && steer.turn == ""
}

// areAllMessagesInTranscript reports whether s displays every message as delivered or stopped.
func (c *Checker) areAllMessagesInTranscript(s *screen) bool {
	return c.findMessage(func(m *message) bool {
		delivery := c.getDelivery(s, m)
		return delivery != driver.DeliveryDelivered && delivery != driver.DeliveryStopped
	}) == nil
}

// listStableRows returns, in display order, the texts of the rows whose position must not change: messages that
// ran once or were stopped, and their replies.
func (c *Checker) listStableRows(s *screen) []string {
	texts := make([]string, len(s.rows))
	for m := range c.filterMessages(func(m *message) bool { return m.retryCount == 0 && m.recordCount <= 1 }) {
		index := c.findMessageRow(s, m)
		if index < 0 {
			continue
		}
		delivery := s.rows[index].Delivery
		if delivery == driver.DeliveryDelivered || delivery == driver.DeliveryStopped || delivery == "" && m.outcome != "" {
			texts[index] = m.text
		}
	}
	for historyIndex, entry := range c.history {
		if index := c.findReplyRow(s, historyIndex); index >= 0 {
			texts[index] = entry.reply
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

func (c *Checker) saveRowOrder() {
	if !c.policy.IsACP {
		c.screens[0].savedOrder = c.listStableRows(&c.screens[0])
	}
}

// findInversion returns two texts that expected and actual both contain, in opposite orders.
func findInversion(expected, actual []string) (upper, lower string, isFound bool) {
	for i, first := range expected {
		for _, second := range expected[i+1:] {
			if index := slices.Index(actual, second); index >= 0 && index < slices.Index(actual, first) && i < slices.Index(expected, second) {
				return second, first, true
			}
		}
	}
	return "", "", false
}

func (c *Checker) checkOrderKept() *Violation {
	s := &c.screens[0]
	if upper, lower, isFound := findInversion(s.savedOrder, c.listStableRows(s)); isFound {
		return newViolation(MisplacedRow, "%.60q is displayed above %.60q, but was below it before the chat was reopened", upper, lower)
	}
	return nil
}

func (c *Checker) checkDevicesAgree() *Violation {
	if upper, lower, isFound := findInversion(c.listStableRows(&c.screens[0]), c.listStableRows(&c.screens[1])); isFound {
		return newViolation(MisplacedRow, "%.60q is above %.60q on the second device, and below it on the first", upper, lower)
	}
	return nil
}
