package fakecodex

import (
	"slices"
	"strings"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/sim"
)

// A turn is the volatile state of a thread's current turn. It alternates between recording messages and calling the model.
type turn struct {
	id                string
	rootID            string // the turn that started this sub-agent or review, if any
	review            *review
	isCompaction      bool // the turn is a thread/compact/start
	phase             phase
	inbox             []message       // messages accepted but not yet recorded in the history
	script            agent.Script    // the remaining steps, starting with the next
	itemCount         int             // items created so far, used for item IDs
	hasUnrecordedCall bool            // a model call has ended and its token usage is not yet reported
	initialMetadata   *frozenMetadata // the thread's metadata when the turn opened; later changes apply to the next turn

	isMultiStep     bool // the script of the newest message has several steps
	isResponseOpen  bool // the model's response has more steps, or ends at a release
	isResponseFull  bool // the unreported model call has a "full:" step
	isCompactionDue bool // the context is full, so a compaction precedes the next message or model call
	hasNotification bool // a sub-agent has ended since the model call began, so another call follows
	retryCount      int  // retries of the current model call
	editedFiles     []string

	openItem    *wire.Item     // the message or compaction that has started and not completed
	queuedCalls []agent.Script // tool calls that have not started
	calls       []toolCall

	pauseFault      string // the name of the fault that pauses the turn
	withholdFault   string // the name of the fault that blocks inbox
	isInboxDeferred bool   // inbox is not read until the model's response ends
	isStreamHeld    bool   // the reply stream is blocked until a release

	finalStatus wire.Status     // the final status, once it is decided
	failure     *wire.TurnError // if set, the turn ends as failed unless it is interrupted
}

type phase uint8

const (
	phasePicked    phase = iota // has an ID, but has not sent turn/started
	phaseIdle                   // between model calls
	phaseCalling                // waiting for the model's next step
	phaseStreaming              // streaming a reply or a compaction
	phaseToolCalls              // waiting for the results of tool calls
)

// The names of a thread's actions.
const (
	actionOpenTurn      = "opens the turn"
	actionEcho          = "echoes"
	actionReply         = "replies"
	actionEndReply      = "ends the reply"
	actionFinishTurn    = "finishes the turn"
	actionStopTurn      = "stops the turn"
	actionFinishCommand = "finishes the command"
	actionFinishTask    = "finishes a background task"
	actionThink         = "thinks"
	actionCallTool      = "calls a tool"
	actionCutStream     = "loses the stream"
	actionFillContext   = "fills the context"
	actionRetry         = "retries"
	actionCompact       = "compacts"
	actionFinishWait    = "finishes the wait"

	// subagentSuffix follows the name of each action of a sub-agent's thread.
	subagentSuffix = " in a sub-agent"
)

// Actions lists the names of the node's actions, except faults.
var Actions = func() []string {
	names := []string{
		actionOpenTurn, actionEcho, actionReply, actionEndReply, actionFinishTurn, actionStopTurn, actionFinishCommand, actionFinishTask,
		actionThink, actionCallTool, actionCutStream, actionFillContext, actionRetry, actionCompact, actionFinishWait,
	}
	for _, name := range names {
		names = append(names, name+subagentSuffix)
	}
	return append([]string{actionAnswerStart}, names...)
}()

// getStepAction returns the name of the action that executes a step with verb.
func getStepAction(verb agent.Verb) string {
	switch verb {
	case agent.Think:
		return actionThink
	case agent.Cut:
		return actionCutStream
	case agent.Full:
		return actionFillContext
	case agent.Say, agent.Hold, agent.Fail, agent.Ask, agent.Background, agent.Question:
		return actionReply
	default:
		return actionCallTool
	}
}

func (t *turn) isFinished() bool {
	return t.phase == phaseIdle && len(t.inbox) == 0 && t.pauseFault == ""
}

// hasUnreportedUsage reports whether the model has responded and the call's token usage is not yet reported.
func (t *turn) hasUnreportedUsage() bool {
	return (t.phase >= phaseStreaming || t.isResponseOpen) && !t.isCompacting()
}

// isCompacting reports whether the turn's model call is a compaction.
func (t *turn) isCompacting() bool {
	return t.isCompaction || t.openItem != nil && t.openItem.Type == wire.ContextCompaction
}

