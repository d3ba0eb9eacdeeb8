package sim

import (
	"fmt"
	"slices"
	"time"

	"github.com/agentsim/agentsim/internal/deepcopy"
)

// Invariants checked by the simulator.
const (
	Panic            = "panic"            // a node panicked
	Nondeterministic = "nondeterministic" // a node produced different results for the same state and message
	Livelock         = "restless"         // the nodes never became quiescent
)

// A Failure is an invariant violation, with the steps that reproduce it after [World.Setup].
type Failure struct {
	Invariant string
	Message   string
	Steps     []Step

	isScenarioFailure bool
}

// A Run is one execution of a world. Its methods apply external inputs, and do not run the nodes until idle
// unless documented. After an invariant violation, nodes take no more steps.
type Run struct {
	state
	world                *layout
	cache                *Cache       // nil if nodes are modified in place
	initialMembers       []*nodeState // initial state of each member; set only with a cache
	cachedMovesRemaining int          // number of moves that Setup may still execute with the cache
	chooser              chooser
	observer             func(event any)
	failure              *Failure
	marks                map[string]int
	virtualTime          time.Duration

	// Scratch space for one step.
	copier            deepcopy.Copier
	hasUnorderedMap   bool // the last cloned node contains a map with more than one entry
	accessed          footprint
	context           Context
	env               stepEnv
	answers           []int64
	deliveries        []delivery
	observed, drained observations
	addObservation    func(any)
}

// NewRun starts w and runs w.Setup. If observer is not nil, it receives each event as it occurs, and each
// [Step] of a node immediately before the step's events.
func NewRun(w World, observer func(event any)) *Run { return newRun(w.buildLayout(), nil, observer) }

func newEmptyRun(w *layout, observer func(event any)) *Run {
	r := &Run{world: w, observer: observer, chooser: defaultChooser{}, marks: map[string]int{}}
	r.env.run, r.context.Env = r, &r.env
	r.addObservation = func(observation any) { r.observed = append(r.observed, observation) }
	return r
}

// maxCachedSetupMoves is the number of moves after which Setup continues without the cache. A cached move is
// checked for determinism, but copies a node, whose size grows during a long Setup.
const maxCachedSetupMoves = 512

func newRun(w *layout, cache *Cache, observer func(event any)) *Run {
	r := newEmptyRun(w, observer)
	for index := range len(w.Members) + len(w.Monitors) {
		r.nodes = append(r.nodes, r.getInitialState(index))
	}
	for range w.Links {
		r.queues = append(r.queues, &queue{})
	}
	if cache != nil {
		r.attachCache(cache)
		r.cachedMovesRemaining = maxCachedSetupMoves
	}
	for index, m := range w.Members {
		if !m.Process {
			r.running.add(index)
		}
	}
	r.connectLinks()
	for index := range r.running.all() {
		r.stepNode(index, r.newMessage("", Start{}))
	}
	r.flushDeliveries()
	if w.Setup != nil {
		w.Setup(r)
	}
	r.cachedMovesRemaining = 0
	if r.cache != cache {
		r.attachCache(cache)
	}
	return r
}

// Failure returns the first invariant violation, or nil.
func (r *Run) Failure() *Failure { return r.failure }

// Fail reports that an expectation of the scenario was not met. [Shrink] retains every scenario step of such
// a failure, unlike a failure reported by a node or monitor.
func (r *Run) Fail(invariant, format string, args ...any) {
	if r.failure == nil {
		r.recordFailure(invariant, format, args...)
		r.failure.isScenarioFailure = true
	}
}

func (r *Run) recordFailure(invariant, format string, args ...any) {
	if r.failure == nil {
		r.failure = &Failure{Invariant: invariant, Message: fmt.Sprintf(format, args...)}
	}
}

// Mark increments the named coverage counter.
func (r *Run) Mark(name string) { r.marks[name]++ }

// Marks returns the coverage counters by name.
func (r *Run) Marks() map[string]int { return r.marks }

// VirtualTime returns the total virtual time that has elapsed.
func (r *Run) VirtualTime() time.Duration { return r.virtualTime }

// Node returns the current state of the named member. The caller must not modify it.
func (r *Run) Node(name string) Node { return r.nodes[r.world.findMember(name)].node }

// Monitor returns the current state of the monitor at index. The caller must not modify it.
func (r *Run) Monitor(index int) Node { return r.nodes[len(r.world.Members)+index].node }

// IsRunning reports whether the named member is running.
func (r *Run) IsRunning(name string) bool { return r.running.has(r.world.findMember(name)) }

// SendInput passes msg to the named member, and reports false if the member declined msg or is not running.
func (r *Run) SendInput(name string, msg any) bool {
	index := r.world.findMember(name)
	accepted := r.running.has(index) && r.stepNode(index, r.newMessage("", msg))
	r.flushDeliveries()
	return accepted
}

// Choose returns the index of one of options. It is the equivalent of [Env.Choose] for a scenario step.
func (r *Run) Choose(options ...string) int { return r.chooser.choose(options) }

// Observe passes observations directly to the monitors, bypassing [World.Translate].
func (r *Run) Observe(observed ...any) {
	r.notifyMonitors(r.newMessage("", (*observations)(&observed)))
}

// Crash terminates the named member immediately, and reports false if it was not running.
func (r *Run) Crash(name string) bool { return r.SendInput(name, crash{}) }

