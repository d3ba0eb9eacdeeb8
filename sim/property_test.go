package sim_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentsim/agentsim/internal/property"
	"github.com/agentsim/agentsim/sim"
)

// A generatedNode has pseudo-random behavior, determined by Seed, its state and the message.
type generatedNode struct {
	Seed, Memory, SendBudget int
	CanToggle, Toggled       bool // CanToggle enables an action that forms a cycle
	peers                    []string
}

func (n *generatedNode) Actions() []sim.Action {
	if n.SendBudget > 0 && n.Memory%2 == 0 {
		return []sim.Action{{Name: "acts"}}
	}
	if n.CanToggle {
		return []sim.Action{{Name: "fidgets", Rare: true}}
	}
	return nil
}

func (n *generatedNode) Handle(c *sim.Context, msg any) {
	if action, ok := msg.(sim.Action); ok && action.Rare {
		n.Toggled = !n.Toggled
		return
	}
	input, _ := msg.(int)
	if _, starting := msg.(sim.Up); starting || msg == (sim.Start{}) {
		return
	}
	n.Memory = (n.Memory*3 + input + n.Seed) % 5
	if n.SendBudget == 0 {
		return
	}
	n.SendBudget--
	switch (n.Seed + n.Memory) % 4 {
	case 0:
		c.After("alarm", time.Duration(1+n.Memory%2)*time.Second)
	case 1:
		n.Memory += c.Choose("keep", "bump")
	case 2:
		if c.Fault("mute") {
			return
		}
	}
	c.Send(n.peers[n.Memory%len(n.peers)], n.Memory)
	if n.Seed%3 == 0 { // Steps of the other nodes are unobserved, and so can be reordered.
		c.Note(n.Memory)
	}
}

// A digestMonitor computes an order-dependent digest of the Noted values, and fails if it equals FailingDigest.
type digestMonitor struct{ Digest, FailingDigest int }

func (h *digestMonitor) Handle(c *sim.Context, event any) {
	if noted, ok := event.(sim.Noted); ok {
		h.Digest = (h.Digest*7 + noted.Value.(int) + 1) % 101
		if h.Digest == h.FailingDigest {
			c.Fail("POISON", "digest reached %d", h.Digest)
		}
	}
}

func generateWorld(t *rapid.T) sim.World {
	members := []string{"a", "b", "c"}[:rapid.IntRange(2, 3).Draw(t, "members")]
	w := sim.World{Monitors: []sim.Node{&digestMonitor{FailingDigest: rapid.IntRange(1, 300).Draw(t, "poison")}}}
	for i, name := range members {
		peers := slices.Delete(slices.Clone(members), i, i+1)
		node := &generatedNode{Seed: rapid.IntRange(0, 19).Draw(t, "seed"), SendBudget: 1, peers: peers}
		if i == 0 && len(members) == 2 {
			node.SendBudget = rapid.IntRange(1, 3).Draw(t, "fuel")
		}
		w.Members = append(w.Members, sim.Member{Name: name, Node: node})
		for _, peer := range peers {
			w.Links = append(w.Links, sim.Link{From: name, To: peer, Synchronous: rapid.IntRange(0, 3).Draw(t, "pace") == 3})
		}
	}
	w.Translate = func(event any, observe func(any)) {
		if _, noted := event.(sim.Noted); noted {
			observe(event)
		}
	}
	w.Setup = func(r *sim.Run) { r.Arm("a", "mute", sim.May) }
	return w
}

func formatTerminalState(w sim.World, r *sim.Run) string {
	state := strconv.Itoa(r.Monitor(0).(*digestMonitor).Digest)
	for _, m := range w.Members {
		state += fmt.Sprint(*r.Node(m.Name).(*generatedNode))
	}
	return state
}

