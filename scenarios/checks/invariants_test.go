package checks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios/observe"
)

// An invariantCase is a setup trace with two continuations. name starts with the invariant that only the invalid continuation violates.
type invariantCase struct {
	name                  string
	setup, valid, invalid trace
}

var deliveryCases = []invariantCase{
	{name: "INV-1 recorded twice", setup: trace{defaultSetup, dispatchMessage("a"), recordMessage("a")},
		valid:   trace{submitText("a"), observe.MessageStatus{ID: "again", Text: "a"}, observe.Agent{Kind: agent.Recorded, ID: "again", Text: "a"}},
		invalid: trace{observe.MessageStatus{ID: "again", Text: "a"}, observe.Agent{Kind: agent.Recorded, ID: "again", Text: "a"}}},
	{name: "INV-2 accepted and never recorded", setup: trace{defaultSetup, dispatchMessage("a")},
		valid: trace{recordMessage("a"), reportState("a", observe.Accepted)}, invalid: trace{reportState("a", observe.Accepted)}},
	{name: "INV-2 withdrawn after it was recorded", setup: trace{defaultSetup, dispatchMessage("a"), recordMessage("a"), startStop("s", "")},
		valid: trace{reportState("a", observe.InDoubt)}, invalid: trace{reportState("a", observe.Withdrawn)}},
	{name: "INV-2 recorded after it was rejected", setup: trace{defaultSetup, dispatchMessage("a")},
		valid: trace{reportState("a", observe.InDoubt), recordMessage("a")}, invalid: trace{reportState("a", observe.Rejected), recordMessage("a")}},
	{name: "INV-2 a final state changes", setup: trace{defaultSetup, dispatchMessage("a"), reportState("a", observe.Rejected)},
		valid: trace{reportState("a", observe.Rejected)}, invalid: trace{reportState("a", observe.InDoubt)}},
	{name: "INV-2 the composer reports not sent", setup: trace{defaultSetup, sendRequest("a")},
		valid:   trace{renderScreen(observe.Screen{Composer: "a", Notice: "This may not have arrived."}), reportState("a", observe.InFlight), recordMessage("a")},
		invalid: trace{renderScreen(observe.Screen{Composer: "a", Notice: "Your message was not sent."}), reportState("a", observe.InFlight), recordMessage("a")}},
	{name: "INV-3 a text is missing", setup: trace{defaultSetup, sendRequest("a")}, valid: renderQuiescent(observe.Screen{Composer: "a"}), invalid: renderQuiescent(idle)},
	{name: "INV-4 a text is rendered twice", setup: trace{defaultSetup, enqueueMessage("a")},
		valid: renderScreen(busy, newMessageRow("a")), invalid: renderScreen(modifyCopy(busy, func(s *observe.Screen) { s.Cards = []screen.Card{{Text: "a"}} }), newMessageRow("a"))},
	{name: "INV-4 two rows share a key", setup: trace{defaultSetup, messageWithdrawn},
		valid: renderScreen(idle, newMessageRow("a"), stopRow), invalid: renderScreen(idle, newMessageRow("a"), modifyCopy(stopRow, func(r *observe.Row) { r.Key = "a" }))},
	{name: "INV-4 the host's text is also in the composer", setup: trace{defaultSetup, enqueueMessage("a")},
		valid: renderScreen(busy, newMessageRow("a")), invalid: renderScreen(modifyCopy(busy, func(s *observe.Screen) { s.Composer = "a" }), newMessageRow("a"))},
	{name: "INV-4 a card is duplicated", setup: trace{defaultSetup, sendRequest("a"), listCard("a")}, valid: trace{observe.LiveState{}, listCard("a")}, invalid: trace{observe.LiveState{}, listCard("other")}},
	{name: "INV-5 typing is lost", setup: trace{defaultSetup, observe.DraftTyped{Client: clientName, Text: "draft", Images: 1}},
		valid: renderScreen(observe.Screen{Composer: "draft", Images: 1}), invalid: renderScreen(observe.Screen{Composer: "draft"})},
	{name: "INV-5 a withdrawal refills the composer", setup: trace{defaultSetup, messageWithdrawn},
		valid: renderScreen(idle, newMessageRow("a"), stopRow), invalid: renderScreen(observe.Screen{Composer: "a"}, newMessageRow("a"), stopRow)},
	{name: "INV-5 Stop returns a sent text", setup: defaultSetup,
		valid: trace{submitText("a"), pressStop, renderScreen(observe.Screen{Composer: "a"})}, invalid: trace{sendRequest("a"), pressStop, renderScreen(observe.Screen{Composer: "a"})}},
	{name: "INV-5 an entry goes into a composer in use", setup: trace{startWorld(current, outbox), submitText("x")},
		valid:   trace{pressStop, renderScreen(observe.Screen{Composer: "x"})},
		invalid: trace{observe.DraftTyped{Client: clientName, Text: "draft"}, pressStop, renderScreen(observe.Screen{Composer: "draft\nx"})}},
	{name: "INV-6 out of order", setup: trace{defaultSetup, dispatchMessage("a"), dispatchMessage("b")}, valid: trace{recordMessage("a"), recordMessage("b")}, invalid: trace{recordMessage("b"), recordMessage("a")}},
	{name: "INV-7 two agent processes", setup: defaultSetup, valid: trace{agentExited, observe.AgentSpawned{}}, invalid: trace{observe.AgentSpawned{PreviousAlive: true}}},
	{name: "INV-7 a write to an agent that is being killed", setup: trace{defaultSetup, enqueueMessage("a")},
		valid: trace{agentKilled, observe.AgentSpawned{}, writeToAgent("a")}, invalid: trace{observe.KillAttempted{}, writeToAgent("a")}},
	{name: "LIVE-1 the last message never arrives", setup: defaultSetup,
		valid: trace{runTurn("a"), finishTurn("A"), probe, renderQuiescent(idle, openerA)}, invalid: trace{sendRequest("a"), probe, renderQuiescent(observe.Screen{Composer: "a"})}},
	{name: "LIVE-1 the sender stays busy", setup: trace{defaultSetup, sendRequest("a"), renderScreen(observe.Screen{Busy: true})}, valid: advanceTime(30 * time.Second), invalid: advanceTime(31 * time.Second)},
	{name: "LIVE-2 an outbox entry remains", setup: trace{startWorld(current, outbox), inDoubt}, valid: renderQuiescent(idle, newMessageRow("a")), invalid: renderQuiescent(newOutboxScreen("a"), newMessageRow("a"))},
	{name: "LIVE-2 a hidden chat's subscription remains", setup: defaultSetup,
		valid: trace{observe.RequestSent{Client: clientName, Method: observe.Unsubscribe}, renderQuiescent(observe.Screen{Hidden: true})}, invalid: renderQuiescent(observe.Screen{Hidden: true})},
}

