package fakeclaude

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/sim"
)

var (
	releaseStreams = agent.Release{Target: agent.Streams}
	resumeLaunch   = wire.Launch{Resume: "s", Replay: true, Prompts: true, States: wire.SDKStates}
)

func TestDefaultTurnFramesAndEvents(t *testing.T) {
	c := newChat(t)
	c.expectOutput(newMessage("A", "say: one"), "running A:queued "+formatDefaultTurn("A", "one")+" idle")
	expectedEvents := []string{"received A", "turn-picked A A", "turn-opened A", "recorded A A", "output A", "turn-ended A completed"}
	assert.Empty(t, cmp.Diff(expectedEvents, c.events), "-expected +actual")
	c.expectOutput(sim.Down{}, "exit:0")
}

func TestMergedTurnUsesFirstMessageID(t *testing.T) {
	c := newChat(t)
	c.deliverMessage(newMessage("A", "hold: one"))
	c.expectOutput(newMessage("B", "two"), "B:queued")
	c.expectOutput(newMessage("C", "say: three"), "C:queued")
	c.expectOutput(releaseStreams, "said:one result:completed A:completed echo:B B:started C:started init echo:C "+
		"said:three result:completed B:completed C:completed idle")
	require.Subset(t, c.events, []string{"turn-picked B B", "recorded B B", "recorded B C"})
}

func TestMessageIsFoldedAtToolResult(t *testing.T) {
	c := newChat(t)
	c.expectOutput(newMessage("A", "ask: touch a"), "running A:queued A:started init echo:A said:Bash requires_action prompt")
	c.deliverMessage(newMessage("B", "say: two"))
	c.deliverMessage(wire.Message{UUID: "C", Text: "later", Priority: wire.Later})
	c.expectOutput(allowReply, "answer running tool-result echo:B B:started said:two B:completed result:completed A:completed "+formatDefaultTurn("C", "ok")+" idle")
}

func TestInterruptCancelsPrompt(t *testing.T) {
	c := newChat(t)
	c.deliverMessage(newMessage("A", "question: Which?"))
	c.deliverMessage(newMessage("B", "two"))
	c.expectOutput(interruptAndCancelQueued, "PromptCancelled B:cancelled receipt[] [B] running tool-result Marker result:aborted_tools A:cancelled idle")
	require.Subset(t, c.events, []string{"dropped B", "interrupt A taken", "turn-ended A interrupted"})
	c.expectOutput(allowReply, "")
	require.Contains(t, c.events[0], agent.Unmatched)
	c.expectOutput(sim.Down{}, "exit:1")
}

func TestEOFAbortsQuestionAndDeniesApproval(t *testing.T) {
	for prompt, expectedOutput := range map[string]string{
		"question: Which?": "PromptCancelled running tool-result Marker result:aborted_tools A:cancelled idle exit:1",
		"ask: make":        "running tool-result said:done result:completed A:completed idle exit:0",
	} {
		c := newChat(t)
		c.deliverMessage(newMessage("A", prompt))
		c.expectOutput(sim.Down{}, expectedOutput)
	}
}

func TestNextPromptSupersedesUnansweredPrompt(t *testing.T) {
	c := newChat(t)
	c.deliverMessage(newMessage("A", "hold: one"))
	c.deliverMessage(resumeLaunch)
	c.deliverMessage(newMessage("B", "two"))
	c.expectOutput(newMessage("A", "again"), "echo:A A:completed idle")
}

func TestIneffectiveInterruptIsLoggedAsDenied(t *testing.T) {
	c := newChat(t)
	c.deliverMessage(newMessage("W", "warm"))
	c.SendInput("host", newMessage("A", "one"))
	c.SendInput("host", interruptRequest)
	for range 2 {
		require.True(t, c.Deliver("host", "claude"))
	}
	require.Contains(t, c.events, "interrupt denied")
}

