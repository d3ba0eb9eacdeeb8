package client

import (
	"cmp"
	"slices"

	"github.com/agentsim/agentsim/client/internal/transcript"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/sim"
)

// A view is the part of the chat that a client has loaded. It is nil until the first snapshot.
type view struct {
	sim.Frozen
	transcript.Chat
	cursor      protocol.Cursor
	windowStart protocol.Position // start of the loaded window; set only if HasOlder is true
}

// reduceFrame returns the view after frame (FRAME-3), or v itself if frame does not apply.
func (v *view) reduceFrame(frame *protocol.Frame, config *Config) *view {
	var next view
	switch {
	case frame.Kind != protocol.Batch:
		next.Hello = frame.Hello
		if v != nil && (frame.Hello == nil || frame.Hello.Pending) {
			next.Hello = v.Hello // Retaining the previous capabilities prevents flicker.
		}
		next.setWindowStart(frame.Page)
	case v == nil || frame.Cursor.Epoch != v.cursor.Epoch || frame.Cursor.Seq < v.cursor.Seq:
		return v
	default:
		next = *v
	}
	activeBug := bug.Switch("")
	if config.Kind.IsPhone() && frame.Kind == protocol.Batch {
		activeBug = config.Bug
	}
	next.mergePage(frame.Page, frame.Removed, activeBug)

	if frame.Kind == protocol.Batch {
		next.evictOldItems(frame.Page.Submissions)
	}

	next.cursor, next.Live = frame.Cursor, frame.Live
	if !frame.HasRows { // WORK-3
		next.Live.LatestTurn = cmp.Or(frame.Live.LatestTurn, v.Live.LatestTurn)
		if frame.Live.Work == nil {
			next.Live.Work = v.Live.Work
		}
		if config.Bug == bug.WorkFieldsMismerged {
			next.Live.Work = v.Live.Work
		}
	}
	if config.Kind.IsOld() {
		next.Live.Work = nil
	}
	if config.Bug == bug.DeadAgentReadsWorking {
		next.Live.Work = nil
	}
	return &next
}

// maxItems is the item count above which a view evicts its older half, so that the cost per frame does not
// grow with the length of the chat.
const maxItems = 256

// evictOldItems retains the submissions in changed even if their items are dropped, because the outbox has not
// read their new state yet.
func (v *view) evictOldItems(changed []*protocol.Submission) {
	if len(v.Items) <= maxItems {
		return
	}
	windowStart := protocol.Position{Seq: v.Items[len(v.Items)-maxItems/2].Position.Seq}
	v.Items = v.Items[findLastIndex(v.Items, func(item *protocol.Item) bool { return item.Position.Before(windowStart) })+1:]
	v.HasOlder, v.windowStart = true, windowStart
	v.Submissions = slices.DeleteFunc(slices.Clone(v.Submissions), func(s *protocol.Submission) bool {
		return s.State != protocol.Pending && v.findItem(s.ID) == nil && !slices.Contains(changed, s)
	})
}

// withOlderPage returns v extended by page, which precedes before. It returns v if the window no longer starts at before.
func (v *view) withOlderPage(page protocol.Page, before protocol.Position) *view {
	if !v.HasOlder || v.windowStart != before {
		return v
	}
	next := *v
	next.setWindowStart(page)
	next.mergePage(page, nil, "")
	return &next
}

func (v *view) setWindowStart(page protocol.Page) {
	v.HasOlder, v.windowStart = page.HasOlder, protocol.Position{}
	if page.HasOlder {
		v.windowStart = page.Items[0].Position
	}
}

func (v *view) mergePage(page protocol.Page, removed []string, activeBug bug.Switch) {
	if activeBug == bug.PhoneDropsRemoval {
		removed = nil
	}
	wasEmpty := len(v.Items) == 0 // skips the searches for existing entries
	v.Items = append(make([]*protocol.Item, 0, len(v.Items)+len(page.Items)), v.Items...)
	for _, item := range page.Items {
		index := -1
		if !wasEmpty {
			index = findLastIndex(v.Items, func(old *protocol.Item) bool { return old.ID == item.ID })
		}
		switch {
		case item.Position.Before(v.windowStart):
		case index < 0:
			v.Items = append(v.Items, item)
		case activeBug == bug.PhoneDropsRevision && item.Turn == nil && item.Revision > v.Items[index].Revision:
		case item.Revision >= v.Items[index].Revision:
			v.Items[index] = item
		}
	}
	if removed != nil {
		v.Items = slices.DeleteFunc(v.Items, func(item *protocol.Item) bool { return slices.Contains(removed, item.ID) })
	}
	slices.SortFunc(v.Items, func(a, b *protocol.Item) int { return a.Position.Compare(b.Position) })

	if len(page.Submissions) > 0 {
		v.Submissions = append(make([]*protocol.Submission, 0, len(v.Submissions)+len(page.Submissions)), v.Submissions...)
	}
	for _, s := range page.Submissions {
		index := -1
		if !wasEmpty {
			index = findLastIndex(v.Submissions, func(old *protocol.Submission) bool { return old.ID == s.ID })
		}
		switch {
		case index < 0:
			v.Submissions = append(v.Submissions, s)
		case activeBug == bug.PhoneDropsSubmission:
		default:
			v.Submissions[index] = s
		}
	}
	if len(page.Submissions) > 0 {
		slices.SortStableFunc(v.Submissions, func(a, b *protocol.Submission) int { return cmp.Compare(a.SubmittedAt, b.SubmittedAt) })
	}
}

// findLastIndex returns the index of the last match in list, or -1. Most updates are to recent elements.
func findLastIndex[T any](list []T, match func(T) bool) int {
	index := len(list) - 1
	for index >= 0 && !match(list[index]) {
		index--
	}
	return index
}

func (v *view) findItem(id string) *protocol.Item {
	if v != nil {
		if index := findLastIndex(v.Items, func(item *protocol.Item) bool { return item.ID == id }); index >= 0 {
			return v.Items[index]
		}
	}
	return nil
}

func (v *view) findSubmission(id string) *protocol.Submission {
	if v != nil {
		if index := findLastIndex(v.Submissions, func(s *protocol.Submission) bool { return s.ID == id }); index >= 0 {
			return v.Submissions[index]
		}
	}
	return nil
}

// isQueued reports whether the host has converted the send with the given id to a card.
func (v *view) isQueued(id string) bool {
	return v != nil && (slices.ContainsFunc(v.Live.Cards, func(c protocol.Card) bool { return c.ID == id }) ||
		slices.ContainsFunc(v.Submissions, func(s *protocol.Submission) bool { return s.Card == id }))
}

func (v *view) hasCapability(c protocol.Capability) bool { return v != nil && v.Hello.HasCapability(c) }

// getRunningTurnID returns the record id of the latest turn if its state is Running, or "".
func (v *view) getRunningTurnID() string {
	if v != nil && v.Live.LatestTurn != nil && v.Live.LatestTurn.Turn.State == protocol.Running {
		return v.Live.LatestTurn.ID
	}
	return ""
}

// isWorking returns v.Live.Work.Working if the host provides it, and otherwise derives the value from the rows (WORK-2).
func (v *view) isWorking() bool {
	switch {
	case v == nil:
		return false
	case v.Live.Work != nil:
		return v.Live.Work.Working
	}
	return v.getRunningTurnID() != "" || slices.ContainsFunc(v.Submissions, func(s *protocol.Submission) bool { return s.State == protocol.Pending })
}
