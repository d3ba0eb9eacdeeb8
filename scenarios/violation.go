package scenarios

import (
	"fmt"
	"strings"

	"github.com/agentsim/agentsim/internal/output"
	"github.com/agentsim/agentsim/sim"
)

// A Violation is a violated invariant or a failed expectation.
type Violation struct {
	// Invariant is an id from docs/invariants.md, or "expectation", "symptom", "panic" or "nondeterministic".
	Invariant string `json:"invariant"`
	Message   string `json:"message"`
	// Scenario is the path of a file that reproduces the violation. Text is its contents, if a sweep generated it.
	Scenario string `json:"scenario"`
	Text     string `json:"-"`
	Cell     string `json:"cell"`
	Bug      string `json:"bug,omitempty"`
	// Steps are the statements executed before the violation, and Screens the clients' screens when it occurred.
	Steps   []string `json:"steps"`
	Screens []Screen `json:"screens"`
}

func newViolation(cell string, failure *sim.Failure, bug string) *Violation {
	v := &Violation{Invariant: failure.Invariant, Message: failure.Message, Cell: cell, Bug: bug}
	if v.Invariant == sim.Livelock {
		v.Invariant = "LIVE-4"
	}
	return v
}

// maxLinesShown limits the steps, and the lines of each screen, that Violation.String prints.
const maxLinesShown = 40

// String formats the invariant and message, the steps, the screens, and the replay command.
func (v *Violation) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "FAIL %s\n%s: %s\n", v.Cell, v.Invariant, strings.TrimSuffix(v.Message, "\n"))
	writeSection := func(title string, lines []string, numbered bool) {
		skipped := max(len(lines)-maxLinesShown, 0)
		fmt.Fprintf(&b, "\n%s:\n", title)
		if skipped > 0 {
			fmt.Fprintf(&b, "  (%d earlier lines)\n", skipped)
		}
		for i, line := range lines[skipped:] {
			if numbered {
				line = fmt.Sprintf("%2d. %s", skipped+i+1, line)
			}
			fmt.Fprintf(&b, "  %s\n", line)
		}
	}
	writeSection("Steps", v.Steps, true)
	for _, s := range v.Screens {
		writeSection("Screen of "+s.Client, s.Lines, false)
	}
	if v.Scenario != "" {
		writeSection("To see it again", []string{v.Command()}, false)
	}
	return b.String()
}

// Command returns the command line that reproduces the violation, or "" if its scenario was not saved.
func (v *Violation) Command() string {
	path := output.FormatPathArgument(v.Scenario)
	switch {
	case path == "":
		return ""
	case v.Bug == "":
		return output.FormatCommand("agentsim", "run", path)
	}
	return output.FormatCommand("agentsim", "run", "--bug", v.Bug, path)
}

func (v *Violation) saveScenario(directory string) (err error) {
	v.Scenario, err = output.SaveScenario(directory, v.Invariant+" "+v.Cell, v.Text)
	return err
}
