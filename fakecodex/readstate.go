package fakecodex

import (
	"slices"

	"github.com/agentsim/agentsim/fakecodex/wire"
)

// isUnread reports whether the turn failed or ended with a reply, and is not inherited. A kill does not end a turn.
func (t *turnRecord) isUnread() bool {
	return !t.Inherited && (t.Status == wire.Failed || t.EndMs != 0 && findLastReply(t.Items) != nil)
}

func (r *record) findFirstUnreadIndex() int { return slices.IndexFunc(r.Turns, (*turnRecord).isUnread) }

// formatReadState returns the readState object, which identifies the first unread turn, if any.
func (t scope) formatReadState() wire.Raw {
	for _, latest := range slices.Backward(t.Turns) {
		if latest.isUnread() {
			return t.formatJSON(`{"firstUnread":{"type":"turn","turnId":%},"revision":%}`, t.Turns[t.findFirstUnreadIndex()].ID, latest.ID)
		}
	}
	return t.formatJSON(`{"firstUnread":null,"revision":%}`, "initial:"+t.ID)
}

func (t scope) reportReadState() {
	if t.client.Experimental && !t.isLegacy() && t.Saved && !t.isSubagent() {
		t.emitNotice("thread/readState/changed", `,"readState":%`, t.formatReadState())
	}
}
