package blackbox

import (
	"slices"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// A process is one running instance of the agent.
type process struct {
	number          int
	requests, tasks []agent.Event // the open approval requests, and the running background commands
	answeredIDs     []string
	hasMessage      bool // it has received a message, so it is not a capability probe
	isInputClosed   bool
	isDismissed     bool // the host has closed its input or signalled it
	isRetired       bool // an earlier instance of the host started it
	isSuccessor     bool // another process ended, or was dismissed, before it started
}

// findProcess returns the running process with that number, or nil.
func (c *Checker) findProcess(number int) *process {
	if index := slices.IndexFunc(c.processes, func(p process) bool { return p.number == number }); index >= 0 {
		return &c.processes[index]
	}
	return nil
}

func (c *Checker) countOpenRequests() (count int) {
	for _, p := range c.processes {
		count += len(p.requests)
	}
	return count
}

func removeEvent(events []agent.Event, id string) []agent.Event {
	return slices.DeleteFunc(events, func(e agent.Event) bool { return e.ID == id })
}

func (c *Checker) recordAgentEvent(e AgentEvent) {
	p := c.findProcess(e.Process)
	if p == nil {
		return
	}
	switch e.Kind {
	case agent.Received, agent.Refused, agent.Recorded, agent.Dropped, agent.TurnPicked:
		p.hasMessage = p.hasMessage || e.Kind == agent.Received
		c.hasOwnTurn = c.hasOwnTurn || e.Kind == agent.TurnPicked && e.Text == ""
		c.recordDelivery(e)
	case agent.Output:
		c.recordReply(e)
	case agent.Interrupt:
		c.recordInterrupt(e)
	case agent.Ignored:
		c.stop.hasIgnoredFrame = c.stop.isPressed
	case agent.TurnEnded:
		c.stop.hasSucceeded = c.stop.isPressed && c.stop.isAccepted && e.Detail == agent.Interrupted && !p.isDismissed
		c.recordTurnEnd(e)
	case agent.Asked:
		p.requests = append(p.requests, e.Event)
	case agent.Answered:
		c.answers.recordReceived(e.Detail)
		if e.Detail != agent.Unmatched {
			p.answeredIDs = append(p.answeredIDs, e.ID)
		}
		p.requests = removeEvent(p.requests, e.ID)
	case agent.PromptWithdrawn:
		p.requests = removeEvent(p.requests, e.ID)
	case agent.TaskStarted:
		p.tasks = append(p.tasks, e.Event)
	case agent.TaskEnded:
		p.tasks = removeEvent(p.tasks, e.ID)
	case agent.TurnOpened:
	}
}

func (c *Checker) recordProcessEvent(e ProcessEvent) {
	if e.Kind == ProcessStarted {
		c.processes = append(c.processes, process{number: e.Process, isSuccessor: c.isReplaced})
		for m := range c.filterMessages(c.isOpen) {
			m.hasSeenLaunch = true
		}
	}
	p := c.findProcess(e.Process)
	if p == nil {
		return
	}
	switch e.Kind {
	case TurnEndWritten:
		c.markOvertaken()
		for m := range c.filterMessages(func(m *message) bool { return m.state == completed && m.process == e.Process }) {
			m.isEndWritten = true
		}
	case ErrorWritten:
		c.hasRefusal = true
	case ConversationForked:
		c.conversation.isForked = true
	case InputClosed, SignalReceived:
		p.isInputClosed, p.isDismissed = p.isInputClosed || e.Kind == InputClosed, true
		c.isReplaced = c.isReplaced || p.hasMessage
	case StderrDrained:
		c.faults.isStderrBlocked = false
	case ProcessExited:
		c.recordExit(*p)
	case ProcessStarted:
	}
}

func (p *process) holdsMessage(m *message) bool {
	return (m.state == accepted || m.isRunning()) && m.process == p.number
}

func (c *Checker) recordExit(p process) {
	hasDied := !p.isDismissed && !p.isRetired
	if hasDied {
		c.recordInterruption(driver.CauseAgentExit)
	}
	c.processes = slices.DeleteFunc(c.processes, func(other process) bool { return other.number == p.number })
	c.faults.isStderrBlocked = false
	c.isReplaced = c.isReplaced || p.hasMessage
	c.hasAgentDied = c.hasAgentDied || hasDied && (p.hasMessage || c.faults.hasEnvironmentFault)
	for m := range c.filterMessages(p.holdsMessage) {
		m.state, m.isAwaitingUser = killed, len(p.requests) > 0
		if hasDied {
			m.state = crashed
		}
	}
}

// recordTermination records a quit or a crash of the host.
func (c *Checker) recordTermination(cause driver.Cause) {
	c.recordInterruption(cause)
	c.saveRowOrder()
	c.hasHostCrashed = c.hasHostCrashed || cause == driver.CauseCrash
	for i := range c.messages {
		m := &c.messages[i]
		m.wasOpenAtRestart = m.wasOpenAtRestart || c.isOpen(m)
		m.isBeforeRestart = true
	}
	for i := range c.processes {
		c.processes[i].isRetired = true
	}
	c.stop, c.isRestarting = stopState{}, true
}

func (c *Checker) checkRestartFinished() *Violation {
	if c.isRestarting {
		return newViolation(UnboundedWait, `the host never reported "ready" after its restart`)
	}
	return nil
}

func (c *Checker) checkStderrDrained() *Violation {
	if c.faults.isStderrBlocked {
		return newViolation(UndrainedPipe, "the agent is blocked in a write to stderr, which the host does not read")
	}
	return nil
}

// checkOrphans fails if a process that the host started before a restart still runs beside its successor. After a
// crash the host may have no means to find that process.
func (c *Checker) checkOrphans() *Violation {
	hasOld := slices.ContainsFunc(c.processes, func(p process) bool { return p.isRetired && p.hasMessage })
	hasNew := slices.ContainsFunc(c.processes, func(p process) bool { return !p.isRetired })
	if hasOld && hasNew && !c.faults.hasEnvironmentFault && !c.hasHostCrashed {
		return newViolation(OrphanAgent, "the agent from before the host's restart is still running beside the new one")
	}
	return nil
}

// checkProcessExit fails if the host ends a healthy process while that runs a message which nobody stopped.
func (c *Checker) checkProcessExit(e ProcessEvent) *Violation {
	p := c.findProcess(e.Process)
	if e.Kind != ProcessExited || p == nil || !p.isDismissed {
		return nil
	}
	if c.hasRefusal || c.faults.hasDefect || c.isTimeoutExpired() || c.faults.has(faultCloseStdin) {
		return nil
	}
	m := c.findMessage(func(m *message) bool { return p.holdsMessage(m) && m.isUndisturbed() })
	switch {
	case m == nil:
		return nil
	case p.isSuccessor:
		return newViolation(OldProcessBleed, "the host ended a healthy new process that was running %v", m)
	case c.stop.hasSucceeded && !m.isSteer && !m.isQueued:
		return newViolation(StopWrongTurn, "the host ended the agent while it ran %v, which was sent after an earlier Stop had taken effect", m)
	}
	return nil
}

// checkInputOpen fails if the host closes the agent's input while the agent needs an answer, in either order.
func (c *Checker) checkInputOpen(observation any) (*Violation, bool) {
	var p *process
	isBlocked := false
	if e, ok := observation.(AgentEvent); ok && e.Kind == agent.Asked {
		p = c.findProcess(e.Process)
		isBlocked = p != nil && p.isInputClosed
	} else if e, ok := observation.(ProcessEvent); ok {
		p = c.findProcess(e.Process)
		isBlocked = p != nil && e.Kind == InputClosed && len(p.requests) > 0
	}
	if isBlocked && !p.isRetired && !c.stop.isPressed && !c.hasReasonToGiveUp() {
		return newViolation(EarlyStdinClose, "the host closed the agent's input while an approval request was open"), true
	}
	return nil, p != nil
}

func (c *Checker) checkResponse(observation any) (*Violation, bool) {
	if invalid, ok := observation.(InvalidResponse); ok {
		return newViolation(BadReply, "the host's response to %s violates the schema of that request", invalid.Method), true
	}
	e, ok := observation.(AgentEvent)
	return nil, ok && e.Kind == agent.Answered
}

// checkHostAlive lets a host that does not declare [driver.Recovers] exit after its agent has failed.
func (c *Checker) checkHostAlive(observation any) (*Violation, bool) {
	switch o := observation.(type) {
	case HostExited:
		mayExit := (c.hasAgentDied || c.faults.hasEnvironmentFault) && !c.policy.Has(driver.Recovers)
		if !mayExit && !c.isRestarting {
			return newViolation(HostCrashed, "the host's process ended: %s", o.Status), true
		}
	case HostStartFailed:
		isRestartFailure := len(c.messages) > 0 && len(c.faults.names) == 0 && !c.hasReasonToGiveUp()
		if isRestartFailure {
			return newViolation(ConversationLost, "the host did not reopen the chat: %s", o.Reason), true
		}
		if kind := c.faults.getFramingKind(); kind != "" {
			return newViolation(kind, "the host did not start: %s", o.Reason), true
		}
	}
	_, isDeadline := observation.(Deadline)
	return nil, isDeadline
}
