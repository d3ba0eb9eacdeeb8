package sim_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/internal/racemodel"
	"github.com/agentsim/agentsim/sim"
)

// A probe logs each received message and passes it to handler.
type probe struct {
	Log     []string
	handler func(c *sim.Context, msg any) `sim:"-"`
}

func (p *probe) Handle(c *sim.Context, msg any) {
	p.Log = append(p.Log, fmt.Sprintf("%T%v", msg, msg))
	if cmd, ok := msg.(command); ok {
		p.Log = p.Log[:len(p.Log)-1]
		cmd.run(c)
	} else if p.handler != nil {
		p.handler(c, msg)
	}
}

// A command is a message that makes a probe call run.
type command struct {
	Name string
	run  func(c *sim.Context) `sim:"-"`
}

func runCommand(r *sim.Run, node string, run func(c *sim.Context)) {
	r.SendInput(node, command{run: run})
}

func getLog(r *sim.Run, node string) []string { return r.Node(node).(*probe).Log }

func newPairWorld(process bool) sim.World {
	return sim.World{
		Members: []sim.Member{{Name: "a", Node: &probe{}}, {Name: "b", Node: &probe{}, Process: process}},
		Links:   []sim.Link{{From: "a", To: "b"}, {From: "b", To: "a"}},
	}
}

func sendAll(r *sim.Run, from, to string, messages ...string) {
	runCommand(r, from, func(c *sim.Context) {
		for _, m := range messages {
			c.Send(to, m)
		}
	})
}

func TestLinkHoldDropAndDisconnect(t *testing.T) {
	r := sim.NewRun(newPairWorld(false), nil)
	r.Hold("a", "b")
	sendAll(r, "a", "b", "1", "2", "3")
	r.RunUntilIdle()
	assert.Empty(t, cmp.Diff([]string{"sim.Start{<nil>}", "sim.Up{}"}, getLog(r, "b")), "-expected +actual")

	require.True(t, r.Deliver("a", "b"))
	require.True(t, r.Drop("a", "b"))
	r.Release("a", "b")
	r.RunUntilIdle()
	sendAll(r, "a", "b", "lost in flight")
	r.Disconnect("a", "b")
	sendAll(r, "a", "b", "lost while down")
	r.Reconnect("a", "b")
	r.RunUntilIdle()
	assert.Empty(t, cmp.Diff([]string{"string1", "string3", "sim.Down{0}", "sim.Up{}"}, getLog(r, "b")[2:]), "-expected +actual")
	assert.False(t, r.Drop("a", "b"))
}

func TestOutputIsDeliveredBeforeDown(t *testing.T) {
	r := sim.NewRun(newPairWorld(true), nil)
	runCommand(r, "a", func(c *sim.Context) { c.Spawn("b", "args") })
	assert.Equal(t, []string{"sim.Start{args}"}, getLog(r, "b"))
	sendAll(r, "b", "a", "final output")
	runCommand(r, "a", func(c *sim.Context) { c.Kill("b") })
	r.RunUntilIdle()
	assert.Empty(t, cmp.Diff([]string{"stringfinal output", "sim.Down{137}"}, getLog(r, "a")[1:]), "-expected +actual")
	assert.False(t, r.IsRunning("b"))
}

func TestResistedKillSendsNoDown(t *testing.T) {
	r := sim.NewRun(newPairWorld(true), nil)
	r.Arm("b", sim.ResistKill, sim.Once)
	runCommand(r, "a", func(c *sim.Context) {
		c.Spawn("b", nil)
		c.Kill("b")
	})
	r.RunUntilIdle()
	assert.True(t, r.IsRunning("b"))
	assert.Len(t, getLog(r, "a"), 1)

	// A later instance of the parent still receives Down.
	r.Crash("a")
	r.Start("a", nil)
	runCommand(r, "a", func(c *sim.Context) { c.Kill("b") })
	r.RunUntilIdle()
	assert.Empty(t, cmp.Diff([]string{"sim.Start{<nil>}", "sim.Down{137}"}, getLog(r, "a")), "-expected +actual")
}

