package fakeclaude

import (
	"cmp"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// emitFrames appends frames to s.burst, omitting those that the launch options disable.
func (s *step) emitFrames(frames ...wire.Frame) {
	for _, frame := range frames {
		if s.isFrameEnabled(frame) {
			s.burst = append(s.burst, frame)
		}
	}
}

func (s *step) emitNotice(subtype string, members object) {
	s.emitFrames(wire.Notice{Subtype: subtype, Members: wire.Marshal(members)})
}

func (l *launchSettings) isFrameEnabled(frame wire.Frame) bool {
	switch f := frame.(type) {
	case wire.State:
		return l.States != ""
	case wire.Lifecycle:
		return f.UUID != ""
	case wire.Echo:
		return l.Replay
	case wire.Stream:
		return l.Partial
	case wire.Status:
		return l.Partial || f.Status != "requesting"
	}
	return true
}

// flushBurst sends s.burst to the host, or buffers it while a fault blocks output.
func (s *step) flushBurst() {
	switch {
	case len(s.burst) == 0 || s.hasExited:
	case s.isHoldActive(stallEcho) || s.isHoldActive(silentAfterInterrupt):
		s.stalledBursts = append(s.stalledBursts, s.burst)
	default:
		s.ctx.Send(s.parent, s.burst)
	}
	s.burst = nil
}

func (s *step) setActivity(activity wire.Activity) {
	if s.activity != activity {
		s.activity = activity
		s.emitFrames(wire.State{State: activity})
	}
}

// restoreRunningState emits the running state unless a prompt is open. Each withdrawn prompt emits it once.
func (s *step) restoreRunningState() {
	repeatCount := s.withdrawnPromptCount - 1
	s.withdrawnPromptCount = 0
	if s.findCall((*toolCall).isPrompting) != nil {
		return
	}
	s.setActivity(wire.Running)
	for range repeatCount {
		s.emitFrames(wire.State{State: wire.Running})
	}
}

// enterIdleState emits the idle state, and marks a cancellation that directly precedes it.
func (s *step) enterIdleState() {
	s.restoreRunningState()
	s.markCancellationBeforeIdle()
	s.setActivity(wire.Idle)
}

func (s *step) markCancellationBeforeIdle() {
	if len(s.burst) == 0 || !s.policy.profile.HasTurnMetadata {
		return
	}
	if frame, ok := s.burst[len(s.burst)-1].(wire.Lifecycle); ok && frame.State == wire.Cancelled {
		frame.PrecedesIdle = true
		s.burst[len(s.burst)-1] = frame
	}
}

func (s *step) logEvent(event agent.Event) { s.logAgentEvent("", event) }

// logAgentEvent logs event in the thread of sub-agent agentID, or of the session if agentID is empty.
func (s *step) logAgentEvent(agentID string, event agent.Event) {
	event.Thread = cmp.Or(agentID, s.sessionID)
	s.ctx.Note(event)
}
