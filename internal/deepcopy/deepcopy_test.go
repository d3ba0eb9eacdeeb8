package deepcopy

import (
	"fmt"
	"io"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type leaf struct {
	Frozen
	text string
}

type allKinds struct {
	flag    bool
	small   int8
	number  int
	float   float64
	text    string
	bytes   []byte
	strings []string
	array   [2]struct{ n, m int16 }
	mapping map[string][]int
	next    *allKinds
	boxed   any
	shared  *leaf
	ignored func() `sim:"-"`
}

func newAllKinds() *allKinds {
	return &allKinds{
		text: "a text of some length", bytes: []byte{1}, strings: []string{"ab", "c"}, mapping: map[string][]int{"k": {1}, "l": {2}},
		next: &allKinds{strings: []string{"x"}}, boxed: []int{1}, shared: &leaf{text: "old"}, ignored: func() {},
	}
}

var mutations = map[string]func(*allKinds){
	"flag":   func(e *allKinds) { e.flag = true },
	"small":  func(e *allKinds) { e.small++ },
	"number": func(e *allKinds) { e.number += 1 << 40 },
	"real":   func(e *allKinds) { e.float = 0.5 },
	"text":   func(e *allKinds) { e.text = "a text of some lengtH" },
	"bytes":  func(e *allKinds) { e.bytes[0]++ },
	"words":  func(e *allKinds) { e.strings[0], e.strings[1] = "a", "bc" },
	"array":  func(e *allKinds) { e.array[1].m++ },
	"table":  func(e *allKinds) { e.mapping["k"][0], e.mapping["l"][0] = 2, 1 },
	"next":   func(e *allKinds) { e.next.strings[0] = "y" },
	"boxed":  func(e *allKinds) { e.boxed.([]int)[0]++ },
	"shared": func(e *allKinds) {
		changed := *e.shared // copies the cached fingerprint too
		changed.text, e.shared = "new", &changed
	},
}

func TestHashAndCloneCoverEveryField(t *testing.T) {
	assert.Len(t, mutations, reflect.TypeFor[allKinds]().NumField()-1)
	original := newAllKinds()
	expected := Hash(original)
	for field, mutate := range mutations {
		copied := cloneValue(original)
		assert.Equal(t, expected, Hash(copied), field)
		mutate(copied)
		assert.NotEqual(t, expected, Hash(copied), field)
		assert.Equal(t, expected, Hash(original), "changing the copy's %s changed the original", field)
	}
	assert.Equal(t, expected, Hash(newAllKinds()))
}

func TestFrozenValuesAreShared(t *testing.T) {
	original := newAllKinds()
	assert.Same(t, original.shared, cloneValue(original).shared)
}

func TestAppendToCloneDoesNotModifyOriginal(t *testing.T) {
	original := &allKinds{strings: make([]string, 0, 4)}
	first, second := cloneValue(original), cloneValue(original)
	first.strings, second.strings = append(first.strings, "a"), append(second.strings, "b")
	assert.Equal(t, []string{"a"}, first.strings)
	assert.Equal(t, []string{"b"}, second.strings)
}

func TestHashDistinguishesTypes(t *testing.T) {
	type firstType struct{}
	type secondType struct{}
	type wrapped struct{ p *int }
	n, m := 1, 2
	assert.NotEqual(t, Hash(firstType{}), Hash(secondType{}))
	assert.NotEqual(t, Hash(wrapped{&n}), Hash(wrapped{&m}))
	assert.NotEqual(t, Hash([]int(nil)), Hash([]int{}))
}

func TestHashPanicsOnFunction(t *testing.T) {
	assert.PanicsWithValue(t, "type func() is not supported in a node's state or a message; tag the field `sim:\"-\"` if it is immutable",
		func() { Hash(struct{ f func() }{}) })
}

func TestClonePreservesAliasing(t *testing.T) {
	for _, n := range []int{1, 100} {
		var v struct {
			first, second []*int
			maps          [2]map[int]int
		}
		for range n {
			v.first = append(v.first, new(int))
		}
		v.second, v.maps[0] = slices.Clone(v.first), map[int]int{}
		v.maps[1] = v.maps[0]
		require.NoError(t, Vet(&v))
		copied := cloneValue(&v)
		*copied.first[n-1], copied.maps[0][1] = 7, 7
		assert.Equal(t, [4]int{7, 7, 0, 0}, [4]int{*copied.second[n-1], copied.maps[1][1], *v.second[n-1], v.maps[1][1]})
	}
}

func TestVetDetectsPointerIntoSlice(t *testing.T) {
	type list struct {
		items   []int
		current *int
	}
	v := &list{items: []int{1, 2}}
	v.current = &v.items[1]
	assert.EqualError(t, Vet(v), "*deepcopy.list.current points into *deepcopy.list.items")
}

func TestVetDetectsOverlappingSlices(t *testing.T) {
	type slicePair struct{ head, tail []int }
	all := []int{1, 2, 3}
	for _, v := range []slicePair{{all, all}, {all, all[1:]}, {all[:1], all[1:]}, {all[:0], all}} {
		require.EqualError(t, Vet(&v), "*deepcopy.slicePair.tail shares memory with *deepcopy.slicePair.head")
	}
	assert.NoError(t, Vet(&slicePair{slices.Clip(all[:1]), all[1:]}))
}

func cloneValue[T any](v T) T {
	copied, _ := new(Copier).Clone(v).(T)
	return copied
}

func TestClonePreservesErrorsTimesAndPointerKeys(t *testing.T) {
	type state struct {
		err       error
		timestamp time.Time
		jobs      []*int
		done      map[*int]bool
	}
	job := new(int)
	original := &state{fmt.Errorf("reading: %w", io.EOF), time.Unix(1, 0), []*int{job}, map[*int]bool{job: true}}
	require.NoError(t, Vet(original))
	copied := cloneValue(original)
	require.ErrorIs(t, copied.err, io.EOF)
	assert.Same(t, time.Local, copied.timestamp.Location())
	assert.True(t, copied.done[copied.jobs[0]])
	assert.NotSame(t, job, copied.jobs[0])
	assert.Equal(t, Hash(original), Hash(copied))
}

func TestHashDependsOnAliasing(t *testing.T) {
	type state struct {
		jobs    map[string]*int
		current *int
	}
	var c Copier
	jobs := map[string]*int{"a": new(int), "b": new(int)}
	hashes := map[uint64]bool{c.Hash(state{}): true, c.Hash(state{jobs: map[string]*int{}}): true}
	for range 50 { // covers both map iteration orders
		for _, current := range []*int{jobs["a"], jobs["b"], new(int)} {
			hashes[c.Hash(state{jobs, current})] = true
			hashes[c.Hash(c.Clone(state{jobs, current}))] = true
		}
	}
	assert.Len(t, hashes, 5)
}