func TestResumeRequiresSavedTurn(t *testing.T) {
	c := newChat(t)
	c.expectOutput(resumeLaunch, "result: exit:1")
	c.deliverMessage(defaultLaunch)
	c.deliverMessage(newMessage("A", "one"))
	c.expectOutput(defaultLaunch, "exit:1")
	c.expectOutput(resumeLaunch, "")
	c.expectOutput(newMessage("A", "one"), "echo:A A:completed idle")
}

func TestBackgroundTasks(t *testing.T) {
	startChat := func() *testChat {
		c := newChat(t)
		c.deliverMessage(newMessage("A", "background: serve"))
		c.expectOutput(allowReply, "answer running Tasks TaskStarted tool-result said:done result:completed A:completed idle")
		return c
	}
	startChat().expectOutput(agent.Release{Target: agent.Tasks}, "TaskUpdated TaskEnded Tasks running init said:ok result:completed idle")
	startChat().expectOutput(resumeLaunch, "TaskEnded running init result: idle")

	c := startChat()
	c.expectOutput(sim.Down{}, "")
	c = startChat()
	c.expectOutput(interruptRequest, "receipt[] idle")
	c.expectOutput(sim.Down{}, "TaskUpdated TaskEnded Tasks exit:0")

	c = startChat()
	request := wire.StopTask{ID: "1", TaskID: c.Node("claude").(*node).tasks[0].ID}
	c.Arm("claude", ignoreTaskStop, sim.Once)
	c.expectOutput(request, "")
	c.expectOutput(request, "TaskUpdated TaskEnded Tasks Success idle")
}

func TestCompaction(t *testing.T) {
	c := newChat(t)
	c.expectOutput(newMessage("A", "/compact"), "running A:queued A:started init said:Error: echo:A result: A:completed idle")
	c.deliverMessage(newMessage("B", "one"))
	c.expectOutput(newMessage("C", "/compact hold: short"), "running C:queued C:started compacting")
	c.expectOutput(interruptRequest, "receipt[] failed init said:Compaction echo:C result: C:cancelled idle")
	require.Regexp(t, `compacting success init Boundary Synthetic echo:\S+ echo:D result: D:completed idle$`, c.deliverMessage(newMessage("D", "/compact")))
}

func TestCompactionRetainsLastReply(t *testing.T) {
	c := newChat(t)
	c.deliverMessage(newMessage("A", "one"))
	c.deliverMessage(newMessage("B", "two"))
	for i, outcome := range []string{"success", "success", "failed"} {
		require.Contains(t, c.deliverMessage(newMessage(fmt.Sprint(i), "/compact")), "compacting "+outcome)
	}
}

func TestCompactionResendsRetainedContextReports(t *testing.T) {
	for prompts, resentCount := range map[string]int{"a b /context /context": 2, "a /context": 0, "a /context b": 0, "a b /context /compact": 0} {
		c := newChat(t)
		for prompt := range strings.FieldsSeq(prompts) {
			c.deliverMessage(newMessage("", prompt))
		}
		require.Equal(t, resentCount, strings.Count(c.deliverMessage(newMessage("", "/compact")), "said:##"), prompts)
	}
}

func TestClearDropsStoppedTaskNotification(t *testing.T) {
	for command, echoCount := range map[string]int{"/context": 2, "/clear": 1} {
		c := newChat(t)
		c.deliverMessage(newMessage("A", "background: serve"))
		c.deliverMessage(allowReply)
		c.deliverMessage(wire.StopTask{TaskID: c.Node("claude").(*node).tasks[0].ID})
		c.deliverMessage(newMessage("B", command))
		require.Equal(t, echoCount, strings.Count(c.deliverMessage(newMessage("C", "one")), "echo:"), command)
	}
}

func TestHealWithTwoActiveHoldsLosesNoFrame(t *testing.T) {
	c := newChat(t, delayIdle)
	c.deliverMessage(newMessage("A", "one"))
	c.Arm("claude", stallEcho, sim.Once)
	c.deliverMessage(newMessage("B", "two"))
	c.expectOutput(sim.Heal{}, "echo:B said:ok result:completed B:completed idle")
}

