package protocol_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentsim/agentsim/host/protocol"
)

// DATA-8
func TestIsWithdrawn(t *testing.T) {
	for _, testCase := range []struct {
		protocol.Submission
		expected bool
	}{
		{Submission: protocol.Submission{State: protocol.Rejected, Rejection: protocol.Cancelled}, expected: true},
		{Submission: protocol.Submission{State: protocol.Rejected, Reason: "provider_cancelled_before_start"}, expected: true},
		{Submission: protocol.Submission{State: protocol.Rejected, Rejection: protocol.StartFailed, Reason: protocol.ReasonCancelled}},
		{Submission: protocol.Submission{State: protocol.Rejected}},
		{Submission: protocol.Submission{State: protocol.Unknown, Reason: protocol.ReasonCancelled}},
	} {
		assert.Equal(t, testCase.expected, testCase.IsWithdrawn(), "%+v", testCase.Submission)
	}
}

// CONT-1
func TestSitsOnCut(t *testing.T) {
	type items = []*protocol.Item
	newTurn := func(id string, state protocol.TurnState, outcome protocol.Outcome) *protocol.Item {
		return &protocol.Item{ID: id, Kind: protocol.TurnRecord, Turn: &protocol.Turn{State: state, Outcome: outcome}}
	}
	newCutRow := func(scope string, cause protocol.Cause) *protocol.Item {
		return &protocol.Item{Kind: protocol.StatusRow, Scope: scope, Status: &protocol.Status{ProviderExited: true, Cause: cause}}
	}
	newMessage := func(scope string) *protocol.Item { return &protocol.Item{Kind: protocol.UserMessage, Scope: scope} }
	markAsCommand := func(item *protocol.Item) *protocol.Item {
		item.Command = true
		return item
	}
	cut, cause, done := newTurn("T", protocol.Interrupted, protocol.NoOutcome), newCutRow("T", protocol.Crash), newTurn("U", protocol.Completed, protocol.Success)
	onCut := items{newMessage(protocol.Thread), cut, cause}

	for _, testCase := range []struct {
		name     string
		items    items
		state    protocol.State
		expected string
	}{
		{"a cut with a cause", onCut, protocol.Accepted, "T"},
		{"a steer into the cut turn", items{cut, newMessage("T"), cause}, protocol.Unknown, "T"},
		{"a later command with its turn and output", slices.Concat(onCut, items{
			markAsCommand(newMessage(protocol.Thread)), markAsCommand(newTurn("C", protocol.Completed, protocol.Success)), {Kind: protocol.AssistantMessage, Scope: "C"},
		}), protocol.Accepted, "T"},
		{"an empty chat", nil, protocol.Accepted, ""},
		{"a pending submission", onCut, protocol.Pending, ""},
		{"a later message", slices.Concat(onCut, items{newMessage(protocol.Thread)}), protocol.Unknown, ""},
		{"a later turn", slices.Concat(onCut, items{done}), protocol.Accepted, ""},
		{"the generic row", items{cut, newCutRow("T", "")}, protocol.Accepted, ""},
		{"a cause row in no turn", items{cut, newCutRow(protocol.Thread, protocol.Crash)}, protocol.Accepted, ""},
		{"a stopped turn", items{newTurn("T", protocol.Interrupted, protocol.Cancellation), cause}, protocol.Accepted, ""},
		{"an unverifiable turn", items{newTurn("T", protocol.Unverifiable, protocol.NoOutcome), cause}, protocol.Accepted, ""},
	} {
		assert.Equal(t, testCase.expected, protocol.SitsOnCut(testCase.items, []*protocol.Submission{{State: testCase.state}}, ""), testCase.name)
	}
}

// MIX-3
func TestRequiredCapability(t *testing.T) {
	for request, expected := range map[protocol.Request]protocol.Capability{
		{Method: protocol.Send}:                         0,
		{Method: protocol.Send, Queue: true}:            protocol.QueuedMessages,
		{Method: protocol.Stop}:                         protocol.ConversationStop,
		{Method: protocol.Stop, Turn: "T"}:              0,
		{Method: protocol.Stop, Turn: "T", Target: "p"}: protocol.PromptCancel,
		{Method: protocol.Continue, Turn: "T"}:          protocol.ContinueInterrupted,
		{Method: protocol.RetryMessage}:                 protocol.RetryInPlace,
	} {
		assert.Equal(t, expected, request.RequiredCapability(), "%#v", request)
	}
	assert.False(t, (*protocol.Hello)(nil).HasCapability(protocol.AllCapabilities), "a nil Hello must have no capabilities")
}
