package host

import (
	"slices"
	"strings"

	"github.com/agentsim/agentsim/host/journal"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/sim"
)

// A cleanup lists the journal writes that follow a child's exit (SEND-6). It is computed at the exit,
// after the child's last frame has been read (REAL-6), and may be applied later.
type cleanup struct {
	fence             int
	runningTurns      []string // records that were running at the exit
	cutTurns          []string // subset of runningTurns that no user stopped
	isSpontaneousExit bool
	killedByQuit      bool
	withdrawnSendIDs  []string
}

func (h *Host) handleChildExit(code int) {
	exitedChild := h.child
	// The process may have exited spontaneously just before the host tried to kill it.
	plan := cleanup{fence: exitedChild.fence, isSpontaneousExit: exitedChild.phase != phaseTerminating || code != sim.Killed}
	plan.killedByQuit = exitedChild.killedByQuit && !plan.isSpontaneousExit
	for _, turn := range []string{exitedChild.turnRecordID, exitedChild.commandRecordID} {
		if turn != "" && !slices.Contains(plan.runningTurns, turn) {
			plan.runningTurns = append(plan.runningTurns, turn)
			if !h.attributeToStop(turn) {
				plan.cutTurns = append(plan.cutTurns, turn)
			}
		}
	}
	for _, send := range h.journal().Sends {
		switch {
		case !send.IsInFlight() || send.Fence != exitedChild.fence:
		case h.canWithdrawUnopened(send):
			h.ctx.Mark(raceUnopenedWithdrawn)
			plan.withdrawnSendIDs = append(plan.withdrawnSendIDs, send.ID)
		default:
			h.ctx.Mark(raceChildDiesInFlight)
			if h.stop != nil {
				h.stop.hasSendInDoubt = true
			}
		}
	}
	if exitedChild.phase == phaseStarting {
		h.ctx.Cancel(startTimer)
		h.rejectWaitingSends(protocol.StartFailed)
	}
	h.child = nil
	if !plan.killedByQuit {
		h.store().owner = nil // A quit retains the record until the cause row is written, in case the host is killed first.
	}
	h.cleanups = append(h.cleanups, plan)
	if h.ctx.Fault(DelayCleanup) {
		h.ctx.After(cleanupTimer, h.config.Timeouts.Settings)
	} else {
		h.applyCleanups()
	}
}

// canWithdrawUnopened reports whether send, a Codex send that a Stop targeted, provably never reached a turn (STOP-13).
func (h *Host) canWithdrawUnopened(send *journal.Send) bool {
	if h.config.Bug == bug.UnopenedSendInDoubt {
		return false
	}
	if h.config.Agent.hasOwnQueue || h.config.Profile >= Early {
		return false
	}
	stop := h.activeStop()
	if stop == nil || stop.Close || send.Sequence > stop.Seq {
		return false
	}
	if h.config.Bug == bug.DoubtCalledWithdrawn {
		return true
	}
	latestTurn := h.journal().LatestTurn()
	return !send.Steered && h.runningTurnID() == "" && (latestTurn == nil || latestTurn.Position.Seq < send.DispatchSeq)
}

func (h *Host) applyCleanups() {
	for _, plan := range h.cleanups {
		items := h.newCancelledPrompts(func(prompt *protocol.Item) bool { return prompt.Fence == plan.fence })
		for _, turn := range plan.runningTurns {
			items = append(items, h.newEndedTurn(turn, protocol.Interrupted, plan.turnOutcome(turn)))
		}
		if plan.isSpontaneousExit {
			items = append(items, h.newCutRows(plan.cutTurns, "")...)
		}
		h.writeItems(items...)
		h.removeProgressRows(plan.runningTurns)
		h.resolveInFlightSends(plan)
		if len(plan.cutTurns) > 0 && plan.killedByQuit {
			h.writeQuitCauseRows(plan.cutTurns...)
		}
	}
	h.cleanups = nil
}

func (plan cleanup) turnOutcome(turn string) protocol.Outcome {
	if slices.Contains(plan.cutTurns, turn) {
		return protocol.NoOutcome
	}
	return protocol.Cancellation
}

func (h *Host) resolveInFlightSends(plan cleanup) {
	reason := protocol.ReasonClosed
	if plan.isSpontaneousExit {
		reason = protocol.ReasonExited
	}
	for _, send := range h.journal().Sends {
		if slices.Contains(plan.withdrawnSendIDs, send.ID) {
			h.resolveSubmission(send.ID, func(s *protocol.Submission) {
				h.markRejected(s, protocol.Cancelled, nil)
				s.Recovered = true
			})
		} else if send.IsInFlight() && send.Fence == plan.fence {
			h.markInDoubt(send.ID, reason)
		}
	}
}

// newCutRows returns a status row for each turn that one exit cut: the cause row, or the generic row if cause
// is empty (CRASH-7). There are two turns only if the agent opened a turn just as a command was dispatched.
func (h *Host) newCutRows(turns []string, cause protocol.Cause) (rows []*protocol.Item) {
	if h.config.Bug == bug.CutHasNoCause {
		cause = ""
	}
	status := &protocol.Status{Red: true, ProviderExited: true}
	if cause != "" && h.config.Profile == Current {
		status.Cause, status.Presentation = cause, protocol.AppStop
	}
	for _, turn := range turns {
		// Without scopes, a row can only refer to the latest turn. Clients derive the other turn's row.
		if h.config.Profile == Oldest && len(turns) > 1 && turn != h.journal().LatestTurn().ID {
			continue
		}
		rows = append(rows, &protocol.Item{
			ID: "stale-session:" + turn, Kind: protocol.StatusRow, Scope: turn, Status: status,
			Text: strings.Replace(protocol.GenericCut, "{agent}", h.config.Agent.displayName, 1),
		})
	}
	return rows
}
