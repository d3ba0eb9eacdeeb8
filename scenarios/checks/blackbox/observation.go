package blackbox

import (
	"time"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// The observations, besides each [driver.Command] and [driver.Report].
type (
	// An AgentEvent is an entry in the log of the agent process with the number Process.
	AgentEvent struct {
		Process int
		agent.Event
	}
	// A ProcessEvent is a change in the state of an agent process.
	ProcessEvent struct {
		Process int
		Kind    ProcessEventKind
		// Detail is the exit status for [ProcessExited], if it is known.
		Detail string
	}
	// FaultInjected reports that a fault of the agent has taken effect.
	FaultInjected agent.Fault
	// InvalidResponse reports that the host's response to the agent's request Method violates its schema.
	InvalidResponse struct{ Method string }
	// HostTerminated reports that the engine is about to end the host's process.
	HostTerminated struct{ Cause driver.Cause }
	// HostExited reports that the host's process ended by itself.
	HostExited struct{ Status string }
	// HostStartFailed reports that the host did not become ready.
	HostStartFailed struct{ Reason string }
	// TimeElapsed reports that the host's clock has advanced.
	TimeElapsed time.Duration
	// Deadline reports that the host is idle, and has had all the time that it needs in the current [Phase].
	Deadline struct{}
)

// A ProcessEventKind is the kind of a [ProcessEvent].
type ProcessEventKind uint8

// The kinds of process event.
const (
	ProcessStarted     ProcessEventKind = iota
	TurnEndWritten                      // the agent wrote the frame that ends a turn
	ErrorWritten                        // the agent refused a request
	ConversationForked                  // the host asked for a copy of a conversation
	InputClosed                         // by the host
	SignalReceived                      // from the host
	StderrDrained                       // a blocked write to stderr returned
	ProcessExited
)

// A Phase is a stage of a run. The start of each phase is an observation.
type Phase uint8

// The phases, in order.
const (
	PhaseScenario Phase = iota // the scenario's own steps
	PhaseReleased              // faults are cleared, but "hold:" streams are still open
	PhaseHealed                // streams are released too
	PhaseProbing               // a further message tests whether the chat still works
	PhaseFinished
)
