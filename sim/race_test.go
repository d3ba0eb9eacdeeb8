package sim_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentsim/agentsim/internal/racemodel"
	"github.com/agentsim/agentsim/sim"
)

func TestStateCountsMatchSPIN(t *testing.T) {
	for _, unreduced := range []bool{true, false} {
		journals := map[string]bool{}
		w := racemodel.NewWorld(racemodel.DefaultScenario)
		w.Teardown = func(r *sim.Run) { journals[racemodel.EncodeJournal(r)] = true }
		result := sim.Search(t.Context(), w, sim.Options{Unreduced: unreduced})
		assert.Equal(t, sim.VerdictPassed, result.Verdict)
		assert.Equal(t, 710_628, result.States)
		assert.Equal(t, 2_222, result.TerminalStates)
		assert.Len(t, journals, 1_930)
		if unreduced {
			assert.Equal(t, 1_921_554, result.Transitions)
		} else {
			assert.Equal(t, 902_378, result.Transitions)
		}
	}
}

func BenchmarkRace(b *testing.B) {
	for b.Loop() {
		if result := sim.Search(context.Background(), racemodel.NewWorld(racemodel.DefaultScenario), sim.Options{}); result.TerminalStates != 2_222 {
			b.Fatalf("found %d end states", result.TerminalStates)
		}
	}
}
