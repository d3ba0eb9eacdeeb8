package host

import (
	"cmp"
	"slices"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/host/journal"
	"github.com/agentsim/agentsim/host/protocol"
)

func (a *codexAdapter) handleOutput(h *Host, msg any) {
	for _, frame := range msg.(wire.Burst) {
		if thread := getTurnThread(frame); thread != "" && thread != h.store().conversationID {
			continue // A sub-agent's turn is not part of the chat.
		}
		switch f := frame.(type) {
		case wire.Answer:
			a.handleResponse(h, f)
		case wire.Refusal:
			a.handleRefusal(h, f)
		case wire.Request:
			a.handleRequest(h, f)
		case wire.Resolved:
			h.withdrawPrompt(string(f.Request))
		case wire.TurnStarted:
			a.handleTurnStarted(h, f.Turn.ID)
		case wire.TurnCompleted:
			a.handleTurnCompleted(h, f.Turn)
		case wire.ItemStarted:
			a.handleItemStarted(h, f.Turn, f.Item)
		case wire.Delta:
			h.appendOutput(a.recordIDForTurn(h, f.Turn), f.Item, f.Text)
		case wire.ItemCompleted:
			a.handleItemCompleted(h, f.Turn, f.Item)
		}
	}
}

// getTurnThread returns the thread ID of a notification about a turn or its items, or "" for any other frame.
func getTurnThread(frame wire.Frame) string {
	switch f := frame.(type) {
	case wire.TurnStarted:
		return f.Thread
	case wire.TurnCompleted:
		return f.Thread
	case wire.ItemStarted:
		return f.Thread
	case wire.Delta:
		return f.Thread
	case wire.ItemCompleted:
		return f.Thread
	}
	return ""
}

func (a *codexAdapter) handleResponse(h *Host, answer wire.Answer) {
	if answer.ID == a.pendingRequestID {
		a.pendingRequestID = ""
	}
	if answer.To == (wire.Compact{}).Method() {
		a.compactPending = false
	}
	switch result := answer.Result.(type) {
	case wire.Session:
		h.store().conversationID = result.Thread.ID
		a.reviseTurnTimes(h, result.Thread.Turns)
		h.markChildReady()
	case wire.TurnResult:
		a.assignSend(h, turnAssignment{sendID: parseRequestSubject(answer.ID), turnID: result.Turn.ID, via: protocol.ViaStart})
	case wire.SteerResult:
		a.assignSend(h, turnAssignment{sendID: parseRequestSubject(answer.ID), turnID: result.Turn, via: protocol.ViaSteer})
	case wire.Terminals:
		for _, terminal := range result.Data {
			h.addTask(terminal.Process, terminal.Command)
		}
	case wire.Terminated:
		h.removeTask(parseRequestSubject(answer.ID))
	}
}

func (a *codexAdapter) handleRefusal(h *Host, refusal wire.Refusal) {
	switch {
	case refusal.ID == a.pendingRequestID:
		a.pendingRequestID, a.refusal = "", &refusal
	case refusal.Message == wire.NoRollout+h.store().conversationID: // REAL-1
		h.store().conversationID = ""
		h.sendToChild(wire.Burst{a.newThreadRequest(h)})
	default:
		h.failStart()
	}
}

func (a *codexAdapter) handleRequest(h *Host, request wire.Request) {
	switch params := request.Params.(type) {
	case wire.Approval:
		h.addPrompt(protocol.Approval, string(request.ID), params.Command)
	case wire.Question:
		h.addPrompt(protocol.Question, string(request.ID)+" "+params.Key, params.Text)
	default:
		if params.Method() == wire.FileChangeApproval {
			h.addPrompt(protocol.Approval, string(request.ID)+" "+wire.FileChangeApproval, "Edit files")
			return
		}
		h.sendToChild(wire.Burst{request.Refuse(wire.MethodNotFound, "unsupported")})
	}
}

