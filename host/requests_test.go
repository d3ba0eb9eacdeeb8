package host_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/host/protocol"
)

// DATA-12, SEND-1
func TestRetryRespondsFromReceipt(t *testing.T) {
	f := newFixture(t)
	assert.Equal(t, protocol.Pending, f.sendRequest(newSendRequest("a")).Submission.State)
	f.startTurn("a")
	f.restartHost()
	before := f.inspectChat().Journal.Cursor

	assert.Equal(t, protocol.Accepted, f.sendRequest(newSendRequest("a")).Submission.State, "a retry must return the current state, even after a crash")
	assert.Equal(t, protocol.Conflict, f.sendRequest(protocol.Request{Method: protocol.Send, Op: "a", Text: "other"}).Refusal)
	assert.Equal(t, protocol.Conflict, f.sendRequest(protocol.Request{Method: protocol.Stop, Op: "a"}).Refusal)
	assert.Equal(t, before, f.inspectChat().Journal.Cursor)
}

// DATA-12
func TestFailedWriteLeavesNoReceipt(t *testing.T) {
	f := newFixture(t)
	f.faults = []string{host.FailWrite}
	assert.Equal(t, protocol.NotWritten, f.sendRequest(newSendRequest("a")).Refusal)
	assert.Empty(t, f.inspectChat().Journal.Items)

	f.faults = nil
	assert.Equal(t, protocol.Pending, f.sendRequest(newSendRequest("a")).Submission.State)
}

// DATA-12, TASK-1
func TestRetriedTaskStopIgnoresLaterTasks(t *testing.T) {
	f := newFixture(t)
	f.startTurn("a")
	stopAllTasks := protocol.Request{Method: protocol.StopTask, Op: "stop"}
	f.sendRequest(stopAllTasks)
	f.deliverCodexFrames(wire.Answer{ID: wire.StringID("tasks"), Result: wire.Terminals{Data: []wire.Terminal{{Process: "1"}}}})
	requestCount := len(f.codexRequests)

	assert.False(t, f.sendRequest(stopAllTasks).Cancelled)
	assert.Len(t, f.codexRequests, requestCount)
	f.sendRequest(protocol.Request{Method: protocol.StopTask})
	assert.Equal(t, wire.Terminate{Thread: "thread", Process: "1"}, f.lastCodexRequest().Params, "a new Op must stop the task")
}

// DATA-12, TIME-6
func TestOperationExpiresOutsideAgeBounds(t *testing.T) {
	const now = 100 * time.Hour
	for issued, expected := range map[time.Duration]protocol.Refusal{
		now - 24*time.Hour:                     "",
		now - 24*time.Hour - time.Millisecond:  protocol.Expired,
		now + 5*time.Minute:                    "",
		now + 5*time.Minute + time.Millisecond: protocol.Expired,
	} {
		f, request := newFixture(t), newSendRequest("a")
		f.elapsed, request.IssuedAt = now, issued.Milliseconds()
		assert.Equal(t, expected, f.sendRequest(request).Refusal, "issued at %s", issued)
		f.elapsed *= 2
		if expected == "" {
			assert.Empty(t, f.sendRequest(request).Refusal, "an Op with a receipt must not expire")
		}
	}
}

// TIME-6, FRAME-1, FRAME-2
func TestPageSizes(t *testing.T) {
	f := newFixture(t)
	for n := range 250 {
		f.sendRequest(newSendRequest(strconv.Itoa(n)))
	}
	f.deliverMessage("other", protocol.Request{Method: protocol.Subscribe})
	snapshot := f.frames[len(f.frames)-1].Page
	require.Len(t, snapshot.Items, 200)
	assert.True(t, snapshot.HasOlder)

	older := f.sendRequest(protocol.Request{Method: protocol.History, Before: snapshot.Items[0].Position}).Page
	require.Len(t, older.Items, 40)
	assert.Equal(t, "49", older.Items[39].ID)
}

