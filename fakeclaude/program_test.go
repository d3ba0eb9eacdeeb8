package fakeclaude

import (
	"bufio"
	"encoding/json/v2"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/agentsim/agentsim/fakeclaude/internal/transcript"
	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake/store"
	"github.com/agentsim/agentsim/scenarios/faketest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	testSessionID = "00000000-0000-4000-8000-000000000001"
	forkID        = "00000000-0000-4000-8000-000000000002"
)

// An installation is a fake with its own home directory.
type installation struct {
	*faketest.Fake
	t    testing.TB
	home string
}

func newInstallation(tb testing.TB) installation {
	tb.Helper()
	return installation{Fake: faketest.New(tb, Program), t: tb, home: tb.TempDir()}
}

type testProcess struct {
	faketest.Process
	t         testing.TB
	scanner   *bufio.Scanner
	lastFrame wire.Frame
}

func (in installation) launchProcess(launch wire.Launch, args ...string) *testProcess {
	launch.Replay, launch.Prompts = true, true
	p := in.Launch(slices.Concat([]string{"HOME=" + in.home}, launch.Env(), launch.Args(), args)...)
	return newTestProcess(in.t, p)
}

func newTestProcess(tb testing.TB, process faketest.Process) *testProcess {
	tb.Helper()
	return &testProcess{Process: process, t: tb, scanner: bufio.NewScanner(process)}
}

// exchangeUntil sends frames in one write, and returns the output labels up to the first that has stopPrefix, or to EOF.
func (p *testProcess) exchangeUntil(stopPrefix string, frames ...wire.Frame) string {
	p.t.Helper()
	var text []byte
	for _, frame := range frames {
		text = append(append(text, new(wire.Encoder).Encode(frame)...), "\r\n"...)
	}
	if _, err := p.Write(text); frames != nil {
		require.NoError(p.t, err)
	}
	var labels []string
	for p.scanner.Scan() {
		var err error
		p.lastFrame, err = wire.DecodeOutput(p.scanner.Bytes())
		require.NoError(p.t, err)
		labels = append(labels, formatLabel(p.lastFrame))
		if strings.HasPrefix(formatLabel(p.lastFrame), stopPrefix) {
			break
		}
	}
	return strings.Join(labels, " ")
}

func (p *testProcess) buildAllowAnswer() wire.Answer {
	return wire.Answer{ID: p.lastFrame.(wire.Prompt).ID, Behavior: wire.Allow}
}

func (in installation) runToExit(stdin string, args ...string) (stdout, stderr string, code int) {
	p := in.Launch(args...)
	_, _ = io.WriteString(p, stdin) // The process may have exited.
	require.NoError(in.t, p.Close())
	out, _ := io.ReadAll(p)
	errorOutput, _ := io.ReadAll(p.Stderr())
	return string(out), strings.TrimSpace(string(errorOutput)), p.Wait()
}

func (in installation) getTranscriptPath(session string) string {
	dir, err := os.Getwd()
	require.NoError(in.t, err)
	getenv := func(name string) string { return map[string]string{"HOME": in.home}[name] }
	return filepath.Join(transcript.ResolveDirectory(getenv, dir), session+".jsonl")
}

// summarizeTranscript returns the type of each row, and checks that each row's parent is the previous row.
func (in installation) summarizeTranscript(session string) string {
	text, err := os.ReadFile(in.getTranscriptPath(session))
	require.NoError(in.t, err)
	var rowTypes []string
	parent := ""
	for line := range strings.Lines(string(text)) {
		var r map[string]any
		if json.Unmarshal([]byte(line), &r) != nil {
			continue
		}
		require.Equal(in.t, session, r["sessionId"])
		if operation, ok := r["operation"].(string); ok {
			rowTypes = append(rowTypes, operation)
			continue
		}
		if parentUUID, _ := r["parentUuid"].(string); r["type"] != "system" {
			require.Equal(in.t, parent, parentUUID)
		}
		parent, rowTypes = r["uuid"].(string), append(rowTypes, r["type"].(string))
	}
	return strings.Join(rowTypes, " ")
}