// assignSend records which turn accepted a send. The response may arrive after that turn's own frames.
func (a *codexAdapter) assignSend(h *Host, assignment turnAssignment) {
	// Older Codex versions respond to a start that joins a running turn with a turn ID that never opens (AGENT-3).
	if h.journal().Item(formatRecordID(assignment.turnID)) == nil && !h.isCommandRunning() {
		assignment.turnID = cmp.Or(a.openTurnID, a.pickedTurnID, assignment.turnID)
	}
	record := h.journal().Item(formatRecordID(assignment.turnID))
	switch {
	case record == nil && assignment.turnID != a.openTurnID:
		a.pickedTurnID, a.hasWaitedForOpen = assignment.turnID, a.hasWaitedForOpen && a.pickedTurnID == assignment.turnID
	case record != nil && record.Turn.State != protocol.Running:
		a.resolveUnechoedSend(h, assignment, record.Turn.State == protocol.Interrupted, record.Turn.Outcome == protocol.Failure)
		return
	}
	if h.journal().Send(assignment.sendID).State != protocol.Accepted {
		a.unechoedSends = append(a.unechoedSends, assignment)
	}
}

// reviseTurnTimes sets the timestamps of finished turns to the values that a resumed thread reports (AGENT-5).
func (a *codexAdapter) reviseTurnTimes(h *Host, turns []wire.Turn) {
	var revised []*protocol.Item
	for _, turn := range turns {
		record := h.journal().Item(formatRecordID(turn.ID))
		if record == nil || turn.StartedAt == wire.Unset || turn.CompletedAt == wire.Unset || record.Turn.StartedAt == turn.StartedAt*1000 {
			continue
		}
		revised = append(revised, h.newRevisedTurn(record.ID, func(t *protocol.Turn) {
			t.StartedAt, t.CompletedAt = turn.StartedAt*1000, turn.StartedAt*1000+t.CompletedAt-t.StartedAt
		}))
	}
	h.writeItems(revised...)
}

// recordIDForTurn returns the ID of the turn record for Codex's turn turnID.
func (a *codexAdapter) recordIDForTurn(h *Host, turnID string) string {
	if turnID == a.openTurnID && h.child.turnRecordID != "" {
		return h.child.turnRecordID
	}
	return formatRecordID(turnID)
}

func formatProviderKey(turn string) string { return "opener:" + turn }

// acceptCommand accepts the running command if record is the command's record. Commands have no echo.
func (a *codexAdapter) acceptCommand(h *Host, record string) {
	if record == h.child.commandRecordID {
		h.acceptSubmission(h.journal().Item(record).Turn.Key, "")
	}
}

func (h *Host) isCommandAccepted() bool {
	return h.journal().Send(h.journal().Item(h.child.commandRecordID).Turn.Key).State == protocol.Accepted
}

func (h *Host) isProviderKeyInUse(key string) bool {
	return h.findSend(func(s *journal.Send) bool { return s.ProviderItemID == key }) != nil
}

// hasUnansweredStart reports whether Codex has not responded to some turn/start, including one that timed out.
func (a *codexAdapter) hasUnansweredStart(h *Host) bool {
	return h.findSend(func(s *journal.Send) bool {
		isUnresolved := s.IsInFlight() || s.State == protocol.Unknown
		isAssigned := func(assignment turnAssignment) bool { return assignment.sendID == s.ID }
		return s.Fence == h.child.fence && !s.Steered && isUnresolved && !slices.ContainsFunc(a.unechoedSends, isAssigned)
	}) != nil
}

func (a *codexAdapter) handleTurnStarted(h *Host, turn string) {
	hasOpeningSend := a.pickedTurnID == turn || a.hasUnansweredStart(h)
	a.openTurnID, a.pickedTurnID, a.hasWaitedForOpen = turn, "", false
	switch {
	case h.isCommandRunning() && !a.compactPending:
		h.child.turnRecordID = h.child.commandRecordID // REAL-5. handleTurnCompleted undoes this if the compaction displaced the turn.
	case hasOpeningSend && !h.isCommandRunning():
		h.openTurn(turn, a.openerKey(h, turn))
	default:
		h.openTurn(turn, "")
	}
}

// unechoedSendIndex returns the index in a.unechoedSends of the first send assigned to turnID, or -1.
func (a *codexAdapter) unechoedSendIndex(turnID string) int {
	return slices.IndexFunc(a.unechoedSends, func(assignment turnAssignment) bool { return assignment.turnID == turnID })
}

// openerKey returns the opener key of turnID. It is the send's own ID if the send precedes the previous turn
// record, because a client searches for an unechoed opener only after that record (ANCHOR-4).
func (a *codexAdapter) openerKey(h *Host, turnID string) string {
	index, previous := a.unechoedSendIndex(turnID), h.journal().LatestTurn()
	if index >= 0 && previous != nil && h.journal().Item(a.unechoedSends[index].sendID).Position.Before(previous.Position) {
		return a.unechoedSends[index].sendID
	}
	return formatProviderKey(turnID)
}

