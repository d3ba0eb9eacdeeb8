package importer

import (
	"slices"

	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/internal/syntax"
	"github.com/agentsim/agentsim/scenarios/internal/world"
)

// These faults only pause the agent. They let a scenario act between two agent steps
// regardless of timing, so the scenario also works on a stdio fake with a human user.
const (
	holdOpening = "delay-turn-started"
	holdRecord  = "withhold-echo"
)

var turnStartSteps = map[string]string{codex: "opens the turn", claude: "starts the turn"}

// A scenarioWriter converts events into steps. The simulated host may react differently from the recorded host,
// so the scenarioWriter tracks the state of the simulation and omits steps that would not be enabled.
type scenarioWriter struct {
	agent     string
	keepText  bool
	timeouts  host.Timeouts
	steps     []step
	omissions diagnostics

	isAgentRunning      bool         // the agent has a process
	unopened            *message     // paused by holdOpening
	withheld            *message     // paused by holdRecord
	current             *message     // the message whose script the agent is executing
	remainingSteps      []*replyStep // of that script
	heldStep            *replyStep   // the first of remainingSteps, if the script is paused there
	pendingPrompts      []*prompt    // oldest first
	backlog             []*message   // sent but not yet consumed by the agent
	consumed            []*message   // consumed since the last user action
	cards               []*message   // in the simulated host's queue
	isQueuePaused       bool         // a Stop or an exit has paused that queue
	hasHeldSubagent     bool         // a sub-agent ends only on a release step
	isTurnEnding        bool         // the current turn would end if the last step ran until quiescent
	isInterruptPending  bool         // the simulated host is waiting for an interrupt response that never arrives
	taskCount           int          // running background tasks
	hasUnlistedTask     bool         // the simulated host lists Codex's tasks only after their turn ends
	hasTaskNotification bool         // a task has ended, so Claude starts an unsolicited turn
	// deferredStep is written only if another user action follows.
	deferredStep []string
}

func newScenarioWriter(agent string, keepText bool) *scenarioWriter {
	return &scenarioWriter{agent: agent, keepText: keepText, timeouts: host.DefaultConfig(world.LookupAgent(agent).Agent).Timeouts}
}

func (w *scenarioWriter) addStep(words ...string) { w.steps = append(w.steps, step{words: words}) }

// addImmediateStep adds a step that runs before the previous step reaches quiescence.
func (w *scenarioWriter) addImmediateStep(words ...string) {
	w.steps = append(w.steps, step{words: words, isImmediate: true})
}

func (w *scenarioWriter) addFault(name string) { w.addStep(w.agent, "fault", name) }

// maxSteps keeps a scenario within the parser's limit, with a margin for its settings and its race block.
const maxSteps = syntax.MaxStatements - 1000

// dropEarlyTurns removes whole turns from the start of w.steps until at most maxSteps remain.
func (w *scenarioWriter) dropEarlyTurns() {
	if len(w.steps) <= maxSteps {
		return
	}
	start := len(w.steps) - maxSteps
	if offset := slices.IndexFunc(w.steps[start:], func(s step) bool { return s.startsTurn }); offset >= 0 {
		w.omissions.add(w.steps[start+offset].line, "the turns before this message are left out, since a scenario has at most %d statements", syntax.MaxStatements)
		w.steps = w.steps[findPreparationStart(w.steps, start+offset):]
	}
}

// addPossibleExit adds an exit of the agent that only a race block contains.
func (w *scenarioWriter) addPossibleExit() {
	w.steps = append(w.steps, step{words: []string{w.agent, "fault", "exit"}, isUnordered: true, isRaceOnly: true})
}

// addAction adds a user action.
func (w *scenarioWriter) addAction(words ...string) { w.appendAction(false, words...) }

// addActionInTurn adds a user action that must run before the turn ends, even if isTurnEnding is set.
func (w *scenarioWriter) addActionInTurn(words ...string) { w.appendAction(w.isTurnEnding, words...) }

func (w *scenarioWriter) appendAction(isImmediate bool, words ...string) {
	if w.deferredStep != nil {
		w.addStep(w.deferredStep...)
	}
	w.steps = append(w.steps, step{words: words, isUserAction: true, isImmediate: isImmediate})
	w.deferredStep, w.isTurnEnding = nil, false
}

// isReplyHeld reports whether the current reply continues only on a release step.
func (w *scenarioWriter) isReplyHeld() bool { return w.heldStep != nil }

func (w *scenarioWriter) isPromptPending() bool { return len(w.pendingPrompts) > 0 }

func (w *scenarioWriter) clearScript() {
	w.current, w.remainingSteps, w.heldStep, w.pendingPrompts = nil, nil, nil, nil
}

