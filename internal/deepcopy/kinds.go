package deepcopy

import (
	"reflect"
	"sync"
	"time"
	"unsafe"
)

// This file compiles the plans of composite and reference types.

// A segment is a byte range of a struct or array: scalar bytes, a string, or a value with its own plan.
type segment struct {
	offset    uintptr
	byteCount int
	plan      *plan
}

func (c compiler) appendSegments(segments []segment, t reflect.Type, offset uintptr) []segment {
	switch {
	case t == frozenType:
	case t.Kind() == reflect.Struct:
		for f := range t.Fields() {
			if f.Tag.Get("sim") != "-" {
				segments = c.appendSegments(segments, f.Type, offset+f.Offset)
			}
		}
	case t.Kind() == reflect.Array:
		for i := range uintptr(t.Len()) {
			segments = c.appendSegments(segments, t.Elem(), offset+i*t.Elem().Size())
		}
	case t.Kind() == reflect.String:
		segments = append(segments, segment{offset: offset})
	case !isScalar(t):
		segments = append(segments, segment{offset: offset, plan: c.compile(t)})
	default:
		n := len(segments) - 1
		if n >= 0 && segments[n].byteCount > 0 && segments[n].offset+uintptr(segments[n].byteCount) == offset {
			segments[n].byteCount += int(t.Size())
		} else {
			segments = append(segments, segment{offset: offset, byteCount: int(t.Size())})
		}
	}
	return segments
}

func (c compiler) compileComposite(p *plan, t reflect.Type) {
	segments := c.appendSegments(nil, t, 0)
	p.hash = func(h uint64, address unsafe.Pointer, visited *referenceSet) uint64 {
		for _, segment := range segments {
			switch field := unsafe.Add(address, segment.offset); {
			case segment.plan != nil:
				h = segment.plan.hash(h, field, visited)
			case segment.byteCount > 0:
				h = mixBytes(h, field, segment.byteCount)
			default:
				h = MixString(h, *(*string)(field))
			}
		}
		return h
	}
	var referenceSegments []segment
	for _, segment := range segments {
		if segment.plan != nil && segment.plan.deepenCopy != nil {
			referenceSegments = append(referenceSegments, segment)
		}
	}
	if referenceSegments != nil {
		p.deepenCopy = func(address unsafe.Pointer, visited *referenceSet) {
			for _, segment := range referenceSegments {
				segment.plan.deepenCopy(unsafe.Add(address, segment.offset), visited)
			}
		}
	}
}

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// maxSpareCapacity limits the unused capacity of a copied slice. With none, a search would miss bugs in which
// two appends to one slice overwrite each other.
const maxSpareCapacity = 4

// The functions below set p's closures before compiling the element type, which may refer to p recursively.

func (c compiler) compileSlice(p *plan, t reflect.Type) {
	var elem *plan
	size, hasScalarElements := int(t.Elem().Size()), isScalar(t.Elem())
	hasPointerElements := t.Elem().Kind() == reflect.Pointer
	// A short slice is copied as an array, which needs one allocation and no slice header.
	var arrays [8]func() accessor
	for i := range arrays {
		arrays[i] = sync.OnceValue(func() accessor { return newAccessor(reflect.ArrayOf(i+1, t.Elem())) })
	}
	p.hash = func(h uint64, address unsafe.Pointer, visited *referenceSet) uint64 {
		s := (*sliceHeader)(address)
		if s.data == nil {
			return Mix(h, 0)
		}
		h = Mix(h, uint64(s.len)+1)
		if hasScalarElements {
			return mixBytes(h, s.data, s.len*size)
		}
		for i := range s.len {
			h = elem.hash(h, unsafe.Add(s.data, i*size), visited)
		}
		return h
	}
	p.deepenCopy = func(address unsafe.Pointer, visited *referenceSet) {
		s := (*sliceHeader)(address)
		s.cap = min(s.cap, s.len+maxSpareCapacity)
		if s.cap == 0 {
			return
		}
		switch {
		case hasPointerElements:
			s.data = unsafe.Pointer(unsafe.SliceData(append(make([]unsafe.Pointer, 0, s.cap), *(*[]unsafe.Pointer)(address)...)))
		case s.cap <= len(arrays):
			s.data = arrays[s.cap-1]().copyShallow(s.data)
		default:
			copied := reflect.MakeSlice(t, s.len, s.cap)
			reflect.Copy(copied, p.getValue(address))
			s.data = copied.UnsafePointer()
		}
		for i := 0; elem.deepenCopy != nil && i < s.len; i++ {
			elem.deepenCopy(unsafe.Add(s.data, i*size), visited)
		}
	}
	elem = c.compile(t.Elem())
}

