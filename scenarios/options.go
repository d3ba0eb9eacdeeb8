package scenarios

import (
	"fmt"
	"io"
	"slices"

	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/internal/spelling"
	"github.com/agentsim/agentsim/scenarios/internal/language"
)

// Options configure [Run] and [Sweep]. The zero value selects the defaults.
type Options struct {
	// Bug is the name of a historical bug to enable.
	Bug string

	// Trace receives one line for each step of a run.
	Trace io.Writer
	// Watch is called with each [sim.Step] of a run and each simulation event, such as [sim.Sent].
	Watch func(event any)
	// Update makes a run rewrite mismatched expected screens in the scenario's file instead of failing.
	// If the file was modified after it was loaded, the run returns an error and does not write it.
	Update bool

	// Workers is the number of cells that a sweep explores concurrently. Zero means one per core.
	Workers int
	// KeepGoing makes a sweep continue after a violation.
	KeepGoing bool
	// MaxStates is the state limit of each cell. Zero means 20 million, which uses about 400 MB.
	MaxStates int
	// MaxMemory is the memory limit of the entire sweep, as in [sim.Options].
	MaxMemory uint64
	// Samples is the number of seeded random runs to try on a cell that reaches either limit.
	Samples int
	// Out is the directory in which a sweep saves failing scenarios. If it is empty, they are not saved.
	Out string
	// Progress is called after each cell of a sweep, from one goroutine at a time.
	Progress func(Result)
}

func (o Options) resolveBug() (bug.Switch, error) {
	var names []string
	for _, b := range bug.All {
		names = append(names, string(b.Name))
	}
	if o.Bug == "" || slices.Contains(names, o.Bug) {
		return bug.Switch(o.Bug), nil
	}
	if closest, isNearMatch := spelling.FindCorrection(o.Bug, names); isNearMatch {
		return "", fmt.Errorf("unknown bug %q. Did you mean %q?", o.Bug, closest) //nolint:revive,staticcheck // The message is shown to the user as is.
	}
	return "", fmt.Errorf(`unknown bug %q; "agentsim bugs" lists them`, o.Bug)
}

// buildWatcher combines Trace and Watch into one callback. It returns nil if both are nil.
func (o Options) buildWatcher() func(event any) {
	if o.Trace == nil {
		return o.Watch
	}
	trace := language.NewTracer(o.Trace)
	return func(event any) {
		trace(event)
		if o.Watch != nil {
			o.Watch(event)
		}
	}
}
