package faketest

import (
	"github.com/agentsim/agentsim/internal/fake/ctl"
)

// When is a trigger. The zero When means immediately or, for a fault, at its default point.
// Counts are per process, and exclude hidden turns.
type When struct {
	// Before and After name a frame or event, as [Point.Name] does. Set at most one.
	Before, After string
	// Text must be in the frame or event.
	Text string
	// Nth skips the first Nth-1 matches.
	Nth int
	// Turn limits the trigger to one turn of the process, from 1, including the frames that precede the turn.
	Turn int
	// Launch limits the trigger to one launch, from 1. A host's probes, which send no message, do not count.
	Launch int
	// Times is the number of executions: once if zero, or [Always].
	Times int
}

// Always is the [When.Times] that sets no limit.
const Always = -1

// Targets of [Fake.Release], in addition to fault names.
const (
	Streams = "streams" // the open replies to "hold:" prompts
	Tasks   = "tasks"   // background commands
	Frames  = "frames"  // the frames blocked by [Fake.Hold]
	All     = "all"
)

// Rule treats prompts that contain text as if they were the script, such as "ask: make deploy".
func (f *Fake) Rule(text, script string) {
	f.t.Helper()
	f.broadcastCommand(ctl.Command{Verb: ctl.Rule, Name: text, Value: script}, true)
}

// Fault arms the fault name. With the zero When, the fault is injected at its default point.
func (f *Fake) Fault(name string, when When) {
	f.t.Helper()
	f.FaultWith(name, "", when)
}

// FaultWith arms a fault that takes a value, such as a size or an exit status.
func (f *Fake) FaultWith(name, value string, when When) {
	f.t.Helper()
	f.broadcastCommand(ctl.Command{Verb: ctl.Fault, Name: name, Value: value, When: ctl.When(when)}, true)
}

// Clear disarms a fault, or with "" every fault and trigger.
func (f *Fake) Clear(name string) {
	f.t.Helper()
	f.broadcastCommand(ctl.Command{Verb: ctl.Clear, Name: name}, true)
}

// Hold pauses the agent's output and automatic actions, now or at a point, until [Frames] are released.
// The agent still reads input. A hold before an incoming frame pauses only the input.
func (f *Fake) Hold(when When) {
	f.t.Helper()
	f.broadcastCommand(ctl.Command{Verb: ctl.Hold, When: ctl.When(when)}, true)
}

// Step passes one frame and holds. It returns the frame's name, or "" if there is none.
func (f *Fake) Step() string {
	f.t.Helper()
	return f.broadcastCommand(ctl.Command{Verb: ctl.Step}, false).Stepped
}

// Release releases target: [Streams], [Tasks], [Frames], a fault name, or [All].
func (f *Fake) Release(target string) {
	f.t.Helper()
	f.broadcastCommand(ctl.Command{Verb: ctl.Release, Name: target}, target == Frames || target == All)
}

// Inject writes a line to the host, now or at a point.
func (f *Fake) Inject(line string, when When) {
	f.t.Helper()
	f.broadcastCommand(ctl.Command{Verb: ctl.Inject, Name: line, When: ctl.When(when)}, false)
}

// Signal simulates the signal name: "SIGINT" or "SIGTERM".
func (f *Fake) Signal(name string) {
	f.t.Helper()
	f.broadcastCommand(ctl.Command{Verb: ctl.Signal, Name: name}, false)
}

// Kill ends the running launches as SIGKILL does, and waits for them.
func (f *Fake) Kill() {
	f.t.Helper()
	for _, p := range f.controller.ListConnections() {
		f.sendCommand(p, ctl.Command{Verb: ctl.Kill})
	}
}