var stopCases = []invariantCase{
	{name: "INV-8 the agent keeps running", setup: trace{defaultSetup, runTurn("a")}, valid: runStop(interruptTurn("A")), invalid: runStop(observe.InterruptWritten{})},
	{name: "INV-8 an unconfirmed Stop is not reported", setup: trace{defaultSetup, openAgentTurn("T")},
		valid: runStop(observe.KillAttempted{}, observe.StatusPosted{Turn: "T", Text: "Cancellation was not confirmed."}), invalid: runStop(observe.KillAttempted{})},
	{name: "INV-9 a repeated Stop interrupts later work", setup: trace{defaultSetup, runStop(), runTurn("a")},
		valid: trace{startStop("new", ""), observe.InterruptWritten{}}, invalid: trace{startStop("stop", ""), observe.InterruptWritten{}}},
	{name: "INV-9 a named Stop interrupts another turn", setup: trace{defaultSetup, runTurn("a"), finishTurn("A"), runTurn("b")},
		valid: trace{startStop("stop", "B"), observe.InterruptWritten{}}, invalid: trace{startStop("stop", "A"), observe.InterruptWritten{}}},
	{name: "INV-9 cancelled with no Stop", setup: trace{defaultSetup, runTurn("a"), agentExited}, valid: trace{reportTurn("A", observe.Cut)}, invalid: trace{reportTurn("A", observe.Cancelled)}},
	{name: "INV-9 withdrawn with no Stop", setup: trace{defaultSetup, enqueueMessage("a")}, valid: runStop(reportState("a", observe.Withdrawn)), invalid: trace{reportState("a", observe.Withdrawn)}},
	{name: "LIVE-3 an unknown outcome with no fault", setup: defaultSetup,
		valid: trace{observe.AnyFault, observe.ReplySent{Refused: true, Unknown: true}}, invalid: trace{observe.ReplySent{Refused: true, Unknown: true}}},
	{name: "INV-10 a paused card is sent automatically", setup: trace{defaultSetup, sendRequest("a"), listCard("a"), runStop()},
		valid: trace{observe.QueueResumed{}, sendCard("a")}, invalid: trace{sendCard("a")}},
	{name: "INV-10 of two cards with one text, the paused card is sent", setup: trace{defaultSetup, sendRequest("a"), listCard("a"), runStop(), submitText("a")},
		valid: trace{sendCard("later")}, invalid: trace{sendCard("a")}},
	{name: "INV-11 Stop is not enabled", setup: trace{defaultSetup, dispatchMessage("a")}, valid: renderScreen(busy, newMessageRow("a")), invalid: renderScreen(observe.Screen{Working: true}, newMessageRow("a"))},
	{name: "INV-11 Stop sends nothing", setup: trace{defaultSetup, dispatchMessage("a"), pressStop},
		valid: trace{observe.RequestSent{Client: clientName, Op: "stop", Method: observe.Interrupt}, renderScreen(busy, newMessageRow("a"))}, invalid: renderScreen(busy, newMessageRow("a"))},
	{name: "LIVE-3 Stop exceeds its timeout", setup: trace{defaultSetup, runTurn("a"), renderScreen(busy, openerA), startStop("stop", "")}, valid: advanceTime(73 * time.Second), invalid: advanceTime(74 * time.Second)},
	{name: "LIVE-3 Stop exceeds its timeout for another agent", setup: trace{observe.HostStarted{Host: observe.Host{StopTimeout: 11 * time.Second}}, startStop("stop", "")},
		valid: advanceTime(11 * time.Second), invalid: advanceTime(12 * time.Second)},
	{name: "LIVE-3 no attempt", setup: trace{defaultSetup, runTurn("a"), startStop("stop", "")},
		valid: trace{observe.InterruptWritten{}, observe.StopDone{}}, invalid: trace{observe.StopDone{}}},
	{name: "LIVE-3 an unopened send is left in doubt", setup: trace{defaultSetup, dispatchMessage("a"), runStop(agentKilled)},
		valid: trace{reportState("a", observe.Withdrawn)}, invalid: trace{reportState("a", observe.InDoubt)}},
}

