package fakecodex

import (
	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// injectFirstFault returns the first fault in names that is injected, or "".
func (s *step) injectFirstFault(names ...string) string {
	for _, name := range names {
		if s.c.Fault(name) {
			return name
		}
	}
	return ""
}

// callModel executes the next step of the turn's script. Model faults are injected before the first step of a response.
func (t scope) callModel() {
	if t.turn.isCompaction {
		t.runCompaction()
		return
	}
	if t.turn.isResponseOpen {
		t.runStep()
		return
	}
	for attempt := 1; attempt <= defaultRetryCount && t.c.Fault(retryableError); attempt++ {
		t.reportRetry(attempt, defaultRetryCount, 0, newModelError(0, "connection reset").Message)
	}
	switch t.injectFirstFault(unfamiliarServerRequest, itemAfterTurnEnd) {
	case unfamiliarServerRequest:
		const question = "May the server go on?"
		t.turn.phase, t.turn.calls = phaseToolCalls, []toolCall{{}}
		t.sendPrompt(question, wire.Call{Name: "mcpServer/elicitation/request", Params: t.formatJSON(
			`{"threadId":%,"turnId":%,"serverName":"fake","mode":"form","_meta":null,"message":%,"requestedSchema":{"type":"object","properties":{}}}`,
			t.ID, t.turn.id, question)})
		return
	case itemAfterTurnEnd:
		t.startBackgroundCommand("echo late", lifetimeUntilTurnEnd)
	}
	t.runStep()
}

// startBackgroundCommand starts command without requesting approval.
func (t scope) startBackgroundCommand(command string, lifetime lifetime) {
	item := t.newCommandItem(command)
	item.Run.Process = t.newProcessID(item)
	t.emitItemStarted(t.turn.id, item)
	t.terminals = append(t.terminals, terminal{item: item, turnID: t.turn.id, processID: item.Run.Process, lifetime: lifetime, isBackground: true})
	t.emitEvent(agent.Event{Kind: agent.TaskStarted, Turn: t.turn.id, ID: item.Run.Process, Text: command})
}

// runCommandAfterInterrupt runs a command in an interrupted turn, for the slow-abort fault.
func (t scope) runCommandAfterInterrupt() {
	t.startBackgroundCommand("echo still working", lifetimeImmediate)
	t.finishTerminal(len(t.terminals) - 1)
}

func (t scope) pickUnpromptedTurn(verb agent.Verb) {
	t.pickTurn(&turn{script: agent.Script{Verb: verb, Text: "unprompted"}}, message{})
}

// injectTurnEnd ends the turn before the current request is served, if one of faults is injected.
// Every fault except steer-after-end then opens another turn, so that the ID mismatch is real.
func (t scope) injectTurnEnd(faults ...string) {
	fault := t.injectResponseEnd(faults...)
	if fault == "" {
		return
	}
	t.endTurn(wire.Completed)
	if fault == steerAfterTurn {
		return
	}
	if t.turn == nil {
		t.pickUnpromptedTurn(agent.Hold)
	}
	t.turn.pauseFault = ""
	t.openTurn()
}

// injectResponseEnd returns the first of faults that is injected, after completing the open reply. It
// returns "" if no fault is injected, or if the turn cannot end now.
func (t scope) injectResponseEnd(faults ...string) string {
	turn := t.turn
	if !t.isRunning() || turn.phase > phaseStreaming || len(turn.inbox) > 0 || turn.pauseFault != "" || turn.finalStatus != "" {
		return ""
	}
	fault := t.injectFirstFault(faults...)
	if fault != "" && turn.phase == phaseStreaming {
		t.endReply()
	}
	return fault
}

// startChildTurn opens a sub-agent's turn if child-thread-events is injected, and returns a function that ends the turn.
func (t scope) startChildTurn() (finish func()) {
	if !t.c.Fault(childThreadEvents) {
		return func() {}
	}
	child := t.newThread(metadata{Settings: t.Details.Settings, Parent: t.ID, Ephemeral: true})
	if !t.omitsChildThreadStart {
		t.emitFrames(wire.ThreadStarted{Thread: child.describeThread(false)})
	}
	child.turn, child.isUnlogged = &turn{id: child.newTurnID()}, true
	child.openTurn()
	return func() {
		child.emitReplyText("from a sub-agent")
		child.endReply()
		child.endTurn(wire.Completed)
	}
}
