package main

import (
	"fmt"
	"go/format"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsim/agentsim/scenarios/internal/language"
)

const header = `// Code generated from the table of verbs by "go generate ./..."; DO NOT EDIT.

package scenarios

import (
	"strconv"
	"time"
)
`

// receivers maps a word of a verb's pattern to the receiver types of the verb's method.
var receivers = map[string][]string{"CLIENT": {"Client"}, "host": {"Host"}, "AGENT": {"Agent"}, "NODE": {"Host", "Agent"}}

// A parameter is the Go declaration of one argument of a verb, and the expression that formats it as a word.
type parameter struct{ declaration, expression string }

// parameters is keyed by the argument's usage text. Any other argument is a string.
var parameters = map[string]parameter{
	"TEXT":                  {declaration: "text string", expression: "strconv.Quote(text)"},
	"N":                     {declaration: "n int", expression: "strconv.Itoa(n)"},
	"DURATION":              {declaration: "d time.Duration", expression: "d.String()"},
	"[streams|tasks|FAULT]": {declaration: "target ...string", expression: "joinWords(target)"},
}

// An enum is the Go type generated for an argument that is a choice of keywords.
type enum struct{ typeName, constantPrefix, parameterName, doc string }

// enums is keyed by the argument's usage text.
var enums = map[string]enum{
	"[always]": {
		typeName: "FaultMode", constantPrefix: "Fault", parameterName: "mode", doc: "makes a fault repeat. Without a mode, the fault is injected once",
	},
	"cancelled|nothing-to-stop|refused": {
		typeName: "StopResponse", constantPrefix: "Stop", parameterName: "response", doc: "is the host's response to a Stop",
	},
	"never|once|twice": {
		typeName: "RecordedCount", constantPrefix: "Recorded", parameterName: "count", doc: "is how many times the agent recorded a message",
	},
	"running|gone": {
		typeName: "ProcessState", constantPrefix: "Process", parameterName: "state", doc: "is the state of the agent's process",
	},
	"waiting|in-flight|accepted|withdrawn|rejected|in-doubt": {
		typeName: "MessageState", constantPrefix: "Message", parameterName: "state", doc: "is the state that the host reports for a message",
	},
}

func generateStoryMethods() string {
	var source strings.Builder
	source.WriteString(header)
	for _, usage := range slices.Sorted(maps.Keys(enums)) {
		source.WriteString(formatEnum(usage, enums[usage]))
	}
	for _, v := range language.Verbs() {
		pattern := strings.Fields(v.Pattern)
		if slices.Contains([]string{"agent", "client", "set"}, pattern[0]) {
			continue // NewStory, Story.Client and Story.Set write these.
		}
		receiverTypes := []string{"*Story"}
		if index := slices.IndexFunc(pattern, func(word string) bool { return receivers[word] != nil }); index >= 0 {
			receiverTypes = receivers[pattern[index]]
		}
		for _, receiver := range receiverTypes {
			source.WriteString(formatMethod(receiver, v))
		}
	}
	formatted, err := format.Source([]byte(source.String()))
	if err != nil {
		panic(err)
	}
	return string(formatted)
}

func formatEnum(usage string, e enum) string {
	var constants strings.Builder
	for keyword := range strings.SplitSeq(strings.Trim(usage, "[]"), "|") {
		fmt.Fprintf(&constants, "%s%s %s = %q\n", e.constantPrefix, toPascalCase(keyword), e.typeName, keyword)
	}
	return fmt.Sprintf("\n// A %s %s.\ntype %[1]s string\n\n// The values of [%[1]s].\nconst (\n%[3]s)\n", e.typeName, e.doc, constants.String())
}

func toPascalCase(keyword string) string {
	var name strings.Builder
	for part := range strings.SplitSeq(keyword, "-") {
		name.WriteString(strings.ToUpper(part[:1]) + part[1:])
	}
	return name.String()
}

func formatMethod(receiver string, v language.Verb) string {
	var name strings.Builder
	var declarations, words []string
	story, screen := "s", "nil"
	for word := range strings.FieldsSeq(v.Pattern) {
		if receivers[word] != nil {
			story, words = "s.story", append(words, "s.name")
			continue
		}
		name.WriteString(toPascalCase(word))
		words = append(words, strconv.Quote(word))
	}
	for arg := range strings.FieldsSeq(v.Args) {
		p := lookupParameter(arg)
		declarations, words = append(declarations, p.declaration), append(words, p.expression)
	}
	if v.HasBlock {
		declarations, screen = append(declarations, "lines ...string"), "lines"
	}
	return fmt.Sprintf("\n// %s appends the statement %q. %s\nfunc (s %s) %[1]s(%[5]s) {\n\t%s.appendStatement(%s, %s)\n}\n",
		name.String(), strings.TrimSpace(v.Pattern+" "+v.Args), v.Help, receiver, strings.Join(declarations, ", "), story, screen, strings.Join(words, ", "))
}

func lookupParameter(arg string) parameter {
	if p, ok := parameters[arg]; ok {
		return p
	}
	e, isEnum := enums[arg]
	switch {
	case isEnum && strings.HasPrefix(arg, "["):
		return parameter{declaration: e.parameterName + " ..." + e.typeName, expression: "joinWords(" + e.parameterName + ")"}
	case isEnum:
		return parameter{declaration: e.parameterName + " " + e.typeName, expression: "string(" + e.parameterName + ")"}
	}
	name := strings.ToLower(arg)
	return parameter{declaration: name + " string", expression: name}
}
