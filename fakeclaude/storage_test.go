package fakeclaude

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake/store"
)

func TestVersion1SessionLoadsAndAcceptsJournalEntries(t *testing.T) {
	const snapshot = `{"id":"s","answered":{"ids":["A","B"]},"open":{"uuid":"C","script":{"Verb":"hold","Text":"one"}},"tail":"user",` +
		`"replies":2,"compacted":true,"tasks":[{"task_id":"b1","description":"sleep 9","tool_use_id":"toolu_1"}]}`
	directory := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(directory, "s.json"), []byte(snapshot), 0o600))
	sessions := store.New(directory)
	assertStored := func(expected session) {
		var actual session
		_, err := sessions.Load("s", &actual)
		require.NoError(t, err)
		listIDs := cmp.Transformer("IDs", func(set idSet) []string { return set.listIDsNotIn(idSet{}) })
		ignoreFrozen := cmp.FilterPath(func(path cmp.Path) bool { return path.String() == "Frozen" }, cmp.Ignore())
		assert.Empty(t, cmp.Diff(expected, actual, listIDs, ignoreFrozen), "-expected +actual")
	}
	answered := idSet{}.withIDs([]string{"A", "B"})
	assertStored(session{
		ID: "s", Answered: answered, Tail: tailUser, Replies: 2, Compacted: true,
		Open:  openPrompt{UUID: "C", Script: agent.Script{Verb: agent.Hold, Text: "one"}},
		Tasks: []task{{ID: "b1", Description: "sleep 9", ToolUseID: "toolu_1"}},
	})

	updated := session{ID: "s", Answered: answered.withID("C"), Tail: tailAssistant, Tasks: []task{}}
	require.NoError(t, sessions.Append("s", updated.buildJournalEntry(answered), &updated))
	assertStored(updated)
}

func TestResumedSessionDeduplicatesEveryEarlierMessage(t *testing.T) {
	in := newInstallation(t)
	runTurns(in.launchProcess(wire.Launch{SessionID: testSessionID}), 5, "one")
	in.Kill()
	p := in.launchProcess(wire.Launch{Resume: testSessionID})
	for i := range 5 {
		id := formatMessageUUID(i)
		assert.Equal(t, "echo:"+id+" "+id+":completed", p.exchangeUntil(id+":completed", newMessage(id, "one")))
	}
}

func TestStoredFilesArePrivateAndContainNoCredential(t *testing.T) {
	const secret = "sk-test-credential"
	in := newInstallation(t)
	p := in.Launch(append([]string{
		"HOME=" + in.home, "ANTHROPIC_API_KEY=" + secret, "ANTHROPIC_AUTH_TOKEN=" + secret,
		"ANTHROPIC_BASE_URL=http://user:" + secret + "@localhost/?key=" + secret, "CLAUDE_CODE_MAX_RETRIES=0",
		"--settings", `{"env":{"ANTHROPIC_API_KEY":"` + secret + `"}}`,
	}, wire.Launch{SessionID: testSessionID}.Args()...)...)
	newTestProcess(t, p).exchangeUntil("result",
		wire.Initialize{Options: `{"mcpServers":{"a":{"headers":{"Authorization":"` + secret + `"}}}}`}, newMessage("A", "fail: 500"))
	in.Kill()

	paths := []string{in.getTranscriptPath(testSessionID)}
	require.NoError(t, filepath.WalkDir(filepath.Dir(in.home), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".json" {
			paths = append(paths, path)
		}
		return err
	}))
	require.GreaterOrEqual(t, len(paths), 3, "expected the transcript, the session and the latest session id")
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.NotContains(t, string(content), secret, path)
		info, err := os.Stat(path)
		require.NoError(t, err)
		if runtime.GOOS != "windows" {
			assert.Zero(t, info.Mode().Perm()&0o077, path)
		}
	}
}

func TestForeignTranscriptIsNotModified(t *testing.T) {
	for _, expected := range []string{"", "{}\n", `{"toolUseResult":{"agentsim":true}}` + "\n"} {
		in := newInstallation(t)
		path := in.getTranscriptPath(testSessionID)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(expected), 0o600))
		runTurns(in.launchProcess(wire.Launch{SessionID: testSessionID}), 1, "one")
		actual, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, expected, string(actual))
	}
}
