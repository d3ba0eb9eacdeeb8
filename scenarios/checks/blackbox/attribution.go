package blackbox

import (
	"slices"

	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// An interruption is an event that may have ended the turn of a message early.
type interruption struct {
	messageID string         // empty for a turn that the agent started by itself
	causes    []driver.Cause // the true cause, and any that the host could have observed before it
	// isVisible is true if the host had displayed part of the turn, which proves that it received frames of the turn.
	isVisible bool
}

// recordInterruption records a Stop, an exit of the agent, or a termination of the host.
func (c *Checker) recordInterruption(cause driver.Cause) {
	isAffected := func(m *message) bool {
		// A message from before a restart is not open, but the host may still be delivering or running it.
		isShownRunning := m.delivery == driver.DeliveryDelivered && m.outcome == "" && !m.isShownEnded
		return c.isOpen(m) || m.isRunning() || m.delivery == driver.DeliveryPending || isShownRunning
	}
	for m := range c.filterMessages(isAffected) {
		index := slices.IndexFunc(c.interruptions, func(earlier interruption) bool { return earlier.messageID == m.id })
		if index >= 0 && !m.isBeforeRestart {
			// The host had not yet displayed the effect of the earlier event, so either cause is true.
			c.interruptions[index].causes = append(c.interruptions[index].causes, cause)
			continue
		}
		isVisible := m.isRunning() && !m.isSteer && c.isReplyShown(m)
		c.interruptions = append(c.interruptions, interruption{messageID: m.id, causes: []driver.Cause{cause}, isVisible: isVisible})
	}
}

func (c *Checker) isReplyShown(m *message) bool {
	for i, entry := range c.history {
		if entry.messageID == m.id && c.findReplyRow(&c.screens[0], i) >= 0 {
			return true
		}
	}
	return false
}

// isNoticeRequired reports whether a quit, a crash or an exit of the agent has certainly ended the turn.
func (c *Checker) isNoticeRequired(event interruption) bool {
	m := c.findByID(event.messageID)
	return event.isVisible && m.state != completed && m.recordCount == 1 && !slices.Contains(event.causes, driver.CauseStop)
}

// checkCauses fails if a notice gives a cause that matches no interruption.
func (c *Checker) checkCauses(s *screen) *Violation {
	_, violation := c.matchNotices(s)
	return violation
}

// checkNoticesShown fails if the first device has no notice for an interruption. A second client may omit causes.
func (c *Checker) checkNoticesShown() *Violation {
	unexplained, _ := c.matchNotices(&c.screens[0])
	for _, event := range unexplained {
		if c.isNoticeRequired(event) {
			return newViolation(WrongCause, "the turn of %v was ended by %q, but no notice gives that cause", c.findByID(event.messageID), event.causes[0])
		}
	}
	return nil
}

// matchNotices matches each notice that has a cause with a different interruption, and returns the others.
func (c *Checker) matchNotices(s *screen) ([]interruption, *Violation) {
	unexplained := slices.Clone(c.interruptions)
	for m := range c.filterMessages(func(m *message) bool { return m.isAfterDeath && m.state != completed }) {
		unexplained = append(unexplained, interruption{messageID: m.id, causes: []driver.Cause{driver.CauseAgentExit}})
	}
	if c.hasOwnTurn { // Each event may also have ended a turn that has no message.
		for _, event := range c.interruptions {
			unexplained = append(unexplained, interruption{causes: event.causes})
		}
	}
	mayShowErrors := len(c.faults.names) > 0 || c.hasTimedOut || c.hasRefusal || c.findMessage(func(m *message) bool { return m.state == failed }) != nil
	for rowIndex, row := range s.rows {
		if row.Role != driver.Notice || row.Cause == "" || row.Cause == driver.CauseError && mayShowErrors {
			continue
		}
		index := c.findInterruption(s, unexplained, rowIndex)
		if index >= 0 {
			unexplained = slices.Delete(unexplained, index, index+1)
		} else if row.Cause != driver.CauseAgentExit || !c.hasTimedOut && !c.faults.hasDefect { // The host may have ended the agent.
			return nil, c.describeUnmatchedNotice(s, rowIndex)
		}
	}
	return unexplained, nil
}

// findInterruption returns the index of the event that the notice at rowIndex explains, or -1. It prefers an event
// that needs a notice.
func (c *Checker) findInterruption(s *screen, events []interruption, rowIndex int) int {
	isMatch := func(event interruption) bool {
		return slices.Contains(event.causes, s.rows[rowIndex].Cause) && c.isInTurn(s, c.findByID(event.messageID), rowIndex)
	}
	if index := slices.IndexFunc(events, func(event interruption) bool { return c.isNoticeRequired(event) && isMatch(event) }); index >= 0 {
		return index
	}
	return slices.IndexFunc(events, isMatch)
}

// isInTurn reports whether rowIndex is below the row of m, and above the reply of any later turn.
func (c *Checker) isInTurn(s *screen, m *message, rowIndex int) bool {
	if m == nil || m.retryCount > 0 {
		return true
	}
	if !m.isRecorded() {
		// The row of such a message may have moved or gone. If it is in the notice's turn, it must not be below.
		index, key := c.findMessageRow(s, m), s.rows[rowIndex].Turn
		return index < rowIndex || key == "" || s.rows[index].Turn != key
	}
	for historyIndex, entry := range c.history {
		replyIndex := c.findReplyRow(s, historyIndex)
		if replyIndex < 0 || replyIndex > rowIndex || historyIndex < c.getHistoryIndex(m) {
			continue
		}
		if source := c.findByID(entry.messageID); source.turn != m.turn || source.process != m.process {
			return false
		}
	}
	return c.findMessageRow(s, m) < rowIndex || m.recordCount > 1
}

func (c *Checker) describeUnmatchedNotice(s *screen, rowIndex int) *Violation {
	row := s.rows[rowIndex]
	for _, event := range c.interruptions {
		m := c.findByID(event.messageID)
		switch {
		case !c.isInTurn(s, m, rowIndex):
		case slices.Contains(event.causes, row.Cause):
			return newViolation(WrongCause, "the turn of %v has a second notice with the cause %q", m, row.Cause)
		default:
			return newViolation(WrongCause, "the notice %.60q gives the cause %q, but the turn of %v was ended by %q", row.Text, row.Cause, m, event.causes[0])
		}
	}
	return newViolation(WrongCause, "the notice %.60q gives the cause %q, but is not in an interrupted turn", row.Text, row.Cause)
}
