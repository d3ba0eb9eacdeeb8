package generator_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentsim/agentsim/examples/node"
	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/scenarios/hostcheck"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/hostcheck/generator"
	"github.com/agentsim/agentsim/sim"
)

func ExampleScenarios() {
	// In a test, call Draw inside rapid.Check instead of Example.
	scenario := generator.Scenarios("codex", driver.Queues).Example(1)
	fmt.Println(scenario.Agent())
	// Output: codex
}

func sweepScenario(t *testing.T, host sim.Node, scenario *scenarios.Scenario) error {
	t.Helper()
	_, err := hostcheck.SweepNode(t.Context(), host, hostcheck.Options{Agent: "codex", Scenarios: []*scenarios.Scenario{scenario}, Out: t.TempDir()})
	return err
}

func TestCorrectHostPassesGeneratedScenarios(t *testing.T) {
	for seed := range 20 {
		scenario := generator.Scenarios("codex", driver.Queues, driver.Recovers).Example(seed)
		assert.NoError(t, sweepScenario(t, &node.Host{}, scenario), "%v", scenario)
	}
}

func TestScenariosUseOnlyGivenTraits(t *testing.T) {
	var withoutTraits, withTraits string
	for seed := range 200 {
		withoutTraits += generator.Scenarios("claude").Example(seed).String()
		withTraits += generator.Scenarios("claude", driver.Traits...).Example(seed).String()
	}
	for _, verb := range []string{"desk queue", "delete-card", "answer", "fault exit", "quit", "disconnect"} {
		assert.NotContains(t, withoutTraits, verb)
		assert.Contains(t, withTraits, verb)
	}
}

// A singleStopHost is the example host, except that it drops every Stop after the first.
type singleStopHost struct {
	node.Host
	stopCount int
}

func (h *singleStopHost) Handle(c *sim.Context, msg any) {
	if command, ok := msg.(driver.Command); ok && command.Op == driver.Stop {
		if h.stopCount++; h.stopCount > 1 {
			return
		}
	}
	h.Host.Handle(c, msg)
}

// A failureRecorder keeps the failure that rapid reports from failing the test.
type failureRecorder struct {
	*testing.T
	message string
}

func (r *failureRecorder) Errorf(format string, args ...any) {
	r.message = fmt.Sprintf(format, args...)
}

func TestRapidFindsAndShrinksPlantedBug(t *testing.T) {
	t.Chdir(t.TempDir()) // rapid saves the failure in the working directory.
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.checks", "500")) // With -short, rapid runs a fifth of them.
	recorder := &failureRecorder{T: t}
	var lastFailure string
	var lastErr error
	errorsBySource := map[string]error{} // Shrinking generates the same scenarios many times.
	rapid.Check(recorder, func(rt *rapid.T) {
		scenario := generator.Scenarios("codex").Draw(rt, "scenario")
		err, isCached := errorsBySource[scenario.String()]
		if !isCached {
			err = sweepScenario(t, &singleStopHost{}, scenario)
			errorsBySource[scenario.String()] = err
		}
		if err != nil {
			lastFailure, lastErr = scenario.String(), err
			rt.FailNow()
		}
	})
	assert.Contains(t, recorder.message, "[rapid] failed after")
	require.ErrorContains(t, lastErr, "early-stop-lost")
	assert.Equal(t, 2, strings.Count(lastFailure, "desk stop"), lastFailure)
	assert.Equal(t, 2, strings.Count(lastFailure, "desk send"), lastFailure)
}