func TestRulesApplyToEachSimpleCommand(t *testing.T) {
	rules := []string{"Edit", "Bash(touch:*)", "Bash(git * main)", "Bash(a && b)"}
	p := policy{allowRules: rules, denyRules: rules}
	for command, expected := range map[string][2]bool{
		"touch": {true, true}, "touch a; git push main": {true, true}, "touch a && sleep 1": {true, true},
		"touch a && mkdir b": {false, true}, "a && b": {true, false}, "touchy": {}, "sleep 1": {}, "git push": {},
	} {
		require.Equal(t, expected, [2]bool{p.isAllowed(command), p.isDenied(command)}, command)
	}
}

func TestTaskIsUnfinishedUntilNotificationIsSaved(t *testing.T) {
	for nextPrompt, afterResume := range map[string]string{"hold: one": "TaskEnded running init result: idle", "say: one": ""} {
		c := newChat(t)
		c.deliverMessage(newMessage("A", "background: serve"))
		c.deliverMessage(allowReply)
		c.deliverMessage(newMessage("B", nextPrompt))
		c.deliverMessage(agent.Release{Target: agent.Tasks})
		c.expectOutput(resumeLaunch, afterResume)
	}
}

func TestFaults(t *testing.T) {
	const (
		opened  = "running A:queued A:started init echo:A"
		stopped = "cut:one Marker result:aborted_streaming A:cancelled"
		ends    = "said:one result:completed A:completed idle"
	)
	hold, say := newMessage("A", "hold: one"), newMessage("A", "say: one")
	heal := sim.Heal{}
	type exchange struct {
		msg            any
		expectedOutput string
	}
	cases := map[string][]exchange{
		refuseInterrupt:      {{hold, opened}, {interruptAndCancelQueued, "error"}, {heal, ends}},
		ignoreInterrupt:      {{hold, opened}, {interruptAndCancelQueued, ""}, {heal, ends}},
		interruptUnanswered:  {{hold, opened}, {interruptAndCancelQueued, ""}, {heal, ends}},
		silentAfterInterrupt: {{hold, opened}, {interruptRequest, "receipt[]"}, {interruptRequest, ""}, {heal, "receipt[] " + stopped + " idle"}},
		lateAbortResult:      {{hold, opened}, {interruptRequest, "receipt[]"}, {newMessage("B", "two"), "B:queued " + stopped + " " + formatDefaultTurn("B", "ok") + " idle"}},
		queueSurvives:        {{hold, opened}, {newMessage("B", "two"), "B:queued"}, {interruptAndCancelQueued, "receipt[B] " + stopped + " " + formatDefaultTurn("B", "ok") + " idle"}},
		earlyInterruptNoop:   {{say, "running A:queued A:started"}, {interruptAndCancelQueued, "receipt[] init echo:A " + ends}},
		ignoreMalformed:      {{hold, opened}, {wire.Unknown{Line: `{"type":"interrupt"}`}, ""}, {heal, ends}},
		withholdEcho:         {{say, "running A:queued"}, {heal, formatDefaultTurn("A", "one") + " idle"}},
		stallEcho:            {{say, "running A:queued A:started init"}, {interruptRequest, ""}, {heal, "echo:A " + ends + " receipt[]"}},
		foldMessage: {
			{newMessage("A", "ask: a"), opened + " said:Bash requires_action prompt"},
			{allowReply, "answer running"},
			{newMessage("B", "two"), "B:queued tool-result echo:B B:started said:ok B:completed result:completed A:completed idle"},
		},
		foreignResult:   {{say, "running A:queued init result: " + formatDefaultTurn("A", "one") + " idle"}},
		apiError:        {{say, opened + " said:API result:api_error A:cancelled idle"}},
		delayIdle:       {{say, "running A:queued " + formatDefaultTurn("A", "one")}, {heal, "idle"}},
		unfamiliarEvent: {{say, "running A:queued A:started init Unknown echo:A " + ends}},
		resumeUnknown:   {{say, opened + " " + ends}, {resumeLaunch, "result: exit:1"}},
		slowStart:       {{wire.Initialize{ID: "1"}, ""}, {heal, "initialized"}},
		failStart:       {{nil, "exit:1"}},
		exitNow:         {{nil, "exit:1"}},
		beginTurn:       {{nil, "running init said:unprompted result:completed idle"}},
		workAfterResult: {{say, opened + " " + ends + " running init said:Bash requires_action prompt"}},
		withdrawApproval: {{
			newMessage("A", "ask: a"),
			opened + " said:Bash requires_action prompt PromptCancelled running tool-result said:done result:completed A:completed idle",
		}},
		outliveHost: {{sim.Down{}, ""}, {heal, "exit:0"}},
	}
	for fault, exchanges := range cases {
		t.Run(fault, func(t *testing.T) {
			c := newChat(t, fault)
			for _, e := range exchanges {
				c.expectOutput(e.msg, e.expectedOutput)
			}
		})
	}
}

