package scenarios

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/sim"
)

// A Report aggregates the results of a sweep.
type Report struct {
	Verdict sim.Verdict `json:"verdict"`
	Cells   int         `json:"cells"`
	// Exhausted is the number of cells in which every ordering was explored. Counted is the number of those in
	// which some ordering executed every action and injected every fault.
	Exhausted  int          `json:"exhausted"`
	Counted    int          `json:"counted"`
	Sampled    int          `json:"sampled"`
	States     int          `json:"states"`
	Violations []*Violation `json:"violations"`
	// Inconclusive maps the name of each inconclusive cell to the reason.
	Inconclusive map[string]string `json:"inconclusive"`
	// Axes counts the cells at each value of each axis.
	Axes map[string]map[string]int `json:"axes"`
	// Races and Limits count how often each named race and known limit was reached.
	Races  map[string]int `json:"races"`
	Limits map[string]int `json:"limits"`

	Results []Result `json:"-"`
}

// Summarize aggregates the results of cells into a report, as [Sweep] does.
func Summarize(cells []Result) *Report {
	r := &Report{
		Verdict: sim.VerdictPassed, Cells: len(cells), Results: cells, Violations: []*Violation{},
		Inconclusive: map[string]string{}, Axes: map[string]map[string]int{}, Races: map[string]int{}, Limits: map[string]int{},
	}
	for _, cell := range cells {
		r.addResult(cell)
	}
	if len(r.Violations) > 0 {
		r.Verdict = sim.VerdictFailed
	} else if len(r.Inconclusive) > 0 {
		r.Verdict = sim.VerdictInconclusive
	}
	return r
}

func (r *Report) addResult(cell Result) {
	r.States += cell.States
	switch cell.Verdict {
	case sim.VerdictPassed:
		if cell.States > 0 { // States is 0 for the result of Run.
			r.Exhausted++
		}
		if cell.Counts {
			r.Counted++
		}
	case sim.VerdictFailed:
		r.Violations = append(r.Violations, cell.Violation)
	case sim.VerdictInconclusive:
		r.Inconclusive[cell.Name] = cell.Reason
	}
	if cell.Sampled {
		r.Sampled++
	}
	for axis, values := range cell.Axes {
		if axis == "story" {
			axis = "action"
		}
		if r.Axes[axis] == nil {
			r.Axes[axis] = map[string]int{}
		}
		for _, value := range slices.Compact(slices.Sorted(strings.SplitSeq(values, ","))) {
			r.Axes[axis][value]++
		}
	}
	for name, n := range cell.Marks {
		if isLimit(name) {
			r.Limits[name] += n
		} else {
			r.Races[name] += n
		}
	}
}

// RequireRaces changes a passed verdict to failed if no cell reached one of the agents' named races. It is for sweeps of the full matrix.
func (r *Report) RequireRaces() {
	if r.Verdict != sim.VerdictPassed {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(r.Axes["agent"])) {
		for _, race := range world.LookupAgent(name).Races() {
			if _, reached := r.Races[race]; !reached {
				r.Verdict, r.Races[race] = sim.VerdictFailed, 0
				r.Violations = append(r.Violations, &Violation{Invariant: "INV-32", Cell: "the whole matrix", Message: "no cell reached the race " + race})
			}
		}
	}
}

// maxInconclusiveShown limits the inconclusive cells that Report.String lists.
const maxInconclusiveShown = 20

// String formats each violation, followed by the coverage summary.
func (r *Report) String() string {
	var b strings.Builder
	for _, v := range r.Violations {
		fmt.Fprintln(&b, v)
	}
	for i, name := range slices.Sorted(maps.Keys(r.Inconclusive)) {
		if i == maxInconclusiveShown {
			fmt.Fprintf(&b, "and %d more inconclusive cells\n", len(r.Inconclusive)-i)
			break
		}
		fmt.Fprint(&b, Result{Name: name, Reason: r.Inconclusive[name]})
	}
	for _, cell := range r.Results {
		for _, warning := range cell.Notes {
			fmt.Fprintln(&b, warning)
		}
	}
	if r.Verdict != sim.VerdictFailed {
		for _, axis := range slices.Sorted(maps.Keys(r.Axes)) {
			fmt.Fprintf(&b, "%-8s %s\n", axis, strings.Join(slices.Sorted(maps.Keys(r.Axes[axis])), " "))
		}
		for _, counts := range []map[string]int{r.Races, r.Limits} {
			for _, name := range slices.Sorted(maps.Keys(counts)) {
				fmt.Fprintf(&b, "%10d  %s\n", counts[name], name)
			}
		}
	}
	fmt.Fprintf(&b, "%s: %d cells, %d exhausted, %d that count, %d states\n", r.Verdict, r.Cells, r.Exhausted, r.Counted, r.States)
	return b.String()
}
