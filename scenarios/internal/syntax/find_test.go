//go:build unix

package syntax

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFindFollowsLinksOnceAndSkipsEditorFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{
		"root/a.scenario", "root/B.SCENARIO", "root/c.scenario.txt", "external/d.scenario",
		"root/._a.scenario", "root/#a.scenario#", "root/a.scenario~", "root/.a.scenario.swp", "root/empty/notes.txt",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, nil, 0o600))
	}
	for link, target := range map[string]string{
		"root/link": "../external", "root/second-link": "../external", "external/cycle": "../root", "root/.#a.scenario": "user@host.1",
	} {
		require.NoError(t, os.Symlink(target, link))
	}

	actual, err := FindScenarios("root")
	require.NoError(t, err)
	expected := []string{"root/B.SCENARIO", "root/a.scenario", "root/c.scenario.txt", "root/link/d.scenario"}
	assert.Empty(t, cmp.Diff(expected, actual), "-expected +actual")

	_, err = FindScenarios("root/empty")
	assert.EqualError(t, err, "root/empty contains no .scenario file")
}
