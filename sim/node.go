package sim

import (
	"time"

	"github.com/agentsim/agentsim/internal/deepcopy"
)

// A Node is a state machine: a pointer to a struct that holds all of its state.
//
// Handle must be deterministic. It must not use goroutines, real time, I/O or random numbers, depend on map
// iteration order, or modify a message that has been sent or received.
//
// A search copies and fingerprints the struct by reflection, including unexported fields. The state must
// therefore contain no functions, channels or cycles, no pointers to fields or slice elements, and no slices
// that overlap, including their unused capacity; a search that detects a violation panics with the field's
// name. A copied slice keeps up to four elements of unused capacity, which does not affect the fingerprint.
// Errors and time zones are not copied, so they can be compared with package-level variables; any other
// pointer that is compared with such a variable must point to a [Frozen] struct.
//
// A field tagged `sim:"-"` is shared between copies and excluded from the fingerprint. It must not affect
// the node's behavior, unless it is derived from the other fields.
type Node interface {
	Handle(c *Context, msg any)
}

// An Actor is a node that can also take steps without receiving input.
type Actor interface {
	Node
	// Actions returns the enabled actions, with the default first. It must not modify the node, and is
	// called only after [Start].
	Actions() []Action
}

// A Durable node retains state across an exit. Any other node restarts from its initial state.
type Durable interface {
	Node
	// Crash returns a new node that contains only the receiver's configuration and disk.
	Crash() Node
}

// Frozen marks the embedding struct as immutable once shared. Pointers to the struct are not deep-copied, and
// its fingerprint is computed once. To modify such a struct, copy it.
type Frozen = deepcopy.Frozen

// Clone returns a copy of node, as a search makes one.
func Clone(node Node) Node { return new(deepcopy.Copier).Clone(node).(Node) }

// Fingerprint returns the hash by which a search identifies a state or a message.
func Fingerprint(value any) uint64 { return deepcopy.Hash(value) }

// An Action is a step that a node can take without input. The node receives the selected Action as a message.
type Action struct {
	// Name is the verb phrase that follows the node's name in a step name, such as "opens the turn". Saved
	// scenarios refer to Name, so it must not contain ids.
	Name string
	// Subject is node-defined data, such as the id of the thread that the action applies to.
	Subject string
	// Rare marks a valid but uncommon action. Searches explore rare actions; [Run.RunUntilIdle] never executes
	// them, and they do not prevent timers from firing.
	Rare bool
	// Fault marks an action that is enabled only while the fault called Name is armed.
	Fault bool
}

func (a *Action) isDefault() bool { return !a.Rare && !a.Fault }

// Messages sent by the simulator. [Context.From] returns the peer that a message refers to.
type (
	// Start is the first message of each instance of a node. Args is the argument of [Context.Spawn].
	Start struct{ Args any }
	// Up reports that the link to a peer has connected. It is not sent for pipes.
	Up struct{}
	// Down reports that a peer has exited or its link was disconnected. It arrives after all messages that
	// the peer sent before exiting. For a child process, it is EOF on standard input.
	Down struct{ Code int }
	// Timer reports that the named timer has expired.
	Timer string
	// Heal instructs a node to release any withheld output and to stop injecting faults.
	Heal struct{}
)

// Killed is the exit code of a node that was killed.
const Killed = 137

// Faults that the simulation can inject into any node.
const (
	// ResistKill makes a process survive a kill, so that its parent receives no [Down].
	ResistKill = "resist-kill"
	// Slow allows one of the node's timers to fire while other steps are still enabled.
	Slow = "slow"
)

// Env supplies the nondeterministic inputs that a node queries during a step.
type Env interface {
	// Fault reports whether the named fault is injected at this call.
	Fault(name string) bool
	// Choose returns the index of one of options. Index 0 is the default.
	Choose(options ...string) int
	// Elapsed returns the virtual time advanced by [Run.Wait]. It is constant during a search, even when a
	// timer fires, so that states can repeat. Time-dependent behavior must use a timer.
	Elapsed() time.Duration
}
