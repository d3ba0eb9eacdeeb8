package offline

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHomeVariableDoesNotProveIsolation(t *testing.T) {
	t.Setenv(homeVariable, "/throwaway")
	defer func(env []string) { initialEnvironment = env }(initialEnvironment)

	initialEnvironment = []string{"HOME=/home/user"}
	require.ErrorContains(t, verifyIsolation(), "HOME is not")
	initialEnvironment = []string{"HOME=/throwaway", "ANTHROPIC_API_KEY=secret"}
	require.EqualError(t, verifyIsolation(), "unexpected environment variable ANTHROPIC_API_KEY")
}

func TestNoTestReadsRealAgentVariableDirectly(t *testing.T) {
	module, getenvPattern := os.DirFS("../.."), regexp.MustCompile(`(Getenv|LookupEnv)\("AGENTSIM_REAL_`)
	require.NoError(t, fs.WalkDir(module, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(module, path)
		require.False(t, getenvPattern.Match(source), "%s must use offline.RequirePeer", path)
		return err
	}))
}
