package interop

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakeclaude"
	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/internal/conform"
	"github.com/agentsim/agentsim/scenarios/faketest"
)

func TestFakesConform(t *testing.T) {
	for name, program := range map[string]faketest.Program{
		"codex": fakecodex.Program, "codex_old": fakecodex.Program, "claude": fakeclaude.Program,
	} {
		t.Run(name, func(t *testing.T) {
			cases, err := conform.LoadBuiltInCases(program.Name)
			require.NoError(t, err)
			var report strings.Builder
			suite := conform.Suite{Program: program, Output: &report}
			require.NoError(t, suite.RunCases(t.Context(), getRealAgentPath(t, name), cases))
			require.Equal(t, len(cases), suite.Same, report.String())
		})
	}
}
