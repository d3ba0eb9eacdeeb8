package deepcopy

import "unsafe"

// A reference identifies a pointer or map. It includes the type, because a struct and its first field have the same address.
type reference struct{ typ, address unsafe.Pointer }

// A referenceSet records the references visited in one value, so that copies and fingerprints preserve
// aliasing. Most values have few references, for which a linear scan is faster than a map.
type referenceSet struct {
	entries         []referenceEntry
	indexes         map[reference]int // indexes of the entries after the first linearScanLimit
	hasUnorderedMap bool              // a map with more than one entry was copied
}

type referenceEntry struct {
	reference
	clone       unsafe.Pointer
	positionSum uint64 // sum of the running hash at each occurrence
	isAliased   bool
}

const linearScanLimit = 16

func (r *referenceSet) reset() { *r = referenceSet{entries: r.entries[:0]} }

func (r *referenceSet) find(ref reference) *referenceEntry {
	for i := range r.entries[:min(len(r.entries), linearScanLimit)] {
		if r.entries[i].reference == ref {
			return &r.entries[i]
		}
	}
	if i, ok := r.indexes[ref]; ok {
		return &r.entries[i]
	}
	return nil
}

func (r *referenceSet) add(ref reference, entry referenceEntry) {
	if len(r.entries) == linearScanLimit {
		r.indexes = map[reference]int{}
	}
	if r.indexes != nil {
		r.indexes[ref] = len(r.entries)
	}
	entry.reference = ref
	r.entries = append(r.entries, entry)
}

// loadClone stores the clone of ref in destination, and reports whether ref has been cloned.
func (r *referenceSet) loadClone(ref reference, destination *unsafe.Pointer) bool {
	entry := r.find(ref)
	if entry != nil {
		*destination = entry.clone
	}
	return entry != nil
}

// visit records an occurrence of ref at positionHash. r is nil inside immutable values.
func (r *referenceSet) visit(ref reference, positionHash uint64) {
	if r == nil {
		return
	}
	if entry := r.find(ref); entry != nil {
		entry.positionSum, entry.isAliased = entry.positionSum+positionHash, true
	} else {
		r.add(ref, referenceEntry{positionSum: positionHash})
	}
}

// hashAliasing returns a fingerprint of the positions that hold the same reference, independent of visit order.
func (r *referenceSet) hashAliasing() (sum uint64) {
	for _, entry := range r.entries {
		if entry.isAliased {
			sum += Mix(entry.positionSum, 1)
		}
	}
	return sum
}
