package host

import (
	"github.com/agentsim/agentsim/host/journal"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/sim"
)

// An Agent describes one agent program to the host. Each Agent is declared in the file of its adapter.
type Agent struct {
	sim.Frozen

	Name        string // process name
	displayName string // name in user-visible text
	commands    []string
	// hasOwnQueue is true if the agent queues messages internally, and reports a turn only with its echo.
	hasOwnQueue bool
	races       []string       // races that only this agent's adapter can mark
	newAdapter  func() adapter `sim:"-"`
}

// An adapter implements one agent's protocol for one child process.
type adapter interface {
	// startSession spawns the process and opens the conversation. The adapter calls markChildReady on success.
	startSession(h *Host)
	handleOutput(h *Host, msg any)
	dispatchSend(h *Host, send *journal.Send) step
	// interruptTurn performs step 4 of h.stop, the interrupt.
	interruptTurn(h *Host) step
	// cancelPrompt handles Cancel on an actionable prompt (CANCEL-2).
	cancelPrompt(h *Host, c call, prompt *protocol.Item) step
	answerPrompt(h *Host, prompt *protocol.Item, accept bool)
	stopTask(h *Host, id string)
	rewindToTurn(h *Host, c call, turn *protocol.Item) step
}

// Names of the races that the host marks.
const (
	raceStopWhileStarting = "host: Stop while the child starts"
	raceStopWithdraws     = "host: Stop withdraws a waiting send"
	raceSendBehindStop    = "host: send waits behind a Stop"
	raceChildDiesInFlight = "host: child ends with a send in flight"
	raceRestartInFlight   = "host: restart with a send in flight"
	raceRestartWaiting    = "host: restart with a send waiting"
	raceRequestDuringQuit = "host: request during a quit"
)

// Races returns the names of the races that the host can mark with agent a.
func (a *Agent) Races() []string {
	return append([]string{
		raceStopWhileStarting, raceStopWithdraws, raceSendBehindStop, raceChildDiesInFlight,
		raceRestartInFlight, raceRestartWaiting, raceRequestDuringQuit,
	}, a.races...)
}
