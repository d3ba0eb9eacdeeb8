package host_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/host/protocol"
)

// SEND-4, DATA-9, DATA-10
func TestTurnEndResolvesUnechoedSends(t *testing.T) {
	for status, expected := range map[wire.Status]protocol.Submission{
		wire.Interrupted: {State: protocol.Rejected, Rejection: protocol.Cancelled},
		wire.Failed:      {State: protocol.Rejected, Rejection: protocol.ProviderRejected},
		wire.Completed:   {State: protocol.Unknown, Reason: "provider_idle_before_acknowledgement"},
	} {
		f := newFixture(t)
		f.pickTurn("start")
		f.deliverCodexFrames(newTurnStarted("start"))
		f.sendRequest(newSendRequest("steer"))
		f.deliverCodexFrames(f.lastCodexRequest().Answer(wire.SteerResult{Turn: "start"}), newTurnCompleted("start", status))
		for _, via := range []string{"start", "steer"} {
			submission := f.submission(via)
			if expected.State == protocol.Rejected {
				expected.AnsweredIn = &protocol.AnsweredIn{Turn: "turn:start", Via: via}
			}
			actual := protocol.Submission{State: submission.State, Rejection: submission.Rejection, Reason: submission.Reason, AnsweredIn: submission.AnsweredIn}
			assertNoDiff(t, expected, actual)
		}
	}
}

// DATA-10, MIX-1
func TestWithdrawalFieldsPerProfile(t *testing.T) {
	for profile, expected := range map[host.Profile]protocol.Submission{
		host.Current:  {Sequence: 1, Rejection: protocol.Cancelled, AnsweredIn: &protocol.AnsweredIn{}},
		host.NoFields: {Rejection: protocol.Cancelled},
		host.Oldest:   {Reason: "provider_cancelled_before_start"},
	} {
		f := newFixture(t, func(c *host.Config) { c.Profile = profile })
		f.sendRequest(newSendRequest("a"))
		f.sendRequest(protocol.Request{Method: protocol.Stop})
		f.deliverCodexExit()
		submission := f.sendRequest(newSendRequest("a")).Submission
		actual := protocol.Submission{Sequence: submission.Sequence, Rejection: submission.Rejection, Reason: submission.Reason, AnsweredIn: submission.AnsweredIn}
		assertNoDiff(t, expected, actual)
	}
}

// DATA-5, SEND-5, TIME-1
func TestOnlyUnknownStateCanBeResolvedAgain(t *testing.T) {
	f := newFixture(t)
	f.startTurn("a")
	f.sendRequest(newSendRequest("b"))
	assert.Equal(t, 30*time.Second, f.fireNextTimer())
	assert.Equal(t, "provider_write_outcome_unknown", f.submission("b").Reason)
	assert.Empty(t, f.timers, "no timer may resolve a send in doubt")
	f.deliverCodexFrames(newEcho("a", "b"))
	assert.Equal(t, protocol.Accepted, f.submission("b").State)

	f.sendRequest(newSendRequest("c"))
	f.deliverCodexFrames(f.lastCodexRequest().Answer(wire.SteerResult{Turn: "a"}), newTurnCompleted("a", wire.Interrupted), newEcho("a", "c"))
	assert.Equal(t, protocol.Accepted, f.submission("b").State)
	assert.True(t, f.submission("c").IsWithdrawn())
}

// SEND-3, TIME-1
func TestOnlyFirstSendWaitsForPickedTurn(t *testing.T) {
	f := newFixture(t)
	f.pickTurn("a")
	f.sendRequest(newSendRequest("b"))
	assert.True(t, f.submission("b").IsWaiting())
	assert.Equal(t, 5*time.Second, f.fireNextTimer())
	assert.IsType(t, wire.TurnStart{}, f.lastCodexRequest().Params)

	f.deliverCodexFrames(f.lastCodexRequest().Answer(wire.TurnResult{Turn: wire.Turn{ID: "a"}}))
	f.sendRequest(newSendRequest("c"))
	assert.True(t, f.submission("c").IsInFlight())
}

// AGENT-5
func TestResumeRevisesStartTimes(t *testing.T) {
	f := newFixture(t)
	f.elapsed = 7 * time.Second
	f.startTurn("a")
	f.deliverCodexFrames(newTurnCompleted("a", wire.Completed))
	f.deliverCodexExit()
	f.sendRequest(newSendRequest("b"))
	assert.Equal(t, wire.ThreadResume{Thread: "thread"}, f.lastCodexRequest().Params)
	assert.Greater(t, f.inspectChat().Journal.Item("turn:a").Turn.StartedAt, int64(7000))

	f.deliverCodexFrames(f.lastCodexRequest().Answer(wire.Session{Thread: wire.Thread{ID: "thread", Turns: []wire.Turn{{ID: "a", StartedAt: 7, CompletedAt: 7}}}}))
	assert.Equal(t, int64(7000), f.inspectChat().Journal.Item("turn:a").Turn.StartedAt)
}

// QUEUE-5
func TestRestartConvertsOnlyTextMessagesToCards(t *testing.T) {
	f := newFixture(t)
	for _, request := range []protocol.Request{newSendRequest("/compact"), newSendRequest("a"), {Method: protocol.Send, Op: "picture", Images: 1}, newSendRequest("b")} {
		f.sendRequest(request)
	}
	f.restartHost()
	assertNoDiff(t, []protocol.Card{{ID: "a", Text: "a", Held: true}, {ID: "b", Text: "b", Held: true}}, f.inspectChat().Live.Cards)
	for _, id := range []string{"/compact", "picture"} {
		assert.Equal(t, protocol.HostRestarted, f.submission(id).Rejection)
		assert.False(t, f.submission(id).IsOwnedByCard())
	}
}
