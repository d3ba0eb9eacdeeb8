package external

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/mailbox"
	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/language"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/sim"
)

// A LiveHost is a host with threads and timers of its own. None of its methods waits for the host.
type LiveHost interface {
	SendCommand(command driver.Command)
	// IsIdle reports whether the host and its agents can do nothing more until time passes.
	IsIdle() bool
	Close()
}

// A DurableHost is a [LiveHost] whose process can be ended and started again.
type DurableHost interface {
	// Terminate ends the host, which then emits [HostStopped]. scope is the Text of a [language.Crash].
	Terminate(cause driver.Cause, scope string, policy blackbox.Policy)
	Restart() error
}

// HostStopped reports that the host has exited after [DurableHost.Terminate].
type HostStopped struct {
	// WasKilled is true if the host did not exit at a quit, and had to be killed.
	WasKilled bool
}

// Live configures one run of a [LiveHost].
type Live struct {
	Agent *world.Agent
	Dir   ctl.Dir
	// Start starts the host. The host passes to emit each [driver.Report], [blackbox.HostExited],
	// [blackbox.HostStartFailed] and [HostStopped], and any error that invalidates the run.
	Start func(controller *ctl.Controller, emit func(any)) (LiveHost, error)
	// Capabilities are merged with the host's first [driver.Ready] report.
	Capabilities Capabilities
	Invariants   []sim.Node
	// MaxIdleTime, unless it is zero, shortens the time that an idle host may leave an obligation unmet.
	MaxIdleTime time.Duration
	// BaselineIdleTime is the idle time of the host in the baseline turn. It is added to each screening timeout.
	BaselineIdleTime time.Duration
	// Redact removes secrets from the host's text before it is stored. It may be nil.
	Redact func(string) string
	// Yield is called before a wait that needs no processor, and resume after it.
	Yield func() (resume func())
}

// ErrNeverIdle is the [Result.Err] of a run whose processes never became idle.
var ErrNeverIdle = errors.New("the host was never idle for long enough to be checked; the machine may be too slow")

// A liveRun is a [language.ExternalSystem] and its [language.Scheduler]. live_wait.go has its waits, live_observe.go
// its observations, live_agent.go its commands to the agent, and live_order.go its order blocks.
type liveRun struct {
	session
	config     Live
	result     Result
	ctx        context.Context //nolint:containedctx // It lives for one run.
	controller *ctl.Controller
	inbox      *mailbox.Box[any]
	startTime  time.Time

	host            LiveHost // nil until the first step that needs it
	isReady         bool
	isHostStopped   bool
	monitors        []sim.Node // the checker first; nil until the policy is known
	earlyEvents     []any      // the observations before that
	lastObservation time.Time
	log             language.AgentLog

	agent agentControl
	order orderState
}

// Run executes a program that has no race block, and the final checks.
func (l Live) Run(ctx context.Context, program *language.Program) Result {
	return l.execute(ctx, program, func(r *liveRun, runner *language.Runner) {
		runner.RunLive()
		if !r.isDone() {
			runner.Finish()
		}
	})
}

func (l Live) execute(ctx context.Context, program *language.Program, run func(*liveRun, *language.Runner)) Result {
	if l.Redact == nil {
		l.Redact = strings.NewReplacer().Replace
	}
	r := &liveRun{config: l, ctx: ctx, controller: ctl.NewController(l.Dir), inbox: mailbox.New[any](), startTime: time.Now()}
	r.session, r.result.Marks = session{backend: r, capabilities: l.Capabilities}, map[string]int{}
	r.controller.OwnsLaunches, r.controller.OnLaunch = true, r.initializeAgent
	var follower sync.WaitGroup
	defer follower.Wait()
	defer r.controller.Close()
	follower.Go(func() {
		for _, err := range r.controller.Follow(ctx, 0) {
			if err == nil { // processEvents reports any error.
				r.inbox.Put()
			}
		}
	})
	defer func() {
		if r.host != nil {
			r.host.Close()
		}
	}()
	r.registerPrompts(program)
	runner := program.NewExternalRunner(ctx, r)
	run(r, runner)
	if ctx.Err() != nil && r.result.Violation == nil {
		return Result{Err: context.Cause(ctx)}
	}
	r.result.Policy, r.result.TeardownSteps = r.capabilities.Policy, r.teardownSteps
	if r.monitors != nil {
		r.result.Faults = r.getChecker().InjectedFaults()
	}
	r.result.recordSkippedSteps(program, runner)
	return r.result
}

