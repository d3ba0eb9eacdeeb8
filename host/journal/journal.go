// Package journal implements a chat's durable, append-only log, and the items and submissions that are
// derived from its rows (DATA-1).
package journal

import (
	"slices"

	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/sim"
)

// A Row is one atomic write. Exactly one of Submit, Dispatch, Items, Remove, Stop and Resume is set.
type Row struct {
	Seq   int
	At    int64
	Fence int
	Scope string // the message's new scope, when it is dispatched or accepted into another turn

	Submit   *protocol.Submission
	Dispatch *protocol.Submission // next state of an existing submission
	Items    []*protocol.Item     // created or revised
	Remove   string
	Stop     *Stop
	Resume   bool

	previous *Row
}

// A Stop records a user's Stop or close request.
type Stop struct {
	Seq   int
	Turn  string // ID of the running turn record, or ""
	Close bool
}

// A Send is a submission with the fields that the host does not publish.
type Send struct {
	sim.Frozen
	*protocol.Submission
	Fence                    int // fencing token of the child that the send was dispatched to
	DispatchSeq, ResolvedSeq int
	Steered                  bool // dispatched into a running turn
}

// A Journal is immutable: Append returns a new Journal that shares the unchanged data.
type Journal struct {
	sim.Frozen

	Cursor protocol.Cursor
	// Items (in position order) and Sends (in submission order) contain all recent or unresolved entries.
	// Older entries of a long chat are in archive. The methods read both.
	Items   []*protocol.Item
	Sends   []*Send
	archive *archive
	Stops   []Stop
	// QueueResumedSeq is the sequence number of the latest user action that resumed the queue (QUEUE-4).
	QueueResumedSeq int
	// RejectInPlace selects the behavior of older hosts: a rejection does not move its message (MIX-1).
	RejectInPlace bool

	// Journals with equal derived state behave identically, so the rows are excluded from the fingerprint.
	lastRow *Row `sim:"-"`
}

// Append returns the journal with row applied.
func (j *Journal) Append(row Row) *Journal {
	if j.archive != nil && j.archive.isModifiedBy(&row) {
		j = j.Unarchived()
	}
	next := *j
	next.Cursor.Seq++
	row.Seq, row.previous, next.lastRow = next.Cursor.Seq, j.lastRow, &row
	switch {
	case row.Submit != nil:
		next.applySubmit(&row)
	case row.Dispatch != nil:
		next.applyDispatch(&row)
	case row.Remove != "":
		next.Items = cloneWithout(j.Items, j.itemIndex(row.Remove))
	case row.Stop != nil:
		next.Stops = append(slices.Clip(j.Stops), Stop{Seq: row.Seq, Turn: row.Stop.Turn, Close: row.Stop.Close})
	case row.Resume:
		next.QueueResumedSeq = row.Seq
	default:
		next.applyItems(&row)
	}
	next.archiveResolvedItems()
	return &next
}

func (j *Journal) applySubmit(row *Row) {
	s := *row.Submit
	s.Sequence, s.SubmittedAt = row.Seq, row.At
	j.Sends = append(slices.Clip(j.Sends), &Send{Submission: &s})
	j.Items = append(slices.Clip(j.Items), &protocol.Item{
		ID: s.ID, Revision: 1, Position: protocol.Position{Seq: row.Seq}, Scope: protocol.Thread,
		Kind: protocol.UserMessage, Text: s.Text, Images: s.Images, Command: s.Command,
	})
}

func (j *Journal) applyDispatch(row *Row) {
	itemIndex := j.sendIndex(row.Dispatch.ID)
	send, s := *j.Sends[itemIndex], *row.Dispatch
	s.Sequence, s.SubmittedAt, send.Submission = send.Sequence, send.SubmittedAt, &s
	if s.State == protocol.Pending {
		s.HandedOver, s.HandedOverAt = true, row.At
		send.Fence, send.DispatchSeq, send.Steered = row.Fence, row.Seq, row.Scope != protocol.Thread
		j.moveItem(s.ID, row, row.Scope)
	} else {
		s.ResolvedAt, send.ResolvedSeq = row.At, row.Seq
	}
	if s.State == protocol.Rejected && !j.RejectInPlace {
		j.moveItem(s.ID, row, protocol.Thread)
	}
	if s.State == protocol.Accepted && row.Scope != "" {
		j.moveItem(s.ID, row, row.Scope)
	}
	if s.State == protocol.Accepted && s.Origin == protocol.FromUser {
		j.QueueResumedSeq = max(j.QueueResumedSeq, s.Sequence)
	}
	j.Sends = slices.Clone(j.Sends)
	j.Sends[itemIndex] = &send
}

// moveItem moves the item id to the position of row. No other code changes an item's position or scope (DATA-6).
func (j *Journal) moveItem(id string, row *Row, scope string) {
	itemIndex := j.itemIndex(id)
	item := *j.Items[itemIndex]
	item.Position, item.Scope, item.Fence = protocol.Position{Seq: row.Seq}, scope, row.Fence
	j.Items = append(cloneWithout(j.Items, itemIndex), &item)
}

func (j *Journal) applyItems(row *Row) {
	j.Items = append(make([]*protocol.Item, 0, len(j.Items)+len(row.Items)), j.Items...)
	for index, written := range row.Items {
		item := *written
		if itemIndex := j.itemIndex(item.ID); itemIndex >= 0 {
			old := j.Items[itemIndex]
			item.Revision, item.Position, item.Scope, item.Fence = old.Revision+1, old.Position, old.Scope, old.Fence
			j.Items[itemIndex] = &item
		} else {
			item.Revision, item.Position, item.Fence = 1, protocol.Position{Seq: row.Seq, Index: index}, row.Fence
			j.Items = append(j.Items, &item)
		}
	}
}

func cloneWithout(items []*protocol.Item, itemIndex int) []*protocol.Item {
	return slices.Delete(slices.Clone(items), itemIndex, itemIndex+1)
}

// RowsAfter returns the rows with a sequence number greater than afterSeq, oldest first.
func (j *Journal) RowsAfter(afterSeq int) (rows []Row) {
	for row := j.lastRow; row != nil && row.Seq > afterSeq; row = row.previous {
		rows = append(rows, *row)
	}
	slices.Reverse(rows)
	return rows
}

// Replay rebuilds the journal from its rows, with RejectInPlace set to rejectInPlace.
func (j *Journal) Replay(rejectInPlace bool) *Journal {
	replayed := &Journal{Cursor: protocol.Cursor{Epoch: j.Cursor.Epoch}, RejectInPlace: rejectInPlace}
	for _, row := range j.RowsAfter(0) {
		replayed = replayed.Append(row)
	}
	return replayed
}
