package fakeclaude

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/sim"
)

const allHooks = `{"hooks":{"UserPromptSubmit":[{"hookCallbackIds":["a"]}],"PreToolUse":[{"hookCallbackIds":["b"],"onFailure":"block"}],` +
	`"PostToolUse":[{"hookCallbackIds":["c"]}],"Stop":[{"hookCallbackIds":["d"]}]}}`

const (
	hookPass  responseBody = `{}`
	hookBlock responseBody = `{"decision":"block","reason":"say: more"}`
	hookHalt  responseBody = `{"continue":false}`
)

// startChatAtHook returns a chat whose tool-using turn is waiting for the hooks of event.
func startChatAtHook(t *testing.T, event string) *testChat {
	t.Helper()
	c := newChat(t)
	c.deliverMessage(wire.Initialize{Options: allHooks})
	for _, step := range []struct {
		msg                          any
		expectedOutput, pendingEvent string
	}{
		{newMessage("A", "ask: make"), "running A:queued A:started hook:UserPromptSubmit", promptSubmit},
		{hookPass, "Success init echo:A said:Bash hook:PreToolUse", preToolUse},
		{responseBody(`{"hookSpecificOutput":{"permissionDecision":"allow"}}`), "Success hook:PostToolUse", postToolUse},
		{hookPass, "Success tool-result said:done hook:Stop", turnStop},
	} {
		c.expectOutput(step.msg, step.expectedOutput)
		if step.pendingEvent == event {
			break
		}
	}
	return c
}

func TestHookVerdictControlsTurn(t *testing.T) {
	const stopped = "PromptCancelled receipt[] tool-result Marker result:aborted_tools A:cancelled idle"
	now := wire.Message{UUID: "B", Text: "two", Priority: wire.Now}
	for _, c := range []struct {
		event          string
		msg            any
		expectedOutput string
	}{
		{promptSubmit, hookBlock, "Success init Notice result: A:completed idle"},
		{promptSubmit, hookHalt, "Success init Notice echo:A result: A:completed idle"},
		{promptSubmit, interruptRequest, "PromptCancelled receipt[] init Marker result:aborted_streaming A:cancelled idle"},
		{promptSubmit, now, "PromptCancelled B:queued init B:started hook:UserPromptSubmit"},
		{turnStop, now, "PromptCancelled B:queued result:completed A:cancelled B:started hook:UserPromptSubmit"},
		{preToolUse, hookPass, "Success requires_action prompt"},
		{preToolUse, hookBlock, "Success tool-result said:done hook:Stop"},
		{preToolUse, interruptRequest, stopped},
		{preToolUse, sim.Down{}, "tool-result said:done result:completed A:completed idle exit:0"},
		{postToolUse, hookHalt, "Success tool-result result:hook_stopped A:completed idle"},
		{postToolUse, interruptRequest, stopped},
		{turnStop, hookPass, "Success result:completed A:completed idle"},
		{turnStop, hookBlock, "Success Synthetic Notice said:more hook:Stop"},
		{turnStop, hookHalt, "Success result:stop_hook_prevented A:completed idle"},
		{turnStop, interruptRequest, "PromptCancelled receipt[] result:completed A:cancelled idle"},
	} {
		assert.Empty(t, cmp.Diff(c.expectedOutput, startChatAtHook(t, c.event).deliverMessage(c.msg)), "%s: %v: -expected +actual", c.event, c.msg)
	}
}

func TestPromptPreemptedDuringHooksRunsOnce(t *testing.T) {
	c := startChatAtHook(t, promptSubmit)
	require.NotContains(t, c.events, "recorded A A")
	c.deliverMessage(wire.Message{UUID: "B", Text: "two", Priority: wire.Now})
	c.deliverMessage(hookPass)
	c.expectOutput(hookPass, "Success result:completed B:completed A:started hook:UserPromptSubmit")
	c.deliverMessage(hookPass)
	require.Contains(t, c.events, "recorded A A")
}

