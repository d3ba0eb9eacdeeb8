// Package generator generates scenarios for property tests of a host, with pgregory.net/rapid.
package generator

import (
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// A fragment is a list of statements that begins and ends with an idle chat. AGENT and INDEX are placeholders.
type fragment struct {
	traits     []driver.Trait // that the host must have
	statements []string
}

const (
	say     = `desk send "say: reply INDEX."`
	hold    = `desk send "hold: working INDEX."`
	ask     = `desk send "ask: make target-INDEX."`
	queue   = `desk queue "say: queued INDEX."`
	stop    = "desk stop"
	release = "AGENT release"
	restart = "host quit\nhost start"
)

// fragments is ordered from simple to complex, because rapid shrinks towards the first.
var fragments = []fragment{
	{statements: []string{say}},
	{statements: []string{`desk send "fail: 400 error INDEX."`}},
	{statements: []string{hold, release}},
	{statements: []string{hold, stop}},
	{traits: []driver.Trait{driver.Steers}, statements: []string{hold, say, release}},
	{traits: []driver.Trait{driver.Steers}, statements: []string{hold, say, stop}},
	{traits: []driver.Trait{driver.Queues}, statements: []string{hold, queue, release}},
	{traits: []driver.Trait{driver.Queues}, statements: []string{hold, queue, stop}},
	{traits: []driver.Trait{driver.Queues, driver.WithdrawsMessages}, statements: []string{hold, queue, "desk delete-card", release}},
	{traits: []driver.Trait{driver.Approvals}, statements: []string{ask, "desk answer"}},
	{traits: []driver.Trait{driver.Approvals}, statements: []string{ask, "desk decline"}},
	{traits: []driver.Trait{driver.Approvals}, statements: []string{ask, stop}},
	{traits: []driver.Trait{driver.Recovers}, statements: []string{hold, "AGENT fault exit"}},
	{traits: []driver.Trait{driver.Restarts}, statements: []string{say, restart}},
	{traits: []driver.Trait{driver.Restarts}, statements: []string{hold, restart}},
	{traits: []driver.Trait{driver.Links}, statements: []string{hold, "desk disconnect", release, "desk reconnect"}},
}

const maxFragmentCount = 4

// Scenarios returns a generator of scenarios for agent ("codex" or "claude") that a host with traits can perform.
// Each has up to four turns, of which the last is a race. Drawing a value panics if agent is unknown.
//
// Pass each value in hostcheck.Options.Scenarios to hostcheck.SweepHost or hostcheck.SweepNode. Those functions log
// nothing, so rapid prints only the shrunk failure. Report their error with [rapid.T.Log] and [rapid.T.FailNow]:
// its trace may contain random identifiers, and rapid does not shrink a failure whose message varies.
func Scenarios(agent string, traits ...driver.Trait) *rapid.Generator[*scenarios.Scenario] {
	var supported []string
	for _, f := range fragments {
		if !slices.ContainsFunc(f.traits, func(trait driver.Trait) bool { return !slices.Contains(traits, trait) }) {
			supported = append(supported, strings.Join(f.statements, "\n")+"\n")
		}
	}
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(supported), 1, maxFragmentCount), func(selected []string) *scenarios.Scenario {
		source := "agent " + agent + "\n"
		for i, text := range selected {
			if i == len(selected)-1 {
				text = "race\n" + text + "end\n"
			}
			source += strings.NewReplacer("AGENT", agent, "INDEX", strconv.Itoa(i+1)).Replace(text)
		}
		scenario, err := scenarios.Parse("generated", strings.NewReader(source))
		if err != nil {
			panic(err)
		}
		return scenario
	})
}