var placementCases = []invariantCase{
	{name: "INV-12 a stopped send vanishes", setup: trace{defaultSetup, messageWithdrawn}, valid: renderScreen(idle, newMessageRow("a"), stopRow), invalid: renderScreen(idle)},
	{name: "INV-12 a stopped send has Retry", setup: trace{defaultSetup, messageWithdrawn},
		valid: renderScreen(idle, newMessageRow("a"), stopRow), invalid: renderScreen(idle, observe.Row{Key: "a", Text: "a", Retry: true}, stopRow)},
	{name: "INV-13 no stop row", setup: trace{defaultSetup, messageWithdrawn}, valid: renderQuiescent(idle, newMessageRow("a"), stopRow), invalid: renderQuiescent(idle, newMessageRow("a"))},
	{name: "INV-13 two markers", setup: trace{defaultSetup, stoppedBeforeEcho, reportState("a", observe.Withdrawn)},
		valid: renderQuiescent(idle, openerA, newHeaderRow("A"), newStatusRow("A")), invalid: renderQuiescent(idle, openerA, newHeaderRow("A"), newStatusRow("A"), stopRow)},
	{name: "INV-13 the wrong language", setup: trace{startWorld(current, observe.Device{Locale: "es"}), messageWithdrawn},
		valid: renderQuiescent(idle, newMessageRow("a"), modifyCopy(stopRow, func(r *observe.Row) { r.Text = "Detenido" })), invalid: renderQuiescent(idle, newMessageRow("a"), stopRow)},
	{name: "INV-14 an opener below its turn", setup: trace{defaultSetup, stoppedBeforeEcho, reportState("a", observe.Withdrawn)},
		valid: renderQuiescent(idle, openerA, newHeaderRow("A"), newStatusRow("A")), invalid: renderQuiescent(idle, newHeaderRow("A"), newStatusRow("A"), newMessageRow("a"), stopRow)},
	{name: "INV-14 a waiting send opens an agent-initiated turn", setup: trace{defaultSetup, openAgentTurn("T"), enqueueMessage("a"), runStop(reportState("a", observe.Withdrawn), interruptTurn("T"))},
		valid: renderQuiescent(idle, newHeaderRow("T"), newMessageRow("a"), stopRow), invalid: renderQuiescent(idle, newOpenerRow("a", "T"), newHeaderRow("T"))},
	{name: "INV-14 a message is in a turn that did not record it", setup: trace{defaultSetup, runTurn("a"), dispatchMessage("b"), finishTurn("A"), openAgentTurn("T"),
		observe.Agent{Kind: agent.Recorded, ID: "b", Text: "b", Turn: "T"}, reportState("b", observe.Accepted), finishTurn("T")},
		valid: renderQuiescent(idle, openerA, observe.Row{Key: "b", Text: "b", Turn: "T"}), invalid: renderQuiescent(idle, openerA, observe.Row{Key: "b", Text: "b", Turn: "A"})},
	{name: "INV-15 a status row in a finished turn", setup: trace{defaultSetup, runTurn("a"), finishTurn("A")},
		valid: renderQuiescent(idle, openerA, newReplyRow("A")), invalid: renderQuiescent(idle, openerA, newReplyRow("A"), newStatusRow("A"))},
	{name: "INV-15 a status row in no turn", setup: trace{defaultSetup, dispatchMessage("a"), openAgentTurn("U"), finishTurn("U"), runStop(agentKilled)},
		valid:   trace{reportState("a", observe.InDoubt), renderQuiescent(idle, newMessageRow("a"), newStatusRow(""))},
		invalid: trace{reportState("a", observe.Withdrawn), renderQuiescent(idle, newMessageRow("a"), stopRow, newStatusRow(""))}},
	{name: "INV-16 inside the exchange", setup: trace{defaultSetup, withdrawnBehindTurn},
		valid: renderQuiescent(idle, openerA, newReplyRow("A"), newMessageRow("b"), stopRow), invalid: renderQuiescent(idle, openerA, newMessageRow("b"), stopRow, newReplyRow("A"))},
	{name: "INV-16 below a later exchange", setup: trace{defaultSetup, messageWithdrawn, runTurn("b"), finishTurn("B")},
		valid: renderQuiescent(idle, newMessageRow("a"), stopRow, newOpenerRow("b", "B"), newReplyRow("B")), invalid: renderQuiescent(idle, newOpenerRow("b", "B"), newMessageRow("a"), stopRow)},
	{name: "INV-16 a waiting message inside the conversation", setup: trace{defaultSetup, runTurn("a"), enqueueMessage("b")},
		valid: renderScreen(busy, openerA, newReplyRow("A"), newMessageRow("b")), invalid: renderScreen(busy, openerA, newMessageRow("b"), newReplyRow("A"))},
	{name: "INV-17 swapped", setup: trace{defaultSetup, enqueueMessage("a"), enqueueMessage("b"), runStop(reportState("b", observe.Withdrawn), reportState("a", observe.Withdrawn))},
		valid: renderQuiescent(idle, newMessageRow("a"), newMessageRow("b"), stopRow), invalid: renderQuiescent(idle, newMessageRow("b"), newMessageRow("a"), stopRow)},
	{name: "INV-20 a page loses an opener", setup: trace{defaultSetup, stoppedBeforeEcho, reportState("a", observe.Withdrawn)},
		valid: renderPage(openerA, newStatusRow("A")), invalid: renderPage(newStatusRow("A"), newMessageRow("a"), stopRow)},
}

