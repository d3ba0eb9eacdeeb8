package replay

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/sim"
)

// A Trie holds the input histories of one host, with the outputs of each. It is not safe for concurrent use.
type Trie struct {
	agent    *world.Agent
	edges    []*edge // by position; the root's is a placeholder
	children map[edgeKey]*edge

	newInstance      func() *instance
	instance         *instance
	instancePosition int
	remainingStarts  int
	abort            func(error)
	isAborted        bool
}

type edgeKey struct {
	parent    int
	inputHash uint64
}

// An edge is one input, and what the host did until it was idle again.
type edge struct {
	parent, position int
	input            any
	encodedInput     string // the lines of a burst, with the trie's identifiers
	elapsed          time.Duration
	outputs          []output
}

// An output is one thing that the host did. Its text is what a replay must repeat, apart from random identifiers.
type output struct {
	kind  outputKind
	text  string
	value any
}

type outputKind uint8

const (
	outputReport outputKind = iota
	outputLaunch
	outputMessage
	outputKill
	outputExit
	outputPanic
)

// The reasons why a search of a host is incomplete.
var (
	ErrNondeterministic = errors.New("the host is nondeterministic")
	ErrUnsupported      = errors.New("the search cannot model this host")
	ErrBudget           = errors.New("the search reached its limit of host starts")
)

// NewTrie returns an empty trie for a host of agent.
func NewTrie(agent *world.Agent) *Trie {
	return &Trie{agent: agent, edges: []*edge{{}}, children: map[edgeKey]*edge{}}
}

// Open prepares t for one search, which may start host maxStarts times. If the search cannot be completed, t calls
// abort, and the search's result is invalid. The caller must call [Trie.Close].
func (t *Trie) Open(host HostFunc, bubble Bubble, maxStarts int, abort func(error)) {
	t.newInstance = func() *instance { return startInstance(host, bubble, t.agent) }
	t.remainingStarts, t.abort, t.isAborted = maxStarts, abort, false
}

// Close ends the live instance, if there is one.
func (t *Trie) Close() {
	if t.instance != nil {
		t.instance.close()
		t.instance = nil
	}
}

// maxReplayAttempts is how often a path is replayed before the host counts as nondeterministic.
const maxReplayAttempts = 3

// getEdge returns the edge for input at the position parent. After an abort it returns an edge with no effect.
func (t *Trie) getEdge(parent int, input any) *edge {
	key := edgeKey{parent: parent, inputHash: sim.Fingerprint(input)}
	if e := t.children[key]; e != nil {
		return e
	}
	for attempt := 1; !t.isAborted; attempt++ {
		e := &edge{parent: parent, position: len(t.edges), input: input}
		err := t.applyEdge(e)
		if err == nil {
			t.edges, t.children[key], t.instancePosition = append(t.edges, e), e, e.position
			return e
		}
		t.Close()
		if !errors.Is(err, ErrNondeterministic) || attempt == maxReplayAttempts {
			t.isAborted = true
			t.abort(err)
		}
	}
	return &edge{position: parent}
}

// applyEdge fills the outputs of e, from an instance that it first brings to e's parent.
func (t *Trie) applyEdge(e *edge) error {
	var path []*edge
	position := e.parent
	for ; position != 0 && (t.instance == nil || position != t.instancePosition); position = t.edges[position].parent {
		path = append(path, t.edges[position])
	}
	if position == 0 {
		t.Close()
		if t.remainingStarts == 0 {
			return fmt.Errorf("%w; the Deep option removes it", ErrBudget)
		}
		t.remainingStarts--
		t.instance = t.newInstance()
	}
	slices.Reverse(path)
	return t.instance.extend(path, e)
}
