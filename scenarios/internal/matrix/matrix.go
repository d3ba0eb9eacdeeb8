// Package matrix generates the built-in cells as scenarios. docs/sweeps.md describes their coverage.
package matrix

import (
	"cmp"
	"slices"
	"strings"
)

// A Cell is one sequence of actions on one agent, client kind and host profile, with the faults that may be injected.
type Cell struct {
	Name string
	// Axes has the keys agent, client and profile, and either case, or story and fault.
	Axes map[string]string
	// Text generates the cell's scenario. It is lazy because the matrix can be very large.
	Text func() string
}

// Cells returns the matrix, smallest and most varied cells first. deeper adds the cells of a deep sweep.
func Cells(deeper bool) []Cell {
	specs := slices.Concat(rotateConfigurations(generateWorkloads(2), 1), generateCodexSpecs())
	slices.SortStableFunc(specs, func(a, b cellSpec) int { return len(a.actions) - len(b.actions) })
	if deeper {
		deepSpecs := slices.Concat(crossConfigurations(generateWorkloads(2)), rotateConfigurations(generateWorkloads(2), 2), rotateConfigurations(generateWorkloads(3), 1))
		// Shuffle by workload, so that an interrupted sweep has still sampled every axis.
		slices.SortStableFunc(deepSpecs, func(a, b cellSpec) int { return cmp.Compare(a.computeShuffleKey(), b.computeShuffleKey()) })
		specs = append(specs, deepSpecs...)
	}
	var cells []Cell
	seen := map[string]bool{}
	for _, p := range specs {
		if cell := p.buildCell(); !seen[cell.Name] {
			seen[cell.Name], cells = true, append(cells, cell)
		}
	}
	insertIndex := slices.IndexFunc(cells, func(c Cell) bool { return strings.Count(c.Axes["story"], ",") == 2 })
	return slices.Insert(cells, insertIndex, buildCaseCells()...)
}

// shardBlockSize is the number of consecutive cells assigned to one shard. Adjacent cells share most of their cached steps.
const shardBlockSize = 32

// Shard partitions cells into n parts of equal size and returns part i, counting from 1.
func Shard[T any](cells []T, i, n int) (shard []T) {
	blockedCount := len(cells) / shardBlockSize / n * shardBlockSize * n
	for index, cell := range cells {
		slot := index
		if index < blockedCount {
			slot /= shardBlockSize
		}
		if slot%n == i-1 {
			shard = append(shard, cell)
		}
	}
	return shard
}
