package checks

import (
	"slices"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/observe"
)

const maxRuntimeRecords = 16 // CRASH-1

func (l *ledger) applyProcessEvent(observation any) {
	switch o := observation.(type) {
	case observe.Agent:
		l.applyAgentEvent(o)
	case observe.AgentSpawned:
		l.process = agentInstance{generation: l.process.generation + 1, alive: true, ownedByHost: true, writeCount: l.process.writeCount}
	case observe.KillAttempted:
		l.process.killedByQuit = l.process.killedByQuit || !l.process.killAttempted && l.runtime.exitCause != ""
		l.process.killAttempted, l.stop.attempted = true, l.stop.Op != ""
	case observe.InterruptWritten:
		l.stop.attempted = l.stop.Op != ""
		l.addStopToSubagents()
	case observe.MessageWritten:
		m := l.findMessage(o.ID)
		if o.ID == "" {
			m = findLast(l.messages, func(m *message) bool { return m.Text == o.Text && m.State == observe.InFlight })
		}
		l.process.writeCount++
		m.generation, m.writeOrdinal, m.discarded = l.process.generation, l.process.writeCount, false
		m.overlappedTurn = l.findRunningRecord().Key != ""
	case observe.AgentExited:
		l.process.alive, l.tasks = false, nil
		l.prompts = slices.DeleteFunc(l.prompts, func(p prompt) bool { return p.key == "" })
	case observe.ExitDetected:
		for i := range l.records {
			if r := &l.records[i]; l.isRunning(r) && !l.process.killedByQuit {
				r.cutCause = "" // The runtime detected an agent exit that its shutdown did not cause.
			}
		}
		for i := range l.messages {
			m := &l.messages[i]
			m.outputDrained = m.outputDrained || m.stopped && l.isOwnedByHost(m.generation)
		}
		l.process = agentInstance{generation: l.process.generation, writeCount: l.process.writeCount}
	case observe.FaultEffect:
		l.applyFaultEffect(o)
	case observe.HostStarted:
		l.runtime = runtime{Host: o.Host, generation: l.runtime.generation + 1, up: true, faultEffects: l.runtime.faultEffects}
		for i := range l.records {
			if r := &l.records[i]; r.State == observe.Unverifiable && r.runtimeGeneration < l.runtime.generation-maxRuntimeRecords {
				r.faultEffects |= observe.RecordDamaged // The runtime's record has been pruned.
			}
		}
	case observe.HostExiting:
		l.runtime.exitCause = o.Cause
		l.attributeCut(o.Cause)
	case observe.HostExited:
		l.endRuntime()
	}
}

func (l *ledger) applyFaultEffect(m observe.FaultEffect) {
	switch m { //nolint:exhaustive // Other effects apply to the entire run.
	case observe.ExitUnconfirmed:
		l.process.exitUnconfirmed, l.process.killedByQuit = true, false
	case observe.RecordUnwritten, observe.RecordUndeletable, observe.KilledDuringQuit:
		l.runtime.faultEffects |= m
	case observe.RecordDamaged:
		for i := range l.records {
			if r := &l.records[i]; r.runtimeGeneration == l.runtime.generation {
				r.faultEffects |= m
			}
		}
	default:
		l.faultEffects |= m
	}
}

// attributeCut records cause as the reason that every running turn of the current runtime is cut.
func (l *ledger) attributeCut(cause observe.Cause) {
	if l.hasPendingWork() {
		l.superseded = false
	}
	for i := range l.records {
		if r := &l.records[i]; l.isRunning(r) {
			r.cutCause, r.runtimeGeneration = cause, l.runtime.generation
		}
	}
}

func (l *ledger) endRuntime() {
	if l.runtime.exitCause == "" {
		l.runtime.exitCause = observe.Crash
	}
	l.attributeCut(l.runtime.exitCause)
	for i := range l.records {
		if r := &l.records[i]; r.runtimeGeneration == l.runtime.generation {
			r.faultEffects, r.endedDuringShutdown = l.runtime.faultEffects, r.State != observe.Running
		}
	}
	l.pauseCards()
	for i := range l.messages {
		l.messages[i].outputDrained = false
	}
	for i := range l.devices {
		l.devices[i].resetLink(false)
	}
	l.runtime = runtime{Host: l.runtime.Host, generation: l.runtime.generation}
	l.process.ownedByHost, l.stop, l.referenceScreen = false, activeStop{}, nil
}

func (l *ledger) applyAgentEvent(e observe.Agent) {
	switch e.Kind { //nolint:exhaustive // Other kinds do not change the ledger.
	case agent.Recorded:
		m := l.findWrittenMessage(e.ID, e.Text)
		m.recorded, m.recordedIn = true, e.Turn
		l.findText(e.Text).recordedCount++
	case agent.Refused, agent.Dropped:
		l.findWrittenMessage(e.ID, e.Text).discarded = true
	case agent.TurnPicked:
		l.turns = append(l.turns, turn{id: e.Turn, opener: l.findWrittenMessage(e.ID, e.Text).ID, generation: l.process.generation})
	case agent.TurnOpened:
		l.findTurn(e.Turn).opened = true
	case agent.Output:
		t := l.findTurn(e.Turn)
		t.outputs = append(t.outputs, e.Text)
	case agent.TurnEnded:
		t := l.findTurn(e.Turn)
		t.finished, t.interrupted = true, e.Detail == agent.Interrupted
	case agent.Asked:
		l.prompts = append(l.prompts, prompt{id: e.ID, generation: l.process.generation, open: true})
	case agent.Answered:
		l.findAgentPrompt(e.ID).open = false
	case agent.TaskStarted:
		l.tasks = append(l.tasks, task{id: e.ID, running: true, isSubagent: e.Detail == agent.Subagent})
		l.addStopToSubagents() // The agent may have started the task before it read the interrupt.
	case agent.TaskEnded:
		l.findTask(e.ID).running = false
	}
}

// addStopToSubagents records that the active Stop targets each running sub-agent, once the Stop has been attempted.
// An interrupt kills background sub-agents, but not background commands.
func (l *ledger) addStopToSubagents() {
	for i := range l.tasks {
		if t := &l.tasks[i]; l.stop.attempted && t.isSubagent && t.running && !slices.Contains(t.stopOps, l.stop.Op) {
			t.stopOps = append(t.stopOps, l.stop.Op)
		}
	}
}
