package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTerminatedCheckSavesResultAndLeavesNothing(t *testing.T) {
	for name, terminate := range map[string]func(check *os.Process, stdout *os.File) error{
		"SIGTERM":       func(check *os.Process, _ *os.File) error { return check.Signal(syscall.SIGTERM) },
		"SIGHUP":        func(check *os.Process, _ *os.File) error { return check.Signal(syscall.SIGHUP) },
		"closed stdout": func(_ *os.Process, stdout *os.File) error { return stdout.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			directory, temporaryDirectory := t.TempDir(), t.TempDir()
			pidPath, junitPath := filepath.Join(directory, "pid"), filepath.Join(directory, "result.xml")
			check := exec.Command("env", "--default-signal=HUP", "TMPDIR="+temporaryDirectory, "agentsim", "check", "--agent", "codex",
				"--driver", "--junit", junitPath, "--", "sh", "-c", "sleep 60 & echo $! >"+pidPath+"; wait")
			stdout, err := check.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, check.Start())
			var pid []byte
			require.Eventually(t, func() bool {
				pid, _ = os.ReadFile(pidPath)
				return len(pid) > 0
			}, time.Minute, time.Millisecond)

			require.NoError(t, terminate(check.Process, stdout.(*os.File)))
			require.EqualError(t, check.Wait(), "exit status 3")
			junit, err := os.ReadFile(junitPath)
			require.NoError(t, err)
			assert.Contains(t, string(junit), "inconclusive: ")
			assert.NoDirExists(t, "/proc/"+strings.TrimSpace(string(pid)))
			assert.NoError(t, os.Remove(temporaryDirectory), "the temporary directory must be empty")
		})
	}
}

func TestSignalTerminatesCommandBlockedOnStdout(t *testing.T) {
	list := exec.Command("agentsim", "sweep", "--list") // The list is larger than a pipe's buffer.
	stdout, err := list.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, list.Start())
	_, err = stdout.Read(make([]byte, 1))
	require.NoError(t, err)
	require.NoError(t, list.Process.Signal(syscall.SIGTERM))
	assert.EqualError(t, list.Wait(), "exit status 3")
}