// TIME-6, QUEUE-1
func TestQueueRefusesCardBeyondLimit(t *testing.T) {
	f := newFixture(t)
	f.startTurn("busy")
	queue := protocol.Request{Method: protocol.Send, Text: "later", Queue: true}
	for range 20 {
		require.Empty(t, f.sendRequest(queue).Refusal)
	}
	assert.Equal(t, protocol.NotApplicable, f.sendRequest(queue).Refusal)
	assert.Len(t, f.inspectChat().Live.Cards, 20)
}

// MIX-3
func TestMissingCapabilitiesAreRefused(t *testing.T) {
	f := newFixture(t, func(c *host.Config) { c.Capabilities = 0 })
	for _, request := range []protocol.Request{
		{Method: protocol.Stop}, {Method: protocol.Stop, Turn: "T", Target: "p"}, {Method: protocol.Continue, Turn: "T"},
		{Method: protocol.Send, Queue: true}, {Method: protocol.RetryMessage}, {Method: "dance"},
	} {
		assert.Equal(t, protocol.MethodNotFound, f.sendRequest(request).Refusal, "%#v", request)
	}
}

// CONT-3, DATA-3, STOP-4
func TestRequestWithInvalidTargetHasNoEffect(t *testing.T) {
	f := newFixture(t)
	f.startTurn("a")
	f.deliverCodexFrames(newTurnCompleted("a", wire.Completed))
	before, requestCount := f.inspectChat().Journal.Cursor, len(f.codexRequests)
	for _, name := range []string{"", "missing", "a"} {
		for _, method := range []protocol.Method{
			protocol.Stop, protocol.Answer, protocol.RetryMessage, protocol.SendCard, protocol.DeleteCard, protocol.Continue, protocol.Rewind,
		} {
			answer := f.sendRequest(protocol.Request{Method: method, Turn: name, Target: name})
			assert.Equal(t, method, answer.Method, "the request must get a response")
			assert.False(t, answer.Cancelled)
		}
	}
	assert.Equal(t, before, f.inspectChat().Journal.Cursor)
	assert.Len(t, f.codexRequests, requestCount)
}

// DATA-3
func TestPromptAcceptsOnlyFirstAnswer(t *testing.T) {
	f := newFixture(t)
	f.startTurn("a")
	f.deliverCodexFrames(wire.Request{ID: wire.NumberID(0), Params: wire.Approval{Command: "rm"}})
	answer := protocol.Request{Method: protocol.Answer, Target: f.inspectChat().Live.Work.Actionable[0], Revision: 2}
	assert.Equal(t, protocol.NotApplicable, f.sendRequest(answer).Refusal, "the prompt has no revision 2")

	answer.Revision = 1
	assert.Empty(t, f.sendRequest(answer).Refusal)
	assert.Equal(t, protocol.NotApplicable, f.sendRequest(answer).Refusal)
}

// DATA-13, STOP-2
func TestSerialQueueBlocksRequestsButNotOutput(t *testing.T) {
	f := newFixture(t)
	f.startTurn("a")
	f.sendRequest(protocol.Request{Method: protocol.Stop, Op: "stop"})
	interrupt := f.lastCodexRequest()
	assert.Zero(t, f.sendRequest(newSendRequest("b")))

	f.deliverCodexFrames(wire.Delta{Turn: "a", Item: "reply", Text: "meanwhile"})
	assert.True(t, slices.ContainsFunc(f.inspectChat().Journal.Items, func(item *protocol.Item) bool { return item.Text == "meanwhile" }))
	assert.Nil(t, f.inspectChat().Journal.Send("b"))

	f.deliverCodexFrames(interrupt.Answer(wire.Empty{}))
	assertNoDiff(t, []string{"stop", "b"}, []string{f.responses[len(f.responses)-2].Op, f.lastResponse().Op})
}