// canEcho reports whether the next inbox message can be recorded now, which preempts a model call.
func (t *turn) canEcho(p *profile) bool {
	canPreempt := (t.phase == phaseCalling || t.phase == phaseStreaming) && !t.isInboxDeferred && !p.DeferSteers && !p.isLegacy()
	return len(t.inbox) > 0 && t.withholdFault == "" && t.pauseFault == "" && !t.isCompactionDue && (t.phase == phaseIdle || canPreempt)
}

// getNextAction returns the name of the enabled action other than actionEcho, or "" if the turn is blocked.
func (t *turn) getNextAction() string {
	switch {
	case t.phase != phasePicked && t.finalStatus == wire.Interrupted && t.pauseFault != slowAbort:
		return actionStopTurn
	case t.pauseFault != "":
		return ""
	case t.phase == phasePicked:
		return actionOpenTurn
	case t.isCompactionDue && (t.phase == phaseCalling || t.phase == phaseIdle && len(t.inbox) > 0):
		return actionCompact
	case t.phase == phaseCalling && t.isCompaction:
		return actionReply
	case t.phase == phaseCalling && t.retryCount > 0 && !t.isResponseOpen:
		return actionRetry
	case t.phase == phaseCalling:
		return getStepAction(t.script.Verb)
	case t.canStartCall():
		return actionCallTool
	case t.phase == phaseStreaming && !t.isStreamHeld:
		return actionEndReply
	case t.isFinished():
		return actionFinishTurn
	}
	return ""
}

func (n *codex) appendActions(actions []sim.Action, t *thread) []sim.Action {
	addAction := func(action sim.Action) {
		action.Subject = t.ID
		if t.isSubagent() {
			action.Name += subagentSuffix
		}
		actions = append(actions, action)
	}
	switch {
	case t.turn != nil:
		if t.turn.canEcho(n.profile) {
			addAction(sim.Action{Name: actionEcho})
		}
		if name := t.turn.getNextAction(); name != "" {
			addAction(sim.Action{Name: name})
		}
		if n.canFinishWait(t) {
			addAction(sim.Action{Name: actionFinishWait})
		}
	case t.isLoaded() && !t.isSubagent():
		addAction(sim.Action{Name: beginTurn, Fault: true})
	}
	if slices.ContainsFunc(t.terminals, t.canFinishCommand) {
		addAction(sim.Action{Name: actionFinishCommand})
	}
	if slices.ContainsFunc(t.terminals, terminal.exitsOnRelease) {
		addAction(sim.Action{Name: actionFinishTask, Rare: true})
	}
	return actions
}

func (t scope) applyThreadAction(name string) {
	switch strings.TrimSuffix(name, subagentSuffix) {
	case beginTurn:
		t.pickUnpromptedTurn(agent.Say)
	case actionOpenTurn:
		t.openTurn()
		t.turn.pauseFault = t.injectFirstFault(stallMidTurn)
	case actionEcho:
		t.echoMessage()
	case actionReply, actionThink, actionCutStream, actionFillContext, actionRetry:
		t.callModel()
	case actionCallTool:
		if t.turn.phase == phaseToolCalls {
			t.startQueuedCall()
		} else {
			t.callModel()
		}
	case actionCompact:
		t.runCompaction()
	case actionFinishWait:
		t.finishWait()
	case actionEndReply:
		t.endReply()
	case actionFinishTurn:
		t.endTurn(wire.Completed)
	case actionStopTurn:
		t.endTurn(wire.Interrupted)
	case actionFinishCommand:
		t.finishCommand()
	case actionFinishTask:
		t.finishTerminal(slices.IndexFunc(t.terminals, terminal.exitsOnRelease))
	}
}

func (t scope) releaseThreadHolds(isSelected func(holdName string) bool) {
	if turn := t.turn; turn != nil {
		if isSelected(turn.withholdFault) {
			turn.withholdFault = ""
		}
		turn.isStreamHeld = turn.isStreamHeld && !isSelected(agent.Streams)
		if turn.pauseFault != "" && isSelected(turn.pauseFault) {
			switch turn.pauseFault {
			case halfEcho:
				t.completeItem()
			case slowAbort:
				t.runCommandAfterInterrupt()
			}
			turn.pauseFault = ""
		}
	}
	for len(t.terminals) > 0 && isSelected(agent.Tasks) {
		t.finishTerminal(0)
	}
}

