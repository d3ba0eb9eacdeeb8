package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxGrowthRatio is the target for the cost of 10 times the input, divided by the cost of the original input.
const maxGrowthRatio = 12

// newGrowthRow returns a row that compares the cost small of an input with the cost large of 10 times that input.
func newGrowthRow[F quantity](workload string, small, large F) row {
	r := row{workload: workload, measured: small.String() + " to " + large.String()}.checkCostRatio(float64(large/small), maxGrowthRatio)
	r.ratio += " times"
	return r
}

// A benchmarkMetric is a unit that Go benchmarks report, and the constructor of its row.
type benchmarkMetric struct {
	label, unit string
	newRow      func(workload string, small, large float64) row
}

func newTimeGrowthRow(workload string, smallNanoseconds, largeNanoseconds float64) row {
	return newGrowthRow(workload, convertNanoseconds(smallNanoseconds), convertNanoseconds(largeNanoseconds))
}

func newSizeGrowthRow(workload string, smallBytes, largeBytes float64) row {
	return newGrowthRow(workload, megabytes(smallBytes/1e6), megabytes(largeBytes/1e6))
}

var (
	timeMetric           = benchmarkMetric{label: "time", unit: "ns/op", newRow: newTimeGrowthRow}
	allocatedBytesMetric = benchmarkMetric{label: "bytes allocated", unit: "B/op", newRow: newSizeGrowthRow}
	writtenBytesMetric   = benchmarkMetric{label: "bytes written", unit: "written-B/op", newRow: newSizeGrowthRow}
)

// A growthShape is a family of Go benchmarks named PREFIX/[VARIANT/]SIZE, where SIZE is smallSize or 10*smallSize.
type growthShape struct {
	workload, prefix string
	smallSize        int
}

// printWorstGrowth prints one row per metric, for the variant of shape with the highest growth ratio.
func (b *benchmarkRunner) printWorstGrowth(results benchmarkResults, shape growthShape, metrics ...benchmarkMetric) error {
	for _, metric := range metrics {
		var worstRow row
		worstRatio := 0.0
		for _, key := range slices.Sorted(maps.Keys(results)) {
			name, isSmall := strings.CutSuffix(key, fmt.Sprintf("/%d %s", shape.smallSize, metric.unit))
			variant, hasPrefix := strings.CutPrefix(name, shape.prefix)
			if !isSmall || !hasPrefix {
				continue
			}
			costs, err := results.computeMedians(key, fmt.Sprintf("%s/%d %s", name, 10*shape.smallSize, metric.unit))
			if err != nil {
				return err
			}
			workload := shape.workload + ", " + metric.label
			if variant != "" {
				workload += " (worst: " + strings.TrimPrefix(variant, "/") + ")"
			}
			if ratio := costs[1] / costs[0]; ratio > worstRatio {
				worstRatio, worstRow = ratio, metric.newRow(workload, costs[0], costs[1])
			}
		}
		if worstRatio == 0 {
			return fmt.Errorf("no benchmark %q of size %d reported %q", shape.prefix, shape.smallSize, metric.unit)
		}
		b.printRow(worstRow)
	}
	return nil
}

func (b *benchmarkRunner) measureMessageGrowth(ctx context.Context) error {
	results, err := b.runGoBenchmarks(ctx, "./scenarios", "^BenchmarkGrowth$/^(words|queued)$")
	if err != nil {
		return err
	}
	for _, shape := range []growthShape{
		{workload: "`run`, one message of 500 and 5,000 words", prefix: "Growth/words", smallSize: 500},
		{workload: "`run`, 50 and 500 queued messages", prefix: "Growth/queued", smallSize: 50},
	} {
		if err := b.printWorstGrowth(results, shape, timeMetric, allocatedBytesMetric); err != nil {
			return err
		}
	}
	return nil
}

func (b *benchmarkRunner) measureTurnGrowth(ctx context.Context) error {
	results, err := b.runGoBenchmarks(ctx, "./dev/interop", "^BenchmarkTurns$")
	if err != nil {
		return err
	}
	codex := growthShape{workload: "`fakecodex`, 500 and 5,000 turns", prefix: "Turns/fakecodex", smallSize: 500}
	if err := b.printWorstGrowth(results, codex, timeMetric, writtenBytesMetric); err != nil {
		return err
	}
	claude := growthShape{workload: "`fakeclaude` under `record`, 500 and 5,000 turns", prefix: "Turns/recorded-fakeclaude", smallSize: 500}
	return b.printWorstGrowth(results, claude, timeMetric)
}

// measureWaitGrowth runs "ctl wait" for the last entry of a record that has one frame per word of a reply.
func (b *benchmarkRunner) measureWaitGrowth(ctx context.Context) error {
	var waitCommands []command
	for _, wordCount := range []int{20_000, 200_000} {
		directory := filepath.Join(b.temporaryDirectory, fmt.Sprint("wait-", wordCount))
		if err := os.Mkdir(directory, 0o700); err != nil {
			return err
		}
		env := []string{"HOME=" + directory, "AGENTSIM_DIR=" + directory}
		fake := b.newBuiltCommand("fakeclaude", "--input-format=stream-json", "--output-format=stream-json", "--verbose", "--include-partial-messages")
		fake.env = env
		fake.stdin = `{"type":"user","message":{"role":"user","content":"say:` + strings.Repeat(" word", wordCount) + "\"}}\n"
		result, err := fake.run(ctx)
		if err != nil {
			return err
		}
		if frameCount := strings.Count(result.output, "\n"); frameCount < wordCount {
			return fmt.Errorf("fakeclaude wrote %d frames, expected at least %d", frameCount, wordCount)
		}
		wait := b.newBuiltCommand("agentsim", "ctl", "wait", "process:exit")
		wait.env = env
		waitCommands = append(waitCommands, wait)
	}
	results, err := b.measureMedians(ctx, waitCommands...)
	if err != nil {
		return err
	}
	const workload = "`ctl wait` on a record of 20,000 and 200,000 frames"
	b.printRow(newGrowthRow(workload+", time", results[0].duration, results[1].duration))
	b.printRow(newGrowthRow(workload+", peak memory", results[0].peakMemory, results[1].peakMemory))
	return nil
}
