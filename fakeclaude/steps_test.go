package fakeclaude

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

const turnStart = "running A:queued A:started init echo:A "

func TestScriptStepsPlayInOrder(t *testing.T) {
	c := newChat(t)
	c.expectOutput(newMessage("A", "think: one two ;; say: first ;; run: echo hi ;; plan: p ;; edit: a ;; say: last"),
		turnStart+"thinking_tokens thinking_tokens Thinking said:first said:Bash tool-result said:TaskCreate tool-result said:Write requires_action prompt")
	c.expectOutput(allowReply, "answer running tool-result said:last result:completed A:completed idle")
}

func TestEachHoldNeedsARelease(t *testing.T) {
	c := newChat(t)
	c.deliverMessage(newMessage("A", "hold: one ;; hold: two"))
	c.expectOutput(releaseStreams, "said:one")
	c.expectOutput(releaseStreams, "said:two result:completed A:completed idle")
}

func TestReadsPromptConcurrently(t *testing.T) {
	c := newChat(t)
	c.expectOutput(newMessage("A", "read: a ++ read: b"), turnStart+"said:Read requires_action prompt said:Read requires_action prompt")
	c.expectOutput(allowReply, "answer tool-result")
	c.expectOutput(interruptRequest, "PromptCancelled receipt[] running tool-result Marker result:aborted_tools A:cancelled idle")
}

func TestCommandsPromptSequentially(t *testing.T) {
	c := newChat(t)
	c.expectOutput(newMessage("A", "ask: touch a ++ ask: touch b ++ ask: touch c"), turnStart+"said:Bash requires_action prompt said:Bash said:Bash")
	c.expectOutput(allowReply, "answer running tool-result requires_action prompt")
	c.expectOutput(interruptRequest, "PromptCancelled receipt[] running tool-result tool-result Marker result:aborted_tools A:cancelled idle")
}

func TestLostStreamIsRetriedOrContinued(t *testing.T) {
	newChat(t).expectOutput(newMessage("A", "cut: lost ;; say: kept ;; cut: lost ;; say: rest"),
		turnStart+"Retry said:kept Synthetic said:rest result:completed A:completed idle")
}

func TestFullContextIsCompactedAfterResume(t *testing.T) {
	c := newChat(t)
	c.expectOutput(newMessage("A", "full: ;; run: echo hi ;; full: hold ;; say: one"),
		turnStart+"said:Bash tool-result compacting success Boundary Synthetic said:one result:completed A:completed idle")
	c.deliverMessage(resumeLaunch)
	c.expectOutput(newMessage("B", "say: two"), "running B:queued B:started init compacting")
	c.expectOutput(releaseStreams, "success echo:B Boundary Synthetic said:two result:completed B:completed idle")
}

func TestPromptWithoutPrefixContinuesStoppedScript(t *testing.T) {
	c := newChat(t)
	c.deliverMessage(newMessage("A", "ask: touch a ;; say: rest"))
	c.deliverMessage(interruptRequest)
	c.expectOutput(newMessage("B", "go on"), "running B:queued "+formatDefaultTurn("B", "rest")+" idle")
}

func TestForegroundSubagentLogsToItsOwnThread(t *testing.T) {
	c := newChat(t)
	c.expectOutput(newMessage("A", "delegate: ask: touch a ;; say: parent"),
		turnStart+"said:Agent TaskStarted child/SubagentPrompt task_progress child/said:Bash requires_action prompt")
	c.expectOutput(allowReply, "answer running child/tool-result TaskUpdated TaskEnded tool-result said:parent result:completed A:completed idle")
	assert.Equal(t, "s", c.threadsByText["parent"])
	assert.Regexp(t, "^agent-", c.threadsByText["touch a"])
	assert.Regexp(t, "^agent-", c.threadsByText["done"])
}

func TestBackgroundSubagentDelaysIdle(t *testing.T) {
	startChat := func() *testChat {
		c := newChat(t)
		c.expectOutput(newMessage("A", "spawn: hold: child ;; say: parent"), turnStart+"said:Agent Tasks TaskStarted tool-result said:parent result:completed A:completed")
		return c
	}
	startChat().expectOutput(releaseStreams, "child/said:child TaskUpdated TaskEnded Tasks init said:ok result:completed idle")
	startChat().expectOutput(interruptRequest, "TaskUpdated TaskEnded Tasks receipt[] idle child/Marker")
	startChat().expectOutput(resumeLaunch, "TaskEnded running init result: idle")
}

