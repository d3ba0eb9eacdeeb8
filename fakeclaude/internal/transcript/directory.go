package transcript

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
)

// ResolveDirectory returns the transcript directory for the working directory dir. It returns "" if
// the config directory is, or could become, that of a real Claude Code installation.
func ResolveDirectory(getenv func(string) string, dir string) string {
	config := getenv("CLAUDE_CONFIG_DIR")
	if home := cmp.Or(getenv("HOME"), getenv("USERPROFILE")); config == "" && home != "" {
		config = filepath.Join(home, defaultConfigName)
	}
	account, err := user.Current()
	if config == "" || err == nil && isDefaultConfigDirectory(account.HomeDir, config) || hasRealInstallation(config) {
		return ""
	}
	slug := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, dir)
	return filepath.Join(config, "projects", slug)
}

const defaultConfigName = ".claude"

// isDefaultConfigDirectory reports whether config resolves to home/.claude, which need not exist.
func isDefaultConfigDirectory(home, config string) bool {
	config = filepath.Clean(config)
	return isSameFile(config, filepath.Join(home, defaultConfigName)) || filepath.Base(config) == defaultConfigName && isSameFile(filepath.Dir(config), home)
}

func isSameFile(path, other string) bool {
	a, errA := os.Stat(path)
	b, errB := os.Stat(other)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// hasRealInstallation reports whether files that Claude Code creates exist in or next to config.
func hasRealInstallation(config string) bool {
	markerFiles := []string{".claude.json", ".credentials.json"}
	if filepath.Base(config) == defaultConfigName {
		markerFiles = append(markerFiles, "../.claude.json")
	}
	return slices.ContainsFunc(markerFiles, func(markerFile string) bool {
		_, err := os.Stat(filepath.Join(config, markerFile))
		return !errors.Is(err, fs.ErrNotExist)
	})
}
