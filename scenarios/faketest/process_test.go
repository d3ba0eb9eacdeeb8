//go:build unix

package faketest_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/internal/fake/testagent"
	"github.com/agentsim/agentsim/scenarios/faketest"
)

// A child is a launch as a real process, with an empty environment.
type child struct {
	host
	cmd            *exec.Cmd
	stdout, stderr *os.File
}

func spawnAgent(t *testing.T, f *faketest.Fake) child {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), f.Path())
	cmd.Env = []string{}
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, stdoutEnd, err := os.Pipe()
	require.NoError(t, err)
	stderr, stderrEnd, err := os.Pipe()
	require.NoError(t, err)
	cmd.Stdout, cmd.Stderr = stdoutEnd, stderrEnd
	require.NoError(t, cmd.Start())
	_, _ = stdoutEnd.Close(), stderrEnd.Close()
	t.Cleanup(func() { _, _, _ = cmd.Wait(), stdout.Close(), stderr.Close() })
	return child{host: host{t: t, in: stdin, out: bufio.NewReader(stdout)}, cmd: cmd, stdout: stdout, stderr: stderr}
}

func (c child) waitForExit() string {
	_ = c.cmd.Wait()
	return c.cmd.ProcessState.String()
}

func (c child) readRemaining() string {
	rest, err := io.ReadAll(c.out)
	require.NoError(c.t, err)
	return string(rest)
}

func TestOnPath(t *testing.T) {
	f := faketest.New(t, testagent.Program)
	f.OnPath()
	version, err := exec.CommandContext(t.Context(), "toy", "--version").Output()
	require.NoError(t, err)
	require.Equal(t, "2\n", string(version))
	require.Empty(t, f.Record())
}

func TestSignals(t *testing.T) {
	for signal, expected := range map[os.Signal]string{
		os.Interrupt: "exit status 0", syscall.SIGTERM: "signal: terminated", os.Kill: "signal: killed",
		syscall.SIGHUP: "signal: hangup",
	} {
		f := faketest.New(t, testagent.Program)
		f.Hold(When{})
		c := spawnAgent(t, f)
		f.Wait(Point{Name: faketest.Started})
		require.NoError(t, c.cmd.Process.Signal(signal))
		require.Equal(t, expected, c.waitForExit())
		f.Wait(Point{Name: faketest.Exited})
		if signal != os.Kill {
			require.NoFileExists(t, filepath.Join(f.Dir(), "run", "1"))
		}
	}
}

func TestExitFaults(t *testing.T) {
	for _, test := range []struct{ fault, value, status, last string }{
		{"exit-mid-turn", "", "signal: killed", "delta"},
		{"exit-mid-turn", "SIGTERM", "signal: terminated", "delta"},
		{"exit-after-last-frame", "0", "exit status 0", "turn/completed"},
	} {
		f := faketest.New(t, testagent.Program)
		f.FaultWith(test.fault, test.value, When{})
		c := spawnAgent(t, f)
		c.sendRequest("turn/start", "one")
		c.readUntil(test.last)
		require.Empty(t, c.readRemaining())
		require.Equal(t, test.status, c.waitForExit())
	}
}

func TestExitPipeHeld(t *testing.T) {
	f := faketest.New(t, testagent.Program)
	f.Fault("exit-pipe-held", When{Launch: 1})
	c := spawnAgent(t, f)
	c.sendRequest("turn/start", "one")
	c.readUntil("delta")
	require.Equal(t, "signal: killed", c.waitForExit())
	raw, err := c.stdout.SyscallConn()
	require.NoError(t, err)
	require.NoError(t, raw.Control(func(fd uintptr) { _, err = syscall.Read(int(fd), make([]byte, 1)) }))
	require.ErrorIs(t, err, syscall.EAGAIN, "stdout has ended")

	spawnAgent(t, f).runTurn("two")
	require.Empty(t, c.readRemaining())
}

