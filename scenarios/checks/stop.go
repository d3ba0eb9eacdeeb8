package checks

import (
	"cmp"
	"slices"
	"time"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/observe"
)

const (
	stopRequestedText   = "Cancellation requested."
	stopUnconfirmedText = "Cancellation was not confirmed."
)

// checkStops checks that Stop is enabled when needed, interrupts only its target, and reports its result accurately.
func (c checker) checkStops(observation any) {
	switch o := observation.(type) {
	case observe.ScreenRendered:
		c.checkStopEnabled(c.findDevice(o.Client), o.Screen)
	case observe.InterruptWritten:
		if c.stop.Op == "" {
			c.Fail("INV-9", "the host interrupted the agent while no Stop was in progress")
		}
		c.checkStopTarget()
	case observe.KillAttempted:
		c.checkStopTarget()
	case observe.MessageStatus:
		c.checkStoppedMessageStatus(o)
	case observe.TurnStatus:
		if r := c.findRecord(o.Key); o.State == observe.Cancelled && !r.stopRequested {
			c.Fail("INV-9", "the host reports turn %s as cancelled, but no Stop targeted it", o.Key)
		}
	case observe.StopDone:
		c.checkStopResult(o.Cancelled)
	case observe.Agent:
		if o.Kind == agent.TurnPicked || o.Kind == agent.TurnOpened {
			c.checkStaysStopped(o)
		}
	case observe.TimeElapsed:
		if timeout := c.runtime.StopTimeout; c.stop.Op != "" && c.stop.elapsed+time.Duration(o) > timeout {
			c.Fail("LIVE-3", "Stop %s exceeded its timeout of %s", c.stop.Op, timeout)
		}
	}
}

func (c checker) checkStopEnabled(d *device, s *observe.Screen) {
	content, unfinished := c.findUnfinishedMessage(len(c.messages))
	unfinished = unfinished || c.isTurnActive(c.findAgentTurn(c.findRunningRecord()))
	if !c.isSynchronized(d) || !unfinished || !c.hasPendingWork() || !c.process.ownedByHost {
		d.stopRequestPending = false
		return
	}
	noTurn := c.findRunningRecord().Key == ""
	limits := []limit{{name: "LIMIT-14", applies: noTurn && !c.hasFeature(observe.ConversationStop)}, {name: "LIMIT-10", applies: noTurn && d.Old && d.Phone}}
	if !s.CanStop {
		c.reportViolation("INV-11", limits, "%s does not enable Stop while the agent is working on %q", d.name, content)
	} else if d.stopRequestPending {
		c.reportViolation("INV-11", limits, "Stop on %s sent no request while the agent is working on %q", d.name, content)
	}
	d.stopRequestPending = false
}

func (c checker) checkStopTarget() {
	if c.stop.Op == "" {
		return
	}
	if c.stop.targetTurn != "" && c.stop.runningTurn != "" && c.stop.runningTurn != c.stop.targetTurn {
		c.Fail("INV-9", "a Stop that targeted turn %s interrupted turn %s", c.stop.targetTurn, c.stop.runningTurn)
	}
	for i := c.stop.messageCount; i < len(c.messages); i++ {
		if m := &c.messages[i]; m.generation == c.process.generation {
			c.reportLaterMessageStopped(m.Text)
		}
	}
}

func (c checker) reportLaterMessageStopped(content string) {
	c.reportViolation("INV-9", allowLimit("LIMIT-15", c.faultEffects&observe.ReceiptLost != 0), "a Stop interrupted %q, which was sent after the Stop", content)
}

func (c checker) checkStoppedMessageStatus(v observe.MessageStatus) {
	m := c.findMessage(v.ID)
	if v.State == observe.Withdrawn && !m.pendingAtStop {
		c.Fail("INV-9", "the host reports %q as withdrawn, but no Stop started after it was sent", v.Text)
	}
	if v.State == observe.Withdrawn && c.stop.Op != "" && c.findMessageIndex(v.ID) >= c.stop.messageCount {
		c.reportLaterMessageStopped(v.Text)
	}
	// The host can determine that no turn opened only after reading the agent's output to EOF.
	if v.State == observe.InDoubt && m.outputDrained && !m.overlappedTurn && !c.runtime.AgentQueues {
		c.reportViolation("LIVE-3", allowLimit("LIMIT-7", !c.hasFeature(observe.WithdrawsUnopened)),
			"the host reports %q as in-doubt, although it was stopped before its turn opened", v.Text)
	}
}

func (c checker) checkStopResult(cancelled bool) {
	content, running := c.findUnfinishedMessage(c.stop.messageCount)
	if t := c.findAgentTurn(c.findRecord(cmp.Or(c.stop.targetTurn, c.stop.runningTurn))); c.stop.targetTurn != "" || !running {
		content, running = c.findMessage(t.opener).Text, c.isTurnActive(t)
	}
	if cancelled && running && !c.stop.unconfirmed {
		c.Fail("INV-8", "a Stop reported success, but the agent is still working on %q", content)
	}
	if running && !c.stop.attempted && c.stop.runningTurn != "" && c.stop.messageCount == len(c.messages) {
		c.Fail("LIVE-3", "a new Stop did not try to interrupt %q, which is still running", content)
	}
}

func (c checker) checkStaysStopped(e observe.Agent) {
	m := c.findWrittenMessage(e.ID, e.Text)
	if e.Kind == agent.TurnOpened {
		m = c.findMessage(c.findTurn(e.Turn).opener)
	}
	if m.paused || c.findText(m.Text).stopped || slices.Contains(c.pausedCards, m.Card) {
		c.Fail("INV-10", "%q started a turn after it was stopped or paused, without a user action", m.Text)
	}
}
