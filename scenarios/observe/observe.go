// Package observe defines the observations that the checks consume: user input, agent events, process
// lifecycle, link traffic and rendered screens. It refers to no type of the simulated host or clients, so
// that other sources can produce observations too.
package observe

import (
	"time"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/screen"
)

type (
	// Screen is the rendered state of a client.
	Screen = screen.Screen
	// Transcript is the part of a Screen that is rendered from the journal.
	Transcript = screen.Transcript
	// Row is one line of a Transcript.
	Row = screen.Row
)

// User input.
type (
	// MessageSubmitted is a message that a client accepted from the user. FromComposer is true if it was the draft.
	MessageSubmitted struct {
		Client, Text string
		FromComposer bool
	}
	// DraftTyped is text or images appended to the draft.
	DraftTyped struct {
		Client, Text string
		Images       int
	}
	// ButtonPressed is a button press. For Cancel, Turn is the turn that contains the prompt.
	ButtonPressed struct {
		Client string
		Button Button
		Turn   string
	}
)

// A Button is a control that the user can press.
type Button uint8

// The buttons that affect the checks.
const (
	Stop Button = iota
	Cancel
	Retry
	Continue
)

// Client events.
type (
	// ClientLaunched is the start of a client's app.
	ClientLaunched struct {
		Client string
		Device Device
	}
	// ClientClosed is the exit of a client's app.
	ClientClosed struct{ Client string }
	// LinkChanged means that the client's link to the host connected or disconnected.
	LinkChanged struct {
		Client string
		Up     bool
	}
	// ScreenRendered is the client's screen after a step.
	ScreenRendered struct {
		Client string
		Screen *Screen
	}
	// RequestTimedOut means that the client stopped waiting for the reply to Op.
	RequestTimedOut struct{ Client, Op string }
)

// A Device describes the client properties that the checks depend on.
type Device struct {
	Phone, Old, Outbox bool
	Locale             string
}

// A Request is a call from a client to the host.
type Request struct {
	Client, Op       string
	Method           Method
	Text             string
	Turn, Target     string
	RequiredFeatures Feature
}

// A Method is a kind of request.
type Method uint8

// The kinds of request that the checks distinguish.
const (
	Other Method = iota
	Subscribe
	Unsubscribe
	Send
	Interrupt // a Stop, or a prompt's Cancel
	Answer
	StopTask
	DeleteCard
	ContinueTurn
	Rewind
	Close
)

// A Reply is the host's response to a [Request].
type Reply struct {
	Client, Op string
	Method     Method
	Refused    bool
	Unknown    bool // the reply does not determine whether the host has the message
}

// Traffic on the links between clients and the host.
type (
	// RequestSent is a request sent by a client.
	RequestSent Request
	// RequestReceived is a request received by the host.
	RequestReceived Request
	// ReplySent is a reply sent by the host.
	ReplySent Reply
	// ReplyReceived is a reply received by a client.
	ReplyReceived Reply
	// FrameSent is a frame sent by the host.
	FrameSent struct{ Client string }
	// FrameReceived is a frame received by a client.
	FrameReceived struct {
		Client   string
		Snapshot bool
	}
)

// Lifecycle events and pipe traffic of the agent process.
type (
	// Agent is an entry of the agent's own log.
	Agent = agent.Event
	// AgentSpawned is the start of an agent process. PreviousAlive is true if the previous process was still running.
	AgentSpawned struct{ PreviousAlive bool }
	// KillAttempted is the host's attempt to kill the agent process.
	KillAttempted struct{}
	// AgentExited is the exit of the agent process.
	AgentExited struct{}
	// ExitDetected means that the host was notified of the agent's exit.
	ExitDetected struct{}
	// MessageWritten is a message written to the agent's stdin. ID may be empty for a command.
	MessageWritten struct{ ID, Text string }
	// InterruptWritten is an interrupt written to the agent's stdin.
	InterruptWritten struct{}
)

// A FaultEffect is a bit set of the effects of injected faults that change the checks' expectations.
type FaultEffect uint16

// The values of [FaultEffect].
const (
	LinkFault         FaultEffect = 1 << iota // a request or answer was lost or late
	ExitUnconfirmed                           // a process survived a kill
	ReceiptLost                               // a Stop's receipt was not written
	SubmissionLost                            // a send's journal record was lost
	RecordUnwritten                           // this runtime's record or stamp is missing
	RecordDamaged                             // the previous runtime's record cannot be read
	RecordUndeletable                         // this runtime's record could be neither finalized nor deleted
	KilledDuringQuit
	CapabilitiesLate
	AnyFault // set for every injected fault
)

// TimeElapsed is an advance of virtual time.
type TimeElapsed time.Duration

// Screens and other values that the harness produces for comparison.
type (
	// ReferenceScreen is the screen of a desktop client that opens the chat now.
	ReferenceScreen struct{ Screen *Screen }
	// Page is the screen of a client that has loaded only the items in Loaded, or all items if Loaded is nil.
	Page struct {
		Screen *Screen
		Loaded []string
	}
	// AlternateClockScreen is the reference screen under the host clock policy named by Clock.
	AlternateClockScreen struct {
		Clock  string
		Screen *Screen
	}
	// OldClientScreens is an old client's screen with and without the fields that it does not support.
	OldClientScreens struct{ With, Without *Screen }
	// Outline lists the IDs of the messages in the host's history outline.
	Outline []string
	// QuiescentScreen is a client's screen after all faults are disarmed and the world is quiescent.
	QuiescentScreen struct {
		Client string
		Screen *Screen
	}
	// ProbeSent is the final message from each client, which verifies that the chat is still usable.
	ProbeSent struct{ Client, Text string }
)
