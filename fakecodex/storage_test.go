package fakecodex_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/scenarios/faketest"
)

func (h *testHost) buildStatePath() string {
	return filepath.Join(h.Dir(), "codex.state", h.variables["thread"]+".json")
}

// countBytesWritten runs script iterationCount times, and returns the bytes written to the
// thread's file. A file that is not an extension of its previous content counts in full.
func countBytesWritten(t *testing.T, script string, iterationCount int) (byteCount int) {
	t.Helper()
	h := newTestHost(t, fakecodex.Current)
	h.runScript("setup", "open\nprompt a\n... completed\nprompt hold: a\n... delta\ninterrupt\n... interrupted")
	var previous []byte
	for range iterationCount {
		h.runScript("iteration", script)
		current, err := os.ReadFile(h.buildStatePath())
		require.NoError(t, err)
		byteCount += len(bytes.TrimPrefix(current, previous))
		previous = current
	}
	return byteCount
}

func TestBytesWrittenGrowLinearly(t *testing.T) {
	for name, script := range map[string]string{
		"turns":           "prompt say: a\n... completed",
		"queued messages": "queue a\n... ok",
		"launches":        "close\nexit 0\nlaunch\ncall thread/resume \"excludeTurns\":true\n... ok\nprompt a\n... completed",
	} {
		t.Run(name, func(t *testing.T) {
			require.LessOrEqual(t, countBytesWritten(t, script, 50), 10*countBytesWritten(t, script, 5))
		})
	}
}

func TestVersion1ThreadLoadsAndAcceptsNewTurns(t *testing.T) {
	data, err := os.ReadFile(filepath.Join("testdata", "version1-thread.json"))
	require.NoError(t, err)
	const history = "history\n< history:completed[user,agent];failed[user];interrupted[user]"
	const checkMetadata = "\nhas \"name\":\"title\"\nhas first reply\ncall thread/goal/get\n< ok\nhas objective text\n"
	h := launchWithStoredThread(t, string(data))
	h.runScript("load", history+checkMetadata+"call thread/queue/list\n< ok\nhas queued reply")
	h.runScript("resume", "call thread/resume\n... completed\nclose\nexit 0")
	h.runScript("reload", "launch\n"+history+";completed[user,agent]"+checkMetadata+"has objective text\ncall thread/queue/list\n< ok\nlacks queued reply")
}

func TestTruncatedJournalLosesOnlyLastEntry(t *testing.T) {
	h := newTestHost(t, fakecodex.Current)
	h.runScript("write", "open\nprompt a\n... completed\ncall thread/name/set \"name\":\"lost\"\n... ok\nclose\nexit 0")
	info, err := os.Stat(h.buildStatePath())
	require.NoError(t, err)
	require.NoError(t, os.Truncate(h.buildStatePath(), info.Size()-1))
	h.runScript("recover", "launch\ncall thread/resume\n... ok\nprompt b\n... completed\nclose\nexit 0")
	h.runScript("reload", "launch\nhistory\n< history:completed[user,agent];completed[user,agent]\nlacks \"lost\"")
}

func TestJournalReplaysRevertAndQueueEdits(t *testing.T) {
	h := newTestHost(t, fakecodex.Current)
	h.runScript("revert", "open\nprompt a\n... completed\nprompt b\n... completed\ncall thread/revert \"beforeTurnId\":\"$turn\"\n... reverted")
	h.runScript("queue", `prompt hold: c
		... delta
		queue deleted
		... ok
		call thread/queue/delete "queuedSubmissionId":"$queued"
		... ok
		queue original
		... ok
		call thread/queue/update "queuedSubmissionId":"$queued","input":[{"type":"text","text":"edited"}]
		... ok`)
	h.Kill()
	h.runScript("reload", "launch\nhistory\n< history:completed[user,agent];interrupted[user]\ncall thread/queue/list\n< ok\nhas edited\nlacks original\nlacks deleted")
}

func TestManyIdleThreadsStayLoaded(t *testing.T) {
	h := newTestHost(t, fakecodex.Current)
	h.launchAndInitialize()
	var threadIDs []string
	for range 40 {
		h.runScript("start", "call thread/start\n... ok")
		threadIDs = append(threadIDs, h.variables["thread"])
	}
	for _, id := range threadIDs {
		h.variables["thread"] = id
		h.runScript(id, "prompt a\n... completed\ncall thread/loaded/list\n< ok\nhas $thread")
	}
	h.runScript("reload", "close\nexit 0\nlaunch\nhistory\n< history:completed[user,agent]")
}

func TestStateContainsNoCredentials(t *testing.T) {
	const secret = "sk-test-credential"
	h := newTestHost(t, fakecodex.Current)
	h.runScript("login", strings.ReplaceAll(`launch -c model_providers.local.experimental_bearer_token=SECRET
		call account/login/start "type":"apiKey","apiKey":"SECRET"
		... refused
		call thread/start "config":{"experimental_bearer_token":"SECRET"}
		... ok
		prompt a
		... completed`, "SECRET", secret))
	require.FileExists(t, h.buildStatePath())
	state := os.DirFS(filepath.Dir(h.buildStatePath()))
	names, err := fs.Glob(state, "*.json")
	require.NoError(t, err)
	for _, name := range names {
		data, err := fs.ReadFile(state, name)
		require.NoError(t, err)
		require.NotContains(t, string(data), secret)
	}
}

// BenchmarkHistory measures a process that runs turnCount turns in each of threadCount threads.
func BenchmarkHistory(b *testing.B) {
	for _, size := range []struct{ threadCount, turnCount, wordCount int }{
		{1, 100, 10}, {1, 1000, 10}, {100, 1, 10}, {1000, 1, 10}, {1, 1, 10_000}, {1, 1, 100_000},
	} {
		b.Run(fmt.Sprintf("threads=%d/turns=%d/words=%d", size.threadCount, size.turnCount, size.wordCount), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				runTurns(b, size.threadCount, size.turnCount, "say:"+strings.Repeat(" word", size.wordCount))
			}
		})
	}
}

func runTurns(b *testing.B, threadCount, turnCount int, prompt string) {
	b.Helper()
	process := faketest.New(b, fakecodex.Program).Launch("app-server")
	var codec wire.Codec
	reader := bufio.NewReader(process)
	sendAndWait := func(params wire.Params, expectedText string) []byte {
		fmt.Fprintf(process, "%s\n", codec.Encode(newRequestBurst(params)[0]))
		for {
			line, err := reader.ReadBytes('\n')
			require.NoError(b, err)
			if bytes.Contains(line, []byte(expectedText)) {
				return line
			}
		}
	}
	sendAndWait(initializeParams, "userAgent")
	for range threadCount {
		frame, err := codec.Decode(sendAndWait(wire.ThreadStart{}, "thread/started"))
		require.NoError(b, err)
		for range turnCount {
			sendAndWait(wire.TurnStart{Thread: frame.(wire.ThreadStarted).Thread.ID, Input: wire.Input{Text: prompt}}, "turn/completed")
		}
	}
	require.NoError(b, process.Close())
	require.Zero(b, process.Wait())
}
