package sim

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
)

// Sample executes runCount random interleavings of w, for a world too large to search exhaustively. Equal
// seeds give equal runs. The verdict is failed or inconclusive, never passed.
//
// Each run disarms a random subset of the faults (swarm testing, Groce et al., ISSTA 2012). Every second run
// schedules by priority, with a few random priority changes (PCT, Burckhardt et al., ASPLOS 2010), which
// produces long delays that are very unlikely under uniform scheduling.
func Sample(ctx context.Context, w World, seed uint64, runCount int) Result {
	world := w.buildLayout()
	result := Result{Verdict: VerdictInconclusive, Marks: map[string]int{}}
	maxLength, run := 1, 0
	for ; run < runCount && ctx.Err() == nil; run++ {
		r := newRun(world, nil, nil)
		d := &randomScheduler{Rand: rand.New(rand.NewPCG(seed, uint64(run)))} //nolint:gosec //nolint:gosec // Runs must be reproducible from the seed.
		if run%2 == 1 {
			d.priority = map[move]float64{}
			for range 1 + d.IntN(3) {
				d.demotionSteps = append(d.demotionSteps, d.IntN(maxLength))
			}
		}
		initialFaultCount := len(r.faults)
		r.faults = slices.DeleteFunc(r.faults, func(f armedFault) bool { return f.arming == May && d.IntN(4) == 0 })
		allArmed := len(r.faults) == initialFaultCount
		steps := d.runRandomWalk(r)
		maxLength = max(maxLength, len(steps))
		result.Transitions += len(steps)
		result.TerminalStates++
		result.Complete = result.Complete || allArmed && r.isComplete()
		r.runTeardown()
		for name, n := range r.marks {
			result.Marks[name] += n
		}
		if r.failure != nil {
			r.failure.Steps = steps
			result.Verdict, result.Failure = VerdictFailed, r.failure
			return result
		}
	}
	result.Reason = fmt.Sprintf("%d random runs with seed %d found nothing", run, seed)
	return result
}

// maxRandomSteps limits the length of one random run, which may be in a cycle.
const maxRandomSteps = 2000

type randomScheduler struct {
	*rand.Rand
	priority      map[move]float64 // nil selects uniformly
	demotionSteps []int
}

func (d *randomScheduler) shouldInject(_ string, armed bool) bool { return armed && d.IntN(2) == 0 }
func (d *randomScheduler) choose(options []string) int            { return d.IntN(len(options)) }

func (d *randomScheduler) runRandomWalk(r *Run) (steps []Step) {
	moves := r.appendInputMoves(r.appendNodeMoves(nil, false))
	for r.failure == nil && len(steps) < maxRandomSteps && slices.ContainsFunc(moves, func(m move) bool { return m.kind <= moveInput }) {
		index := d.selectMove(moves, len(steps))
		if step, executed := r.applyAndRecordMove(moves[index], d); executed {
			steps = append(steps, step)
			moves = r.appendInputMoves(r.appendNodeMoves(moves[:0], false))
		} else {
			moves = slices.Delete(moves, index, index+1)
		}
	}
	return steps
}

func (d *randomScheduler) selectMove(moves []move, step int) (best int) {
	if d.priority == nil {
		return d.IntN(len(moves))
	}
	for i, m := range moves {
		if _, assigned := d.priority[m]; !assigned {
			d.priority[m] = d.Float64()
		}
		if d.priority[m] > d.priority[moves[best]] {
			best = i
		}
	}
	if slices.Contains(d.demotionSteps, step) {
		d.priority[moves[best]] = -float64(step)
	}
	return best
}
