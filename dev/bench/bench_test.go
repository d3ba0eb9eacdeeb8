package main

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/scenarios"
)

// BenchmarkScenario loads and runs one scenario file.
func BenchmarkScenario(b *testing.B) {
	for b.Loop() {
		s, err := scenarios.Load("round.scenario")
		require.NoError(b, err)
		result, err := scenarios.Run(b.Context(), s, scenarios.Options{})
		require.NoError(b, err)
		require.Nil(b, result.Violation)
	}
}

func TestRowVerdictFollowsTarget(t *testing.T) {
	var text strings.Builder
	b := benchmarkRunner{output: &text}
	b.printRow(row{workload: "a"}.checkCostRatio(0.4567, 0.5))
	b.printRow(row{workload: "b"}.checkCostRatio(0.51, 0.5))
	b.printRow(row{workload: "c"}.checkSpeedup(1234.5, 1000))
	b.printRow(row{workload: "d"}.checkSpeedup(1.6, 1.7))
	b.printRow(newUpperBoundRow("e", megabytes(2500), 2000))
	b.printRow(newLinearityRow("f", seconds(0.002), 0.021, 10))
	b.printRow(newLinearityRow("g", seconds(0.02), 2, 10))
	b.printRow(row{workload: "h"}.markPeerMissing("spin"))
	assert.Equal(t, `| a |  |  | 0.457 | at most 0.5 | met |
| b |  |  | 0.51 | at most 0.5 | **missed** |
| c |  |  | 1,230 times as fast | 1,000 times | met |
| d |  |  | 1.6 times as fast | 1.7 times | **missed** |
| e | 2,500 MB |  | 1.25 | under 2,000 MB | **missed** |
| f | 2 ms to 21 ms |  | 1.05 of linear | at most 2 | met |
| g | 20 ms to 2 s |  | 10 of linear | at most 2 | **missed** |
| h |  | spin is not installed |  |  | not evaluated |
`, text.String())
}

func TestTimedOutOrFailedMeasurementPrintsRow(t *testing.T) {
	var text strings.Builder
	b := benchmarkRunner{output: &text, timeout: time.Microsecond}
	require.NoError(t, b.runWithTimeout(t.Context(), "slow", func(_ *benchmarkRunner, ctx context.Context) error { <-ctx.Done(); return ctx.Err() }))
	b.timeout = time.Hour
	require.EqualError(t, b.runWithTimeout(t.Context(), "broken", func(*benchmarkRunner, context.Context) error { return errors.New("test error") }), "broken: test error")
	assert.Equal(t, "| slow | over 1 µs |  |  |  | not finished |\n| broken |  |  |  |  | failed |\n", text.String())
}

func TestParseResultsKeysByNameAndUnit(t *testing.T) {
	results := parseResults(`BenchmarkStream/node-stub
BenchmarkStream/node-stub-2   	 3	 30 ns/op	 900 frames/s
BenchmarkStream/node-stub-2   	 3	 10 ns/op	 100 frames/s
BenchmarkStream/node-stub-2   	 3	 20 ns/op	 200 frames/s
BenchmarkDraw/1000   	 5	 1.5 ns/op
    ring_test.go:73: 980 ns per hop
`)
	values, err := results.computeMedians("Stream/node-stub frames/s", "Draw/1000 ns/op", "RingOnGoroutines ns/op")
	require.NoError(t, err)
	assert.Equal(t, []float64{200, 1.5, 980}, values)
	_, err = results.computeMedians("Missing ns/op")
	assert.ErrorContains(t, err, "Missing")
}

func TestParseSPINCountsRejectsIncompleteSearch(t *testing.T) {
	const summary = "depth reached 90, errors: 22\n  7042433 states, stored\n 1.2e+08 states, matched\n1.2704243e+08 transitions (= stored+matched)\n"
	actual, err := parseSPINCounts(summary)
	require.NoError(t, err)
	assert.Equal(t, searchCounts{states: 7_042_433, transitions: 127_042_430, terminalStates: 22}, actual)
	_, err = parseSPINCounts("error: max search depth too small\n" + summary)
	assert.ErrorContains(t, err, "depth too small")
}

func TestPrintWorstGrowthSelectsHighestRatio(t *testing.T) {
	results := benchmarkResults{
		"Growth/words/linear/5 ns/op": {100}, "Growth/words/linear/50 ns/op": {1000},
		"Growth/words/quadratic/5 ns/op": {1}, "Growth/words/quadratic/50 ns/op": {100},
		"Growth/queued/5 ns/op": {1}, "Growth/queued/50 ns/op": {1000},
	}
	var text strings.Builder
	b := benchmarkRunner{output: &text}
	shape := growthShape{workload: "words", prefix: "Growth/words", smallSize: 5}
	require.NoError(t, b.printWorstGrowth(results, shape, timeMetric))
	assert.Equal(t, "| words, time (worst: quadratic) | 1 ns to 100 ns |  | 100 times | at most 12 | **missed** |\n", text.String())
	assert.ErrorContains(t, b.printWorstGrowth(results, shape, writtenBytesMetric), "written-B/op")
}

func TestFormatDecimalCarriesWhenRounding(t *testing.T) {
	for value, expected := range map[float64]string{0.9999: "1", 9.999: "10", 99.99: "100", 999.9: "1,000"} {
		assert.Equal(t, expected, formatDecimal(value))
	}
}
