package supervisor_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/internal/supervisor"
)

// daemonScript starts a process in a new session, prints its ID, and continues with the rest of the script.
const daemonScript = "setsid sleep 60 2>/dev/null & echo $!; "

func startScript(t *testing.T, script string) (*supervisor.Process, *bufio.Reader) {
	t.Helper()
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer writer.Close()
	cmd := exec.Command("sh", "-c", script)
	cmd.Stdout = writer
	process, err := supervisor.Start(cmd)
	require.NoError(t, err)
	t.Cleanup(process.Close)
	return process, bufio.NewReader(reader)
}

func readProcDirectory(t *testing.T, stdout *bufio.Reader) string {
	t.Helper()
	line, err := stdout.ReadString('\n')
	require.NoError(t, err)
	return "/proc/" + strings.TrimSpace(line)
}

func TestCloseKillsOrphanedDaemonAndNoOtherChild(t *testing.T) {
	sibling, siblingStdout := startScript(t, daemonScript)
	process, stdout := startScript(t, daemonScript+"exit 7")
	daemon := readProcDirectory(t, stdout)
	assert.Equal(t, supervisor.ExitStatus(7), process.Wait())
	sibling.Wait()
	require.DirExists(t, daemon)
	process.Close()
	assert.NoDirExists(t, daemon)
	assert.DirExists(t, readProcDirectory(t, siblingStdout))
}

func TestSignalReachesOnlyItsScope(t *testing.T) {
	process, stdout := startScript(t, "sleep 60 2>/dev/null & echo $!; wait")
	member := readProcDirectory(t, stdout)
	process.Signal(supervisor.Leader, syscall.SIGKILL)
	assert.Equal(t, "signal: killed", process.Wait().String())
	require.DirExists(t, member)
	process.Signal(supervisor.Group, syscall.SIGKILL)
	_, err := io.ReadAll(stdout) // The pipe closes when the member exits.
	assert.NoError(t, err)
}

func TestSIGKILLOfCallerKillsDescendants(t *testing.T) {
	if os.Getenv("SUPERVISOR_TEST_CALLER") != "" {
		_, stdout := startScript(t, daemonScript+"wait")
		_, _ = io.Copy(os.Stdout, stdout)
		return
	}
	caller := exec.Command(os.Args[0], "-test.run", t.Name())
	caller.Env = append(os.Environ(), "SUPERVISOR_TEST_CALLER=1")
	stdout, err := caller.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, caller.Start())
	daemon := readProcDirectory(t, bufio.NewReader(stdout))
	require.DirExists(t, daemon)
	require.NoError(t, caller.Process.Kill())
	require.Error(t, caller.Wait())
	assert.Eventually(t, func() bool {
		_, err := os.Stat(daemon)
		return err != nil
	}, 30*time.Second, time.Millisecond)
}

func TestStartReportsExecError(t *testing.T) {
	_, err := supervisor.Start(exec.Command(os.DevNull))
	assert.ErrorContains(t, err, "permission denied")
}

func TestIsIdleSeesBusyGrandchild(t *testing.T) {
	busy, stdout := startScript(t, "(echo $$; while :; do :; done) & wait")
	readProcDirectory(t, stdout)
	assert.False(t, busy.IsIdle())
	sleeping, _ := startScript(t, "sleep 60 & wait")
	assert.Eventually(t, sleeping.IsIdle, 30*time.Second, time.Millisecond)
}

func TestTreeScopesKillDaemonAndSpareOnlyCopies(t *testing.T) {
	const copyVariable = "SUPERVISOR_TEST_COPY"
	if os.Getenv(copyVariable) != "" {
		fmt.Println(os.Getpid())
		time.Sleep(time.Minute)
		return
	}
	executable, err := os.Executable()
	require.NoError(t, err)
	process, stdout := startScript(t, fmt.Sprintf("%s %s=1 '%s' -test.run %s 2>/dev/null & wait", daemonScript, copyVariable, executable, t.Name()))
	daemon, executableCopy := readProcDirectory(t, stdout), readProcDirectory(t, stdout)
	waitUntilReaped := func(procDirectory string) {
		require.Eventually(t, func() bool {
			_, err := os.Stat(procDirectory)
			return err != nil
		}, 30*time.Second, time.Millisecond)
	}

	process.Signal(supervisor.TreeExceptCopies, syscall.SIGKILL)
	assert.Equal(t, "signal: killed", process.Wait().String())
	waitUntilReaped(daemon)
	require.DirExists(t, executableCopy)

	process.Signal(supervisor.Tree, syscall.SIGKILL)
	waitUntilReaped(executableCopy)
}
