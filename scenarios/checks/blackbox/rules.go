package blackbox

import (
	"fmt"
	"maps"
	"slices"

	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// A rule is evaluated only if the host declares one of traits, if any are listed, and has reported every source.
type rule struct {
	name    string // completes "Not checked: "
	traits  []driver.Trait
	sources sourceSet
	// Exactly one of the following is set. onObservation runs before the observation is recorded, and only
	// for conditions that no delay of a report could explain. atDeadline is the pending obligation in phases.
	onObservation func(c *Checker, observation any) (violation *Violation, isEvaluated bool)
	atDeadline    func(*Checker) *Violation
	phases        []Phase
}

// A sourceSet is a set of the optional kinds of information that a host reports.
type sourceSet uint8

const (
	sourceText sourceSet = 1 << iota
	sourceState
	sourceReplyRows
	sourceDelivery
	sourceTurnKeys
	sourceCauses
	sourceEnd
)

var sourceNames = []string{`"text"`, `"state"`, `row with the role "agent"`, `row with a "delivery"`, `row with a "turn"`, `row with a "cause"`}

func on[T any](check func(*Checker, T) *Violation) func(*Checker, any) (*Violation, bool) {
	return func(c *Checker, observation any) (*Violation, bool) {
		if typed, ok := observation.(T); ok {
			return check(c, typed), true
		}
		return nil, false
	}
}

func anyOf(traits ...driver.Trait) []driver.Trait { return traits }

var (
	whileFaulty  = []Phase{PhaseScenario}
	whileHeld    = []Phase{PhaseScenario, PhaseReleased}
	onceReleased = []Phase{PhaseReleased}
	onceHealed   = []Phase{PhaseHealed, PhaseProbing}
	always       = []Phase{PhaseScenario, PhaseReleased, PhaseHealed, PhaseProbing}
)

// rules are evaluated in order, and the first violation is reported.
var rules = []rule{
	{name: "the outcome of each message", onObservation: on((*Checker).checkOutcome)},
	{name: "messages that run twice", onObservation: on((*Checker).checkSingleExecution)},
	{name: "failures of turns that complete", onObservation: on((*Checker).checkCompletedTurn)},
	{name: "the conversation that a message reaches", onObservation: on((*Checker).checkConversation)},
	{name: "a needless new process after a Stop", traits: anyOf(driver.KeepsProcess), onObservation: on((*Checker).checkProcessKept)},
	{name: "interrupts that no Stop caused", onObservation: on((*Checker).checkInterruptRequested)},
	{name: "healthy processes that the host ends", onObservation: on((*Checker).checkProcessExit)},
	{name: "input that is closed too early", onObservation: (*Checker).checkInputOpen},
	{name: "the answers to approval requests", traits: anyOf(driver.Approvals), onObservation: on((*Checker).checkAnswer)},
	{name: "responses to the agent's requests", onObservation: (*Checker).checkResponse},
	{name: "the host's own exit", onObservation: (*Checker).checkHostAlive},
	{name: "whether the chat still works", onObservation: on((*Checker).checkProbe)},

	{name: "the agent's stderr", phases: always, atDeadline: (*Checker).checkStderrDrained},
	{name: "turns that are reported as stopped", phases: whileHeld, atDeadline: (*Checker).checkReportedStops},
	{name: "a Stop that the agent ignores", phases: whileFaulty, atDeadline: (*Checker).checkStopTimeout},
	{name: "failures of running turns", phases: always, atDeadline: (*Checker).checkRunningTurns},
	{name: "the effect of a Stop", phases: onceReleased, atDeadline: (*Checker).checkStopEffect},
	{
		name: "queued messages after a Stop", traits: anyOf(driver.StopClearsQueue, driver.StopPausesQueue, driver.StopKeepsQueue),
		phases: onceReleased, atDeadline: (*Checker).checkQueueAfterStop,
	},
	{name: "withdrawal of a queued message", traits: anyOf(driver.WithdrawsMessages), phases: onceReleased, atDeadline: (*Checker).checkWithdrawals},
	{name: "agents that outlive a restart", traits: anyOf(driver.Restarts, driver.Durable), phases: whileHeld, atDeadline: (*Checker).checkOrphans},
	{name: "the busy state of a running turn", sources: sourceState, phases: onceReleased, atDeadline: (*Checker).checkShownBusy},
	{name: "the end of a restart", traits: anyOf(driver.Restarts, driver.Durable), phases: onceHealed, atDeadline: (*Checker).checkRestartFinished},
	{name: "messages that stay open", phases: onceHealed, atDeadline: (*Checker).checkMessagesClosed},
	{name: "messages that are lost", phases: onceHealed, atDeadline: (*Checker).checkReportedDelivery},
	{name: "the delivery state of rows", sources: sourceDelivery, phases: onceHealed, atDeadline: onEachScreen((*Checker).checkDeliveryRows)},
	{name: "queued messages across a restart", traits: anyOf(driver.Restarts, driver.Durable), phases: onceHealed, atDeadline: (*Checker).checkQueueAfterRestart},
	{name: "Retry", traits: anyOf(driver.Retries), phases: onceHealed, atDeadline: (*Checker).checkRetries},
	{name: "Continue", traits: anyOf(driver.Continues), phases: onceHealed, atDeadline: (*Checker).checkContinue},
	{name: "the busy state of an idle chat", sources: sourceState, phases: onceHealed, atDeadline: (*Checker).checkShownIdle},
	{name: "stale approval requests", traits: anyOf(driver.Withdraws), phases: onceHealed, atDeadline: (*Checker).checkApprovalsCurrent},
	{name: "tool rows", traits: anyOf(driver.Rows), phases: onceHealed, atDeadline: onEachScreen((*Checker).checkToolRows)},
	{name: "one row for each message", traits: anyOf(driver.Rows), phases: onceHealed, atDeadline: onEachScreen((*Checker).checkMessageRows)},
	{name: "the text of replies", sources: sourceText, phases: onceHealed, atDeadline: (*Checker).checkReplyText},
	{name: "one row for each reply", sources: sourceReplyRows, phases: onceHealed, atDeadline: onEachScreen((*Checker).checkReplyRows)},
	{name: "the replies of sub-agents", phases: onceHealed, atDeadline: (*Checker).checkSubagentReplies},
	{name: "the order of rows", traits: anyOf(driver.Rows), phases: always, atDeadline: onEachScreen((*Checker).checkRowOrder)},
	{name: "the turn of each row", sources: sourceTurnKeys, phases: onceHealed, atDeadline: onEachScreen((*Checker).checkTurnKeys)},
	{name: "the message that heads each turn", sources: sourceTurnKeys, phases: onceHealed, atDeadline: onEachScreen((*Checker).checkTurnOpeners)},
	{name: "the order of rows after reopening", traits: anyOf(driver.Restarts, driver.Durable, driver.Links), phases: onceHealed, atDeadline: (*Checker).checkOrderKept},
	{name: "the order of rows on a second device", traits: anyOf(driver.Devices), phases: onceHealed, atDeadline: (*Checker).checkDevicesAgree},
	{name: "the causes that notices give", sources: sourceCauses, phases: onceHealed, atDeadline: onEachScreen((*Checker).checkCauses)},
	{name: "the cause of an interrupted turn", traits: anyOf(driver.Causes), phases: onceHealed, atDeadline: (*Checker).checkNoticesShown},
}

func (r *rule) isDeclared(policy Policy) bool { return r.traits == nil || policy.Has(r.traits...) }

func (r *rule) isEnabled(c *Checker) bool {
	return c.sources&r.sources == r.sources && r.isDeclared(c.policy)
}

// isDue reports whether r is an obligation of the current phase.
func (r *rule) isDue(c *Checker) bool { return slices.Contains(r.phases, c.phase) && r.isEnabled(c) }

// scenarioTraits describes what the traits that no rule names add to a check.
var scenarioTraits = map[driver.Trait]string{
	driver.Steers: "steering", driver.Queues: "a second send during a turn", driver.Recovers: "recovery after the agent exits",
	driver.Durable: "a crash of the host", driver.Links: "a lost response or connection",
}

// ListUnchecked describes each rule that has no count in marks, the sum of the [sim.Context.Mark] calls of all runs.
func ListUnchecked(policy Policy, marks map[string]int) (lines []string) {
	for _, r := range rules {
		reason := "no scenario reached it"
		for bit, name := range sourceNames {
			if r.sources&(1<<bit) != 0 {
				reason = "the host reported no " + name
			}
		}
		if !r.isDeclared(policy) {
			reason = fmt.Sprintf("the host does not declare %q", r.traits[0])
		}
		if marks[r.name] == 0 {
			lines = append(lines, r.name+": "+reason)
		}
	}
	for _, trait := range slices.Sorted(maps.Keys(scenarioTraits)) {
		if !policy.Has(trait) {
			lines = append(lines, fmt.Sprintf("%s: the host does not declare %q", scenarioTraits[trait], trait))
		}
	}
	if policy.Timeout == 0 {
		lines = append(lines, "what the host does when its timeout expires: it declares none")
	}
	return lines
}
