package fake

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/agentsim/agentsim/internal/fake/ctl"
)

// Install links the running executable into directory under the real agent's name, creates an adjacent
// [ctl.Dir], and returns the link's path. The executable must call [Program.MainIfInstalled].
func (p Program) Install(directory string) (string, error) {
	executable, err := os.Executable()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Join(directory, ctl.AdjacentDirName), 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(directory, p.Name)
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	// A hard link works with a host that resolves symbolic links, but cannot cross file systems.
	if os.Link(executable, path) == nil {
		return path, nil
	}
	return path, os.Symlink(executable, path)
}

// MainIfInstalled runs p and exits, if this process was launched by a path that Install returned.
// The adjacent [ctl.Dir] takes precedence over the environment.
func (p Program) MainIfInstalled() {
	if strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") != p.Name {
		return
	}
	if dir, ok := ctl.FindAdjacentDir(); ok {
		runMain(dir, nil, p)
	}
	Main(p)
}
