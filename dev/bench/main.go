// Command bench measures agentsim and comparable programs (peers), and prints a Markdown table. Run it in a clone:
//
//	go run -C dev ./bench [-only REGEXP] [-quick]
//
// The peers are spin and gcc on PATH, and the real Codex and Node.js that .ci/install-peers exports.
// The exit status is 1 if a measurement fails. A missed target does not affect the exit status.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// measurements lists the names that -only matches. Each function prints one or more rows.
var measurements = []struct {
	name    string
	measure func(*benchmarkRunner, context.Context) error
}{
	{"search-small", (*benchmarkRunner).measureSmallSearch},
	{"search-large", (*benchmarkRunner).measureLargeSearch},
	{"search-growth", (*benchmarkRunner).measureSearchGrowth},
	{"sweep", (*benchmarkRunner).measureSweep},
	{"workers", (*benchmarkRunner).measureWorkerSpeedup},
	{"bugs", (*benchmarkRunner).measureBugDiscovery},
	{"ring", (*benchmarkRunner).measureRing},
	{"scenario", (*benchmarkRunner).measureScenario},
	{"stdio", (*benchmarkRunner).measureStdio},
	{"projection", (*benchmarkRunner).measureProjection},
	{"length-run", (*benchmarkRunner).measureRunGrowth},
	{"length-import", (*benchmarkRunner).measureImportGrowth},
	{"length-report", (*benchmarkRunner).measureReportGrowth},
	{"growth-messages", (*benchmarkRunner).measureMessageGrowth},
	{"growth-turns", (*benchmarkRunner).measureTurnGrowth},
	{"growth-wait", (*benchmarkRunner).measureWaitGrowth},
	{"tests-plain", (*benchmarkRunner).measureDefaultTests},
	{"tests-race", (*benchmarkRunner).measureRaceTests},
}

type benchmarkRunner struct {
	isQuick     bool
	runCount    int
	timeout     time.Duration
	promelaPath string

	output             io.Writer
	rootDirectory      string // root directory of the agentsim module
	temporaryDirectory string // temporary directory for the built programs and generated inputs

	twoWorkerSweep *commandResult // cached result of the sweep with two workers, or nil
}

func main() {
	b := &benchmarkRunner{output: os.Stdout}
	var names []string
	for _, m := range measurements {
		names = append(names, m.name)
	}
	filter := flag.String("only", "", "run only the measurements whose names match `REGEXP`: "+strings.Join(names, ", "))
	flag.BoolVar(&b.isQuick, "quick", false, "use one shard of the sweep, a sample of the bugs, shorter chats and a shorter -benchtime")
	flag.IntVar(&b.runCount, "runs", 5, "compute each median over `N` runs; the sweeps, bugs and tests run once")
	flag.DurationVar(&b.timeout, "limit", 10*time.Minute, "cancel a measurement after this `duration`")
	flag.StringVar(&b.promelaPath, "pml", "", "run SPIN on the Promela `FILE` instead of the built-in small model")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.runMeasurements(ctx, *filter, names)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *benchmarkRunner) runMeasurements(ctx context.Context, filter string, names []string) error {
	namePattern, err := regexp.Compile(filter)
	switch {
	case err != nil:
		return fmt.Errorf("-only: %w", err)
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected arguments %q", flag.Args())
	case b.runCount < 1:
		return fmt.Errorf("-runs must be >= 1, got %d", b.runCount)
	case b.timeout <= 0:
		return fmt.Errorf("-limit must be > 0, got %v", b.timeout)
	case !slices.ContainsFunc(names, namePattern.MatchString):
		return fmt.Errorf("-only %q matches none of %s", filter, strings.Join(names, ", "))
	}
	if b.temporaryDirectory, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.temporaryDirectory)
	if err := b.buildPrograms(ctx); err != nil {
		return err
	}
	b.printHeading()
	var failures error
	for _, m := range measurements {
		if namePattern.MatchString(m.name) && ctx.Err() == nil {
			failures = errors.Join(failures, b.runWithTimeout(ctx, m.name, m.measure))
		}
	}
	return cmp.Or(ctx.Err(), failures)
}

func (b *benchmarkRunner) buildPrograms(ctx context.Context) error {
	module, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return err
	}
	b.rootDirectory = filepath.Dir(filepath.Dir(string(module)))
	if _, err = b.newGoCommand("build", "-o", b.temporaryDirectory, "./cmd/...").run(ctx); err != nil {
		return err
	}
	_, err = b.newGoCommand("build", "-o", b.temporaryDirectory, "./dev/bench/search").run(ctx)
	return err
}

func (b *benchmarkRunner) runWithTimeout(ctx context.Context, name string, measure func(*benchmarkRunner, context.Context) error) error {
	timeoutCtx, cancel := context.WithTimeout(ctx, b.timeout)
	defer cancel()
	err := measure(b, timeoutCtx)
	switch {
	case err == nil || ctx.Err() != nil:
	case timeoutCtx.Err() != nil:
		b.printRow(row{workload: name, measured: formatTimeout(b.timeout), result: "not finished"})
	default:
		b.printRow(row{workload: name, result: "failed"})
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
