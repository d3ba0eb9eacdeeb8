package fakeclaude

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/sim"
)

func (s *step) startProcess() {
	if s.ctx.Fault(failStart) {
		s.exitWithError("Error: Claude Code failed to start")
		return
	}
	if !s.tryStartHold(slowStart) {
		s.openSession()
	}
	if prompt := s.policy.prompt; prompt != "" && !s.hasExited {
		s.readInput(wire.Burst{wire.Message{Text: prompt, Content: wire.Marshal(prompt)}})
		s.readInput(sim.Down{})
	}
}

func (s *step) openSession() {
	previous := s.findSession(s.Resume)
	switch {
	case s.Resume != "" && (previous == nil || s.ctx.Fault(resumeUnknown)):
		errorMessage := cmp.Or(s.policy.resumeError, wire.NoConversation+s.Resume)
		s.emitFrames(wire.Result{IsError: true, Error: errorMessage})
		s.exitWithError(errorMessage)
	case s.Resume != "" && !s.Fork:
		s.sessionID = s.Resume
		s.recoverSession(previous)
	case s.findSession(s.SessionID) != nil:
		s.exitWithError("Error: Session ID " + s.SessionID + " is already in use.")
	default:
		s.sessionID = s.SessionID
		if s.sessionID == "" {
			s.sessionID = s.generateID("session")
		}
		if previous != nil {
			s.recoverSession(previous)
		}
	}
}

// recoverSession handles the tasks and the turn that the previous process left unfinished.
func (s *step) recoverSession(previous *session) {
	for i, t := range previous.Tasks {
		ended := wire.TaskEnded{
			ID: t.ID, ToolUseID: t.ToolUseID, Status: "stopped",
			Summary: "Background shell command didn't finish before the previous session ended",
		}
		if t.IsAgent {
			ended.Summary = `Background agent "` + t.Description + `" didn't finish before the previous session ended`
		}
		if t.Status == "completed" {
			ended.Status, ended.Summary = t.Status, `Background agent "`+t.Description+`" finished before the previous session ended`
		}
		s.emitFrames(ended)
		if t.IsAgent && i+1 < len(previous.Tasks) && previous.Tasks[i+1].IsAgent { // Sub-agents share one notification.
			s.removeStoredTask(t.ID)
		} else {
			s.enqueueEntry(newTaskNotice(t, ended.Status, ended.Summary, true))
		}
	}
	if !s.ResumeTurn || previous.Open == (openPrompt{}) {
		return
	}
	s.enqueueEntry(queueEntry{
		origin: fromResume, script: previous.Open.Script,
		UUID: previous.Open.UUID, Text: "Continue from where you left off.",
	})
	s.dequeueBatch()
	s.startTurn()
}

func (s *step) handleEOF() {
	s.isStdinClosed = true
	s.tryStartHold(outliveHost)
	s.releaseHold(lateAbortResult)
	s.releaseHold(foldMessage)
	s.releaseHold(earlyInterruptNoop)
	for len(s.hookInvocations) > 0 {
		s.abandonInvocation(s.hookInvocations[0])
	}
	if s.findCall(func(c *toolCall) bool { return c.isPrompting() && c.Name == wire.AskUser }) != nil {
		denials := s.denials // A pending question aborts the turn, and is not reported as a denial.
		s.stopTurn()
		s.denials = denials
	}
	for _, c := range s.calls {
		if c.isPrompting() {
			s.abandonPrompt(c, newPromptFailure("AbortError: Tool permission stream closed before response received"))
		} else if c.mcpRequestID != "" {
			c.failServerCall(streamClosed)
		}
	}
}

// Messages that the node receives only when it runs as a process.
type (
	// fatalInput is the error message for an input line that cannot be decoded.
	fatalInput    string
	signalMessage struct{ isInterrupt bool } // SIGINT if isInterrupt, otherwise SIGTERM
)

func (s *step) exitWithError(errorMessage string) {
	if s.adapter != nil {
		fmt.Fprintln(s.adapter.stderr, errorMessage)
	}
	s.exitProcess(1)
}

func (s *step) handleSignal(signal signalMessage) {
	t := &s.turn
	isTurnActive := t.phase != phaseIdle && t.phase != phaseDequeued
	if isTurnActive && !t.isPromptUnchecked {
		s.savePrompt()
	}
	// The tasks remain in the stored session, so the next process reports them again.
	for _, task := range s.tasks {
		s.logEvent(agent.Event{Kind: agent.TaskEnded, ID: task.ID, Detail: agent.Interrupted})
		s.emitFrames(wire.TaskEnded{ID: task.ID, ToolUseID: task.ToolUseID, Status: "stopped", Summary: task.Description})
		s.emitFrames(wire.TaskUpdated{ID: task.ID, Status: "killed"})
	}
	if len(s.tasks) > 0 {
		s.emitFrames(wire.Tasks{})
	}
	if signal.isInterrupt {
		if isTurnActive {
			s.abortTurnBeforeExit()
		}
		s.exitProcess(0)
		return
	}
	for _, c := range s.listCalls("") {
		if c.isCommandRunning() {
			s.endLongTool(c, "stopped")
			s.refuseTool(c, newKilledError("Exit code 137"+s.policy.profile.KillNotice))
			if s.listCalls("") == nil {
				s.callModel()
			}
		}
	}
	s.exitProcess(143)
}

// abortTurnBeforeExit stops the turn on SIGINT. The result frame races with the exit, and the exit
// usually comes first if the turn was waiting for the model or the host.
func (s *step) abortTurnBeforeExit() {
	t := &s.turn
	outcomes := []string{"result-before-exit", "exit-before-result"}
	if t.phase == phaseStarted || t.phase == phaseRequesting || s.findCall((*toolCall).isPrompting) != nil {
		slices.Reverse(outcomes)
	}
	s.stopTurn()
	s.activity, s.withdrawnPromptCount = wire.Running, 0
	if t.phase == phaseStarted {
		s.announceTurn()
	}
	if t.phase != phaseClosing && t.phase != phaseIdle {
		s.finishTurn()
	}
	if t.phase == phaseClosing && outcomes[s.ctx.Choose(outcomes...)] == "result-before-exit" {
		s.finishTurn()
		s.markCancellationBeforeIdle()
	}
}
