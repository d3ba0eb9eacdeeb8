package blackbox

import (
	"slices"
	"strings"

	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// A screen is what one device displays, apart from the outcomes of messages.
type screen struct {
	rows        []driver.Row
	approvalIDs []string
	textParts   []string // of every reply so far
	isWorking   bool
	link        driver.LinkState
	// savedOrder has the texts of the delivered messages and their replies before the last restart or disconnection.
	savedOrder []string
}

func getDeviceIndex(device string) int {
	if device == driver.SecondDevice {
		return 1
	}
	return 0
}

func describeDevice(index int) string { return [...]string{"", " on the second device"}[index] }

func (c *Checker) recordReport(report driver.Report) {
	device := getDeviceIndex(report.Device)
	s := &c.screens[device]
	switch report.Event {
	case driver.End:
		c.sources |= sourceEnd
		c.recordEnd(report)
	case driver.Text:
		if report.Text != "" {
			c.sources |= sourceText
			s.textParts = append(s.textParts, report.Text)
		}
	case driver.Ask:
		s.removeApproval(report.ID)
		s.approvalIDs = append(s.approvalIDs, report.ID)
	case driver.Unask:
		s.removeApproval(report.ID)
	case driver.State:
		c.sources |= sourceState
		s.isWorking = report.Working
	case driver.Show:
		s.rows = slices.Clone(report.Rows)
		c.recordRows(device)
	case driver.Ready:
		if c.isRestarting {
			c.isRestarting = false
			c.screens[0].resetForRestart()
			c.screens[1].resetForRestart()
		}
	}
	c.inferEnds(device)
}

func (c *Checker) recordRows(device int) {
	s := &c.screens[device]
	for _, row := range s.rows {
		if row.Role == driver.Agent {
			c.sources |= sourceReplyRows
		}
		if row.Delivery != "" {
			c.sources |= sourceDelivery
		}
		if row.Cause != "" {
			c.sources |= sourceCauses
		}
		if row.Turn != "" {
			c.sources |= sourceTurnKeys
		}
	}
	for m := range c.filterMessages(func(m *message) bool { return m.device == device }) {
		if index := c.findMessageRow(s, m); index >= 0 {
			m.delivery, m.wasShown = s.rows[index].Delivery, true
			m.wasPaused = m.wasPaused || m.delivery == driver.DeliveryPaused
		} else if m.isWithdrawn && m.wasShown && c.sources&sourceDelivery != 0 {
			m.delivery = driver.DeliveryUndelivered // A withdrawn message may lose its row.
		}
	}
}

// inferEnds closes the delivered messages of a host that reports no "end": when the chat is displayed as idle, or
// when their turn has ended and a later message is delivered.
func (c *Checker) inferEnds(device int) {
	if c.sources&(sourceEnd|sourceState) != sourceState {
		return
	}
	isLaterDelivered := false
	for i := range slices.Backward(c.messages) {
		m := &c.messages[i]
		if m.delivery != driver.DeliveryDelivered {
			continue
		}
		isIdle := m.device == device && !c.screens[device].isWorking
		m.isShownEnded = m.hasEnded() && (m.isShownEnded || isLaterDelivered) || isIdle
		isLaterDelivered = isLaterDelivered || !m.isSteer
	}
}

func (s *screen) removeApproval(id string) {
	s.approvalIDs = slices.DeleteFunc(s.approvalIDs, func(other string) bool { return other == id })
}

// resetForRestart keeps the rows, since a host need report them only when they change.
func (s *screen) resetForRestart() {
	s.approvalIDs, s.textParts, s.isWorking, s.link = nil, nil, false, ""
}

func (c *Checker) recordLink(command driver.Command) {
	if command.State != driver.LinkUp {
		c.faults.hasHadLinkFault = true
		c.saveRowOrder()
	}
	c.screens[getDeviceIndex(command.Device)].link = command.State
}

func (s *screen) hasLinkFault() bool { return s.link != "" && s.link != driver.LinkUp }

func (c *Checker) hasLinkFault() bool {
	return c.screens[0].hasLinkFault() || c.screens[1].hasLinkFault()
}

// isRowOf reports whether row displays m. A row without a known ID is matched by text, and may hold several messages.
func (c *Checker) isRowOf(row driver.Row, m *message) bool {
	if row.Role != driver.User {
		return false
	}
	if row.ID == m.id || row.Text == m.text && c.findByID(row.ID) == nil {
		return true
	}
	isOtherMessage := c.findMessage(func(other *message) bool { return other.text == row.Text }) != nil
	return !isOtherMessage && strings.Contains(row.Text, m.text)
}

// findMessageRow returns the index of the row of m, or -1. Of several rows, it prefers the one that displays the
// latest attempt, and then one that displays nothing else. Messages with equal texts and no IDs take rows in order.
func (c *Checker) findMessageRow(s *screen, m *message) int {
	var indexes []int
	for i, row := range slices.Backward(s.rows) {
		if row.ID == m.id && row.Role == driver.User {
			return i
		}
		if c.isRowOf(row, m) {
			indexes = slices.Insert(indexes, 0, i)
		}
	}
	if indexes == nil {
		return -1
	}
	ordinal := m.retryCount
	for other := range c.filterMessages(func(other *message) bool { return other.text == m.text }) {
		if other == m {
			break
		}
		ordinal++
	}
	if exact := slices.DeleteFunc(slices.Clone(indexes), func(i int) bool { return s.rows[i].Text != m.text }); len(exact) > 0 {
		indexes = exact
	}
	return indexes[min(ordinal, len(indexes)-1)]
}

// minReplyLength keeps short replies, such as "ok", from matching the host's own text.
const minReplyLength = 6

// isTraceable reports whether the history entry at index is a reply whose text identifies it on a screen.
func (c *Checker) isTraceable(index int) bool {
	entry := c.history[index]
	if entry.messageID == "" || len(entry.reply) < minReplyLength {
		return false
	}
	for i, other := range c.history {
		if i != index && strings.Contains(other.reply, entry.reply) {
			return false
		}
	}
	return true
}

// findReplyRow returns the index of the row with the reply at historyIndex, or -1 if none can be identified.
func (c *Checker) findReplyRow(s *screen, historyIndex int) int {
	if !c.isTraceable(historyIndex) {
		return -1
	}
	return slices.IndexFunc(s.rows, func(row driver.Row) bool {
		return row.Role == driver.Agent && strings.Contains(row.Text, c.history[historyIndex].reply)
	})
}

// onEachScreen returns an obligation that applies check to the screen of each declared device.
func onEachScreen(check func(*Checker, *screen) *Violation) func(*Checker) *Violation {
	return func(c *Checker) *Violation {
		violation := check(c, &c.screens[0])
		if violation == nil && c.policy.Has(driver.Devices) {
			if violation = check(c, &c.screens[1]); violation != nil {
				violation.Message += describeDevice(1)
			}
		}
		return violation
	}
}
