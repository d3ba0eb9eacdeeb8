package language

import (
	"fmt"
	"strings"

	"github.com/agentsim/agentsim/scenarios/internal/syntax"
	"github.com/agentsim/agentsim/scenarios/internal/world"
)

// A Verb describes one kind of statement. In Pattern, CLIENT and AGENT are placeholders for node names, and
// NODE for the agent or the host.
type Verb struct {
	Pattern, Args, Help string
	HasBlock            bool // indented lines follow the statement
}

// Verbs lists every kind of statement except blocks.
func Verbs() (all []Verb) {
	for _, v := range verbs {
		var statement syntax.Statement
		for word := range strings.FieldsSeq(v.pattern) {
			statement.Words = append(statement.Words, syntax.Word{Text: word})
		}
		all = append(all, Verb{Pattern: v.pattern, Args: v.args, Help: v.help, HasBlock: statement.HasBlock()})
	}
	return all
}

// FormatReference returns the documentation of every statement and fault, as Markdown that is readable in a terminal.
func FormatReference() string {
	var b strings.Builder
	b.WriteString("# Statements and faults\n\nThis is the output of `agentsim verbs`. " +
		"CLIENT is a client's name, AGENT is the agent's,\nNODE is the agent or `host`, and TEXT is in double quotes. Only the statements marked (any host)\napply to a host of your own, under `agentsim check`.\n\n## Statements\n\n")
	for _, v := range verbs {
		usage := v.usage()
		if v.options != nil {
			usage += " [with " + strings.Join(v.options, "|") + "]"
		}
		if v.kind != ModelOnly {
			usage += "` (any host)"
		} else {
			usage += "`"
		}
		fmt.Fprintf(&b, "- `%s\n  %s\n", usage, v.help)
	}
	for _, node := range append(world.AgentNames(), world.Host) {
		fmt.Fprintf(&b, "\n## Faults of %s\n\n", node)
		for _, f := range world.Faults(node) {
			fmt.Fprintf(&b, "- `%s`: %s\n", f.Name, f.Help)
		}
	}
	return b.String()
}
