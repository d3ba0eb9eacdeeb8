//go:build unix

package recorder

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/agentsim/agentsim/internal/recording"
	"github.com/agentsim/agentsim/internal/subprocess"
)

// With TAP_OUT set, the test binary is the recorder.
func TestMain(m *testing.M) {
	if out := os.Getenv("TAP_OUT"); out != "" {
		code, err := Run("codex", out, os.Args[1:])
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(2)
		}
		Exit(code)
	}
	goleak.VerifyTestMain(m)
}

func newRecorderCommand(tb testing.TB, path string, argv ...string) *exec.Cmd {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), os.Args[0], argv...)
	cmd.Env = append(os.Environ(), "TAP_OUT="+path, "TAP_SECRET=sesame", "GORACE=atexit_sleep_ms=0")
	return cmd
}

func newRecordingPath(tb testing.TB) string {
	tb.Helper()
	return filepath.Join(tb.TempDir(), "chat.jsonl")
}

// summarizeRecording returns the direction and text of each frame at path, and the event of each note.
func summarizeRecording(t *testing.T, path string) (names []string) {
	t.Helper()
	entries, err := recording.ReadFile(path)
	require.NoError(t, err)
	for _, e := range entries {
		if e.Direction == recording.OffWire {
			names = append(names, e.Note().Event+e.Note().Signal)
		} else {
			names = append(names, string(e.Direction)+string(e.Frame))
		}
	}
	return names
}

type recorderProcess struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func startRecorder(t *testing.T, cmd *exec.Cmd) recorderProcess {
	t.Helper()
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	return recorderProcess{cmd, in, bufio.NewReader(out)}
}

func (c recorderProcess) requireEcho(t *testing.T, line string) {
	t.Helper()
	_, err := io.WriteString(c.in, line+"\n")
	require.NoError(t, err)
	echoed, err := c.out.ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, line+"\n", echoed)
}

func (c recorderProcess) closeAndWait(t *testing.T) {
	t.Helper()
	require.NoError(t, c.in.Close())
	require.NoError(t, c.Wait())
}

func TestBytesAndExitCodeAreForwarded(t *testing.T) {
	const input = "{\"a\": 1}\r\nnot json \xff\n\n{\"last\":2}"
	path, stderr := newRecordingPath(t), &strings.Builder{}
	cmd := newRecorderCommand(t, path, "sh", "-c", "cat; echo warning >&2; exit 7")
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), stderr
	output, _ := cmd.Output()

	assert.Equal(t, input, string(output))
	assert.Equal(t, "warning\n", stderr.String())
	assert.Equal(t, 7, cmd.ProcessState.ExitCode())
	assert.Subset(t, summarizeRecording(t, path), []string{`in{"a": 1}`, `out{"a": 1}`, "stdin_text", "stdout_text", `out{"last":2}`, "stdin_closed", "exit"})
}

func TestSignalIsForwardedAndReraised(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGALRM} {
		path := newRecordingPath(t)
		c := startRecorder(t, newRecorderCommand(t, path, "cat"))
		c.requireEcho(t, "{}")
		require.NoError(t, c.Process.Signal(signal))
		require.Error(t, c.Wait())
		assert.Equal(t, -int(signal), subprocess.Status(c.ProcessState))
		expected := []string{"spawn", "in{}", "out{}", "kill" + getSignalName(signal), "stdout_closed", "exit"}
		assert.Empty(t, cmp.Diff(expected, summarizeRecording(t, path)), "-expected +actual")
	}
}

func TestSIGKILLTerminatesAgentAndPreservesFrames(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux passes SIGKILL on")
	}
	path := newRecordingPath(t)
	cmd := newRecorderCommand(t, path, "sh", "-c", "head -n 1; exec sleep 600")
	cmd.Stderr = &strings.Builder{} // Wait returns only after the agent has also closed stderr.
	c := startRecorder(t, cmd)
	c.requireEcho(t, "{}")
	require.NoError(t, c.Process.Kill())
	require.Error(t, c.Wait())
	expected := []string{"spawn", "in{}", "out{}"}
	assert.Empty(t, cmp.Diff(expected, summarizeRecording(t, path)), "-expected +actual")
}

