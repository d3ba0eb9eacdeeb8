package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/output"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios/internal/check/external"
	"github.com/agentsim/agentsim/scenarios/internal/language"
)

// A Finding is one kind of violation with one cause, in any number of cells.
type Finding struct {
	// Key is the kind and the cause, as a file of accepted findings lists them.
	Key       string `json:"key"`
	Invariant string `json:"invariant"` // the kind
	Message   string `json:"message"`
	// Needs is the kind of the most severe fault that was injected.
	Needs agent.FaultKind `json:"needs"`
	Cells []string        `json:"cells"`
	// Steps are the scenario's statements, and TeardownSteps the final checks' steps up to the violation.
	Steps         []string `json:"steps"`
	TeardownSteps []string `json:"teardown,omitzero"`
	// Screen is the transcript at the violation, if the host reports rows.
	Screen []string `json:"screen,omitzero"`
	// Scenario is the path of a file that replays the finding, and Command is the command that runs that file.
	Scenario string `json:"scenario"`
	Command  string `json:"command,omitzero"`
	// Reproduced is the number of Replays in which the violation recurred.
	Reproduced int `json:"reproduced"`
	Replays    int `json:"replays"`
	// Suspected is true if no replay reproduced the finding. The verdict is then inconclusive, not failed.
	Suspected bool `json:"-"`
	// Trace is the complete trace of one failing run.
	Trace []external.TraceEntry `json:"trace"`

	source string
}

func (c *Check) newFinding(failed *cell, reproducedCount, replayCount int) *Finding {
	f := &Finding{
		Key: failed.getKey(), Invariant: failed.Violation.Kind, Message: failed.Violation.Message, Needs: agent.Healthy,
		TeardownSteps: failed.TeardownSteps, Screen: failed.Screen, Reproduced: reproducedCount, Replays: replayCount, Trace: failed.Trace,
	}
	summary, _, _ := strings.Cut(f.Message, "\n")
	f.source = failed.program.String()
	if header := language.FormatComment(f.Invariant + ": " + screen.QuoteIfUnprintable(summary)); !strings.HasPrefix(f.source, header) {
		f.source = header + f.source
	}
	for line := range strings.SplitSeq(failed.program.String(), "\n") {
		if text := strings.TrimSpace(line); text != "" && text[0] != '#' && !strings.HasPrefix(text, "agent ") {
			f.Steps = append(f.Steps, line)
		}
	}
	for _, fault := range c.agent.Program.ListFaults() {
		if slices.Contains(failed.Faults, fault.Name) && fault.Kind != agent.Healthy && f.Needs != agent.Defect {
			f.Needs = fault.Kind
		}
	}
	return f
}

// addFinding records f for cells. Of two findings with one key, it keeps the more reproducible, then the shorter.
func (c *Check) addFinding(f *Finding, cells []*cell) {
	c.mu.Lock()
	defer c.mu.Unlock()
	stored := cmp.Or(c.findings[f.Key], f)
	if cmp.Or(stored.Reproduced-f.Reproduced, len(f.Steps)-len(stored.Steps), cmp.Compare(f.source, stored.source)) < 0 && stored.Scenario == "" {
		f.Cells = stored.Cells
		*stored = *f
	}
	for _, member := range cells {
		member.finding, stored.Cells = stored, append(stored.Cells, member.name)
	}
	slices.Sort(stored.Cells)
	c.findings[f.Key] = stored
}

func (c *Check) saveFinding(f *Finding) (err error) {
	if c.options.Out != "" && f.Scenario == "" {
		f.Scenario, err = output.SaveScenario(c.options.Out, f.Key, f.source)
	}
	return err
}

var causeDescriptions = map[agent.FaultKind]string{
	agent.Healthy:     "A healthy agent can cause this.",
	agent.Environment: "This needs a fault of the process or the machine, not of the agent.",
	agent.Defect:      "This needs a defect of the agent.",
}

func (f *Finding) describeReplays() string {
	switch {
	case f.Replays == 0:
		return "The check ended before a replay, so the host may only have needed more time."
	case f.Reproduced < f.Replays:
		return fmt.Sprintf("It recurred in %d of %d replays, so the host is nondeterministic here.", f.Reproduced, f.Replays)
	}
	return fmt.Sprintf("It recurred in %d of %d replays.", f.Reproduced, f.Replays)
}

// String formats the violation, its steps, the screen, the end of the trace, and how to replay it.
func (f *Finding) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n%s %s\n", f.Invariant, f.Message, causeDescriptions[f.Needs], f.describeReplays())
	writeSection := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&b, "\n%s:\n  %s\n", title, strings.Join(lines, "\n  "))
		}
	}
	var trace []string
	for i, entry := range f.Trace {
		if i >= len(f.Trace)-maxListed || entry.Name == ctl.Exited {
			trace = append(trace, entry.String())
		}
	}
	writeSection("Steps", f.Steps)
	writeSection("Then the final checks", f.TeardownSteps)
	writeSection("Screen", f.Screen[max(len(f.Screen)-maxListed, 0):])
	writeSection("Exits, and the end of the trace", trace)
	fmt.Fprintf(&b, "\nCells: %s\n", formatNames(f.Cells))
	if f.Command != "" {
		writeSection("To replay it", []string{f.Command})
	} else if f.Scenario != "" {
		writeSection("To replay it, put this in Options.Files", []string{f.Scenario})
	}
	return b.String()
}

// maxListed bounds each list of cells or lines in the text of a report.
const maxListed = 12

func formatNames(names []string) string {
	if len(names) <= maxListed {
		return strings.Join(names, " ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], " "), len(names)-maxListed)
}
