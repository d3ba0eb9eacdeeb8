package check

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/internal/check/external"
	"github.com/agentsim/agentsim/scenarios/internal/language"
)

// A cell is a program with the result of running or searching it.
type cell struct {
	name     string
	scenario *scenario
	program  *language.Program
	external.Result
	elapsed     time.Duration
	replayCount int      // of the replays that did not reproduce its violation
	finding     *Finding // that it belongs to
}

// getKey returns the kind and the cause of the cell's violation. Every way in which the agent exits is one cause.
func (c *cell) getKey() string {
	var causes []string
	for _, fault := range c.Faults {
		if strings.HasPrefix(fault, "exit-") && fault != "exit-pipe-held" {
			fault = language.ExitFault
		}
		causes = append(causes, fault)
	}
	slices.Sort(causes)
	return c.Violation.Kind + "/" + cmp.Or(strings.Join(slices.Compact(causes), "+"), string(agent.Healthy))
}

func (c *cell) hasSameViolation(other *cell) bool {
	return c.Violation != nil && other.Violation != nil && c.Violation.Kind == other.Violation.Kind
}

// replaceResult takes the result of a run with a longer timeout, unless that run was inconclusive.
func (c *cell) replaceResult(other *cell) {
	if other.Err == nil {
		c.Result = other.Result
	}
}

// isCounted reports whether every action happened and every fault was injected, or the cell failed.
func (c *cell) isCounted() bool { return c.Violation != nil || c.Err == nil && c.Missed == nil }
