package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agentsim/agentsim/internal/output"
	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/sim"
)

// finish completes the report, and saves the scenario of each finding. If saving fails, it returns the report too.
func (c *Check) finish() (r *Report, err error) {
	if c.cells == nil {
		return nil, errNoMatch
	}
	r = c.report
	r.elapsed, r.Traits = time.Since(c.startTime), c.policy.Traits
	for _, key := range slices.Sorted(maps.Keys(c.findings)) {
		f := c.findings[key]
		switch {
		case slices.Contains(c.acceptedKeys, key):
			r.Accepted = append(r.Accepted, f)
		case f.Suspected:
			r.Suspected = append(r.Suspected, f)
		default:
			r.Violations = append(r.Violations, f)
		}
		err = cmp.Or(err, c.saveFinding(f))
	}
	c.reportUncountedScenarios()
	marks := map[string]int{}
	for _, finished := range c.cells {
		c.reportCell(finished)
		maps.Copy(marks, finished.Marks)
	}
	r.NotChecked = append(r.NotChecked, blackbox.ListUnchecked(c.policy, marks)...)
	r.updateVerdict()
	return r, err
}

// finishEarly completes the report after a failed baseline. Accepting that failure does not pass the other cells.
func (c *Check) finishEarly() (*Report, error) {
	r, err := c.finish()
	if r.Verdict == sim.VerdictPassed {
		const name, reason = "every other cell", "the plain turn has an accepted finding, which hides the results of the other cells"
		r.Inconclusive[name] = reason
		r.Results = append(r.Results, Cell{Name: name, Verdict: sim.VerdictInconclusive})
		r.updateVerdict()
	}
	return r, err
}

// reportUncountedScenarios handles the scenarios in which no cell counts. A built-in one is listed as not checked,
// unless no cell of the whole check counts. Any other is inconclusive.
func (c *Check) reportUncountedScenarios() {
	isConclusive := map[*scenario]bool{}
	for _, finished := range c.cells {
		isConclusive[finished.scenario] = isConclusive[finished.scenario] || finished.isCounted() || finished.Err != nil
	}
	mayPass := c.userScenarios == nil && slices.ContainsFunc(c.cells, (*cell).isCounted)
	var names []string
	for _, finished := range c.cells {
		switch {
		case isConclusive[finished.scenario]:
		case mayPass:
			names = append(names, finished.scenario.name)
		default:
			finished.Err = fmt.Errorf("no cell of the scenario counts, since this never happened: %s", strings.Join(finished.Missed, "; "))
		}
	}
	if names != nil {
		c.report.addUnchecked("scenarios in which an action was never enabled or a fault never injected: %s", strings.Join(slices.Compact(names), ", "))
	}
}

func (c *Check) reportCell(finished *cell) {
	r := c.report
	result := Cell{Name: finished.name, Verdict: sim.VerdictPassed, finding: finished.finding, elapsed: finished.elapsed}
	if finished.finding != nil {
		result.Verdict, result.Finding, result.Seen = sim.VerdictFailed, finished.finding.Key, finished.Violation.Message
	}
	switch {
	case slices.Contains(r.Suspected, finished.finding):
		result.Verdict, r.Inconclusive[result.Name] = sim.VerdictInconclusive, "no replay reproduced "+result.Finding
	case finished.finding != nil:
	case finished.Err != nil:
		result.Verdict, r.Inconclusive[result.Name] = sim.VerdictInconclusive, finished.Err.Error()
	default:
		result.Missed = finished.Missed
	}
	r.Cells++
	r.Results = append(r.Results, result)
	if result.Verdict != sim.VerdictInconclusive && result.Missed == nil {
		r.Counted++
	}
	if c.userScenarios != nil {
		for _, step := range slices.Concat(result.Missed, finished.SkippedNodeSteps) {
			r.addUnchecked("%s: %s (it never happened)", result.Name, step)
		}
	}
	if c.options.Trace != nil {
		fmt.Fprintf(c.options.Trace, "%s: %s\n", output.Escape(result.Name), result.Verdict)
		for _, entry := range finished.Trace {
			fmt.Fprintln(c.options.Trace, output.Escape(entry.String()))
		}
	}
}
