package host

import (
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/sim"
)

// A child is an agent process whose exit the host has not observed.
type child struct {
	fence   int
	phase   childPhase
	adapter adapter // nil in phaseOrphaned
	// turnRecordID and commandRecordID identify the running turn records: the turn that the agent
	// opened, and the turn that the host opened for a command.
	turnRecordID, commandRecordID string
	killedByQuit                  bool // a quit made the first attempt to kill the process
	tasks                         []protocol.Task
	stoppingTaskIDs               []string // tasks with an unanswered stop request
}

type childPhase uint8

const (
	phaseStarting childPhase = iota
	phaseReady
	phaseTerminating // the host has tried to kill the process
	phaseOrphaned    // an earlier runtime started the process
)

// An ownerRecord persists the fence of a child that may be alive, and the runtime that started it (CRASH-5).
type ownerRecord struct {
	sim.Frozen
	fence, runtimeID int
}

func (h *Host) startChild() {
	if h.config.Bug == bug.OwnerStampBlocksStart {
		h.rejectWaitingSends(protocol.StartFailed)
		return
	}
	s := h.store()
	s.fence++
	s.owner = &ownerRecord{fence: s.fence, runtimeID: h.runtime.id}
	if h.ctx.Fault(UnstampedOwner) {
		s.owner = &ownerRecord{fence: s.fence}
	}
	h.child = &child{fence: s.fence, adapter: h.config.Agent.newAdapter()}
	h.ctx.After(startTimer, h.config.Timeouts.Request)
	h.child.adapter.startSession(h)
}

func (h *Host) markChildReady() {
	if h.child.phase == phaseStarting {
		h.child.phase = phaseReady
		h.ctx.Cancel(startTimer)
	}
}

func (h *Host) failStart() {
	if h.child.phase == phaseStarting {
		h.rejectWaitingSends(protocol.StartFailed)
		h.killChild()
	}
}

func (h *Host) killChild() {
	if h.child.phase == phaseStarting {
		h.ctx.Cancel(startTimer)
	}
	h.child.phase = max(h.child.phase, phaseTerminating)
	h.ctx.Kill(h.config.Agent.Name)
}

// terminateChild kills the child and sets the exit deadline. The current step must then wait until h.child is nil (TIME-3).
func (h *Host) terminateChild() {
	h.killChild()
	h.setDeadline("the agent's exit", h.config.Timeouts.Exit)
}

func (h *Host) sendToChild(msg any) { h.ctx.Send(h.config.Agent.Name, msg) }

func (h *Host) handleChildMessage(msg any) {
	switch down, hasExited := msg.(sim.Down); {
	case h.child == nil:
	case hasExited && h.child.phase == phaseOrphaned:
		h.handleOrphanExit()
	case hasExited:
		h.handleChildExit(down.Code)
	case h.child.adapter != nil:
		h.child.adapter.handleOutput(h, msg)
	}
}
