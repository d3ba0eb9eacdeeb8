package conform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/agentsim/agentsim/internal/fake"
	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/recording"
)

// A Replayer replays recordings against a fake. The running executable is launched as the fake, so it must
// call [fake.Program.MainIfInstalled].
type Replayer struct {
	Program fake.Program
	Version string // the fake's profile; if empty, the version in the recording, or else the default
	Strict  bool   // also require every field of the real agent's frames, with the same type
}

// A Difference is one mismatch between the fake and the real agent.
type Difference struct {
	Line int // line number in the recording
	Text string
}

// A Result is the comparison of the fake with one recording, in the ordering that matched best.
type Result struct {
	Differences []Difference
	// Deviations are the non-default moves, healthy faults and options that this ordering required.
	Deviations []string
	Transcript []string // the fake's input and output
}

// A plan lists the deviations from the default ordering, sorted by decision index.
type plan []deviation

type deviation struct {
	decisionIndex int
	move          move
	// setup injects a healthy fault or selects an option immediately before move.
	setup ctl.Command
}

// A move is the outcome of a decision: the fake reads its next input, or executes an action.
type move struct {
	action int // 1-based action number, or 0 to read an input
	name   string
}

// A decision is a branch point of a replay, with the alternatives that were not chosen.
type decision struct{ alternatives []deviation }

const (
	// maxReplays limits the search for an ordering that matches a recording.
	maxReplays = 120
	// maxBacktrack is the number of decisions before a difference that the search varies.
	maxBacktrack = 8
	// maxDecisions ends a replay in which the fake executes actions indefinitely without output.
	maxDecisions = 100_000
)

// Replay sends the inputs in entries to the fake, each at the frame where the real agent received it. If the
// fake's default ordering does not match, Replay searches the other orderings of a healthy agent.
func (rp *Replayer) Replay(ctx context.Context, entries []recording.Entry) (Result, error) {
	if !slices.ContainsFunc(entries, func(e recording.Entry) bool { return e.Note().Event == recording.Spawn }) {
		return Result{}, errors.New("the recording has no spawn entry")
	}
	if rp.Version == "" {
		rp = &Replayer{Program: rp.Program, Strict: rp.Strict, Version: findRecordedVersion(entries, rp.Program.Versions)}
	}
	type candidate struct {
		plan   plan
		parent *attempt
	}
	var best *attempt
	frontier := []candidate{{}}
	for replayCount := 0; replayCount < maxReplays && len(frontier) > 0 && (best == nil || best.differences != nil); replayCount++ {
		a, err := rp.replayPlan(ctx, entries, frontier[0].plan)
		if err != nil {
			return Result{}, err
		}
		if best == nil || compareAttempts(&a, best) < 0 {
			best = &a
		}
		frontier = frontier[1:]
		for _, next := range a.extendPlan(a.progress > len(entries)) {
			frontier = append(frontier, candidate{plan: next, parent: &a})
		}
		slices.SortStableFunc(frontier, func(a, b candidate) int { return compareAttempts(a.parent, b.parent) })
	}
	result := Result{Differences: best.differences, Transcript: best.transcript}
	for _, d := range best.plan {
		result.Deviations = append(result.Deviations, cmp.Or(d.setup.Name, d.move.name))
	}
	return result, nil
}

func compareAttempts(a, b *attempt) int {
	return cmp.Or(cmp.Compare(b.progress, a.progress), cmp.Compare(len(a.differences), len(b.differences)), cmp.Compare(len(a.plan), len(b.plan)))
}

// extendPlan returns the plans that add one deviation to a.plan shortly before the mismatch, latest decision first.
func (a *attempt) extendPlan(finished bool) (plans []plan) {
	mismatchIndex, earliest := len(a.decisions), 0
	if finished {
		mismatchIndex = a.firstMismatchIndex
	}
	if len(a.plan) > 0 {
		earliest = a.plan[len(a.plan)-1].decisionIndex + 1
	}
	for i := mismatchIndex - 1; i >= max(earliest, mismatchIndex-maxBacktrack); i-- {
		for _, alternative := range a.decisions[i].alternatives {
			plans = append(plans, append(slices.Clip(a.plan), alternative))
		}
	}
	return plans
}

