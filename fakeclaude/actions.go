package fakeclaude

import (
	"strconv"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/sim"
)

// The names of the node's actions. Saved scenarios refer to these strings.
const (
	actionStartTurn       = "starts the turn"
	actionAnnounceTurn    = "announces the turn"
	actionEcho            = "echoes"
	actionReply           = "replies"
	actionCompleteReply   = "completes the reply"
	actionRunTool         = "runs the tool"
	actionFinishTurn      = "finishes the turn"
	actionSendResult      = "sends the result"
	actionFinishTask      = "finishes a task"
	actionPollQueue       = "looks at its queue"
	actionThink           = "thinks"
	actionCallTool        = "calls a tool"
	actionDisconnect      = "loses the model stream"
	actionRetry           = "retries the model call"
	actionCompact         = "compacts the context"
	actionAdvanceSubagent = "advances a sub-agent"
)

// Actions implements [sim.Actor].
func (n *node) Actions() []sim.Action {
	actions := make([]sim.Action, 0, 4)
	if !n.isHoldActive(slowStart) && !n.isHoldActive(silentAfterInterrupt) {
		actions = n.appendSubagentActions(actions)
		if name := n.getNextTurnAction(); name == actionRunTool {
			for i, c := range n.listDecidedCalls("") {
				actions = append(actions, newIndexedAction(name, i, c.ID))
			}
		} else if name != "" {
			actions = append(actions, sim.Action{Name: name})
		}
		if n.isPollPending {
			actions = append(actions, sim.Action{Name: actionPollQueue})
		}
		if len(n.tasks) > 0 {
			actions = append(actions, sim.Action{Name: actionFinishTask, Rare: !n.isHealed})
		}
		if !n.isBusy() && !n.isStdinClosed {
			actions = append(actions, sim.Action{Name: beginTurn, Fault: true})
		}
		if !n.isBusy() && n.resultCount > 0 {
			actions = append(actions, sim.Action{Name: workAfterResult, Fault: true})
		}
		if n.findCall((*toolCall).isPrompting) != nil {
			actions = append(actions, sim.Action{Name: withdrawApproval, Fault: true})
		}
	}
	return append(actions, sim.Action{Name: exitNow, Fault: true})
}

// newIndexedAction returns the action for one of several calls or sub-agents. From the second, its name ends in an ordinal.
func newIndexedAction(name string, index int, subject string) sim.Action {
	if index > 0 {
		name += " " + strconv.Itoa(index+1)
	}
	return sim.Action{Name: name, Subject: subject}
}

func (n *node) appendSubagentActions(actions []sim.Action) []sim.Action {
	for i, a := range n.subagents {
		if n.canAdvanceSubagent(a) {
			actions = append(actions, newIndexedAction(actionAdvanceSubagent, i, a.ID))
		}
	}
	return actions
}

// getStepAction returns the name of the action that streams the current step.
func (t *turn) getStepAction() string {
	switch verb := t.script.Verb; {
	case verb == agent.Think:
		return actionThink
	case verb == agent.Cut:
		return actionDisconnect
	case verb.IsToolCall() && (t.isMultiStep || verb != agent.Ask && verb != agent.Background && verb != agent.Question):
		return actionCallTool
	}
	return actionReply
}

func (n *node) getNextTurnAction() string {
	t := &n.turn
	switch {
	case t.phase == phaseDequeued:
		return actionStartTurn
	case n.isHoldActive(earlyInterruptNoop), n.findInvocation("") != nil:
		return ""
	case t.phase == phaseStarted:
		return actionAnnounceTurn
	case t.phase == phaseClosing:
		return actionSendResult
	case n.isHoldActive(lateAbortResult):
		return ""
	case t.stopCause == interrupted, t.phase == phaseReplied:
		return actionFinishTurn
	case t.phase == phaseTools && n.listDecidedCalls("") != nil && !n.isHoldActive(foldMessage):
		return actionRunTool
	case t.phase == phaseTools, t.phase == phaseIdle:
		return ""
	case t.stopCause == preempted:
		return actionFinishTurn
	case t.phase == phaseRetrying:
		return actionRetry
	case t.phase == phaseCompacting && !t.isSummaryHeld:
		return actionCompact
	case t.phase == phaseCompacting, t.isHeld() && (t.phase != phaseRequesting && t.phase != phaseEchoed || t.script.Text == ""):
		return ""
	case t.phase == phaseRequesting:
		return actionEcho
	case t.phase == phaseEchoed:
		return t.getStepAction()
	case t.phase == phaseStreaming:
		return actionCompleteReply
	}
	return actionFinishTurn
}

func (s *step) executeAction(action sim.Action) {
	switch action.Name {
	case actionStartTurn:
		s.startTurn()
	case actionAnnounceTurn:
		s.announceTurn()
	case actionEcho:
		s.openReply()
	case actionReply, actionThink, actionCallTool, actionDisconnect:
		s.streamStep()
	case actionRetry:
		s.sendModelRequest()
	case actionCompact:
		s.completeAutomaticCompaction()
	case actionCompleteReply:
		s.completeTextBlock()
	case actionFinishTurn, actionSendResult:
		s.finishTurn()
	case actionFinishTask:
		s.completeTask(s.tasks[0].ID)
	case actionPollQueue:
		s.isPollPending = false
	case exitNow:
		s.exitProcess(1)
	case beginTurn:
		s.enqueueEntry(newUnsolicitedEntry(agent.Script{Verb: agent.Say, Text: "unprompted"}))
	case workAfterResult:
		s.enqueueEntry(newUnsolicitedEntry(agent.Script{Verb: agent.Ask, Text: "touch unprompted.txt"}))
	case withdrawApproval:
		s.cancelPrompt(s.findCall((*toolCall).isPrompting), promptAborted)
	default:
		if c := s.findCallByID(action.Subject); c != nil {
			s.runTool(c)
		} else {
			s.advanceSubagent(s.findSubagent(action.Subject))
		}
	}
}
