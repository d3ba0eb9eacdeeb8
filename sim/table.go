package sim

// A table maps fingerprints to values by open addressing. The keys need no further hashing, which makes it
// several times faster than a map.
type table[V any] struct {
	slots []slot[V]
	count int
}

type slot[V any] struct {
	key   uint64
	value *V
}

func (t *table[V]) findSlot(key uint64) *slot[V] {
	mask := uint64(len(t.slots) - 1)
	for i := key & mask; ; i = (i + 1) & mask {
		if s := &t.slots[i]; s.key == key || s.value == nil {
			return s
		}
	}
}

func (t *table[V]) get(key uint64) *V {
	if t.slots == nil {
		return nil
	}
	return t.findSlot(key).value
}

func (t *table[V]) put(key uint64, value *V) *V {
	t.count++
	if t.count*2 > len(t.slots) {
		old := t.slots
		t.slots = make([]slot[V], max(2*len(old), 256))
		for _, s := range old {
			if s.value != nil {
				*t.findSlot(s.key) = s
			}
		}
	}
	*t.findSlot(key) = slot[V]{key: key, value: value}
	return value
}
