package interop

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/internal/conform"
	"github.com/agentsim/agentsim/internal/fake"
	"github.com/agentsim/agentsim/internal/fake/ctl"
)

func readPage(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + name + ".md")
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func extractExample(t *testing.T, name, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(`(?s)` + pattern).FindStringSubmatch(readPage(t, name))
	require.NotNil(t, match, "%s.md does not match the pattern %q", name, pattern)
	return match[1]
}

func TestDocumentedConfigurationIsApplied(t *testing.T) {
	dir := ctl.Dir(t.TempDir())
	require.NoError(t, os.WriteFile(dir.ConfigPath("codex"), []byte(extractExample(t, "fakes", "(# codex.conf.*?)```")), 0o600))
	var out strings.Builder
	fake.Run(t.Context(), fakecodex.Program, fake.System{Dir: dir, Args: []string{"--version"}, Stdout: &out, Stderr: &out})
	require.Equal(t, "codex-cli 0.142.5\n", out.String())
}

func TestDocumentedConformanceCasePasses(t *testing.T) {
	c, err := conform.ReadCase("codex", "manual", strings.NewReader(extractExample(t, "conform", "<<'EOF'\n(.*?)EOF")))
	require.NoError(t, err)
	path, err := fakecodex.Program.Install(t.TempDir())
	require.NoError(t, err)
	suite := conform.Suite{Program: fakecodex.Program, Output: t.Output()}
	require.NoError(t, suite.RunCases(t.Context(), path, []conform.Case{c}))
	require.Equal(t, 1, suite.Same)
}

func TestManualListsEveryFaultAndVerb(t *testing.T) {
	fakesPage := readPage(t, "fakes")
	for _, program := range programs {
		for _, fault := range program.ListFaults() {
			require.Regexp(t, "\n[|-] `"+fault.Name+"[` ]", fakesPage+readPage(t, "fake"+program.Name)+readPage(t, "vocabulary"))
		}
	}
	for _, usage := range ctl.Verbs {
		require.Regexp(t, "`"+string(usage.Verb)+"[` ]", fakesPage)
	}
}
