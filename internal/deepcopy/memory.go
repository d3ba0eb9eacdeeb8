package deepcopy

import (
	"reflect"
	"unsafe"
)

// An eface is the memory layout of an empty interface.
type eface struct{ typ, data unsafe.Pointer }

func unpackInterface(v *any) *eface { return (*eface)(unsafe.Pointer(v)) }

// An accessor exposes memory as a value of one type. It is equivalent to reflect.NewAt, without a lookup of
// the pointer type on each call.
type accessor struct {
	pointerType unsafe.Pointer
	inline      bool // an interface stores the value directly, not a pointer to the value
}

func newAccessor(t reflect.Type) accessor {
	pointer, zero := reflect.Zero(reflect.PointerTo(t)).Interface(), reflect.Zero(t).Interface()
	return accessor{pointerType: unpackInterface(&pointer).typ, inline: unpackInterface(&zero).data == nil}
}

func (v accessor) getValue(p unsafe.Pointer) reflect.Value {
	var pointer any
	*unpackInterface(&pointer) = eface{v.pointerType, p}
	return reflect.ValueOf(pointer).Elem()
}

// copyShallow returns a shallow copy of the value at p.
func (v accessor) copyShallow(p unsafe.Pointer) unsafe.Pointer {
	value := v.getValue(p)
	if v.inline {
		copied := reflect.New(value.Type())
		copied.Elem().Set(value)
		return copied.UnsafePointer()
	}
	boxed := value.Interface() // Boxing an addressable value copies it.
	return unpackInterface(&boxed).data
}
