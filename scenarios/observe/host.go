package observe

import "time"

// Lifecycle events of the host process.
type (
	// HostStarted is the start of a runtime.
	HostStarted struct{ Host Host }
	// HostExiting is the start of the host's shutdown.
	HostExiting struct{ Cause Cause }
	// HostExited is the exit of the host process. Without a preceding HostExiting it is a crash.
	HostExited struct{}
)

// A Host describes the host properties that the checks depend on.
type Host struct {
	Features Feature
	// StopTimeout is the maximum duration of a Stop.
	StopTimeout time.Duration
	// AgentQueues is true if the agent queues messages instead of starting or steering a turn with each.
	AgentQueues bool
	// NonMonotonicClock is true if the host's timestamps are not strictly increasing.
	NonMonotonicClock bool
	// UnnamedMachine is true if the machine name is empty, so that clients cannot render a cause.
	UnnamedMachine bool
}

// A Feature is a bit set of behaviors that vary between host versions.
type Feature uint16

// The values of [Feature].
const (
	ConversationStop Feature = 1 << iota
	ContinueInterrupted
	PromptCancel
	QueuedMessages
	RetryInPlace
	Fields            // the host publishes each message's turn, the working state, and the cause of a cut
	MovesRejections   // a rejected message moves to the journal position of its rejection
	WithdrawsUnopened // a send whose turn never opened is withdrawn
	Scopes            // each row carries its turn, and the host writes no redundant status row
)

// A Cause is the exit reason of a runtime.
type Cause string

// The values of [Cause].
const (
	Quit   Cause = "quit"
	Update Cause = "update"
	Crash  Cause = "crash"
	// StillRunning means that a second runtime took over the state while this runtime was running.
	StillRunning Cause = "still running"
)

// State reported by the host. The checks compare it with the events of the agent and the processes.
type (
	// MessageStatus is the state that the host reports for a message.
	MessageStatus struct {
		ID, Text        string
		State           State
		Turn            string // the running turn that the message was dispatched to, if any
		Card            string // the ID of the card that the message was sent from or converted to
		RetainedAsCard  bool   // the message was converted to a card
		Origin          Origin
		TurnUnspecified bool // the rejection does not specify which turn, if any, received the message
		StartedTurn     bool // the rejection specifies that the message started a turn
	}
	// TurnStatus is the state that the host reports for a turn.
	TurnStatus struct {
		Key       string
		AgentTurn string // the agent's turn ID, or the message ID for a command
		Command   bool
		State     TurnState
	}
	// StatusPosted is a status row appended to the journal.
	StatusPosted struct {
		Turn, Text string
		HasCause   bool
	}
	// PromptRaised is an approval or a question.
	PromptRaised struct{ Key string }
	// LiveState is the state that the host publishes outside the journal.
	LiveState struct {
		Cards    []Card
		Tasks    []string
		Resuming bool // this launch is resuming chats, or has not yet decided whether to
	}
	// QueueResumed means that the user resumed the paused queue.
	QueueResumed struct{}
	// Rewound means that the host cleared the chat. The retained items are reported again.
	Rewound struct{}
	// StopStarted means that a Stop, an interrupting Cancel or a close reached the head of the host's serial queue.
	StopStarted Request
	// StopDone is the completion of that Stop. Cancelled is true if the host replied that it stopped work.
	StopDone struct{ Cancelled bool }
)

// A Card is a queued message.
type Card struct{ ID, Text string }

// State is the delivery state of a message, as reported by the host.
type State string

// The states of a message.
const (
	Waiting   State = "waiting"
	InFlight  State = "in-flight"
	Accepted  State = "accepted"
	Withdrawn State = "withdrawn"
	Rejected  State = "rejected"
	InDoubt   State = "in-doubt"
)

// Origin identifies what created a message.
type Origin uint8

// The values of [Origin].
const (
	User Origin = iota
	Queue
	Continuation
)

// TurnState is the state of a turn, as reported by the host.
type TurnState uint8

// The states of a turn.
const (
	Running TurnState = iota
	Finished
	Cancelled
	Cut
	Unverifiable
)