// registerPrompts gives the fake a rule for each message, so that it finds the script in a prompt that the host has
// wrapped, or joined with earlier messages.
func (r *liveRun) registerPrompts(program *language.Program) {
	var texts []string
	for _, step := range program.ListSteps() {
		if step.Kind == language.Send || step.Kind == language.Queue {
			texts = append(texts, step.Text)
		}
	}
	for _, text := range slices.Concat(texts, probeTexts) {
		if rule := (ctl.Command{Verb: ctl.Rule, Name: text, Value: text}); r.config.Agent.Program.ValidateCommand(rule) == nil {
			r.controlAgent(rule)
		}
	}
}

func (r *liveRun) BindRun(*sim.Run) language.Scheduler { return r }
func (r *liveRun) AgentLog() *language.AgentLog        { return &r.log }
func (r *liveRun) VirtualTime() time.Duration          { return time.Since(r.startTime) }
func (r *liveRun) getChecker() *blackbox.Checker       { return r.monitors[0].(*blackbox.Checker) }

// ApplyAction arms the faults that begin a scenario before it starts the host, which may launch its agent at once.
func (r *liveRun) ApplyAction(action language.Action) bool {
	if action.Kind.IsUserAction() && r.isDone() {
		return r.hasFailed()
	}
	isEarlyFault := action.Kind == language.ArmFault && action.Text != language.ExitFault
	if r.host == nil && !isEarlyFault {
		r.startHost()
	}
	if !action.Kind.IsUserAction() {
		r.order.isScreenStale = false
		r.waitUntilIdle()
	}
	if r.host == nil && isEarlyFault {
		return r.controlAgent(NewAgentCommand(action))
	}
	return r.session.ApplyAction(action)
}

func (r *liveRun) Fail(kind, format string, args ...any) {
	if !r.hasFailed() {
		r.recordViolation(kind, fmt.Sprintf(format, args...))
	}
}

// Failure is not nil once the run has a violation or an error, whose details are in r.result. After a permitted exit
// of the host it is nil, so that the remaining actions are recorded as skipped and the expectations are evaluated.
func (r *liveRun) Failure() *sim.Failure {
	if r.hasFailed() {
		return &sim.Failure{}
	}
	return nil
}

func (r *liveRun) hasFailed() bool {
	return r.result.Violation != nil || r.result.Err != nil || r.ctx.Err() != nil
}

func (r *liveRun) isDone() bool {
	return r.hasFailed() || r.monitors != nil && r.getChecker().HasHostExited()
}

func (r *liveRun) sendCommand(command driver.Command) {
	if command.Op == driver.Restart {
		r.refreshScreen()
	}
	r.trace(describeCommand(command))
	r.observe(command)
	r.host.SendCommand(command)
	if command.Op == driver.Restart {
		r.waitUntilReady()
	}
}

func (r *liveRun) terminateHost(cause driver.Cause, scope string) {
	r.refreshScreen()
	r.trace(TraceEntry{From: UserName, To: world.Host, Name: strings.TrimSpace(string(cause) + " " + scope)})
	r.observe(blackbox.HostTerminated{Cause: cause})
	r.host.(DurableHost).Terminate(cause, scope, r.capabilities.Policy)
	r.withAgentRunning(func() { r.pollUntil(func() bool { return r.isHostStopped }, 4*r.capabilities.MaxIdleTime()) })
}

func (r *liveRun) startHost() {
	switch {
	case r.isDone():
	case r.host == nil:
		r.host, r.result.Err = r.config.Start(r.controller, func(event any) { r.inbox.Put(event) })
		if r.result.Err != nil {
			r.host = nil
		}
		r.waitUntilReady()
		r.result.IdleTime = 0
	case r.isHostStopped:
		r.waitUntilIdle()
		r.isHostStopped, r.result.Err = false, r.host.(DurableHost).Restart()
		r.waitUntilReady()
	}
}

// minStartTimeout is the least time that an idle host has to become ready.
const minStartTimeout = 10 * time.Second

func (r *liveRun) waitUntilReady() {
	r.isReady, r.order.isScreenStale = false, false
	timeout := max(minStartTimeout, r.capabilities.MaxIdleTime())
	r.withAgentRunning(func() {
		r.pollUntil(func() bool { return r.isReady }, timeout)
		r.waitUntilIdle() // The host reports the reopened chat after it is ready.
	})
	if !r.isReady && !r.isDone() {
		r.handleStartFailure(fmt.Sprintf("it was idle for %v without reporting \"ready\"; does it flush its stdout?", timeout))
	}
}

// handleStartFailure makes the run an error, unless the checker attributes the failure to the host or to a fault.
func (r *liveRun) handleStartFailure(reason string) {
	if r.monitors == nil {
		r.createMonitors(driver.Report{})
	}
	reason = r.config.Redact(reason)
	r.observe(blackbox.HostStartFailed{Reason: reason})
	if !r.isDone() {
		r.result.Err = fmt.Errorf("the host did not start: %s", reason)
	}
}
