package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/check/external"
	"github.com/agentsim/agentsim/scenarios/internal/check/process"
)

// A Program is a host that runs as a process.
type Program struct {
	process.Config
	// Traits are added to those that the host declares. Timeout, unless it is zero, replaces the declared one.
	Traits  []driver.Trait
	Timeout time.Duration
	// Workers is the number of runs that use a processor at once. Zero means one for each core.
	Workers int
	// MaxTime, unless it is zero, ends the check with the results so far.
	MaxTime time.Duration
	// Progress, if set, receives the number of runs that have finished, and the number known so far.
	Progress func(done, total int)
}

var errTimeLimit = errors.New("the time limit was reached; raise --max-time, or select cells with --match")

// RunProgram checks a host that is a program. Each run has a new process, home directory and working directory. The
// agent is this executable, which must therefore call MainIfInstalled of the fake's Program.
func (c *Check) RunProgram(ctx context.Context, host Program) (*Report, error) {
	policy := blackbox.Policy{Traits: host.Traits, Timeout: host.Timeout, IsACP: host.ACP}
	switch {
	case host.Workers < 0:
		return nil, fmt.Errorf("--workers must be >= 0, got %d", host.Workers)
	case host.MaxTime < 0:
		return nil, fmt.Errorf("--max-time must be >= 0, got %v", host.MaxTime)
	}
	if err := errors.Join(external.ValidatePolicy(policy), host.Resolve()); err != nil {
		return nil, err
	}
	if host.MaxTime > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, host.MaxTime, errTimeLimit)
		defer cancel()
	}
	c.report.addUnchecked("the order of the host's own threads and timers: only the agent's side is controlled")
	l := &liveCheck{
		Check: c, ctx: ctx, pool: newPool(cmp.Or(host.Workers, runtime.GOMAXPROCS(0)), host.Progress),
		capabilities: c.newCapabilities(policy, nil, ""),
		withHost: func(_, directory string, action liveAction) external.Result {
			live, err := host.PrepareRun(c.agent, directory)
			if err != nil {
				return external.Result{Err: fmt.Errorf("create host directory %q: %w", directory, err)}
			}
			return action(ctx, live)
		},
	}
	l.capabilities.CanCrash, l.capabilities.CanQuit = !host.ACP, !host.ACP
	return l.run(func(scenarios []*scenario) error {
		_, err := l.runScenarios(scenarios)
		return err
	})
}
