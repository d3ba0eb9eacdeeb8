package checks

import (
	"slices"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios/observe"
)

// checkWork checks the reported state of turns, prompts and background tasks.
func (c checker) checkWork(observation any) {
	switch o := observation.(type) {
	case observe.ScreenRendered:
		c.checkDisplayedActivity(c.findDevice(o.Client), c.extractActivity(o.Screen))
	case observe.TimeElapsed: // A screen that does not change can become stale.
		for i := range c.devices {
			c.checkDisplayedActivity(&c.devices[i], c.devices[i].activity)
		}
	case observe.QuiescentScreen:
		c.checkQuiescentState(c.findDevice(o.Client), o.Screen)
	case observe.RequestReceived:
		c.recordStaleAnswer(o)
	case observe.ReplySent:
		c.checkReply(o)
	case observe.StopStarted:
		if p := c.findHostPrompt(o.Target); o.Target != "" && !c.isOwnedByHost(p.generation) {
			c.Fail("INV-23", "cancelling prompt %s of an exited agent started a Stop", o.Target)
		}
	case observe.Agent:
		if o.Kind == agent.Answered && !c.findAgentPrompt(o.ID).open {
			c.Fail("INV-23", "the agent received an answer to prompt %s, which it never raised or which was already answered", o.ID)
		}
		// An orphaned agent may terminate its own tasks while exiting.
		if o.Kind == agent.TaskEnded && o.Detail == agent.Interrupted && c.process.ownedByHost && len(c.findTask(o.ID).stopOps) == 0 {
			c.Fail("INV-24", "background task %s was stopped, but no request targeted it", o.ID)
		}
	}
}

// A displayedActivity is the work that a screen shows as in progress.
type displayedActivity struct {
	working, stopping, canSteer bool
	// The generations of the oldest agent processes that have a running turn clock and an answerable prompt.
	clockGeneration, promptGeneration int
}

func (l *ledger) extractActivity(s *observe.Screen) displayedActivity {
	activity := displayedActivity{working: s.Working, stopping: s.Stopping}
	activity.canSteer = slices.ContainsFunc(s.Cards, func(c screen.Card) bool { return c.Steers })
	rows := s.Rows()
	for i := range slices.Backward(rows) {
		if row := &rows[i]; row.Active && row.Kind == screen.Header {
			activity.clockGeneration = l.findRecord(row.Turn).generation
		} else if row.Active {
			activity.promptGeneration = l.findHostPrompt(row.Key).generation
		}
	}
	return activity
}

func (c checker) checkDisplayedActivity(d *device, s displayedActivity) {
	if !c.isSynchronized(d) {
		return
	}
	limits := allowLimit("LIMIT-10", d.Old || !c.hasFeature(observe.Fields))
	if s.promptGeneration > 0 && !c.isOwnedByHost(s.promptGeneration) {
		c.reportViolation("INV-23", limits, "%s enables answering a prompt, although the host detected the exit of its agent", d.name)
	}
	switch running := c.findRunningRecord().Key != ""; {
	case s.clockGeneration > 0 && !c.isOwnedByHost(s.clockGeneration) || (s.working || s.stopping && c.stop.Op == "") && !c.hasPendingWork():
		c.reportViolation("INV-22", limits, "%s shows work in progress, although no live agent has any", d.name)
	case running && !s.working:
		c.Fail("INV-22", "%s does not show Working while the agent runs a turn", d.name)
	case !running && s.canSteer:
		c.reportViolation("INV-22", allowLimit("LIMIT-13", containsMatch(c.records, func(r *turnRecord) bool { return r.State == observe.Running })),
			"%s enables steering with a card, although no turn is running", d.name)
	}
}

// recordStaleAnswer records an answer that the host receives after detecting the exit of the prompt's agent.
func (c checker) recordStaleAnswer(r observe.RequestReceived) {
	if p := c.findHostPrompt(r.Target); r.Method == observe.Answer && !c.isOwnedByHost(p.generation) {
		p.id = r.Op
	}
}

func (c checker) checkReply(r observe.ReplySent) {
	switch {
	case r.Refused && r.Unknown && c.faultEffects == 0 && c.runtime.generation == 1:
		c.Fail("LIVE-3", "the host reports an unknown outcome for request %s, although no fault was injected", r.Op)
	case r.Refused:
	case r.Method == observe.Answer && containsMatch(c.prompts, func(p *prompt) bool { return p.key != "" && p.id == r.Op }):
		c.Fail("INV-23", "the host accepted answer %s, although it had detected the exit of the prompt's agent", r.Op)
	case r.Method == observe.StopTask && containsMatch(c.tasks, func(t *task) bool { return t.running && slices.Contains(t.stopOps, r.Op) }):
		c.Fail("INV-24", "task Stop %s reported success, but the task is still running", r.Op)
	}
}

func (c checker) checkQuiescentState(d *device, s *observe.Screen) {
	// The next send retries an unconfirmed kill, and a hidden chat's prompts are unanswered. A later pass checks both.
	if c.process.exitUnconfirmed || s.Hidden {
		return
	}
	if m := findLast(c.messages, (*message).isPending); m.ID != "" {
		c.Fail("LIVE-4", "%q is still %s at quiescence", m.Text, m.State)
	}
	isUnresolved := func(r *turnRecord) bool { return r.State == observe.Running || r.State == observe.Unverifiable }
	if containsMatch(c.records, isUnresolved) {
		c.Fail("LIVE-4", "turn %s is still running or unverifiable at quiescence", findLast(c.records, isUnresolved).Key)
	}
	if !c.isSynchronized(d) {
		return
	}
	if s.Working || s.Stopping {
		c.Fail("LIVE-4", "%s still shows Working or Stopping at quiescence", d.name)
	}
	for _, card := range s.Cards {
		if card.Returned {
			break
		}
		if !card.Held {
			c.Fail("LIVE-4", "the card %q is not paused, but was never sent", card.Text)
		}
	}
}
