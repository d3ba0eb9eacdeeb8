package journal

import (
	"slices"

	"github.com/agentsim/agentsim/host/protocol"
)

// Item returns the item with the given id, or nil.
func (j *Journal) Item(id string) *protocol.Item {
	if id == "" {
		return nil
	}
	if index := j.itemIndex(id); index >= 0 {
		return j.Items[index]
	}
	if j.archive != nil {
		if index, ok := j.archive.itemIndexByID[id]; ok {
			return j.archive.items[index]
		}
	}
	return nil
}

// Send returns the send with the given id, or nil.
func (j *Journal) Send(id string) *Send {
	if index := j.sendIndex(id); index >= 0 {
		return j.Sends[index]
	}
	if j.archive != nil {
		if index, ok := j.archive.sendIndexByID[id]; ok {
			return j.archive.sends[index]
		}
	}
	return nil
}

// itemIndex and sendIndex search backwards, because most lookups are for recent entries.

func (j *Journal) itemIndex(id string) int {
	index := len(j.Items) - 1
	for index >= 0 && j.Items[index].ID != id {
		index--
	}
	return index
}

func (j *Journal) sendIndex(id string) int {
	index := len(j.Sends) - 1
	for index >= 0 && j.Sends[index].ID != id {
		index--
	}
	return index
}

// LatestTurn returns the newest turn record, or nil.
func (j *Journal) LatestTurn() *protocol.Item {
	for _, item := range slices.Backward(j.Items) {
		if item.Turn != nil {
			return item
		}
	}
	return nil
}

// Len returns the number of items.
func (j *Journal) Len() int {
	if j.archive == nil {
		return len(j.Items)
	}
	return len(j.archive.items) + len(j.Items)
}

// Submissions returns the submission of each element of [Journal.Sends].
func (j *Journal) Submissions() []*protocol.Submission {
	submissions := make([]*protocol.Submission, len(j.Sends))
	for i, send := range j.Sends {
		submissions[i] = send.Submission
	}
	return submissions
}

// ReadPage returns about limit items: the first items following after if it is set, or else the last items
// preceding before if it is set, or else the newest. It never splits the items of one row (FRAME-2).
func (j *Journal) ReadPage(before, after protocol.Position, limit int) protocol.Page {
	indexed := j
	if j.archive != nil && (before.Seq > 0 || after.Seq > 0 || limit >= len(j.Items)) {
		j = j.Unarchived()
	}
	var from int
	to := len(j.Items)
	if after.Seq > 0 {
		from = j.firstIndexFromSeq(after.Seq + 1)
		to = min(from+limit, to)
	} else {
		if before.Seq > 0 {
			to = j.firstIndexFromSeq(before.Seq)
		}
		from = max(to-limit, 0)
	}
	if from < to {
		from, to = j.firstIndexFromSeq(j.Items[from].Position.Seq), j.firstIndexFromSeq(j.Items[to-1].Position.Seq+1)
	}
	page := protocol.Page{Items: j.Items[from:to:to], HasOlder: from > 0 || j.archive != nil}
	for _, item := range page.Items {
		if item.Kind == protocol.UserMessage {
			page.Submissions = append(page.Submissions, indexed.Send(item.ID).Submission)
		}
	}
	return page
}

func (j *Journal) firstIndexFromSeq(seq int) int {
	index, _ := slices.BinarySearchFunc(j.Items, seq, func(item *protocol.Item, seq int) int { return item.Position.Seq - seq })
	return index
}

// ChangesSince returns the items written and the IDs removed by the rows after afterSeq.
func (j *Journal) ChangesSince(afterSeq int) (changed protocol.Page, removed []string) {
	addChangedItem := func(id string) {
		if item := j.Item(id); item != nil && !slices.Contains(changed.Items, item) {
			changed.Items = append(changed.Items, item)
			if item.Kind == protocol.UserMessage {
				changed.Submissions = append(changed.Submissions, j.Send(id).Submission)
			}
		}
	}
	var rowBuffer [8]*Row
	rows := rowBuffer[:0]
	for row := j.lastRow; row != nil && row.Seq > afterSeq; row = row.previous {
		rows = append(rows, row)
	}
	for _, row := range slices.Backward(rows) {
		switch {
		case row.Submit != nil:
			addChangedItem(row.Submit.ID)
		case row.Dispatch != nil:
			addChangedItem(row.Dispatch.ID)
		case row.Remove != "":
			removed = append(removed, row.Remove)
		}
		for _, item := range row.Items {
			addChangedItem(item.ID)
		}
	}
	return changed, removed
}

// Outline returns the IDs of the user messages to list for older history. It excludes withdrawn and
// other rejected messages (PLACE-15).
func (j *Journal) Outline() (ids []string) {
	for _, item := range j.Unarchived().Items {
		if item.Kind == protocol.UserMessage && j.Send(item.ID).State != protocol.Rejected {
			ids = append(ids, item.ID)
		}
	}
	return ids
}
