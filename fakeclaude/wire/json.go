package wire

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"

	"github.com/tidwall/gjson"
)

// JSON is a raw JSON value. The empty string means that the value is absent.
type JSON string

// Marshal returns value as JSON, with sorted map keys. It panics if value cannot be encoded.
func Marshal(value any) JSON {
	data, err := json.Marshal(value, lenientOptions)
	mustEncode(err)
	return JSON(data)
}

// MarshalJSON implements [encoding/json.Marshaler].
func (j JSON) MarshalJSON() ([]byte, error) {
	if j == "" {
		return []byte("null"), nil
	}
	return []byte(j), nil
}

func mustEncode(err error) {
	if err != nil {
		panic("wire: encode frame as JSON: " + err.Error())
	}
}

// lenientOptions accepts duplicate names and unpaired surrogates, as JavaScript does. Like Claude Code, it
// escapes U+2028 and U+2029.
var lenientOptions = json.JoinOptions(jsontext.EscapeForJS(true), json.Deterministic(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// An object is a JSON object to be encoded.
type object map[string]any

const emptyArray JSON = "[]"

func (o object) mergeMembers(other object) object {
	maps.Copy(o, other)
	return o
}

// withMember sets o[name] to value, unless value is empty or false.
func (o object) withMember(name string, value any) object {
	switch value {
	case "", false, JSON(""):
	default:
		o[name] = value
	}
	return o
}

func (o object) withList(name string, list []string) object {
	if len(list) > 0 {
		o[name] = list
	}
	return o
}

func convertZeroToNull[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// parseMembers returns the members of value, which are empty if value is not a JSON object.
func parseMembers(value JSON) object { return parseFields(gjson.Parse(string(value))).toObject() }

// fields is a decoded JSON object. Its accessors treat a member of the wrong type as absent. Its values
// are substrings of the line, so long values are not copied.
type fields map[string]gjson.Result

func parseFields(value gjson.Result) fields {
	f := fields{}
	if value.IsObject() {
		for name, member := range value.ForEach {
			f[name.Str] = member
		}
	}
	return f
}

func (f fields) getString(name string) string { return f[name].Str }
func (f fields) getBool(name string) bool     { return f[name].Type == gjson.True }
func (f fields) getInt(name string) int       { return int(f[name].Num) }
func (f fields) getObject(name string) fields { return parseFields(f[name]) }
func (f fields) hasMember(name string) bool   { return f[name].Type != gjson.Null }

func (f fields) getRaw(name string) JSON {
	if !f.hasMember(name) {
		return ""
	}
	return JSON(f[name].Raw)
}

func (f fields) getStrings(name string) []string {
	return mapArray(f[name], func(item gjson.Result) string { return item.Str })
}

func (f fields) getObjects(name string) []fields { return mapArray(f[name], parseFields) }

// getFirstObject returns the first element of the array member name.
func (f fields) getFirstObject(name string) fields { return parseFields(f[name].Get("0")) }

func mapArray[T any](list gjson.Result, convertItem func(gjson.Result) T) (items []T) {
	if list.IsArray() {
		for _, item := range list.ForEach {
			items = append(items, convertItem(item))
		}
	}
	return items
}

func (f fields) toObject() object {
	o := object{}
	for name, member := range f {
		o[name] = JSON(member.Raw)
	}
	return o
}

// marshalWithout returns f as JSON without the members in names, or "" if no members remain.
func (f fields) marshalWithout(names ...string) JSON {
	o := f.toObject()
	for _, name := range names {
		delete(o, name)
	}
	if len(o) == 0 {
		return ""
	}
	return Marshal(o)
}
