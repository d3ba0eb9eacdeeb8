package clocks_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/agentsim/agentsim/clocks"
)

func TestQueuePreservesInsertionOrderOfTies(t *testing.T) {
	var q clocks.Queue[string]
	q.Set("late", 3)
	q.Set("reset", 1)
	q.Set("first", 2)
	q.Set("reset", 2)
	q.Set("cancelled", 1)
	q.Cancel("cancelled")
	assert.Equal(t, []clocks.Timer[string]{{"first", 2}, {"reset", 2}}, q.Next())
	q.Advance(2)
	assert.Equal(t, clocks.Queue[string]{{"first", 0}, {"reset", 0}, {"late", 1}}, q)
}

func TestStampAppliesPolicy(t *testing.T) {
	for policy, expected := range map[clocks.Policy][2]int64{
		clocks.Rising: {2501, 2502}, clocks.Tied: {2500, 2500}, clocks.Backward: {2499, 2498}, clocks.Rounded: {2000, 2000},
	} {
		wall := clocks.Wall{Policy: policy, Skew: time.Second}
		assert.Equal(t, expected, [2]int64{wall.Stamp(1, time.Second), wall.Stamp(2, time.Second)}, policy)
	}
}
