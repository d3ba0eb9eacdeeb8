package ctl

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// A Dir is the directory that fakes and their controllers share. It holds:
//
//	AGENT.conf        the user's configuration
//	AGENT.state/      the threads or sessions
//	AGENT.launches    one byte per counted launch
//	records/N.jsonl   the record of process N, and records/count, a byte for each process
//	run/N             the control socket of process N
//	watch/            the sockets that listen for launches
type Dir string

// AdjacentDirName is the name of a [Dir] next to the executable.
const AdjacentDirName = "agentsim.d"

// FindDir returns $AGENTSIM_DIR, or else the adjacent directory, or else agentsim in the user's cache directory.
func FindDir() (Dir, error) {
	if dir := os.Getenv("AGENTSIM_DIR"); dir != "" {
		abs, err := filepath.Abs(dir)
		return Dir(abs), err
	}
	if dir, ok := FindAdjacentDir(); ok {
		return dir, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", wrapDirError(err)
	}
	return Dir(filepath.Join(cache, "agentsim")), nil
}

func wrapDirError(cause error) error {
	return fmt.Errorf("%w; set AGENTSIM_DIR to a writable directory, or create %s beside the program", cause, AdjacentDirName)
}

// FindAdjacentDir returns the [Dir] next to the executable or to the link that launched it, if there is one.
func FindAdjacentDir() (Dir, bool) {
	link, _ := exec.LookPath(os.Args[0])
	executable, _ := os.Executable()
	for _, program := range []string{link, executable} {
		dir, _ := filepath.Abs(filepath.Join(filepath.Dir(program), AdjacentDirName))
		if info, err := os.Stat(dir); program != "" && err == nil && info.IsDir() {
			return Dir(dir), true
		}
	}
	return "", false
}

// ConfigPath returns the path of an agent's configuration file.
func (d Dir) ConfigPath(agent string) string { return d.joinPath(agent + ".conf") }

// StatePath returns the path of the directory that holds an agent's threads or sessions.
func (d Dir) StatePath(agent string) string { return d.joinPath(agent + ".state") }

// LaunchCount returns the number of counted launches of agent, as defined by [When.Launch].
func (d Dir) LaunchCount(agent string) int { return readCounter(d.joinPath(agent + ".launches")) }

// CountLaunch increments the launch count of agent, and returns the new count.
func (d Dir) CountLaunch(agent string) (int, error) {
	return incrementCounter(d.joinPath(agent + ".launches"))
}

func (d Dir) joinPath(names ...string) string {
	return filepath.Join(append([]string{string(d)}, names...)...)
}

func (d Dir) recordPath(process int) string {
	return d.joinPath("records", strconv.Itoa(process)+".jsonl")
}

// createPrivateDir creates a subdirectory with mode 0700. It fails if another user owns the subdirectory.
func (d Dir) createPrivateDir(name string) (string, error) {
	path := d.joinPath(name)
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", err
	}
	return path, os.Chmod(path, 0o700)
}

// Reset deletes the records, and the launch count and threads of agent, but not the configuration.
// It fails while a fake is running.
func (d Dir) Reset(agent string) error {
	conns, err := dialAll(d, "run", "")
	if closeAll(conns) > 0 {
		return fmt.Errorf("a fake is running in %s; agentsim ctl kill ends it", d)
	}
	// d may contain the user's files, so remove only the files that a fake created.
	for process := readCounter(d.joinPath("records", "count")); process > 0; process-- {
		err = errors.Join(err, os.RemoveAll(d.recordPath(process)))
	}
	return errors.Join(err, os.RemoveAll(d.joinPath("records", "count")), os.RemoveAll(d.StatePath(agent)), os.RemoveAll(d.joinPath(agent+".launches")))
}

// incrementCounter returns a unique number. An append is atomic, so it needs no lock.
func incrementCounter(counter string) (int, error) {
	file, err := os.OpenFile(counter, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if _, err := file.WriteString("."); err != nil {
		return 0, err
	}
	number, err := file.Seek(0, io.SeekCurrent)
	return int(number), err
}

func readCounter(counter string) int {
	info, err := os.Stat(counter)
	if err != nil {
		return 0
	}
	return int(info.Size())
}

// listFileNames returns the file names in dir, or nil if dir does not exist.
func listFileNames(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}
