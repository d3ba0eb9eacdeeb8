package deepcopy

import (
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// A plan holds the hash and copy functions of one type.
type plan struct {
	typ unsafe.Pointer
	id  uint64
	accessor
	hash        func(h uint64, address unsafe.Pointer, visited *referenceSet) uint64
	hashPointer func(h uint64, pointer unsafe.Pointer, visited *referenceSet) uint64 // like hash, but takes the pointer by value
	deepenCopy  func(address unsafe.Pointer, visited *referenceSet)                  // converts a shallow copy to a deep copy; nil if they are equivalent
}

var (
	planCache    [512]atomic.Pointer[plan] // indexed by type address
	plans        sync.Map                  // maps reflect.Type to compiled *plan
	compileMutex sync.Mutex
	locationType = reflect.TypeFor[*time.Location]()
	frozenType   = reflect.TypeFor[Frozen]()
)

// getValuePlan returns the plan for the dynamic type of v, which must not be nil.
func getValuePlan(v any) *plan {
	typ := unpackInterface(&v).typ
	slot := &planCache[uintptr(typ)/32%uintptr(len(planCache))]
	if p := slot.Load(); p != nil && p.typ == typ {
		return p
	}
	p := getTypePlan(reflect.TypeOf(v))
	slot.Store(p)
	return p
}

func getTypePlan(t reflect.Type) *plan {
	if p, ok := plans.Load(t); ok {
		return p.(*plan)
	}
	compileMutex.Lock()
	defer compileMutex.Unlock()
	c := compiler{}
	p := c.compile(t)
	for t, p := range c {
		plans.LoadOrStore(t, p)
	}
	return p
}

// A compiler holds the plans under construction, which allows recursive types.
type compiler map[reflect.Type]*plan

func (c compiler) compile(t reflect.Type) *plan {
	if p, ok := c[t]; ok {
		return p
	}
	zero := reflect.Zero(t).Interface()
	p := &plan{
		id:       MixString(MixString(1, t.PkgPath()), t.String()),
		typ:      unpackInterface(&zero).typ,
		accessor: newAccessor(t),
	}
	c[t] = p
	switch t.Kind() {
	case reflect.String:
		p.hash = func(h uint64, address unsafe.Pointer, _ *referenceSet) uint64 {
			return MixString(h, *(*string)(address))
		}
	case reflect.Struct, reflect.Array:
		c.compileComposite(p, t)
	case reflect.Slice:
		c.compileSlice(p, t)
	case reflect.Pointer:
		c.compilePointer(p, t)
	case reflect.Map:
		c.compileMap(p, t)
	case reflect.Interface:
		compileInterface(p)
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		panic(fmt.Sprintf("type %s is not supported in a node's state or a message; tag the field `sim:\"-\"` if it is immutable", t))
	default:
		size := int(t.Size())
		p.hash = func(h uint64, address unsafe.Pointer, _ *referenceSet) uint64 { return mixBytes(h, address, size) }
	}
	return p
}

func mixBytes(h uint64, address unsafe.Pointer, size int) uint64 {
	return MixString(h, unsafe.String((*byte)(address), size))
}

func isScalar(t reflect.Type) bool { return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Complex128 }
