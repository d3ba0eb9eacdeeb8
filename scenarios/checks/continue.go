package checks

import (
	"strings"

	"github.com/agentsim/agentsim/scenarios/observe"
)

// checkContinue checks the Continue button and the resumption of chats at launch.
func (c checker) checkContinue(observation any) {
	switch o := observation.(type) {
	case observe.MessageStatus:
		if o.Origin == observe.Continuation && c.findMessage(o.ID).ID == "" && c.superseded {
			c.Fail("INV-28", "continuation %s was submitted after a newer message superseded the cut", o.ID)
		}
	case observe.StatusPosted:
		if strings.HasPrefix(o.Text, "Continu") && !containsMatch(c.messages, func(m *message) bool { return m.Origin == observe.Continuation }) {
			c.Fail("INV-30", "a refused Continue added the row %q to the chat", o.Text)
		}
	case observe.RequestTimedOut:
		if o.Op == c.findDevice(o.Client).continueOp && c.faultEffects&observe.LinkFault == 0 && c.findMessage(o.Op).ID != "" {
			c.Fail("LIVE-5", "the host accepted a Continue but did not reply before the timeout, so %s reports a failure", o.Client)
		}
	case observe.ScreenRendered:
		if d := c.findDevice(o.Client); c.isSynchronized(d) {
			c.checkContinueButton(d, o.Screen)
		}
	}
}

// findContinuableTurn returns the key of the last non-command turn if it was cut with a stated cause and no
// later message exists, and otherwise "".
func (l *ledger) findContinuableTurn() string {
	index := len(l.records) - 1
	for index >= 0 && (l.records[index].Command || l.records[index].rewound) {
		index--
	}
	if index < 0 || l.records[index].State != observe.Cut || !l.records[index].hasCause {
		return ""
	}
	key := l.records[index].Key
	supersedesCut := func(m *message) bool {
		return m.isPending() || m.recordCountAtMove > index && !m.isCommand() && m.Turn != key
	}
	if containsMatch(l.messages, supersedesCut) {
		return ""
	}
	return key
}

func (c checker) checkContinueButton(d *device, s *observe.Screen) {
	cut := c.findContinuableTurn()
	failed := d.continueFailed && cut != "" && cut == d.continuedTurn
	supported := !d.Phone && !d.Old && c.hasFeature(observe.ContinueInterrupted)
	shouldEnable := cut != "" && supported && !c.runtime.resuming && d.continueOp == "" && !c.hasPendingWork()
	// The client may not have loaded the cut turn or the host's capabilities yet.
	isLoaded := !s.Transcript.HasOlder && c.faultEffects&observe.CapabilitiesLate == 0
	switch {
	case s.CanContinue && !shouldEnable:
		c.Fail("INV-29", "%s enables Continue, although no turn can be continued", d.name)
	case shouldEnable && !s.CanContinue && isLoaded:
		c.Fail("INV-29", "%s does not enable Continue, although the last turn (%s) was cut", d.name, cut)
	case s.ContinueFailed && !failed:
		c.Fail("INV-30", "%s reports that Continue failed, although no failed Continue applies to the last turn", d.name)
	case d.justContinued && s.Notice != "":
		c.Fail("INV-30", "%s still shows the error %q after Continue was pressed", d.name, s.Notice)
	case failed && !s.ContinueFailed && isLoaded:
		c.Fail("INV-30", "%s does not report that its Continue failed", d.name)
	}
}
