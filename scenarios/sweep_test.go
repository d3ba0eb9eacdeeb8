package scenarios_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/agentsim/agentsim/scenarios/internal/language"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/sim"
)

func filterCells(substring string) []*scenarios.Scenario {
	return slices.DeleteFunc(scenarios.Matrix(false), func(s *scenarios.Scenario) bool { return !strings.Contains(s.Name, substring) })
}

func runSweep(tb testing.TB, cells []*scenarios.Scenario, opts scenarios.Options) *scenarios.Report {
	tb.Helper()
	report, err := scenarios.Sweep(tb.Context(), cells, opts)
	require.NoError(tb, err)
	return report
}

func TestSmallCellsPass(t *testing.T) {
	cells := slices.Concat(filterCells("/send/"), filterCells("/send,stop/"))
	if !testing.Short() {
		cells = append(cells, filterCells("/case-")...)
	}
	report := runSweep(t, cells, scenarios.Options{KeepGoing: true})
	require.Equal(t, sim.VerdictPassed, report.Verdict, report)
	for _, cell := range report.Results {
		assert.True(t, cell.Counts || cell.Axes["case"] == "", "no ordering of %s executed every step and fault", cell.Name)
	}
}

func TestReportIsIndependentOfWorkerCount(t *testing.T) {
	cells := slices.Concat(filterCells("/send/"), filterCells("/send,quit/"), filterCells("/send,stop/"))
	for _, opts := range []scenarios.Options{{Bug: "opener-at-moved-row"}, {Bug: "cut-has-no-cause", KeepGoing: true}} {
		opts.Workers = 1
		expected := runSweep(t, cells, opts)
		require.NotEmpty(t, expected.Violations)
		for _, opts.Workers = range []int{2, 7} {
			assert.Empty(t, cmp.Diff(expected, runSweep(t, cells, opts)), "-expected +actual")
		}
	}
}

// INV-32: the same input always produces the same trace, verdict and saved scenario.
func TestSweepAndRunAreDeterministic(t *testing.T) {
	cell := filterCells("codex/desktop-outbox/current/send/exit")
	runOnce := func() string {
		var trace strings.Builder
		v := runSweep(t, cell, scenarios.Options{Bug: "doubt-blocks-outbox"}).Violations[0]
		_, err := scenarios.Run(t.Context(), parse(t, v.Text), scenarios.Options{Bug: v.Bug, Trace: &trace})
		require.NoError(t, err)
		return v.String() + v.Text + trace.String()
	}
	expected, runCount := runOnce(), 1000
	if testing.Short() {
		runCount = 20
	}
	for range runCount {
		require.Empty(t, cmp.Diff(expected, runOnce()), "-expected +actual")
	}
}

func TestRequireRacesFailsOnUnreachedRace(t *testing.T) {
	report := runSweep(t, filterCells("codex/desktop-sender/current/send/none"), scenarios.Options{})
	require.Equal(t, sim.VerdictPassed, report.Verdict)
	report.RequireRaces()
	assert.Equal(t, sim.VerdictFailed, report.Verdict)
	assert.Contains(t, report.String(), "no cell reached the race codex: interrupt before turn/started")
}

func TestBudgetsAndInterruptsAreInconclusive(t *testing.T) {
	cell := filterCells("codex/desktop-outbox/current/send,send,stop/none")
	report := runSweep(t, cell, scenarios.Options{MaxStates: 10, Samples: 50})
	assert.Equal(t, sim.VerdictInconclusive, report.Verdict)
	assert.Contains(t, report.String(), "the budget of 10 states ran out; 50 random runs with seed 1 found nothing")

	report = runSweep(t, cell, scenarios.Options{MaxStates: 10, Samples: 500, Bug: "stopped-send-vanishes"})
	requireReproduces(t, parse(t, report.Violations[0].Text), "stopped-send-vanishes")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	report, err := scenarios.Sweep(ctx, cell, scenarios.Options{})
	require.NoError(t, err)
	assert.Equal(t, sim.VerdictInconclusive, report.Verdict)
}

func TestSavingNeverReplacesAnotherFailure(t *testing.T) {
	outputDirectory, cell := t.TempDir(), filterCells("codex/desktop-sender/current/send,quit/none")
	for _, bug := range []string{"cut-has-no-cause", "late-proof-row-unscoped", "cause-row-folds", "cause-row-flickers", "cause-row-folds"} {
		for _, v := range runSweep(t, cell, scenarios.Options{Bug: bug, Out: outputDirectory}).Violations {
			saved, err := os.ReadFile(v.Scenario)
			require.NoError(t, err)
			assert.Equal(t, v.Text, string(saved))
		}
	}
	files, err := os.ReadDir(outputDirectory)
	require.NoError(t, err)
	assert.Len(t, files, 3)
}

func TestFindReportsShortestOrdering(t *testing.T) {
	const story = "race\n desk send \"say: one\"\n desk send \"say: two\"\n desk stop\nend\n"
	report := runSweep(t, []*scenarios.Scenario{parse(t, story+`find desk shows "Stopped before"`+"\n"+`find desk shows "Interrupted"`)}, scenarios.Options{})
	require.Len(t, report.Violations, 1)
	violation := run(t, parse(t, report.Violations[0].Text), "").Violation
	assert.Equal(t, language.Symptom, violation.Invariant)
	assert.Contains(t, violation.Screens[0].Lines, "* Stopped before the agent started")

	report = runSweep(t, []*scenarios.Scenario{parse(t, story+`find desk shows "Failed after"`)}, scenarios.Options{})
	assert.Equal(t, sim.VerdictPassed, report.Verdict)
	assert.Contains(t, report.String(), "no ordering of test matches its find statements")
}

func TestFailedExpectationIsSavedWithRaceSteps(t *testing.T) {
	for text, steps := range map[string][]string{
		"client desk phone\nclient other phone\nrace\n desk send \"say: one\"\nmeanwhile\n other stop\nend\nexpect codex recorded \"say: one\" once": {"desk send", "other stop"},
		"desk send \"hold: one\"\nrace\n desk stop\nmeanwhile\n desk send \"hold: two\"\nend\nexpect desk lacks \"[Working]\"":                       {"desk stop", "desk send"},
	} {
		v := runSweep(t, []*scenarios.Scenario{parse(t, text)}, scenarios.Options{}).Violations[0]
		for _, step := range steps {
			assert.Contains(t, v.Text, "\n  "+step)
		}
		assert.Equal(t, language.Expectation, run(t, parse(t, v.Text), "").Violation.Invariant)
	}
}
