package fakecodex_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/scenarios/faketest"
)

func loadScripts(tb testing.TB, names ...string) (files []txtar.File) {
	tb.Helper()
	for _, name := range names {
		archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
		require.NoError(tb, err)
		files = append(files, archive.Files...)
	}
	return files
}

func getScriptVersion(script txtar.File) string {
	if strings.HasPrefix(script.Name, "legacy") {
		return fakecodex.Legacy
	}
	if strings.HasPrefix(script.Name, "baseline") {
		return fakecodex.Baseline
	}
	return fakecodex.Current
}

func runScriptFile(t *testing.T, script txtar.File) *testHost {
	t.Helper()
	h := newTestHost(t, getScriptVersion(script))
	h.runScript(script.Name, string(script.Data))
	return h
}

func TestScripts(t *testing.T) {
	for _, script := range loadScripts(t, "rules", "faults", "steps") {
		t.Run(script.Name, func(t *testing.T) {
			t.Parallel()
			runScriptFile(t, script)
		})
	}
}

func TestEveryFaultHasATest(t *testing.T) {
	tested := []string{"refuse-then-complete", "slow-start", "fail-start"}
	for _, script := range loadScripts(t, "faults") {
		tested = append(tested, script.Name)
	}
	for _, fault := range fakecodex.Program.Faults {
		require.Contains(t, tested, fault.Name)
	}
}

func TestStartupFaults(t *testing.T) {
	h := newTestHost(t, fakecodex.Current)
	h.Fault("fail-start", faketest.When{Launch: 1})
	require.Equal(t, 1, h.Launch(h.args...).Wait())

	h.Fault("slow-start", faketest.When{})
	p := h.Launch(h.args...)
	var codec wire.Codec
	for _, frame := range newRequestBurst(initializeParams, wire.ThreadStart{}) {
		fmt.Fprintf(p, "%s\n", codec.Encode(frame))
	}
	h.Wait(faketest.Point{Name: "in:thread/start"})
	require.False(t, slices.ContainsFunc(h.Record(), func(e faketest.Entry) bool { return strings.HasPrefix(e.Name, "out") }))
	h.Release("slow-start")
	h.Wait(faketest.Point{Name: "out:thread/started"})
}

func TestCommandLine(t *testing.T) {
	home := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(home, "config.toml"), []byte("model = 'a'\nmodel_provider = \n"), 0o600))
	for line, expected := range map[string]string{
		"--version": "0 codex-cli 0.182.0\n",
		"-c a=b app-server -cmodel=x --stdio --listen=stdio:// --strict-config": "0 ",
		"app-server --help":                  "0 A fake Codex",
		"":                                   "2 error: the fake serves only app-server",
		"login status":                       "1 Not logged in",
		"mcp list --json":                    "0 []",
		"app-server --model x":               "2 error: unexpected argument '--model'",
		"exec hi":                            "2 error: unexpected argument 'exec'",
		"app-server -c":                      "2 error: a value is required for '-c'",
		"app-server --listen ws://0.0.0.0:1": "2 error: unexpected argument 'ws://0.0.0.0:1'",
		"app-server -c model":                "1 fakecodex: -c model: missing '='",
		"CODEX_HOME=home app-server":         "1 fakecodex: " + filepath.Join(home, "config.toml") + ":2:",
	} {
		args := strings.Fields(line)
		if len(args) > 0 && args[0] == "CODEX_HOME=home" {
			args[0] = "CODEX_HOME=" + home
		}
		p := faketest.New(t, fakecodex.Program).Launch(args...)
		require.NoError(t, p.Close())
		output, err := io.ReadAll(io.MultiReader(p, p.Stderr()))
		require.NoError(t, err)
		actual := fmt.Sprint(p.Wait(), " ", string(output))
		require.True(t, strings.HasPrefix(actual, expected), "%s: expected prefix %q, got %q", line, expected, actual)
	}
}

// Every frame sent to the host is persisted first, so a kill after any frame retains it.
func TestKillAfterAnyFrameRetainsSentHistory(t *testing.T) {
	for point, history := range map[string]string{
		"turn/started":                "interrupted[]",
		"item/started:userMessage":    "interrupted[user]",
		"item/completed:agentMessage": "interrupted[user,agent]",
		"turn/completed":              "completed[user,agent]",
	} {
		h := newTestHost(t, fakecodex.Current)
		h.Hold(faketest.When{After: point, Launch: 1})
		h.runScript(point, "open\nprompt a\nwait held")
		h.Kill()
		h.runScript(point, "launch\ncall thread/resume\n< idle ok\nhistory\n< history:"+history)
	}
}

func TestOversizedMessageIsRejected(t *testing.T) {
	newTestHost(t, fakecodex.Current).runScript("limit", "open\nprompt "+strings.Repeat("é", 1<<20+1)+"\n< refused\nhas \"actual_chars\":1048577")
}

func TestInterruptBeforeTurnStartedIsRejected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newTestHost(t, fakecodex.Current)
		h.runScript("first", "open\nprompt a\n< ok\ninterrupt\n< refused active started\n... completed")
		h.runScript("later", "prompt b\n< ok\ninterrupt\n< refused active started\n... completed")
	})
}

func TestEOFAfterStartResponsePersistsMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newTestHost(t, fakecodex.Current)
		h.runScript("close", "open\nprompt a\n< ok\nclose\nexit 0")
		_, err := h.reader.ReadByte()
		require.ErrorIs(t, err, io.EOF)
		h.runScript("read", "launch\nhistory\n< history:interrupted[user]")
	})
}

func TestOptionalParamsAcceptNull(t *testing.T) {
	h := newTestHost(t, fakecodex.Current)
	h.launchAndInitialize()
	h.writeFrame(wire.Request{ID: "1", Params: wire.Call{Name: "account/logout", Params: "null"}})
	h.runScript("null", "< ok")
}

func TestInvalidLineIsReportedOnStderr(t *testing.T) {
	h := newTestHost(t, fakecodex.Current)
	h.launchAndInitialize()
	fmt.Fprintln(h.process, "{not json")
	h.runScript("after", "call model/list\n< ok\nclose\nexit 0")
	stderr, err := io.ReadAll(h.process.Stderr())
	require.NoError(t, err)
	require.Contains(t, string(stderr), "Failed to deserialize JSONRPCMessage")
}