var parityCases = []invariantCase{
	{name: "INV-18 another clock reorders", setup: trace{defaultSetup, renderReference(newMessageRow("a"), newMessageRow("b"))},
		valid: renderAlternateClock(newMessageRow("a"), newMessageRow("b")), invalid: renderAlternateClock(newMessageRow("b"), newMessageRow("a"))},
	{name: "INV-19 a row is missing", setup: trace{defaultSetup, messageWithdrawn, renderReference(newMessageRow("a"), stopRow)}, valid: renderScreen(idle, newMessageRow("a"), stopRow), invalid: renderScreen(idle, newMessageRow("a"))},
	{name: "INV-19 Stopping differs", setup: trace{defaultSetup, startStop("stop", ""), renderReference()}, valid: renderScreen(idle), invalid: renderScreen(observe.Screen{Stopping: true})},
	{name: "INV-21 the outline lists more than the rail", setup: trace{defaultSetup, messageWithdrawn, renderReference(newMessageRow("a"), stopRow)},
		valid: trace{observe.Outline{}, renderQuiescent(idle, newMessageRow("a"), stopRow)}, invalid: trace{observe.Outline{"a"}, renderQuiescent(idle, newMessageRow("a"), stopRow)}},
	{name: "INV-31 new fields change an old client", setup: defaultSetup,
		valid: trace{observe.OldClientScreens{With: newScreen(idle), Without: newScreen(idle)}}, invalid: trace{observe.OldClientScreens{With: newScreen(idle), Without: newScreen(busy)}}},
	{name: "INV-31 a missing capability is used", setup: startWorld(noFields, sender),
		valid: trace{observe.RequestSent{Client: clientName, RequiredFeatures: observe.ConversationStop}}, invalid: trace{observe.RequestSent{Client: clientName, RequiredFeatures: observe.ContinueInterrupted}}},
	{name: "INV-32 a turn id repeats", setup: trace{defaultSetup, pickTurn("a")}, valid: trace{pickTurn("b")}, invalid: trace{pickTurn("a")}},
	{name: "INV-32 nothing to compare with", setup: defaultSetup, valid: trace{renderReference(), renderAlternateClock()}, invalid: renderAlternateClock()},
}

