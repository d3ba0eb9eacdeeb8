package blackbox

import (
	"slices"
	"time"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// A stopState is the progress of the latest Stop.
type stopState struct {
	isPressed        bool
	isFollowedBySend bool
	waitTime         time.Duration
	interruptCount   int    // up to maxInterruptCount
	namedTurn        string // by the latest interrupt
	isAccepted       bool   // the agent has acted on an interrupt
	hasSucceeded     bool   // and the turn then ended
	hasIgnoredFrame  bool   // the agent has received a frame that it does not understand
}

// maxInterruptCount keeps the state finite for a host that retries without limit.
const maxInterruptCount = 9

func (c *Checker) recordStop() {
	c.recordInterruption(driver.CauseStop)
	target := c.findMessage(c.isOpen)
	for m := range c.filterMessages(func(m *message) bool { return c.isOpen(m) || !m.hasEnded() }) {
		m.isStopped = true
	}
	if target != nil {
		target.isStopTarget = true
	}
	c.stop = stopState{isPressed: true}
}

func (c *Checker) recordInterrupt(e AgentEvent) {
	c.stop.interruptCount, c.stop.namedTurn = min(c.stop.interruptCount+1, maxInterruptCount), e.Turn
	if e.Detail == agent.Accepted {
		c.stop.isAccepted = true
		for m := range c.filterMessages(func(m *message) bool { return m.isRunning() && m.process == e.Process }) {
			m.isAborting = true
		}
	}
}

func (c *Checker) isAwaitingStop(m *message) bool { return m.isStopTarget && c.isOpen(m) }

// checkProcessKept fails if the first message after a successful Stop goes to a new process.
func (c *Checker) checkProcessKept(e AgentEvent) *Violation {
	p := c.findProcess(e.Process)
	if e.Kind == agent.Received && p != nil && !p.hasMessage && c.stop.hasSucceeded && !c.isAgentUnhealthy() && !c.hasTimedOut {
		return newViolation(StopShownAsFailure, "the host replaced the agent's process after a Stop that had taken effect")
	}
	return nil
}

// checkInterruptRequested fails if the host interrupts a turn that has been waiting for the user, without a user request.
func (c *Checker) checkInterruptRequested(e AgentEvent) *Violation {
	p := c.findProcess(e.Process)
	if e.Kind != agent.Interrupt || p == nil || len(p.requests) == 0 || c.hasReasonToGiveUp() || c.stop.isPressed {
		return nil
	}
	m := c.findMessage(p.holdsMessage)
	if m != nil && m.isUndisturbed() && c.policy.Has(driver.Approvals) && c.answers.deniedByUser == 0 {
		return newViolation(PrematureEnd, "the host interrupted %v while it waited for the user to answer an approval request", m)
	}
	return nil
}

// checkReportedStops fails if a turn keeps running behind a chat that displays it as stopped.
func (c *Checker) checkReportedStops() *Violation {
	for m := range c.filterMessages(func(m *message) bool { return m.isRunning() && m.isStopped && !m.isBeforeRestart }) {
		p := c.findProcess(m.process)
		switch {
		case m.outcome != driver.Stopped && m.delivery != driver.DeliveryStopped:
		case c.faults.has(faultCloseStdin), p != nil && p.isDismissed && c.faults.hasEnvironmentFault:
			// The host has no means left to stop the agent.
		case m.isAborting && (c.faults.has(faultLateAbortResult) || c.faults.hasDefect || m.isLate):
			// The agent accepted the interrupt, and the host could not wait for the end of the turn.
		case !m.isStopTarget && !m.isSteer && c.policy.Has(driver.StopClearsQueue):
			return newViolation(WorkAfterStop, "%s, but the agent then started it", m.describeReport())
		default:
			return newViolation(FalseStopped, "%s, but %v", m.describeReport(), m.state)
		}
	}
	return nil
}

func (c *Checker) checkStopTimeout() *Violation {
	if m := c.findMessage(c.isAwaitingStop); m != nil && slices.ContainsFunc(c.policy.StrictDefects, c.faults.has) {
		return newViolation(UnboundedWait, "%v stays open after a Stop for as long as the agent does not respond", m)
	}
	return nil
}

// canInterruptArrive reports whether a Stop could have reached a cooperative agent.
func (c *Checker) canInterruptArrive() bool {
	return !c.faults.hasDefect && !c.faults.has(faultCloseStdin) && !c.faults.hasHadLinkFault
}

// checkStopEffect fails if the target of a Stop has not ended, although no fault delays the agent any longer.
func (c *Checker) checkStopEffect() *Violation {
	for m := range c.filterMessages(func(m *message) bool { return m.isStopTarget && !m.isBeforeRestart }) {
		switch {
		case !m.isRunning() && c.isOpen(m) && (c.sources&sourceEnd != 0 || !m.hasEnded() || !c.IsTurnRunning()):
			return c.describeOpenMessage(m)
		case !m.isRunning(), !c.canInterruptArrive():
		case c.stop.interruptCount == 0 && c.stop.hasIgnoredFrame:
			return newViolation(MalformedControl, "after a Stop the host sent a frame that the agent ignores, and %v keeps running", m)
		case c.stop.namedTurn != "" && c.stop.namedTurn != m.turn:
			return newViolation(StopWrongTurn, "the host's interrupt named a turn that is not active, and %v keeps running", m)
		case c.stop.interruptCount > 0:
			return newViolation(EarlyStopLost, "every interrupt that the host sent (%d) arrived before the turn could be interrupted, and %v keeps running",
				c.stop.interruptCount, m)
		default:
			return newViolation(EarlyStopLost, "the host sent no interrupt after a Stop, and %v keeps running", m)
		}
	}
	return nil
}

// checkQueueAfterStop checks the messages that were behind the target of a Stop, against the declared policy.
func (c *Checker) checkQueueAfterStop() *Violation {
	for m := range c.filterMessages(func(m *message) bool { return m.isStopped && !m.isStopTarget && !m.isBeforeRestart }) {
		isStarted := m.isRunning() && c.canInterruptArrive()
		switch {
		case c.faults.hasHadLinkFault, m.isInDoubt():
		case c.policy.Has(driver.StopClearsQueue) && isStarted:
			return newViolation(WorkAfterStop, "the agent is running %v after a Stop, but the host declares %q", m, driver.StopClearsQueue)
		case c.policy.Has(driver.StopClearsQueue) && !m.isRunning() && c.isOpen(m) && !m.isSteer && !m.hasEnded():
			return newViolation(WorkAfterStop, "%v is still queued after a Stop, but the host declares %q", m, driver.StopClearsQueue)
		case c.policy.Has(driver.StopPausesQueue) && isStarted && m.isQueued && !c.stop.isFollowedBySend:
			return newViolation(WorkAfterStop, "the agent is running %v after a Stop, but the host declares %q", m, driver.StopPausesQueue)
		}
	}
	return nil
}
