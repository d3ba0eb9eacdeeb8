package wire

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	touch    = ToolUse{ID: "t", Name: Bash, Text: "touch a", Background: true}
	question = ToolUse{ID: "t", Name: AskUser, Text: "Which?"}
	cause    = Cause{UUID: "b", UUIDs: []string{"a", "b"}}

	inputs = Burst{
		Message{UUID: "a", Text: "h\u2028i"},
		Message{Text: "hi", Content: `"hi"`, Priority: Now, NoQuery: true, Origin: `{"kind":"human"}`},
		Initialize{"1", ""}, Initialize{rawIDPrefix + "7", `{"hooks":{}}`}, Interrupt{"1", false}, Interrupt{"1", true}, Withdraw{"1", "a"}, StopTask{"1", "b"},
		Request{"1", "get_settings", ""}, Request{"1", "set_model", `{"model":"m"}`},
		Answer{ID: "p", Behavior: Allow, Input: question.BuildAnswerInput("Red"), Rest: `{"toolUseID":"t"}`},
		Answer{ID: "p", Behavior: Deny, Message: "no", Interrupt: true},
		Success{"p", `{"x":1}`}, Failure{"p", "broken", ""}, Unknown{`{"type":"keep_alive"}`},
	}
	outputs = Burst{
		Initialized{ID: "1", State: Idle, Applied: []string{"hooks", "settings"}, NotApplied: []string{"additional_directories"}, TaskCount: 1},
		Initialized{ID: "1", State: RequiresAction, Mode: "plan", Pending: []Prompt{{ID: "p", Tool: touch}}},
		Receipt{ID: "1"}, Receipt{"1", []string{"a"}, nil, true}, Receipt{"1", nil, []string{"a"}, true},
		Withdrawn{"1", ""}, Withdrawn{"1", "a"}, Success{"1", ""}, Success{"1", "{}"}, Failure{"1", "no", "code"},
		Answer{ID: "p", Behavior: Allow}, Prompt{"p", touch, "/a", "why", "agent"}, Prompt{ID: "p", Tool: question}, PromptCancelled{"p"},
		State{Running}, Lifecycle{"a", Cancelled, true}, Init{Session: "s"}, Init{"s", "m", "plan", cause.UUIDs, []string{Bash}, []string{"calc"}},
		Status{Status: "requesting", UUIDs: cause.UUIDs}, Status{Compact: "failed", CompactError: "why"},
		Echo{UUID: "a", Text: "hi"}, Echo{"a", "hi", `"hi"`, `{"kind":"human"}`}, Synthetic{"u", "go on", false},
		Assistant{UUID: "u", ID: "m", Text: "hi", Aborted: true, Cause: cause},
		Assistant{UUID: "u", ID: "m", Tool: touch}, Assistant{UUID: "u", ID: "m", Text: "no", Local: true, Status: 400},
		Marker{"u", false}, Marker{"u", true}, Retry{1, 2, 500, 500}, Boundary{"u", "v", true}, Synthetic{"u", "short", true}, Reset{cause},
		Assistant{Text: "no", Local: true, Command: LocalCommand{"compact", "now", true}}, Stream{Event: MessageStop, Abandoned: true},
		Result{Reason: Finished, Text: "hi", StopReason: "end_turn", Steps: 2, Index: 1, Denials: []ToolUse{touch}, Cause: cause},
		Result{Reason: AbortedTools, IsError: true, Error: "why"},
		Result{Reason: APIError, IsError: true, Status: 500}, Result{Command: "context", Origin: `{"kind":"human"}`},
		Result{Reason: MaxTurns, IsError: true, Error: "why"},
		Stream{Event: MessageStart, ID: "m", Cause: cause}, Stream{Event: BlockStart, Tool: ToolUse{ID: "t", Name: Bash}},
		Stream{Event: BlockStart}, Stream{Event: TextDelta, Text: "hi"}, Stream{Event: InputDelta, Text: "{}"},
		Stream{Event: BlockStop}, Stream{Event: MessageDelta, Text: "end_turn"}, Stream{Event: MessageStop},
		ToolResult{"u", "t", "no", true, true, `"Error: no"`, ToolMeta{"user-rejected", "reject", "hook", "hook", `{"write_kind":"create"}`}},
		Notice{"informational", `{"content":"no"}`}, Request{"1", "hook_callback", `{"callback_id":"a"}`},
		Tasks{}, Tasks{[]Task{{"b", "sleep 1", false, ""}}}, TaskStarted{Task{"a", "child", true, "parent"}, "t", true, `{"prompt":"p"}`},
		TaskUpdated{"b", "failed", "why"}, TaskEnded{"b", "t", "stopped", "sleep 1", "file", `{"reason":"r"}`}, Unknown{`{"type":"new"}`},
		Thinking{UUID: "u", ID: "m", Text: "hm", Cause: cause}, Stream{Event: BlockStart, Index: 1, IsThinking: true},
		Stream{Event: ThinkingDelta, Index: 1, Text: "hm"}, Stream{Event: TextDelta, Index: 2, Text: "hi"},
		Subagent{ParentToolUseID: "t", AgentID: "a", Frame: Assistant{UUID: "u", ID: "m", Text: "hi"}},
		Subagent{ParentToolUseID: "t", AgentID: "a", Frame: SubagentPrompt{UUID: "u", Text: "say: hi"}},
		Subagent{ParentToolUseID: "t", AgentID: "a", Frame: ToolProgress{Members: `{"tool_name":"Agent"}`}},
	}
)

func TestFramesRoundTrip(t *testing.T) {
	checkRoundTrip := func(frames Burst, decode func([]byte) (Frame, error)) {
		for _, frame := range frames {
			line := new(Encoder).Encode(frame)
			actual, err := decode(line)
			require.NoError(t, err)
			assert.Empty(t, cmp.Diff(frame, actual), "%s: -expected +actual", line)
			require.NotContains(t, string(line), "\n")
		}
	}
	checkRoundTrip(inputs, DecodeInput)
	checkRoundTrip(outputs, DecodeOutput)
}

func TestBurstIsNamedAfterMostSignificantFrame(t *testing.T) {
	for name, burst := range map[string]Burst{
		"queued":  {State{Running}, Lifecycle{UUID: "a", State: Queued}},
		"started": {Echo{}, Lifecycle{UUID: "a", State: Started}, Init{}},
		"receipt": {Lifecycle{UUID: "a", State: Cancelled}, Receipt{}, State{Idle}},
		"result":  {Assistant{}, Marker{}, Result{}, Lifecycle{UUID: "a", State: Cancelled}},
	} {
		require.Equal(t, name, burst.String())
	}
}

func FuzzDecode(f *testing.F) {
	for _, frame := range append(inputs, outputs...) {
		f.Add(new(Encoder).Encode(frame))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		for _, decode := range []func([]byte) (Frame, error){DecodeInput, DecodeOutput} {
			frame, err := decode(line)
			if err != nil {
				continue
			}
			_, err = decode(new(Encoder).Encode(frame))
			require.NoError(t, err)
		}
	})
}
