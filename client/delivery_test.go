package client_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/agentsim/agentsim/client"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/sim"
)

var unknownOutcome = protocol.Response{Refusal: protocol.OutcomeUnknown}

// TIME-5, OUTBOX-2, OUTBOX-5
func TestOutboxBacksOffAndBlocksLaterMessages(t *testing.T) {
	d := startDevice(client.DesktopOutbox, newSnapshot(0))
	d.deliver(client.Send{Text: "a"}, client.Send{Text: "b"})
	var delays []time.Duration
	for range 7 {
		d.respond(unknownOutcome)
		delays = append(delays, d.fireNextTimer()/time.Second)
		assert.Equal(t, "me-1", d.lastRequest().Op)
	}
	assert.Equal(t, []time.Duration{1, 2, 4, 8, 16, 16, 16}, delays)

	d.respond(protocol.Response{Submission: &protocol.Submission{State: protocol.Unknown, Reason: protocol.ReasonClosed}})
	assert.Equal(t, "b", d.lastRequest().Text, "a response with the state Unknown must remove the entry")
	d.respond(unknownOutcome)
	assert.Equal(t, time.Second, d.fireNextTimer(), "the backoff must reset for the next message")
}

// TIME-4, PHONE-2
func TestPhoneRetainsMessageWithUnknownOutcome(t *testing.T) {
	d := startDevice(client.Phone, newSnapshot(0))
	d.deliver(client.Send{Text: "a"})
	assert.Equal(t, 15*time.Second, d.fireNextTimer())
	d.assertLines(t, "> a [Sending…]")
	assert.Equal(t, 20*time.Second, d.fireNextTimer())
	d.assertLines(t, "> a [Delivery unconfirmed]")
	assert.Zero(t, d.fireNextTimer(), "the phone must not resend automatically")

	d.deliver(client.Send{Text: "b"}, client.Send{Text: "a"})
	assert.Equal(t, []string{"me-1", "me-2", "me-1"}, d.listOperationIDs(protocol.Send))
}

// PHONE-2, PHONE-3
func TestPhoneRestoresRejectedMessageAfterLostResponse(t *testing.T) {
	d := startDevice(client.Phone, newSnapshot(0))
	d.deliver(client.Send{Text: "a"})
	d.fireNextTimer()
	d.deliver(withSubmission(newBatch(2), 2, protocol.Submission{ID: "me-1", Text: "a", State: protocol.Rejected, Rejection: protocol.StartFailed}))
	d.assertLines(t, "composer: a", "notice: Not sent: Codex failed to start.")
}

// PHONE-5, STOP-3
func TestPhoneReusesStopIDOnlyAfterLostResponse(t *testing.T) {
	d := startDevice(client.Phone, withWorking(newSnapshot(0)))
	d.deliver(client.Stop{})
	d.fireNextTimer()
	assert.Equal(t, "Stop unconfirmed", d.Screen().Notice)
	d.deliver(client.Stop{})
	d.respond(unknownOutcome)
	d.deliver(client.Stop{})
	assert.Equal(t, []string{"me-1", "me-1", "me-2"}, d.listOperationIDs(protocol.Stop))
}

// TIME-5, SENDER-1, SENDER-3, SENDER-5
func TestSenderRestoresMessageOnTimeout(t *testing.T) {
	d := startDevice(client.DesktopSender, newSnapshot(0))
	d.deliver(sim.Down{}, client.Send{Text: "a"}, client.Type{Text: "b"}, client.Send{Text: "b", FromComposer: true})
	assert.Equal(t, 30*time.Second, d.fireNextTimer())
	assert.Equal(t, "b\na", d.Screen().Composer)
	assert.Contains(t, d.Screen().Notice, "Your message was not sent.")

	d.deliver(sim.Up{})
	assert.Empty(t, d.listOperationIDs(protocol.Send))
}

// SENDER-2
func TestSenderIgnoresResponseAfterJournalUpdate(t *testing.T) {
	d := startDevice(client.DesktopSender, newSnapshot(0))
	d.deliver(client.Send{Text: "a"}, withSubmission(newBatch(1), 1, protocol.Submission{ID: "me-1", Text: "a", State: protocol.Unknown}))
	d.respond(unknownOutcome)
	d.assertLines(t, "> a")
	assert.Empty(t, d.timers)
}
