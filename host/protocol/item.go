// Package protocol defines the messages between the host and its clients.
package protocol

import (
	"cmp"

	"github.com/agentsim/agentsim/sim"
)

// A Position is the only sort key of a chat's items (DATA-2).
type Position struct{ Seq, Index int }

// Compare returns -1, 0 or +1 if p is before, equal to or after q.
func (p Position) Compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Seq, q.Seq), cmp.Compare(p.Index, q.Index))
}

// Before reports whether p comes before q.
func (p Position) Before(q Position) bool { return p.Compare(q) < 0 }

// Thread is the scope of an item that is in no turn (DATA-3).
const Thread = "thread"

// An Item is one entry of a chat.
type Item struct {
	sim.Frozen `json:"-"`

	ID       string
	Revision int
	Position Position
	// Scope is a turn record's id or [Thread]. The oldest hosts leave it empty.
	Scope string
	Fence int // fencing token of the child that produced or received the item
	Kind  Kind
	Text  string

	Images  int  `json:",omitzero"` // image count of a user message
	Command bool `json:",omitzero"` // a user message such as /compact, or the turn that runs it

	Prompt PromptState `json:",omitzero"`
	Status *Status     `json:",omitzero"`
	Turn   *Turn       `json:",omitzero"`
}

// Kind is the type of an item.
type Kind uint8

// The kinds of item.
const (
	UserMessage Kind = iota
	AssistantMessage
	ToolCall
	Approval
	Question
	StatusRow
	TurnRecord
)

// PromptState is the state of an approval or question.
type PromptState uint8

// The states of a prompt. Other items have the zero value.
const (
	PromptPending PromptState = iota + 1
	PromptResolved
	PromptCancelled
)

// Status specifies the presentation of a status row.
type Status struct {
	sim.Frozen `json:"-"`

	Red          bool
	Presentation string
	// ProviderExited marks a row that explains a cut turn (CRASH-7).
	ProviderExited bool
	Cause          Cause
}

// AppStop is the presentation of a cause row.
const AppStop = "app-stop"

// A Cause is the reason why a runtime exited. It is empty if the reason is unknown.
type Cause string

// Exit causes.
const (
	Quit   Cause = "quit"
	Update Cause = "update"
	Crash  Cause = "crash"
)

// A Turn is the body of a turn record (DATA-11). Times are in milliseconds; zero is absent.
type Turn struct {
	sim.Frozen `json:"-"`

	ID      string // the agent's turn ID
	State   TurnState
	Outcome Outcome
	// Key is the opening message's ID, or the agent's key for that message, or the record's own ID
	// for an agent-initiated turn. The oldest hosts leave it empty.
	Key                    string
	KeyIsMessage           bool // Key is a message ID, so no other message is the opener even if that message is not loaded
	StartedAt, CompletedAt int64
}

// TurnState is the lifecycle state of a turn.
type TurnState uint8

// The states of a turn.
const (
	Running TurnState = iota
	Completed
	Interrupted
	Unverifiable // the exit of the turn's child has not been observed
)

// Outcome is the result of an ended turn, or NoOutcome if unknown.
type Outcome uint8

// The outcomes of a turn.
const (
	NoOutcome Outcome = iota
	Success
	Failure
	Cancellation
)

// IsCut reports whether the turn was interrupted without a user's request.
func (t *Turn) IsCut() bool { return t.State == Interrupted && t.Outcome == NoOutcome }
