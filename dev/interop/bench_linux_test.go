package interop

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/internal/offline"
)

// A benchmarkTarget is a program that implements the protocol of agent.
type benchmarkTarget struct {
	name, agent    string
	prepareCommand func(b *testing.B, config string) func() *exec.Cmd
}

func newFakeTarget(agent string) benchmarkTarget {
	return benchmarkTarget{name: "fake" + agent, agent: agent, prepareCommand: func(b *testing.B, config string) func() *exec.Cmd {
		b.Helper()
		in := newInstallation(b, filepath.Join(getProgramDirectory(b), "fake"+agent))
		in.env = append(in.env, "AGENTSIM_DIR="+in.workspace)
		require.NoError(b, os.WriteFile(filepath.Join(in.workspace, agent+".conf"), []byte(config), 0o600))
		return func() *exec.Cmd { return in.newCommand(b.Context(), in.path, agentProtocols[agent].args...) }
	}}
}

// newRealTarget returns the real agent. Its launches share one home directory, which makes later launches faster.
func newRealTarget(agent string) benchmarkTarget {
	return benchmarkTarget{name: agent, agent: agent, prepareCommand: func(b *testing.B, _ string) func() *exec.Cmd {
		b.Helper()
		in := newInstallation(b, getRealAgentPath(b, agent))
		return func() *exec.Cmd { return in.newCommand(b.Context(), in.path, agentProtocols[agent].args...) }
	}}
}

var nodeStub = benchmarkTarget{name: "node-stub", agent: "codex", prepareCommand: func(b *testing.B, _ string) func() *exec.Cmd {
	b.Helper()
	in, script := newInstallation(b, offline.RequirePeer(b, "AGENTSIM_NODE")), filepath.Join(compileScripts(b), "stub.mjs")
	return func() *exec.Cmd { return in.newCommand(b.Context(), in.path, script) }
}}

func (c benchmarkTarget) openConnection(b *testing.B, config string) *agentConnection {
	b.Helper()
	conn, err := connectAgent(agentProtocols[c.agent], c.prepareCommand(b, config)())
	require.NoError(b, err)
	b.Cleanup(conn.killProcess)
	require.NoError(b, conn.openChat(conn, ""))
	return conn
}

// BenchmarkInitialize measures the time from launch to the initialize response.
func BenchmarkInitialize(b *testing.B) {
	for _, c := range []benchmarkTarget{newFakeTarget("codex"), newRealTarget("codex"), newFakeTarget("claude"), newRealTarget("claude"), nodeStub} {
		b.Run(c.name, func(b *testing.B) {
			command, peak := c.prepareCommand(b, ""), 0.0
			for b.Loop() {
				conn, err := connectAgent(agentProtocols[c.agent], command())
				b.StopTimer()
				require.NoError(b, err)
				peak = max(peak, float64(readProcessCounter(b, conn.cmd.Process.Pid, "status", "VmHWM"))*1024/1e6)
				conn.killProcess()
				b.StartTimer()
			}
			b.ReportMetric(peak, "peak-MB")
		})
	}
}

// readProcessCounter returns the integer value of field in /proc/PID/FILE.
func readProcessCounter(b *testing.B, pid int, file, field string) int {
	b.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	require.NoError(b, err)
	value, err := strconv.Atoi(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(text)[1]))
	require.NoError(b, err)
	return value
}

