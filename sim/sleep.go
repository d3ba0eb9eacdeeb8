package sim

// Sleep sets (Godefroid, 1996) skip transitions, never states. If moves a and b access different nodes, then
// a·b and b·a reach the same state; once all successors of a have been explored, a can be skipped after b.
// Steps that a monitor observes access that monitor, and so are never reordered.
//
// All successors of a are fully explored only if the search has found no cycle, so the first cycle disables
// the reduction.

// A footprint is the set of nodes that a move accessed. All monitors share the last bit.
type footprint uint64

// globalFootprint is the footprint of a move that changes processes, links, faults or time.
const globalFootprint = ^footprint(0)

func (r *Run) recordAccess(index int) { r.accessed |= 1 << min(index, MaxMembers) }

type sleepEntry struct {
	move
	footprint
}

// isInSleepSet reports whether m is in the inherited sleep set of f, and so reaches only explored states.
func (s *search) isInSleepSet(f *frame, m move) bool {
	for i := 0; i < f.inheritedCount && s.useSleepSets; i++ {
		if f.sleepSet[i].move == m {
			return true
		}
	}
	return false
}

// inheritSleepSet initializes the sleep set of f with the entries of parent that are independent of accessed.
func (f *frame) inheritSleepSet(parent *frame, accessed footprint) {
	f.sleepSet = f.sleepSet[:0]
	for _, s := range parent.sleepSet {
		if s.footprint&accessed == 0 {
			f.sleepSet = append(f.sleepSet, s)
		}
	}
	f.inheritedCount = len(f.sleepSet)
}
