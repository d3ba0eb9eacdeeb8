package fakecodex

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"slices"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/recording"
)

// A change is one modification of a record. Exactly one field is set. A journal entry in the
// store is the JSON array of the changes between two saves, so its size is independent of the
// length of the history.
type change struct {
	Details       *frozenMetadata `json:",omitzero"`
	OpenedTurn    *turnRecord     `json:",omitzero"`
	UpdatedTurn   *turnRecord     `json:",omitzero"` // replaces every field except Items
	AddedItem     *addedItem      `json:",omitzero"`
	RevertIndex   *int            `json:",omitzero"` // the first turn that thread/revert removes
	RollbackCount int             `json:",omitzero"` // the number of turns that thread/rollback removes
	Queue         *queueSplice    `json:",omitzero"`
}

type addedItem struct {
	TurnID string
	Item   wire.Item
}

// A queueSplice replaces record.Queue[Start:End] with Entries.
type queueSplice struct {
	Start, End int
	Entries    []queuedMessage
}

// applyChange modifies r. It clamps indices, because two processes of the legacy profile, which
// has no writer lock, can interleave their journal entries.
func (r *record) applyChange(c change) {
	switch {
	case c.Details != nil:
		r.Details = c.Details
	case c.OpenedTurn != nil:
		r.Turns = r.withoutRunningTurn().Turns
		r.Turns = append(r.Turns, c.OpenedTurn)
	case c.UpdatedTurn != nil:
		r.modifyTurn(c.UpdatedTurn.ID, func(t *turnRecord) {
			items := t.Items
			*t = *c.UpdatedTurn
			t.Items = items
		})
	case c.AddedItem != nil:
		r.modifyTurn(c.AddedItem.TurnID, func(t *turnRecord) { t.Items = append(t.Items, c.AddedItem.Item) })
	case c.RevertIndex != nil:
		if *c.RevertIndex < len(r.Turns) {
			r.revertTurns(*c.RevertIndex)
		}
	case c.RollbackCount > 0:
		r.Turns = r.Turns[:max(len(r.Turns)-c.RollbackCount, 0)]
	case c.Queue != nil:
		r.Queue = slices.Replace(r.Queue, min(c.Queue.Start, len(r.Queue)), min(c.Queue.End, len(r.Queue)), c.Queue.Entries...)
	}
}

// Replay implements [store.Replayer].
func (r *record) Replay(entry jsontext.Value) error {
	var changes []change
	if err := json.Unmarshal(entry, &changes, recording.WireOptions); err != nil {
		return err
	}
	for _, c := range changes {
		if err := c.validateFields(); err != nil {
			return err
		}
		r.applyChange(c)
	}
	return nil
}

// validateFields applies the rules of [record.Check] to the values that c adds.
func (c change) validateFields() error {
	added := record{Details: cmp.Or(c.Details, &frozenMetadata{})}
	switch {
	case c == change{}:
		return errors.New("change has no recognized field")
	case c.OpenedTurn != nil || c.UpdatedTurn != nil:
		added.Turns = []*turnRecord{cmp.Or(c.OpenedTurn, c.UpdatedTurn)}
	case c.AddedItem != nil:
		if err := validateItem(c.AddedItem.Item); err != nil {
			return err
		}
	case c.RevertIndex != nil:
		if *c.RevertIndex < 0 {
			return errors.New("RevertIndex must be >= 0")
		}
	case c.Queue != nil:
		if c.Queue.Start < 0 || c.Queue.End < c.Queue.Start {
			return errors.New("queue range must satisfy 0 <= Start <= End")
		}
		added.Queue = c.Queue.Entries
	}
	return added.Check()
}

// commitChange applies c to the thread's record and, in a real process, buffers c for the next save.
func (t scope) commitChange(c change) {
	t.applyChange(c)
	if sys := t.system; sys != nil {
		sys.unsavedChanges[t.ID] = append(sys.unsavedChanges[t.ID], c)
	}
}

func (t scope) updateMetadata(modify func(*metadata)) {
	updated := &frozenMetadata{metadata: t.Details.metadata}
	modify(&updated.metadata)
	t.commitChange(change{Details: updated})
}

// updateTurn calls modify on a copy, without Items, of the turn with the given id, and commits the copy.
func (t scope) updateTurn(id string, modify func(*turnRecord)) {
	if i := t.findLastTurnIndex(id); i >= 0 {
		updated := t.Turns[i].clone()
		updated.Items = nil
		modify(updated)
		t.commitChange(change{UpdatedTurn: updated})
	}
}

func (t scope) recordItem(turnID string, item wire.Item) {
	if t.turn != nil && t.turn.id == turnID {
		turnID = t.turn.getStartedID()
	}
	t.commitChange(change{AddedItem: &addedItem{TurnID: turnID, Item: item}})
}

func (t scope) spliceQueue(start, end int, entries ...queuedMessage) {
	t.commitChange(change{Queue: &queueSplice{Start: start, End: end, Entries: entries}})
}
