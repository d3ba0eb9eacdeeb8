package blackbox

import (
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

func (c *Checker) checkSingleExecution(e AgentEvent) *Violation {
	if e.Kind != agent.Recorded {
		return nil
	}
	matched, isRepeated := c.matchPrompt(e.Text)
	if isRepeated && !matched[0].mayRunAgain() && !c.continuation.isRequested {
		return newViolation(DuplicateRun, "the agent recorded %v twice", matched[0])
	}
	return nil
}

func (c *Checker) checkMessagesClosed() *Violation {
	if m := c.findMessage(c.isOpen); m != nil {
		return c.describeOpenMessage(m)
	}
	return nil
}

// describeOpenMessage returns the violation for a message that should have been closed by now.
func (c *Checker) describeOpenMessage(m *message) *Violation {
	kind := StuckWorking
	blocker := c.findMessage((*message).isInDoubt)
	switch request := c.findUserRequest(); {
	case request != "" && c.policy.Has(driver.Approvals) && len(c.screens[0].approvalIDs) == 0:
		return newViolation(StaleApproval, "the agent waits for an answer about %.60q, but the host displays no approval request", request)
	case m.state == notReceived && blocker != nil:
		return newViolation(BlockedOutbox, "%v is never sent to the agent, while the delivery of %v is unknown", m, blocker)
	case m.state == notReceived && m.isAfterDeath:
		kind = DeadSessionReuse
	case m.state == rejected && !m.isStopped:
		kind = LostMessage
	case m.isRunning(), m.state == notReceived && !c.hasAgentDied:
		kind = UnboundedWait
	}
	return newViolation(kind, "the host still displays %v as open, although %v", m, m.state)
}

// checkReportedDelivery compares each outcome that implies a delivery, or none, with the agent's log.
func (c *Checker) checkReportedDelivery() *Violation {
	mayHaveBeenDropped := c.hasAgentDied || c.stop.isPressed && !c.policy.Has(driver.StopKeepsQueue)
	for i := range c.messages {
		m := &c.messages[i]
		isExcused := mayHaveBeenDropped || m.isBeforeRestart
		switch {
		case m.outcome == driver.Undelivered && m.isRecorded():
			return newViolation(WrongOutcome, "%s, but the agent recorded it", m.describeReport())
		case m.isRecorded():
		case m.outcome == driver.Joined && (!c.policy.IsACP || !isExcused), m.outcome == driver.Completed && !isExcused:
			return newViolation(LostMessage, "%s, but the agent never recorded it: %v", m.describeReport(), m.state)
		}
	}
	return nil
}

// getDelivery returns the delivery state that s displays for m, or "".
func (c *Checker) getDelivery(s *screen, m *message) driver.Delivery {
	if s == &c.screens[m.device] {
		return m.delivery
	}
	if index := c.findMessageRow(s, m); index >= 0 {
		return s.rows[index].Delivery
	}
	return ""
}

// checkDeliveryRows compares the delivery state of each user row with the agent's log.
func (c *Checker) checkDeliveryRows(s *screen) *Violation {
	for i := range c.messages {
		m := &c.messages[i]
		delivery := c.getDelivery(s, m)
		isShownUnsent := delivery == driver.DeliveryStopped || delivery == driver.DeliveryUndelivered || delivery == driver.DeliveryPaused
		switch {
		case delivery == driver.DeliveryPending:
			return newViolation(BlockedOutbox, "the row of %v is still pending, although %v", m, m.state)
		case delivery == driver.DeliveryDelivered && !m.isRecorded():
			return newViolation(LostMessage, "the row of %v is displayed as delivered, but the agent never recorded it: %v", m, m.state)
		case isShownUnsent && m.isRecorded():
			return newViolation(WrongOutcome, "the row of %v is displayed as %s, but the agent recorded it", m, delivery)
		}
	}
	return nil
}

// checkQueueAfterRestart fails if a message that was queued at a restart has not run, and is neither displayed nor
// reported.
func (c *Checker) checkQueueAfterRestart() *Violation {
	for m := range c.filterMessages(func(m *message) bool { return m.isQueued && m.wasOpenAtRestart && !m.isRecorded() }) {
		isAcknowledged := m.wasShown || !c.hasHostCrashed // A crash may precede the host's first read of the message.
		if isAcknowledged && m.outcome == "" && !m.isStopped && !m.isWithdrawn && m.delivery != driver.DeliveryReturned &&
			c.findMessageRow(&c.screens[m.device], m) < 0 {
			return newViolation(LostMessage, "%v was queued at the restart, and has since been neither run, displayed nor reported", m)
		}
	}
	return nil
}

// checkWithdrawals fails if a withdrawn message is still in the host's queue.
func (c *Checker) checkWithdrawals() *Violation {
	m := c.findMessage(func(m *message) bool { return m.isWithdrawn && m.state == notReceived && c.isOpen(m) })
	if m == nil || c.faults.hasHadLinkFault {
		return nil
	}
	return newViolation(BlockedOutbox, "%v is still queued after the user withdrew it", m)
}

// checkRetries fails if a retry of a message that the agent has never recorded does not reach a healthy agent.
func (c *Checker) checkRetries() *Violation {
	m := c.findMessage(func(m *message) bool {
		return m.isRetryPending && !m.isRecorded() && !m.isStopped && !m.isBeforeRestart
	})
	if m == nil || m.outcome != "" || c.faults.hasHadLinkFault {
		return nil
	}
	return newViolation(LostMessage, "the user retried %v, but the agent did not receive it again", m)
}

// A continuation is the state of the Continue button.
type continuation struct {
	isRequested bool
	promptCount int // of the prompts since the request that carry no message of the user
}

func (s *continuation) recordPrompt() {
	if s.isRequested {
		s.promptCount++
	}
}

// checkContinue fails unless Continue sends one prompt: the host's own text, or the interrupted message again.
func (c *Checker) checkContinue() *Violation {
	count := c.continuation.promptCount
	for i := range c.messages {
		count += max(c.messages[i].recordCount-1-c.messages[i].retryCount, 0)
	}
	switch {
	case !c.continuation.isRequested:
		return nil
	case count > 1:
		return newViolation(DuplicateRun, "Continue resumed one interrupted turn %d times", count)
	case count == 0 && !c.stop.isPressed && !c.hasAgentDied: // A host may offer Continue only after its own restart.
		return newViolation(LostMessage, "the user pressed Continue on an interrupted turn, but the agent recorded no prompt")
	}
	return nil
}
