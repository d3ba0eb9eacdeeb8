package sim

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/agentsim/agentsim/clocks"
	"github.com/agentsim/agentsim/internal/deepcopy"
)

// A state is a snapshot of a world. With a cache, nodes and queues are interned and immutable, so a copy of
// a state copies only pointers.
type state struct {
	nodes  []*nodeState // members, then monitors
	queues []*queue     // indexed by link
	timers clocks.Queue[memberKey]
	faults []armedFault
	flags
}

type flags struct {
	running                  bitset // members
	open, held, disconnected bitset // links
	nonEmpty                 bitset // links with a non-empty queue
	inputProgress            uint64 // one byte per scenario thread: the number of executed steps
	elapsed                  int64
}

type nodeState struct {
	hash              uint64
	node              Node
	actions           []Action
	boxedActions      []any // actions converted to messages; initialized lazily
	hasOptionalAction bool  // at least one action has Rare or Fault set
	down              bool  // the member has not started or has exited, and has no actions
}

// A memberKey identifies a timer or fault of one member.
type memberKey struct {
	member int
	name   string
}

type armedFault struct {
	memberKey
	arming Arming
}

func (s *state) copyFrom(from *state) {
	s.nodes, s.queues = copyPointers(s.nodes, from.nodes), copyPointers(s.queues, from.queues)
	if len(s.timers)+len(from.timers)+len(s.faults)+len(from.faults) > 0 {
		s.timers = append(s.timers[:0], from.timers...)
		s.faults = append(s.faults[:0], from.faults...)
	}
	s.flags = from.flags
}

// copyPointers copies source to destination. For short slices, a loop is faster than the built-in copy.
func copyPointers[T any](destination, source []*T) []*T {
	if len(destination) != len(source) {
		return slices.Clone(source)
	}
	for i := range destination { //nolint:staticcheck // See above.
		destination[i] = source[i]
	}
	return destination
}

func (s *state) computeFingerprint() uint64 {
	h := deepcopy.Mix(uint64(s.running), uint64(s.open))
	h = deepcopy.Mix(h, deepcopy.Mix(uint64(s.held), uint64(s.disconnected)))
	h = deepcopy.Mix(h, deepcopy.Mix(s.inputProgress, uint64(s.elapsed)))
	// Summing, unlike chained mixing, lets the CPU compute the terms in parallel.
	for _, n := range s.nodes {
		h += n.hash // n.hash already includes the node's index
	}
	for i, q := range s.queues {
		h += bits.RotateLeft64(q.hash, i)
	}
	for _, t := range s.timers {
		h += deepcopy.Mix(t.Key.hash(), uint64(t.Remaining))
	}
	for _, f := range s.faults {
		h += deepcopy.Mix(^f.hash(), uint64(f.arming))
	}
	return h | 1
}

func (t memberKey) hash() uint64 { return deepcopy.MixString(uint64(t.member), t.name) }

func (f *flags) getThreadProgress(thread int) int { return int(uint8(f.inputProgress >> (8 * thread))) }

type bitset uint64

func (b bitset) has(i int) bool { return b>>i&1 != 0 }
func (b *bitset) add(i int)     { *b |= 1 << i }
func (b *bitset) remove(i int)  { *b &^= 1 << i }

func (b bitset) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for b != 0 && yield(bits.TrailingZeros64(uint64(b))) {
			b &= b - 1
		}
	}
}
