// Package replay makes a host that cannot be copied searchable.
//
// The state of a [Node] is a position in a [Trie] of input histories. Each edge holds one input, and the outputs that
// followed. A known edge costs a lookup. A new edge is applied to the live instance if that is at its parent, and
// otherwise to a new instance that first replays the path. The agent and the checker remain ordinary nodes, so their
// states still merge.
package replay

import (
	"time"

	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/sim"
)

// A Node is a [sim.Node] that behaves as the host of its trie.
type Node struct {
	trie     *Trie `sim:"-"`
	position int
	// timeout is how far the host's clock may advance when nothing else is enabled.
	timeout, remaining time.Duration
	isPaused           bool
	lastElapsed        time.Duration
}

// NewNode returns a node at the root of trie. When nothing else is enabled, a search may advance the host's clock
// by timeout.
func NewNode(trie *Trie, timeout time.Duration) *Node { return &Node{trie: trie, timeout: timeout} }

// Messages for an explicit wait.
type (
	// Advance advances the host's clock until its next output, by at most Limit. The clock then stands still until
	// [Resume].
	Advance struct{ Limit time.Duration }
	// Resume ends an [Advance].
	Resume struct{}
)

// clockTimer stands for whichever timer of the host is next.
const clockTimer sim.Timer = "its next timer"

// LastElapsed returns the time by which the latest [Advance] moved the clock.
func (n *Node) LastElapsed() time.Duration { return n.lastElapsed }

// Handle implements [sim.Node].
func (n *Node) Handle(c *sim.Context, msg any) {
	switch msg.(type) {
	case sim.Heal, sim.Up:
	case Advance:
		c.Cancel(clockTimer)
		n.isPaused, n.lastElapsed = true, n.followEdge(c, n.trie.getEdge(n.position, msg))
	case Resume:
		n.isPaused, n.lastElapsed = false, 0
	case sim.Timer:
		// If no timer has any visible effect, the node stays in its state, and so does the search.
		e := n.trie.getEdge(n.position, Advance{Limit: n.remaining})
		if len(e.outputs) > 0 {
			n.remaining -= n.followEdge(c, e)
			n.armTimer(c)
		}
	default:
		n.followEdge(c, n.trie.getEdge(n.position, msg))
		n.remaining = n.timeout
		n.armTimer(c)
	}
}

func (n *Node) armTimer(c *sim.Context) {
	if n.remaining > 0 && !n.isPaused {
		c.After(clockTimer, n.remaining)
	}
}

// followEdge performs the outputs of e, and returns the time that passed before them.
func (n *Node) followEdge(c *sim.Context, e *edge) time.Duration {
	n.position = e.position
	if e.elapsed > 0 {
		c.Note(blackbox.TimeElapsed(e.elapsed))
	}
	for _, o := range e.outputs {
		switch o.kind {
		case outputReport:
			c.Note(o.value)
		case outputLaunch:
			c.Spawn(n.trie.agent.Name, o.value)
		case outputMessage:
			if o.value != nil {
				c.Send(n.trie.agent.Name, o.value)
			}
		case outputKill:
			c.Kill(n.trie.agent.Name)
		case outputExit:
			c.Exit(0)
		case outputPanic:
			c.Fail(sim.Panic, "%s", o.value)
		}
	}
	return e.elapsed
}
