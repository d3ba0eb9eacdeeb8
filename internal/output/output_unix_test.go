//go:build unix

package output_test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/internal/output"
)

func assertFile(t *testing.T, path, expectedText string, expectedMode os.FileMode) {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, expectedText, string(text))
	info, err := os.Lstat(path)
	require.NoError(t, err)
	assert.Equal(t, expectedMode, info.Mode())
}

func TestWriteFileAppliesUmaskAndKeepsExistingMode(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0o077))
	require.NoError(t, output.WriteFile("result", []byte("first")))
	assertFile(t, "result", "first", 0o600)

	require.NoError(t, os.Chmod("result", 0o664))
	require.NoError(t, output.WriteFile("result", []byte("second")))
	assertFile(t, "result", "second", 0o664)

	require.NoError(t, os.Chmod("result", 0o444))
	require.ErrorContains(t, output.WriteFile("result", []byte("third")), "read-only")
	assertFile(t, "result", "second", 0o444)
}

func TestWriteFileFollowsSymbolicLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0o022))
	require.NoError(t, os.Mkdir("links", 0o700))
	require.NoError(t, os.Symlink("../target", "links/result"))
	for _, text := range []string{"dangling link", "existing target"} {
		require.NoError(t, output.WriteFile("links/result", []byte(text)))
		assertFile(t, "target", text, 0o644)
	}
}

func TestWriteFileWritesIntoNamedPipe(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, syscall.Mkfifo("pipe", 0o600))
	go func() { assert.NoError(t, output.WriteFile("pipe", []byte("text"))) }()
	assertFile(t, "pipe", "text", os.ModeNamedPipe|0o600)
}

func TestSaveScenarioKeepsEditedFile(t *testing.T) {
	directory := t.TempDir()
	saveScenario := func() string {
		path, err := output.SaveScenario(directory, "title", "desk stop\n")
		require.NoError(t, err)
		return path
	}
	path := saveScenario()
	assert.Equal(t, path, saveScenario())
	require.NoError(t, os.WriteFile(path, []byte("edited"), 0o600))
	assert.NotEqual(t, path, saveScenario())
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "edited", string(text))
}

func TestFormatCommandSurvivesShell(t *testing.T) {
	args := []string{"#412", "~", "a b", "it's", "$HOME", "*", "{a,b}", "", "!1", "x\ny"}
	printed, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s|' `+output.FormatCommand(args...)).Output()
	require.NoError(t, err)
	assert.Equal(t, strings.Join(args, "|")+"|", string(printed))
}
