package fakeclaude

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/sim"
)

var defaultLaunch = wire.Launch{SessionID: "s", Replay: true, Prompts: true, States: wire.SDKStates}

// A testHost forwards messages to the agent, and records a label for each frame that it receives.
type testHost struct {
	receivedLabels string
	lastRequestID  string
}

type (
	clearLabels  struct{}
	promptReply  wire.Answer // answers the latest prompt
	responseBody wire.JSON   // answers the latest request of any kind
)

func (h *testHost) Handle(c *sim.Context, msg any) {
	switch msg := msg.(type) {
	case wire.Launch:
		c.Spawn("claude", msg)
	case clearLabels:
		h.receivedLabels = ""
	case sim.Down:
		h.receivedLabels += fmt.Sprintf(" exit:%d", msg.Code)
	case promptReply:
		msg.ID = h.lastRequestID
		c.Send("claude", wire.Burst{wire.Answer(msg)})
	case responseBody:
		c.Send("claude", wire.Burst{wire.Success{ID: h.lastRequestID, Body: wire.JSON(msg)}})
	case wire.Frame:
		c.Send("claude", wire.Burst{msg})
	case wire.Burst:
		for _, frame := range msg {
			h.lastRequestID = cmp.Or(getRequestID(frame), h.lastRequestID)
			if line := new(wire.Encoder).Encode(frame); !isRoundTripEqual(frame, line) {
				c.Fail("codec", "%#v does not round-trip through %s", frame, line)
			}
			h.receivedLabels += " " + formatLabel(frame)
		}
	}
}

func getRequestID(frame wire.Frame) string {
	switch f := frame.(type) {
	case wire.Prompt:
		return f.ID
	case wire.Request:
		return f.ID
	}
	return ""
}

func isRoundTripEqual(frame wire.Frame, line []byte) bool {
	decoded, err := wire.DecodeOutput(line)
	return err == nil && fmt.Sprintf("%#v", decoded) == fmt.Sprintf("%#v", frame)
}

func formatLabel(frame wire.Frame) string {
	switch f := frame.(type) {
	case wire.Lifecycle:
		return f.UUID + ":" + string(f.State)
	case wire.Echo:
		return "echo:" + f.UUID
	case wire.Request:
		if params := parseJSON(f.Params); f.Subtype == "mcp_message" {
			return "mcp:" + params.Get("message.method").Str
		}
		return "hook:" + parseJSON(f.Params).Get("input.hook_event_name").Str
	case wire.Init:
		return "init"
	case wire.Receipt:
		if f.Swept {
			return fmt.Sprint("receipt", f.StillQueued, f.Cancelled)
		}
		return fmt.Sprint("receipt", f.StillQueued)
	case wire.Withdrawn:
		return fmt.Sprint("withdrawn:", f.UUID != "")
	case wire.Assistant:
		if f.Aborted {
			return "cut:" + f.Text
		}
		return "said:" + strings.Fields(f.Tool.Name + f.Text + " -")[0]
	case wire.Result:
		return "result:" + string(f.Reason)
	case wire.Subagent:
		return "child/" + formatLabel(f.Frame)
	case wire.Notice:
		if f.Subtype == "thinking_tokens" || f.Subtype == "task_progress" || f.Subtype == "model_fallback" {
			return f.Subtype
		}
	case wire.Stream:
		return string(f.Event)
	case wire.Status:
		return f.Status + f.Compact
	case wire.State, wire.ToolResult, wire.Prompt, wire.Answer, wire.Failure, wire.Initialized:
		return wire.Burst{f}.String()
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", frame), "wire.")
}

func newWorld(config Config) sim.World {
	return sim.World{
		Members: []sim.Member{{Name: "host", Node: &testHost{}}, {Name: "claude", Node: New(config), Process: true}},
		Links:   []sim.Link{{From: "host", To: "claude"}, {From: "claude", To: "host", Synchronous: true}},
	}
}

func getReceivedLabels(r *sim.Run) string {
	return strings.TrimSpace(r.Node("host").(*testHost).receivedLabels)
}

func newMessage(uuid, text string) wire.Message { return wire.Message{UUID: uuid, Text: text} }

var (
	interruptRequest         = wire.Interrupt{ID: "i"}
	interruptAndCancelQueued = wire.Interrupt{ID: "i", CancelQueued: true}
	allowReply               = promptReply{Behavior: wire.Allow}
)

// A testChat is a run that executes until quiescent after each host message.
type testChat struct {
	*sim.Run
	t             *testing.T
	events        []string
	threadsByText map[string]string // the Thread of the last event with each Text
}

func newChat(t *testing.T, faults ...string) *testChat {
	t.Helper()
	c := &testChat{t: t, threadsByText: map[string]string{}}
	c.Run = sim.NewRun(newWorld(Config{}), func(event any) {
		if noted, ok := event.(sim.Noted); ok {
			e := noted.Value.(agent.Event)
			c.threadsByText[e.Text] = e.Thread
			c.events = append(c.events, strings.Join(strings.Fields(fmt.Sprint(e.Kind, " ", e.Turn, " ", e.ID, " ", e.Detail)), " "))
		}
	})
	for _, fault := range faults {
		c.Arm("claude", fault, sim.Once)
	}
	c.SendInput("host", defaultLaunch)
	return c
}

// deliverMessage sends msg through the host, or directly to the agent, and returns the labels of the resulting frames.
func (c *testChat) deliverMessage(msg any) string {
	c.t.Helper()
	c.events = nil
	switch msg.(type) {
	case nil:
	case agent.Release, sim.Heal, sim.Down:
		c.SendInput("claude", msg)
	default:
		c.SendInput("host", msg)
	}
	c.RunUntilIdle()
	require.Nil(c.t, c.Failure())
	defer c.SendInput("host", clearLabels{})
	return getReceivedLabels(c.Run)
}

func (c *testChat) expectOutput(msg any, expected string) {
	c.t.Helper()
	require.Empty(c.t, gocmp.Diff(expected, c.deliverMessage(msg)), "-expected +actual")
}

// formatDefaultTurn returns the labels of a complete turn that answers message uuid with replyText.
func formatDefaultTurn(uuid, replyText string) string {
	return fmt.Sprintf("%[1]s:started init echo:%[1]s said:%[2]s result:completed %[1]s:completed", uuid, replyText)
}