func TestTimersFireInOrderAndOnlyWhenIdle(t *testing.T) {
	r := sim.NewRun(newPairWorld(false), nil)
	runCommand(r, "a", func(c *sim.Context) {
		c.After("late", 3*time.Second)
		c.After("cancelled", time.Second)
		c.After("soon", 2*time.Second)
		c.Cancel("cancelled")
		c.Send("b", "work")
	})
	assert.Equal(t, []string{"b gets work from a"}, r.ListEnabledSteps())
	r.Arm("a", sim.Slow, sim.May)
	assert.Empty(t, cmp.Diff([]string{"b gets work from a", "a times out early on soon"}, r.ListEnabledSteps()), "-expected +actual")

	r.Wait(2500 * time.Millisecond)
	assert.Equal(t, []string{"sim.Timersoon"}, getLog(r, "a")[2:])
	runCommand(r, "a", func(c *sim.Context) { assert.Equal(t, 2500*time.Millisecond, c.Elapsed()) })
	r.Wait(500 * time.Millisecond)
	assert.Empty(t, cmp.Diff([]string{"sim.Timersoon", "sim.Timerlate"}, getLog(r, "a")[2:]), "-expected +actual")
}

type durableNode struct {
	disk     sim.Disk[int]
	inMemory int
}

func (s *durableNode) Crash() sim.Node { return &durableNode{disk: s.disk} }

func (s *durableNode) Handle(c *sim.Context, msg any) {
	if n, ok := msg.(int); ok {
		s.inMemory = n
		s.disk.Write(c, "disk-full", func(saved *int) { *saved = n })
	}
}

func TestCrashRetainsOnlyDiskState(t *testing.T) {
	r := sim.NewRun(sim.World{Members: []sim.Member{{Name: "s", Node: &durableNode{}}}}, nil)
	r.SendInput("s", 1)
	r.Arm("s", "disk-full", sim.Once)
	r.SendInput("s", 2)
	r.Crash("s")
	r.Start("s", nil)
	assert.Equal(t, &durableNode{disk: sim.Disk[int]{Data: 1}}, r.Node("s"))
}

// A streamingNode emits output, and fails only if it is stopped after exactly failAtCount outputs.
type streamingNode struct{ outputCount, failAtCount int }

func (n *streamingNode) Actions() []sim.Action {
	if n.outputCount < n.failAtCount+1 {
		return []sim.Action{{Name: "talks"}}
	}
	return nil
}

func (n *streamingNode) Handle(c *sim.Context, msg any) {
	if _, ok := msg.(sim.Action); ok {
		n.outputCount++
	} else if msg == "stop" && n.outputCount == n.failAtCount && !c.Fault("early") && c.Fault("early") {
		c.Fail("LATE", "stopped after %d", n.outputCount)
	}
}

func newStreamingWorld(failAtCount int) sim.World {
	return sim.World{
		Members:  []sim.Member{{Name: "agent", Node: &streamingNode{failAtCount: failAtCount}}},
		Setup:    func(r *sim.Run) { r.Arm("agent", "early", sim.May) },
		Scenario: [][]sim.Step{{{Name: "stop", Do: func(r *sim.Run) bool { return r.SendInput("agent", "stop") }}}},
	}
}

func formatSteps(steps []sim.Step) (all []string) {
	for _, s := range steps {
		all = append(all, fmt.Sprint(s.Name, s.With))
	}
	return all
}

