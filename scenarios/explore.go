package scenarios

import (
	"cmp"
	"context"
	"strings"

	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/scenarios/internal/language"
	"github.com/agentsim/agentsim/sim"
)

// Default state limits for one cell. A search for find statements stores full states, so its limit is lower.
const (
	defaultMaxStates = 20_000_000
	findMaxStates    = 1_000_000
)

// An explorer sweeps cells sequentially, and shares a cache of node steps between them.
type explorer struct {
	opts   Options
	bug    bug.Switch
	caches map[bool]*sim.Cache // keyed by Config.Watched, because a cache is valid for only one Translate function
}

func newExplorer(opts Options, b bug.Switch) *explorer {
	return &explorer{opts: opts, bug: b, caches: map[bool]*sim.Cache{false: {}, true: {}}}
}

func (e *explorer) exploreCell(ctx context.Context, s *Scenario) (Result, error) {
	program := s.program()
	runner := program.NewRunner(ctx)
	isMatrixCell := s.Axes != nil // Such a cell may cross its actions with a fault that does not apply to them.
	hasLogMonitor := !isMatrixCell && program.NeedsLogMonitor()
	cache := e.caches[program.Watched]
	if hasLogMonitor {
		cache = nil
	}
	searchResult, sampled := e.searchOrderings(ctx, program, cache, runner.BuildSearchWorld(e.bug, hasLogMonitor))
	uninjected := program.ListUninjectedFaults(language.ExtractInjectedFaults(searchResult.Marks))
	result := Result{
		Name: s.Name, Axes: s.Axes, Verdict: searchResult.Verdict, Reason: searchResult.Reason,
		States: searchResult.States, Counts: searchResult.Complete, Marks: searchResult.Marks, Sampled: sampled,
	}
	switch missingMark := program.CheckExpectedMarks(searchResult.Marks); {
	case ctx.Err() != nil: // The runner may have skipped steps, so the verdict is invalid.
		result.Verdict, result.Reason = sim.VerdictInconclusive, reasonInterrupted
	case searchResult.Verdict == sim.VerdictFailed:
		result.Violation = e.buildViolation(ctx, s.Name, program, searchResult.Failure)
	case searchResult.Verdict == sim.VerdictInconclusive:
	case missingMark != nil:
		result.Verdict, result.Violation = sim.VerdictFailed, newViolation(s.Name, missingMark, e.opts.Bug)
		result.Violation.Text = program.String()
	case !isMatrixCell && len(runner.SkippedSteps) > 0:
		result.Verdict, result.Reason = sim.VerdictInconclusive, program.DescribeStep(runner.SkippedSteps[0])+" was never enabled"
	case !isMatrixCell && searchResult.Complete && len(uninjected) > 0:
		result.Verdict, result.Reason = sim.VerdictInconclusive, program.DescribeStep(uninjected[0])+": no ordering injected the fault"
	case !isMatrixCell && !searchResult.Complete:
		result.Verdict, result.Reason = sim.VerdictInconclusive, "no ordering executed every step and injected every fault"
	default:
		result.Notes = runner.Warnings
		if !program.HasRace() {
			result.Notes = append(result.Notes, s.Name+" has no race block, so only one ordering was run")
		}
		if program.HasFind() {
			result.Notes = append(result.Notes, "no ordering of "+s.Name+" matches its find statements")
		}
	}
	return result, runner.ScenarioError
}

// searchOrderings explores every ordering of w. If it reaches a limit, it then tries Options.Samples random orderings.
func (e *explorer) searchOrderings(ctx context.Context, program *language.Program, cache *sim.Cache, w sim.World) (searchResult sim.Result, sampled bool) {
	opts := sim.Options{Cache: cache, MaxMemory: e.opts.MaxMemory, MaxStates: cmp.Or(e.opts.MaxStates, defaultMaxStates)}
	if program.HasFind() {
		opts.Shortest, opts.MaxStates = true, cmp.Or(e.opts.MaxStates, findMaxStates)
	}
	searchResult = sim.Search(ctx, w, opts)
	if searchResult.Verdict != sim.VerdictInconclusive || e.opts.Samples == 0 || ctx.Err() != nil {
		return searchResult, false
	}
	sample := sim.Sample(ctx, w, 1, e.opts.Samples)
	searchResult.Verdict, searchResult.Failure, searchResult.Complete = sample.Verdict, sample.Failure, searchResult.Complete || sample.Complete
	searchResult.Reason += "; " + sample.Reason
	if sample.Failure != nil {
		searchResult.Reason = ""
	}
	return searchResult, true
}

// buildViolation shrinks failure, formats it as a scenario and replays that scenario, so that the report matches
// the saved file. Shrinking stops when ctx is done.
func (e *explorer) buildViolation(ctx context.Context, cell string, program *language.Program, failure *sim.Failure) *Violation {
	uncancelableCtx := context.WithoutCancel(ctx)
	failure = sim.Shrink(ctx, program.NewRunner(uncancelableCtx).BuildSearchWorld(e.bug, program.NeedsLogMonitor()), failure)
	v := newViolation(cell, failure, e.opts.Bug)
	summary, _, _ := strings.Cut(v.Message, "\n")
	v.Text = language.FormatComment(v.Invariant+": "+summary) + language.FormatComment("Found by sweeping "+cell+".") + program.FormatWithOrder(failure.Steps)
	for _, step := range failure.Steps {
		v.Steps = append(v.Steps, step.String())
	}
	if replayScenario, err := Parse(cell, strings.NewReader(v.Text)); err == nil {
		if replay, _ := Run(uncancelableCtx, replayScenario, Options{Bug: e.opts.Bug}); replay.Violation != nil {
			v.Steps, v.Screens = replay.Violation.Steps, replay.Violation.Screens
			return v
		}
	}
	v.Message += "\nThe saved scenario does not reproduce this violation; only a sweep does."
	return v
}
