package host

import (
	"cmp"

	"github.com/agentsim/agentsim/host/journal"
	"github.com/agentsim/agentsim/host/protocol"
)

// runningTurnID returns the record ID of the current child's running turn, or "".
func (h *Host) runningTurnID() string {
	if h.child == nil {
		return ""
	}
	return cmp.Or(h.child.commandRecordID, h.child.turnRecordID)
}

func (h *Host) isCommandRunning() bool { return h.child != nil && h.child.commandRecordID != "" }

// currentScope returns the scope for a new item.
func (h *Host) currentScope() string {
	return cmp.Or(h.child.turnRecordID, h.child.commandRecordID, protocol.Thread)
}

func formatRecordID(turn string) string { return "turn:" + turn }

// openTurn writes the record of a turn that the agent opened. key is empty for an agent-initiated turn.
func (h *Host) openTurn(turn, key string) {
	h.child.turnRecordID = formatRecordID(turn)
	if key == "" {
		key = h.child.turnRecordID
	}
	h.writeItems(h.newTurnRecord(turn, key))
}

// openCommandTurn opens the turn of the command send, before any output from the agent (SEND-7).
func (h *Host) openCommandTurn(send *journal.Send) {
	record := h.newTurnRecord(send.ID, send.ID)
	record.Command, h.child.commandRecordID = true, record.ID
	h.writeItems(record, &protocol.Item{ID: formatProgressID(record.ID), Kind: protocol.StatusRow, Scope: record.ID, Text: "Running " + send.Text + "…"})
}

func formatProgressID(record string) string { return "progress:" + record }

func (h *Host) removeProgressRows(records []string) {
	for _, record := range records {
		if h.journal().Item(record).Command && h.journal().Item(formatProgressID(record)) != nil {
			h.appendRow(journal.Row{Remove: formatProgressID(record)})
		}
	}
}

func (h *Host) newTurnRecord(turn, key string) *protocol.Item {
	return &protocol.Item{
		ID: formatRecordID(turn), Kind: protocol.TurnRecord, Scope: protocol.Thread,
		Turn: &protocol.Turn{ID: turn, Key: key, KeyIsMessage: h.journal().Send(key) != nil, StartedAt: h.now()},
	}
}

// endTurn ends record if it is running, and cancels its pending prompts.
func (h *Host) endTurn(record string, state protocol.TurnState, outcome protocol.Outcome) {
	if record == "" || record != h.child.turnRecordID && record != h.child.commandRecordID {
		return
	}
	if state == protocol.Interrupted && h.attributeToStop(record) {
		outcome = protocol.Cancellation
	}
	if record == h.child.turnRecordID {
		h.child.turnRecordID = ""
	}
	if record == h.child.commandRecordID {
		h.child.commandRecordID = ""
	}
	if record == h.stoppedTurnID {
		h.stoppedTurnID = ""
	}
	prompts := h.newCancelledPrompts(func(prompt *protocol.Item) bool { return prompt.Scope == record })
	h.writeItems(append(prompts, h.newEndedTurn(record, state, outcome))...)
	h.removeProgressRows([]string{record})
}

// endAgentTurn ends record with the status that the agent reported.
func (h *Host) endAgentTurn(record string, interrupted, failed bool) {
	switch {
	case interrupted:
		h.endTurn(record, protocol.Interrupted, protocol.NoOutcome)
	case failed:
		h.endTurn(record, protocol.Completed, protocol.Failure)
	default:
		h.endTurn(record, protocol.Completed, protocol.Success)
	}
}

func (h *Host) newEndedTurn(record string, state protocol.TurnState, outcome protocol.Outcome) *protocol.Item {
	return h.newRevisedTurn(record, func(t *protocol.Turn) { t.State, t.Outcome, t.CompletedAt = state, outcome, h.now() })
}

func (h *Host) newRevisedTurn(record string, change func(*protocol.Turn)) *protocol.Item {
	item := *h.journal().Item(record)
	turn := *item.Turn
	change(&turn)
	item.Turn = &turn
	return &item
}

// writeOutput creates or revises an item of agent output. id must be unique only within record.
func (h *Host) writeOutput(kind protocol.Kind, record, id, text string) {
	item := &protocol.Item{ID: record + "/" + id, Kind: kind, Scope: record, Text: text}
	if old := h.journal().Item(item.ID); old == nil || old.Text != text {
		h.writeItems(item)
	}
}

// appendOutput appends delta to the text of an assistant message. The journal retains every revision,
// so consecutive revisions are prefixes of one buffer, which keeps memory linear in the text length.
func (h *Host) appendOutput(record, id, delta string) {
	previous := ""
	if old := h.journal().Item(record + "/" + id); old != nil {
		previous = old.Text
	}
	if h.deltaBuffer.String() != previous {
		h.deltaBuffer.Reset()
		h.deltaBuffer.WriteString(previous)
	}
	h.deltaBuffer.WriteString(delta)
	h.writeOutput(protocol.AssistantMessage, record, id, h.deltaBuffer.String())
}