var workCases = []invariantCase{
	{name: "INV-22 a dead agent shows Working", setup: trace{defaultSetup, runTurn("a"), agentExited}, valid: renderScreen(idle, openerA), invalid: renderScreen(busy, openerA)},
	{name: "INV-22 a live agent does not show Working", setup: trace{defaultSetup, runTurn("a")}, valid: renderScreen(busy, openerA), invalid: renderScreen(observe.Screen{CanStop: true}, openerA)},
	{name: "INV-23 a dead agent's prompt is active", setup: trace{defaultSetup, promptRaised, agentExited}, valid: renderScreen(idle, newPromptRow(false)), invalid: renderScreen(idle, newPromptRow(true))},
	{name: "INV-23 its answer is accepted", setup: trace{defaultSetup, promptRaised, agentExited, observe.RequestReceived{Op: "op", Method: observe.Answer, Target: "prompt"}},
		valid: trace{observe.ReplySent{Op: "op", Method: observe.Answer, Refused: true}}, invalid: trace{observe.ReplySent{Op: "op", Method: observe.Answer}}},
	{name: "INV-23 answered twice", setup: trace{defaultSetup, promptRaised}, valid: trace{agentAnswered}, invalid: trace{agentAnswered, agentAnswered}},
	{name: "INV-24 the task keeps running", setup: trace{defaultSetup, startTask("1"), requestTaskStop("1")},
		valid: trace{interruptTask("1"), observe.ReplySent{Op: "op", Method: observe.StopTask}}, invalid: trace{observe.ReplySent{Op: "op", Method: observe.StopTask}}},
	{name: "INV-24 another task is stopped", setup: trace{defaultSetup, startTask("1"), startTask("2"), requestTaskStop("1")}, valid: trace{interruptTask("1")}, invalid: trace{interruptTask("2")}},
	{name: "INV-24 a Stop ends a command", setup: trace{defaultSetup, runTurn("a"), startTask("1"), subagentStarted, startStop("stop", ""), observe.InterruptWritten{}},
		valid: trace{interruptTask("child")}, invalid: trace{interruptTask("1")}},
	{name: "INV-24 a sub-agent is stopped with no interrupt", setup: trace{defaultSetup, runTurn("a"), startStop("stop", "")},
		valid: trace{observe.InterruptWritten{}, subagentStarted, interruptTask("child")}, invalid: trace{subagentStarted, interruptTask("child")}},
	{name: "LIVE-4 still pending", setup: trace{defaultSetup, dispatchMessage("a"), agentExited}, valid: trace{reportState("a", observe.InDoubt), renderQuiescent(idle, newMessageRow("a"))}, invalid: renderQuiescent(idle, newMessageRow("a"))},
	{name: "LIVE-4 a card waits", setup: defaultSetup,
		valid: renderQuiescent(observe.Screen{Cards: []screen.Card{{Held: true}}}), invalid: renderQuiescent(observe.Screen{Cards: []screen.Card{{}}})},
	{name: "LIVE-4 a client is not synchronized", setup: trace{defaultSetup, observe.FrameSent{Client: clientName}}, valid: trace{observe.FrameReceived{Client: clientName}, renderQuiescent(idle)}, invalid: renderQuiescent(idle)},
}

