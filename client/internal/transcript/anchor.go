package transcript

import (
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
)

// anchorCandidates holds the stopped sends that may have started a turn.
type anchorCandidates struct {
	named   smallMap[*entry] // indexed by AnsweredIn.Turn
	unnamed []*entry         // sends without AnsweredIn, from old hosts; in send order
}

func (d *renderer) collectCandidates() (c anchorCandidates) {
	for _, e := range d.stopped {
		answeredIn := e.submission.AnsweredIn
		isUnnamed := answeredIn == nil
		if d.Bug == bug.AbsentReadAsNull {
			isUnnamed = false
		}
		if d.Bug == bug.NullReadAsAbsent && answeredIn != nil && answeredIn.Turn == "" {
			isUnnamed = true
		}
		switch {
		case e.submission.ProviderItemID != "":
		case isUnnamed:
			c.unnamed = append(c.unnamed, e)
		case answeredIn != nil && d.canStartTurn(answeredIn.Via) && c.named.get(answeredIn.Turn) == nil:
			c.named.put(answeredIn.Turn, e)
		}
	}
	return c
}

func (d *renderer) canStartTurn(via string) bool {
	if d.Bug == bug.SteerOpensTurn && via == protocol.ViaSteer {
		return true
	}
	if d.Bug == bug.AnyViaOpens {
		return via != "" && via != protocol.ViaSteer
	}
	if d.Bug == bug.NamedTurnIgnored {
		return false
	}
	return via == protocol.ViaStart
}

// anchorTurns sets the anchor of each turn: the user message rendered above the turn's header.
func (d *renderer) anchorTurns() {
	candidates, startIndex := d.collectCandidates(), 0
	for i := range d.turns {
		t := &d.turns[i]
		if e := d.findAnchor(t, d.entries[startIndex:t.recordIndex], &candidates); e != nil && !e.isAnchor {
			t.anchor, e.turn, e.isAnchor = e, t, true
		}
		startIndex = t.recordIndex
	}
}

// findAnchor returns the anchor of t by the first matching rule, or nil. between holds the entries since the previous turn record.
func (d *renderer) findAnchor(t *turn, between []entry, candidates *anchorCandidates) *entry {
	key := t.record.Turn.Key
	keyed, named := d.messages.get(key), candidates.named.get(t.id)
	isAgentInitiated := key == t.id
	if d.Bug == bug.SelfBegunTurnClaimed {
		isAgentInitiated = false
	}
	switch {
	case isAgentInitiated:
		return nil // ANCHOR-1
	case key == "":
		return findLastDispatched(between)
	case d.Bug == bug.NamedBeatsLoadedOpener && named != nil:
		return named
	case keyed != nil && (keyed.class == regular || keyed.class == stopped): // ANCHOR-2
		if earlier := findFirstUnechoed(between, t.record); earlier != nil && keyed.Scope == t.id {
			return earlier
		}
		return keyed
	case t.record.Turn.KeyIsMessage:
		if keyed != nil {
			keyed.startedTurn = t
		}
		return nil
	case named != nil:
		return named // ANCHOR-3
	}
	if e := findFirstUnechoed(between, t.record); e != nil {
		return e // ANCHOR-4
	}
	cardSend := d.findUnnamedCardSend(t)
	if cardSend != nil {
		cardSend.startedTurn = t
	}
	// Sends and records are both sorted, so a send withdrawn before this record cannot match a later record.
	for ; len(candidates.unnamed) > 0; candidates.unnamed = candidates.unnamed[1:] {
		e := candidates.unnamed[0]
		switch sentBefore, withdrawnAfter := d.compareLifetime(e, t.record); {
		case !sentBefore, cardSend != nil && cardSend.submission.SubmittedAt < e.submission.SubmittedAt:
			return nil
		case withdrawnAfter && !e.isAnchor:
			return e // ANCHOR-5, ANCHOR-6
		}
	}
	return nil // ANCHOR-7
}

// findUnnamedCardSend returns a withdrawn card send that was pending when t started, or nil. That send is
// hidden, but no later send can have started t.
func (d *renderer) findUnnamedCardSend(t *turn) *entry {
	for _, cardSend := range d.unnamedCardSends {
		if sentBefore, withdrawnAfter := d.compareLifetime(cardSend, t.record); sentBefore && withdrawnAfter {
			return cardSend
		}
	}
	return nil
}

// compareLifetime reports whether the stopped send e was submitted before record started, and withdrawn after.
func (d *renderer) compareLifetime(e *entry, record *protocol.Item) (sentBefore, withdrawnAfter bool) {
	useSequence := e.submission.Sequence > 0
	if d.Bug == bug.OldHistoryByClock {
		useSequence = false
	}
	if useSequence {
		return e.submission.Sequence < record.Position.Seq, record.Position.Seq < e.Position.Seq
	}
	started := record.Turn.StartedAt
	return started != 0 && (e.Position.Before(record.Position) || e.submission.SubmittedAt <= started), started <= e.submission.ResolvedAt
}

// findFirstUnechoed returns the first of entries that was dispatched to record's agent process and not echoed. It
// includes messages in the state Unknown, so that a turn keeps its anchor when the process exits.
func findFirstUnechoed(entries []entry, record *protocol.Item) *entry {
	for i := range entries {
		e := &entries[i]
		if e.submission != nil && !e.isAnchor && e.Fence == record.Fence &&
			(e.submission.IsInFlight() || e.submission.State == protocol.Unknown && e.Scope == protocol.Thread) {
			return e
		}
	}
	return nil
}

// findLastDispatched returns the last message in entries that may have reached an agent, or nil.
func findLastDispatched(entries []entry) *entry {
	for i := len(entries) - 1; i >= 0; i-- {
		if e := &entries[i]; e.submission != nil && e.submission.HandedOver && (e.class == regular || e.class == stopped) {
			return e
		}
	}
	return nil
}

// assignTurns assigns each non-anchor entry to its turn (PLACE-11).
func (d *renderer) assignTurns() {
	for i := range d.turns {
		d.turnByID.put(d.turns[i].id, &d.turns[i])
	}
	var latest *turn
	for i := range d.entries {
		e := &d.entries[i]
		switch {
		case e.Turn != nil:
			latest = d.turnByID.get(e.ID)
			continue
		case e.isAnchor || e.class != regular || e.Scope == protocol.Thread:
			continue
		case e.Scope == "":
			e.turn = latest
		default:
			e.turn = d.turnByID.get(e.Scope)
			if e.turn == nil {
				e.turn = d.newUnloadedTurn(e.Scope)
				d.turnByID.put(e.Scope, e.turn)
			}
		}
		if t := e.turn; t != nil {
			t.end = e.Position
			if t.firstEntry == nil {
				t.firstEntry = e
			}
			if e.Kind == protocol.AssistantMessage {
				t.lastReply = e
			}
			t.hasExplanation = t.hasExplanation || e.Status != nil && e.Status.ProviderExited
		}
	}
	for i := range d.turns {
		if t := &d.turns[i]; t.anchor == nil && t.firstEntry == nil {
			d.entries[t.recordIndex].turn = t // The record is the only entry that can position the header.
		}
	}
}

// newUnloadedTurn returns a turn whose record is on an older page. For a running turn, Live.LatestTurn is the record.
func (d *renderer) newUnloadedTurn(id string) *turn {
	t := &turn{id: id, recordIndex: -1}
	if latest := d.Live.LatestTurn; latest != nil && latest.ID == id && latest.Turn.State == protocol.Running {
		t.record = latest
	}
	return t
}
