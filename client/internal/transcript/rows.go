package transcript

import (
	"slices"

	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/internal/screen"
)

// sortVisibleEntries returns the visible entries in display order. A turn record is included only if the turn has
// no other entry to position its header.
func (d *renderer) sortVisibleEntries() []*entry {
	order := make([]*entry, 0, len(d.entries)+1)
	for i := range d.entries {
		if e := &d.entries[i]; e.class != hidden && e.Turn == nil {
			order = append(order, e)
		}
	}
	for i := range d.turns {
		t := &d.turns[i]
		if t.record.Turn.IsCut() && !t.hasExplanation { // CRASH-11
			derived := &protocol.Item{ID: "cut:" + t.id, Kind: protocol.StatusRow, Status: &protocol.Status{Red: true, ProviderExited: true}}
			order = append(order, &entry{Item: derived, turn: t, sortKey: sortKey{Position: t.end, offset: explanationOffset}})
			if t.anchor != nil && t.anchor.sortKey.compare(order[len(order)-1].sortKey) > 0 {
				order[len(order)-1].sortKey = t.anchor.sortKey.successor()
			}
		} else if t.anchor == nil && t.firstEntry == nil {
			order = append(order, &d.entries[t.recordIndex])
		}
	}
	slices.SortStableFunc(order, func(a, b *entry) int {
		if (a.class == waiting) == (b.class == waiting) {
			return a.sortKey.compare(b.sortKey)
		} else if a.class == waiting { // PLACE-10
			return 1
		}
		return -1
	})
	return order
}

func (d *renderer) buildTranscript() *screen.Transcript {
	order := d.sortVisibleEntries()
	result := &screen.Transcript{HasOlder: d.HasOlder, Rows: make([]screen.Row, 0, len(order)+len(d.turns)+len(d.stopped))}
	for i, e := range order {
		if !e.isAnchor {
			result.Rows = d.appendHeader(result.Rows, e.turn)
		}
		hasRow := e.Turn == nil
		if d.Bug == bug.OrphanTurnHeader && e.isAnchor && e.class == stopped {
			hasRow = false
		}
		if hasRow {
			result.Rows = append(result.Rows, d.buildRow(e))
		}
		result.Rows = d.appendHeader(result.Rows, e.turn)
		if e.Kind == protocol.UserMessage && e.class != stopped && e.class != notSent {
			result.Rail = append(result.Rail, e.ID) // PLACE-15
		}
		if d.Bug == bug.HeaderOnStoppedSend && e.isStandalone() {
			result.Rows = append(result.Rows, screen.Row{Key: "header:" + e.ID, Kind: screen.Header, Text: "Worked for 0s"})
		}
		if e.isStandalone() && isEndOfGroup(order[i+1:]) {
			result.Rows = append(result.Rows, d.buildStopRow(e)) // PLACE-8
		}
	}
	return result
}

func (e *entry) isStandalone() bool { return e.class == stopped && !e.isAnchor }

// isEndOfGroup reports whether rest does not start with a standalone send, ignoring notSent messages.
func isEndOfGroup(rest []*entry) bool {
	index := slices.IndexFunc(rest, func(e *entry) bool { return e.class != notSent })
	return index < 0 || !rest[index].isStandalone()
}

func (d *renderer) buildStopRow(last *entry) screen.Row {
	row := screen.Row{Key: "stopped:" + last.ID, Kind: screen.StopRow, Text: d.getStopRowText()}
	if d.Bug == bug.ListHidesStopRow {
		row.Folds = true
	}
	if d.Bug == bug.DuplicateRowKey {
		row.Key = last.ID
	}
	return row
}

// appendHeader appends the header of t to rows, at most once per turn (PLACE-13).
func (d *renderer) appendHeader(rows []screen.Row, t *turn) []screen.Row {
	if t == nil || t.hasHeader || t.record == nil || t.record.Turn.State == protocol.Unverifiable {
		return rows
	}
	t.hasHeader = true
	// After the agent exits, the state stays Running until the cleanup is written, but the turn is no longer active.
	isActive := t.record.Turn.State == protocol.Running && (d.Live.Work == nil || d.Live.Work.Turn == t.id)
	if t.record.Turn.State == protocol.Running && !isActive {
		return rows
	}
	return append(rows, screen.Row{Key: t.id, Kind: screen.Header, Turn: t.id, Active: isActive, Text: formatHeader(t.record.Turn, d.now)})
}

func (d *renderer) buildRow(e *entry) screen.Row {
	row := screen.Row{Key: e.ID, Text: e.Text, Heads: e.isAnchor}
	if t := e.turn; t != nil { // PLACE-14
		row.Turn = t.id
		row.Folds = !d.Phone && t.record != nil && t.record.Turn.State != protocol.Running &&
			e.Kind != protocol.UserMessage && e != t.lastReply
	}
	switch e.Kind {
	case protocol.UserMessage:
		if e.class == notSent {
			row.NotSent, row.Notice = true, FormatRejection(e.submission.Rejection, d.Hello)
			row.Retry = e.submission.HasFailedBeforeDispatch() && d.Hello.HasCapability(protocol.RetryInPlace) // OUTBOX-7
		}
	case protocol.AssistantMessage:
		row.Kind = screen.Reply
	case protocol.ToolCall:
		row.Kind = screen.Tool
	case protocol.Approval, protocol.Question:
		d.renderPrompt(&row, e.Item)
	case protocol.StatusRow, protocol.TurnRecord:
		row.Kind, row.Red = screen.Status, e.Status != nil && e.Status.Red && !d.Phone
		if e.Status != nil && e.Status.ProviderExited {
			d.renderExplanation(&row, e.Status.Cause)
		}
	}
	return row
}

func (d *renderer) renderPrompt(row *screen.Row, prompt *protocol.Item) {
	row.Kind, row.Pending = screen.Prompt, prompt.Prompt == protocol.PromptPending
	row.Active = row.Pending && (d.Live.Work == nil || slices.Contains(d.Live.Work.Actionable, prompt.ID)) // WORK-2
	if d.Bug == bug.DeadPromptAnswerable {
		row.Active = row.Pending
	}
	switch {
	case prompt.Prompt == protocol.PromptResolved:
		row.Notice = "answered"
	case prompt.Prompt == protocol.PromptCancelled:
		row.Notice = "cancelled"
	case !row.Active:
		row.Notice = "inactive"
	}
}

// renderExplanation fills in row, which gives the cause of a cut turn (CRASH-9, CRASH-10).
func (d *renderer) renderExplanation(row *screen.Row, cause protocol.Cause) {
	wouldFold := row.Folds
	row.Kind, row.Folds = screen.Explanation, false
	if d.Bug == bug.CauseRowFolds && cause != "" {
		row.Folds = wouldFold
	}
	if row.Text == "" {
		row.Text = expandTemplate(protocol.GenericCut, d.Hello)
	}
	if d.Bug == bug.CauseRowReworded {
		return
	}
	template := causeTemplates[cause]
	if template == "" || d.Phone || d.Old {
		return
	}
	row.Red = false
	if d.Hello == nil || d.Hello.Machine == "" {
		return
	}
	row.Text = expandTemplate(template, d.Hello)
	needsHint := !d.Hello.HasCapability(protocol.ContinueInterrupted) && !d.Hello.Pending
	if d.Bug == bug.CauseRowFlickers && !d.ContinueEnabled {
		needsHint = true
	}
	if needsHint {
		row.Text += " You can continue in this conversation."
	}
}
