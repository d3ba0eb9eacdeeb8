// Package deepcopy copies and fingerprints Go values, unexported fields included.
//
// Each type is compiled once into a plan that operates on raw memory, because a search copies and hashes
// millions of values.
package deepcopy

import (
	"math/bits"
	"reflect"
	"sync/atomic"
	"unsafe"
)

// Frozen marks the embedding struct as immutable: copies share pointers to the struct, and its fingerprint
// is cached.
type Frozen struct {
	owner unsafe.Pointer // address of the struct that hash was computed for; differs in a copy
	hash  uint64         // not an atomic.Uint64, because structs that embed Frozen are copied
}

func (f *Frozen) getFingerprint(owner unsafe.Pointer, p *plan) uint64 {
	if atomic.LoadPointer(&f.owner) != owner {
		atomic.StoreUint64(&f.hash, p.hash(1, owner, nil))
		atomic.StorePointer(&f.owner, owner)
	}
	return atomic.LoadUint64(&f.hash)
}

var interfacePlan = getTypePlan(reflect.TypeFor[any]())

// A Copier copies and fingerprints mutable values. The zero Copier is ready to use. It is not safe for
// concurrent use.
type Copier struct{ references referenceSet }

// Clone returns a copy of v that shares no mutable memory with v. Pointers and maps that alias each other in
// v also do so in the copy.
func (c *Copier) Clone(v any) any {
	c.references.reset()
	interfacePlan.deepenCopy(unsafe.Pointer(&v), &c.references)
	return v
}

// HasUnorderedMap reports whether the last cloned value contains a map with more than one entry.
func (c *Copier) HasUnorderedMap() bool { return c.references.hasUnorderedMap }

// Hash is like the function [Hash], but the result also depends on which pointers and maps in v are aliases.
func (c *Copier) Hash(v any) uint64 {
	c.references.reset()
	return hashInterface(1, v, &c.references) + c.references.hashAliasing()
}

// Hash returns a fingerprint of v and its type.
func Hash(v any) uint64 { return hashInterface(1, v, nil) }

func hashInterface(h uint64, v any, visited *referenceSet) uint64 {
	if v == nil {
		return Mix(h, 0)
	}
	p, data := getValuePlan(v), unpackInterface(&v).data
	h = Mix(h, p.id)
	switch {
	case p.hashPointer != nil:
		return p.hashPointer(h, data, visited)
	case p.inline:
		word := data
		return p.hash(h, unsafe.Pointer(&word), visited)
	}
	return p.hash(h, data, visited)
}

// Mix combines the fingerprint h with a 64-bit word.
func Mix(h, word uint64) uint64 {
	hi, lo := bits.Mul64(h^0xa0761d6478bd642f, word^0xe7037ed1a0b428db)
	return hi ^ lo
}

// MixString combines the fingerprint h with the bytes of s.
func MixString(h uint64, s string) uint64 {
	for ; len(s) >= 8; s = s[8:] {
		h = Mix(h, uint64(s[0])|uint64(s[1])<<8|uint64(s[2])<<16|uint64(s[3])<<24|
			uint64(s[4])<<32|uint64(s[5])<<40|uint64(s[6])<<48|uint64(s[7])<<56)
	}
	tail := uint64(len(s))
	for i := range len(s) {
		tail = tail<<8 | uint64(s[i])
	}
	return Mix(h, tail)
}
