package protocol

import "github.com/agentsim/agentsim/sim"

// A Cursor identifies a row of a chat's journal.
type Cursor struct{ Epoch, Seq int }

// A Page is a range of items in position order, with the submissions of its user messages (FRAME-2).
type Page struct {
	Items       []*Item
	Submissions []*Submission
	HasOlder    bool
}

// A Frame is an update from the host to a subscriber (FRAME-1).
type Frame struct {
	sim.Frozen `json:"-"`

	Kind   FrameKind
	Cursor Cursor
	// Page is the newest page or, in a batch, the changed items and submissions.
	Page    Page
	Removed []string
	HasRows bool // false for a batch that covers no journal row
	Hello   *Hello
	Live    Live
}

// FrameKind specifies how a client applies a frame.
type FrameKind string

// The kinds of frame.
const (
	Snapshot FrameKind = "snapshot"
	Batch    FrameKind = "batch"
	Reset    FrameKind = "reset" // replaces all client state after an epoch change
)

func (f *Frame) String() string { return string(f.Kind) }

// Live is the state in a frame that is not stored in the journal.
type Live struct {
	// Work and LatestTurn are nil in a batch without rows that does not change them (WORK-3).
	Work       *Work
	LatestTurn *Item
	Stopping   bool
	Cards      []Card
	Pause      Pause
	Tasks      []Task
	Launch     Launch
}

// Work is the chat's activity as reported by the host (WORK-1). Older hosts omit it.
type Work struct {
	sim.Frozen `json:"-"`

	Working    bool
	Turn       string   // record ID of the current child's running turn, or ""
	Actionable []string // IDs of the prompts that can be answered
}

// A Card is a message queued on the host (QUEUE-1).
type Card struct {
	ID, Text string
	Held     bool // the card is paused
	Returned bool // the card's submission failed, and the card blocks later cards
}

// Pause is the reason why cards are paused (QUEUE-4). It is empty if no card is paused.
type Pause string

// Pause reasons.
const (
	PausedByStop    Pause = "stopped"
	PausedByRestart Pause = "restarted"
)

// A Task is a command that runs in the background.
type Task struct{ ID, Turn, Text string }

// Launch is the current runtime's state of resuming interrupted chats (RESUME-2).
type Launch uint8

// Launch states.
const (
	NothingOffered Launch = iota
	Undecided
	Asking
	Resuming
)

// Hello describes the host.
type Hello struct {
	sim.Frozen `json:"-"`

	Agent        string // "Codex" or "Claude"
	Machine      string // machine name; may be empty
	Capabilities Capability
	Pending      bool // Capabilities has not been reported yet
}

// A Capability is a set of features that a client must check for before use (MIX-3).
type Capability uint8

// The capabilities.
const (
	ConversationStop Capability = 1 << iota
	ContinueInterrupted
	PromptCancel
	QueuedMessages
	RetryInPlace

	AllCapabilities = RetryInPlace<<1 - 1
)

// HasCapability reports whether the host has reported the capability c. h may be nil.
func (h *Hello) HasCapability(c Capability) bool { return h != nil && h.Capabilities&c != 0 }
