package host

import (
	"fmt"
	"slices"

	"github.com/agentsim/agentsim/host/journal"
	"github.com/agentsim/agentsim/host/protocol"
)

// A card is a queued message.
type card struct {
	id, text     string
	queuedSeq    int // journal sequence number when the card was queued
	runtimeID    int // ID of the runtime that queued the card
	attemptCount int
	// withdrawnSeq is the sequence number of the card's latest withdrawal, which pauses the card (QUEUE-3).
	withdrawnSeq int
	isSubmitted  bool // a pending submission contains the card's text
	isReturned   bool
}

const maxCards = 20 // TIME-6

func (h *Host) addCard(id, text string) {
	h.store().cards = append(h.store().cards, card{id: id, text: text, queuedSeq: h.journal().Cursor.Seq, runtimeID: h.runtime.id})
}

// pauseReason returns the reason why c is paused, or "" if c is not paused (QUEUE-4).
func (h *Host) pauseReason(c card) protocol.Pause {
	j := h.journal()
	switch stop := h.activeStop(); {
	case stop != nil && stop.Seq > c.queuedSeq, c.withdrawnSeq > j.QueueResumedSeq:
		return protocol.PausedByStop
	case c.runtimeID != h.runtime.id && j.QueueResumedSeq <= h.runtime.recoveredSeq:
		return protocol.PausedByRestart
	}
	return ""
}

// activeStop returns the latest Stop or close event, or nil if the user has resumed the queue since.
func (h *Host) activeStop() *journal.Stop {
	j := h.journal()
	if n := len(j.Stops); n > 0 && j.Stops[n-1].Seq > j.QueueResumedSeq {
		return &j.Stops[n-1]
	}
	return nil
}

func (h *Host) listCards() (cards []protocol.Card, pause protocol.Pause) {
	for _, c := range h.store().cards {
		if !c.isSubmitted {
			reason := h.pauseReason(c)
			cards = append(cards, protocol.Card{ID: c.id, Text: c.text, Held: reason != "", Returned: c.isReturned})
			pause = max(pause, reason)
		}
	}
	return cards, pause
}

// nextCard returns the oldest card that can be sent automatically, or nil.
func (h *Host) nextCard() *card {
	for i, c := range h.store().cards {
		if c.isReturned {
			break
		}
		if !c.isSubmitted && h.pauseReason(c) == "" {
			return &h.store().cards[i]
		}
	}
	return nil
}

func (h *Host) shouldQueue() bool {
	return h.isWorking() || len(h.actionablePromptIDs()) > 0 || h.nextCard() != nil // QUEUE-1
}

func (h *Host) drainQueue() {
	if c := h.nextCard(); c != nil && !h.isWorking() && len(h.actionablePromptIDs()) == 0 {
		h.sendCard(c, protocol.FromQueue) // QUEUE-2
	}
}

func (h *Host) sendCard(c *card, origin protocol.Origin) {
	c.attemptCount++
	c.isSubmitted, c.isReturned = true, false
	h.submitMessage(protocol.Submission{ID: fmt.Sprintf("%s.%d", c.id, c.attemptCount), Text: c.text, Origin: origin, Card: c.id})
}

func (h *Host) cardIndex(id string) int {
	return slices.IndexFunc(h.store().cards, func(c card) bool { return c.id == id })
}

func (h *Host) editQueue(c call) step {
	s, index := h.store(), h.cardIndex(c.Target)
	switch {
	case c.Method != protocol.ResumeQueue && (index < 0 || s.cards[index].isSubmitted),
		c.Method == protocol.SendCard && len(h.actionablePromptIDs()) > 0:
		return h.refuseCall(c, protocol.NotApplicable)
	case !h.commitCall(c, FailWrite):
		return h.refuseCall(c, protocol.NotWritten)
	case c.Method == protocol.SendCard:
		h.sendCard(&s.cards[index], protocol.FromUser)
	case c.Method == protocol.DeleteCard:
		s.cards = slices.Delete(s.cards, index, index+1)
	default:
		h.appendRow(journal.Row{Resume: true})
	}
	return h.sendResponse(c, protocol.Response{})
}

// updateCard updates or removes the card of the resolved submission s (QUEUE-3).
func (h *Host) updateCard(s *protocol.Submission) {
	if s.Card == "" {
		return
	}
	cards, index := &h.store().cards, h.cardIndex(s.Card)
	switch {
	case s.State != protocol.Rejected && index >= 0:
		*cards = slices.Delete(*cards, index, index+1)
		return
	case s.State != protocol.Rejected:
		return
	case index < 0: // Removed while s was in doubt. A rejected card submission is hidden, so the card must show the text.
		index, *cards = 0, slices.Insert(*cards, 0, card{id: s.ID, text: s.Text, runtimeID: h.runtime.id})
	}
	c := &(*cards)[index]
	c.isSubmitted = false
	if s.IsWithdrawn() || s.Rejection == protocol.HostRestarted || s.Rejection == protocol.ChatClosed {
		c.withdrawnSeq = h.journal().Cursor.Seq
	} else {
		c.isReturned = true
	}
}

// convertWaitingSendsToCards rejects all waiting sends when a chat closes or its runtime has exited, and
// inserts each user message as a paused card at the head of the queue (QUEUE-5).
func (h *Host) convertWaitingSendsToCards(kind protocol.Rejection, runtimeID int) {
	var newCards []card
	for _, send := range h.journal().Sends {
		if !send.IsWaiting() {
			continue
		}
		h.resolveSubmission(send.ID, func(s *protocol.Submission) {
			h.markRejected(s, kind, nil)
			if canBecomeCard(s) {
				s.KeptAsCard = s.ID
				newCards = append(newCards, card{id: s.ID, text: s.Text, queuedSeq: s.Sequence, runtimeID: runtimeID})
			}
		})
	}
	h.store().cards = slices.Insert(h.store().cards, 0, newCards...)
}

// canBecomeCard reports whether s is a text-only user message that does not already have a card.
func canBecomeCard(s *protocol.Submission) bool {
	return s.Origin == protocol.FromUser && s.Card == "" && !s.Command && s.Images == 0
}
