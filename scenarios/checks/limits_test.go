package checks_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"

	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios/observe"
)

// A limitCase has a suffix trace that reaches a known limit after the inside trace, which meets the limit's
// condition. After the outside trace, the same suffix violates invariant, or passes if invariant is empty.
type limitCase struct {
	name                    string
	inside, outside, suffix trace
	invariant               string
}

var limitCases = []limitCase{
	{name: "LIMIT-1", invariant: "INV-20",
		inside:  trace{defaultSetup, withdrawnBehindTurn, renderPage(newMessageRow("b"), stopRow, newReplyRow("A"))},
		outside: trace{defaultSetup, withdrawnBehindTurn, renderPage(openerA, newHeaderRow("A"), newMessageRow("b"), stopRow, newReplyRow("A"))}},
	{name: "LIMIT-2", invariant: "INV-20",
		inside:  trace{defaultSetup, runTurn("a"), enqueueMessage("b"), runStop(withdrawWithoutTurn("b"), interruptTurn("A"))},
		outside: trace{defaultSetup, withdrawnBehindTurn}, suffix: renderPage(newOpenerRow("b", "A"), newHeaderRow("A"))},
	{name: "LIMIT-3", invariant: "INV-20",
		inside: trace{defaultSetup, stoppedBeforeEcho, withdrawWithoutTurn("a")}, outside: trace{defaultSetup, stoppedBeforeEcho, reportState("a", observe.Withdrawn)},
		suffix: renderPage(newStatusRow("A"), newMessageRow("a"), stopRow)},
	{name: "LIMIT-4", invariant: "INV-14",
		inside: trace{defaultSetup, dispatchMessage("a")}, outside: trace{defaultSetup, enqueueMessage("a")},
		suffix: trace{openAgentTurn("T"), runStop(interruptTurn("T"), dropMessage("a"), withdrawAfterTurnStart("a")), renderQuiescent(idle, newOpenerRow("a", "T"), newHeaderRow("T"))}},
	{name: "LIMIT-5",
		inside: trace{defaultSetup, messageWithdrawn}, outside: trace{defaultSetup, runTurn("a"), finishTurn("A")}, suffix: trace{observe.Rewound{}, renderQuiescent(idle)}},
	{name: "LIMIT-6 another clock", invariant: "INV-18",
		inside: startWorld(released, sender), outside: defaultSetup, suffix: trace{renderReference(newMessageRow("a"), newMessageRow("b")), renderAlternateClock(newMessageRow("b"), newMessageRow("a"))}},
	{name: "LIMIT-6 does not apply to a monotonic clock without moved rows", invariant: "INV-17",
		inside: startWorld(noFields, sender), outside: startWorld(released, sender),
		suffix: trace{enqueueMessage("a"), enqueueMessage("b"), runStop(withdrawWithoutTurn("a"), withdrawWithoutTurn("b")), renderQuiescent(idle, newMessageRow("b"), newMessageRow("a"), stopRow)}},
	{name: "LIMIT-7", invariant: "LIVE-3",
		inside: startWorld(early, sender), outside: startWorld(released, sender), suffix: trace{dispatchMessage("a"), runStop(agentKilled, reportState("a", observe.InDoubt))}},
	{name: "LIMIT-8 the host's status row", invariant: "INV-15",
		inside: startWorld(oldest, sender), outside: startWorld(early, sender), suffix: trace{messageWithdrawn, renderQuiescent(idle, newMessageRow("a"), stopRow, newStatusRow(""))}},
	{name: "LIMIT-8 does not apply to a missing stop row", invariant: "INV-13",
		inside:  trace{startWorld(oldest, sender), stoppedBeforeEcho, withdrawWithoutTurn("a"), renderQuiescent(idle, newMessageRow("a"), stopRow, newHeaderRow("A"), newStatusRow("A"))},
		outside: trace{startWorld(oldest, sender), messageWithdrawn, renderQuiescent(idle, newMessageRow("a"))}},
	{name: "LIMIT-9", invariant: "LIVE-2",
		inside: trace{startWorld(current, outbox), observe.SubmissionLost}, outside: startWorld(current, outbox),
		suffix: trace{sendRequest("a"), renderQuiescent(modifyCopy(newOutboxScreen("a"), func(s *observe.Screen) { s.Local = []observe.Row{newMessageRow("a")} }))}},
	{name: "LIMIT-10 a stuck outbox", invariant: "LIVE-2",
		inside: startWorld(current, oldOutbox), outside: startWorld(current, outbox), suffix: trace{inDoubt, renderQuiescent(newOutboxScreen("a"), newMessageRow("a"))}},
	{name: "LIMIT-10 stale work on an old host", invariant: "INV-22",
		inside: startWorld(noFields, sender), outside: defaultSetup, suffix: trace{runTurn("a"), agentExited, renderScreen(busy, openerA)}},
	{name: "LIMIT-11",
		inside: trace{startWorld(current, phone), inDoubt, submitText("a")}, outside: trace{startWorld(current, phone), inDoubt}, suffix: renderQuiescent(idle, newMessageRow("a"))},
	{name: "LIMIT-12", invariant: "INV-25",
		inside: trace{defaultSetup, runTurn("a"), observe.HostExiting{Cause: observe.StillRunning}}, outside: trace{defaultSetup, runTurn("a"), hostQuitting},
		suffix: trace{restartAfterCut, renderScreen(continuable, openerA, crashRow)}},
	{name: "LIMIT-13", invariant: "INV-22",
		inside: trace{defaultSetup, runTurn("a"), agentExited}, outside: trace{defaultSetup, runTurn("a"), agentExited, reportTurn("A", observe.Cut)},
		suffix: renderScreen(observe.Screen{Cards: []screen.Card{{Steers: true}}}, openerA)},
	{name: "LIMIT-14", invariant: "INV-11",
		inside: trace{startWorld(current&^observe.ConversationStop, sender), dispatchMessage("a")}, outside: trace{startWorld(current&^observe.ConversationStop, sender), runTurn("a")},
		suffix: renderScreen(observe.Screen{Working: true}, newMessageRow("a"))},
	{name: "LIMIT-15 an undeletable record", invariant: "INV-25",
		inside: trace{defaultSetup, observe.RecordUndeletable}, outside: defaultSetup, suffix: trace{runTurn("a"), hostQuitting, restartAfterCut, renderScreen(continuable, openerA, crashRow)}},
	{name: "LIMIT-15 a lost receipt", invariant: "INV-9",
		inside: trace{defaultSetup, observe.ReceiptLost}, outside: defaultSetup, suffix: trace{runStop(), runTurn("a"), runStop(interruptTurn("A"))}},
	{name: "LIMIT-16 the phone, once its answer has come", invariant: "INV-3",
		inside: trace{startWorld(current, phone), enqueueMessage("a")}, outside: trace{startWorld(current, phone), sendRequest("a")},
		suffix: trace{reportState("a", observe.Rejected), renderQuiescent(idle)}},
	{name: "LIMIT-16 the sender's window", invariant: "INV-3",
		inside: defaultSetup, outside: startWorld(current, outbox), suffix: trace{sendRequest("a"), observe.ClientClosed{Client: clientName}, startHost(current), renderQuiescent(idle)}},
	{name: "LIMIT-17", invariant: "INV-26",
		inside: trace{defaultSetup, observe.KilledDuringQuit}, outside: defaultSetup,
		suffix: trace{runTurn("a"), hostQuitting, agentKilled, reportTurn("A", observe.Cut), observe.HostExited{}, startHost(current), renderQuiescent(idle, openerA, genericRow)}},
}

// withdrawAfterTurnStart returns a withdrawal that specifies that the message started a turn.
func withdrawAfterTurnStart(id string) observe.MessageStatus {
	return observe.MessageStatus{ID: id, Text: id, State: observe.Withdrawn, StartedTurn: true}
}

func TestEachLimitAppliesOnlyUnderItsCondition(t *testing.T) {
	untested := generateIDs("LIMIT-", 17)
	for _, testCase := range limitCases {
		limit, _, _ := strings.Cut(testCase.name, " ")
		untested = slices.DeleteFunc(untested, func(id string) bool { return id == limit })
		t.Run(testCase.name, func(t *testing.T) {
			actual, messages := runChecks(testCase.inside, testCase.suffix)
			assert.Empty(t, cmp.Diff([]string{limit}, slices.Compact(actual)), "-expected +actual\n%s", messages)
			actual, messages = runChecks(testCase.outside, testCase.suffix)
			assert.Equal(t, testCase.invariant, strings.Join(slices.Compact(actual), " "), messages)
		})
	}
	assert.Empty(t, untested)
}
