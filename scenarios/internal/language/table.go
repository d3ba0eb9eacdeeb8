package language

import (
	"slices"
	"strings"
)

// A verb is one kind of statement. The tables of verbs drive the parser, the help and the docs.
type verb struct {
	// pattern is the words that identify the verb. CLIENT and AGENT are placeholders for node names, and
	// NODE for the agent or the host.
	pattern string
	args    string
	help    string
	kind    ActionKind // the portable meaning, if any
	options []string   // the values allowed after "with"
	// compile parses the arguments and returns the step's action, which reports false if the step is not enabled.
	compile func(p *parser) func(*Runner) bool
}

func (v *verb) usage() string { return strings.TrimSpace(v.pattern + " " + v.args) }

// verbs is assigned in init to avoid an initialization cycle, since some verbs refer to it.
var verbs []verb

func init() {
	verbs = slices.Concat(settingVerbs, clientVerbs, controlVerbs, screenExpectVerbs, agentExpectVerbs, modelExpectVerbs, findVerbs)
}

// newActionVerb returns a verb that takes no arguments.
func newActionVerb(pattern, help string, execute func(runner *Runner, subject string) bool) verb {
	return verb{pattern: pattern, help: help, compile: func(p *parser) func(*Runner) bool {
		subject := p.subject
		return func(runner *Runner) bool { return execute(runner, subject) }
	}}
}

// newCompileTimeVerb returns a verb that calls apply during compilation and has no action at run time.
func newCompileTimeVerb(pattern, args, help string, apply func(p *parser)) verb {
	return verb{pattern: pattern, args: args, help: help, compile: func(p *parser) func(*Runner) bool {
		apply(p)
		return nil
	}}
}
