package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestComputeBudgetRespectsMemoryLimit(t *testing.T) {
	for _, c := range []struct {
		requestedWorkers, cores, workers int
		memoryMiB, heapMiB               uint64
	}{
		{cores: 2, memoryMiB: 24_000, workers: 2, heapMiB: 1700},
		{cores: 16, memoryMiB: 6000, workers: 4, heapMiB: 3400},
		{cores: 4, memoryMiB: 900, workers: 1, heapMiB: 600},
		{requestedWorkers: 16, cores: 2, memoryMiB: 6000, workers: 16, heapMiB: 4000},
	} {
		workers, heap := computeBudget(c.requestedWorkers, 0, c.cores, c.memoryMiB<<20)
		assert.Equal(t, c.workers, workers, c)
		assert.Equal(t, c.heapMiB, heap>>20, c)
	}
}
