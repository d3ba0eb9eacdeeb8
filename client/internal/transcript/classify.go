package transcript

import (
	"cmp"
	"slices"

	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
)

// classifyItems builds d.entries and d.turns, and assigns a class to each user message (PLACE-1).
func (d *renderer) classifyItems() {
	d.entries = make([]entry, len(d.Items))
	d.messages.sizeHint, d.turnByID.sizeHint = 2*len(d.Submissions), len(d.Submissions)
	d.turns = make([]turn, 0, len(d.Submissions)+1)
	for i, item := range d.Items {
		d.entries[i] = entry{Item: item, sortKey: sortKey{Position: item.Position}}
		if item.Kind == protocol.UserMessage {
			d.messages.put(item.ID, &d.entries[i])
		} else if item.Turn != nil {
			d.turns = append(d.turns, turn{id: item.ID, record: item, recordIndex: i, end: item.Position})
		}
	}
	var failed []*entry
	for _, s := range d.Submissions {
		e := d.messages.get(s.ID)
		if e == nil {
			continue
		}
		e.submission, e.class = s, d.classifySubmission(s)
		if s.ProviderItemID != "" && d.messages.get(s.ProviderItemID) == nil {
			d.messages.put(s.ProviderItemID, e)
		}
		switch {
		case e.class == stopped:
			d.stopped = append(d.stopped, e)
		case e.class == notSent:
			failed = append(failed, e)
		case s.IsWithdrawn() && s.AnsweredIn != nil && s.AnsweredIn.Via == protocol.ViaStart:
			d.cardSends = append(d.cardSends, s)
		case s.IsWithdrawn() && s.AnsweredIn == nil && s.HandedOver && s.IsOwnedByCard():
			d.unnamedCardSends = append(d.unnamedCardSends, e)
		}
	}
	if !slices.ContainsFunc(d.stopped, func(e *entry) bool { return e.submission.Sequence == 0 }) {
		slices.SortFunc(d.stopped, func(a, b *entry) int { return cmp.Compare(a.submission.Sequence, b.submission.Sequence) })
	}
	d.hideResent(failed)
}

func (d *renderer) classifySubmission(s *protocol.Submission) messageClass {
	if d.Bug == bug.StoppedSendVanishes && s.IsWithdrawn() {
		return hidden
	}
	switch {
	case s.IsOwnedByCard(), s.State == protocol.Rejected && d.Old:
		return hidden
	case s.IsWithdrawn():
		return stopped
	case s.State == protocol.Rejected && d.Phone:
		return hidden
	case s.State == protocol.Rejected:
		return notSent
	case s.IsWaiting():
		return waiting
	}
	return regular
}

// hideResent hides each message in failed whose text was resubmitted later (PLACE-9).
func (d *renderer) hideResent(failed []*entry) {
	if failed == nil {
		return
	}
	// An old host provides no Sequence, so the item's position is the fallback.
	getSequence := func(e *entry) int { return cmp.Or(e.submission.Sequence, e.Position.Seq) }
	latest := map[string]*entry{}
	for i := range d.entries {
		if e := &d.entries[i]; e.submission != nil && !e.submission.IsWithdrawn() && (latest[e.Text] == nil || getSequence(e) > getSequence(latest[e.Text])) {
			latest[e.Text] = e
		}
	}
	for _, e := range failed {
		resent := latest[e.Text]
		resentAt := resent.submission.SubmittedAt
		beforeRejection := resent.submission.Sequence == 0 && e.submission.SubmittedAt < resentAt && resentAt < e.submission.ResolvedAt
		if resent.submission.Images == e.Images && getSequence(resent) > e.Position.Seq && !beforeRejection {
			e.class = hidden
		}
	}
}
