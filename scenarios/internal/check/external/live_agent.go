package external

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/scenarios/internal/language"
)

// agentControl holds the state of the commands that a live run sent to its agent, and of the entries that it read.
type agentControl struct {
	launchCommands ctl.LaunchCommands
	isHeld         bool
	record         []ctl.Entry
	idleAtLength   int // len(record) when the agent was last known to be idle
}

// initializeAgent gives a new process the commands that still apply. It runs on a goroutine of its own.
func (r *liveRun) initializeAgent(connection *ctl.Connection) {
	record, _ := r.controller.Record() // processEvents reports any error.
	r.agent.launchCommands.Initialize(connection, func(command ctl.Command) {
		isOnce := command.Verb == ctl.Fault && command.When.Times != ctl.Always
		if !isOnce || !slices.ContainsFunc(record, func(e ctl.Entry) bool { return e.Name == "fault:"+command.Name }) {
			_, _ = connection.Execute(r.ctx, command) // The command is valid, so the fake can only have exited.
		}
	})
}

// updateLaunchCommands returns the commands that apply to later launches after command.
func updateLaunchCommands(commands []ctl.Command, command ctl.Command) []ctl.Command {
	if command.Verb == ctl.Fault || command.Verb == ctl.Hold || command.Verb == ctl.Rule {
		return append(commands, command)
	}
	clearsAll := command.Verb == ctl.Heal || command.Verb == ctl.Clear && command.Name == ""
	return slices.DeleteFunc(commands, func(earlier ctl.Command) bool {
		isCleared := earlier.Verb == ctl.Fault && (clearsAll || command.Verb == ctl.Clear && command.Name == earlier.Name)
		return isCleared || earlier.Verb == ctl.Hold && endsHold(command)
	})
}

func endsHold(command ctl.Command) bool {
	return command.Verb == ctl.Heal || command.Name == ctl.Frames
}

// controlAgent gives command to the agent's running and future processes.
func (r *liveRun) controlAgent(command ctl.Command) bool {
	if err := r.config.Agent.Program.ValidateCommand(command); err != nil {
		r.handleHostEvent(err)
		return true
	}
	if command.Verb == ctl.Fault && command.Name == language.ExitFault {
		command = ctl.Command{Verb: ctl.Kill, Name: "1"}
	}
	connections := r.agent.launchCommands.Update(func(commands []ctl.Command) []ctl.Command { return updateLaunchCommands(commands, command) })
	r.agent.isHeld = command.Verb == ctl.Hold || r.agent.isHeld && !endsHold(command)
	switch {
	case command.Verb == ctl.Heal:
		r.config.Dir.EndLingering()
	case command.Verb == ctl.Kill && len(connections) == 0:
		return false
	case command.Verb == ctl.Kill:
		r.trace(TraceEntry{From: r.config.Agent.Name, Name: "fault:" + language.ExitFault})
		r.observe(newFaultObservation(r.config.Agent, language.ExitFault))
	}
	for _, connection := range connections {
		r.executeCommand(connection, command)
	}
	return true
}

// withAgentRunning suspends an order block's hold on the agent during wait, since a host needs its agent in order
// to quit or start.
func (r *liveRun) withAgentRunning(wait func()) {
	if r.agent.isHeld {
		r.waitUntilIdle() // The host reacts first, so that the order of the two is fixed.
		r.controlAgent(ctl.Command{Verb: ctl.Release, Name: ctl.Frames})
		defer r.controlAgent(ctl.Command{Verb: ctl.Hold})
	}
	wait()
}

// isAgentIdle queries the agent for pending automatic actions. The state of its threads is not sufficient, because
// the agent sleeps between some actions.
func (r *liveRun) isAgentIdle() bool {
	isActive := func(connection *ctl.Connection) bool {
		return r.executeCommand(connection, ctl.Command{Verb: ctl.List}).IsActive()
	}
	length := len(r.agent.record)
	if r.agent.idleAtLength != length && (r.agent.isHeld || !slices.ContainsFunc(r.controller.ListConnections(), isActive)) {
		r.agent.idleAtLength = length
	}
	return r.agent.idleAtLength == len(r.agent.record)
}

// commandTimeout is how long a fake may leave a command unanswered while everything is idle. It is then blocked in
// a write that its host does not read, and executes the command afterwards.
const commandTimeout = time.Second

func (r *liveRun) executeCommand(connection *ctl.Connection, command ctl.Command) (status ctl.Status) {
	r.agent.idleAtLength = -1 // The command may enable further actions.
	ctx, cancel := context.WithCancel(r.ctx)
	var err error
	answered := make(chan struct{})
	go func() {
		status, err = connection.Execute(ctx, command)
		close(answered)
		r.inbox.Put()
	}()
	r.pollUntil(func() bool {
		select {
		case <-answered:
			return true
		default:
			return false
		}
	}, commandTimeout)
	cancel()
	<-answered
	if errors.Is(err, ctl.ErrExited) {
		r.processEvents()
	}
	return status
}
