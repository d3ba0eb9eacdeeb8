package transcript

import (
	"slices"
	"sort"

	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
)

// positionAnchors moves each stopped send that started a turn to the beginning of that turn.
func (d *renderer) positionAnchors() {
	for i := range d.turns {
		t := &d.turns[i]
		if e := t.anchor; e != nil && e.class == stopped && t.record.Position.Before(e.Position) {
			e.sortKey = sortKey{Position: t.record.Position, offset: anchorOffset} // PLACE-2
			if d.Bug == bug.OpenerAtMovedRow {
				t.anchor, e.turn, e.isAnchor, e.sortKey = nil, nil, false, sortKey{Position: e.Position}
			}
		}
	}
	if d.Bug == bug.NoPartialPageOpener {
		return
	}
	if !d.HasOlder {
		return
	}
	// PLACE-3: the turn record is on an older page.
	candidates, hasUserMessage := d.collectCandidates(), smallMap[bool]{}
	for i := range d.entries {
		if e := &d.entries[i]; e.Kind == protocol.UserMessage && e.turn != nil && e.turn.recordIndex < 0 {
			hasUserMessage.put(e.turn.id, true)
		}
	}
	for i := range d.entries {
		if t := d.entries[i].turn; t != nil && t.recordIndex < 0 && t.anchor == nil && !hasUserMessage.get(t.id) {
			if e := candidates.named.get(t.id); e != nil {
				t.anchor, e.turn, e.isAnchor, e.sortKey = e, t, true, sortKey{Position: t.firstEntry.Position, offset: anchorOffset}
			}
		}
	}
}

// A turnRange is the range of positions that a turn occupies, including its anchor.
type turnRange struct {
	start sortKey
	end   protocol.Position // maximum end of this range and of all ranges that start earlier
}

func (d *renderer) computeTurnRanges() []turnRange {
	ranges := make([]turnRange, len(d.turns))
	for i, t := range d.turns {
		ranges[i] = turnRange{start: sortKey{Position: t.record.Position}, end: t.end}
		if t.anchor == nil {
			continue
		}
		ranges[i].start = t.anchor.sortKey
		if d.Bug == bug.OpenerMeasuredAtMovedRow {
			ranges[i].start = sortKey{Position: t.anchor.Position}
		}
	}
	slices.SortFunc(ranges, func(a, b turnRange) int { return a.start.compare(b.start) })
	for i := 1; i < len(ranges); i++ {
		ranges[i].end = maxPosition(ranges[i].end, ranges[i-1].end)
	}
	return ranges
}

func maxPosition(a, b protocol.Position) protocol.Position {
	if a.Before(b) {
		return b
	}
	return a
}

// positionStandaloneSends moves each stopped send that is not an anchor after the turns that it waited for (PLACE-4 to PLACE-7).
func (d *renderer) positionStandaloneSends() {
	ranges, lowerBounds := d.computeTurnRanges(), d.computeLowerBounds()
	var previous sortKey
	var earlierTurnsEnd protocol.Position
	slices.SortFunc(d.cardSends, func(a, b *protocol.Submission) int { return a.Sequence - b.Sequence })
	for _, e := range d.stopped {
		for ; len(d.cardSends) > 0 && d.cardSends[0].Sequence < e.submission.Sequence; d.cardSends = d.cardSends[1:] {
			if t := d.turnByID.get(d.cardSends[0].AnsweredIn.Turn); t != nil {
				earlierTurnsEnd = maxPosition(earlierTurnsEnd, t.end)
			}
		}
		for _, cardSend := range d.unnamedCardSends {
			if cardSend.startedTurn != nil && cardSend.submission.SubmittedAt < e.submission.SubmittedAt {
				earlierTurnsEnd = maxPosition(earlierTurnsEnd, cardSend.startedTurn.end)
			}
		}
		if e.isAnchor {
			if d.Bug == bug.StoppedSendAboveUnechoedOpener || d.Bug == bug.OpenerMeasuredAtMovedRow {
				continue
			}
			if e.turn.recordIndex >= 0 {
				earlierTurnsEnd = maxPosition(earlierTurnsEnd, e.turn.end)
			}
			continue
		}
		e.moveAfter(sortKey{Position: lowerBounds[e]}) // PLACE-5
		d.moveAfterTurns(e, ranges, earlierTurnsEnd)
		if d.Bug == bug.SendOrderOff {
			continue
		}
		e.moveAfter(previous) // PLACE-7
		previous = e.sortKey
	}
}

// moveAfterTurns moves e after minimumEnd, and after each of ranges that starts before e (PLACE-6).
func (d *renderer) moveAfterTurns(e *entry, ranges []turnRange, minimumEnd protocol.Position) {
	if d.Bug == bug.StoppedSendSplitsExchange {
		return
	}
	end := minimumEnd
	earlierCount := sort.Search(len(ranges), func(i int) bool { return ranges[i].start.compare(e.sortKey) >= 0 })
	if earlierCount > 0 {
		end = maxPosition(end, ranges[earlierCount-1].end)
	}
	e.moveAfter(sortKey{Position: end})
}

func (e *entry) moveAfter(s sortKey) {
	if e.sortKey.compare(s) <= 0 {
		e.sortKey = s.successor()
	}
}

// computeLowerBounds maps each message from an old host to the maximum position of the messages submitted before it.
func (d *renderer) computeLowerBounds() (bounds map[*entry]protocol.Position) {
	if d.Bug == bug.OldHostFloorOff {
		return nil
	}
	if d.stopped[0].submission.Sequence > 0 {
		return nil
	}
	bounds = map[*entry]protocol.Position{}
	var latest protocol.Position
	for _, s := range d.Submissions {
		if e := d.messages.get(s.ID); e != nil {
			bounds[e], latest = latest, maxPosition(latest, e.Position)
		}
	}
	return bounds
}

// positionFollowUps moves each anchor that was submitted during an earlier turn after the rows of that earlier
// turn (PLACE-12).
func (d *renderer) positionFollowUps() {
	var buffer [16]*entry
	rows := buffer[:0]
	for i := range d.entries {
		if e := &d.entries[i]; e.turn != nil && !e.isAnchor {
			rows = append(rows, e)
		}
	}
	for i := range d.turns {
		t := &d.turns[i]
		if t.anchor == nil {
			continue
		}
		startIndex := sort.Search(len(rows), func(n int) bool { return !rows[n].Position.Before(t.anchor.sortKey.Position) })
		for _, e := range rows[startIndex:] {
			if e.turn.recordIndex >= t.recordIndex {
				break
			}
			t.anchor.sortKey = sortKey{Position: e.Position, offset: followUpOffset + i}
		}
	}
}
