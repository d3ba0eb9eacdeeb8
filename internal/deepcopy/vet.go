package deepcopy

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Vet returns an error if a [Copier] cannot copy v correctly: v contains a function, a channel, a cycle, or a
// pointer or slice that overlaps other memory of v. It is much slower than a copy.
func Vet(v any) error {
	w := walker{ancestors: map[span]bool{}, paths: map[span]string{}}
	if err := w.walk(reflect.ValueOf(v), fmt.Sprintf("%T", v)); err != nil {
		return err
	}
	spans := slices.SortedFunc(maps.Keys(w.paths), func(a, b span) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end), cmp.Compare(b.Kind(), a.Kind()))
	})
	for i := 1; i < len(spans); i++ {
		if outer, inner := spans[i-1], spans[i]; inner.start < outer.end {
			return inner.newOverlapError(w.paths[inner], w.paths[outer])
		}
	}
	return nil
}

// A span is the address range that a pointer, slice or map refers to.
type span struct {
	reflect.Type
	start, end uintptr
}

func (s span) newOverlapError(path, otherPath string) error {
	if s.Kind() == reflect.Pointer {
		return fmt.Errorf("%s points into %s", path, otherPath)
	}
	return fmt.Errorf("%s shares memory with %s", path, otherPath)
}

type walker struct {
	ancestors map[span]bool // spans on the path from the root to the current value
	paths     map[span]string
}

func (w walker) walk(v reflect.Value, path string) error {
	if size := getMutableSize(v); size > 0 {
		s := span{Type: v.Type(), start: v.Pointer(), end: v.Pointer() + size}
		firstPath, seen := w.paths[s]
		switch {
		case seen && w.ancestors[s]:
			return fmt.Errorf("%s forms a cycle with %s", path, firstPath)
		case seen && v.Kind() == reflect.Slice:
			return s.newOverlapError(path, firstPath)
		case seen:
			return nil
		}
		w.paths[s], w.ancestors[s] = path, true
		defer delete(w.ancestors, s)
	} else if v.Kind() == reflect.Pointer {
		return nil
	}
	var err error
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		return w.walk(v.Elem(), path)
	case reflect.Map, reflect.Slice, reflect.Array:
		for key, element := range v.Seq2() {
			err = cmp.Or(err, w.walk(key, path+"[]"), w.walk(element, path+"[]"))
		}
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return fmt.Errorf("%s is a %s", path, v.Kind())
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Tag.Get("sim") != "-" {
				err = cmp.Or(err, w.walk(value, path+"."+field.Name))
			}
		}
	default:
	}
	return err
}

// getMutableSize returns the number of mutable bytes that v refers to. A non-empty map counts as 1 byte.
func getMutableSize(v reflect.Value) uintptr {
	switch v.Kind() {
	case reflect.Pointer:
		if !isImmutable(v.Type()) && !v.IsNil() {
			return v.Type().Elem().Size()
		}
	case reflect.Slice:
		return uintptr(v.Cap()) * v.Type().Elem().Size()
	case reflect.Map:
		return uintptr(min(v.Len(), 1))
	default:
	}
	return 0
}
