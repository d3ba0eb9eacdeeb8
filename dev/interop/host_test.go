package interop

import (
	"context"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"
	"uuid"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	claudewire "github.com/agentsim/agentsim/fakeclaude/wire"
	codexwire "github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/scenarios/faketest"
	"github.com/agentsim/agentsim/sim"
	"github.com/agentsim/agentsim/sim/live"
)

func (in installation) newLivePrograms(ctx context.Context) map[string]live.Program {
	return map[string]live.Program{
		"codex": func(any) (*exec.Cmd, live.Codec) {
			codec := &codexwire.Codec{}
			return in.newCommand(ctx, in.path, "app-server"), live.NewBurstCodec[codexwire.Burst](codec.Encode, codec.Decode)
		},
		"claude": func(args any) (*exec.Cmd, live.Codec) {
			launch := args.(claudewire.Launch)
			cmd := in.newCommand(ctx, in.path, launch.Args()...)
			cmd.Env = append(cmd.Env, launch.Env()...)
			return cmd, live.NewBurstCodec[claudewire.Burst](new(claudewire.Encoder).Encode, claudewire.DecodeOutput)
		},
	}
}

// A liveHost is one instance of the simulated host, whose agent is an operating-system process.
type liveHost struct {
	t         *testing.T
	runner    *live.Runner
	frames    chan *protocol.Frame
	lastFrame *protocol.Frame
	stop      func()
}

func runHost(t *testing.T, node sim.Node, in installation) *liveHost {
	t.Helper()
	h := &liveHost{t: t, frames: make(chan *protocol.Frame, 1000)}
	ctx, cancel := context.WithCancel(t.Context())
	h.runner = live.New(node, live.Options{Programs: in.newLivePrograms(ctx), Output: func(e sim.Effect) {
		if chat, ok := e.Value.(host.Published); ok {
			h.frames <- host.Chat(chat).Snapshot(100)
		}
	}})
	var running sync.WaitGroup
	running.Go(func() {
		if _, err := h.runner.Run(ctx); ctx.Err() == nil {
			t.Errorf("host exited before cancellation: %v", err)
		}
	})
	h.stop = func() { cancel(); running.Wait() }
	t.Cleanup(h.stop)
	return h
}

func (h *liveHost) postRequest(r protocol.Request) {
	r.Op = uuid.New().String()
	h.runner.Post("desk", r)
}

func (h *liveHost) sendMessage(text string) {
	h.postRequest(protocol.Request{Method: protocol.Send, Text: text})
}

// waitForRow waits until the chat contains row and its Working flag equals isWorking, and returns the newest matching item.
func (h *liveHost) waitForRow(row string, isWorking bool) *protocol.Item {
	h.t.Helper()
	for timeout := time.After(testTimeout); ; {
		if f := h.lastFrame; f != nil && f.Live.Work.Working == isWorking {
			for _, item := range slices.Backward(f.Page.Items) {
				if formatItem(item) == row {
					return item
				}
			}
		}
		select {
		case h.lastFrame = <-h.frames:
		case <-timeout:
			h.t.Fatalf("timed out waiting for row %q, got %q", row, h.formatRows())
		}
	}
}

func (h *liveHost) formatRows() (rows []string) {
	for _, item := range h.lastFrame.Page.Items {
		rows = append(rows, formatItem(item))
	}
	return rows
}

func formatItem(item *protocol.Item) string {
	switch {
	case item.Kind == protocol.TurnRecord:
		return "turn " + []string{"open", "succeeded", "failed", "cancelled"}[item.Turn.Outcome]
	case item.Prompt == protocol.PromptPending:
		return "approval"
	}
	return item.Text
}

// The host must produce the same rows with the real agent as with the fake.
func TestSimulatedHost(t *testing.T) {
	for _, program := range programs {
		t.Run(program.Name, func(t *testing.T) {
			expected := runHostScenario(t, program.Name, faketest.New(t, program).Path())
			t.Run("real", func(t *testing.T) {
				actual := runHostScenario(t, program.Name, getRealAgentPath(t, program.Name))
				assert.Empty(t, cmp.Diff(expected, actual), "-fake +real")
			})
		})
	}
}

func runHostScenario(t *testing.T, agent, path string) []string {
	t.Helper()
	hostAgents := map[string]*host.Agent{"codex": host.Codex, "claude": host.Claude}
	in, config := newInstallation(t, path), host.DefaultConfig(hostAgents[agent])
	config.Timeouts = host.Timeouts{TurnOpen: testTimeout, Request: testTimeout, Grace: testTimeout, Exit: testTimeout, Settings: testTimeout}
	node := host.New(config)
	h := runHost(t, node, in)
	h.sendMessage("say: hello")
	h.waitForRow("hello", false)

	h.sendMessage("ask: touch made")
	approval := h.waitForRow("approval", true)
	h.sendMessage("say: steered")
	h.waitForRow("say: steered", true)
	h.postRequest(protocol.Request{Method: protocol.Answer, Target: approval.ID, Revision: approval.Revision})
	h.waitForRow("steered", false)

	h.sendMessage("hold: working")
	h.waitForRow("working", true)
	h.postRequest(protocol.Request{Method: protocol.Stop})
	h.waitForRow("turn cancelled", false)

	h.stop()
	h = runHost(t, node.Crash(), in)
	h.sendMessage("say: back")
	h.waitForRow("back", false)
	for _, submission := range h.lastFrame.Page.Submissions {
		require.Equal(t, protocol.Accepted, submission.State, submission.Text)
	}
	t.Log(h.formatRows())
	return h.formatRows()
}
