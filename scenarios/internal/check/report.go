package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/sim"
)

// A Report is the result of a check.
type Report struct {
	Verdict sim.Verdict `json:"verdict"`
	Agent   string      `json:"agent"`
	Cells   int         `json:"cells"`
	// Counted cells are those in which every action happened and every fault was injected.
	Counted int `json:"counted"`
	// Exhausted cells had every ordering searched. It and States are zero for a host that is a process.
	Exhausted  int        `json:"exhausted"`
	States     int        `json:"states"`
	Violations []*Finding `json:"violations"`
	Accepted   []*Finding `json:"accepted"`
	Suspected  []*Finding `json:"suspected"`
	// Inconclusive has the reason for each cell that neither passed nor failed.
	Inconclusive map[string]string `json:"inconclusive"`
	NotChecked   []string          `json:"not_checked"`
	Traits       []driver.Trait    `json:"traits"`
	Results      []Cell            `json:"results"`

	elapsed time.Duration
}

// A Cell is the result of one scenario, or of one point of its race.
type Cell struct {
	Name    string      `json:"name"`
	Verdict sim.Verdict `json:"verdict"`
	// Finding is the key of the finding that the cell belongs to, if any.
	Finding string `json:"finding,omitzero"`
	// Seen is the message of the cell's own violation, which may differ from the finding's.
	Seen string `json:"seen,omitzero"`
	// Missed lists the actions that were never enabled and the faults that were never injected. With any, the cell does not count.
	Missed []string `json:"missed,omitzero"`

	finding *Finding
	elapsed time.Duration
}

func (r *Report) addUnchecked(format string, args ...any) {
	r.NotChecked = append(r.NotChecked, fmt.Sprintf(format, args...))
}

func (r *Report) updateVerdict() {
	switch {
	case len(r.Violations) > 0:
		r.Verdict = sim.VerdictFailed
	case len(r.Inconclusive) > 0:
		r.Verdict = sim.VerdictInconclusive
	default:
		r.Verdict = sim.VerdictPassed
	}
}

// Findings returns the new, suspected and accepted findings.
func (r *Report) Findings() []*Finding { return slices.Concat(r.Violations, r.Suspected, r.Accepted) }

func (r *Report) formatSummary() string {
	text := fmt.Sprintf("%d cells, %d that count", r.Cells, r.Counted)
	if r.States > 0 {
		text += fmt.Sprintf(", %d exhausted, %d states", r.Exhausted, r.States)
	}
	text += fmt.Sprintf("; findings: %d new, %d accepted", len(r.Violations), len(r.Accepted))
	if len(r.Suspected) > 0 {
		text += fmt.Sprintf(", %d suspected", len(r.Suspected))
	}
	return text
}

// String formats each new finding in full, and then what was and was not checked.
func (r *Report) String() string {
	var b strings.Builder
	for _, f := range r.Violations {
		fmt.Fprintf(&b, "FAIL %s\n%s\n", f.Key, f)
	}
	for _, f := range r.Suspected {
		fmt.Fprintf(&b, "SUSPECTED %s\n%s\n", f.Key, f)
	}
	for _, f := range r.Accepted {
		fmt.Fprintf(&b, "ACCEPTED %s: %s\n", f.Key, formatNames(f.Cells))
	}
	byReason := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(r.Inconclusive)) {
		byReason[r.Inconclusive[name]] = append(byReason[r.Inconclusive[name]], name)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		fmt.Fprintf(&b, "INCONCLUSIVE: %s\n  %s\n", reason, formatNames(byReason[reason]))
	}
	for _, description := range r.NotChecked {
		fmt.Fprintf(&b, "Not checked: %s\n", description)
	}
	fmt.Fprintf(&b, "%s: %s\n", r.Verdict, r.formatSummary())
	return b.String()
}