func TestFailureReplaysByStepName(t *testing.T) {
	for _, shortest := range []bool{false, true} {
		w := newStreamingWorld(2)
		result := sim.Search(t.Context(), w, sim.Options{Shortest: shortest})
		require.Equal(t, sim.VerdictFailed, result.Verdict)
		interrupted, cancel := context.WithCancel(t.Context())
		cancel()
		assert.Same(t, result.Failure, sim.Shrink(interrupted, w, result.Failure))
		shrunk := sim.Shrink(t.Context(), w, result.Failure)
		assert.Empty(t, cmp.Diff([]string{"agent talks[]", "agent talks[]", "stop[early#2]"}, formatSteps(shrunk.Steps)), "-expected +actual")

		failure, skipped := sim.Replay(w, slices.Insert(result.Failure.Steps, 0, sim.Step{Name: "agent sings"}))
		assert.Nil(t, failure, "the replay must run until idle while it waits for an unknown step")
		assert.Empty(t, cmp.Diff([]string{"agent sings[]", "agent talks[]", "agent talks[]"}, formatSteps(skipped)), "-expected +actual")
	}
}

// Uniform scheduling delays an input by 30 steps in about one run per billion.
func TestPrioritySchedulingFindsLongDelay(t *testing.T) {
	result := sim.Sample(t.Context(), newStreamingWorld(30), 1, 20_000)
	require.Equal(t, sim.VerdictFailed, result.Verdict)
	repeated := sim.Sample(t.Context(), newStreamingWorld(30), 1, 20_000)
	assert.Empty(t, cmp.Diff(formatSteps(result.Failure.Steps), formatSteps(repeated.Failure.Steps)), "-expected +actual")
	failure, _ := sim.Replay(newStreamingWorld(30), result.Failure.Steps)
	assert.Equal(t, "LATE", failure.Invariant)
}

func TestExceededLimitIsInconclusive(t *testing.T) {
	assert.Equal(t, sim.VerdictInconclusive, sim.Search(t.Context(), racemodel.NewWorld(racemodel.DefaultScenario), sim.Options{MaxStates: 100}).Verdict)
	assert.Equal(t, sim.VerdictInconclusive, sim.Sample(t.Context(), racemodel.NewWorld("s."), 1, 10).Verdict)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, "interrupted", sim.Search(ctx, racemodel.NewWorld(racemodel.DefaultScenario), sim.Options{}).Reason)
}

type statelessNode struct {
	handler func(c *sim.Context, msg any) `sim:"-"`
}

func (s *statelessNode) Handle(c *sim.Context, msg any) { s.handler(c, msg) }

func newSingleNodeWorld(handler func(c *sim.Context, msg any)) sim.World {
	return sim.World{
		Members:  []sim.Member{{Name: "n", Node: &statelessNode{handler}}},
		Scenario: [][]sim.Step{{{Name: "poke", Do: func(r *sim.Run) bool { return r.SendInput("n", "poke") }}}},
		Teardown: func(r *sim.Run) { r.RunUntilQuiescent(10) },
	}
}

func TestPanicIsReportedAsFailure(t *testing.T) {
	result := sim.Search(t.Context(), newSingleNodeWorld(func(_ *sim.Context, msg any) {
		if msg == "poke" {
			panic("ouch")
		}
	}), sim.Options{})
	assert.Equal(t, sim.Panic, result.Failure.Invariant)
	assert.Regexp(t, `^n panicked on poke: ouch \(sim_test.go:\d+\)$`, result.Failure.Message)
	assert.Equal(t, []string{"poke[]"}, formatSteps(result.Failure.Steps))
}

func TestNondeterministicNodeIsReported(t *testing.T) {
	calls := 0
	result := sim.Search(t.Context(), newSingleNodeWorld(func(c *sim.Context, msg any) {
		calls++
		if msg == "poke" {
			c.Mark(fmt.Sprint(calls))
		}
	}), sim.Options{})
	require.Equal(t, sim.VerdictFailed, result.Verdict)
	assert.Equal(t, sim.Nondeterministic, result.Failure.Invariant)
	assert.Contains(t, result.Failure.Message, "n produced different results for poke")
}

// An aliasingNode references its current job from both a map and a field.
type aliasingNode struct {
	jobs    *map[string]*job
	current *job
}