func TestHooksRunForEachFoldedMessage(t *testing.T) {
	const (
		next    = "Success hook:UserPromptSubmit"
		stopped = "Marker result:aborted_streaming A:cancelled "
	)
	for _, exchanges := range [][]any{
		{hookPass, next, hookPass, "Success echo:B echo:C B:started C:started said:three hook:Stop"},
		{hookPass, next, hookBlock, "Success C:started C:completed Notice echo:B B:started said:two hook:Stop"},
		{hookPass, next, hookHalt, "Success echo:B B:started said:two hook:Stop"},
		{hookHalt, "Success said:done hook:Stop"},
		{wire.Withdraw{UUID: "B"}, "B:cancelled withdrawn:true", hookBlock, next, hookPass, "Success echo:C C:started said:three hook:Stop"},
		{newMessage("D", "late"), "D:queued", hookPass, next, hookPass, "Success echo:B echo:C B:started C:started said:three hook:Stop"},
		{interruptAndCancelQueued, "PromptCancelled B:cancelled C:cancelled receipt[] [B C] " + stopped + "idle"},
		{hookBlock, next, interruptRequest, "PromptCancelled receipt[C] B:started B:completed Notice " + stopped + "C:started hook:UserPromptSubmit"},
		{hookPass, next, interruptRequest, "PromptCancelled receipt[B C] echo:B " + stopped + "echo:B B:started C:started hook:UserPromptSubmit"},
	} {
		c := startChatAtHook(t, postToolUse)
		c.deliverMessage(newMessage("B", "say: two"))
		c.deliverMessage(newMessage("C", "say: three"))
		c.expectOutput(hookPass, "Success tool-result hook:UserPromptSubmit")
		for exchange := range slices.Chunk(exchanges, 2) {
			c.expectOutput(exchange[0], exchange[1].(string))
		}
	}
}

func TestSessionIsSavedAfterFirstPromptHooks(t *testing.T) {
	c := startChatAtHook(t, promptSubmit)
	c.deliverMessage(hookBlock)
	c.expectOutput(resumeLaunch, "")

	c = startChatAtHook(t, promptSubmit)
	c.SendInput("claude", signalMessage{})
	c.expectOutput(nil, "exit:143")
	c.expectOutput(resumeLaunch, "result: exit:1")
}

func TestSIGTERMDoesNotKillFinishedCommand(t *testing.T) {
	c := startChatAtHook(t, postToolUse)
	c.SendInput("claude", signalMessage{})
	c.expectOutput(nil, "exit:143")
}

func TestUserDenialOverridesPreToolUseHalt(t *testing.T) {
	for answer, reason := range map[promptReply]string{allowReply: "hook_stopped", {Behavior: wire.Deny, Message: "No"}: "completed"} {
		c := startChatAtHook(t, preToolUse)
		c.deliverMessage(hookHalt)
		c.deliverMessage(answer)
		require.Contains(t, c.deliverMessage(hookPass), "result:"+reason)
	}
}

func TestHookMatcherAcceptsListOrPattern(t *testing.T) {
	for matcher, expected := range map[string]bool{"": true, "*": true, "Edit|Bash": true, "Edit, Bash": true, "as.": true, "Ba": false, "(": false} {
		require.Equal(t, expected, hook{matcher: matcher}.matchesTool(wire.Bash), matcher)
	}
}

func TestTurnWaitsForMCPHandshake(t *testing.T) {
	c := newChat(t)
	c.expectOutput(wire.Initialize{Options: `{"sdkMcpServers":["calc"]}`}, "mcp:initialize initialized")
	c.expectOutput(newMessage("A", "say: one"), "running A:queued")
	c.expectOutput(hookPass, "Success mcp:notifications/initialized")
	c.expectOutput(hookPass, "Success mcp:tools/list")
	c.expectOutput(hookPass, "Success "+formatDefaultTurn("A", "one")+" idle")
}
