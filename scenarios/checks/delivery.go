package checks

import (
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/observe"
)

// checkDelivery checks that each message reaches an agent at most once, in order, and consistently with its reported state.
func (c checker) checkDelivery(observation any) {
	switch o := observation.(type) {
	case observe.Agent:
		if o.Kind == agent.Recorded {
			c.checkRecordedMessage(o)
		}
		if o.Kind == agent.TurnPicked && c.findTurn(o.Turn).id != "" {
			c.Fail("INV-32", "the agent used the turn id %s twice", o.Turn)
		}
	case observe.MessageStatus:
		c.checkMessageStatus(o)
	case observe.AgentSpawned:
		if o.PreviousAlive {
			c.Fail("INV-7", "the host started an agent process while the previous process was still running")
		}
	case observe.MessageWritten:
		if c.process.killAttempted {
			c.Fail("INV-7", "the host wrote %q to an agent process that it had tried to kill", o.Text)
		}
	case observe.ScreenRendered:
		for _, rows := range [][]observe.Row{o.Screen.Rows(), o.Screen.Local} {
			for i := range rows {
				if row := &rows[i]; row.NotSent && c.isRecorded(row.Key) {
					c.Fail("INV-2", "%s reports %q as not sent, but the agent recorded it", o.Client, row.Text)
				}
			}
		}
	}
}

func (c checker) checkRecordedMessage(e observe.Agent) {
	m, t := c.findWrittenMessage(e.ID, e.Text), c.findText(e.Text)
	if m.recorded || t.recordedCount >= t.sendCount && !c.isContinuation(m) {
		c.Fail("INV-1", "the agent recorded %q more often than it was sent", e.Text)
	}
	if m.isWithdrawnOrRejected() {
		c.Fail("INV-2", "the agent recorded %q, which the host had reported as %s", e.Text, m.State)
	}
	if m.ID != "" && (t.firstSender.reportedUnsentOp == m.ID || containsMatch(t.otherSenders, func(a *textSender) bool { return a.reportedUnsentOp == m.ID })) {
		c.Fail("INV-2", "the agent recorded %q, which its client had reported as not sent", e.Text)
	}
	// An agent with an input queue defers a command to a separate turn, so later messages may overtake it.
	isDeferredCommand := c.runtime.AgentQueues && m.isCommand()
	if isDeferredCommand || t.unordered || t.firstSender.returned || t.sendCount == 0 || c.findDevice(t.firstSender.client).Phone {
		return
	}
	for i := len(c.sentTexts) - 1; &c.sentTexts[i] != t; i-- {
		if later := &c.sentTexts[i]; later.firstSender.client == t.firstSender.client && later.recordedCount > 0 && !later.unordered {
			c.Fail("INV-6", "the agent recorded %q after %q, which was sent later", t.text, later.text)
		}
	}
}

// isContinuation reports whether the host generated the text of m: m is a continuation, or the Retry of a rejected continuation.
func (c checker) isContinuation(m *message) bool {
	return m.Origin == observe.Continuation || containsMatch(c.messages, func(failed *message) bool {
		return failed.Origin == observe.Continuation && failed.State == observe.Rejected && failed.Text == m.Text
	})
}

func (c checker) checkMessageStatus(v observe.MessageStatus) {
	switch m := c.findMessage(v.ID); {
	case m.rewound:
	case (m.State == observe.Accepted || m.isWithdrawnOrRejected()) && v.State != m.State:
		c.Fail("INV-2", "the host changed the final state of %q from %s to %s", v.Text, m.State, v.State)
	case v.State == observe.Accepted && !m.recorded:
		c.Fail("INV-2", "the host reports %q as accepted, but no agent recorded it", v.Text)
	case (v.State == observe.Withdrawn || v.State == observe.Rejected) && m.recorded:
		c.Fail("INV-2", "the host reports %q as %s, but the agent had recorded it", v.Text, v.State)
	}
}