// BenchmarkStream times a reply of 50,000 deltas.
func BenchmarkStream(b *testing.B) {
	const deltaCount = 50_000
	prompt := "say: " + strings.Repeat("word ", deltaCount)
	for _, c := range []benchmarkTarget{newFakeTarget("codex"), newFakeTarget("claude"), nodeStub} {
		b.Run(c.name, func(b *testing.B) {
			conn := c.openConnection(b, "")
			for b.Loop() {
				require.NoError(b, conn.openChat(conn, ""))
				_, err := fmt.Fprintln(conn.stdin, conn.formatPrompt(conn.chatID, prompt))
				if err == nil {
					err = conn.readUntil("delta")
				}
				for i := 1; i < deltaCount && err == nil; i++ {
					_, err = conn.stdout.ReadSlice('\n') // ReadSlice does not allocate, so the reader is not the bottleneck.
				}
				require.NoError(b, errors.Join(err, conn.readUntil(conn.turnEndText)))
			}
			b.ReportMetric(float64(b.N*deltaCount)/b.Elapsed().Seconds(), "frames/s")
			conn.killProcess() // Sets ProcessState. CPU time varies less than wall time under load.
			cpuTime := conn.cmd.ProcessState.UserTime() + conn.cmd.ProcessState.SystemTime()
			b.ReportMetric(float64(b.N*deltaCount)/cpuTime.Seconds(), "frames/cpu-s")
		})
	}
}

// BenchmarkHugeFrame measures a turn with frames of 1 to 25 MB. For Claude, the large frames are the prompt and
// the reply. Codex rejects a prompt of that size, so the huge-line fault generates its frame.
func BenchmarkHugeFrame(b *testing.B) {
	for _, c := range []benchmarkTarget{newFakeTarget("codex"), newFakeTarget("claude")} {
		for _, size := range []int{1e6, 5e6, 25e6} {
			b.Run(fmt.Sprintf("%s/%dMB", c.name, size/1e6), func(b *testing.B) {
				config, text := "", strings.Repeat("w", size)
				if c.agent == "codex" {
					config, text = fmt.Sprint("fault huge-line ", size), "word"
				}
				b.SetBytes(int64(size))
				for b.Loop() {
					b.StopTimer()
					conn := c.openConnection(b, config)
					prompt := conn.formatPrompt(conn.chatID, "say: "+text)
					b.StartTimer()
					require.NoError(b, conn.sendAndWait(prompt, conn.turnEndText))
					b.StopTimer()
					conn.killProcess()
					b.StartTimer()
				}
			})
		}
	}
}

// getProgramDirectory returns a directory that contains agentsim and the fakes.
func getProgramDirectory(b *testing.B) string {
	b.Helper()
	if home := offline.Home(); home != "" {
		return home // The isolated process has no Go caches, so TestMain built the programs before isolation.
	}
	directory := b.TempDir()
	require.NoError(b, buildPrograms(directory))
	return directory
}

// BenchmarkTurns measures sequential turns in one chat. written-B/op is the number of bytes that the
// launched process (the recorder, if there is one) writes to files and pipes.
func BenchmarkTurns(b *testing.B) {
	directory := getProgramDirectory(b)
	for _, target := range []struct {
		name, agent string
		argv        []string
	}{
		{name: "fakecodex", agent: "codex", argv: []string{filepath.Join(directory, "fakecodex")}},
		{name: "recorded-fakeclaude", agent: "claude", argv: []string{
			filepath.Join(directory, "agentsim"), "record", "--agent=claude", "--out=chat.jsonl", "--", filepath.Join(directory, "fakeclaude"),
		}},
	} {
		for _, turnCount := range []int{500, 5000} {
			b.Run(fmt.Sprintf("%s/%d", target.name, turnCount), func(b *testing.B) {
				protocol, writtenBytes := agentProtocols[target.agent], 0
				for b.Loop() {
					b.StopTimer()
					in := newInstallation(b, target.argv[0])
					in.env = append(in.env, "AGENTSIM_DIR="+in.workspace)
					conn, err := connectAgent(protocol, in.newCommand(b.Context(), in.path, slices.Concat(target.argv[1:], protocol.args)...))
					require.NoError(b, err)
					require.NoError(b, conn.openChat(conn, ""))
					b.StartTimer()
					for range turnCount {
						require.NoError(b, conn.runTurn("hello"))
					}
					b.StopTimer()
					writtenBytes = readProcessCounter(b, conn.cmd.Process.Pid, "io", "wchar")
					require.NoError(b, errors.Join(conn.stdin.Close(), conn.cmd.Wait()))
					b.StartTimer()
				}
				b.ReportMetric(float64(writtenBytes), "written-B/op")
			})
		}
	}
}