func TestInterruptCanAbortCompleteReply(t *testing.T) {
	c := newChat(t, errorResult)
	c.SendInput("host", newMessage("A", "say: one"))
	require.True(t, c.ReplayStep(sim.Step{Name: "claude " + actionReply}).Executed)
	c.SendInput("host", interruptRequest)
	c.Deliver("host", "claude")
	require.Contains(t, c.deliverMessage(nil), "said:one receipt[] Marker result:aborted_streaming")
}

func TestPriorityNow(t *testing.T) {
	now := wire.Message{UUID: "B", Text: "two", Priority: wire.Now}
	for prompt, expectedOutput := range map[string]string{
		"hold: one": "B:queued cut:one result:aborted_streaming",
		"hold:":     "B:queued result:aborted_streaming", // A is never echoed.
		"ask: make": "PromptCancelled B:queued running tool-result result:aborted_tools",
	} {
		c := newChat(t)
		c.deliverMessage(newMessage("A", prompt))
		c.expectOutput(now, expectedOutput+" A:cancelled "+formatDefaultTurn("B", "ok")+" idle")
	}
}

func TestWithdrawnAndRepeatedMessagesNeverRun(t *testing.T) {
	c := newChat(t)
	c.deliverMessage(newMessage("A", "hold: one"))
	c.deliverMessage(newMessage("B", "two"))
	c.expectOutput(newMessage("B", "again"), "")
	c.expectOutput(newMessage("A", "again"), "echo:A")
	c.expectOutput(wire.Withdraw{UUID: "B"}, "B:cancelled withdrawn:true")
	c.expectOutput(wire.Withdraw{UUID: "C"}, "withdrawn:false")
	c.deliverMessage(newMessage("C", "three"))
	c.expectOutput(releaseStreams, "said:one result:completed A:completed C:cancelled idle")
	c.expectOutput(newMessage("B", "two"), "echo:B idle")
}

func TestTaskNotificationIsQueuedLikeMessage(t *testing.T) {
	startChat := func(prompt string) *testChat {
		c := newChat(t)
		c.deliverMessage(newMessage("A", "background: serve"))
		c.deliverMessage(allowReply)
		c.deliverMessage(newMessage("B", prompt))
		c.expectOutput(agent.Release{Target: agent.Tasks}, "TaskUpdated TaskEnded Tasks")
		return c
	}
	require.Regexp(t, `tool-result echo:\S+ said:done result:completed B:completed idle$`, startChat("ask: make").deliverMessage(allowReply))
	startChat("hold: one").expectOutput(interruptAndCancelQueued, "receipt[] [] cut:one Marker result:aborted_streaming B:cancelled idle")
}