func TestCommandLines(t *testing.T) {
	const stream = "--output-format stream-json --verbose --input-format stream-json"
	for _, c := range []struct {
		args, stdin, stdout, stderr string
		code                        int
	}{
		{args: "-v", stdout: wire.Version + " (Claude Code)\n"},
		{args: "auth status --json", stdout: `"loggedIn": true`},
		{args: "mcp list", stdout: "No MCP servers configured"},
		{args: "auth login --console", stderr: "error: the fake Claude Code does not support the subcommand 'auth login'", code: 1},
		{args: "--verbose doctor", stderr: "error: the fake Claude Code does not support the subcommand 'doctor'", code: 1},
		{args: "-p doctor", stdout: "ok\n"},
		{args: "--bg hello", stderr: "error: the fake Claude Code does not support the option '--background'", code: 1},
		{args: `-p say:{"a":1} --output-format json --json-schema {}`, stdout: `"structured_output":{"a":1}`},
		{args: "-p say:text --json-schema {}", stdout: "with --json-schema, the fake's reply must be a JSON object", code: 1},
		{args: stream, stdin: `{"type":"control_request","request":{"subtype":"register_repo_root","directory":"wire"}}`, stdout: `"directory":`},
		{args: "-p say:hello", stdout: "hello\n"},
		{args: "--allowedTools Read Edit -p", stdin: "\ufeffsay: piped\r\n", stdout: "piped\n"},
		{args: "-p fail:boom", stdout: "API Error: 400 boom\n", code: 1},
		{args: "-p say:hi --output-format json", stdout: `"result":"hi"`},
		{args: "-p say:hi --output-format=json --verbose", stdout: `"type":"system"`},
		{args: "-p ask:make --output-format json", stdout: `"permission_denials":[{`},
		{args: "-p ask:make --output-format json --allowed-tools Bash(make:*)", stdout: `"permission_denials":[]`},
		{args: "-p ask:make --output-format json --max-turns 1", stdout: "error_max_turns", code: 1},
		{args: "-p", stderr: "Error: Input must be provided either through stdin or as a prompt argument when using --print", code: 1},
		{args: "--nope", stderr: "error: unknown option '--nope'", code: 1},
		{args: "-p --model", stderr: "error: option '--model <model>' argument missing", code: 1},
		{args: "-p hi --session-id 1", stderr: "Error: Invalid session ID. Must be a valid UUID.", code: 1},
		{args: "-p hi --output-format stream-json", stderr: "Error: When using --print, --output-format=stream-json requires --verbose", code: 1},
		{args: "-p hi -r " + testSessionID, stderr: wire.NoConversation + testSessionID, code: 1},
		{args: stream + " -r " + testSessionID, stdout: "error_during_execution", stderr: wire.NoConversation + testSessionID, code: 1},
		{args: stream, stdin: "\n{\"type\":\"keep_alive\"}\n[1]\n"},
		{args: stream, stdin: `{"type":"control_request","request_id":7,"request":{"subtype":"interrupt"}}`, stdout: `"request_id":7`},
		{args: stream, stdin: "{not json\n", stderr: "Error parsing streaming input line (type=unknown, 9 chars): SyntaxError", code: 1},
		{args: stream, stdin: `{"type":"user"}`, stderr: "Error: Expected message role 'user', got 'undefined'", code: 1},
		{args: stream, stdin: `{"type":"control_request"}`, stderr: "Error: Missing request on control_request", code: 1},
	} {
		t.Run(c.args, func(t *testing.T) {
			stdout, stderr, code := newInstallation(t).runToExit(c.stdin, strings.Fields(c.args)...)
			require.Contains(t, stdout, c.stdout)
			require.Equal(t, c.stdout == "", stdout == "")
			require.Equal(t, c.stderr, stderr)
			require.Equal(t, c.code, code)
		})
	}
}

func TestPipelinedInputUsesMostCommonOrder(t *testing.T) {
	p := newInstallation(t).launchProcess(wire.Launch{})
	require.Equal(t, "A:queued receipt[A] A:started init echo:A Marker result:aborted_streaming A:cancelled",
		p.exchangeUntil("A:cancelled", newMessage("A", "one"), interruptRequest))
	require.Equal(t, "B:queued receipt[B] "+formatDefaultTurn("B", "ok"), p.exchangeUntil("B:completed", newMessage("B", "two"), interruptRequest))
	require.Equal(t, "C:queued C:started D:queued init", p.exchangeUntil("init", newMessage("C", "three"), newMessage("D", "four")))
}

