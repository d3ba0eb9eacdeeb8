package blackbox

import (
	"iter"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// checkOutcome compares the outcome in an "end" report with the state of the message in the agent.
func (c *Checker) checkOutcome(report driver.Report) *Violation {
	before := c.findByID(report.ID)
	if report.Event != driver.End || before == nil || before.outcome == report.Outcome {
		return nil
	}
	m := new(c.applyEnd(*before, report))
	if before.outcome == driver.Completed && before.recordCount <= 1 {
		return newViolation(WrongOutcome, "%s, after it had reported it as completed", m.describeReport())
	}
	kind, format := "", "%s, but %v"
	switch report.Outcome {
	case driver.Completed:
		kind = c.classifySuccess(m)
	case driver.Stopped:
		kind, format = c.classifyStop(m), "%s, but no Stop followed it, and %v"
	case driver.Failed, driver.Undelivered:
		kind = c.classifyFailure(m)
	case driver.Joined, driver.Unknown:
	}
	if kind == "" {
		return nil
	}
	return newViolation(kind, format, m.describeReport(), m.state)
}

// classifySuccess returns the kind of violation in reporting m as completed, or "".
func (c *Checker) classifySuccess(m *message) string {
	switch {
	case m.state == completed:
		return ""
	case m.isBeforeRestart && m.isRunning():
		return "" // The agent's exit, or the end of its turn, may not have been observed yet.
	case m.state == interrupted && !m.isStopped && !m.isBeforeRestart:
		return "" // A declined approval can interrupt a turn.
	case m.isFollowed && m.isRunning():
		return "" // The host attributes the rest of the turn to the next message.
	case m.isStopped && !m.isRecorded():
		return "" // The message was withdrawn; only the label is imprecise.
	case m.hasEnded() && m.isFollowed && m.state != interrupted && !m.isBeforeRestart:
		return "" // The host may attribute the failure to the next message.
	case m.hasEnded():
		return WrongOutcome
	case m.state == rejected:
		return LostMessage
	case m.isSteer:
		return "" // Equivalent to joined.
	case m.isOvertaken, c.hasOwnTurn:
		return Misattributed
	}
	return PrematureEnd
}

// classifyStop returns the kind of violation in reporting m as stopped, or "".
func (c *Checker) classifyStop(m *message) string {
	sharesStoppedTurn := m.turn != "" && c.findMessage(func(other *message) bool {
		return other.isStopped && other.turn == m.turn && other.process == m.process
	}) != nil
	switch {
	case m.isStopped, m.isFollowed, m.isBeforeRestart, m.isWithdrawn:
		return "" // A host may also stop a message in order to start the next, or to quit.
	case m.state == rejected, m.state == killed, m.state == crashed, c.faults.hasEnvironmentFault, c.isTimeoutExpired():
		return "" // The message had no result; only the label is imprecise.
	case c.stop.isPressed && (m.isSteer || sharesStoppedTurn || c.faults.hasHadLinkFault):
		return "" // The message joined a turn that was being stopped, or overtook the Stop.
	case c.stop.isPressed && m.state == interrupted:
		return StopWrongTurn
	case c.stop.isPressed:
		return Misattributed
	case m.state == interrupted:
		return "" // A declined approval can interrupt a turn.
	}
	return WrongOutcome
}

// classifyFailure returns the kind of violation in reporting m as failed or undelivered, or "".
func (c *Checker) classifyFailure(m *message) string {
	switch {
	case c.faults.hasDefect, c.isTimeoutExpired(), c.faults.has(faultCloseStdin), m.isBeforeRestart, c.faults.hasHadLinkFault:
		return "" // The host had a reason to give up, whatever the agent did next.
	case m.state == completed && m.isEndWritten:
		return WrongOutcome
	case c.faults.has(faultLinger) && m.state == notReceived && !m.isStopped && !c.hasRefusal && !c.hasAgentDied:
		return OldProcessBleed // The host may have ended the new process before that logged anything.
	case c.faults.hasEnvironmentFault, c.hasAgentDied:
		return ""
	case m.state == interrupted && m.isStopped && m.isRecorded():
		return StopShownAsFailure
	case m.state != failed && !m.isStopped && !m.isSteer && !m.isWithdrawn:
		return c.faults.getFramingKind()
	}
	return ""
}

// checkCompletedTurn fails if a turn completes after the host has reported its message as failed.
func (c *Checker) checkCompletedTurn(e AgentEvent) *Violation {
	if e.Kind != agent.TurnEnded || e.Detail != agent.Completed {
		return nil
	}
	return c.checkNotAbandoned(c.filterTurn(e))
}

// checkRunningTurns fails if the host has reported a message as failed whose turn runs, or which it ended while the
// turn waited for the user.
func (c *Checker) checkRunningTurns() *Violation {
	for m := range c.filterMessages(func(m *message) bool { return m.state == killed && m.isUndisturbed() && m.isAwaitingUser }) {
		if !m.isLate && !c.hasReasonToGiveUp() {
			return newViolation(PrematureEnd, "the host ended the agent while %v waited for the user to answer an approval request", m)
		}
	}
	return c.checkNotAbandoned(c.filterMessages((*message).isRunning))
}

func (c *Checker) checkNotAbandoned(messages iter.Seq[*message]) *Violation {
	for m := range messages {
		hasReason := m.isStopped || m.isSteer || m.isBeforeRestart || m.isLate || c.isAgentUnhealthy() || c.faults.hasHadLinkFault
		if m.outcome == driver.Failed && !hasReason {
			return newViolation(PrematureEnd, "%s, but %v", m.describeReport(), m.state)
		}
	}
	return nil
}

// checkShownBusy fails if the chat is displayed as idle while the turn of an undisturbed message runs.
func (c *Checker) checkShownBusy() *Violation {
	m := c.findMessage(func(m *message) bool { return m.isRunning() && m.isRecorded() && m.isUndisturbed() && m.outcome == "" })
	if m == nil || c.screens[0].isWorking || c.hasReasonToGiveUp() || c.countOpenRequests() > 0 || c.stop.isPressed {
		return nil
	}
	return newViolation(PrematureEnd, "the chat is displayed as idle, but the turn of %v is still running", m)
}

func (c *Checker) checkShownIdle() *Violation {
	for i := range c.screens {
		if c.screens[i].isWorking {
			return newViolation(StuckWorking, "the chat is still displayed as busy%s, although every message has ended", describeDevice(i))
		}
	}
	return nil
}

// checkProbe checks the last message, which was sent to a healthy agent after all others had ended.
func (c *Checker) checkProbe(phase Phase) *Violation {
	if phase != PhaseFinished || c.isHostExited || c.IsLastMessageAnswered() || len(c.messages) == 0 {
		return nil
	}
	probe := &c.messages[len(c.messages)-1]
	isAgentSlow := probe.isLate && (probe.state != notReceived || probe.hasSeenLaunch)
	needsRecovery := c.hasAgentDied || len(c.faults.names) > 0 && c.faults.getFramingKind() == ""
	kind := DeadSessionReuse
	switch {
	case isAgentSlow, needsRecovery && !c.policy.Has(driver.Recovers):
		return nil
	case probe.state == notReceived && c.findMessage((*message).isInDoubt) != nil:
		kind = BlockedOutbox
	case c.stop.isPressed && !c.isAgentUnhealthy():
		kind = StopShownAsFailure
	}
	return newViolation(kind, "the chat no longer works: %s, and %v", probe.describeReport(), probe.state)
}