// isTurnOpen reports whether a turn is still open once the last step has run until quiescent.
func (w *scenarioWriter) isTurnOpen() bool {
	return w.unopened != nil || w.withheld != nil || w.isReplyHeld() || w.isPromptPending()
}

func (w *scenarioWriter) writeEvent(e event) {
	if w.isInterruptPending && (e.kind.isUserAction() || e.kind == eventShutdown) {
		w.writeInterruptTimeout()
	}
	if e.kind.isUserAction() {
		for _, m := range w.consumed {
			if m.joinsTurn && m.recordedLine > e.line {
				w.omissions.add(m.line, "this message was recorded after the next action, and in the scenario before it")
			}
		}
		w.consumed = nil
	}
	switch m := e.message; e.kind {
	case eventSend:
		w.writeSend(m)
	case eventWithdraw:
		w.writeWithdrawal(m)
	case eventStop:
		w.writeStop(e.stop)
	case eventAllow, eventDecline, eventPromptWithdrawn:
		w.resolvePrompt(e)
	case eventTurnOpened:
		w.openTurn(m)
	case eventRecorded:
		w.recordMessage(m)
	case eventTurnEnded:
		w.endTurn(e)
	case eventUnsolicitedTurn:
		w.writeUnsolicitedTurn(e.line)
	case eventTaskEnded, eventStopTask:
		w.endTask(e)
	case eventHoldEnded:
		if w.heldStep == e.step {
			w.releaseReply()
			w.advanceState()
		}
	case eventSubagentEnded:
		w.endSubagent(e)
	case eventRewind:
		if w.isAgentRunning && !w.isTurnOpen() {
			w.addAction("desk rewind")
		} else {
			w.omissions.add(e.line, "a rewind is left out")
		}
	case eventShutdown, eventCrash:
		w.endProcess(e.kind)
	}
}

// resolvePrompt writes the answer e if its prompt is pending.
func (w *scenarioWriter) resolvePrompt(e event) {
	index := slices.Index(w.pendingPrompts, e.prompt)
	if index < 0 {
		return
	}
	if index > 0 {
		w.omissions.add(e.line, "this answer was to a later prompt, and in the scenario it is to the oldest")
	}
	// Codex reads a steer only after the last prompt of a model response is answered.
	if w.agent == codex && len(w.pendingPrompts) == 1 && len(w.backlog) > 0 && !w.backlog[0].recorded {
		w.withholdEcho(w.backlog[0])
	}
	switch e.kind {
	case eventAllow:
		w.addAction("desk answer")
		if e.prompt.isBackground {
			w.taskCount++
			w.hasUnlistedTask = w.agent == codex
		}
	case eventPromptWithdrawn:
		w.omissions.add(e.line, "the agent withdrew this prompt, and in the scenario it is declined")
		fallthrough
	default:
		w.addAction("desk decline")
	}
	w.pendingPrompts = slices.Delete(w.pendingPrompts, index, index+1)
	if !w.isPromptPending() {
		w.foldBacklog()
		w.runScript()
	}
	w.advanceState()
	w.isTurnEnding = !w.isTurnOpen()
}

func (w *scenarioWriter) endTurn(e event) {
	if m := w.current; m != nil && m != e.message {
		return // The scenario is in a different turn.
	}
	if w.withheld != nil && w.agent == codex && !w.withheld.recorded {
		w.recordMessage(w.withheld)
	}
	for m := w.current; w.current == m && (w.isPromptPending() || w.isReplyHeld()); {
		if w.isPromptPending() {
			w.resolvePrompt(event{kind: eventPromptWithdrawn, line: e.line, prompt: w.pendingPrompts[0]})
		} else {
			w.releaseReply()
		}
	}
	w.isTurnEnding, w.hasUnlistedTask = false, false
	w.advanceState()
}

func (w *scenarioWriter) writeUnsolicitedTurn(line int) {
	switch {
	case w.hasTaskNotification:
		w.hasTaskNotification = false
	case w.isAgentRunning && !w.isTurnOpen():
		w.addFault("begin-turn")
	default:
		w.omissions.add(line, "an unsolicited turn is left out")
	}
}

func (w *scenarioWriter) endTask(e event) {
	switch {
	case w.taskCount == 0:
	case e.kind == eventStopTask && w.hasUnlistedTask:
		w.omissions.add(e.line, "stopping a task during its own turn is left out")
	case e.kind == eventStopTask:
		w.addAction("desk stop-task")
		w.taskCount--
	default:
		w.addStep(w.agent, "release", agent.Tasks)
		w.taskCount, w.hasTaskNotification = 0, w.agent == claude
	}
}