var restartCases = []invariantCase{
	{name: "INV-25 the wrong cause", setup: trace{defaultSetup, hostCrashed}, valid: renderScreen(continuable, openerA, crashRow), invalid: renderScreen(continuable, openerA, quitRow)},
	{name: "INV-25 the agent had already exited", setup: trace{defaultSetup, runTurn("a"), agentExited, reportTurn("A", observe.Cut), hostQuitting, observe.HostExited{}, startHost(current)},
		valid: renderScreen(idle, openerA, genericRow), invalid: renderScreen(idle, openerA, quitRow)},
	{name: "INV-26 no explanation", setup: trace{defaultSetup, hostCrashed}, valid: renderQuiescent(continuable, openerA, crashRow), invalid: renderQuiescent(continuable, openerA)},
	{name: "INV-26 no cause, although the record can be read", setup: trace{defaultSetup, runTurn("a")},
		valid: trace{observe.RecordUnwritten, restartAfterCut, renderQuiescent(continuable, openerA, genericRow)}, invalid: trace{restartAfterCut, renderQuiescent(continuable, openerA, genericRow)}},
	{name: "INV-26 a cut turn is reported as finished", setup: trace{defaultSetup, runTurn("a"), agentExited}, valid: trace{reportTurn("A", observe.Cut)}, invalid: trace{reportTurn("A", observe.Finished)}},
	{name: "INV-27 the row is collapsible", setup: trace{defaultSetup, hostCrashed},
		valid: renderScreen(continuable, openerA, crashRow), invalid: renderScreen(continuable, openerA, modifyCopy(crashRow, func(r *observe.Row) { r.Folds = true }))},
	{name: "INV-27 the row's text changes", setup: trace{defaultSetup, hostCrashed},
		valid: renderScreen(continuable, openerA, crashRow), invalid: renderScreen(continuable, openerA, modifyCopy(crashRow, func(r *observe.Row) { r.Text += " You can continue in this conversation." }))},
	{name: "INV-28 twice", setup: trace{defaultSetup, hostCrashed}, valid: trace{submitContinuation("1")}, invalid: trace{submitContinuation("1"), submitContinuation("2")}},
	{name: "INV-28 after a newer request", setup: trace{defaultSetup, hostCrashed}, valid: trace{enqueueMessage("/context"), submitContinuation("1")}, invalid: trace{enqueueMessage("b"), submitContinuation("1")}},
	{name: "INV-29 Continue is not enabled", setup: trace{defaultSetup, hostCrashed}, valid: renderScreen(continuable, openerA, crashRow), invalid: renderScreen(idle, openerA, crashRow)},
	{name: "INV-29 Continue is enabled during a resume", setup: trace{defaultSetup, hostCrashed, observe.LiveState{Resuming: true}}, valid: renderScreen(idle, openerA, crashRow), invalid: renderScreen(continuable, openerA, crashRow)},
	{name: "INV-30 a failure is not shown", setup: trace{defaultSetup, hostCrashed, pressContinue, observe.ReplyReceived{Client: clientName, Op: "1", Refused: true}},
		valid: renderScreen(observe.Screen{CanContinue: true, ContinueFailed: true}, openerA, crashRow), invalid: renderScreen(continuable, openerA, crashRow)},
	{name: "INV-30 a refusal adds a row", setup: trace{defaultSetup, hostCrashed},
		valid: trace{submitContinuation("1"), continueFailureRow}, invalid: trace{continueFailureRow}},
	{name: "LIVE-5 Continue is not answered", setup: trace{defaultSetup, hostCrashed, pressContinue, submitContinuation("1")},
		valid: trace{observe.LinkFault, observe.RequestTimedOut{Client: clientName, Op: "1"}}, invalid: trace{observe.RequestTimedOut{Client: clientName, Op: "1"}}},
	{name: "LIVE-5 a slow quit", setup: trace{defaultSetup, hostQuitting}, valid: advanceTime(8 * time.Second), invalid: advanceTime(9 * time.Second)},
}

