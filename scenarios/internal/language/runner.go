package language

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/sim"
)

// A Runner executes a program: once, or repeatedly during a search.
type Runner struct {
	// Chat is the run of the built-in host. Its Run is nil for an [ExternalSystem] that is not simulated.
	world.Chat
	// SkippedSteps lists the steps that were never enabled.
	SkippedSteps []Step
	// ExecutedSteps lists the executed statements with their virtual times. Only [Runner.RunOnce] fills it.
	ExecutedSteps []string
	// Warnings describe statements that could not be executed as written.
	Warnings []string
	// ScenarioError is the first error in the scenario's source that is detectable only at run time.
	ScenarioError error

	program          *Program
	external         ExternalSystem // nil for the built-in host
	scheduler        Scheduler
	logMonitorIndex  int
	isEager          bool            // RunOnce does not wait for quiescence between the steps of the race
	ctx              context.Context //nolint:containedctx // A Runner lives for one run or search.
	singleRun        bool
	watch            func(event any)      // may be nil
	pendingStatement *Statement           // sent to watch just before the next event
	updates          map[int]screenUpdate // keyed by line number; nil unless EnableUpdates was called
}

// Events that a Runner sends to its watcher, in addition to the simulation's.
type (
	// A Statement is a line of the scenario that is about to take effect.
	Statement struct {
		Line int
		Text string
	}
	// Ending marks the end of the scenario's steps and the start of the final checks.
	Ending struct{}
)

// NewRunner returns a runner for p. The runner skips the remaining steps once ctx is done.
func (p *Program) NewRunner(ctx context.Context) *Runner {
	config := p.Config
	return &Runner{Config: &config, program: p, ctx: ctx}
}

// NewExternalRunner returns a runner that executes p on system.
func (p *Program) NewExternalRunner(ctx context.Context, system ExternalSystem) *Runner {
	runner := p.NewRunner(ctx)
	runner.external = system
	return runner
}

// UsesAgentLog reports whether the program asserts on the agent's log.
func (p *Program) UsesAgentLog() bool { return p.usesAgentLog }

// NeedsLogMonitor reports whether the program arms a fault, or asserts on the agent's log.
func (p *Program) NeedsLogMonitor() bool {
	return p.usesAgentLog || len(p.ListUninjectedFaults(nil)) > 0
}

func (runner *Runner) bindRun(r *sim.Run) {
	runner.Run, runner.scheduler = r, r
	if runner.external != nil {
		runner.scheduler = runner.external.BindRun(r)
	}
}

// BuildSearchWorld returns the world of the built-in host with bug b enabled, after [Runner.AddSteps].
func (runner *Runner) BuildSearchWorld(b bug.Switch, hasLogMonitor bool) sim.World {
	w := runner.BuildWorld(b)
	if runner.program.HasFind() {
		w.Monitors = append(w.Monitors, &symptomMonitor{client: runner.program.symptom.client, conditions: runner.program.symptom.conditions})
	}
	return runner.AddSteps(w, hasLogMonitor)
}

// AddSteps returns w for [sim.Search]. Its setup runs the steps before the race block, its threads are that block,
// and its teardown runs the remaining steps and the final checks. Without hasLogMonitor, the marks name no faults
// and the program must not assert on the agent's log.
func (runner *Runner) AddSteps(w sim.World, hasLogMonitor bool) sim.World {
	if hasLogMonitor {
		runner.logMonitorIndex = len(w.Monitors)
		runner.program.addLogMonitor(&w)
	}
	before, race, after := runner.program.splitAtRace()
	for _, thread := range race {
		var steps []sim.Step
		for _, s := range thread {
			steps = append(steps, runner.bindStep(s))
		}
		w.Scenario = append(w.Scenario, steps)
	}
	if len(after) == 0 {
		w.TeardownKey = "closing checks"
	}
	w.Setup = func(r *sim.Run) { runner.runSteps(r, before) }
	w.Teardown = func(r *sim.Run) {
		runner.runSteps(r, after)
		runner.Finish()
	}
	return w
}

func (p *Program) splitAtRace() (before []step, race [][]step, after []step) {
	if !p.HasRace() {
		return p.steps, nil, nil
	}
	return p.steps[:p.raceIndex], p.steps[p.raceIndex].threads, p.steps[p.raceIndex+1:]
}

// RunOnce executes the program's steps on the built-in host in one ordering, checking every frame. watch may be nil.
func (runner *Runner) RunOnce(b bug.Switch, watch func(event any)) {
	if runner.program.HasRace() {
		dryRun := runner.program.NewRunner(runner.ctx)
		dryRun.RunSimulation(dryRun.BuildSearchWorld(b, true), nil)
		runner.isEager = dryRun.SkippedSteps != nil
	}
	runner.Watched = true
	runner.RunSimulation(runner.BuildSearchWorld(b, true), watch)
	runner.warnUnusedStatements()
}

// RunSimulation executes the program's steps once in w, which [Runner.AddSteps] returned. watch may be nil.
func (runner *Runner) RunSimulation(w sim.World, watch func(event any)) {
	runner.singleRun, runner.watch = true, watch
	if watch != nil {
		watch = runner.emitEvent
	}
	r := sim.NewRun(w, watch)
	_, race, after := runner.program.splitAtRace()
	runner.runRaceOnce(race)
	runner.runSteps(r, after)
}

// RunLive executes a program that has no race block on an [ExternalSystem] that is not simulated.
func (runner *Runner) RunLive() { runner.runSteps(nil, runner.program.steps) }

