package journal

import (
	"maps"
	"slices"

	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/sim"
)

// An archive stores the resolved prefix of a long chat, so that Append copies, and the host searches,
// only recent items.
type archive struct {
	sim.Frozen
	items []*protocol.Item
	sends []*Send

	itemIndexByID, sendIndexByID map[string]int `sim:"-"` // derived from items and sends
}

// archiveThreshold is the item count that triggers archiving. About half of the items stay unarchived.
const archiveThreshold = 256

// archiveResolvedItems moves resolved items, and their sends, from the front of the journal to its archive.
func (j *Journal) archiveResolvedItems() {
	if len(j.Items) < archiveThreshold {
		return
	}
	// The boundary splits no row (FRAME-2), and precedes the latest turn and its opener, which the host still reads.
	seq := j.Items[len(j.Items)-archiveThreshold/2].Position.Seq
	if turn := j.LatestTurn(); turn != nil {
		seq = min(seq, turn.Position.Seq)
		for _, send := range j.Sends {
			if key := turn.Turn.Key; key == send.ID || key == send.ProviderItemID {
				seq = min(seq, j.Item(send.ID).Position.Seq)
			}
		}
	}
	archiveCount := j.firstIndexFromSeq(seq)
	if archiveCount == 0 || slices.ContainsFunc(j.Items[:archiveCount], j.isUnresolved) {
		return
	}
	a := &archive{itemIndexByID: map[string]int{}, sendIndexByID: map[string]int{}}
	if old := j.archive; old != nil {
		a.items, a.sends = slices.Clip(old.items), slices.Clip(old.sends)
		a.itemIndexByID, a.sendIndexByID = maps.Clone(old.itemIndexByID), maps.Clone(old.sendIndexByID)
	}
	for _, item := range j.Items[:archiveCount] {
		a.itemIndexByID[item.ID], a.items = len(a.items), append(a.items, item)
	}
	j.Items = j.Items[archiveCount:]
	j.Sends = slices.DeleteFunc(slices.Clone(j.Sends), func(send *Send) bool {
		_, isArchived := a.itemIndexByID[send.ID]
		if isArchived {
			a.sendIndexByID[send.ID], a.sends = len(a.sends), append(a.sends, send)
		}
		return isArchived
	})
	j.archive = a
}

// isUnresolved reports whether item is a pending prompt, a pending message, or a turn that has not ended.
func (j *Journal) isUnresolved(item *protocol.Item) bool {
	switch {
	case item.Kind == protocol.UserMessage:
		return j.Send(item.ID).State == protocol.Pending
	case item.Turn != nil:
		return item.Turn.State == protocol.Running || item.Turn.State == protocol.Unverifiable
	}
	return item.Prompt == protocol.PromptPending
}

// Unarchived returns an equivalent journal without an archive, whose Items and Sends are complete.
func (j *Journal) Unarchived() *Journal {
	if j.archive == nil {
		return j
	}
	merged := *j
	merged.Items, merged.Sends, merged.archive = slices.Concat(j.archive.items, j.Items), slices.Concat(j.archive.sends, j.Sends), nil
	return &merged
}

// isModifiedBy reports whether row modifies an archived item.
func (a *archive) isModifiedBy(row *Row) bool {
	isArchived := func(id string) bool {
		_, ok := a.itemIndexByID[id]
		return ok
	}
	return isArchived(row.Remove) || row.Dispatch != nil && isArchived(row.Dispatch.ID) ||
		slices.ContainsFunc(row.Items, func(item *protocol.Item) bool { return isArchived(item.ID) })
}
