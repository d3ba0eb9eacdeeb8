package transcript

import (
	"os"
	"os/user"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func resolveDirectoryWithEnv(name, value string) string {
	return ResolveDirectory(func(key string) string { return map[string]string{name: value}[key] }, "/my work")
}

func TestResolveDirectorySkipsRealInstallation(t *testing.T) {
	home := t.TempDir()
	require.Equal(t, filepath.Join(home, ".claude", "projects", "-my-work"), resolveDirectoryWithEnv("HOME", home))
	require.Equal(t, filepath.Join(home, "projects", "-my-work"), resolveDirectoryWithEnv("CLAUDE_CONFIG_DIR", home))
	require.Empty(t, resolveDirectoryWithEnv("HOME", ""))

	for _, markerFile := range []string{".claude.json", ".claude/.claude.json", ".claude/.credentials.json"} {
		home := t.TempDir()
		require.NoError(t, os.Mkdir(filepath.Join(home, ".claude"), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(home, markerFile), nil, 0o600))
		require.Empty(t, resolveDirectoryWithEnv("HOME", home), markerFile)
		require.Empty(t, resolveDirectoryWithEnv("CLAUDE_CONFIG_DIR", filepath.Join(home, ".claude")+"/"), markerFile)
	}
}

func TestResolveDirectorySkipsAccountHome(t *testing.T) {
	account, err := user.Current()
	if err != nil || !isSameFile(account.HomeDir, account.HomeDir) {
		t.Skip("the account has no home")
	}
	require.Empty(t, resolveDirectoryWithEnv("HOME", account.HomeDir))
}

func TestIsDefaultConfigDirectoryResolvesPaths(t *testing.T) {
	home, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	require.True(t, isDefaultConfigDirectory(home, filepath.Join(home, ".claude")+"/"))
	require.False(t, isDefaultConfigDirectory(home, filepath.Join(home, "other")))
	require.NoError(t, os.Mkdir(filepath.Join(home, ".claude"), 0o700))
	if err := os.Symlink(filepath.Join(home, ".claude"), link); err != nil {
		t.Skip(err)
	}
	require.True(t, isDefaultConfigDirectory(home, link))
}
