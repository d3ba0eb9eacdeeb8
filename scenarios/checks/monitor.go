// Package checks verifies the invariants of a run as a black box. It consumes only observations, and never
// calls the code under test. docs/invariants.md defines each invariant and known limit.
//
// The ledger reduces the observations to a compact summary (ledger.go, ledger_*.go) and provides queries on
// it (lookup.go, query.go). Every other file is one family of invariants, which receives each observation
// before the ledger applies it.
package checks

import (
	"github.com/agentsim/agentsim/scenarios/observe"
	"github.com/agentsim/agentsim/sim"
)

// A Monitor is a [sim.Node] that checks every invariant. The zero Monitor is ready to use.
type Monitor struct{ ledger }

var invariantFamilies = [...]func(checker, any){
	checker.checkDelivery, checker.checkTexts, checker.checkStops, checker.checkPlacement, checker.checkParity, checker.checkWork, checker.checkCauses, checker.checkContinue,
}

// Handle implements [sim.Node].
func (m *Monitor) Handle(c *sim.Context, observation any) {
	for _, check := range invariantFamilies {
		check(checker{ledger: &m.ledger, Context: c}, observation)
	}
	m.applyObservation(observation)
}

// CountRecorded returns the number of messages with text that the agents have recorded.
func (m *Monitor) CountRecorded(text string) (n int) {
	for _, message := range m.messages {
		if message.Text == text && message.recorded {
			n++
		}
	}
	return n
}

// LaunchCount returns the number of agent processes started.
func (m *Monitor) LaunchCount() int { return m.process.generation }

// FindMessageState returns the state that the host last reported for the latest message with text, or "".
func (m *Monitor) FindMessageState(text string) observe.State { return m.findLatestMessage(text).State }

type checker struct {
	*ledger
	*sim.Context
}

// LimitCount is the number of known limits. Their marks are LIMIT-1 to LIMIT-17.
const LimitCount = 17

// A limit is a documented exception to an invariant, and whether its condition holds.
type limit struct {
	name    string
	applies bool
}

// reportViolation marks the first of limits that applies. If none applies, it fails the run with invariant.
func (c checker) reportViolation(invariant string, limits []limit, format string, args ...any) {
	for _, l := range limits {
		if l.applies {
			c.Mark(l.name)
			return
		}
	}
	c.Fail(invariant, format, args...)
}

func allowLimit(name string, applies bool) []limit { return []limit{{name: name, applies: applies}} }
