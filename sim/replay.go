package sim

import (
	"slices"
	"strings"
)

// maxReplayTimeouts limits the timers that may fire while a replay waits for one step to become enabled.
const maxReplayTimeouts = 32

// A StepResult is the result of an attempt to execute a named step.
type StepResult struct {
	Executed bool
	// UnusedChoices lists the entries of Step.With that no node queried.
	UnusedChoices []string
	// Alternatives lists the valid names: the enabled steps or, if UnusedChoices is not empty, the faults and
	// options that were queried.
	Alternatives []string
}

// ReplayStep executes step. Until step is enabled, it executes default moves and fires timers, so a list of
// steps needs to contain only the deviations from the default order.
func (r *Run) ReplayStep(step Step) StepResult {
	var enabled []string
	for steps, timeouts := 0, 0; r.failure == nil && steps < maxStepsUntilIdle; steps++ {
		result := r.TryStep(step)
		enabled = append(enabled, result.Alternatives...)
		switch {
		case result.Executed:
			return result
		case r.applyDefaultMove():
		case len(r.timers) > 0 && timeouts < maxReplayTimeouts:
			timeouts++
			r.applyObservedMove(move{kind: moveTimeout})
		default:
			return StepResult{Alternatives: enabled}
		}
	}
	return StepResult{Executed: r.failure != nil}
}

// TryStep executes step if it is currently enabled.
func (r *Run) TryStep(step Step) (result StepResult) {
	defer func(previous chooser) { r.chooser = previous }(r.chooser)
	choices := replayChooser{queried: occurrences{}, choices: step.With}
	r.chooser = choices
	if step.Do != nil {
		return choices.buildResult(step.Do(r))
	}
	for _, m := range r.appendNodeMoves(nil, true) {
		name := r.describeMove(m).Name
		if strings.EqualFold(name, step.Name) || r.hasAlias(m, step.Name) {
			return choices.buildResult(r.applyObservedMove(m))
		}
		result.Alternatives = append(result.Alternatives, name)
	}
	return result
}

// hasAlias reports whether m delivers a message that name refers to by one of [World.ListAliases].
func (r *Run) hasAlias(m move, name string) bool {
	if m.kind != moveDelivery || r.world.ListAliases == nil {
		return false
	}
	link := r.world.Links[m.index]
	return slices.ContainsFunc(r.world.ListAliases(r.queues[m.index].messages[0].value), func(alias string) bool {
		return strings.EqualFold(link.To+" gets "+alias+" from "+link.From, name)
	})
}

// ListEnabledSteps returns the names of the node steps that are currently enabled.
func (r *Run) ListEnabledSteps() (names []string) {
	for _, m := range r.appendNodeMoves(nil, false) {
		names = append(names, r.describeMove(m).Name)
	}
	return names
}

// Replay runs w.Setup, steps and w.Teardown. It returns the failure, if any, and the steps that never became
// enabled.
func Replay(w World, steps []Step) (failure *Failure, skipped []Step) {
	r := NewRun(w, nil)
	for i, step := range steps {
		if r.failure != nil {
			steps = steps[:i]
			break
		}
		if !r.ReplayStep(step).Executed {
			skipped = append(skipped, step)
		}
	}
	r.runTeardown()
	if r.failure != nil {
		r.failure.Steps = steps
	}
	return r.failure, skipped
}

func (r *Run) runTeardown() {
	if r.failure == nil && r.world.Teardown != nil {
		r.chooser = defaultChooser{}
		r.world.Teardown(r)
	}
}
