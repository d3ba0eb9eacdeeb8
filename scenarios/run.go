package scenarios

import (
	"cmp"
	"context"

	"github.com/agentsim/agentsim/scenarios/internal/language"
	"github.com/agentsim/agentsim/sim"
)

// Run executes s once, checking every invariant and expectation. The threads of a race block run sequentially,
// and the world runs to quiescence after each step. If that leaves a step disabled, they run without
// those pauses. The result is inconclusive if ctx is done, or if an action in a block is never enabled.
func Run(ctx context.Context, s *Scenario, opts Options) (Result, error) {
	b, err := opts.resolveBug()
	if err != nil {
		return Result{}, err
	}
	program := s.program()
	runner := program.NewRunner(ctx)
	if opts.Update {
		runner.EnableUpdates()
	}
	runner.RunOnce(b, opts.buildWatcher())
	result := Result{Name: s.Name, Verdict: sim.VerdictPassed, Screens: captureScreens(runner)}
	runner.Finish()
	result.Marks, result.Notes = runner.Marks(), runner.Warnings
	language.ExtractInjectedFaults(result.Marks)
	skipped := runner.ListSkippedActions()

	switch failure := cmp.Or(runner.Failure(), program.CheckExpectedMarks(runner.Marks())); {
	case runner.ScenarioError != nil:
		return Result{}, runner.ScenarioError
	case ctx.Err() != nil && runner.Failure() == nil:
		result.Verdict, result.Reason = sim.VerdictInconclusive, reasonInterrupted
	case failure != nil:
		v := newViolation(s.Name, failure, opts.Bug)
		v.Scenario, v.Steps, v.Screens = program.Path(), runner.ExecutedSteps, captureScreens(runner)
		result.Verdict, result.Violation = sim.VerdictFailed, v
	case len(skipped) > 0:
		result.Verdict, result.Reason = sim.VerdictInconclusive, program.DescribeStep(skipped[0])+" was never enabled"
	default:
		result.Updated, err = runner.WriteUpdates()
	}
	return result, err
}

func captureScreens(runner *language.Runner) (all []Screen) {
	for _, name := range runner.ClientNames() {
		all = append(all, Screen{Client: name, Lines: runner.Screen(name).Lines(false)})
	}
	return all
}
