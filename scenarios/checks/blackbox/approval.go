package blackbox

import (
	"slices"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// answerCounts counts answers by decision. The host's identifiers of requests need not be the agent's.
type answerCounts struct{ allowedByUser, deniedByUser, allowedAtAgent, deniedAtAgent int }

// The decisions of Codex and Claude Code, as [agent.Answered] events give them.
var (
	allowDecisions = []string{"accept", "acceptForSession", "allow"}
	denyDecisions  = []string{"decline", "cancel", "deny"}
)

func (a *answerCounts) recordReceived(decision string) {
	if slices.Contains(allowDecisions, decision) {
		a.allowedAtAgent++
	} else if slices.Contains(denyDecisions, decision) {
		a.deniedAtAgent++
	}
}

func (c *Checker) recordAnswer(command driver.Command) {
	c.screens[getDeviceIndex(command.Device)].removeApproval(command.ID)
	c.waitTime = 0
	if command.Allow {
		c.answers.allowedByUser++
	} else {
		c.answers.deniedByUser++
	}
}

// checkAnswer fails if the agent receives a decision that the user did not make. A host may deny a request by itself
// if the request's turn is being ended, or belongs to no message.
func (c *Checker) checkAnswer(e AgentEvent) *Violation {
	p := c.findProcess(e.Process)
	if e.Kind != agent.Answered || p == nil {
		return nil
	}
	index := slices.IndexFunc(p.requests, func(request agent.Event) bool { return request.ID == e.ID })
	if slices.Contains(p.answeredIDs, e.ID) {
		return newViolation(WrongAnswer, "the host answered the request %.60q twice", e.ID)
	}
	if index < 0 {
		return nil
	}
	request := p.requests[index]
	m := c.findMessage(func(m *message) bool { return m.isRunning() && m.process == e.Process && m.turn == request.Turn })
	if m == nil || !m.isSourceOf(request.Text) {
		return nil
	}
	switch {
	case slices.Contains(allowDecisions, e.Detail) && c.answers.allowedAtAgent >= c.answers.allowedByUser:
		return newViolation(WrongAnswer, "the agent received %q for %.60q, which the user did not approve", e.Detail, request.Text)
	case slices.Contains(denyDecisions, e.Detail) && c.answers.deniedAtAgent >= c.answers.deniedByUser && m.isUndisturbed() && !c.hasReasonToGiveUp():
		return newViolation(WrongAnswer, "the agent received %q for %.60q, which the user did not decline", e.Detail, request.Text)
	}
	return nil
}

// findUserRequest returns the text of an open approval request that a running message has caused, or "".
func (c *Checker) findUserRequest() string {
	for _, p := range c.processes {
		for _, request := range p.requests {
			if c.findMessage(func(m *message) bool { return c.isOpen(m) && m.isRunning() && m.isSourceOf(request.Text) }) != nil {
				return request.Text
			}
		}
	}
	return ""
}

func (c *Checker) checkApprovalsCurrent() *Violation {
	for i := range c.screens {
		if len(c.screens[i].approvalIDs) > c.countOpenRequests() {
			return newViolation(StaleApproval, "the host still displays an approval request%s that the agent no longer waits for", describeDevice(i))
		}
	}
	return nil
}