func (runner *Runner) warnUnusedStatements() {
	for _, s := range runner.program.steps {
		switch {
		case runner.Failure() != nil:
		case s.hasPattern("NODE fault") && s.Keyword(3) != "always" && runner.IsArmed(s.Keyword(0), s.Keyword(2)):
			runner.addWarning(s, s.Keyword(2)+" was armed but never injected")
		case s.Keyword(0) == "find":
			runner.addWarning(s, "this ordering does not match the find statements; a sweep tries the others")
			return
		}
	}
}

// Finish runs the final checks, unless the run has already failed or been interrupted.
func (runner *Runner) Finish() {
	if runner.scheduler.Failure() != nil || runner.ctx.Err() != nil {
		return
	}
	runner.emitEvent(Ending{})
	if runner.external != nil {
		runner.external.RunFinalChecks()
		return
	}
	if runner.program.HasFind() {
		runner.Observe(Ending{})
	}
	runner.RunFinalChecks()
}

// runSteps executes steps, and runs r until quiescent before the first step and after each.
func (runner *Runner) runSteps(r *sim.Run, steps []step) {
	runner.bindRun(r)
	scheduler := runner.scheduler
	scheduler.RunUntilIdle()
	for ; len(steps) > 0 && scheduler.Failure() == nil && runner.ctx.Err() == nil; steps = steps[1:] {
		switch s := steps[0]; {
		case s.threads != nil:
			runner.runOrderBlock(s)
		case s.execute == nil || runner.tryStep(s):
		case runner.external != nil: // Whether a step is enabled there depends on the host's policies.
			runner.recordSkippedStep(s)
		default:
			scheduler.Fail(Expectation, "%s: %s is not enabled", runner.program.formatLocation(s.Line), truncateText(s.String()))
		}
		scheduler.RunUntilIdle()
	}
}

// runRaceOnce executes one ordering of threads, always choosing the first thread whose next step is enabled.
func (runner *Runner) runRaceOnce(threads [][]step) {
	threads = slices.Clone(threads)
	executeNext := func(execute func(step) bool) bool {
		index := slices.IndexFunc(threads, func(thread []step) bool { return len(thread) > 0 && execute(thread[0]) })
		if index >= 0 {
			threads[index] = threads[index][1:]
		}
		return index >= 0
	}
	waitAndExecute := func(s step) bool { return runner.scheduler.ReplayStep(runner.bindStep(s)).Executed }
	for runner.Failure() == nil && (executeNext(runner.tryStep) || runner.isEager && executeNext(waitAndExecute)) {
		if !runner.isEager {
			runner.scheduler.RunUntilIdle()
		}
	}
	for _, thread := range threads {
		if len(thread) > 0 && runner.Failure() == nil {
			runner.recordSkippedStep(thread[0])
			runner.addWarning(thread[0], truncateText(thread[0].String())+" is not enabled in this ordering; a sweep tries the others")
		}
	}
}

func (runner *Runner) recordSkippedStep(s step) {
	if !slices.ContainsFunc(runner.SkippedSteps, func(other Step) bool { return other.Line == s.Line }) {
		runner.SkippedSteps = append(runner.SkippedSteps, s.export())
	}
}

// ListSkippedActions returns the SkippedSteps that are not node steps. A replay may skip only node steps, which a
// fix can remove.
func (runner *Runner) ListSkippedActions() []Step {
	return slices.DeleteFunc(slices.Clone(runner.SkippedSteps), func(s Step) bool { return s.Kind == NodeStep })
}

// DescribeStep returns the location and text of s.
func (p *Program) DescribeStep(s Step) string {
	return p.formatLocation(s.Line) + ": " + truncateText(s.Name)
}

func (runner *Runner) tryStep(s step) bool {
	attempt := runner.scheduler.TryStep(runner.bindStep(s))
	runner.reportUnusedOptions(s, attempt)
	return attempt.Executed
}

func (runner *Runner) bindStep(s step) sim.Step {
	bound := s.toSimStep()
	if s.execute != nil {
		bound.Do = func(r *sim.Run) bool {
			runner.bindRun(r)
			if runner.singleRun {
				return runner.executeAndTrace(s)
			}
			return s.execute(runner)
		}
	}
	return bound
}

func (s step) toSimStep() sim.Step { return sim.Step{Name: s.String(), With: s.With} }

// executeAndTrace executes s. If s is enabled, the watcher receives its Statement before any event that s causes.
func (runner *Runner) executeAndTrace(s step) bool {
	startTime := runner.scheduler.VirtualTime()
	runner.pendingStatement = &Statement{Line: s.Line, Text: s.toSimStep().String()}
	executed := s.execute(runner)
	if executed {
		runner.flushStatement()
		runner.logStep(s, startTime)
	}
	runner.pendingStatement = nil
	return executed
}

func (runner *Runner) emitEvent(event any) {
	runner.flushStatement()
	if runner.watch != nil {
		runner.watch(event)
	}
}

func (runner *Runner) flushStatement() {
	if runner.pendingStatement != nil && runner.watch != nil {
		runner.watch(*runner.pendingStatement)
	}
	runner.pendingStatement = nil
}

func (runner *Runner) logStep(s step, startTime time.Duration) {
	if runner.singleRun && s.Keyword(0) != "expect" {
		runner.ExecutedSteps = append(runner.ExecutedSteps, fmt.Sprintf("%6s  %s", startTime, s.toSimStep()))
	}
}

const maxWarnings = 20

func (runner *Runner) addWarning(s step, text string) {
	// A search executes each statement many times, so duplicates are dropped.
	warning := runner.program.formatLocation(s.Line) + ": " + text
	if len(runner.Warnings) < maxWarnings && !slices.Contains(runner.Warnings, warning) {
		runner.Warnings = append(runner.Warnings, warning)
	}
}