// searchNaively is the reference implementation of Search, with no cache, fingerprints or state merging. It
// replays every path from the initial state.
func searchNaively(w sim.World, path []sim.Step, terminalStates map[string]bool) (failed bool) {
	r := sim.NewRun(w, nil)
	for _, step := range path {
		r.TryStep(step)
	}
	enabled := r.ListEnabledSteps()
	if r.Failure() != nil {
		return true
	}
	if enabled == nil {
		terminalStates[formatTerminalState(w, r)] = true
	}
	for _, name := range enabled {
		for _, with := range listChoiceSets(w, path, name) {
			failed = searchNaively(w, append(slices.Clip(path), sim.Step{Name: name, With: with}), terminalStates) || failed
		}
	}
	return failed
}

// listChoiceSets returns one Step.With value for each distinct outcome of the named step after path.
func listChoiceSets(w sim.World, path []sim.Step, name string) [][]string {
	collectEvents := func(with []string) (events []any, legal bool) {
		faultCount := 0
		r := sim.NewRun(w, func(event any) {
			if s, ok := event.(sim.FaultInjected); ok {
				faultCount++
				if s.Node != "a" {
					faultCount++
				}
			}
			if _, step := event.(sim.Step); !step {
				events = append(events, event)
			}
		})
		for _, step := range append(slices.Clip(path), sim.Step{Name: name, With: with}) {
			r.TryStep(step)
		}
		return events, faultCount <= 1
	}
	defaultEvents, _ := collectEvents(nil)
	sets, outcomes := [][]string{nil}, [][]any{defaultEvents}
	for i := 0; i < len(sets); i++ {
		for _, option := range []string{"bump", "bump#2", "bump#3", "mute", "mute#2", "mute#3"} {
			with := append(slices.Clip(sets[i]), option)
			if events, legal := collectEvents(with); legal && !slices.ContainsFunc(outcomes, func(o []any) bool { return slices.Equal(o, events) }) {
				sets, outcomes = append(sets, with), append(outcomes, events)
			}
		}
	}
	return sets
}

func TestSearchMatchesNaiveSearch(t *testing.T) {
	shared := &sim.Cache{Limit: 50} // small enough to be cleared during a search
	property.Check(t, func(rt *rapid.T) {
		w := generateWorld(rt)
		expected := map[string]bool{}
		failed := searchNaively(w, nil, expected)
		for _, opts := range []sim.Options{{}, {Unreduced: true}, {Cache: shared}, {Shortest: true}} {
			actual := map[string]bool{}
			w.Teardown = func(r *sim.Run) { actual[formatTerminalState(w, r)] = true }
			result := sim.Search(t.Context(), w, opts)
			require.Equal(rt, failed, result.Verdict == sim.VerdictFailed)
			if failed {
				require.Equal(rt, "POISON", sim.Shrink(t.Context(), w, result.Failure).Invariant)
			} else {
				require.ElementsMatch(rt, slices.Collect(maps.Keys(expected)), slices.Collect(maps.Keys(actual)))
			}
		}
	})
}

// These worlds are too large for searchNaively, and some contain cycles.
func TestSleepSetsPreserveReachableStates(t *testing.T) {
	skipped := 0
	property.Check(t, func(rt *rapid.T) {
		w := generateWorld(rt)
		w.Monitors[0].(*digestMonitor).FailingDigest = -1
		for _, m := range w.Members {
			node := m.Node.(*generatedNode)
			node.SendBudget = rapid.IntRange(1, 6-len(w.Members)).Draw(rt, "more fuel")
			node.CanToggle = rapid.IntRange(0, 9).Draw(rt, "fidgets") == 9
		}
		unreduced, reduced := sim.Search(t.Context(), w, sim.Options{Unreduced: true}), sim.Search(t.Context(), w, sim.Options{})
		require.Equal(rt, [2]int{unreduced.States, unreduced.TerminalStates}, [2]int{reduced.States, reduced.TerminalStates})
		skipped += unreduced.Transitions - reduced.Transitions
	})
	require.Positive(t, skipped)
}
