package fakecodex_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/sim"
)

// A recordingHost is a relayHost that records a label for each frame from Codex.
type recordingHost struct {
	relayHost
	labels []string
}

type clearLabels struct{}

func (s *recordingHost) Handle(c *sim.Context, msg any) {
	s.relayHost.Handle(c, msg)
	if _, ok := msg.(clearLabels); ok {
		s.labels = nil
	}
	if burst, ok := msg.(wire.Burst); ok && c.From() != "" {
		for _, frame := range burst {
			s.labels = append(s.labels, strings.Fields(getFrameLabel(frame))...)
		}
	}
}

var itemLabels = map[wire.ItemType]string{
	wire.UserMessage: "user", wire.AgentMessage: "agent", wire.ContextCompaction: "compaction", wire.CommandExecution: "command",
	wire.Reasoning: "reasoning", wire.FileChange: "edit", wire.MCPToolCall: "mcp", wire.DynamicToolCall: "tool",
	wire.CollabAgentToolCall: "collab", wire.SubagentActivity: "activity", wire.EnteredReviewMode: "entered", wire.ExitedReviewMode: "exited",
}

func getFrameLabel(frame wire.Frame) string {
	verb := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(frame.Method(), "turn/"), "thread/"), "/start")
	switch f := frame.(type) {
	case wire.Answer:
		read, ok := f.Result.(wire.ThreadResult)
		if !ok {
			return verb + ":ok"
		}
		var turns []string
		for _, turn := range read.Thread.Turns {
			var items []string
			for _, item := range turn.Items {
				items = append(items, itemLabels[item.Type])
			}
			turns = append(turns, fmt.Sprintf("%s[%s]", turn.Status, strings.Join(items, ",")))
		}
		return "| " + strings.Join(turns, " ")
	case wire.Refusal:
		return verb + ":refused"
	case wire.StatusChanged:
		return string(f.Status)
	case wire.TurnStarted:
		return "started"
	case wire.TurnCompleted:
		return string(f.Turn.Status)
	case wire.ItemStarted:
		return "+" + itemLabels[f.Item.Type]
	case wire.ItemCompleted:
		return "-" + itemLabels[f.Item.Type]
	case wire.Delta:
		return "delta"
	case wire.Resolved:
		return "resolved"
	}
	return ""
}

// A triggeredSend is a burst that the host sends after it receives the frame labelled afterLabel.
type triggeredSend struct {
	afterLabel string
	burst      wire.Burst
}

// Each order was observed from Codex 0.169.0. + and - mark item/started and item/completed; the history follows |.
var raceCases = []struct {
	name           string
	setupPrompt    string // a prompt that runs until quiescent before the sends
	sends          []triggeredSend
	releasesStream bool   // the held reply may be released at any step
	fault          string // needed for an order that interleaving alone does not reach
	expectedOrders []string
}{
	{
		name:  "plain turn",
		sends: []triggeredSend{{burst: newRequestBurst(newTurnStart("a"))}},
		expectedOrders: []string{
			"start:ok active started +user -user +agent delta -agent idle completed | completed[user,agent]",
		},
	},
	{
		name: "interrupt mid-stream", setupPrompt: "hold: a",
		sends: []triggeredSend{{burst: newRequestBurst(interruptParams)}},
		expectedOrders: []string{
			"interrupt:ok idle interrupted | interrupted[user]",
		},
	},
	{
		name: "interrupt during an approval", setupPrompt: "ask: a",
		sends: []triggeredSend{{burst: newRequestBurst(interruptParams)}},
		expectedOrders: []string{
			"interrupt:ok idle interrupted resolved | interrupted[user]",
		},
	},
	{
		name: "two interrupts", setupPrompt: "hold: a",
		sends: []triggeredSend{{burst: newRequestBurst(interruptParams, interruptParams)}},
		expectedOrders: []string{
			"interrupt:ok interrupt:ok idle interrupted | interrupted[user]",
		},
	},
	{
		name:  "interrupt on the start answer",
		sends: []triggeredSend{{burst: newRequestBurst(newTurnStart("hold: a"))}, {afterLabel: "start:ok", burst: newRequestBurst(interruptParams)}},
		expectedOrders: []string{
			"start:ok interrupt:refused active started +user -user +agent delta | inProgress[user]",
		},
	},
	{
		name: "interrupt on a later start answer", setupPrompt: "a",
		sends:          []triggeredSend{{burst: newRequestBurst(newTurnStart("hold: b"))}, {afterLabel: "start:ok", burst: newRequestBurst(wire.TurnInterrupt{Thread: threadID, Turn: "turn-2"})}},
		expectedOrders: []string{"start:ok interrupt:refused active started +user -user +agent delta | completed[user,agent] inProgress[user]"},
	},
	{
		name: "unnamed interrupt on the start answer", fault: "half-echo",
		sends: []triggeredSend{{burst: newRequestBurst(newTurnStart("hold: a"))}, {afterLabel: "start:ok", burst: newRequestBurst(wire.TurnInterrupt{Thread: threadID})}},
		expectedOrders: []string{
			"start:ok interrupt:ok active started +user -user idle interrupted | interrupted[user]",
			"start:ok interrupt:ok active started +user idle interrupted | interrupted[user]",
		},
	},
	{
		name:  "interrupt on turn/started",
		sends: []triggeredSend{{burst: newRequestBurst(newTurnStart("hold: a"))}, {afterLabel: "started", burst: newRequestBurst(interruptParams)}},
		expectedOrders: []string{
			"start:ok active started +user -user interrupt:ok idle interrupted | interrupted[user]",
			"start:ok active started interrupt:ok idle interrupted | interrupted[]",
		},
	},
	{
		name: "interrupt, then start", setupPrompt: "hold: a",
		sends: []triggeredSend{{burst: newRequestBurst(interruptParams, newTurnStart("b"))}},
		expectedOrders: []string{
			"interrupt:ok idle interrupted start:ok active started +user -user +agent delta -agent idle completed | interrupted[user] completed[user,agent]",
		},
	},
	{
		name: "interrupt as the model finishes", setupPrompt: "hold: a", sends: []triggeredSend{{burst: newRequestBurst(interruptParams)}}, releasesStream: true, fault: "refuse-then-complete",
		expectedOrders: []string{
			"-agent idle completed interrupt:refused | completed[user,agent]",
			"-agent interrupt:ok idle interrupted | interrupted[user,agent]",
			"-agent interrupt:refused idle completed | completed[user,agent]",
			"interrupt:ok idle interrupted | interrupted[user]",
		},
	},
	{
		name:  "steer on the start answer",
		sends: []triggeredSend{{burst: newRequestBurst(newTurnStart("hold: a"))}, {afterLabel: "start:ok", burst: newRequestBurst(newTurnSteer("b"))}},
		expectedOrders: []string{
			"start:ok steer:ok active started +user -user +user -user +agent delta -agent idle completed | completed[user,user,agent]",
		},
	},
	{
		name:  "two starts",
		sends: []triggeredSend{{burst: newRequestBurst(newTurnStart("a"))}, {burst: newRequestBurst(newTurnStart("b"))}},
		expectedOrders: []string{
			"start:ok start:ok active started +user -user +user -user +agent delta -agent idle completed | completed[user,user,agent]",
		},
	},
	{
		name: "steer, then interrupt", setupPrompt: "hold: a",
		sends: []triggeredSend{{burst: newRequestBurst(newTurnSteer("hold: b"))}, {afterLabel: "steer:ok", burst: newRequestBurst(interruptParams)}},
		expectedOrders: []string{
			"steer:ok interrupt:ok idle interrupted | interrupted[user]",
			"steer:ok +user -user interrupt:ok idle interrupted | interrupted[user,user]",
		},
	},
	{
		name: "steer as the model finishes", setupPrompt: "hold: a", sends: []triggeredSend{{burst: newRequestBurst(newTurnSteer("b"))}}, releasesStream: true, fault: "refuse-then-complete",
		expectedOrders: []string{
			"-agent idle completed steer:refused | completed[user,agent]",
			"-agent steer:ok +user -user +agent delta -agent idle completed | completed[user,agent,user,agent]",
			"-agent steer:refused idle completed | completed[user,agent]",
			"steer:ok -agent +user -user +agent delta -agent idle completed | completed[user,agent,user,agent]",
		},
	},
	{
		name: "start on the compact answer", setupPrompt: "a",
		sends: []triggeredSend{{burst: newRequestBurst(wire.Compact{Thread: threadID})}, {afterLabel: "compact:ok", burst: newRequestBurst(newTurnStart("b"))}},
		expectedOrders: []string{
			"compact:ok start:refused active started +compaction | completed[user,agent] inProgress[]",
		},
	},
}