var (
	pressStop          = observe.ButtonPressed{Client: clientName, Button: observe.Stop}
	probe              = observe.ProbeSent{Client: clientName, Text: "a"}
	inDoubt            = trace{dispatchMessage("a"), agentExited, reportState("a", observe.InDoubt)}
	agentAnswered      = observe.Agent{Kind: agent.Answered, ID: "0"}
	hostQuitting       = observe.HostExiting{Cause: observe.Quit}
	continueFailureRow = observe.StatusPosted{Text: "Continuing after the restart failed."}
	pressContinue      = trace{observe.ButtonPressed{Client: clientName, Button: observe.Continue}, observe.RequestSent{Client: clientName, Op: "1", Method: observe.ContinueTurn, Turn: "A"}}
)

func advanceTime(d time.Duration) trace        { return trace{observe.TimeElapsed(d)} }
func newOutboxScreen(id string) observe.Screen { return observe.Screen{Outbox: []string{id}} }
func renderReference(rows ...observe.Row) trace {
	return trace{observe.ReferenceScreen{Screen: newScreen(idle, rows...)}}
}
func renderAlternateClock(rows ...observe.Row) trace {
	return trace{observe.AlternateClockScreen{Screen: newScreen(idle, rows...)}}
}
func startTask(id string) observe.Agent { return observe.Agent{Kind: agent.TaskStarted, ID: id} }

// listCard returns a live state with one card, which has id and the text "a".
func listCard(id string) observe.LiveState {
	return observe.LiveState{Cards: []observe.Card{{ID: id, Text: "a"}}}
}

func newPromptRow(active bool) observe.Row {
	return observe.Row{Key: "prompt", Kind: screen.Prompt, Turn: "A", Pending: true, Active: active}
}

func requestTaskStop(id string) observe.RequestReceived {
	return observe.RequestReceived{Op: "op", Method: observe.StopTask, Target: id}
}

func interruptTask(id string) observe.Agent {
	return observe.Agent{Kind: agent.TaskEnded, ID: id, Detail: agent.Interrupted}
}

func submitContinuation(id string) observe.MessageStatus {
	return observe.MessageStatus{ID: id, Text: "go on", State: observe.Waiting, Origin: observe.Continuation}
}

func generateIDs(prefix string, n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprint(prefix, i+1))
	}
	return ids
}

func TestEachInvariantRejectsOnlyInvalidTrace(t *testing.T) {
	var untested []string
	sources, _ := filepath.Glob("*.go")
	for _, path := range append(sources, "../../docs/invariants.md") {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		untested = append(untested, regexp.MustCompile(`\b(INV|LIVE)-\d+`).FindAllString(string(text), -1)...)
	}
	for _, testCase := range slices.Concat(deliveryCases, stopCases, placementCases, parityCases, workCases, restartCases) {
		invariant, _, _ := strings.Cut(testCase.name, " ")
		untested = slices.DeleteFunc(untested, func(id string) bool { return id == invariant })
		t.Run(testCase.name, func(t *testing.T) {
			actual, messages := runChecks(testCase.setup, testCase.valid)
			assert.Empty(t, actual, messages)
			actual, messages = runChecks(testCase.setup, testCase.invalid)
			assert.Empty(t, cmp.Diff([]string{invariant}, actual), "-expected +actual\n%s", messages)
		})
	}
	assert.Empty(t, untested)
}