func (a *codexAdapter) handleTurnCompleted(h *Host, turn wire.Turn) {
	interrupted, failed := turn.Status == wire.Interrupted, turn.Status == wire.Failed
	record := a.recordIDForTurn(h, turn.ID)
	if record == h.child.commandRecordID && interrupted && !h.isCommandAccepted() {
		a.openTurnID, h.child.turnRecordID = "", "" // This was an agent-initiated turn. The compaction's turn follows.
		return
	}
	a.acceptCommand(h, record)
	h.endAgentTurn(record, interrupted, failed)
	// A turn that completes without an echo was agent-initiated, even if a start was in flight when it opened.
	if turn.Status == wire.Completed && h.hasUnechoedOpener(record, turn.ID) {
		h.writeItems(h.newRevisedTurn(record, func(t *protocol.Turn) { t.Key = record }))
	}
	if a.openTurnID == turn.ID {
		a.openTurnID = ""
	}
	if a.pickedTurnID == turn.ID {
		a.pickedTurnID, a.hasWaitedForOpen = "", false
	}
	a.unechoedSends = slices.DeleteFunc(a.unechoedSends, func(assignment turnAssignment) bool {
		if assignment.turnID == turn.ID {
			a.resolveUnechoedSend(h, assignment, interrupted, failed)
		}
		return assignment.turnID == turn.ID
	})
	if a.runningCommandIDs != nil {
		a.runningCommandIDs = nil
		h.sendToChild(wire.Burst{wire.Request{ID: newRequestID("tasks"), Params: wire.ListTerminals{Thread: h.store().conversationID}}})
	}
}

// hasUnechoedOpener reports whether record expects an opening message for turnID that Codex has not echoed.
func (h *Host) hasUnechoedOpener(record, turnID string) bool {
	item := h.journal().Item(record)
	return item != nil && item.Turn.Key == formatProviderKey(turnID) && !h.isProviderKeyInUse(item.Turn.Key)
}

// resolveUnechoedSend resolves a send whose turn ended without echoing it (SEND-4).
func (a *codexAdapter) resolveUnechoedSend(h *Host, assignment turnAssignment, interrupted, failed bool) {
	var answeredIn *protocol.AnsweredIn
	if h.journal().Item(formatRecordID(assignment.turnID)) != nil {
		answeredIn = &protocol.AnsweredIn{Turn: formatRecordID(assignment.turnID), Via: assignment.via}
		if assignment.via == protocol.ViaSteer && h.ctx.Fault(FutureVia) {
			answeredIn.Via = "merge"
		}
	}
	switch {
	case interrupted:
		h.rejectSubmission(assignment.sendID, protocol.Cancelled, answeredIn)
	case failed:
		h.rejectSubmission(assignment.sendID, protocol.ProviderRejected, answeredIn)
	default:
		h.markInDoubt(assignment.sendID, protocol.ReasonIdle)
	}
}

func (a *codexAdapter) handleItemStarted(h *Host, turn string, item wire.Item) {
	switch item.Type { //nolint:exhaustive // Other item types are journaled when they have content.
	case wire.UserMessage: // REAL-3
		key := formatProviderKey(turn)
		if h.isProviderKeyInUse(key) {
			key = item.ID
		}
		a.unechoedSends = slices.DeleteFunc(a.unechoedSends, func(assignment turnAssignment) bool { return assignment.sendID == item.ClientID })
		h.acceptSubmission(item.ClientID, key)
	case wire.ContextCompaction:
		a.acceptCommand(h, a.recordIDForTurn(h, turn))
	case wire.CommandExecution:
		a.runningCommandIDs = append(a.runningCommandIDs, item.ID)
		h.writeOutput(protocol.ToolCall, a.recordIDForTurn(h, turn), item.ID, item.Text)
	}
}

func (a *codexAdapter) handleItemCompleted(h *Host, turn string, item wire.Item) {
	switch item.Type { //nolint:exhaustive // Other item types were journaled when they started.
	case wire.AgentMessage:
		h.writeOutput(protocol.AssistantMessage, a.recordIDForTurn(h, turn), item.ID, item.Text)
	case wire.CommandExecution:
		a.runningCommandIDs = slices.DeleteFunc(a.runningCommandIDs, func(id string) bool { return id == item.ID })
		if len(a.runningCommandIDs) == 0 {
			a.runningCommandIDs = nil
		}
		h.removeTask(item.Run.Process)
	}
}
