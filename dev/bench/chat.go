package main

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/conform"
	"github.com/agentsim/agentsim/internal/recording"
)

var (
	//go:embed round.scenario
	roundAsScenario string
	//go:embed round.case
	roundAsCase string
)

const stepsPerRound = 4

// captureChat records a chat of stepCount steps with the real or fake Codex at codexPath.
func captureChat(ctx context.Context, codexPath string, stepCount int) ([]recording.Entry, error) {
	// conform resolves $thread.id by scanning the frames backward. A thread/read in each round bounds that scan.
	const readThread = `call thread/read {"threadId":"$thread.id"}` + "\n"
	text := "open\n" + strings.Join(slices.Repeat([]string{roundAsCase}, stepCount/stepsPerRound), readThread)
	c, err := conform.ReadCase("codex", "round.case", strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return conform.CaptureCase(ctx, "codex", codexPath, c)
}

// writeScenario writes a scenario of stepCount steps, and returns its path.
func (b *benchmarkRunner) writeScenario(_ context.Context, stepCount int) (string, error) {
	path := filepath.Join(b.temporaryDirectory, fmt.Sprint(stepCount, ".scenario"))
	return path, os.WriteFile(path, []byte(strings.Repeat(roundAsScenario, stepCount/stepsPerRound)), 0o600)
}

// writeRecording writes a recording of stepCount steps, and returns its path.
func (b *benchmarkRunner) writeRecording(ctx context.Context, stepCount int) (string, error) {
	entries, err := captureChat(ctx, filepath.Join(b.temporaryDirectory, "fakecodex"), stepCount)
	if err != nil {
		return "", err
	}
	var text []byte
	for _, entry := range entries {
		text = recording.Append(text, entry)
	}
	path := filepath.Join(b.temporaryDirectory, fmt.Sprint(stepCount, ".jsonl"))
	return path, os.WriteFile(path, text, 0o600)
}

func (b *benchmarkRunner) measureScenario(ctx context.Context) error {
	path, err := b.writeScenario(ctx, stepsPerRound)
	if err != nil {
		return err
	}
	processResults, err := b.measureMedians(ctx, b.newBuiltCommand("agentsim", "run", path))
	if err != nil {
		return err
	}
	results, err := b.runGoBenchmarks(ctx, "./dev/bench", "^BenchmarkScenario$")
	if err != nil {
		return err
	}
	inTestNanoseconds, err := results.computeMedians("Scenario ns/op")
	if err != nil {
		return err
	}
	var peer seconds
	if codexPath := os.Getenv("AGENTSIM_REAL_CODEX"); codexPath != "" {
		if peer, err = b.measureRealRound(ctx, codexPath); err != nil {
			return err
		}
	}
	for _, variant := range []struct {
		name   string
		time   seconds
		target float64
	}{
		{name: "through `agentsim run`", time: processResults[0].duration, target: 100},
		{name: "inside `go test`", time: convertNanoseconds(inTestNanoseconds[0]), target: 1000},
	} {
		r := row{workload: "Send, steer, Stop, send " + variant.name, measured: variant.time.String(), peer: "the real Codex with a mock model: " + peer.String()}
		if peer == 0 {
			b.printRow(r.markPeerMissing("Codex (`AGENTSIM_REAL_CODEX`)"))
		} else {
			b.printRow(r.checkSpeedup(float64(peer/variant.time), variant.target))
		}
	}
	return nil
}

// measureRealRound returns the median time from the launch of Codex to the end of its last turn.
func (b *benchmarkRunner) measureRealRound(ctx context.Context, codexPath string) (seconds, error) {
	var times []seconds
	for range b.runCount {
		entries, err := captureChat(ctx, codexPath, stepsPerRound)
		if err != nil {
			return 0, err
		}
		for _, entry := range slices.Backward(entries) {
			if bytes.Contains(entry.Frame, []byte(`"turn/completed"`)) {
				times = append(times, seconds(entry.Millis-entries[0].Millis)/1000)
				break
			}
		}
	}
	return computeMedian(times), nil
}

func (b *benchmarkRunner) measureRunGrowth(ctx context.Context) error {
	return b.measureChatLength(ctx, b.writeScenario, "run")
}

func (b *benchmarkRunner) measureImportGrowth(ctx context.Context) error {
	return b.measureChatLength(ctx, b.writeRecording, "import")
}

func (b *benchmarkRunner) measureReportGrowth(ctx context.Context) error {
	return b.measureChatLength(ctx, b.writeScenario, "run", "--report", "page.html")
}

// measureChatLength runs agentsim with args on a short and a long chat, which writeInput generates.
func (b *benchmarkRunner) measureChatLength(ctx context.Context, writeInput func(context.Context, int) (string, error), args ...string) error {
	smallStepCount, largeStepCount := 1000, 10_000
	if b.isQuick {
		smallStepCount, largeStepCount = smallStepCount/10, largeStepCount/10
	}
	var commands []command
	for _, stepCount := range []int{smallStepCount, largeStepCount} {
		path, err := writeInput(ctx, stepCount)
		if err != nil {
			return err
		}
		commands = append(commands, b.newBuiltCommand("agentsim", append(args, path)...))
	}
	workload := fmt.Sprintf("`%s` on %s and %s steps", strings.Join(args, " "), formatCount(smallStepCount), formatCount(largeStepCount))
	results, err := b.measureMedians(ctx, commands...)
	if err != nil {
		return err
	}
	b.printRow(newLinearityRow(workload+", time", results[0].duration, results[1].duration, 10))
	b.printRow(newLinearityRow(workload+", peak memory", results[0].peakMemory, results[1].peakMemory, 10))
	return nil
}