func TestDescendantWithOpenStdoutDoesNotDelayExit(t *testing.T) {
	c := startRecorder(t, newRecorderCommand(t, newRecordingPath(t), "sh", "-c", "exec 3<&0; cat <&3 & echo bye"))
	output, err := io.ReadAll(c.out)
	require.NoError(t, err)
	assert.Equal(t, "bye\n", string(output))
	require.NoError(t, c.Wait())
}

func TestInterleavedLaunchesWriteProcessNotes(t *testing.T) {
	path := newRecordingPath(t)
	first := startRecorder(t, newRecorderCommand(t, path, "cat"))
	first.requireEcho(t, `{"n":1}`)
	second := startRecorder(t, newRecorderCommand(t, path, "cat"))
	second.requireEcho(t, `{"n":2}`)
	first.closeAndWait(t)
	second.closeAndWait(t)
	expected := []string{
		"spawn", `in{"n":1}`, `out{"n":1}`, "spawn", `in{"n":2}`, `out{"n":2}`,
		"process", "stdin_closed", "stdout_closed", "exit", "process", "stdin_closed", "stdout_closed", "exit",
	}
	assert.Empty(t, cmp.Diff(expected, summarizeRecording(t, path)), "-expected +actual")
	entries, _ := recording.ReadFile(path)
	assert.Greater(t, entries[3].Millis, entries[0].Millis)
}

