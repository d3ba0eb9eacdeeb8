package importer_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentsim/agentsim/internal/property"
	"github.com/agentsim/agentsim/scenarios/importer"
)

// stepPattern matches M.S, which abbreviates the placeholder of message M's step S.
var stepPattern = regexp.MustCompile(`\b(\d)\.(\d)\b`)

func TestMultiStepScriptsRoundTrip(t *testing.T) {
	allAgents := []string{"codex", "claude"}
	cases := []struct {
		agents []string
		steps  string
	}{
		{agents: allAgents, steps: `desk send "think: 1.1 ;; say: 1.2 ;; run: echo 1.3 ;; plan: 1.4 ;; edit: file-1-5 ;; say: 1.6"; desk answer`},
		{agents: allAgents, steps: `desk send "ask: 1.1 ++ ask: 1.2 ;; say: 1.3"; desk answer; desk decline`},
		{agents: allAgents, steps: `desk send "ask: 1.1 ;; hold: 1.2"; desk answer; desk stop`},
		{agents: allAgents, steps: `desk send "say: 1.1 ;; cut: 1.2 ;; say: 1.3"`},
		{agents: allAgents, steps: `desk send "say: message 1"; desk send "full: ;; run: echo 2.1 ;; say: 2.2"`},
		{agents: allAgents, steps: `desk send "delegate: ask: message 1"; desk answer`},
		{agents: allAgents, steps: `desk send "spawn: hold: 1.1 ;; say: 1.2"; AGENT release`},
		{agents: []string{"codex"}, steps: `desk send "spawn: hold: 1.1 ;; hold: 1.2"; desk stop; codex release`},
		{agents: []string{"codex"}, steps: `desk send "think: 1.1 ;; fail: 1.2"`},
		{agents: []string{"claude"}, steps: `desk send "read: file-1-1 ++ read: file-1-2 ;; say: 1.3"; desk decline; desk answer`},
		{agents: []string{"claude"}, steps: `desk send "hold: 1.1 ;; run: echo 1.2"; desk send "say: message 2"; claude release`},
	}
	for _, c := range cases {
		for _, agent := range c.agents {
			t.Run(agent+" "+c.steps, func(t *testing.T) {
				expected := stepPattern.ReplaceAllString(strings.ReplaceAll(c.steps, "AGENT", agent), "message $1 step $2")
				run := runScenario(t, formatScenario(agent, expected))
				requireAllStepsEnabled(t, run, expected)
				require.Nil(t, run.Violation)
				result := importRecording(t, run.wire.Bytes(), importer.Options{})
				assert.Empty(t, cmp.Diff(expected, joinSteps(result.Scenario)), "-expected +actual")
				assert.Empty(t, result.Omissions)
			})
		}
	}
}

func TestGeneratedScriptsImportAsRunnableScenarios(t *testing.T) {
	steps := []string{
		"say: a", "hold: a", "think: a", "run: echo a", "ask: touch a", "edit: a", "plan: a", "ask: touch a ++ ask: touch b",
		"question: a", "delegate: ask: touch a", "delegate: hold: a", "spawn: hold: a", "spawn: say: a",
	}
	actions := []string{"send", "send", "desk stop", "desk answer", "desk answer", "desk decline", "AGENT release", "AGENT suffers exit"}
	property.Check(t, func(t *rapid.T) {
		agent := rapid.SampledFrom([]string{"codex", "claude"}).Draw(t, "agent")
		text := `desk send "say: first"`
		for index, action := range rapid.SliceOfN(rapid.SampledFrom(actions), 1, 8).Draw(t, "actions") {
			if action == "send" {
				script := strings.Join(rapid.SliceOfN(rapid.SampledFrom(steps), 1, 4).Draw(t, "script"), " ;; ")
				action = fmt.Sprintf(`desk send "%s%d"`, script, index)
			}
			text += "; order; " + strings.ReplaceAll(action, "AGENT", agent) + "; end"
		}
		wire := runScenario(t, formatScenario(agent, text)).wire.Bytes()
		imported := importRecording(t, wire, importer.Options{}).Scenario
		requireAllStepsEnabled(t, runScenario(t, imported), text+"\n"+imported)
	})
}

func TestLongReplyKeepsOnlyBlockingStepsAfterLimit(t *testing.T) {
	const toolCall = `< {"type":"assistant","message":{"content":[{"type":"tool_use","id":"t","name":"Grep"}]}}
< {"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t"}]}}
`
	result := importRecording(t, buildRecording(`
> {"type":"user","message":{"content":"one"}}
< {"type":"system","subtype":"init"}
`+strings.Repeat(toolCall, 20)+`< {"type":"control_request","request_id":"r","request":{"subtype":"can_use_tool","input":{"command":"a ;; fail: b"}}}`), importer.Options{KeepText: true})
	require.Equal(t, 12, strings.Count(result.Scenario, "run: echo"))
	assert.Contains(t, result.Scenario, ` ;; ask: a ; ; fail: b" # one`)
	assertDiagnostic(t, 1, "8 steps of this reply, which needed no user action, are left out", result.Omissions)
}

func TestMCPCallImportsAsCommand(t *testing.T) {
	result := importRecording(t, buildRecording(`
> {"id":1,"method":"turn/start","params":{"threadId":"a"}}
< {"method":"item/started","params":{"threadId":"a","item":{"type":"userMessage"}}}
< {"method":"item/started","params":{"threadId":"a","item":{"type":"mcpToolCall","id":"c"}}}
< {"id":0,"method":"mcpServer/elicitation/request","params":{"threadId":"a"}}
> {"id":0,"result":{"action":"decline"}}
< {"method":"turn/completed","params":{"threadId":"a"}}`), importer.Options{})
	assert.Equal(t, `desk send "ask: message 1"; desk decline`, joinSteps(result.Scenario))
	assertDiagnostic(t, 3, "a call of an MCP or host tool is a command in the scenario, since the simulated host has no such tool", result.Omissions)
}

func TestSteerBehindSecondApprovalArmsNoFault(t *testing.T) {
	const steps = `desk send "ask: message 1 step 1 ++ ask: message 1 step 2"; desk send "say: message 2"; desk answer`
	result := importRecording(t, runScenario(t, formatScenario("codex", steps)).wire.Bytes(), importer.Options{})
	assert.Empty(t, cmp.Diff(steps, joinSteps(result.Scenario)), "-expected +actual")
}
