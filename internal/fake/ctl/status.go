package ctl

import (
	"fmt"
	"slices"
	"strings"
)

// Status is a fake's reply to any command.
type Status struct {
	Process int    `json:"process"`
	Agent   string `json:"agent"`
	PID     int    `json:"pid"`
	Held    bool   `json:"held,omitzero"`
	// Stepped names the frame that a step passed. It is empty if no frame was pending.
	Stepped string `json:"stepped,omitzero"`
	// Waiting names the held frames: the first incoming frame, if any, then the outgoing frames.
	Waiting []string `json:"waiting,omitzero"`
	// Actions lists the enabled non-fault actions, the default first.
	Actions []EnabledAction `json:"actions,omitzero"`
	// Alternatives lists the healthy faults and options that the agent reached while held, since the last
	// status. Each command, if sent earlier, would have changed the agent's behavior.
	Alternatives []Command `json:"passed,omitzero"`
	Armed        []string  `json:"armed,omitzero"`
	Written      int       `json:"written,omitzero"` // lines on stdout so far
}

// IsActive reports whether the fake has an automatic action enabled. The action may be delayed.
func (s Status) IsActive() bool {
	return !s.Held && slices.ContainsFunc(s.Actions, EnabledAction.IsAutomatic)
}

// An EnabledAction is an action or timer that [Act] can execute.
type EnabledAction struct {
	Name  string `json:"name"`
	Rare  bool   `json:"rare,omitzero"`  // never executed automatically
	Timer bool   `json:"timer,omitzero"` // executed when the timer expires
	// Hidden marks a step of a turn that the user does not see.
	Hidden bool `json:"hidden,omitzero"`
}

// IsAutomatic reports whether a fake that is not held executes o without a command or timer.
func (o EnabledAction) IsAutomatic() bool { return !o.Rare && !o.Timer }

// String formats s for "agentsim ctl list".
func (s Status) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d %s pid %d", s.Process, s.Agent, s.PID)
	if s.Held {
		text.WriteString(", held")
	}
	for _, name := range s.Waiting {
		fmt.Fprintf(&text, "\n  waiting: %q", name)
	}
	for _, command := range s.Armed {
		fmt.Fprintf(&text, "\n  armed: %q", command)
	}
	for i, action := range s.Actions {
		fmt.Fprintf(&text, "\n  action %d: %q", i+1, action.Name)
	}
	return text.String()
}
