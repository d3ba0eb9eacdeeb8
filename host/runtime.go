package host

import (
	"slices"

	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/sim"
)

// A runtime is one instance of the host process.
type runtime struct {
	id                int
	recoveredSeq      int            // journal sequence number after recovery
	previousExitCause protocol.Cause // exit cause of the runtime that started the orphaned child, read once (CRASH-4)
	launch            protocol.Launch
	quitCause         protocol.Cause
	isExiting         bool // exit at the end of this step
	exitCode          int
}

func (r *runtime) scheduleExit(code int) { r.isExiting, r.exitCode = true, code }

// A runtimeRecord persists a runtime's start and, if it could be written, the exit cause (CRASH-1).
type runtimeRecord struct {
	id        int
	exitCause protocol.Cause
	isCorrupt bool
}

const maxRuntimeRecords = 16

// An Exit is an input that makes the host exit in one of the modes of CRASH-2.
type Exit string

// Exit modes. Quit, Update and ServerStop terminate the child first.
const (
	Quit             Exit = "quit"
	Update           Exit = "update"
	ServerStop       Exit = "server-stop"
	UpdateWatchdog   Exit = "update-watchdog"
	Logoff           Exit = "logoff"
	Relaunch         Exit = "relaunch"
	GraphicsFallback Exit = "graphics-fallback"
	ErrorExit        Exit = "error"
)

func (h *Host) handleExit(mode Exit) {
	if h.runtime.quitCause != "" {
		h.ctx.Decline()
		return
	}
	if mode == ErrorExit {
		h.runtime.scheduleExit(1)
		return
	}
	h.runtime.quitCause = protocol.Quit
	if mode == Update || mode == UpdateWatchdog {
		h.runtime.quitCause = protocol.Update
	}
	h.recordExitRequest(mode)
	if mode != Quit && mode != Update && mode != ServerStop {
		h.runtime.scheduleExit(0)
		return
	}
	// CRASH-6. Work that a user is stopping gets no restart offer.
	h.store().hasRestartOffer = h.store().hasRestartOffer || h.isWorking() && !h.liveState().Stopping && !h.config.Paired
	h.ctx.After(quitTimer, h.config.Timeouts.Exit)
	h.enqueueStep(teardown{})
}

// recordExitRequest records the exit cause before any teardown, which may not finish.
func (h *Host) recordExitRequest(mode Exit) {
	if h.config.Bug == bug.EndRecordedLate {
		return
	}
	if h.config.Bug == bug.GracefulExitReadsCrash && mode != Quit && mode != Update {
		return
	}
	h.recordExitCause()
}

// teardown terminates the child during a quit. quitTimer bounds both this step and its time in the queue.
type teardown struct{ killed bool }

func (s teardown) advance(h *Host) step {
	switch {
	case h.child != nil && !s.killed:
		h.child.killedByQuit = h.child.phase < phaseTerminating
		h.killChild()
		return teardown{killed: true}
	case h.child != nil || len(h.cleanups) > 0:
		return s
	}
	if h.config.Bug == bug.CauseForWrongDeath {
		if turn := h.journal().LatestTurn(); turn != nil && turn.Turn.IsCut() {
			h.writeQuitCauseRows(turn.ID)
		}
	}
	h.store().owner = nil
	h.finishQuit()
	return nil
}

func (h *Host) writeQuitCauseRows(turns ...string) {
	if h.ctx.Fault(KillDuringQuit) {
		h.runtime.scheduleExit(sim.Killed)
	} else if h.config.Profile == Current {
		h.writeItems(h.newCutRows(turns, h.runtime.quitCause)...)
	}
}

func (h *Host) finishQuit() {
	if h.config.Bug == bug.EndRecordedLate {
		h.recordExitCause()
	}
	h.runtime.scheduleExit(0)
}

func (s *store) runtimeIndex(id int) int {
	return slices.IndexFunc(s.runtimes, func(r runtimeRecord) bool { return r.id == id })
}

func (h *Host) recordStart() {
	s := h.store()
	if h.config.Bug == bug.SecondStartErasesEnd {
		if index := s.runtimeIndex(h.runtime.id); index >= 0 {
			s.runtimes[index].exitCause = ""
		}
	}
	if h.config.Bug == bug.SharedRuntimeFile && slices.ContainsFunc(s.runtimes, func(r runtimeRecord) bool { return r.isCorrupt }) {
		return
	}
	// A start record written during a quit, after a failed or deleted record, would be interpreted as a crash.
	if h.runtime.quitCause != "" {
		return
	}
	h.disk.Write(h.ctx, FailStartRecord, func(s *store) {
		s.runtimes = append(s.runtimes, runtimeRecord{id: h.runtime.id})
		s.runtimes = s.runtimes[max(len(s.runtimes)-maxRuntimeRecords, 0):]
	})
}

func (h *Host) recordExitCause() {
	index := h.store().runtimeIndex(h.runtime.id)
	if index < 0 {
		return
	}
	isWritten := h.disk.Write(h.ctx, FailEndRecord, func(s *store) { s.runtimes[index].exitCause = h.runtime.quitCause })
	if isWritten {
		return
	}
	if h.config.Bug == bug.FailedEndReadsCrash {
		return
	}
	h.disk.Write(h.ctx, FailDeleteRecord, func(s *store) { s.runtimes = slices.Delete(s.runtimes, index, index+1) }) // CRASH-3
}

// readExitCause returns the exit cause of runtimeID, or "" if its record is missing or damaged (CRASH-4).
func (s *store) readExitCause(runtimeID int) protocol.Cause {
	switch index := s.runtimeIndex(runtimeID); {
	case index < 0 || s.runtimes[index].isCorrupt:
		return ""
	case s.runtimes[index].exitCause == "":
		return protocol.Crash
	default:
		return s.runtimes[index].exitCause
	}
}