func TestSearchReachesEveryObservedOrder(t *testing.T) {
	for _, race := range raceCases {
		t.Run(race.name, func(t *testing.T) {
			getLabels := func(r *sim.Run) []string { return r.Node("host").(*recordingHost).labels }
			w := newWorld(&recordingHost{})
			w.Members[1].Node = fakecodex.New(fakecodex.Config{CompactPrompt: "hold: summary"})
			for i, m := range race.sends {
				w.Scenario[0] = append(w.Scenario[0], sim.Step{Name: fmt.Sprint("move ", i), Do: func(r *sim.Run) bool {
					return (m.afterLabel == "" || slices.Contains(getLabels(r), m.afterLabel)) && r.SendInput("host", m.burst)
				}})
			}
			if race.releasesStream {
				w.Scenario = append(w.Scenario, []sim.Step{{Name: "release", Do: func(r *sim.Run) bool {
					return r.SendInput("codex", agent.Release{Target: agent.Streams})
				}}})
			}
			baseSetup := w.Setup
			w.Setup = func(r *sim.Run) {
				baseSetup(r)
				if race.setupPrompt != "" {
					r.SendInput("host", newRequestBurst(newTurnStart(race.setupPrompt)))
					r.RunUntilIdle()
				}
				r.SendInput("host", clearLabels{})
				r.Arm("codex", race.fault, sim.May)
			}
			var reachedOrders []string
			w.Teardown = func(r *sim.Run) {
				r.SendInput("host", newRequestBurst(wire.ThreadRead{Thread: threadID, IncludeTurns: true}))
				r.RunUntilIdle()
				reachedOrders = append(reachedOrders, strings.Join(getLabels(r), " "))
			}
			require.Equal(t, sim.VerdictPassed, sim.Search(t.Context(), w, sim.Options{}).Verdict)
			require.Subset(t, reachedOrders, race.expectedOrders)
		})
	}
}

func TestEchoedMessagePersistsAfterKill(t *testing.T) {
	r := sim.NewRun(newWorld(&recordingHost{}), nil)
	r.SendInput("host", newRequestBurst(newTurnStart("hold: a")))
	r.RunUntilIdle()
	restartCodex(r)
	r.SendInput("host", clearLabels{})
	r.SendInput("host", newRequestBurst(wire.ThreadRead{Thread: threadID, IncludeTurns: true}))
	r.RunUntilIdle()
	assert.Empty(t, cmp.Diff([]string{"|", "interrupted[user]"}, r.Node("host").(*recordingHost).labels), "-expected +actual")
}
