package language

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsim/agentsim/internal/spelling"
	"github.com/agentsim/agentsim/scenarios/checks"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/scenarios/observe"
	"github.com/agentsim/agentsim/sim"
)

// Expectation is the invariant name reported for a failed expect statement, or a step that is not enabled.
const Expectation = "expectation"

// An assertion returns a failure message, or "" if it holds.
type assertion func(*Runner) string

// newExpectVerb returns an expect verb of kind. parseArgs parses its arguments.
func newExpectVerb(kind ActionKind, pattern, args, help string, parseArgs func(p *parser, subject string) assertion) verb {
	return verb{pattern: "expect " + pattern, args: args, help: help, kind: kind, compile: func(p *parser) func(*Runner) bool {
		assert, location := parseArgs(p, p.subject), p.formatLocation(p.statement.Line)
		return func(runner *Runner) bool {
			if runner.external != nil {
				runner.external.WaitForCondition(func() bool { return assert(runner) == "" })
			}
			if mismatch := assert(runner); mismatch != "" {
				runner.scheduler.Fail(Expectation, "%s: %s", location, mismatch)
			}
			return true
		}
	}}
}

func describeMismatch[T comparable](label string, actual, expected T) string {
	if actual == expected {
		return ""
	}
	return fmt.Sprintf("%s: expected %v, got %v", label, expected, actual)
}

// parseLinesAssertion returns a parser of an assertion that the lines below the statement match getLines.
func parseLinesAssertion(label string, getLines func(runner *Runner, subject string) []string) func(*parser, string) assertion {
	return func(p *parser, subject string) assertion {
		statement := p.statement
		return func(runner *Runner) string {
			actual := getLines(runner, subject)
			switch {
			case matchesPattern(statement.Block, actual):
			case runner.updates != nil:
				runner.updates[statement.Line] = screenUpdate{statement, actual}
			default:
				return fmt.Sprintf("the %s of %s differs (- expected, + actual):\n%s", label, subject, formatDiff(statement.Block, actual))
			}
			return ""
		}
	}
}

// parseCountAssertion returns a parser of an assertion that getCount equals the statement's argument.
func parseCountAssertion(label string, getCount func(runner *Runner, subject string) int) func(*parser, string) assertion {
	return func(p *parser, subject string) assertion {
		expected := p.parseInteger(0)
		return func(runner *Runner) string {
			return describeMismatch(label+" of "+subject, getCount(runner, subject), expected)
		}
	}
}

// An expectedMark is a race or limit that must have been reached when a run or search finishes.
type expectedMark struct {
	name string
	line int
}

var modelExpectVerbs = []verb{
	newExpectVerb(ModelOnly, "CLIENT holds", "N", "Asserts that the client's outbox has N messages, rendered or not.",
		parseCountAssertion("outbox length", func(runner *Runner, name string) int { return len(runner.Screen(name).Outbox) })),
	newExpectVerb(ModelOnly, "CLIENT stop-response", strings.Join(stopResponses, "|"), "Asserts the host's response to the client's latest Stop.",
		func(p *parser, name string) assertion {
			expected := p.parseChoice("response", stopResponses...)
			p.usesAgentLog = true
			return func(runner *Runner) string {
				return describeMismatch("the response to the Stop of "+name, cmp.Or(runner.getAgentLog().StopResponses[name], "no response"), expected)
			}
		}),
	newExpectVerb(ModelOnly, "unavailable", "STEP", "Asserts that a client step, such as desk stop, is not enabled.", func(p *parser, _ string) assertion {
		var execute func(*Runner) bool
		if v := p.parseVerb(); v != nil && v.options == nil && strings.HasPrefix(v.pattern, "CLIENT") {
			execute = v.compile(p)
		} else {
			p.setError("Use a client step, such as desk stop.", `"expect unavailable" accepts only a client step`)
		}
		return func(runner *Runner) string {
			return describeMismatch("whether the step is enabled", execute(runner), false)
		}
	}),
	newExpectVerb(ModelOnly, "message", "TEXT waiting|in-flight|accepted|withdrawn|rejected|in-doubt", "Asserts the state that the host reports for the latest message with the text.",
		func(p *parser, _ string) assertion {
			text, state := p.parseMessage(), p.parseChoice("state", "waiting", "in-flight", "accepted", "withdrawn", "rejected", "in-doubt")
			return func(runner *Runner) string {
				return describeMismatch(fmt.Sprintf("the state of %q", text), cmp.Or(runner.Checks().FindMessageState(text), "no such message"), observe.State(state))
			}
		}),
	newCompileTimeVerb("expect limit", "N", "Asserts that the known limit LIMIT-N is reached at any point, including the final checks.", func(p *parser) {
		n := p.parseInteger(1)
		if n > checks.LimitCount {
			p.setError(fmt.Sprintf("Use a number from 1 to %d.", checks.LimitCount), "there is no known limit %d", n)
		}
		p.expectedMarks = append(p.expectedMarks, expectedMark{"LIMIT-" + strconv.Itoa(n), p.statement.Line})
	}),
	newCompileTimeVerb("expect reached", "TEXT", "Asserts that the named race occurs at any point.", func(p *parser) {
		race := p.parseMessage()
		if validRaces := world.LookupAgent(p.Agent()).Races(); !slices.Contains(validRaces, race) {
			p.setError(spelling.Suggest(race, validRaces), "unknown race %q", truncateText(race))
		}
		p.expectedMarks = append(p.expectedMarks, expectedMark{race, p.statement.Line})
	}),
}

// CheckExpectedMarks returns a failure for the first expected race or limit that is absent from marks, or nil.
func (p *Program) CheckExpectedMarks(marks map[string]int) *sim.Failure {
	for _, mark := range p.expectedMarks {
		if marks[mark.name] == 0 {
			return &sim.Failure{Invariant: Expectation, Message: fmt.Sprintf("%s: %q was never reached", p.formatLocation(mark.line), mark.name)}
		}
	}
	return nil
}