func (t scope) openTurn() {
	opened := &turnRecord{
		ID: t.turn.getStartedID(), Root: t.turn.rootID, Status: wire.InProgress, StartMs: t.getTimeMs(),
		Model: t.Details.Settings.Model, Effort: t.Details.Settings.Effort,
	}
	t.commitChange(change{OpenedTurn: opened})
	t.Saved = !t.Details.Ephemeral
	t.turn.initialMetadata = t.Details
	t.emitEvent(agent.Event{Kind: agent.TurnOpened, Turn: t.turn.id})
	t.turn.isCompactionDue = t.isContextFull() && !t.turn.isCompaction && t.turn.review == nil
	if t.turn.isCompaction {
		t.emitEvent(compactionMessage.newEvent(agent.Recorded, opened.ID))
	}
	t.setStatus(wire.Active)
	t.sendFrames(wire.TurnStarted{Thread: t.ID, Turn: opened.toWireTurn(wire.NoItems, nil)})
	t.turn.scheduleModelCall(t.turn.script)
}

// scheduleModelCall sets script as the next model call, unless inbox has messages to record first.
func (t *turn) scheduleModelCall(script agent.Script) {
	t.phase, t.script = phaseCalling, script
	if len(t.inbox) > 0 {
		t.enterIdlePhase()
	}
}

func (t *turn) enterIdlePhase() { t.phase, t.script = phaseIdle, agent.Script{} }

// echoMessage records the next message and emits its item. A preempted reply is never completed.
func (t scope) echoMessage() {
	turn := t.turn
	turn.withholdFault = t.injectFirstFault(withholdEcho)
	if turn.withholdFault != "" {
		return
	}
	if !t.isOutputStalled && t.c.Fault(stallEcho) {
		t.isOutputStalled = true
	}
	if turn.phase == phaseStreaming || turn.isResponseOpen {
		turn.isStreamHeld, turn.isResponseOpen, turn.isResponseFull = false, false, false
		t.reportUsage()
	}
	t.recordNextMessage()
	if t.c.Fault(halfEcho) {
		turn.pauseFault = halfEcho
	} else {
		t.completeItem()
	}
}

// recordNextMessage moves the oldest inbox message to the history, even if its echo never completes (REAL-3).
func (t scope) recordNextMessage() {
	turn := t.turn
	m := turn.inbox[0]
	turn.inbox, turn.isInboxDeferred = turn.inbox[1:], false
	rules := t.rules
	if t.isHidden { // A title prompt quotes the user's message, and must not match its rules.
		rules = nil
	}
	script := agent.ResolveScript(m.Text, rules)
	if _, hasPrefix := agent.ParseScript(m.Text); !hasPrefix && script == agent.ResolveScript("", nil) && t.laterSteps.Verb != "" {
		script = t.laterSteps
	} else {
		turn.isMultiStep = script.Rest != ""
	}
	t.laterSteps, turn.retryCount = agent.Script{}, 0
	turn.scheduleModelCall(script)

	item := t.newItem(wire.UserMessage, m.Input)
	item.ClientID = m.ClientID
	t.startItem(item)
	item.CompletedAtMs = item.StartedAtMs
	t.recordItem(turn.id, item)
	if t.Details.Preview == "" && t.Saved {
		t.updateMetadata(func(meta *metadata) { meta.Preview = strings.TrimSpace(m.Text) })
	}
	t.emitEvent(m.newEvent(agent.Recorded, turn.id))
}

func (t scope) startItem(item wire.Item) {
	t.turn.openItem = &item
	t.emitItemStarted(t.turn.id, item)
}

func (t scope) completeItem() wire.Item {
	item := *t.turn.openItem
	t.turn.openItem = nil
	return t.emitItemCompleted(t.turn.id, item)
}

func (t scope) emitItemStarted(turnID string, item wire.Item) {
	t.emitFrames(wire.ItemStarted{Item: item, Thread: t.ID, Turn: turnID})
}

// emitItemCompleted returns item with its completion time.
func (t scope) emitItemCompleted(turnID string, item wire.Item) wire.Item {
	item.CompletedAtMs = t.getTimeMs()
	t.emitFrames(wire.ItemCompleted{Item: item, Thread: t.ID, Turn: turnID})
	return item
}
