package matrix_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/scenarios/internal/matrix"
	"github.com/agentsim/agentsim/scenarios/internal/world"
)

func TestShardsPartitionCells(t *testing.T) {
	cells := matrix.Cells(false)
	seen := map[string]int{}
	for i := 1; i <= 7; i++ {
		shard := matrix.Shard(cells, i, 7)
		assert.InDelta(t, len(cells)/7, len(shard), 1)
		for _, cell := range shard {
			seen[cell.Name]++
		}
	}
	require.Len(t, seen, len(cells))
	for name, count := range seen {
		require.Equal(t, 1, count, name)
	}
}

// The rotation is a covering array: every value of one axis is paired with every value of each other axis,
// unless the pair cannot occur.
func TestMatrixCoversEveryPair(t *testing.T) {
	values, pairs := map[string]map[string]bool{}, map[[2]string]bool{}
	for _, cell := range matrix.Cells(false) {
		if cell.Axes["case"] != "" {
			continue
		}
		var cellValues []string
		for axis, list := range cell.Axes {
			for value := range strings.SplitSeq(list, ",") {
				cellValues = append(cellValues, axis+"="+value)
				if values[axis] == nil {
					values[axis] = map[string]bool{}
				}
				values[axis][axis+"="+value] = true
			}
		}
		for _, a := range cellValues {
			for _, b := range cellValues {
				pairs[[2]string{a, b}] = true
			}
		}
	}
	var missing []string
	for _, rotating := range []string{"agent", "client", "profile"} {
		for axis := range values {
			for a := range values[rotating] {
				for b := range values[axis] {
					if axis != rotating && !pairs[[2]string{a, b}] && b != "story=continue" {
						missing = append(missing, a+" "+b)
					}
				}
			}
		}
	}
	for _, pair := range missing { // A pair may be missing only if its fault belongs to another agent.
		agent, fault, _ := strings.Cut(strings.TrimPrefix(pair, "agent="), " fault=")
		require.NotNil(t, world.LookupAgent(agent), pair)
		assert.NotContains(t, world.FaultNames(agent), fault)
		assert.True(t, slices.ContainsFunc(world.AgentNames(), func(other string) bool { return slices.Contains(world.FaultNames(other), fault) }), pair)
	}
}
