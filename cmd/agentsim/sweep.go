package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/spf13/cobra"

	"github.com/agentsim/agentsim/internal/output"
	"github.com/agentsim/agentsim/scenarios"
)

type sweepFlags struct {
	resultFlags
	agent, match, shard string
	maxMiB              uint32
	deep, list          bool
}

// The limits of a deep sweep for one cell: the states to explore before it falls back to sampling, and the samples.
const (
	deepMaxStates   = 300_000
	deepSampleCount = 2_000
)

func newSweepCommand() *cobra.Command {
	var f sweepFlags
	cmd := &cobra.Command{
		Use:   "sweep [FILE...]",
		Short: "Explore every ordering of the built-in matrix, or of scenario files",
		Long: "Explores every ordering of the race block of each file, or with no file of each cell of the built-in matrix.\n" +
			"It stops at the first violation, shrinks it, and saves it as a scenario file.",
		Example: "  agentsim sweep --agent codex\n  agentsim sweep --bug doubt-blocks-outbox\n  agentsim sweep --match 'send,stop/' --list",
		RunE:    f.run,
	}
	f.register(cmd)
	flags := cmd.Flags()
	addAgentFlag(cmd, &f.agent, "select only the cells of this agent")
	flags.StringVar(&f.match, "match", "", "select only the cells whose names match `REGEXP`")
	flags.StringVar(&f.shard, "shard", "", "select only shard I of N equal shards of the cells, given as `I/N`")
	flags.BoolVar(&f.deep, "deep", false, "combine every axis, with longer scenarios and two simultaneous faults; sample the cells that exceed --max-states")
	flags.BoolVar(&f.list, "list", false, "print the cell names without exploring them")
	flags.IntVar(&f.options.Workers, "workers", 0, "number of cells to explore concurrently (default: one per core, limited by memory)")
	flags.IntVar(&f.options.MaxStates, "max-states", 0, "maximum number of states per cell, at about 20 bytes each (default 20000000)")
	flags.Uint32Var(&f.maxMiB, "max-memory", 0, "live heap size in `MiB` at which a cell ends as inconclusive (default: 2048 per core, at least 4096)")
	flags.BoolVar(&f.options.KeepGoing, "keep-going", false, "continue after a violation")
	flags.StringVar(&f.options.Out, "out", "agentsim-failures", "save failing scenarios in `DIR`")
	return cmd
}

func (f *sweepFlags) run(cmd *cobra.Command, paths []string) error {
	if f.options.Workers < 0 {
		return fmt.Errorf("--workers must be >= 0, got %d", f.options.Workers)
	}
	if f.options.MaxStates < 0 {
		return fmt.Errorf("--max-states must be >= 0, got %d", f.options.MaxStates)
	}
	cells, err := f.selectCells(cmd.Context(), paths)
	if err != nil {
		return err
	}
	if f.list {
		for _, cell := range cells {
			fmt.Fprintln(cmd.OutOrStdout(), output.Escape(cell.Name))
		}
		return nil
	}
	if f.deep {
		f.options.Samples = deepSampleCount
		f.options.MaxStates = cmp.Or(f.options.MaxStates, deepMaxStates)
	}
	bar := newProgressBar(cmd, len(cells), "cells")
	f.options.Progress = func(scenarios.Result) { _ = bar.Add(1) }
	f.options.MaxMemory = uint64(f.maxMiB) << 20
	if err := f.configureResources(len(cells)); err != nil {
		return err
	}
	report, err := scenarios.Sweep(cmd.Context(), cells, f.options)
	_ = bar.Clear()
	if err != nil {
		if f.json && report != nil && len(report.Violations) > 0 { // The violations could not be saved, so print them.
			_ = f.printReport(cmd, report, "")
		}
		return err
	}
	if len(paths) == 0 && f.match == "" && f.shard == "" {
		report.RequireRaces()
	}
	return cmp.Or(f.report.writeSweep(cmd.Context(), report), f.printReport(cmd, report, report.String()))
}

// configureResources sets the worker count, and lets the heap grow to a fixed size before garbage collection.
// The step caches are large and long-lived, so the default GC pacing costs a third of a sweep's time.
func (f *sweepFlags) configureResources(cellCount int) error {
	memoryBytes, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	if err != nil {
		return fmt.Errorf("determine the memory limit: %w", err)
	}
	var heapBytes uint64
	f.options.Workers, heapBytes = computeBudget(f.options.Workers, cellCount, runtime.GOMAXPROCS(0), memoryBytes)
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(1000)
		debug.SetMemoryLimit(int64(min(heapBytes, cmp.Or(f.options.MaxMemory, heapBytes))))
	}
	return nil
}

// computeBudget returns the worker count and a heap limit of at most two thirds of memoryBytes, for any coreCount.
func computeBudget(requestedWorkers, cellCount, coreCount int, memoryBytes uint64) (workers int, heapBytes uint64) {
	const bytesPerWorker, bytesPerCell = 850 << 20, 3 << 10
	availableBytes := memoryBytes / 3 * 2
	workers = cmp.Or(requestedWorkers, max(min(coreCount, int(availableBytes/bytesPerWorker)), 1))
	return workers, min(uint64(workers)*bytesPerWorker+uint64(cellCount)*bytesPerCell, availableBytes)
}

func (f *sweepFlags) selectCells(ctx context.Context, paths []string) ([]*scenarios.Scenario, error) {
	match, err := regexp.Compile(f.match)
	if err != nil {
		return nil, fmt.Errorf("--match: %w", err)
	}
	shardNumber, shardCount := 1, 1
	if f.shard != "" {
		if _, err := fmt.Sscanf(f.shard+"\n", "%d/%d\n", &shardNumber, &shardCount); err != nil || shardNumber < 1 || shardNumber > shardCount {
			return nil, fmt.Errorf("--shard must be I/N with 1 <= I <= N, got %q", f.shard)
		}
	}
	cells, err := loadScenarios(ctx, paths)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		cells = scenarios.Matrix(f.deep)
	}
	cells = slices.DeleteFunc(cells, func(s *scenarios.Scenario) bool {
		return f.agent != "" && s.Agent() != f.agent || !match.MatchString(s.Name)
	})
	if len(cells) == 0 {
		return nil, errors.New(`no cell matches; "agentsim sweep --list" prints their names`)
	}
	if shardNumber > len(cells) {
		return nil, fmt.Errorf("--shard %s is empty: there are only %d cells", f.shard, len(cells))
	}
	return scenarios.Shard(cells, shardNumber, shardCount), nil
}
