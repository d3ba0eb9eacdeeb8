package fakecodex_test

import (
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

// A relayHost forwards each burst from the scenario to Codex.
type relayHost struct{}

func (*relayHost) Handle(c *sim.Context, msg any) {
	switch msg.(type) {
	case sim.Start:
		c.Spawn("codex", nil)
	case wire.Burst:
		if c.From() == "" {
			c.Send("codex", msg)
		}
	}
}

const threadID = "thread-1"

func newRequestBurst(params ...wire.Params) (burst wire.Burst) {
	for _, p := range params {
		burst = append(burst, wire.Request{ID: wire.StringID(p.Method()), Params: p})
	}
	return burst
}

func newTurnStart(text string) wire.TurnStart {
	return wire.TurnStart{Thread: threadID, Input: wire.Input{Text: text}, ClientID: text}
}

func newTurnSteer(text string) wire.TurnSteer {
	return wire.TurnSteer{Thread: threadID, Turn: "turn-1", Input: wire.Input{Text: text}, ClientID: text}
}

var (
	initializeParams = wire.Initialize{Client: "test", Experimental: true}
	interruptParams  = wire.TurnInterrupt{Thread: threadID, Turn: "turn-1"}
)

func newWorld(host sim.Node, bursts ...wire.Burst) sim.World {
	var steps []sim.Step
	for _, burst := range bursts {
		steps = append(steps, sim.Step{Name: burst.String(), Do: func(r *sim.Run) bool { return r.SendInput("host", burst) }})
	}
	return sim.World{
		Members:  []sim.Member{{Name: "host", Node: host}, {Name: "codex", Node: fakecodex.New(fakecodex.Config{}), Process: true}},
		Links:    []sim.Link{{From: "host", To: "codex"}, {From: "codex", To: "host", Synchronous: true}},
		Scenario: [][]sim.Step{steps},
		Setup: func(r *sim.Run) {
			r.SendInput("host", newRequestBurst(initializeParams, wire.ThreadStart{}))
			r.RunUntilIdle()
		},
	}
}

func TestSearchReachesEveryRaceWithoutFaults(t *testing.T) {
	result := sim.Search(t.Context(), newWorld(&relayHost{},
		newRequestBurst(newTurnStart("a")), newRequestBurst(newTurnStart("b")), newRequestBurst(newTurnSteer("c")), newRequestBurst(interruptParams)), sim.Options{})
	require.Equal(t, sim.VerdictPassed, result.Verdict, result.Failure)
	for _, race := range fakecodex.Races {
		require.Positive(t, result.Marks[race], race)
	}
}

func TestThreadIsIdleAfterEveryFaultHeals(t *testing.T) {
	accept := wire.Burst{wire.Answer{ID: "0", To: wire.Approval{}.Method(), Result: wire.Accept}}
	for _, fault := range fakecodex.Program.Faults {
		for _, prompt := range []string{"a", "hold: a", "ask: a", "background: a", "question: a", "fail: a", "ask: sleep 2"} {
			w := newWorld(&relayHost{},
				newRequestBurst(newTurnStart(prompt)), newRequestBurst(newTurnSteer("b")), accept, newRequestBurst(interruptParams), newRequestBurst(wire.Compact{Thread: threadID}))
			setup := w.Setup
			w.Setup = func(r *sim.Run) {
				setup(r)
				r.Arm("codex", fault.Name, sim.May)
			}
			w.Translate = newRoundTripChecker(t)
			w.Teardown = func(r *sim.Run) {
				r.Heal()
				r.RunUntilQuiescent(5)
				r.SendInput("host", accept)
				r.RunUntilQuiescent(5)
				if r.IsRunning("codex") && r.Node("codex").(sim.Actor).Actions()[0].Name != "begin-turn" {
					r.Fail("idle", "the thread is not idle after healing")
				}
			}
			result := sim.Search(t.Context(), w, sim.Options{})
			require.Equal(t, sim.VerdictPassed, result.Verdict, "%s on %q: %+v", fault.Name, prompt, result.Failure)
		}
	}
}

// newRoundTripChecker returns an observer that requires each sent frame to be unchanged by Encode and Decode.
func newRoundTripChecker(t *testing.T) func(event any, observe func(any)) {
	t.Helper()
	return func(event any, _ func(any)) {
		sent, _ := event.(sim.Sent)
		burst, _ := sent.Msg.(wire.Burst)
		for _, frame := range burst {
			var sender, receiver wire.Codec
			if sent.To == "host" {
				receiver.Encode(newRequestBurst(initializeParams)[0])
			}
			switch f := frame.(type) {
			case wire.Answer:
				receiver.Encode(wire.Request{ID: f.ID, Params: wire.Call{Name: f.To}})
			case wire.Refusal:
				receiver.Encode(wire.Request{ID: f.ID, Params: wire.Call{Name: f.To}})
			}
			decoded, err := receiver.Decode(sender.Encode(frame))
			require.NoError(t, err)
			require.Equal(t, frame, decoded)
		}
	}
}

// restartCodex kills Codex, and resumes the thread in a new process.
func restartCodex(r *sim.Run) {
	r.Crash("codex")
	r.RunUntilIdle()
	r.SendInput("host", sim.Start{})
	r.SendInput("host", newRequestBurst(initializeParams, wire.ThreadResume{Thread: threadID}))
	r.RunUntilIdle()
}

func TestHistoryRoundTripsAcrossARestart(t *testing.T) {
	w := newWorld(&relayHost{},
		newRequestBurst(newTurnStart("ask: false")), wire.Burst{wire.Answer{ID: "0", To: wire.Approval{}.Method(), Result: wire.Accept}},
		newRequestBurst(wire.ListTerminals{Thread: threadID}, wire.Terminate{Thread: threadID, Process: "1"}, wire.CleanTerminals{Thread: threadID}), newRequestBurst(newTurnStart("fail: 401")))
	w.Translate = newRoundTripChecker(t)
	w.Teardown = func(r *sim.Run) {
		restartCodex(r)
		r.SendInput("host", newRequestBurst(wire.ThreadRead{Thread: threadID, IncludeTurns: true}, wire.ThreadRevert{Thread: threadID, BeforeTurn: "turn-2"}))
		r.RunUntilIdle()
	}
	result := sim.Search(t.Context(), w, sim.Options{})
	require.Equal(t, sim.VerdictPassed, result.Verdict, result.Failure)
}

func TestEventsDescribeEachOperation(t *testing.T) {
	for reuse, nextTurnID := range map[bool]string{false: "turn-2", true: "turn-1"} {
		var actual []string
		w := newWorld(&relayHost{})
		w.Members[1].Node = fakecodex.New(fakecodex.Config{ReuseIDs: reuse})
		r := sim.NewRun(w, func(event any) {
			if emitted, ok := event.(sim.Noted); ok {
				e := emitted.Value.(agent.Event)
				actual = append(actual, strings.Join(strings.Fields(strings.Join([]string{string(e.Kind), e.Turn, e.Text, e.Detail}, " ")), " "))
			}
		})
		for _, burst := range []wire.Burst{newRequestBurst(newTurnStart("ask: make")), newRequestBurst(newTurnSteer("lost")), newRequestBurst(interruptParams), newRequestBurst(newTurnSteer("late"))} {
			r.SendInput("host", burst)
			r.RunUntilIdle()
		}
		restartCodex(r)
		r.SendInput("host", newRequestBurst(newTurnStart("again")))
		r.RunUntilIdle()
		expected := []string{
			"received ask: make", "turn-picked turn-1 ask: make", "turn-opened turn-1", "recorded turn-1 ask: make", "asked turn-1 make",
			"received lost", "interrupt turn-1 taken", "dropped lost", "unasked", "turn-ended turn-1 interrupted",
			"received late", "refused late no active turn to steer",
			"received again", "turn-picked " + nextTurnID + " again", "turn-opened " + nextTurnID, "recorded " + nextTurnID + " again",
			"output " + nextTurnID + " ok", "turn-ended " + nextTurnID + " completed",
		}
		assert.Empty(t, cmp.Diff(expected, actual), "-expected +actual")
	}
}

// The state count of the sweep is a multiple of this count, so a change must be intentional.
func TestBaselineStateCount(t *testing.T) {
	result := sim.Search(t.Context(), newWorld(&relayHost{},
		newRequestBurst(newTurnStart("a")), newRequestBurst(newTurnSteer("b")), newRequestBurst(interruptParams)), sim.Options{})
	require.Equal(t, 58, result.States)
}
