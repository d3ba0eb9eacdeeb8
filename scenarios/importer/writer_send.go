package importer

import "slices"

func (w *scenarioWriter) writeSend(m *message) {
	script, comment := w.formatScript(m)
	switch {
	case m.missedTurn && w.isReplyHeld():
		w.addFault("steer-after-end")
		w.clearScript()
		w.backlog = append(w.backlog, m)
		w.addAction("desk send", script, comment)
		w.advanceState()
	case m.refused && !m.missedTurn:
		w.omissions.add(m.line, "a message that the agent refused is left out")
	case (m.queued || m.withdrawn) && w.isTurnOpen():
		w.cards = append(w.cards, m)
		w.addAction("desk queue", script, comment)
	case m.withdrawn:
		w.omissions.add(m.line, "a message that was withdrawn before anything ran is left out")
	case m.isCompaction && w.isTurnOpen():
		w.omissions.add(m.line, "a compaction during a turn is left out")
	case m.isCompaction:
		w.addAction("desk compact")
		w.clearScript()
		w.isAgentRunning, w.current, w.isTurnEnding = true, m, true
		if m.recorded && m.steps[0].isHeld {
			w.addImmediateStep(w.agent, turnStartSteps[w.agent])
		}
	default:
		w.writeDirectSend(m, script, comment)
	}
}

// writeDirectSend writes a send that bypasses the queue, with a hold in each phase where m was interleaved.
func (w *scenarioWriter) writeDirectSend(m *message, script, comment string) {
	idle := !w.isTurnOpen()
	if idle {
		w.clearScript()
	}
	steers := w.agent == codex && w.isReplyHeld() && w.withheld == nil
	switch {
	case w.isTurnEnding: // The turn would end before a fault is armed.
	case idle && w.agent == codex && m.beforeOpen:
		w.addFault(holdOpening)
		w.unopened = m
	case idle && (m.beforeOpen || m.beforeRecord), steers && m.beforeRecord:
		w.withholdEcho(m)
	}
	w.isAgentRunning = true
	w.backlog = append(w.backlog, m)
	w.addActionInTurn("desk send", script, comment)
	send := &w.steps[len(w.steps)-1]
	send.startsTurn, send.line = idle, m.line
	w.advanceState()
}

// advanceState updates the tracked state to the newest message that the agent consumes before quiescence.
func (w *scenarioWriter) advanceState() {
	for {
		if !w.isTurnOpen() && len(w.backlog) == 0 && len(w.cards) > 0 && !w.isQueuePaused {
			w.backlog = append(w.backlog, w.cards[0])
			w.cards = w.cards[1:]
		}
		isInputBlocked := w.unopened != nil || w.withheld != nil || w.isPromptPending() || w.agent == claude && w.isReplyHeld()
		if len(w.backlog) == 0 || isInputBlocked {
			return
		}
		w.consumeBacklog()
	}
}

// consumeBacklog simulates the agent consuming every message of w.backlog in one turn.
func (w *scenarioWriter) consumeBacklog() {
	first := w.backlog[0]
	for _, m := range w.backlog {
		if !m.recorded {
			w.omissions.add(m.line, "this message was never recorded, and in the scenario it runs")
		}
		w.reportSharedTurn(m, first)
	}
	last := w.backlog[len(w.backlog)-1]
	w.consumed = append(w.consumed, w.backlog...)
	w.backlog = nil
	w.startScript(last)
}

// reportSharedTurn adds an omission if m and other, which share a turn in the scenario, were recorded in different turns.
func (w *scenarioWriter) reportSharedTurn(m, other *message) {
	if m.recorded && other.recorded && m.turn != other.turn {
		w.omissions.add(m.line, "this message had a turn of its own, and in the scenario it shares one")
	}
}

func (w *scenarioWriter) withholdEcho(m *message) {
	w.addFault(holdRecord)
	w.withheld = m
}

func (w *scenarioWriter) writeWithdrawal(m *message) {
	switch {
	case !m.withdrawn:
		w.omissions.add(m.line, "a withdrawal that came too late is left out")
	case len(w.cards) > 0 && w.cards[0] == m:
		w.addAction("desk delete-card")
		w.cards = w.cards[1:]
	case slices.Contains(w.cards, m):
		w.omissions.add(m.line, "this message stays queued, since only the first card can be deleted")
	}
}

func (w *scenarioWriter) openTurn(m *message) {
	if w.unopened != m {
		return
	}
	w.unopened = nil
	if m.beforeRecord {
		w.withholdEcho(m)
	}
	w.addStep(w.agent, "release", holdOpening)
	w.advanceState()
}

func (w *scenarioWriter) recordMessage(m *message) {
	if w.withheld == m {
		w.addStep(w.agent, "release", holdRecord)
		w.withheld = nil
	} else if w.agent == claude && w.isReplyHeld() && slices.Contains(w.backlog, m) {
		w.omissions.add(m.line, "this message joined a running turn, and in the scenario it gets its own")
		w.releaseReply()
	}
	w.advanceState()
}
