//go:build unix

package docs_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestTutorialHostFailsWithoutDeletedLine(t *testing.T) {
	tutorial := readText(t, "tutorial.md")
	goBlocks, textBlocks := findCodeBlocks("go", tutorial), findCodeBlocks("text", tutorial)
	require.Len(t, goBlocks, 2)
	assert.Contains(t, readText(t, "../examples/outbox/host_test.go"), goBlocks[0])

	const hostPath = "../examples/outbox/host.go"
	editedPath, overlayPath := filepath.Join(t.TempDir(), "host.go"), filepath.Join(t.TempDir(), "overlay.json")
	require.NoError(t, os.WriteFile(editedPath, []byte(strings.Replace(readText(t, hostPath), goBlocks[1], "", 1)), 0o666))
	overlay, err := json.Marshal(map[string]any{"Replace": map[string]string{hostPath: editedPath}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(overlayPath, overlay, 0o666))

	output, err := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlayPath, "../examples/outbox", "-run", "TestSavedScenarios").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), textBlocks[len(textBlocks)-1])
}