func (c compiler) compilePointer(p *plan, t reflect.Type) {
	var elem *plan
	markerOffset, isFrozen := findFrozenOffset(t.Elem())
	p.hash = func(h uint64, address unsafe.Pointer, visited *referenceSet) uint64 {
		return p.hashPointer(h, *(*unsafe.Pointer)(address), visited)
	}
	p.hashPointer = func(h uint64, target unsafe.Pointer, visited *referenceSet) uint64 {
		switch {
		case target == nil:
			return Mix(h, 0)
		case t == locationType: // A Location is initialized lazily, so its memory changes.
			return MixString(h, (*time.Location)(target).String())
		case isFrozen:
			return Mix(h, (*Frozen)(unsafe.Add(target, markerOffset)).getFingerprint(target, elem))
		default:
			visited.visit(reference{p.typ, target}, h)
			return elem.hash(Mix(h, 1), target, visited)
		}
	}
	if !isImmutable(t) {
		p.deepenCopy = func(address unsafe.Pointer, visited *referenceSet) {
			target := (*unsafe.Pointer)(address)
			original := reference{p.typ, *target}
			if *target == nil || visited.loadClone(original, target) {
				return
			}
			*target = elem.copyShallow(*target)
			visited.add(original, referenceEntry{clone: *target})
			if elem.deepenCopy != nil {
				elem.deepenCopy(*target, visited)
			}
		}
	}
	elem = c.compile(t.Elem())
}

// isImmutable reports whether copies share pointers of the given type. Errors and time zones are shared,
// because they are compared with package-level variables.
func isImmutable(pointer reflect.Type) bool {
	_, isFrozen := findFrozenOffset(pointer.Elem())
	return isFrozen || pointer == locationType || pointer.Implements(reflect.TypeFor[error]())
}

func findFrozenOffset(t reflect.Type) (uintptr, bool) {
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if f.Type == frozenType {
				return f.Offset, true
			}
		}
	}
	return 0, false
}

func (c compiler) compileMap(p *plan, t reflect.Type) {
	var keys, values *plan
	forEachEntry := func(m reflect.Value, visit func(key, value reflect.Value)) {
		key, value := reflect.New(t.Key()), reflect.New(t.Elem())
		for entry := m.MapRange(); entry.Next(); {
			key.Elem().SetIterKey(entry)
			value.Elem().SetIterValue(entry)
			visit(key, value)
		}
	}
	p.hash = func(h uint64, address unsafe.Pointer, visited *referenceSet) uint64 {
		if *(*unsafe.Pointer)(address) == nil {
			return Mix(h, 0)
		}
		visited.visit(reference{p.typ, *(*unsafe.Pointer)(address)}, h)
		sum := uint64(1) // addition is independent of iteration order
		forEachEntry(p.getValue(address), func(key, value reflect.Value) {
			sum += values.hash(keys.hash(h, key.UnsafePointer(), visited), value.UnsafePointer(), visited)
		})
		return Mix(h, sum)
	}
	p.deepenCopy = func(address unsafe.Pointer, visited *referenceSet) {
		source, original := p.getValue(address), reference{p.typ, *(*unsafe.Pointer)(address)}
		if source.IsNil() || visited.loadClone(original, (*unsafe.Pointer)(address)) {
			return
		}
		copied := reflect.MakeMapWithSize(t, source.Len())
		visited.add(original, referenceEntry{clone: copied.UnsafePointer()})
		visited.hasUnorderedMap = visited.hasUnorderedMap || source.Len() > 1
		forEachEntry(source, func(key, value reflect.Value) {
			if keys.deepenCopy != nil {
				keys.deepenCopy(key.UnsafePointer(), visited)
			}
			if values.deepenCopy != nil {
				values.deepenCopy(value.UnsafePointer(), visited)
			}
			copied.SetMapIndex(key.Elem(), value.Elem())
		})
		source.Set(copied)
	}
	keys, values = c.compile(t.Key()), c.compile(t.Elem())
}

// compileInterface compiles the plan of an interface type. The second word of every interface value is its data.
func compileInterface(p *plan) {
	p.hash = func(h uint64, address unsafe.Pointer, visited *referenceSet) uint64 {
		return hashInterface(h, p.getValue(address).Interface(), visited)
	}
	p.deepenCopy = func(address unsafe.Pointer, visited *referenceSet) {
		value, data := p.getValue(address).Interface(), &(*eface)(address).data
		if value == nil {
			return
		}
		switch inner := getValuePlan(value); {
		case inner.deepenCopy == nil:
		case inner.inline:
			inner.deepenCopy(unsafe.Pointer(data), visited)
		default:
			*data = inner.copyShallow(*data)
			inner.deepenCopy(*data, visited)
		}
	}
}