func TestLingerAfterSignal(t *testing.T) {
	f := faketest.New(t, testagent.Program)
	f.Fault("linger-after-signal", When{Launch: 1})
	old := spawnAgent(t, f)
	old.runTurn("one")
	require.NoError(t, old.cmd.Process.Signal(syscall.SIGTERM))
	f.Wait(Point{Name: "fault:linger-after-signal"})
	require.Empty(t, listEntryNames(f, faketest.Exited))

	spawnAgent(t, f).runTurn("two")
	require.Equal(t, 1, strings.Count(old.readRemaining(), "\n"))
	require.Equal(t, "signal: terminated", old.waitForExit())
}

func TestCloseStdin(t *testing.T) {
	f := faketest.New(t, testagent.Program)
	f.Fault("close-stdin", When{})
	c := spawnAgent(t, f)
	c.runTurn("one")
	_, err := io.WriteString(c.in, "{}\n")
	require.ErrorIs(t, err, syscall.EPIPE)
}

func spawnBlockedAgent(t *testing.T) (*faketest.Fake, child) {
	t.Helper()
	f := faketest.New(t, testagent.Program)
	f.Fault("stderr-flood", When{})
	c := spawnAgent(t, f)
	c.sendRequest("turn/start", "one")
	f.Wait(Point{Name: "fault:stderr-flood"})
	return f, c
}

func TestStderrFloodBlocksUntilDrained(t *testing.T) {
	f, c := spawnBlockedAgent(t)
	require.Empty(t, listEntryNames(f, "out|process:stderr-drained"))
	flood, err := bufio.NewReader(c.stderr).ReadString('\n')
	require.NoError(t, err)
	require.Len(t, flood, 1<<20)
	c.readUntil("turn/completed")
}

func TestKillReachesABlockedFake(t *testing.T) {
	f, c := spawnBlockedAgent(t)
	f.Kill()
	require.Equal(t, "signal: killed", c.waitForExit())
}

func TestTransformedFramesKeepTheirText(t *testing.T) {
	readReply := func(fault, value string) string {
		f := faketest.New(t, testagent.Program)
		f.FaultWith(fault, value, When{Before: "item/agentMessage/delta"})
		h := newHost(t, f.Launch())
		h.sendRequest("turn/start", "say: hello")
		line := h.readUntil("delta")
		var frame struct{ Text string }
		require.NoError(t, json.Unmarshal([]byte(line), &frame))
		require.Equal(t, "hello", frame.Text)
		return line
	}
	require.Len(t, readReply("huge-line", "70000"), 70_001)
	require.Regexp(t, "\u2028.*\u2029", readReply("unicode-line-separators", ""))
}

func TestSplitWritesCutsInsideACharacter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := faketest.New(t, testagent.Program)
		f.Fault("split-writes", When{})
		p := f.Launch()
		newHost(t, p).sendRequest("turn/start", "say: é")
		var all []byte
		invalidFragmentCount := 0
		for fragment := make([]byte, 1024); !bytes.HasSuffix(all, []byte("turn/completed\"}\n")); {
			time.Sleep(100 * time.Millisecond) // A slow reader still gets each piece alone.
			n, err := p.Read(fragment)
			require.NoError(t, err)
			if all = append(all, fragment[:n]...); !utf8.Valid(fragment[:n]) {
				invalidFragmentCount++
			}
		}
		require.Equal(t, 2, invalidFragmentCount)
		require.Contains(t, string(all), `"text":"é"}`+"\n")
	})
}

func TestStdoutNoise(t *testing.T) {
	f := faketest.New(t, testagent.Program)
	f.Fault("stdout-noise", When{})
	newHost(t, f.Launch()).runTurn("one")
	require.Empty(t, cmp.Diff([]string{"out:text", "out:text", "out:response:turn/start"}, listEntryNames(f, "out")[:3]), "-expected +actual")
}
