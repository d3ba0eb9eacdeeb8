package check

import (
	"cmp"
	"slices"

	"github.com/agentsim/agentsim/scenarios/internal/language"
)

// replayCount is how often a failure is run again.
const replayCount = 3

// investigateCells turns the cells that failed into findings. Unless time is virtual, a finding that no replay
// reproduces is only suspected.
func (l *liveCheck) investigateCells(cells []*cell) {
	groups := groupByKey(cells)
	l.pool.runJobs(len(groups), func(i int) { l.investigateGroup(groups[i]) })
	for _, group := range groupByKey(cells) {
		finding := l.newFinding(group[0], 0, group[0].replayCount)
		finding.Suspected = !l.isTimeVirtual()
		l.addFinding(finding, group)
	}
}

// groupByKey returns the failed cells that belong to no finding yet, with the shortest first in each group.
func groupByKey(cells []*cell) (groups [][]*cell) {
	for _, c := range cells {
		if c.Violation == nil || c.finding != nil {
			continue
		}
		if index := slices.IndexFunc(groups, func(group []*cell) bool { return group[0].getKey() == c.getKey() }); index >= 0 {
			groups[index] = append(groups[index], c)
		} else {
			groups = append(groups, []*cell{c})
		}
	}
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b *cell) int { return cmp.Compare(len(a.program.ListSteps()), len(b.program.ListSteps())) })
	}
	return groups
}

// investigateGroup adds a finding for group, if one of its cells fails again with the full timeout.
func (l *liveCheck) investigateGroup(group []*cell) {
	if l.confirmCell(group[0], group) {
		return
	}
	// The first failure was intermittent or premature, so each of the others needs its own confirmation.
	others := group[1:]
	l.pool.runJobs(len(others), func(i int) {
		if others[i].IsProvisional {
			others[i].replaceResult(l.runCell(others[i], fullTimeout))
		}
	})
	for _, c := range others {
		similar := slices.DeleteFunc(slices.Clone(group), func(other *cell) bool { return !other.hasSameViolation(c) })
		if c.Violation != nil && l.confirmCell(c, similar) {
			return
		}
	}
}

// confirmCell shrinks and replays failed, and reports whether that produced a finding for group.
func (l *liveCheck) confirmCell(failed *cell, group []*cell) bool {
	var replays []*cell
	for _, candidate := range slices.Compact([]*cell{l.shrinkCell(failed), failed}) {
		replays = l.replayCell(candidate)
		// With its full timeout, a host may get past the provisional violation, and commit another.
		index := slices.IndexFunc(replays, func(c *cell) bool { return c.hasSameViolation(failed) || failed.IsProvisional && c.Violation != nil })
		if index < 0 {
			continue
		}
		reproduced := slices.DeleteFunc(slices.Clone(replays), func(c *cell) bool { return !c.hasSameViolation(replays[index]) })
		l.addFinding(l.newFinding(replays[index], len(reproduced), len(replays)), group)
		return true
	}
	failed.replayCount = len(replays)
	if failed.IsProvisional && len(replays) > 0 {
		failed.replaceResult(replays[0])
	}
	return false
}

// replayCell runs c replayCount times, and returns the runs that were conclusive.
func (l *liveCheck) replayCell(c *cell) []*cell {
	replays := make([]*cell, replayCount)
	l.pool.runJobs(replayCount, func(i int) { replays[i] = l.runCell(c, fullTimeout) })
	return slices.DeleteFunc(replays, func(c *cell) bool { return c.Err != nil })
}

// shrinkCell removes each step in turn, last first, if the same kind of violation remains. A failed expectation is
// not shrunk, since it would mean something else without a step.
func (l *liveCheck) shrinkCell(failed *cell) *cell {
	if failed.Violation.Kind == language.Expectation {
		return failed
	}
	shortest := failed
	for i := len(failed.program.ListSteps()) - 1; i >= 0 && l.ctx.Err() == nil; i-- {
		steps := shortest.program.ListSteps()
		removed := steps[i : i+1]
		if i+1 < len(steps) && steps[i+1].Kind == language.Start {
			removed = steps[i : i+2]
		}
		// A node step fixes the order of a race, which might otherwise recur only by chance.
		if kind := steps[i].Kind; kind == language.NodeStep || kind == language.Start || kind > language.NodeStep {
			continue
		}
		program, err := shortest.program.RemoveSteps(removed...)
		if err != nil || !slices.ContainsFunc(program.ListSteps(), isMessage) {
			continue
		}
		candidate := l.runCell(&cell{name: failed.name, scenario: failed.scenario, program: program}, screeningTimeout)
		if candidate.hasSameViolation(failed) && len(candidate.Missed) <= len(failed.Missed) {
			shortest = candidate
		}
	}
	return shortest
}

func isMessage(step language.Step) bool {
	return step.Kind == language.Send || step.Kind == language.Queue
}
