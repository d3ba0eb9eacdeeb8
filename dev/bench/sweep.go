package main

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentsim/agentsim/internal/bug"
)

// The subset of cells and bugs that -quick measures.
const (
	quickShard    = "1/100"
	quickBugCount = 5
)

func (b *benchmarkRunner) runSweep(ctx context.Context, workerCount int) (commandResult, error) {
	c := b.newBuiltCommand("agentsim", "sweep", "--json", "--workers", strconv.Itoa(workerCount))
	if b.isQuick {
		c.argv = append(c.argv, "--shard", quickShard)
	}
	return c.run(ctx)
}

func (b *benchmarkRunner) formatSweepName() string {
	if b.isQuick {
		return "Shard " + quickShard + " of the default sweep"
	}
	return "Default sweep"
}

// clearVerdictIfQuick removes the verdict from r under -quick, where the input is too small for the target to apply.
func (b *benchmarkRunner) clearVerdictIfQuick(r row) row {
	if b.isQuick {
		r.result = "not evaluated"
	}
	return r
}

func (b *benchmarkRunner) measureSweep(ctx context.Context) error {
	result, err := b.runSweep(ctx, 2)
	if err != nil {
		return err
	}
	b.twoWorkerSweep = &result
	var report struct {
		Cells  int `json:"cells"`
		States int `json:"states"`
	}
	if err := json.Unmarshal([]byte(result.output), &report); err != nil {
		return err
	}
	b.printRow(b.clearVerdictIfQuick(newUpperBoundRow(fmt.Sprintf("%s, two workers: %s cells, %s states", b.formatSweepName(), formatCount(report.Cells), formatCount(report.States)), result.duration, 60)))
	b.printRow(b.clearVerdictIfQuick(newUpperBoundRow(b.formatSweepName()+", peak memory", result.peakMemory, 2000)))
	return nil
}

func (b *benchmarkRunner) measureWorkerSpeedup(ctx context.Context) error {
	if b.twoWorkerSweep == nil {
		if err := b.measureSweep(ctx); err != nil {
			return err
		}
	}
	oneWorkerSweep, err := b.runSweep(ctx, 1)
	if err != nil {
		return err
	}
	r := row{workload: b.formatSweepName() + ", two workers against one", measured: b.twoWorkerSweep.duration.String(), peer: "one worker: " + oneWorkerSweep.duration.String()}
	b.printRow(b.clearVerdictIfQuick(r.checkSpeedup(float64(oneWorkerSweep.duration/b.twoWorkerSweep.duration), 1.7)))
	return nil
}

// bugTimeout is the target for the slowest bug. A sweep that exceeds it is cancelled, and misses the target.
const bugTimeout = 30 * time.Second

func (b *benchmarkRunner) measureBugDiscovery(ctx context.Context) error {
	stride := 1
	if b.isQuick {
		stride = (len(bug.All) + quickBugCount - 1) / quickBugCount
	}
	var times []seconds
	var names, timedOutNames []string
	for chunk := range slices.Chunk(bug.All, stride) {
		name := string(chunk[0].Name)
		c := b.newBuiltCommand("agentsim", "sweep", "--workers", "2", "--bug", name)
		c.expectedStatus, c.timeout = 1, bugTimeout
		result, err := c.run(ctx)
		if errors.Is(err, errTimeout) {
			result.duration = seconds(bugTimeout.Seconds())
			timedOutNames = append(timedOutNames, name)
		} else if err != nil {
			return err
		}
		times, names = append(times, result.duration), append(names, name)
	}
	workload := fmt.Sprintf("Finding and shrinking each of %d bugs", len(times))
	b.printRow(b.clearVerdictIfQuick(newUpperBoundRow(workload+", median", computeMedian(times), 2)))
	worst := newUpperBoundRow(workload+", worst", slices.Max(times), seconds(bugTimeout.Seconds()))
	worst.measured += ": " + names[slices.Index(times, slices.Max(times))]
	if timedOutNames != nil {
		worst.measured, worst.ratio = formatTimeout(bugTimeout)+": "+strings.Join(timedOutNames, ", "), ""
	}
	b.printRow(b.clearVerdictIfQuick(worst))
	return nil
}
