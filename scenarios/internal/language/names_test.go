package language_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/scenarios/internal/language"
	"github.com/agentsim/agentsim/scenarios/internal/matrix"
	"github.com/agentsim/agentsim/sim"
)

// collectStepNames returns the name of each node step that is enabled during a random walk of w.
func collectStepNames(w sim.World, random *rand.Rand) []string {
	const maxStepCount = 150
	run, threads, names := sim.NewRun(w, nil), slices.Clone(w.Scenario), map[string]bool{}
	for range maxStepCount {
		enabled := run.ListEnabledSteps()
		for _, name := range enabled {
			names[name] = true
		}
		index := random.IntN(len(enabled) + len(threads) + 1)
		if index < len(enabled) {
			run.TryStep(sim.Step{Name: enabled[index]})
		} else if index -= len(enabled); index < len(threads) && len(threads[index]) > 0 && run.TryStep(threads[index][0]).Executed {
			threads[index] = threads[index][1:]
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func TestParserAcceptsStepNamesOfMatrix(t *testing.T) {
	const sampleSize = 600
	var noBug bug.Switch
	cells, random := matrix.Cells(false), rand.New(rand.NewPCG(1, 1))
	checkedNames := map[string]bool{}
	for _, index := range random.Perm(len(cells))[:sampleSize] {
		cell := cells[index]
		program, err := language.Compile(cell.Name, strings.NewReader(cell.Text()))
		require.NoError(t, err)
		for _, name := range collectStepNames(program.NewRunner(t.Context()).BuildSearchWorld(noBug, true), random) {
			if checkedNames[name] {
				continue
			}
			checkedNames[name] = true
			before, _ := program.SplitSource()
			saved, err := language.Compile(cell.Name, strings.NewReader(before+language.FormatOrderBlock([]sim.Step{{Name: name}})+"race\nheal\nend\n"))
			if err == nil {
				err = saved.ValidateForModel()
			}
			require.NoError(t, err, name)
		}
	}
	assert.Greater(t, len(checkedNames), 100)
}