func TestPermissionHookCancelsPrompt(t *testing.T) {
	c := newChat(t)
	c.deliverMessage(wire.Initialize{Options: `{"hooks":{"PermissionRequest":[{"hookCallbackIds":["h"]}]}}`})
	c.expectOutput(newMessage("A", "ask: touch a"), turnStart+"said:Bash requires_action prompt hook:PermissionRequest")
	c.expectOutput(responseBody(`{"hookSpecificOutput":{"decision":{"behavior":"allow"}}}`),
		"Success PromptCancelled running tool-result said:done result:completed A:completed idle")
}

func TestMCPToolIsCalledOnlyAfterApproval(t *testing.T) {
	c := newChat(t)
	c.deliverMessage(wire.Initialize{Options: `{"sdkMcpServers":["demo"],"sdkMcpServerManifests":{"demo":{"toolsListResult":{"tools":[{"name":"echo"}]}}}}`})
	c.expectOutput(newMessage("A", "mcp: one ;; mcp: two"), turnStart+"said:mcp__demo__echo requires_action prompt")
	c.expectOutput(allowReply, "answer running mcp:tools/call")
	c.expectOutput(responseBody(`{"mcp_response":{"result":{"content":[{"type":"text","text":"one"}]}}}`),
		"Success tool-result said:mcp__demo__echo requires_action prompt")
	c.deliverMessage(allowReply)
	c.expectOutput(interruptRequest, "mcp:notifications/cancelled receipt[] tool-result Marker result:aborted_tools A:cancelled idle")
}

// In every interleaving, each message ends once and the agent becomes idle.
func TestEveryStepCanBeStopped(t *testing.T) {
	for _, script := range []string{
		"think: a ;; cut: b ;; cut: c ;; hold: d", "full: hold ;; run: echo a ;; say: b", "read: a ++ run: sleep 5 ++ edit: b",
		"spawn: ask: touch a ;; run: echo b", "delegate: delegate: read: a", "spawn: delegate: hold: a ++ delegate: run: sleep 5",
	} {
		for _, racingMessage := range []any{interruptRequest, newMessage("B", "say: b"), wire.Message{UUID: "B", Text: "say: b", Priority: wire.Now}} {
			racingMessages := []any{newMessage("A", script), racingMessage, promptReply{Behavior: wire.Deny, Message: "no", Interrupt: true}}
			for _, output := range searchOutputs(t, Config{}, defaultLaunch, nil, racingMessages) {
				if strings.HasPrefix(output, "claude: ") || strings.LastIndex(output, "requires_action") > strings.LastIndex(output, "running") {
					continue // a race mark, or a run in which a prompt is still open
				}
				require.Equal(t, 1, strings.Count(output, "A:completed")+strings.Count(output, "A:cancelled"), "%s: %s", script, output)
				require.Greater(t, strings.LastIndex(output, "idle"), strings.LastIndex(output, "result:"), "%s: %s", script, output)
			}
		}
	}
}

func TestInterruptEndsRetryDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newInstallation(t).launchProcess(wire.Launch{})
		p.exchangeUntil("Retry", newMessage("A", "fail: 500 busy"))
		startTime := time.Now()
		require.Equal(t, "Retry", p.exchangeUntil("Retry"))
		require.Equal(t, firstRetryDelay, time.Since(startTime))
		require.Equal(t, "receipt[] echo:A Marker result:aborted_streaming", p.exchangeUntil("result", interruptRequest))
	})
}

func TestProfilesDifferInFallbacks(t *testing.T) {
	for version, expectedCount := range map[string]int{"2.1.328": 0, "2.1.358": 2, wire.Version: 2} {
		in := newInstallation(t)
		in.Version(version)
		output := in.launchProcess(wire.Launch{}).exchangeUntil("result", newMessage("A", "fail: no"))
		assert.Equal(t, expectedCount, strings.Count(output, "model_fallback"), version)
	}
}

func TestJournalEntryClearsOmittedFields(t *testing.T) {
	saved := session{SummaryVerb: agent.Say, Open: openPrompt{Script: agent.Script{Verb: agent.Say, Rest: " ;; say: b"}}}
	require.NoError(t, saved.Replay([]byte(wire.Marshal(session{ID: "s"}))))
	assert.Empty(t, saved.SummaryVerb)
	assert.Zero(t, saved.Open)
}

func TestLineSeparatorsAreEscaped(t *testing.T) {
	for _, frame := range []wire.Frame{wire.Assistant{Text: "a\u2028b\u2029"}, wire.Stream{Event: wire.TextDelta, Text: "a\u2028b\u2029"}} {
		assert.Contains(t, string(new(wire.Encoder).Encode(frame)), `a\u2028b\u2029`)
	}
}

func TestReplyWithoutTextDoesNotFillContext(t *testing.T) {
	newChat(t).expectOutput(newMessage("A", "full: ;; think: one two"),
		turnStart+"thinking_tokens thinking_tokens Thinking Synthetic said:ok result:completed A:completed idle")
}
