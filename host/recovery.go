package host

import (
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
)

// startRuntime starts a runtime, and recovers the work that the previous runtime left unfinished (CRASH-8).
func (h *Host) startRuntime(upgrade bool) {
	if upgrade {
		config := *h.config
		config.Profile, h.config = Current, &config
	}
	h.ctx.Note(h.config)
	s := h.store()
	s.launchCount++
	h.runtime.id = s.launchCount
	if n := len(s.runtimes); n > 0 && s.runtimes[n-1].id == h.runtime.id-1 && h.ctx.Fault(DamageRecord) {
		s.runtimes[n-1].isCorrupt = true
	}
	if s.owner != nil {
		h.runtime.previousExitCause = s.readExitCause(s.owner.runtimeID)
		h.child = &child{fence: s.owner.fence, phase: phaseOrphaned}
		h.killChild()
	}
	h.recordStart()
	if inPlace := h.config.Profile >= Released; inPlace != s.journal.RejectInPlace {
		s.journal = s.journal.Replay(inPlace) // MIX-2
	}

	h.recoverSends()
	h.writeItems(h.newCancelledPrompts(func(*protocol.Item) bool { return true })...)
	for _, item := range s.journal.Items {
		switch {
		case item.Turn == nil || item.Turn.State != protocol.Running:
		case h.child != nil && h.child.fence == item.Fence:
			h.writeItems(h.newRevisedTurn(item.ID, func(t *protocol.Turn) { t.State = protocol.Unverifiable }))
		default: // The child exited during the previous runtime, and its cleanup was never applied.
			h.endAbandonedTurns(item.Fence, protocol.Running, "")
		}
	}
	h.runtime.recoveredSeq = s.journal.Cursor.Seq

	if !h.config.Paired && h.ctx.Fault(SlowSettings) {
		h.runtime.launch = protocol.Undecided
		h.ctx.After(settingsTimer, h.config.Timeouts.Settings)
	} else {
		h.decideLaunch()
	}
}

func (h *Host) recoverSends() {
	for _, send := range h.journal().Sends {
		if send.IsInFlight() {
			h.ctx.Mark(raceRestartInFlight)
			h.markInDoubt(send.ID, protocol.ReasonHostRestarted)
		} else if send.IsWaiting() {
			h.ctx.Mark(raceRestartWaiting)
		}
	}
	h.convertWaitingSendsToCards(protocol.HostRestarted, h.runtime.id-1)
}

// handleOrphanExit ends the turns of an earlier runtime's child, after its exit is observed.
func (h *Host) handleOrphanExit() {
	fence := h.child.fence
	h.child, h.store().owner = nil, nil
	h.endAbandonedTurns(fence, protocol.Unverifiable, h.runtime.previousExitCause)
	h.runtime.previousExitCause = ""
}

// endAbandonedTurns ends the turns with the given fence and state, and writes a cut row for each that no Stop targeted.
func (h *Host) endAbandonedTurns(fence int, state protocol.TurnState, cause protocol.Cause) {
	var items []*protocol.Item
	var records, cut []string
	for _, item := range h.journal().Items {
		if item.Turn == nil || item.Turn.State != state || item.Fence != fence {
			continue
		}
		outcome := protocol.Cancellation
		if !h.isTargetOfStop(item.ID) {
			outcome, cut = protocol.NoOutcome, append(cut, item.ID)
		}
		items = append(items, h.newEndedTurn(item.ID, protocol.Interrupted, outcome))
		records = append(records, item.ID)
	}
	if h.config.Bug == bug.LateProofRowUnscoped && cut != nil {
		cut = []string{protocol.Thread}
	}
	h.writeItems(append(items, h.newCutRows(cut, cause)...)...)
	h.removeProgressRows(records)
}
