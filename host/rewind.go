package host

import (
	"slices"

	"github.com/agentsim/agentsim/host/journal"
	"github.com/agentsim/agentsim/host/protocol"
)

// rewindChat removes the turn c.Turn and all later items, if the chat is idle.
func (h *Host) rewindChat(c call) step {
	turn := h.journal().Item(c.Turn)
	isRewindableTurn := turn != nil && turn.Turn != nil && !turn.Command
	isChildIdle := h.child != nil && h.child.phase == phaseReady && !h.isWorking() && !h.hasTimedOutSend()
	if !isRewindableTurn || !isChildIdle {
		return h.refuseCall(c, protocol.NotApplicable)
	}
	h.commitCall(c, FailReceipt)
	return h.child.adapter.rewindToTurn(h, c, turn)
}

// Rewound is emitted when a new epoch starts.
type Rewound struct{}

// startEpoch replaces the journal with one that contains only the accepted messages, agent output and
// turn records before the record dropped (AGENT-5).
func (h *Host) startEpoch(dropped *protocol.Item) {
	oldJournal := h.journal().Unarchived()
	h.store().journal = &journal.Journal{Cursor: protocol.Cursor{Epoch: oldJournal.Cursor.Epoch + 1}, RejectInPlace: oldJournal.RejectInPlace}
	h.ctx.Note(Rewound{})
	h.runtime.recoveredSeq = 0
	for _, item := range oldJournal.Items[:slices.Index(oldJournal.Items, dropped)] {
		switch item.Kind {
		case protocol.UserMessage:
			s := oldJournal.Send(item.ID)
			isDroppedOpener := s.ProviderItemID == dropped.Turn.Key || s.ID == dropped.Turn.Key
			if s.State == protocol.Accepted && !isDroppedOpener {
				resubmitted := protocol.Submission{ID: s.ID, Text: s.Text, Images: s.Images, Command: s.Command, Card: s.Card}
				h.appendRow(journal.Row{Submit: &resubmitted})
				h.appendRow(journal.Row{Dispatch: &resubmitted, Scope: item.Scope})
				h.acceptSubmission(s.ID, s.ProviderItemID)
			}
		case protocol.AssistantMessage, protocol.ToolCall, protocol.TurnRecord:
			h.writeItems(item)
		case protocol.Approval, protocol.Question, protocol.StatusRow:
		}
	}
	for i, r := range h.store().receipts {
		if op := r.request.Op; oldJournal.Send(op) != nil && h.journal().Send(op) == nil {
			h.store().receipts[i] = &receipt{request: r.request, noRecord: true} // Otherwise a retry would report a missing record.
		}
	}
	for i := range h.store().cards {
		// Sequence numbers restart in the new epoch, so mark each card as paused relative to them.
		h.store().cards[i].queuedSeq, h.store().cards[i].withdrawnSeq = 0, h.journal().Cursor.Seq+1
	}
}