func TestResumeRepairsKilledSession(t *testing.T) {
	in := newInstallation(t)
	in.launchProcess(wire.Launch{SessionID: testSessionID}).exchangeUntil("prompt", newMessage("A", "ask: touch a"))
	in.Kill()
	require.Equal(t, "enqueue dequeue user assistant", in.summarizeTranscript(testSessionID))
	file, err := os.OpenFile(in.getTranscriptPath(testSessionID), os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(t, err)
	_, err = file.WriteString(`{"type":"cut sh`)
	require.NoError(t, err)
	require.NoError(t, file.Close())

	p := in.launchProcess(wire.Launch{}, "--continue")
	require.Equal(t, "echo:A A:completed", p.exchangeUntil("A:completed", newMessage("A", "again")))
	p.exchangeUntil("result", newMessage("B", "back"))
	const repaired = "enqueue dequeue user assistant enqueue dequeue user assistant user assistant"
	require.Equal(t, repaired, in.summarizeTranscript(testSessionID))

	in.launchProcess(wire.Launch{Resume: testSessionID, Fork: true, SessionID: forkID}).exchangeUntil("result", newMessage("C", "fork"))
	require.Equal(t, repaired, in.summarizeTranscript(testSessionID))
	require.Equal(t, repaired+" enqueue dequeue user assistant", in.summarizeTranscript(forkID))
}

func TestLoadRejectsInvalidScriptVerb(t *testing.T) {
	sessions := store.New(t.TempDir())
	for verb, isValid := range map[agent.Verb]bool{"": true, agent.Hold: true, "Hold": false, "say.": false} {
		require.NoError(t, sessions.Save(testSessionID, session{ID: testSessionID, Open: openPrompt{Script: agent.Script{Verb: verb}}}))
		found, err := sessions.Load(testSessionID, new(session))
		require.Equal(t, isValid, found, "%q: %v", verb, err)
	}
}

func TestReplyStreamsOneDeltaPerWord(t *testing.T) {
	p := newInstallation(t).launchProcess(wire.Launch{Partial: true})
	p.exchangeUntil("echo", newMessage("A", "say: one  two é"))
	var words []string
	for !strings.HasPrefix(formatLabel(p.lastFrame), "result") {
		p.exchangeUntil("")
		if f, ok := p.lastFrame.(wire.Stream); ok && f.Event == wire.TextDelta {
			words = append(words, f.Text)
		}
	}
	assert.Empty(t, cmp.Diff([]string{"one", "  two", " é"}, words), "-expected +actual")
}

func TestEchoCanPrecedeSave(t *testing.T) {
	in := newInstallation(t)
	in.Fault(delaySave, faketest.When{})
	in.Hold(faketest.When{After: "out:user"})
	in.launchProcess(wire.Launch{SessionID: testSessionID}).exchangeUntil("echo", newMessage("A", "one"))
	in.Kill()
	require.Equal(t, 1, in.launchProcess(wire.Launch{Resume: testSessionID}).Wait())
}

func TestNoTranscriptIsWrittenToRealConfigDirectory(t *testing.T) {
	in := newInstallation(t)
	unwritten := in.getTranscriptPath(forkID)
	require.NoError(t, os.WriteFile(filepath.Join(in.home, ".claude.json"), nil, 0o600))
	in.launchProcess(wire.Launch{SessionID: forkID}).exchangeUntil("result", newMessage("A", "one"))
	require.NoFileExists(t, unwritten)
}

func TestSignals(t *testing.T) {
	for signal, expected := range map[string]struct {
		labels, history string
		code            int
	}{
		"SIGINT":  {"cut:one Marker result:aborted_streaming A:cancelled", "enqueue dequeue user enqueue assistant user", 0},
		"SIGTERM": {"", "enqueue dequeue user enqueue", 143},
	} {
		in := newInstallation(t)
		p := in.launchProcess(wire.Launch{SessionID: testSessionID})
		p.exchangeUntil("echo", newMessage("A", "hold: one"))
		p.exchangeUntil("B:queued", newMessage("B", "two"))
		in.Signal(signal)
		require.Equal(t, expected.labels, p.exchangeUntil("the end"))
		require.Equal(t, expected.code, p.Wait())
		require.Equal(t, expected.history, in.summarizeTranscript(testSessionID))
	}
}

func TestSleepSetsSimulatedCommandDuration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, startTime := newInstallation(t).launchProcess(wire.Launch{}), time.Now()
		p.exchangeUntil("prompt", newMessage("A", "ask: sleep 2 && sleep 2.5"))
		require.Equal(t, "answer TaskStarted TaskEnded tool-result", p.exchangeUntil("tool-result", p.buildAllowAnswer()))
		require.Equal(t, 4500*time.Millisecond, time.Since(startTime))

		p.exchangeUntil("prompt", newMessage("B", "background: sleep 60"))
		p.exchangeUntil("B:completed", p.buildAllowAnswer())
		require.NoError(t, p.Close())
		require.Equal(t, "TaskUpdated TaskEnded Tasks init said:ok result:completed", p.exchangeUntil("the end"))
		require.Equal(t, 64500*time.Millisecond, time.Since(startTime))
	})
}

