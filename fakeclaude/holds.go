package fakeclaude

import (
	"slices"

	"github.com/agentsim/agentsim/internal/agent"
)

// tryStartHold starts a hold if the blocking fault is armed and not yet active, and reports whether it did.
func (s *step) tryStartHold(fault string) bool {
	isInjected := !s.isHoldActive(fault) && s.ctx.Fault(fault)
	if isInjected {
		s.activeHolds = append(s.activeHolds, fault)
	}
	return isInjected
}

func (p *processState) isHoldActive(fault string) bool { return slices.Contains(p.activeHolds, fault) }

func (s *step) releaseAllHolds() {
	s.isHealed = true
	for _, target := range slices.Concat(s.activeHolds, []string{withholdEcho, agent.Streams, agent.Tasks}) {
		s.releaseHold(target)
	}
}

func (s *step) releaseHold(target string) {
	switch {
	case target == agent.Streams:
		s.releaseStream()
	case target == agent.Tasks:
		for len(s.tasks) > 0 {
			s.completeTask(s.tasks[0].ID)
		}
		for _, c := range slices.Clone(s.calls) {
			if c.isCommandRunning() && !s.isAborting(c.agentID) {
				s.completeCommand(c)
			}
		}
	case target == withholdEcho:
		for i := range s.queue {
			s.queue[i].isWithheld = false
		}
	case s.isHoldActive(target):
		s.activeHolds = slices.DeleteFunc(s.activeHolds, func(fault string) bool { return fault == target })
		s.resumeAfterHold(target)
	}
}

// releaseStream lets the held replies complete, even if they have not started.
func (s *step) releaseStream() {
	for _, a := range s.subagents {
		if a.script.Verb == agent.Hold {
			a.script.Verb = agent.Say
		}
	}
	t := &s.turn
	switch {
	case t.phase == phaseCompacting:
		t.isSummaryHeld = false
	case t.phase == phaseDequeued:
		opener := &t.batch[len(t.batch)-1]
		if script := s.resolveScript(opener.Text); script.Verb == agent.Hold && opener.origin == fromHost {
			opener.script = agent.Script{Verb: agent.Say, Text: script.Text, Rest: script.Rest}
		}
	case t.isHeld():
		t.script.Verb = agent.Say
	}
}

// resumeAfterHold performs the work that fault was blocking.
func (s *step) resumeAfterHold(fault string) {
	switch fault {
	case slowStart:
		inputs := s.pendingInputs
		s.pendingInputs = nil
		s.openSession()
		for _, input := range inputs {
			s.flushBurst()
			if !s.hasExited {
				s.readInput(input)
			}
		}
	case stallEcho, silentAfterInterrupt:
		bursts := append(s.stalledBursts, s.burst) //nolint:gocritic // s.stalledBursts is reset on the next line.
		s.stalledBursts = nil
		for _, s.burst = range bursts {
			s.flushBurst()
		}
	case delayIdle:
		if !s.isBusy() && len(s.subagents) == 0 {
			s.enterIdleState()
		}
	}
}
