// Package blackbox checks a host whose internals are not visible. It compares what the host reports with the
// user's actions and the agent's own log, and never calls the host.
//
// message.go, process.go and screen.go record the observations. rules.go is the table of rules, and each other
// file implements one family of them.
//
// A report, or a process's exit, may be observed late. A rule therefore fails immediately only where no such delay
// could explain the observation. Every other rule is an obligation, which fails if it is unmet at a [Deadline].
package blackbox

import (
	"cmp"
	"slices"
	"time"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/sim"
)

// A Checker is a [sim.Node] that receives observations, and fails with the kind of the first violation.
type Checker struct {
	policy  Policy
	phase   Phase
	sources sourceSet

	messages        []message
	history         []historyEntry
	subagentReplies []string
	processes       []process // the running ones
	conversation    conversation
	screens         [2]screen // by device
	stop            stopState
	answers         answerCounts
	interruptions   []interruption
	continuation    continuation
	faults          faultState

	waitTime       time.Duration // since the host last had no open message, up to its timeout
	hasTimedOut    bool          // waitTime has reached the timeout at some point
	isRestarting   bool          // the host was sent a quit command or killed, and is not ready yet
	isHostExited   bool
	hasAgentDied   bool // a process has ended that the host did not end
	isReplaced     bool // a process that had received a message has exited, or its termination was requested
	hasRefusal     bool // the agent has refused a request
	hasOwnTurn     bool // the agent has run a turn that no message started
	hasHostCrashed bool
}

// New returns a checker for a host with policy.
func New(policy Policy) *Checker { return &Checker{policy: policy} }

// Handle implements [sim.Node]. It marks each injected fault, and each evaluated rule, by name.
func (c *Checker) Handle(ctx *sim.Context, observation any) {
	var violation *Violation
	switch o := observation.(type) {
	case FaultInjected:
		ctx.Mark(o.Name)
	case Deadline:
		violation = c.findPendingViolation(ctx.Mark)
	case AgentEvent:
		if c.isAuxiliary(o) {
			return
		}
	}
	for i := range rules {
		if r := &rules[i]; violation == nil && r.onObservation != nil && r.isEnabled(c) {
			var isEvaluated bool
			if violation, isEvaluated = r.onObservation(c, observation); isEvaluated {
				ctx.Mark(r.name)
			}
		}
	}
	c.record(observation)
	if violation != nil {
		ctx.Fail(cmp.Or(c.faults.getFramingKind(), violation.Kind), "%s", violation.Message)
	}
}

// PendingViolation returns the violation that a [Deadline] would report now, or nil.
func (c *Checker) PendingViolation() *Violation { return c.findPendingViolation(func(string) {}) }

func (c *Checker) findPendingViolation(markEvaluated func(name string)) *Violation {
	if c.isHostExited || c.hasLinkFault() { // A disconnected client cannot show the host's state.
		return nil
	}
	for i := range rules {
		if r := &rules[i]; r.isDue(c) {
			markEvaluated(r.name)
			if violation := r.atDeadline(c); violation != nil {
				return violation
			}
		}
	}
	return nil
}

func (c *Checker) record(observation any) {
	switch o := observation.(type) {
	case driver.Command:
		c.recordCommand(o)
	case driver.Report:
		c.recordReport(o)
	case AgentEvent:
		c.recordAgentEvent(o)
	case ProcessEvent:
		c.recordProcessEvent(o)
	case FaultInjected:
		c.faults.record(o)
		c.hasAgentDied = c.hasAgentDied || o.Name == faultCloseStdin
	case HostTerminated:
		c.recordTermination(o.Cause)
	case HostExited:
		c.isHostExited = !c.isRestarting
	case HostStartFailed:
		c.isHostExited = c.hasReasonToGiveUp() || len(c.faults.names) > 0
	case TimeElapsed:
		c.recordTime(time.Duration(o))
	case Phase:
		c.phase = o
	}
}

func (c *Checker) recordCommand(command driver.Command) {
	switch command.Op {
	case driver.Send, driver.Steer:
		c.recordSend(command)
	case driver.Stop:
		c.recordStop()
	case driver.Answer:
		c.recordAnswer(command)
	case driver.Restart:
		c.recordTermination(driver.CauseQuit)
	case driver.Withdraw:
		if m := c.findByID(command.ID); m != nil {
			m.isWithdrawn = true
		}
	case driver.Retry:
		c.recordRetry(command.ID)
	case driver.Continue:
		c.continuation.isRequested = true
	case driver.Link:
		c.recordLink(command)
	}
}

func (c *Checker) recordTime(elapsed time.Duration) {
	isWaitingForUser := c.policy.Has(driver.Approvals) && c.findUserRequest() != "" && !c.IsStopping()
	if isWaitingForUser || !c.IsBusy() {
		return
	}
	timeout := c.policy.MinTimeout()
	c.waitTime = min(c.waitTime+elapsed, timeout)
	c.hasTimedOut = c.hasTimedOut || c.isTimeoutExpired()
	if c.stop.isPressed {
		c.stop.waitTime = min(c.stop.waitTime+elapsed, timeout)
	}
}

// isTimeoutExpired reports whether the host may have given up on its open messages by now.
func (c *Checker) isTimeoutExpired() bool { return c.waitTime >= c.policy.MinTimeout() }

// isAgentUnhealthy reports whether the agent or its process has done what a healthy one does not.
func (c *Checker) isAgentUnhealthy() bool {
	return c.faults.hasDefect || c.faults.hasEnvironmentFault || c.hasAgentDied
}

func (c *Checker) hasReasonToGiveUp() bool { return c.isAgentUnhealthy() || c.isTimeoutExpired() }

// The faults that rules refer to by name.
const (
	faultStderrFlood     = "stderr-flood"
	faultLinger          = "linger-after-signal"
	faultCloseStdin      = "close-stdin"       // no Stop can reach the agent
	faultLateAbortResult = "late-abort-result" // the end of a stopped turn waits for the host's next message
	faultExit            = "exit"
)

// framingKinds has the faults that change the form of frames but not their meaning. A violation under such a fault is
// reported as this kind, which names its cause.
var framingKinds = map[string]string{
	"huge-line": BrokenFraming, "unicode-line-separators": BrokenFraming, "split-writes": BrokenFraming,
	"unfamiliar-event": BrittleParser, "stdout-noise": BrittleParser,
}

// A faultState summarizes the faults that have been injected.
type faultState struct {
	names               []string
	hasDefect           bool
	hasEnvironmentFault bool
	hasHadLinkFault     bool
	isStderrBlocked     bool
}

func (f *faultState) record(fault FaultInjected) {
	if !f.has(fault.Name) {
		f.names = append(f.names, fault.Name)
	}
	switch {
	case fault.Name == faultStderrFlood:
		f.isStderrBlocked = true
	case framingKinds[fault.Name] != "":
	case fault.Kind == agent.Defect:
		f.hasDefect = true
	case fault.Kind == agent.Environment:
		f.hasEnvironmentFault = true
	}
}

func (f *faultState) has(name string) bool { return slices.Contains(f.names, name) }

// getFramingKind returns the entry in framingKinds of the first injected fault that has one, or "".
func (f *faultState) getFramingKind() string {
	for _, name := range f.names {
		if kind := framingKinds[name]; kind != "" {
			return kind
		}
	}
	return ""
}
