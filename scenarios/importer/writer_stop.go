package importer

// writeStop writes the Stop s, and the faults that reproduce the agent's recorded response.
func (w *scenarioWriter) writeStop(s *stopRequest) {
	if !w.isTurnOpen() && !w.isTurnEnding {
		w.omissions.add(s.line, "this Stop is left out, since the simulated host has no open turn at that step")
		return
	}
	tooLate := w.agent == claude && s.response == stopAccepted || s.response == stopRefused && !s.turnContinued
	racedTurnEnd := tooLate && s.inTurn && s.turnCompleted && w.isReplyHeld() && len(w.remainingSteps) == 1 && w.withheld == nil && !w.heldStep.verb.IsToolCall()
	refusedInTurn := s.response == stopRefused && (s.inTurn || w.agent == claude) && w.unopened == nil && !w.isTurnEnding
	switch {
	case racedTurnEnd: // The Stop and the end of the turn were in flight at the same time.
		w.releaseReply()
		w.addImmediateStep(w.agent, "finishes the turn")
		w.isTurnEnding = true
	case w.isTurnEnding:
		if s.response != stopAccepted {
			w.omissions.add(s.line, "this Stop was not accepted, but is accepted in the scenario")
		}
	case s.response == stopUnanswered:
		w.addFault("ignore-interrupt")
	case s.response == stopFailed:
		w.addFault("fail-interrupt")
	case refusedInTurn:
		w.addFault("refuse-interrupt")
	}
	isImmediate := w.isTurnEnding
	w.addActionInTurn("desk stop")
	w.isQueuePaused = len(w.cards) > 0

	switch {
	case isImmediate:
		w.addImmediateStep("host gets stop from desk")
	case refusedInTurn && w.agent == codex:
		return // The turn continues.
	case s.response == stopUnanswered:
		w.isInterruptPending = true
		return
	case w.unopened != nil && w.unopened.turnOpened:
		w.addStep(w.agent, "release", holdOpening)
	case w.unopened != nil:
		// The simulated host terminates a process whose turn never opens.
		w.deferredStep = []string{"wait", w.timeouts.TurnOpen.String()}
		w.isAgentRunning = false
	}
	if s.turnCompleted && s.turnContinued && !racedTurnEnd {
		w.omissions.add(s.line, "the turn continued after this Stop, but the simulated host ends the turn")
	}
	// On Claude, and after a failed interrupt, the simulated host's Stop terminates the process (STOP-12, STOP-15).
	w.resetTurn(w.agent == claude || s.response == stopFailed || !w.isAgentRunning)
}

// writeInterruptTimeout waits for the simulated host's timeout on an unanswered interrupt, which blocks all other actions.
func (w *scenarioWriter) writeInterruptTimeout() {
	timeout := w.timeouts.Request
	if w.agent == claude {
		timeout = w.timeouts.Grace
	}
	w.addStep("wait", timeout.String())
	w.isInterruptPending = false
	w.resetTurn(w.agent == claude || w.isTurnOpen())
}

// resetTurn clears the current turn and the backlog and, if processExits, the process state.
func (w *scenarioWriter) resetTurn(processExits bool) {
	for _, m := range w.backlog {
		if m.recorded && m != w.unopened && m != w.withheld {
			w.omissions.add(m.line, "this message ran, but in the scenario it is stopped with the previous message")
		}
	}
	w.clearScript()
	w.unopened, w.withheld, w.backlog, w.isTurnEnding = nil, nil, nil, false
	if processExits {
		// Claude's next process reports the terminated tasks.
		w.hasTaskNotification = w.agent == claude && (w.hasTaskNotification || w.taskCount > 0)
		w.isAgentRunning, w.isInterruptPending, w.hasHeldSubagent, w.taskCount = false, false, false, 0
	}
}

func (w *scenarioWriter) endProcess(terminationKind eventKind) {
	switch {
	case !w.isAgentRunning:
		return
	case terminationKind == eventCrash:
		w.addFault("exit")
	case w.isTurnOpen():
		w.addAction("host quit")
		w.addStep("host start")
	default:
		w.deferredStep = []string{"host evict"}
	}
	w.isQueuePaused = len(w.cards) > 0
	w.resetTurn(true)
}