type job struct {
	done  bool
	owner *aliasingNode
}

func (d *aliasingNode) Actions() []sim.Action {
	if first := (*d.jobs)["first"]; first != nil && !first.done {
		return []sim.Action{{Name: "works"}}
	}
	return nil
}

func (d *aliasingNode) Handle(_ *sim.Context, msg any) {
	switch msg {
	case sim.Start{}:
		d.jobs = &map[string]*job{}
	case "poke":
		d.current = &job{}
		(*d.jobs)["first"] = d.current
	case "tangle":
		d.current = &job{owner: d}
	case sim.Action{Name: "works"}:
		d.current.done = true
	}
}

func TestSearchPreservesAliasingWithinNode(t *testing.T) {
	w := newSingleNodeWorld(nil)
	w.Members[0].Node = &aliasingNode{}
	result := sim.Search(t.Context(), w, sim.Options{})
	assert.Equal(t, sim.VerdictPassed, result.Verdict)
	assert.Equal(t, 3, result.States)
}

func TestCyclicStatePanicsWithFieldPath(t *testing.T) {
	w := sim.World{Members: []sim.Member{{Name: "n", Node: &aliasingNode{}}}, Setup: func(r *sim.Run) { r.SendInput("n", "tangle") }}
	assert.PanicsWithValue(t,
		"sim: the state of n cannot be copied: *sim_test.aliasingNode.current.owner forms a cycle with *sim_test.aliasingNode; store an index, key or clone instead, or tag the field `sim:\"-\"` if it is immutable",
		func() { sim.Search(t.Context(), w, sim.Options{}) })
}

// An outbox has a bug: it treats an empty, non-nil queue as non-empty.
type outbox struct{ queue []string }

func (o *outbox) Handle(c *sim.Context, msg any) {
	switch {
	case msg == "drain":
		o.queue = []string{}
	case msg == "look" && o.queue != nil:
		c.Fail("frozen", "the outbox is blocked on an empty queue")
	}
}

func TestNilAndEmptySlicesAreDistinctStates(t *testing.T) {
	newInputThread := func(msg string) []sim.Step {
		return []sim.Step{{Name: msg, Do: func(r *sim.Run) bool { return r.SendInput("n", msg) }}}
	}
	w := sim.World{Members: []sim.Member{{Name: "n", Node: &outbox{}}}, Scenario: [][]sim.Step{newInputThread("look"), newInputThread("drain")}}
	assert.Equal(t, sim.VerdictFailed, sim.Search(t.Context(), w, sim.Options{}).Verdict)
}

// A doubleAppendNode appends twice to one slice. The results alias if the slice has unused capacity.
type doubleAppendNode struct{ base []int }

func (f *doubleAppendNode) Handle(c *sim.Context, msg any) {
	if msg != "poke" {
		f.base = append(make([]int, 0, 4), 1)
	} else if a, b := append(f.base, 2), append(f.base, 3); a[1] == b[1] { //nolint:gocritic //nolint:gocritic // The aliasing is the bug under test.
		c.Fail("forked", "one append overwrote another")
	}
}

func TestCopiedSliceRetainsUnusedCapacity(t *testing.T) {
	w := newSingleNodeWorld(nil)
	w.Members[0].Node = &doubleAppendNode{}
	assert.Equal(t, sim.VerdictFailed, sim.Search(t.Context(), w, sim.Options{}).Verdict)
}

// A countdown takes one action per step until remaining is 0.
type countdown struct{ remaining int }

func (n *countdown) Actions() []sim.Action { return make([]sim.Action, min(n.remaining, 1)) }

func (n *countdown) Handle(_ *sim.Context, msg any) {
	if _, isAction := msg.(sim.Action); isAction {
		n.remaining--
	} else if msg == "poke" {
		n.remaining = 3
	}
}

