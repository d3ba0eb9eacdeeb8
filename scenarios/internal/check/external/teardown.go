package external

import (
	"fmt"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/internal/language"
)

// probeTexts are the last messages of every run. A host may need the first to detect that its agent has exited.
var probeTexts = []string{"say: still there", "say: there now"}

// maxUnblockCount bounds the approvals and releases in one phase of the final checks.
const maxUnblockCount = 16

// RunFinalChecks implements [language.ExternalSystem]. It unblocks the agent in phases, since a lost Stop is visible
// only while streams are held. After each it requires the host's obligations to be met.
func (s *session) RunFinalChecks() {
	s.teardownSteps = nil
	s.startHost()
	s.checkObligations(blackbox.PhaseScenario)

	s.observe(blackbox.PhaseReleased)
	s.controlAgent(ctl.Command{Verb: ctl.Clear})
	for _, fault := range s.getChecker().InjectedFaults() {
		s.logTeardownStep("clear and release %s", fault)
		s.controlAgent(ctl.Command{Verb: ctl.Release, Name: fault})
	}
	if s.restoreLinks() {
		s.logTeardownStep("reconnect")
	}
	s.checkObligations(blackbox.PhaseReleased)

	s.logTeardownStep("heal")
	s.observe(blackbox.PhaseHealed)
	s.controlAgent(ctl.Command{Verb: ctl.Heal})
	s.checkObligations(blackbox.PhaseHealed)

	s.observe(blackbox.PhaseProbing)
	for _, text := range probeTexts {
		s.logTeardownStep("send %q", text)
		if s.isDone() || !s.ApplyAction(language.Action{Kind: language.Send, Text: text}) {
			break
		}
		s.checkObligations(blackbox.PhaseProbing)
		if s.getChecker().IsLastMessageAnswered() {
			break
		}
	}
	s.observe(blackbox.PhaseFinished)
}

func (s *session) logTeardownStep(format string, args ...any) {
	if !s.isDone() {
		s.teardownSteps = append(s.teardownSteps, fmt.Sprintf(format, args...))
	}
}

// checkObligations waits until the host has no obligation left, or has had long enough. From [blackbox.PhaseHealed]
// on, it grants each approval and releases each stream that opens meanwhile.
func (s *session) checkObligations(phase blackbox.Phase) {
	for unblockCount := 0; !s.isDone(); unblockCount++ {
		isBlocked := func() bool {
			_, hasApproval := s.getChecker().FindApproval("")
			return phase >= blackbox.PhaseHealed && unblockCount < maxUnblockCount && (hasApproval || s.getChecker().IsStreamHeld())
		}
		s.waitUntil(func() bool { return isBlocked() || s.getChecker().PendingViolation() == nil }, s.capabilities.MaxIdleTime())
		switch {
		case !isBlocked():
			s.observe(blackbox.Deadline{})
			return
		case s.ApplyAction(language.Action{Kind: language.Answer}):
			s.logTeardownStep("answer")
		default:
			s.controlAgent(ctl.Command{Verb: ctl.Release, Name: agent.Streams})
		}
	}
}
