package wire

import (
	"embed"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
)

// The schema of the requests that Codex accepts. Each file starts with a description of its syntax.
var (
	//go:embed methods
	methodTables embed.FS
	//go:embed requests.txt
	requestTable string
	//go:embed types.txt
	typeTable string
)

// A schemaEntry is a method, field or variant in one of the tables.
type schemaEntry struct{ name, flags, typeName string }

// The flags of a schemaEntry.
const (
	currentOnly  = "+"
	since177     = "^"
	since182     = "!"
	legacyOnly   = "-"
	experimental = "*"
	nullable     = "?"
	hasDefault   = "="
)

func parseEntry(token string) schemaEntry {
	token, typeName, _ := strings.Cut(token, ":")
	name := strings.TrimRight(token, currentOnly+since177+since182+legacyOnly+experimental+nullable+hasDefault)
	return schemaEntry{name: name, flags: token[len(name):], typeName: typeName}
}

func (t schemaEntry) hasFlag(flags string) bool { return strings.ContainsAny(t.flags, flags) }

func (d Dialect) hasEntry(t schemaEntry) bool {
	minor := d.getMinor()
	isExcluded := t.hasFlag(legacyOnly) && !d.Legacy || t.hasFlag(currentOnly) && d.Legacy || t.hasFlag(since177) && minor < 177 || t.hasFlag(since182) && minor < 182
	return !isExcluded
}

// parseEntries returns the space-separated entries in tokens that exist in d.
func (d Dialect) parseEntries(tokens string) (entries []schemaEntry) {
	for token := range strings.FieldsSeq(tokens) {
		if t := parseEntry(token); d.hasEntry(t) {
			entries = append(entries, t)
		}
	}
	return entries
}

// iterateRows yields the first entry and the remainder of each line of table that exists in d.
func (d Dialect) iterateRows(table string) iter.Seq2[schemaEntry, string] {
	return func(yield func(schemaEntry, string) bool) {
		for line := range strings.Lines(table) {
			token, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
			if t := parseEntry(token); token != "#" && d.hasEntry(t) && !yield(t, rest) {
				return
			}
		}
	}
}

// A namedType is a struct with its fields, or an enum or a union with its variants.
type namedType struct{ kind, tokens string }

var getNamedTypes = sync.OnceValue(func() map[string]namedType {
	types := map[string]namedType{}
	for t, rest := range (Dialect{}).iterateRows(typeTable) {
		kind, tokens, _ := strings.Cut(rest, " ")
		types[t.name] = namedType{kind: kind, tokens: tokens}
	}
	return types
})

// readMethodTable returns the methods of d, which a test generates from the real Codex.
func (d Dialect) readMethodTable() string {
	table, _ := methodTables.ReadFile(fmt.Sprintf("methods/%d.txt", d.getMinor())) // An unsupported release has no methods.
	return string(table)
}

// findFields returns the params of method that the fake validates.
func (d Dialect) findFields(method string) []schemaEntry {
	for entry, tokens := range d.iterateRows(requestTable) {
		if entry.name == method {
			return d.parseEntries(tokens)
		}
	}
	return nil
}

// RequestMethods yields the method of each request that any supported release of Codex accepts.
func RequestMethods() iter.Seq[string] {
	methods := map[string]bool{}
	files, _ := methodTables.ReadDir("methods") // The directory is embedded.
	for _, file := range files {
		table, _ := methodTables.ReadFile("methods/" + file.Name())
		for method := range (Dialect{}).iterateRows(string(table)) {
			methods[method.name] = true
		}
	}
	return slices.Values(slices.Sorted(maps.Keys(methods)))
}
