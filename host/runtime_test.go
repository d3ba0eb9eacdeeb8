package host_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/host/protocol"
)

const genericRow = "turn:a: Codex stopped while this response was in progress. You can continue in this conversation."

// CRASH-1, CRASH-4, TIME-6. The child survives every restart, and exits only in the last runtime.
func TestStoreRetainsSixteenRuntimeRecords(t *testing.T) {
	for restarts, expected := range map[int]string{16: "turn:a: crash", 17: genericRow} {
		f := newFixture(t)
		f.startTurn("a")
		for range restarts {
			f.restartHost()
			assert.Equal(t, protocol.Unverifiable, f.inspectChat().Live.LatestTurn.Turn.State, "CRASH-8")
		}
		f.deliverCodexExit()
		assertNoDiff(t, []string{expected}, f.statusRows())
	}
}

// CRASH-2, CRASH-5, TIME-3
func TestFirstExitCausePersistsAcrossRuntimes(t *testing.T) {
	f := newFixture(t)
	f.startTurn("a")
	f.deliverMessage("", host.Update)
	f.deliverMessage("", host.Quit)
	assert.Equal(t, 8*time.Second, f.fireNextTimer())
	f.restartHost()
	f.restartHost()
	f.deliverCodexExit()
	assertNoDiff(t, []string{"turn:a: update"}, f.statusRows())
}

// CRASH-6, CLOSE-2
func TestEvictionIsNotAttributedToQuit(t *testing.T) {
	f := newFixture(t)
	f.pickTurn("a")
	f.deliverMessage("", host.Evict{})
	f.deliverCodexFrames(newTurnStarted("a"))
	f.deliverMessage("", host.Quit)
	f.deliverCodexExit()
	f.restartHost()
	assert.True(t, f.inspectChat().Live.LatestTurn.Turn.IsCut())
	assert.Empty(t, f.statusRows())
	assert.Equal(t, "provider_closed_before_acknowledgement", f.submission("a").Reason)
}

// RESUME-1
func TestStopDuringQuitClearsRestartOffer(t *testing.T) {
	f := newFixture(t)
	f.startTurn("a")
	f.sendRequest(newSendRequest("b")) // The serial queue waits for Codex's response, so the Stop is queued.
	f.sendRequest(stopRequest)
	f.deliverMessage("", host.Quit)
	f.deliverCodexFrames(f.lastCodexRequest().Answer(wire.SteerResult{Turn: "a"}))
	f.deliverCodexExit()
	f.restartHost()
	assert.Equal(t, protocol.NothingOffered, f.inspectChat().Live.Launch)
}

// RESUME-1
func TestRestartOffer(t *testing.T) {
	for name, testCase := range map[string]struct {
		before   func(*fixture)
		expected protocol.Launch
	}{
		"working":  {before: func(*fixture) {}, expected: protocol.Asking},
		"idle":     {before: func(f *fixture) { f.deliverCodexFrames(newTurnCompleted("a", wire.Completed)) }, expected: protocol.NothingOffered},
		"stopping": {before: func(f *fixture) { f.sendRequest(stopRequest) }, expected: protocol.NothingOffered},
	} {
		f := newFixture(t)
		f.startTurn("a")
		testCase.before(f)
		f.deliverMessage("", host.Quit)
		f.deliverCodexExit()
		f.restartHost()
		assert.Equal(t, testCase.expected, f.inspectChat().Live.Launch, name)
	}
}