func TestFullDiskEndsRecordingButNotAgent(t *testing.T) {
	path, stderr := newRecordingPath(t), &strings.Builder{}
	cmd := newRecorderCommand(t, path, "cat")
	cmd.Path, cmd.Args, cmd.Stderr = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 1; exec "$@"`, "sh"}, cmd.Args...), stderr
	c := startRecorder(t, cmd)
	c.requireEcho(t, "{}")
	c.requireEcho(t, `{"text":"`+strings.Repeat("x", 4000)+`"}`)
	c.requireEcho(t, "{}")
	require.NoError(t, c.in.Close())
	require.EqualError(t, c.Wait(), "exit status 2")
	assert.Equal(t, 1, strings.Count(stderr.String(), "continuing without recording"))

	require.NoError(t, newRecorderCommand(t, path, "true").Run())
	expected := []string{"spawn", "in{}", "out{}", "spawn"}
	assert.Empty(t, cmp.Diff(expected, summarizeRecording(t, path)[:4]), "-expected +actual")
}

func TestRecordingIsPrivateAndOmitsEnvironmentValues(t *testing.T) {
	path := newRecordingPath(t)
	require.NoError(t, os.WriteFile(path, nil, 0o644))
	require.NoError(t, newRecorderCommand(t, path, "env", "KEY=open", "true", "app-server", "--token=sesame", "sesame", "-c", "key=Sk1").Run())
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	entries, _ := recording.ReadFile(path)
	assert.Subset(t, entries[0].Note().Argv, []string{"env", "app-server", "--token=…", "-c"})
	text, _ := os.ReadFile(path)
	assert.NotRegexp(t, "sesame|open|Sk1", string(text))
}

func TestOtherFileIsNotModified(t *testing.T) {
	for _, content := range []string{"my notes", "{\n}\n", "\nnotes\n", "\n", `{"t_ms":1,"load":2}`, "{\"t\x00", "\xff\xfe{\x00"} {
		path := newRecordingPath(t)
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		require.NoError(t, os.Chmod(path, 0o644))
		output, err := newRecorderCommand(t, path, "echo", "hello").CombinedOutput()
		require.EqualError(t, err, "exit status 2")
		assert.Contains(t, string(output), "is not a recording\nhello\n")
		actual, _ := os.ReadFile(path)
		assert.Equal(t, content, string(actual))
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o644), info.Mode())
	}
}

func TestExistingRecordingIsExtended(t *testing.T) {
	const entry = `{"dir": "in", "frame": {}, "t_ms": 0}`
	for _, content := range []string{entry, "\ufeff\r\n" + entry + "\r\n", `{"t_ms":0.0,"di`, entry + "\n{\"t_\x00\x00"} {
		path := newRecordingPath(t)
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		require.NoError(t, newRecorderCommand(t, path, "true").Run(), "%q", content)
		assert.Contains(t, summarizeRecording(t, path), "spawn", "%q", content)
	}
}

func TestConcurrentLaunchesAttributeEveryFrame(t *testing.T) {
	const launchCount, frameCount = 4, 500
	path := newRecordingPath(t)
	var commands []*exec.Cmd
	for range launchCount {
		// Each child prints the PID of its recorder.
		cmd := newRecorderCommand(t, path, "sh", "-c", fmt.Sprintf(`for i in $(seq %d); do /bin/echo "{\"pid\":$PPID}"; done`, frameCount))
		require.NoError(t, cmd.Start())
		commands = append(commands, cmd)
	}
	for _, cmd := range commands {
		require.NoError(t, cmd.Wait())
	}
	entries, err := recording.ReadFile(path)
	require.NoError(t, err)
	var pid, actualCount int
	for _, entry := range entries {
		if note := entry.Note(); note.PID != 0 {
			pid = note.PID
		} else if entry.Direction != recording.OffWire {
			require.Equal(t, pid, recording.Decode[map[string]int](entry.Frame)["pid"], "line %d", entry.Line)
			actualCount++
		}
	}
	assert.Equal(t, launchCount*frameCount, actualCount)
}

func TestCredentialsAreForwardedButNotRecorded(t *testing.T) {
	path := newRecordingPath(t)
	c := startRecorder(t, newRecorderCommand(t, path, "sh", "-c", "cat", "login", "--api-key", "hunter", "--password=hunter"))
	c.requireEcho(t, `{"params":{"apiKey":"hunter"}}`)
	c.requireEcho(t, "hunter")
	c.closeAndWait(t)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.NotContains(t, string(content), "hunter")
	assert.Contains(t, summarizeRecording(t, path), `in{"params":{"apiKey":"…"}}`)
}

func TestClosedStdoutTerminatesChild(t *testing.T) {
	path := newRecordingPath(t)
	readEnd, writeEnd, err := os.Pipe()
	require.NoError(t, err)
	defer writeEnd.Close()
	require.NoError(t, readEnd.Close())
	cmd := newRecorderCommand(t, path, "sh", "-c", "echo {}; exec sleep 600")
	cmd.Stdout = writeEnd
	require.EqualError(t, cmd.Run(), "exit status 2")
	assert.Subset(t, summarizeRecording(t, path), []string{"out{}", "killSIGTERM", "exit"})
}

func TestBlockedStdoutDoesNotBlockTermination(t *testing.T) {
	path := newRecordingPath(t)
	cmd := newRecorderCommand(t, path, "sh", "-c", "head -c 68000 /dev/zero; echo >&2; exec sleep 600")
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	c := startRecorder(t, cmd)
	_, err = stderr.Read(make([]byte, 1)) // The child has written more than the stdout pipe can buffer.
	require.NoError(t, err)
	require.NoError(t, c.Process.Signal(syscall.SIGHUP))
	require.EqualError(t, c.Wait(), "signal: hangup")
	assert.Subset(t, summarizeRecording(t, path), []string{"killSIGHUP", "exit"})
}

// BenchmarkPass runs cat under the recorder, so every frame is forwarded and recorded twice.
func BenchmarkPass(b *testing.B) {
	delta := `{"method":"item/agentMessage/delta","params":{"threadId":"019b7c3e-5a10-7c52-8f1d-3b6a9e0c4d21",` +
		`"turnId":"019b7c3e-5a2f-7e01-b7c4-52d8f1a6e930","itemId":"msg_1","delta":"word "},"emittedAtMs":1767340800000}` + "\n"
	makeLargeFrame := func(size int) string { return `{"text":"` + strings.Repeat("x", size) + "\"}\n" }
	for _, c := range []struct{ name, input string }{{"stream", strings.Repeat(delta, 100_000)}, {"2.5MB", makeLargeFrame(2_500_000)}, {"25MB", makeLargeFrame(25_000_000)}} {
		b.Run(c.name, func(b *testing.B) {
			path, input := newRecordingPath(b), []byte(c.input)
			b.SetBytes(2 * int64(len(input)))
			for b.Loop() {
				cmd := newRecorderCommand(b, path, "cat")
				cmd.Stdin, cmd.Stdout = bytes.NewReader(input), io.Discard
				require.NoError(b, cmd.Run())
				require.NoError(b, os.Remove(path))
			}
			b.ReportMetric(float64(2*b.N*strings.Count(c.input, "\n"))/b.Elapsed().Seconds(), "frames/s")
		})
	}
}
