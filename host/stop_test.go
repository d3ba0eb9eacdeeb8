package host_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/host/protocol"
)

var stopRequest = protocol.Request{Method: protocol.Stop}

// TIME-1, TIME-3, STOP-10, STOP-12, STOP-14
func TestStopTimesOutAtEveryStage(t *testing.T) {
	f := newFixture(t)
	f.pickTurn("a")
	f.sendRequest(stopRequest)
	assert.Contains(t, slices.Collect(maps.Values(f.timers)), 30*time.Second)
	f.deliverCodexFrames(f.lastCodexRequest().Refuse(wire.InvalidRequest, wire.NoTurnToInterrupt))
	assert.Equal(t, []time.Duration{5 * time.Second}, slices.Collect(maps.Values(f.timers)))
	f.deliverCodexFrames(newTurnStarted("a"))
	assert.Equal(t, 30*time.Second, f.fireNextTimer())
	assert.Equal(t, 1, f.killCount)
	assert.Equal(t, 8*time.Second, f.fireNextTimer())

	assert.Equal(t, protocol.OutcomeUnknown, f.lastResponse().Refusal)
	assertNoDiff(t, []string{"turn:a: Cancellation was not confirmed."}, f.statusRows())
	assert.True(t, f.submission("a").IsInFlight())

	f.sendRequest(stopRequest)
	f.deliverCodexExit()
	assert.True(t, f.lastResponse().Cancelled)
	// STOP-18: the status row is replaced.
	assertNoDiff(t, []string{"turn:a: Cancellation requested."}, f.statusRows())
}

// STOP-3, STOP-5
func TestDuplicateStopWritesNoEvent(t *testing.T) {
	f := newFixture(t)
	f.startTurn("a")
	stopAndCountEvents := func() int {
		f.sendRequest(stopRequest)
		f.deliverCodexFrames(f.lastCodexRequest().Refuse(wire.InvalidRequest, "busy"))
		return len(f.inspectChat().Journal.Stops)
	}
	assert.Equal(t, 1, stopAndCountEvents())
	assert.Equal(t, 1, stopAndCountEvents())
	f.sendRequest(newSendRequest("b"))
	f.deliverCodexFrames(f.lastCodexRequest().Answer(wire.SteerResult{Turn: "a"}))
	assert.Equal(t, 2, stopAndCountEvents(), "a Stop after a new send must append an event")
	assertNoDiff(t, []string{"turn:a: Codex didn't stop: busy."}, f.statusRows())
}

// STOP-10, STOP-11
func TestStopIsDeclinedWhenTurnEndsBeforeOpening(t *testing.T) {
	f := newFixture(t)
	f.pickTurn("a")
	f.sendRequest(stopRequest)
	f.deliverCodexFrames(f.lastCodexRequest().Refuse(wire.InvalidRequest, wire.NoTurnToInterrupt))
	f.deliverCodexFrames(newTurnCompleted("a", wire.Failed))

	assert.False(t, f.lastResponse().Cancelled)
	assert.Zero(t, f.killCount)
	assertNoDiff(t, []string{"thread: Codex had no turn running to stop."}, f.statusRows())
	assert.Equal(t, &protocol.AnsweredIn{}, f.submission("a").AnsweredIn, "DATA-10: null for a turn that never opened")
}

// STOP-11, STOP-12, STOP-19, STOP-20
func TestStopDoesNotAffectLaterTurn(t *testing.T) {
	for _, code := range []int{wire.InvalidRequest, wire.InternalError} {
		f := newFixture(t)
		f.startTurn("a")
		f.sendRequest(stopRequest)
		assert.True(t, f.inspectChat().Live.Stopping)
		f.deliverCodexFrames(newTurnCompleted("a", wire.Completed), newTurnStarted("own"), f.lastCodexRequest().Refuse(code, "another turn is active"))

		assertNoDiff(t, protocol.Response{Method: protocol.Stop, Op: "op-1"}, f.lastResponse())
		assert.Zero(t, f.killCount)
		assert.False(t, f.inspectChat().Live.Stopping)
		assert.Equal(t, protocol.Success, f.inspectChat().Journal.Item("turn:a").Turn.Outcome)

		f.deliverCodexFrames(newTurnCompleted("own", wire.Interrupted))
		assert.True(t, f.inspectChat().Journal.Item("turn:own").Turn.IsCut())
	}
}

// STOP-9
func TestWithdrawalsPrecedeNextDispatch(t *testing.T) {
	f := newFixture(t)
	f.pickTurn("a")
	f.deliverCodexFrames(newTurnStarted("a"))
	f.sendRequest(stopRequest)
	f.sendRequest(newSendRequest("b"))
	f.deliverCodexFrames(f.lastCodexRequest().Answer(wire.Empty{}))
	assert.True(t, f.lastResponse().Cancelled, "the Stop's response must not wait for turn/completed")
	assert.Nil(t, f.inspectChat().Journal.Send("b"))

	f.deliverCodexFrames(newTurnCompleted("a", wire.Interrupted))
	assert.True(t, f.submission("a").IsWithdrawn())
	assert.True(t, f.submission("b").IsInFlight())
}
