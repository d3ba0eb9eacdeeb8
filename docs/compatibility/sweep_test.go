package compatibility_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/sim"
)

const (
	defaultCellCount  = 11_058
	defaultCellDigest = "9c835b0f43b0649fbb7d0af2cb950912ba8c0b1d7ff71e28bbe4625331018b9b" // SHA-256 of "agentsim sweep --list"
	defaultStateCount = 26_806_102
)

func readFixture(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(content)
}

func TestDefaultCellList(t *testing.T) {
	cells := scenarios.Matrix(false)
	digest := sha256.New()
	for _, cell := range cells {
		digest.Write([]byte(cell.Name + "\n"))
	}
	cellCount := len(cells) // assert.Len would print every cell
	assert.Equal(t, defaultCellCount, cellCount)
	assert.Equal(t, defaultCellDigest, fmt.Sprintf("%x", digest.Sum(nil)))
}

func TestSampledCellStateCounts(t *testing.T) {
	cells := scenarios.Matrix(false)
	expected := readFixture(t, "states.txt")
	var actual strings.Builder
	for line := range strings.Lines(expected) {
		name, _, _ := strings.Cut(line, " ")
		index := slices.IndexFunc(cells, func(cell *scenarios.Scenario) bool { return cell.Name == name })
		require.NotEqual(t, -1, index, "the matrix has no cell %s", name)
		report, err := scenarios.Sweep(t.Context(), cells[index:index+1], scenarios.Options{Out: t.TempDir()})
		require.NoError(t, err)
		assert.Equal(t, sim.VerdictPassed, report.Verdict, name)
		fmt.Fprintln(&actual, name, report.States)
	}
	assert.Empty(t, cmp.Diff(expected, actual.String()), "-expected +actual")
}

func TestDefaultSweepStateCount(t *testing.T) {
	if os.Getenv("AGENTSIM_FULL_SWEEP") != "1" {
		t.Skip("set AGENTSIM_FULL_SWEEP=1 to run the whole default sweep, which takes minutes")
	}
	report, err := scenarios.Sweep(t.Context(), scenarios.Matrix(false), scenarios.Options{Out: t.TempDir()})
	require.NoError(t, err)
	report.RequireRaces()
	require.Equal(t, sim.VerdictPassed, report.Verdict, report)
	assert.Equal(t, defaultCellCount, report.Exhausted)
	assert.Equal(t, defaultStateCount, report.States)
}

func TestReleasedBugScenarios(t *testing.T) {
	archive := txtar.Parse([]byte(readFixture(t, "bugs.txtar")))
	require.Len(t, archive.Files, 74)
	invariantComment := regexp.MustCompile(`(?m)^# ((?:INV|LIVE)-\d+):`)
	for _, file := range archive.Files {
		bugName := strings.TrimSuffix(file.Name, ".scenario")
		t.Run(bugName, func(t *testing.T) {
			scenario, err := scenarios.Parse(file.Name, bytes.NewReader(file.Data))
			require.NoError(t, err)

			withBug, err := scenarios.Run(t.Context(), scenario, scenarios.Options{Bug: bugName})
			require.NoError(t, err)
			require.NotNil(t, withBug.Violation)
			assert.Equal(t, string(invariantComment.FindSubmatch(file.Data)[1]), withBug.Violation.Invariant)

			withoutBug, err := scenarios.Run(t.Context(), scenario, scenarios.Options{})
			require.NoError(t, err)
			assert.Equal(t, sim.VerdictPassed, withoutBug.Verdict, withoutBug)
		})
	}
}
