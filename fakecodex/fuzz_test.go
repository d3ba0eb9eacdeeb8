package fakecodex_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/fakecodex/wire"
)

// drainOutput advances the clock by one second, and decodes every frame that the fake has written.
func (h *testHost) drainOutput() {
	time.Sleep(time.Second) // synctest's virtual time
	h.writeFrame(wire.Request{ID: `"caught up"`, Params: wire.Call{Name: "account/read", Params: "{}"}})
	for response := (wire.Answer{}); response.ID != `"caught up"`; {
		response, _ = h.readFrame().(wire.Answer)
	}
}

// FuzzInput checks that no input crashes the fake or makes it write an invalid frame. A line that
// is not a script command is sent verbatim.
func FuzzInput(f *testing.F) {
	for _, script := range loadScripts(f, "rules") {
		f.Add(string(script.Data), getScriptVersion(script) == fakecodex.Legacy)
	}
	f.Add(`{"id":1,"method":"account/logout","params":null}`+"\n\xff\n"+`{"id":"$thread","result":1}`, false)
	f.Fuzz(func(t *testing.T, script string, legacy bool) {
		synctest.Test(t, func(t *testing.T) {
			h := newTestHost(t, map[bool]string{false: fakecodex.Current, true: fakecodex.Legacy}[legacy])
			h.runScript("fuzz", "open")
			for line := range strings.SplitSeq(script, "\n") {
				switch verb, _, _ := strings.Cut(line, " "); verb {
				case "<", "...", "has", "lacks":
					continue
				case "launch":
					h.Kill()
					h.launchAndInitialize()
				case "prompt", "steer", "queue", "interrupt", "history", "call", "answer":
					h.runScript("fuzz", line)
				default:
					fmt.Fprintln(h.process, h.expandVariables(line))
				}
				h.drainOutput()
			}
		})
	})
}

const storedThreadID = "0198c0de-0000-7000-8000-000000000000"

// launchWithStoredThread launches a fake whose store has one thread file with the given text.
func launchWithStoredThread(t *testing.T, text string) *testHost {
	t.Helper()
	h := newTestHost(t, fakecodex.Current)
	stateDirectory := filepath.Join(h.Dir(), "codex.state")
	require.NoError(t, os.Mkdir(stateDirectory, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(stateDirectory, storedThreadID+".json"), []byte(text), 0o600))
	h.variables["thread"] = storedThreadID
	h.launchAndInitialize()
	return h
}

const storedThreadJSON = `{"ID":"` + storedThreadID + `","Saved":true,"Queue":[{"ID":"q","Text":"b","Parts":""}],` +
	`"Details":{"Preview":"a","Goal":{"Objective":"g"},"Settings":{"Sandbox":"{}","ApprovalPolicy":"\"never\"","Permissions":""}},` +
	`"Turns":[{"ID":"t","Status":"inProgress","Calls":1,"Error":{"Info":"1"},"Items":[{"Type":"userMessage","Parts":"[]"},{"Type":"commandExecution","Run":{"Status":"failed"}}]}]}`

func TestCorruptThreadErrorIncludesPath(t *testing.T) {
	launchWithStoredThread(t, storedThreadJSON).runScript("whole", "history\n< history:interrupted[user,command]")
	replaceFirst := func(old, replacement string) string { return strings.Replace(storedThreadJSON, old, replacement, 1) }
	for _, text := range []string{
		"", "null", storedThreadJSON[:40], replaceFirst(`,"Run":{"Status":"failed"}`, ""), replaceFirst(`"[]"`, `"["`),
		replaceFirst("inProgress", "InProgress"), replaceFirst("userMessage", "userMessage "), replaceFirst("failed", "failed."),
		storedThreadJSON + "\n[{}]", storedThreadJSON + "\n" + `[{"RevertIndex":-1}]`, storedThreadJSON + "\n" + `[{"AddedItem":{"TurnID":"t"}}]`,
	} {
		launchWithStoredThread(t, text).runScript(text, "history\n< refused\nhas $thread.json\ncall thread/list\n< ok")
	}
}

// FuzzSavedThread checks that no thread file crashes the fake or makes it write an invalid frame.
func FuzzSavedThread(f *testing.F) {
	f.Add(storedThreadJSON)
	f.Add(storedThreadJSON + "\n" + `[{"OpenedTurn":{"ID":"u","Status":"inProgress"}},{"AddedItem":{"TurnID":"u","Item":{"Type":"agentMessage"}}},` +
		`{"UpdatedTurn":{"ID":"u","Status":"completed"}},{"Queue":{"Start":0,"End":1}},{"RevertIndex":1},{"RollbackCount":1}]`)
	f.Fuzz(func(t *testing.T, text string) {
		synctest.Test(t, func(t *testing.T) {
			h := launchWithStoredThread(t, text)
			for method := range strings.FieldsSeq("list turns/list items/list queue/list goal/set resume fork") {
				h.sendRequest("thread/"+method, "")
				h.drainOutput()
			}
		})
	})
}
