package scenarios

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/sim"
)

// A Result is the outcome of running or sweeping one scenario.
type Result struct {
	Name      string            `json:"name"`
	Axes      map[string]string `json:"axes,omitempty"`
	Verdict   sim.Verdict       `json:"verdict"`
	Violation *Violation        `json:"-"`                // set if Verdict is failed
	Reason    string            `json:"reason,omitempty"` // set if Verdict is inconclusive
	// Notes are warnings about statements that had no effect.
	Notes []string `json:"notes,omitempty"`
	// Marks counts how often each named race and known limit was reached.
	Marks map[string]int `json:"-"`

	// Screens are the clients' screens after the last step of a run, before the final checks.
	Screens []Screen `json:"screens,omitempty"`
	// Updated is true if [Options.Update] rewrote the file.
	Updated bool `json:"updated,omitzero"`

	// States is the number of states that a sweep visited.
	States int `json:"states,omitzero"`
	// Counts is true if some ordering of a sweep executed every action and injected every "may" fault.
	Counts bool `json:"counts,omitzero"`
	// Sampled is true if a sweep reached its state or memory limit and continued with random runs.
	Sampled bool `json:"sampled,omitzero"`
}

// reasonInterrupted is the Result.Reason when the context is done.
const reasonInterrupted = "interrupted"

// A Screen is the rendered text of one client.
type Screen struct {
	Client string   `json:"client"`
	Lines  []string `json:"lines"`
}

// String formats the violation, the reason, or the screens, depending on the verdict.
func (r Result) String() string {
	switch {
	case r.Violation != nil:
		return r.Violation.String() + "\n"
	case r.Reason != "":
		return fmt.Sprintf("INCONCLUSIVE %s: %s\n", r.Name, r.Reason)
	}
	var b strings.Builder
	b.WriteString("ok " + r.Name)
	if r.Updated {
		b.WriteString(" (updated)")
	}
	for _, s := range r.Screens {
		b.WriteString("\n  " + strings.Join(append([]string{s.Client + ":"}, s.Lines...), "\n    "))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Marks)) {
		if isLimit(name) {
			b.WriteString("\n  met the known limit " + name)
		}
	}
	return b.String() + "\n"
}

func isLimit(mark string) bool { return strings.HasPrefix(mark, "LIMIT-") }
