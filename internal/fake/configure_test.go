package fake

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/internal/fake/ctl"
)

func TestConfigurePreservesTheFileFormat(t *testing.T) {
	encodeUTF16 := func(text string) string { return strings.Join(strings.Split(text, ""), "\x00") }
	for content, expectedSuffix := range map[string]string{
		"":             "hold\n",
		"# note":       "\nhold\n",
		"\ufeffheal\n": "hold\n",
		"heal\r\nheal": "\r\nhold\r\n",
		"\xff\xfe" + encodeUTF16("heal\r\n") + "\x00": encodeUTF16("hold\r\n") + "\x00",
		"\xfe\xff\x00" + encodeUTF16("heal"):          "\x00" + encodeUTF16("\nhold\n"),
	} {
		dir := ctl.Dir(t.TempDir())
		require.NoError(t, os.WriteFile(dir.ConfigPath(sampleProgram.Name), []byte(content), 0o600))
		require.NoError(t, sampleProgram.Configure(dir, ctl.Command{Verb: ctl.Hold}))
		actual, err := ReadConfigFile(dir.ConfigPath(sampleProgram.Name))
		require.NoError(t, err)
		assert.Equal(t, content+expectedSuffix, actual)
	}
}

func TestConfigureLeavesAnInvalidOrFullFileUnchanged(t *testing.T) {
	for content, expectedError := range map[string]string{
		"rule caf\xe9 'say: ok'\n":         "invalid text encoding",
		strings.Repeat("#", maxConfigSize): "would exceed 1 MiB",
	} {
		dir := ctl.Dir(t.TempDir())
		require.NoError(t, os.WriteFile(dir.ConfigPath(sampleProgram.Name), []byte(content), 0o600))
		require.ErrorContains(t, sampleProgram.Configure(dir, ctl.Command{Verb: ctl.Hold}), expectedError)
		actual, err := ReadConfigFile(dir.ConfigPath(sampleProgram.Name))
		require.NoError(t, err)
		assert.Len(t, actual, len(content))
	}
}

func TestConcurrentConfigureCallsAppendThroughASymlink(t *testing.T) {
	dir, target := ctl.Dir(t.TempDir()), filepath.Join(t.TempDir(), "shared.conf")
	if err := os.Symlink(target, dir.ConfigPath(sampleProgram.Name)); err != nil {
		t.Skip(err)
	}
	var expected []ctl.Command
	var workers sync.WaitGroup
	for i := range 20 {
		command := ctl.Command{Verb: ctl.Rule, Name: "“" + strconv.Itoa(i), Value: "say: ok"}
		expected = append(expected, command)
		workers.Go(func() { assert.NoError(t, sampleProgram.Configure(dir, command)) })
	}
	workers.Wait()
	content, err := ReadConfigFile(target)
	require.NoError(t, err)
	actual, err := sampleProgram.parseConfig(target, content, io.Discard)
	require.NoError(t, err)
	assert.ElementsMatch(t, expected, actual)
}

func TestConfigSkipsThePointsOfAnotherAgent(t *testing.T) {
	var warnings strings.Builder
	actual, err := sampleProgram.parseConfig("toy.conf", "hold after=system:init\nhold after=system:init|result\n", &warnings)
	require.NoError(t, err)
	expected := []ctl.Command{{Verb: ctl.Hold, When: ctl.When{After: "system:init|result"}}}
	assert.Empty(t, cmp.Diff(expected, actual), "-expected +actual")
	assert.Contains(t, warnings.String(), `toy.conf:1: line skipped: toy has no point "system:init"`)
}
