// Package agent defines the types that the fake agents share: the event log, faults, and the scripts
// that prompts select.
package agent

// An Event is an entry in a fake's event log, the ground truth for checks of a host (AGENT-1). A fake
// logs each event when it occurs, independently of the frames that it sends.
type Event struct {
	Kind   Kind   `json:"kind"`
	Thread string `json:"thread,omitempty"` // the thread or session id
	// Parent is the thread that spawned Thread, if Thread is a Codex sub-agent.
	Parent string `json:"parent,omitempty"`
	// Turn is Codex's turn id. Claude has no turn ids, so its fake uses the uuid of the turn's first
	// message, or a generated id.
	Turn string `json:"turn,omitempty"`
	// ID is the host's id for a message, or the wire id of a prompt or task.
	ID     string `json:"id,omitempty"`
	Text   string `json:"text,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// Kind is the type of an [Event].
type Kind string

// The event kinds, with the fields that each sets in addition to Thread. A compaction is logged as a
// message with the text "/compact". No events are logged when a process is killed.
const (
	Received        Kind = "received"     // ID, Text: a message was read, even if it is later refused
	Refused         Kind = "refused"      // ID, Text, Detail: the message was rejected with an error
	Recorded        Kind = "recorded"     // ID, Text, Turn: the message was added to the conversation
	Dropped         Kind = "dropped"      // ID, Text: the message was accepted, then discarded unrecorded
	TurnPicked      Kind = "turn-picked"  // Turn, and the ID and Text of its message, if any
	TurnOpened      Kind = "turn-opened"  // Turn: the turn started; always after TurnPicked
	Output          Kind = "output"       // Turn, Text: the agent's reply
	Interrupt       Kind = "interrupt"    // the requested Turn, if any; Detail is Accepted, Denied or Unanswered
	TurnEnded       Kind = "turn-ended"   // Turn; Detail is Completed, Interrupted or Failed
	Asked           Kind = "asked"        // Turn, ID, Text: an approval request or question was sent
	Answered        Kind = "answered"     // ID; Detail is the decision, or Unmatched if no request was pending
	PromptWithdrawn Kind = "unasked"      // ID: the prompt was withdrawn before an answer
	TaskStarted     Kind = "task-started" // Turn, ID, Text; Detail is Subagent, or empty for a command
	TaskEnded       Kind = "task-ended"   // ID; Detail is Completed or Interrupted
	Ignored         Kind = "ignored"      // Text, Detail: input that the real agent would ignore
)

// Values of [Event.Detail].
const (
	Accepted    = "taken"
	Denied      = "denied"
	Unanswered  = "unanswered"
	Completed   = "completed"
	Interrupted = "interrupted"
	Failed      = "failed"
	Unmatched   = "stray"
	Subagent    = "sub-agent"
)

// Release is the message that unblocks a fake. Target is a fault name, [Streams] for the open streams of
// "hold:" prompts, or [Tasks] for background tasks. A sim.Heal releases every target.
type Release struct{ Target string }

// The targets of a [Release] other than fault names.
const (
	Streams = "streams"
	Tasks   = "tasks"
)

// A Fault describes a fault that can be injected into a fake.
type Fault struct {
	Name string
	Help string // one sentence
	Kind FaultKind
}

// FaultKind classifies the cause of a [Fault].
type FaultKind string

// The fault kinds.
const (
	Healthy     FaultKind = "healthy"     // valid agent behaviour that a host must handle
	Defect      FaultKind = "defect"      // a defect or version-specific behaviour of the agent
	Environment FaultKind = "environment" // a failure of the process, pipe or machine
)
