package host

import (
	"github.com/agentsim/agentsim/host/journal"
	"github.com/agentsim/agentsim/host/protocol"
)

// closeChat terminates the child, and responds to c after the child's exit (CLOSE-1).
func (h *Host) closeChat(c call) step {
	h.registerStop(c)
	h.recordStop(journal.Stop{Turn: h.runningTurnID(), Close: true})
	h.convertWaitingSendsToCards(protocol.ChatClosed, h.runtime.id)
	if h.child != nil {
		h.terminateChild()
	}
	return awaitClose{}
}

type awaitClose struct{}

func (s awaitClose) advance(h *Host) step {
	switch {
	case h.child == nil:
		return h.finishStop(true)
	case h.hasPendingDeadline():
		return s
	}
	h.stop.hasResponded = true
	h.refuseCall(h.stop.call, protocol.OutcomeUnknown)
	return h.finishStop(false)
}

// evictChild terminates a child that has no running turn. It withdraws no sends (CLOSE-2).
func (h *Host) evictChild() {
	if h.child == nil || h.child.phase != phaseReady || h.runningTurnID() != "" {
		h.ctx.Decline()
		return
	}
	h.enqueueStep(evictionStep{})
}

type evictionStep struct{}

func (evictionStep) advance(h *Host) step {
	if h.child != nil && h.runningTurnID() == "" && h.runtime.quitCause == "" { // A quit kills the child itself, and records the cause.
		h.killChild()
	}
	return nil
}