// Start starts a new instance of the named member with args, and reports false if it is already running.
func (r *Run) Start(name string, args any) bool {
	index := r.world.findMember(name)
	if r.running.has(index) {
		return false
	}
	r.startMember(index, r.newMessage("", Start{args}))
	r.flushDeliveries()
	return true
}

// Disconnect closes the links between members a and b, and drops their queued messages.
func (r *Run) Disconnect(a, b string) {
	links := r.world.findLinksBetween(r.world.findMember(a), r.world.findMember(b))
	for link := range links.all() {
		if r.open.has(link) || r.nonEmpty.has(link) { // the receiver has not yet received Down
			r.deliveries = append(r.deliveries, delivery{r.world.resolvedLinks[link].to, r.newMessage(r.world.Links[link].From, Down{})})
		}
	}
	r.clearQueues(links)
	r.disconnected |= links
	r.open &^= links
	r.flushDeliveries()
}

// Reconnect reverses [Run.Disconnect].
func (r *Run) Reconnect(a, b string) {
	r.disconnected &^= r.world.findLinksBetween(r.world.findMember(a), r.world.findMember(b))
	r.connectLinks()
	r.flushDeliveries()
}

// Hold pauses delivery on the link between from and to.
func (r *Run) Hold(from, to string) { r.held.add(r.world.findLink(r.world.findMember(from), to)) }

// Release reverses [Run.Hold].
func (r *Run) Release(from, to string) { r.held.remove(r.world.findLink(r.world.findMember(from), to)) }

// Deliver delivers the next message on a link, even if the link is held. It reports false if the queue is empty.
func (r *Run) Deliver(from, to string) bool {
	link := r.world.findLink(r.world.findMember(from), to)
	return r.nonEmpty.has(link) && r.applyObservedMove(move{kind: moveDelivery, index: uint8(link)})
}

// Drop discards the next message on a link. It reports false if the queue is empty or the message is a [Down].
func (r *Run) Drop(from, to string) bool {
	link := r.world.findLink(r.world.findMember(from), to)
	if !r.nonEmpty.has(link) {
		return false
	}
	_, isDown := r.queues[link].messages[0].value.(Down)
	if !isDown {
		r.popMessage(link)
	}
	return !isDown
}

// Arm enables injection of fault into the named member, in the mode arming.
func (r *Run) Arm(name, fault string, arming Arming) {
	r.Disarm(name, fault)
	r.faults = append(r.faults, armedFault{memberKey: memberKey{r.world.findMember(name), fault}, arming: arming})
}

// IsArmed reports whether fault can still be injected into the named member.
func (r *Run) IsArmed(name, fault string) bool {
	_, armed := r.getArming(memberKey{r.world.findMember(name), fault})
	return armed
}

// Disarm reverses [Run.Arm].
func (r *Run) Disarm(name, fault string) {
	disarmed := memberKey{r.world.findMember(name), fault}
	r.faults = slices.DeleteFunc(r.faults, func(f armedFault) bool { return f.memberKey == disarmed })
}

// Heal disarms every fault, reconnects and releases every link, and sends [Heal] to each running member.
func (r *Run) Heal() {
	r.faults, r.disconnected, r.held = r.faults[:0], 0, 0
	r.connectLinks()
	for index := range r.running.all() {
		r.deliveries = append(r.deliveries, delivery{index, r.newMessage("", Heal{})})
	}
	r.flushDeliveries()
}

// maxStepsUntilIdle limits the consecutive steps that the nodes may take without becoming idle.
const maxStepsUntilIdle = 10_000

// RunUntilIdle executes steps in the default order until only timers are pending.
func (r *Run) RunUntilIdle() {
	for steps := 0; r.applyDefaultMove(); steps++ {
		if steps == maxStepsUntilIdle {
			r.recordFailure(Livelock, "the nodes were not idle after %d steps", maxStepsUntilIdle)
		}
	}
}

// Wait advances virtual time by d. It runs the nodes until idle first, and after each timer that fires.
func (r *Run) Wait(d time.Duration) {
	for r.RunUntilIdle(); r.failure == nil && len(r.timers) > 0 && r.timers[0].Remaining <= d; r.RunUntilIdle() {
		d -= r.timers[0].Remaining
		r.elapsed += int64(r.timers[0].Remaining)
		r.applyObservedMove(move{kind: moveTimeout})
	}
	r.elapsed += int64(d)
	r.advanceTime(d)
}

// RunUntilQuiescent executes steps and fires timers until none is pending. The run fails if more than limit timers fire.
func (r *Run) RunUntilQuiescent(limit int) {
	firedCount := 0
	for r.RunUntilIdle(); r.failure == nil && len(r.timers) > 0; r.RunUntilIdle() {
		firedCount++
		if firedCount > limit {
			timer := r.timers[0].Key
			r.recordFailure(Livelock, "%s still has the pending timer %q after %d timeouts", r.getNodeName(timer.member), timer.name, limit)
			return
		}
		r.applyObservedMove(move{kind: moveTimeout})
	}
}

// applyDefaultMove executes the first required move, and reports false if there is none.
func (r *Run) applyDefaultMove() bool {
	var buffer [8]move
	moves := r.appendRequiredMoves(buffer[:0])
	return r.failure == nil && len(moves) > 0 && r.applyObservedMove(moves[0])
}

// applyObservedMove reports m to the observer, and executes m.
func (r *Run) applyObservedMove(m move) bool {
	r.cachedMovesRemaining--
	if r.cachedMovesRemaining == 0 {
		r.detachCache()
	}
	if r.observer != nil {
		r.observer(r.describeMove(m))
	}
	return r.applyMove(m)
}
