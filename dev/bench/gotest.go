package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// benchmarkResults maps a benchmark name and unit, such as "Draw/openers ns/op", to the value of each run.
type benchmarkResults map[string][]float64

var (
	benchmarkLinePattern = regexp.MustCompile(`(?m)^Benchmark(\S+?)(?:-\d+)?\s+\d+\s+(.*)`)
	// testing/synctest cannot run in a benchmark, so TestRingOnGoroutines logs its time per hop.
	goroutineLinePattern = regexp.MustCompile(`(\d+) ns per hop`)
)

func parseResults(output string) benchmarkResults {
	results := benchmarkResults{}
	addValue := func(key, text string) {
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			results[key] = append(results[key], value)
		}
	}
	for _, line := range benchmarkLinePattern.FindAllStringSubmatch(output, -1) {
		for pair := range slices.Chunk(strings.Fields(line[2]), 2) {
			addValue(line[1]+" "+pair[len(pair)-1], pair[0])
		}
	}
	for _, line := range goroutineLinePattern.FindAllStringSubmatch(output, -1) {
		addValue("RingOnGoroutines ns/op", line[1])
	}
	return results
}

// computeMedians returns the median for each key, or an error if a key is missing.
func (r benchmarkResults) computeMedians(keys ...string) (values []float64, err error) {
	for _, key := range keys {
		if r[key] == nil {
			return nil, fmt.Errorf("no benchmark reported %q", key)
		}
		values = append(values, computeMedian(r[key]))
	}
	return values, nil
}

func convertNanoseconds(n float64) seconds { return seconds(n / 1e9) }

// runGoBenchmarks runs the benchmarks in package pkg that match pattern, with extra "go test" flags.
func (b *benchmarkRunner) runGoBenchmarks(ctx context.Context, pkg, pattern string, flags ...string) (benchmarkResults, error) {
	benchTime := "300ms"
	if b.isQuick {
		benchTime = "30ms"
	}
	c := b.newGoCommand(append([]string{"test", pkg, "-run=^$", "-bench=" + pattern, "-benchtime=" + benchTime, "-count=" + strconv.Itoa(b.runCount)}, flags...)...)
	result, err := c.run(ctx)
	return parseResults(result.output), err
}

func (b *benchmarkRunner) measureRing(ctx context.Context) error {
	results, err := b.runGoBenchmarks(ctx, "./sim", "^BenchmarkRing$", "-v", "-run=^TestRingOnGoroutines$")
	if err != nil {
		return err
	}
	hopNanoseconds, err := results.computeMedians("Ring ns/op", "RingOnGoroutines ns/op")
	if err != nil {
		return err
	}
	b.printRow(row{workload: "One hop of a ring of eight nodes", measured: convertNanoseconds(hopNanoseconds[0]).String(),
		peer: "goroutines under `testing/synctest`: " + convertNanoseconds(hopNanoseconds[1]).String()}.checkSpeedup(hopNanoseconds[1]/hopNanoseconds[0], 4))
	return nil
}

// measureProjection prints a row for the chat shape without stopped sends, and one for the shape with the highest growth ratio.
func (b *benchmarkRunner) measureProjection(ctx context.Context) error {
	results, err := b.runGoBenchmarks(ctx, "./client/internal/transcript", "^BenchmarkDraw$")
	if err != nil {
		return err
	}
	const baselineShape = "no-stopped-sends/current"
	times, worstShape := map[string][]float64{}, baselineShape
	for _, key := range slices.Sorted(maps.Keys(results)) {
		name, ok := strings.CutSuffix(key, "/1000 ns/op")
		if !ok {
			continue
		}
		times[strings.TrimPrefix(name, "Draw/")], err = results.computeMedians(key, name+"/10000 ns/op", name+"/100000 ns/op")
		if err != nil {
			return err
		}
	}
	if times[baselineShape] == nil {
		return fmt.Errorf("no benchmark reported %q", baselineShape)
	}
	for shape, t := range times {
		if t[2]/t[0] > times[worstShape][2]/times[worstShape][0] {
			worstShape = shape
		}
	}
	for _, shape := range [][2]string{{baselineShape, "no stopped send"}, {worstShape, fmt.Sprintf("the worst of %d shapes (%s)", len(times), worstShape)}} {
		t := times[shape[0]]
		r := newLinearityRow("Projection of 1,000, 10,000 and 100,000 rows, "+shape[1], convertNanoseconds(t[0]), convertNanoseconds(t[2]), 100)
		r.measured = fmt.Sprintf("%v, %v, %v", convertNanoseconds(t[0]), convertNanoseconds(t[1]), convertNanoseconds(t[2]))
		b.printRow(r)
	}
	return nil
}

func (b *benchmarkRunner) measureStdio(ctx context.Context) error {
	if os.Getenv("AGENTSIM_NODE") == "" {
		b.printRow(row{workload: "The fakes and `record` on stdio"}.markPeerMissing("Node (`AGENTSIM_NODE`)"))
		return nil
	}
	results, err := b.runGoBenchmarks(ctx, "./dev/interop", "^Benchmark(Stream|HugeFrame)$")
	if err != nil {
		return err
	}
	recorderResults, err := b.runGoBenchmarks(ctx, "./cmd/agentsim/internal/recorder", "^BenchmarkPass$")
	if err != nil {
		return err
	}
	maps.Copy(results, recorderResults)
	for _, p := range []struct {
		name, stream, small, huge string
		megabytes                 float64 // size of the small frame
	}{
		{"`fakecodex`", "Stream/fakecodex", "HugeFrame/fakecodex/1MB", "HugeFrame/fakecodex/25MB", 1},
		{"`fakeclaude`", "Stream/fakeclaude", "HugeFrame/fakeclaude/1MB", "HugeFrame/fakeclaude/25MB", 1},
		{"`record`", "Pass/stream", "Pass/2.5MB", "Pass/25MB", 2.5},
	} {
		v, err := results.computeMedians(p.stream+" frames/s", "Stream/node-stub frames/s", p.small+" ns/op", p.huge+" ns/op")
		if err != nil {
			return err
		}
		b.printRow(row{workload: p.name + " streaming on stdio", measured: formatDecimal(v[0]) + " frames/s", peer: "a Node stub: " + formatDecimal(v[1]) + " frames/s"}.checkSpeedup(v[0]/v[1], 2))
		b.printRow(newLinearityRow(fmt.Sprintf("%s, a frame of %v MB and of 25 MB", p.name, p.megabytes), convertNanoseconds(v[2]), convertNanoseconds(v[3]), 25/p.megabytes))
	}
	return nil
}

func (b *benchmarkRunner) measureDefaultTests(ctx context.Context) error {
	return b.measureTests(ctx, "test", "./...")
}

func (b *benchmarkRunner) measureRaceTests(ctx context.Context) error {
	return b.measureTests(ctx, "test", "-race", "-short", "./...")
}

func (b *benchmarkRunner) measureTests(ctx context.Context, args ...string) error {
	var result commandResult
	for _, flag := range []string{"-run=^$", "-count=1"} { // The first run only fills the build cache.
		c := b.newGoCommand(append(args, flag)...)
		c.env = getEnvironmentWithoutPeers()
		var err error
		if result, err = c.run(ctx); err != nil {
			return err
		}
	}
	b.printRow(newUpperBoundRow("`go "+strings.Join(args, " ")+"`, after the build", result.duration, 120))
	return nil
}
