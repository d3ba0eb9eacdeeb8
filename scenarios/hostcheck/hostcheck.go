// Package hostcheck tests a host of a coding agent for race bugs. It races Stop, steers, queued messages, restarts
// and the agent's exit against each point of a turn, injects each fault, and checks the placement of rows, the
// release of the outbox, and the attribution of interrupted turns.
//
// [TestHost] is for ordinary Go with goroutines, and [TestNode] for a [sim.Node]. Both communicate with the host in
// the values of package [driver]. "agentsim check" does the same for a program. docs/check.md is the manual.
package hostcheck

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/benbjohnson/clock"

	"github.com/agentsim/agentsim/clocks"
	"github.com/agentsim/agentsim/internal/output"
	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/scenarios/faketest"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/check"
	"github.com/agentsim/agentsim/sim"
)

// Options select what to check. Only Agent is required.
type Options struct {
	Agent string // "codex" or "claude"
	// Faults names further defects of the agent to inject, or holds "defects" for all of them. Under these, a Stop
	// must also take effect without the agent's cooperation.
	Faults []string
	// Match selects cells by name.
	Match *regexp.Regexp
	// Deep places every race at every frame, and removes the limit on the search of a Go host.
	Deep bool
	// Files are scenario files, or directories of them. With Scenarios, they replace the built-in scenarios.
	Files     []string
	Scenarios []*scenarios.Scenario
	// Invariants are further checks. Each run gives a copy of each node every observation of package blackbox, and
	// each [driver.Command] and [driver.Report]. A node reports a violation with [sim.Context.Fail].
	Invariants []sim.Node
	// Accept is the path of a file that lists the findings which do not fail the check.
	Accept string
	// Out is the directory for the scenario of each finding. The default is in the system's temporary directory.
	Out string
	// Trace, if set, receives the trace of each cell that is not searched.
	Trace io.Writer
}

// A Host is an ordinary Go host, for the duration of one run. It reports [driver.Ready], executes each command, and
// returns when commands is closed. By then it must have ended its goroutines.
//
// A panic in the function is a finding. A panic in a goroutine that it starts ends the test binary, and the
// traceback names the scenario.
type Host func(env Env, commands <-chan driver.Command)

// Env is the only access that a [Host] has to the outside.
type Env struct {
	// Clock is virtual, and so is package time.
	Clock clock.Clock
	// Launch starts the agent with the real program's arguments.
	Launch func(args ...string) faketest.Process
	// Report may be called from any goroutine, and does not block.
	Report func(driver.Report)
}

// TestHost runs a subtest for each scenario, and fails unless the host passes every cell. Each run is in a
// testing/synctest bubble, so the host must not block on a real file, socket or process, nor sleep while it holds a
// mutex.
func TestHost(t *testing.T, host Host, options Options) {
	t.Helper()
	summary, err := checkHost(t, host, options, true)
	logResult(t, summary, err)
}

// SweepHost is [TestHost] with the results of [SweepNode]. It neither fails t nor logs, so that a property test can
// call it while it shrinks.
func SweepHost(t *testing.T, host Host, options Options) (summary string, err error) {
	t.Helper()
	return checkHost(t, host, options, false)
}

func checkHost(t *testing.T, host Host, options Options, hasSubtests bool) (summary string, err error) {
	t.Helper()
	return options.runCheck(func(c *check.Check) (*check.Report, error) {
		return c.RunGoroutines(t, func(launch func(...string) faketest.Process, report func(driver.Report), commands <-chan driver.Command) {
			host(Env{Clock: clocks.Wall{}.Clock(), Launch: launch, Report: report}, commands)
		}, hasSubtests)
	})
}

// TestNode fails the test unless [SweepNode] passes.
func TestNode(tb testing.TB, host sim.Node, options Options) {
	tb.Helper()
	summary, err := SweepNode(tb.Context(), host, options)
	logResult(tb, summary, err)
}

// SweepNode searches every ordering of each scenario. If the host passes, it returns what was and was not checked.
// Otherwise the error has each finding, or the reason why there is no verdict.
//
// The host is the member "host". It spawns the process "codex" or "claude", exchanges that fake's wire.Burst values
// with it, receives each [driver.Command] as a message, and passes each [driver.Report] to [sim.Context.Note].
func SweepNode(ctx context.Context, host sim.Node, options Options) (summary string, err error) {
	return options.runCheck(func(c *check.Check) (*check.Report, error) { return c.RunNode(ctx, host) })
}

func (o Options) newCheck() (*check.Check, error) {
	options := check.Options{
		Agent: o.Agent, Faults: o.Faults, Match: o.Match, Deep: o.Deep, Files: o.Files, Invariants: o.Invariants,
		Accept: o.Accept, Out: o.Out, Trace: o.Trace,
	}
	for _, s := range o.Scenarios {
		options.Sources = append(options.Sources, check.Source{Name: s.Name, Text: s.String()})
	}
	return check.New(options)
}

func (o Options) runCheck(run func(*check.Check) (*check.Report, error)) (summary string, err error) {
	o.Out = cmp.Or(o.Out, filepath.Join(os.TempDir(), "agentsim-failures"))
	c, err := o.newCheck()
	if err != nil {
		return "", err
	}
	report, err := run(c)
	if report != nil && report.Verdict != sim.VerdictPassed {
		err = errors.Join(errors.New(output.Escape(report.String())), err)
	}
	if err != nil {
		return "", err
	}
	return report.String(), nil
}

func logResult(tb testing.TB, summary string, err error) {
	tb.Helper()
	if err != nil {
		tb.Errorf("\n%v", err)
	} else {
		tb.Logf("\n%s", summary)
	}
}