// listMoves returns the enabled moves, the default first, and reports whether there is a default. A timer
// fires early only if needsFrame is true and no other move can produce the frame.
func (r *replay) listMoves(needsFrame bool) (moves []move, hasDefault bool) {
	var input, actions, timers, rare []move
	for i, action := range r.getLatestFake().status.Actions {
		m := move{action: i + 1, name: action.Name}
		switch {
		case action.Rare:
			rare = append(rare, m)
		case action.Timer:
			timers = append(timers, m)
		default:
			actions = append(actions, m)
		}
	}
	sortBySource(actions, r.expectedFrame)
	if len(r.pendingInputs) == 0 {
		return slices.Concat(actions, timers, rare), len(actions)+len(timers) > 0
	}
	input = []move{{name: fmt.Sprintf("reads line %d first", r.pendingInputs[0].Line)}}
	switch next := r.pendingInputs[0]; {
	case next.afterIdle && len(actions) > 0:
		return slices.Concat(actions, timers, rare), true
	case next.isKill() && needsFrame:
		return slices.Concat(actions, timers, input, rare), true
	}
	return slices.Concat(input, actions, timers, rare), true
}

// advanceOneMove makes one decision, and reports whether a move was executed.
func (r *replay) advanceOneMove(ctx context.Context, needsFrame bool) (bool, error) {
	child, index := r.getLatestFake(), len(r.decisions)
	if index == maxDecisions {
		return false, fmt.Errorf("the replay exceeded its limit of %d decisions", maxDecisions)
	}
	moves, hasDefault := r.listMoves(needsFrame)
	planIndex := slices.IndexFunc(r.plan, func(d deviation) bool { return d.decisionIndex == index })
	if !hasDefault && planIndex < 0 && len(r.armedFaults) > 0 {
		// Release the output that a fault delays only when no default move is enabled.
		fault := r.armedFaults[0]
		r.armedFaults = r.armedFaults[1:]
		return true, r.collectOutput(errors.Join(child.sendCommand(ctx, ctl.Command{Verb: ctl.Release, Name: fault}), child.flushOutput(ctx)))
	}
	var d decision
	for i, m := range moves {
		if i > 0 || !hasDefault {
			d.alternatives = append(d.alternatives, deviation{decisionIndex: index, move: m})
		}
	}
	r.decisions = append(r.decisions, d)
	if !hasDefault && planIndex < 0 || len(moves) == 0 {
		return false, nil
	}
	chosen := deviation{decisionIndex: index, move: moves[0]}
	if planIndex >= 0 {
		chosen = r.plan[planIndex]
	}
	child.availableSetups = nil
	err := r.executeMove(ctx, chosen)
	for _, setup := range child.availableSetups {
		r.decisions[index].alternatives = append(r.decisions[index].alternatives, deviation{decisionIndex: index, move: chosen.move, setup: setup})
	}
	return true, r.collectOutput(err)
}

func (r *replay) executeMove(ctx context.Context, d deviation) error {
	child := r.getLatestFake()
	if d.setup.Verb == ctl.Fault {
		r.armedFaults = append(r.armedFaults, d.setup.Name)
	}
	if d.setup.Verb != "" {
		if err := child.sendCommand(ctx, d.setup); err != nil {
			return err
		}
	}
	if d.move.action == 0 {
		return r.deliverInput(ctx)
	}
	if err := child.sendCommand(ctx, ctl.Command{Verb: ctl.Act, Name: strconv.Itoa(d.move.action)}); err != nil {
		return err
	}
	return child.flushOutput(ctx)
}

// findRecordedVersion returns the first of versions that the agent reports in entries, or "".
func findRecordedVersion(entries []recording.Entry, versions []string) string {
	for _, entry := range entries {
		if entry.Direction == recording.In {
			continue
		}
		for _, version := range versionPattern.FindAll(entry.Frame, -1) {
			if slices.Contains(versions, string(version)) {
				return string(version)
			}
		}
	}
	return ""
}
