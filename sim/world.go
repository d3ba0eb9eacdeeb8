// Package sim runs state machines that communicate over FIFO links, and explores every interleaving of their
// steps.
//
// A [World] declares the nodes, their links, the monitors that check them and a scenario of external inputs.
// Each nondeterministic choice is a named [Step]: a message delivery, a node action, a timer expiry or a fault
// injection. [Search] explores every order of steps, [Sample] explores random orders, [Replay] executes a
// list of steps, and [Shrink] minimizes a failing list.
//
// Timers fire only when no delivery or default action is enabled, unless the [Slow] fault is armed.
package sim

import (
	"strings"
	"time"
)

// A World is the initial configuration of a run. Runs do not modify it.
type World struct {
	Members []Member
	Links   []Link
	// Monitors are nodes that receive observations and may call [Context.Fail] and [Context.Mark].
	// They receive no [Start]. Their state is part of the global state, so it should be minimal.
	Monitors []Node
	// Translate maps each event ([Received], [Sent], [Noted], [Exited], [FaultInjected], [TimeAdvanced]) to zero or
	// more observations. It must be a pure function. If Translate is nil, monitors receive the events.
	Translate func(event any, observe func(any))
	// ListAliases, if set, returns further names by which a replayed step can refer to the delivery of msg.
	ListAliases func(msg any) []string

	// Setup runs once, before any other step.
	Setup func(*Run)
	// Scenario holds threads of external inputs. The steps of each thread execute in order, interleaved with all
	// other steps. Every step must have a Do function, and steps with equal names must be equivalent.
	Scenario [][]Step
	// Teardown runs in every terminal state, and in every state that closes a cycle.
	Teardown func(*Run)
	// TeardownKey, if set, declares that worlds with the same [Cache] and key have equivalent Teardown functions,
	// so that Teardown runs once per distinct state across all of those worlds.
	TeardownKey string
}

// A Member is a named node.
type Member struct {
	Name string
	Node Node
	// Process marks a node that runs only after it is spawned. Its links are pipes, which belong to one instance
	// of the node and of its parent. All other links connect whenever both endpoints are running.
	Process bool
}

// A Link is a unidirectional FIFO message channel.
type Link struct {
	From, To string
	// Synchronous delivers each message within the step that sent it, unless the link is held.
	Synchronous bool
}

// A Step is one named transition of a run.
type Step struct {
	Name string
	// With lists the injected faults and the selected non-default options. NAME#2 denotes the step's second
	// query of NAME.
	With []string
	// Do applies an external input, and reports whether the input was enabled. Do is nil for steps that nodes
	// take without external input.
	Do func(*Run) bool
}

// String formats s in scenario file syntax.
func (s Step) String() string {
	if s.With == nil {
		return s.Name
	}
	return s.Name + " with " + strings.Join(s.With, ", ")
}

// The events of a run.
type (
	// Received reports that Node received Msg.
	Received struct {
		Node, From string
		Msg        any
	}
	// Sent reports that Node sent Msg.
	Sent struct {
		Node, To string
		Msg      any
	}
	// Noted holds the Value that Node passed to [Context.Note].
	Noted struct {
		Node  string
		Value any
	}
	// Exited reports that Node exited with Code.
	Exited struct {
		Node string
		Code int
	}
	// FaultInjected reports that Fault was injected into Node.
	FaultInjected struct{ Node, Fault string }
	// TimeAdvanced reports the duration by which virtual time advanced.
	TimeAdvanced time.Duration
	// Kill is the Msg of the [Received] event for a kill attempt. It is never passed to Handle.
	Kill struct{}
	// Replace is the Msg of the [Received] event for a process that is respawned while running.
	Replace struct{}
)
