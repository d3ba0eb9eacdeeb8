package sim

import (
	"slices"
)

// A visitedSet holds the states that a search has reached, in about 16 bytes each.
//
// In a single large table, every lookup is a CPU cache miss. After shardingThreshold states, the set is therefore
// sharded by the state of the node with the most distinct states. Most steps do not modify that node, and so
// access the same small shard as the previous step.
type visitedSet struct {
	count int
	// Before sharding, unsharded holds all states, and history holds each fingerprint followed by its node hashes.
	unsharded fingerprintSet
	history   []uint64

	shards         []fingerprintSet
	shardNodeIndex int                // index of the node whose hash selects the shard
	slab           []uint64           // backing memory for the slots of the shards
	freeLists      map[int][][]uint64 // released slot arrays, by length
}

const (
	shardingThreshold = 1 << 13
	shardCount        = 1 << 16
	slabSize          = 1 << 20
)

// add inserts fingerprint, which identifies the state of r, and reports whether the state is new.
func (v *visitedSet) add(r *Run, fingerprint uint64) bool {
	s := &v.unsharded
	if v.shards != nil {
		s = &v.shards[r.nodes[v.shardNodeIndex].hash%shardCount]
	}
	if !v.insert(s, fingerprint) {
		return false
	}
	v.count++
	if v.shards == nil {
		v.history = append(v.history, fingerprint)
		for _, n := range r.nodes {
			v.history = append(v.history, n.hash)
		}
		if v.count == shardingThreshold {
			v.splitIntoShards(r)
		}
	}
	return true
}

func (v *visitedSet) splitIntoShards(r *Run) {
	v.shards, v.freeLists, v.shardNodeIndex = make([]fingerprintSet, shardCount), map[int][][]uint64{}, r.cache.findNodeWithMostStates(len(r.nodes))
	for state := range slices.Chunk(v.history, 1+len(r.nodes)) {
		v.insert(&v.shards[state[1+v.shardNodeIndex]%shardCount], state[0])
	}
	v.unsharded, v.history = fingerprintSet{}, nil
}

// A fingerprintSet is an open-addressing hash set of non-zero fingerprints.
type fingerprintSet struct {
	slots         []uint64
	freeSlotCount int
}

func (v *visitedSet) insert(s *fingerprintSet, fingerprint uint64) bool {
	if s.freeSlotCount == 0 {
		v.grow(s)
	}
	slot := s.findSlot(fingerprint)
	if *slot != 0 {
		return false
	}
	*slot = fingerprint
	s.freeSlotCount--
	return true
}

func (s *fingerprintSet) findSlot(fingerprint uint64) *uint64 {
	mask := uint64(len(s.slots) - 1)
	for i := fingerprint >> 1 & mask; ; i = (i + 1) & mask {
		if slot := &s.slots[i]; *slot == fingerprint || *slot == 0 {
			return slot
		}
	}
}

// grow doubles the capacity of s, which keeps the load factor below 3/4.
func (v *visitedSet) grow(s *fingerprintSet) {
	old := s.slots
	s.slots = v.allocateSlots(max(2*len(old), 64))
	s.freeSlotCount = (len(s.slots) - len(old)) / 4 * 3
	for _, fingerprint := range old {
		if fingerprint != 0 {
			*s.findSlot(fingerprint) = fingerprint
		}
	}
	if v.shards != nil && old != nil && len(old) < slabSize/8 {
		v.freeLists[len(old)] = append(v.freeLists[len(old)], old)
	}
}

// allocateSlots returns size zeroed slots. Small arrays come from a slab, to reduce garbage collection.
func (v *visitedSet) allocateSlots(size int) (slots []uint64) {
	if v.shards == nil || size >= slabSize/8 {
		return make([]uint64, size)
	}
	if spare := v.freeLists[size]; len(spare) > 0 {
		slots, v.freeLists[size] = spare[len(spare)-1], spare[:len(spare)-1]
		clear(slots)
		return slots
	}
	if len(v.slab) < size {
		v.slab = make([]uint64, min(32*v.count, slabSize))
	}
	slots, v.slab = v.slab[:size], v.slab[size:]
	return slots
}
