package host

import (
	"slices"
	"time"

	"github.com/agentsim/agentsim/sim"
)

// A serialQueue runs the chat's steps one at a time, in FIFO order (DATA-13).
type serialQueue struct {
	steps    []step
	deadline sim.Timer // pending deadline of the current step; empty if expired or never set
}

// A step is a comparable value that represents the state of one queued operation.
type step interface {
	// advance is called after every event while the step is at the head of the queue. It returns the
	// receiver to keep waiting, another step to replace the receiver, or nil when the operation is done.
	advance(h *Host) step
}

func (h *Host) enqueueStep(s step) { h.stepQueue.steps = append(h.stepQueue.steps, s) }

func (h *Host) runQueue() {
	for !h.runtime.isExiting {
		if len(h.stepQueue.steps) == 0 {
			next := h.nextDeliveryStep()
			if next == nil {
				return
			}
			h.enqueueStep(next)
		}
		current := h.stepQueue.steps[0]
		next := current.advance(h)
		switch next {
		case current:
			return
		case nil:
			h.cancelDeadline()
			h.stepQueue.steps = slices.Delete(h.stepQueue.steps, 0, 1)
		default:
			h.stepQueue.steps[0] = next
		}
	}
}

// setDeadline replaces the current step's deadline with timer, which fires after timeout.
func (h *Host) setDeadline(timer sim.Timer, timeout time.Duration) {
	h.cancelDeadline()
	h.stepQueue.deadline = timer
	h.ctx.After(timer, timeout)
}

func (h *Host) cancelDeadline() {
	if h.stepQueue.deadline != "" {
		h.ctx.Cancel(h.stepQueue.deadline)
		h.stepQueue.deadline = ""
	}
}

// hasPendingDeadline reports whether a deadline is set and has not expired.
func (h *Host) hasPendingDeadline() bool { return h.stepQueue.deadline != "" }
