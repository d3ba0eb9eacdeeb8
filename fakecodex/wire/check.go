package wire

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Each check function returns Codex's validation error message for a value, or "" if the value is valid.

// checkStruct reports invalid fields before missing fields.
func (d Dialect) checkStruct(object jsontext.Value, expected string, fields []schemaEntry) string {
	if object.Kind() != '{' {
		return formatWrongType(object, expected)
	}
	seen := make([]bool, len(fields))
	for name, value := range iterateMembers(object) {
		i := slices.IndexFunc(fields, func(field schemaEntry) bool { return field.name == name })
		if i < 0 || isAbsent(value) && fields[i].hasFlag(nullable) {
			continue
		}
		seen[i] = true
		if message := d.checkValue(value, fields[i].typeName); message != "" {
			return message
		}
	}
	for i, field := range fields {
		if !seen[i] && !field.hasFlag(nullable+hasDefault) {
			return formatMissingField(field.name)
		}
	}
	return ""
}

func (d Dialect) checkValue(value jsontext.Value, typeName string) string {
	expectKind := func(kinds, expected string) string {
		if strings.ContainsRune(kinds, rune(value.Kind())) {
			return ""
		}
		return formatWrongType(value, expected)
	}
	switch typeName {
	case "any":
		return ""
	case "", "string":
		return expectKind(`"`, "a string")
	case "path":
		return expectKind(`"`, "path string")
	case "absolute":
		return cmp.Or(d.checkValue(value, "path"), checkAbsolutePath(unquoteString(value)))
	case "effort":
		if string(value) == `""` {
			return "reasoning_effort must not be empty"
		}
		return d.checkValue(value, "string")
	case "bool":
		return expectKind("tf", "a boolean")
	case "map":
		return expectKind("{", "a map")
	case "u32", "i64":
		return checkInteger(value, typeName)
	}
	if element, isList := strings.CutPrefix(typeName, "[]"); isList {
		return cmp.Or(expectKind("[", "a sequence"), d.checkElements(value, element))
	}
	switch named := getNamedTypes()[typeName]; named.kind {
	case "enum":
		return d.checkEnum(value, named.tokens)
	case "untagged":
		if slices.ContainsFunc(strings.Fields(named.tokens), func(typeName string) bool { return d.checkValue(value, typeName) == "" }) {
			return ""
		}
		return "data did not match any variant of untagged enum " + typeName
	case "tagged":
		return cmp.Or(d.checkStruct(value, "internally tagged enum "+typeName, []schemaEntry{{name: "type"}}), d.checkTaggedUnion(value, typeName, named.tokens))
	default:
		return d.checkStruct(value, "struct "+typeName, d.parseEntries(named.tokens))
	}
}

func checkAbsolutePath(path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, "/") || strings.HasPrefix(path, "~") {
		return ""
	}
	return "AbsolutePathBuf deserialized without a base path"
}

func checkInteger(value jsontext.Value, typeName string) string {
	number, err := strconv.ParseInt(string(value), 10, 64)
	switch {
	case err != nil:
		return formatWrongType(value, typeName)
	case typeName == "u32" && number != int64(uint32(number)):
		return "invalid value: integer `" + string(value) + "`, expected u32"
	}
	return ""
}

func (d Dialect) checkElements(list jsontext.Value, typeName string) string {
	for element := range iterateElements(list) {
		if message := d.checkValue(element, typeName); message != "" {
			return message
		}
	}
	return ""
}

// checkEnum accepts a variant name, or an object whose only key is a variant name.
func (d Dialect) checkEnum(value jsontext.Value, variants string) string {
	if value.Kind() == '"' {
		return d.checkVariant(unquoteString(value), variants)
	}
	if value.Kind() != '{' {
		return formatWrongType(value, "string or map")
	}
	keyCount, key := 0, ""
	for key = range iterateMembers(value) {
		keyCount++
	}
	if keyCount != 1 {
		return "invalid value: map, expected map with a single key"
	}
	return d.checkVariant(key, variants)
}

// checkTaggedUnion checks an object whose "type" member selects its variant.
func (d Dialect) checkTaggedUnion(object jsontext.Value, typeName, variants string) string {
	for name, value := range iterateMembers(object) {
		if name == "type" && variants != "" {
			return cmp.Or(d.checkVariant(unquoteString(value), variants), d.checkValue(object, typeName+"."+unquoteString(value)))
		}
	}
	return ""
}

func (d Dialect) checkVariant(actual, variants string) string {
	var validNames []string
	for token := range strings.FieldsSeq(variants) {
		variant := parseEntry(token)
		if variant.name == actual {
			return ""
		}
		if d.hasEntry(variant) {
			validNames = append(validNames, variant.name)
		}
	}
	return formatUnknownVariant(actual, validNames)
}

func formatUnknownVariant(actual string, variants []string) string {
	expected := "one of `" + strings.Join(variants, "`, `")
	if len(variants) <= 2 {
		expected = "`" + strings.Join(variants, "` or `")
	}
	return "unknown variant `" + actual + "`, expected " + expected + "`"
}

func formatMissingField(field string) string { return "missing field `" + field + "`" }

func formatWrongType(value jsontext.Value, expected string) string {
	actual := "integer `" + string(value) + "`"
	switch kind := value.Kind(); {
	case kind == 'n':
		actual = "null"
	case kind == 't' || kind == 'f':
		actual = "boolean `" + string(value) + "`"
	case kind == '"':
		actual = "string " + string(value)
	case kind == '[':
		actual = "sequence"
	case kind == '{':
		actual = "map"
	case bytes.ContainsAny(value, ".eE"):
		actual = "floating point `" + string(value) + "`"
	}
	return "invalid type: " + actual + ", expected " + expected
}

func isAbsent(value jsontext.Value) bool { return len(value) == 0 || value.Kind() == 'n' }

// iterateElements yields the elements of an array, or the alternating names and values of an
// object. The results alias value, to avoid copying a large prompt.
func iterateElements(value jsontext.Value) iter.Seq[jsontext.Value] {
	return func(yield func(jsontext.Value) bool) {
		d := jsontext.NewDecoder(bytes.NewBuffer(value))
		_, _ = d.ReadToken() // After an error or a scalar token, the next read also fails.
		for {
			next, err := d.ReadValue()
			if end := int(d.InputOffset()); err != nil || !yield(value[end-len(next):end]) {
				return
			}
		}
	}
}

func iterateMembers(object jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		var name jsontext.Value
		for next := range iterateElements(object) {
			switch {
			case name == nil:
				name = next
			case yield(unquoteString(name), next):
				name = nil
			default:
				return
			}
		}
	}
}

func unquoteString(value jsontext.Value) string {
	text, _ := jsontext.AppendUnquote(nil, value)
	return string(text)
}
