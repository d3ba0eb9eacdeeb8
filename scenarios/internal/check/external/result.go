package external

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/internal/language"
	"github.com/agentsim/agentsim/scenarios/internal/world"
)

// UserName is the name of the user's side in a trace.
const UserName = "desk"

// A Result is the outcome of one run, or of one search.
type Result struct {
	Violation *blackbox.Violation
	// IsProvisional is true if Violation was reached with less than the host's full idle time.
	IsProvisional bool
	// Err is the reason why the run neither passed nor failed.
	Err    error
	Policy blackbox.Policy
	Faults []string // that were injected
	// Missed lists the actions that were never enabled, and the faults that were never injected.
	Missed []string
	// SkippedNodeSteps lists the scheduling steps that were never enabled.
	SkippedNodeSteps []string
	// Marks counts the evaluations of each rule.
	Marks         map[string]int
	Trace         []TraceEntry
	TeardownSteps []string
	Screen        []string // at the violation
	// IdleTime is how long the run waited for an idle host after that was ready.
	IdleTime time.Duration
}

// recordSkippedSteps fills r.Missed and r.SkippedNodeSteps. r.Faults must be complete.
func (r *Result) recordSkippedSteps(program *language.Program, runner *language.Runner) {
	for _, step := range slices.Concat(runner.SkippedSteps, program.ListUninjectedFaults(r.Faults)) {
		switch {
		case step.Kind == language.NodeStep:
			r.SkippedNodeSteps = append(r.SkippedNodeSteps, step.Name)
		case step.Kind == language.DropResponses, slices.Contains(r.Missed, step.Name):
		default:
			r.Missed = append(r.Missed, step.Name)
		}
	}
}

// A TraceEntry is one command, report, frame or event of a run.
type TraceEntry struct {
	At time.Duration
	// From is [UserName], [world.Host] or the agent. To is the receiver, if the entry is a message.
	From, To     string
	Name, Detail string
}

// maxShownDetail bounds the payload in the text form of an entry.
const maxShownDetail = 160

// String formats e on one line.
func (e TraceEntry) String() string {
	route := e.From
	if e.To != "" {
		route += " -> " + e.To
	}
	detail := strings.Join(strings.Fields(e.Detail), " ")
	return strings.TrimRight(fmt.Sprintf("%7.3fs  %-15s %s  %.*s", e.At.Seconds(), route, e.Name, maxShownDetail, detail), " ")
}

// MarshalText implements [encoding.TextMarshaler].
func (e TraceEntry) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// newFaultObservation returns the observation of a fault, or of a non-default option of one of the agent's choices.
func newFaultObservation(fake *world.Agent, name string) blackbox.FaultInjected {
	for _, fault := range fake.Program.ListFaults() {
		if fault.Name == name {
			return blackbox.FaultInjected(fault)
		}
	}
	return blackbox.FaultInjected{Name: name, Kind: agent.Healthy}
}