func TestStateCountIsIndependentOfSetupLength(t *testing.T) {
	for _, moves := range []int{1, 511, 512, 513, 5000} {
		w := newSingleNodeWorld(nil)
		w.Members[0].Node, w.Setup = &countdown{moves}, (*sim.Run).RunUntilIdle
		result := sim.Search(t.Context(), w, sim.Options{})
		assert.Equal(t, []any{sim.VerdictPassed, 5}, []any{result.Verdict, result.States}, moves)
	}
}

func TestActionsIsNotCalledBeforeStart(t *testing.T) {
	r := sim.NewRun(sim.World{Members: []sim.Member{{Name: "n", Node: &aliasingNode{}}}}, nil)
	require.True(t, r.Crash("n") && r.Start("n", nil))
	assert.Nil(t, r.Failure())
}

type mapIteratingNode struct{ formatSteps map[string]bool }

func (n *mapIteratingNode) Handle(c *sim.Context, msg any) {
	for name := range n.formatSteps {
		if msg == "poke" {
			c.Mark(name)
		}
	}
}

func TestMapOrderDependenceIsReported(t *testing.T) {
	scenarioWorld := newSingleNodeWorld(nil)
	scenarioWorld.Members[0].Node = &mapIteratingNode{map[string]bool{"a": true, "b": true}}
	setupWorld := sim.World{Members: scenarioWorld.Members, Setup: func(r *sim.Run) { r.SendInput("n", "poke") }}
	for _, w := range []sim.World{scenarioWorld, setupWorld} {
		detectedCount := 0
		for range 100 {
			if failure := sim.Search(t.Context(), w, sim.Options{}).Failure; failure != nil && failure.Invariant == sim.Nondeterministic {
				detectedCount++
			}
		}
		assert.Greater(t, detectedCount, 90) // Detection fails in about one search in several thousand.
	}
}

func TestShrinkRetainsInputsOfTeardownFailure(t *testing.T) {
	w := newSingleNodeWorld(func(*sim.Context, any) {})
	w.Teardown = func(r *sim.Run) { r.Fail("poked-twice", "expected 2 inputs") }
	assert.Equal(t, []string{"poke[]"}, formatSteps(sim.Shrink(t.Context(), w, sim.Search(t.Context(), w, sim.Options{}).Failure).Steps))
}

func TestCycleRunsTeardown(t *testing.T) {
	result := sim.Search(t.Context(), newSingleNodeWorld(func(c *sim.Context, msg any) {
		if msg != (sim.Start{}) {
			c.After("the retry", time.Second)
		}
	}), sim.Options{})
	require.Equal(t, sim.VerdictFailed, result.Verdict)
	assert.Equal(t, sim.Livelock, result.Failure.Invariant)
}

func TestCompleteRequiresEveryStepAndFault(t *testing.T) {
	w := newSingleNodeWorld(func(*sim.Context, any) {})
	assert.True(t, sim.Search(t.Context(), w, sim.Options{}).Complete)
	w.Setup = func(r *sim.Run) { r.Arm("n", "never-asked", sim.May) }
	assert.False(t, sim.Search(t.Context(), w, sim.Options{}).Complete)
	assert.False(t, sim.Search(t.Context(), newSingleNodeWorld(func(c *sim.Context, _ any) { c.Decline() }), sim.Options{}).Complete)
}

// A growingNode increases the size of its state on every step, so states never repeat.
type growingNode struct{ data []byte }

func (h *growingNode) Actions() []sim.Action { return []sim.Action{{Name: "hoards"}} }

func (h *growingNode) Handle(*sim.Context, any) { h.data = append(h.data, make([]byte, 100)...) }

func TestMaxMemoryStopsSearch(t *testing.T) {
	result := sim.Search(t.Context(), sim.World{Members: []sim.Member{{Name: "h", Node: &growingNode{}}}}, sim.Options{MaxMemory: 100 << 20})
	assert.Equal(t, sim.VerdictInconclusive, result.Verdict)
	assert.Equal(t, "the budget of 100 MiB of memory ran out", result.Reason)
}
