package sim

import (
	"context"
	"slices"
)

// Shrink returns a failure of the same invariant from which no step or fault can be removed. If ctx is done
// first, Shrink returns the shortest failure found so far.
func Shrink(ctx context.Context, w World, failure *Failure) *Failure {
	s := shrinker{failure}
	for previous := (*Failure)(nil); s.Failure != previous; {
		previous = s.Failure
		for steps := range s.generateCandidates {
			if ctx.Err() != nil {
				return s.Failure
			}
			reproduced, skipped := Replay(w, steps)
			if reproduced != nil && reproduced.Invariant == s.Invariant && skipped == nil {
				s.Failure = reproduced
			}
		}
	}
	return s.Failure
}

// A shrinker holds the shortest failure found so far, which may be replaced after each candidate.
type shrinker struct{ *Failure }

// generateCandidates yields s.Steps without long ranges, then without short ranges, and then without each step's With.
func (s *shrinker) generateCandidates(yield func([]Step) bool) {
	for size := len(s.Steps); size > 0; size-- {
		for end := len(s.Steps); end >= size; end = min(end-1, len(s.Steps)) {
			if s.hasRequiredStep(s.Steps[end-size : end]) {
				continue
			}
			if !yield(slices.Delete(slices.Clone(s.Steps), end-size, end)) {
				return
			}
		}
		if size > 8 {
			size = size/2 + 1
		}
	}
	for i := len(s.Steps) - 1; i >= 0; i = min(i, len(s.Steps)) - 1 {
		if steps := slices.Clone(s.Steps); steps[i].With != nil {
			steps[i].With = nil
			if !yield(steps) {
				return
			}
		}
	}
}

// hasRequiredStep reports whether steps contains a scenario input that a failure reported by [Run.Fail] depends on.
func (s *shrinker) hasRequiredStep(steps []Step) bool {
	return s.isScenarioFailure && slices.ContainsFunc(steps, func(step Step) bool { return step.Do != nil })
}
