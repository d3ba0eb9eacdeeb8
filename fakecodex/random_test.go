package fakecodex_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/property"
	"github.com/agentsim/agentsim/sim"
)

func listHostBursts() (bursts []wire.Burst) {
	for _, prompt := range []string{"a", "hold: a", "ask: a", "ask: sleep 2", "background: a", "question: a", "fail: a"} {
		bursts = append(bursts, newRequestBurst(newTurnStart(prompt)), newRequestBurst(newTurnSteer(prompt)))
	}
	for _, result := range []any{wire.Accept, wire.Cancel, wire.Reply{}} {
		bursts = append(bursts, wire.Burst{wire.Answer{ID: "0", Result: result}})
	}
	for method := range strings.FieldsSeq("queue/add queue/start fork archive unarchive delete unsubscribe turns/list list rollback") {
		params := `{"threadId":"thread-1","numTurns":1,"input":[{"type":"text","text":"queued"}]}`
		bursts = append(bursts, newRequestBurst(wire.Call{Name: "thread/" + method, Params: wire.Raw(params)}))
	}
	return append(bursts, newRequestBurst(interruptParams), newRequestBurst(wire.TurnInterrupt{Thread: threadID}), newRequestBurst(wire.Compact{Thread: threadID}),
		newRequestBurst(wire.CleanTerminals{Thread: threadID}), newRequestBurst(wire.ThreadResume{Thread: threadID}), newRequestBurst(wire.ThreadRevert{Thread: threadID, BeforeTurn: "turn-1"}))
}

// drawMultiStepBurst returns a turn/start, turn/steer or review/start with a random script.
func drawMultiStepBurst(rt *rapid.T) wire.Burst {
	steps := rapid.SliceOfN(rapid.SampledFrom([]string{
		"say: a", "hold: a", "think: a", "cut: a", "fail: a", "full:", "plan: a", "mcp: a", "wait:", "spawn: ask: a", "delegate: say: a",
		"ask: a ++ run: sleep 2", "edit: a ++ run: b ++ tool: c", "background: a ++ question: b",
	}), 1, 4).Draw(rt, "steps")
	script := strings.Join(steps, " ;; ")
	review := wire.Call{Name: "review/start", Params: wire.Dialect{}.Format(`{"threadId":%,"target":{"type":"custom","instructions":%}}`, threadID, script)}
	return newRequestBurst(rapid.SampledFrom([]wire.Params{newTurnStart(script), newTurnSteer(script), review}).Draw(rt, "request"))
}

// A turnOrderMonitor fails if the turn events of the first thread are out of order.
type turnOrderMonitor struct{ stage agent.Kind }

func (l *turnOrderMonitor) Handle(c *sim.Context, event any) {
	emitted, _ := event.(sim.Noted)
	e, _ := emitted.Value.(agent.Event)
	requiredStage, isOrdered := map[agent.Kind]agent.Kind{
		agent.TurnPicked: "", agent.TurnOpened: agent.TurnPicked,
		agent.Recorded: agent.TurnOpened, agent.Output: agent.TurnOpened, agent.Asked: agent.TurnOpened, agent.TurnEnded: agent.TurnOpened,
	}[e.Kind]
	switch {
	case !isOrdered || e.Thread != threadID:
	case l.stage != requiredStage:
		c.Fail("order", "%s after %q", e.Kind, l.stage)
	case e.Kind == agent.TurnEnded:
		l.stage = ""
	case e.Kind == agent.TurnPicked || e.Kind == agent.TurnOpened:
		l.stage = e.Kind
	}
}

func TestTurnEventsStayOrderedUnderRandomFaults(t *testing.T) {
	property.Check(t, func(rt *rapid.T) {
		burst := rapid.OneOf(rapid.SampledFrom(listHostBursts()), rapid.Custom(drawMultiStepBurst))
		w := newWorld(&relayHost{}, rapid.SliceOfN(burst, 3, 6).Draw(rt, "bursts")...)
		faults := rapid.SliceOfN(rapid.SampledFrom(fakecodex.Program.Faults), 3, 3).Draw(rt, "faults")
		version := rapid.SampledFrom(fakecodex.Program.Versions).Draw(rt, "version")
		w.Members[1].Node, w.Monitors = fakecodex.New(fakecodex.Config{Version: version, Retries: 1}), []sim.Node{&turnOrderMonitor{}}
		baseSetup := w.Setup
		w.Setup = func(r *sim.Run) {
			baseSetup(r)
			for _, fault := range faults {
				r.Arm("codex", fault.Name, sim.May)
			}
		}
		w.Teardown = func(r *sim.Run) {
			r.Heal()
			r.RunUntilQuiescent(5)
		}
		failure := sim.Search(t.Context(), w, sim.Options{MaxStates: 1000}).Failure
		if failure != nil {
			rt.Fatalf("%s: %s\n%v", failure.Invariant, failure.Message, failure.Steps)
		}
	})
}