func TestSettings(t *testing.T) {
	p := newInstallation(t).launchProcess(wire.Launch{})
	newRequest := func(subtype string, params wire.JSON) wire.Frame {
		return wire.Request{ID: "1", Subtype: subtype, Params: params}
	}
	require.Equal(t, "Success Success Success error", p.exchangeUntil("error", newRequest("get_settings", ""), newRequest("get_context_usage", ""),
		newRequest("set_model", `{"model":"sonnet"}`), newRequest("set_permission_mode", `{"mode":"bypassPermissions"}`)))
	p.exchangeUntil("init", newRequest("set_permission_mode", `{"mode":"acceptEdits"}`), newMessage("A", "ask: touch a"))
	require.Equal(t, []string{"claude-sonnet-5-5", "acceptEdits"}, []string{p.lastFrame.(wire.Init).Model, p.lastFrame.(wire.Init).Mode})
	require.NotContains(t, p.exchangeUntil("result"), "prompt")

	p.exchangeUntil("prompt", newMessage("B", "ask: make"))
	alwaysAllow := p.buildAllowAnswer()
	alwaysAllow.Rest = `{"updatedPermissions":[{"type":"addRules","behavior":"allow","rules":[{"toolName":"Bash","ruleContent":"make"}]}]}`
	p.exchangeUntil("result", alwaysAllow)
	require.Contains(t, p.exchangeUntil("result", newMessage("C", "context\nask: make")), "said:Bash tool-result")
}

func TestIDsNeverRepeatAcrossLaunches(t *testing.T) {
	in, seen := newInstallation(t), map[string]bool{}
	for _, launch := range []wire.Launch{{SessionID: testSessionID}, {Resume: testSessionID}, {}} {
		p := in.launchProcess(launch)
		p.exchangeUntil("said", newMessage("", "ask: make"))
		assistant := p.lastFrame.(wire.Assistant)
		p.exchangeUntil("prompt")
		for _, id := range []string{assistant.UUID, assistant.ID, assistant.Tool.ID, p.buildAllowAnswer().ID} {
			require.False(t, seen[id], id)
			seen[id] = true
		}
		in.Kill()
	}
}

func BenchmarkTurnOnPipes(b *testing.B) {
	p := newInstallation(b).launchProcess(wire.Launch{Partial: true})
	for b.Loop() {
		p.exchangeUntil("result", newMessage("", "say: hello there"))
	}
}

func TestProcessWithRunningTaskPollsQueue(t *testing.T) {
	p := newInstallation(t).launchProcess(wire.Launch{States: wire.SDKStates})
	p.exchangeUntil("prompt", newMessage("A", "background: sleep 3600"))
	p.exchangeUntil("idle", p.buildAllowAnswer())
	require.Equal(t, "B:queued C:queued running echo:B B:started C:started", p.exchangeUntil("C:started", newMessage("B", "two"), newMessage("C", "three")))
}

func TestFirstReplyAfterCompactionIsNotBoundaryParent(t *testing.T) {
	p := newInstallation(t).launchProcess(wire.Launch{})
	for _, prompt := range []string{"one", "two", "/compact"} {
		p.exchangeUntil("result", newMessage("", prompt))
	}
	p.exchangeUntil("said", newMessage("", "three"))
	reply := p.lastFrame.(wire.Assistant)
	p.exchangeUntil("Boundary", newMessage("", "/compact"))
	require.NotEqual(t, reply.UUID, p.lastFrame.(wire.Boundary).Parent)
}

func TestFailedCompactionOutputIsBoundaryParent(t *testing.T) {
	p := newInstallation(t).launchProcess(wire.Launch{})
	p.exchangeUntil("result", newMessage("", "one"))
	p.exchangeUntil("said", newMessage("", "/compact fail: no"))
	report := p.lastFrame.(wire.Assistant)
	p.exchangeUntil("Boundary", newMessage("", "/compact"))
	require.Equal(t, report.UUID, p.lastFrame.(wire.Boundary).Parent)
}

func TestToolResultIsBoundaryParentExceptInFirstReply(t *testing.T) {
	for _, first := range []bool{true, false} {
		p := newInstallation(t).launchProcess(wire.Launch{})
		if !first {
			p.exchangeUntil("result", newMessage("", "one"))
		}
		p.exchangeUntil("prompt", newMessage("", "question: Which?"))
		p.exchangeUntil("tool-result", wire.Message{Text: "/compact", Priority: wire.Now})
		result := p.lastFrame.(wire.ToolResult)
		p.exchangeUntil("Boundary")
		require.Equal(t, !first, result.UUID == p.lastFrame.(wire.Boundary).Parent)
	}
}

func TestDisallowedCommandIsDeniedInAnyMode(t *testing.T) {
	p := newInstallation(t).launchProcess(wire.Launch{Mode: "acceptEdits"}, "--disallowedTools=Bash(touch *)")
	require.Contains(t, p.exchangeUntil("tool-result", newMessage("A", "ask: touch a")), "said:Bash Notice tool-result")
	require.Equal(t, "Permission to use Bash with command touch a has been denied.", p.lastFrame.(wire.ToolResult).Text)
	p.exchangeUntil("Success", wire.Request{Subtype: "set_permission_mode", Params: `{"mode":"manual"}`})
	require.JSONEq(t, `{"mode":"default"}`, string(p.lastFrame.(wire.Success).Body))
}
