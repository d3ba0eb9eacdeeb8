package checks

import (
	"slices"
	"strings"
	"time"

	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios/observe"
)

const senderTimeout = 30 * time.Second

// checkTexts checks that the user's text is never lost, duplicated or blocked.
func (c checker) checkTexts(observation any) {
	switch o := observation.(type) {
	case observe.ScreenRendered:
		d := c.findDevice(o.Client)
		c.checkNoDuplicateRows(d, o.Screen)
		c.checkComposer(d, o.Screen)
	case observe.TimeElapsed:
		for _, d := range c.devices {
			if d.busy && d.busyDuration+time.Duration(o) > senderTimeout {
				c.Fail("LIVE-1", "%s has not accepted a new message for more than %s", d.name, senderTimeout)
			}
		}
	case observe.ProbeSent:
		if c.findText(o.Text).sendCount == 0 {
			c.Fail("LIVE-1", "%s does not accept a new message at quiescence", o.Client)
		}
	case observe.QuiescentScreen:
		d := c.findDevice(o.Client)
		c.checkOutboxDrained(d, o.Screen)
		for t, a := range c.iterateTextsFrom(d.name) {
			c.checkTextVisible(d, t, a, o.Screen)
			c.checkTextDelivered(d, t, a, o.Screen)
		}
	case observe.LiveState:
		for _, card := range o.Cards {
			if t := c.findText(card.Text); t.sendCount == 1 && t.card != "" && t.card != card.ID {
				c.Fail("INV-4", "the card %q was duplicated: its ID changed from %s to %s", card.Text, t.card, card.ID)
			}
		}
	case observe.Rewound:
		if containsMatch(c.messages, (*message).isStoppedSend) {
			c.Mark("LIMIT-5")
		}
	}
}

func (c checker) checkNoDuplicateRows(d *device, s *observe.Screen) {
	keyCounts, textCounts := stringCounter{sizeHint: len(s.Rows()) + len(s.Local)}, stringCounter{sizeHint: len(s.Rows())/2 + len(s.Local) + len(s.Cards)}
	countText := func(content string) {
		n := textCounts.incrementCount(content)
		if n == 1 {
			return
		}
		if sendCount := c.findText(content).sendCount; sendCount > 0 && n > sendCount && n > sendCount+c.countWithdrawnRetries(content) {
			c.Fail("INV-4", "%s renders %q %d times, but its send count is %d", d.name, content, n, sendCount)
		}
	}
	for _, rows := range [][]observe.Row{s.Rows(), s.Local} {
		for i := range rows {
			if keyCounts.incrementCount(rows[i].Key) > 1 {
				c.Fail("INV-4", "%s renders two rows with the key %s", d.name, rows[i].Key)
			}
			if rows[i].Kind == screen.Message {
				countText(rows[i].Text)
			}
		}
	}
	for _, card := range s.Cards {
		countText(card.Text)
	}
}

// countWithdrawnRetries counts the withdrawn messages with content that follow a rejected message with it. A Retry
// creates a new message, and the rejected message stays on the screen if the new message is withdrawn (PLACE-9).
func (c checker) countWithdrawnRetries(content string) (n int) {
	failed := false
	for i := range c.messages {
		if m := &c.messages[i]; m.Text == content {
			if failed && m.State == observe.Withdrawn {
				n++
			}
			failed = failed || m.State == observe.Rejected
		}
	}
	return n
}

// A stringCounter counts occurrences of strings. It uses a linear scan, which is faster than a map on short screens.
type stringCounter struct {
	inline                [24]string
	inlineCount, sizeHint int
	counts                map[string]int
}

func (t *stringCounter) incrementCount(s string) int {
	if t.counts == nil && (t.inlineCount == len(t.inline) || t.sizeHint > len(t.inline)) {
		t.counts = make(map[string]int, t.sizeHint)
		for _, seen := range t.inline[:t.inlineCount] {
			t.counts[seen]++
		}
	}
	if t.counts != nil {
		t.counts[s]++
		return t.counts[s]
	}
	count := 1
	for _, seen := range t.inline[:t.inlineCount] {
		if seen == s {
			count++
		}
	}
	t.inline[t.inlineCount] = s
	t.inlineCount++
	return count
}

func (c checker) checkComposer(d *device, s *observe.Screen) {
	if !isSubsequence(d.draft, s.Composer) || s.Images < d.imageCount {
		c.Fail("INV-5", "%s lost part of its draft: expected %q and %d images in the composer, got %q and %d",
			d.name, d.draft, d.imageCount, s.Composer, s.Images)
	}
	if s.Composer == "" {
		return
	}
	composer := d.newComposerScan(s)
	for t, a := range c.iterateTextsFrom(d.name) {
		if a.returned || !c.isInComposer(composer, t, a) || strings.Contains(d.draft, t.text) {
			continue
		}
		limits := allowLimit("LIMIT-10", d.Old)
		switch m := c.findMessage(a.lastOp); {
		case a.unsentCount > 0 && d.Outbox && (d.draft != "" || d.imageCount > 0):
			c.reportViolation("INV-5", limits, "%s returned %q to a composer that already had a draft", d.name, t.text)
		case a.unsentCount > 0, d.Phone && d.justRefused && a.sendCount > 1: // The refusal may be for an earlier copy.
		case d.Phone && !d.justStopped && containsMatch(c.messages, func(sent *message) bool { return sent.Text == t.text && sent.State == observe.Rejected }):
		case d.Outbox, d.justStopped, m.State == observe.Withdrawn && (a.confirmed || c.isSynchronized(d)):
			c.reportViolation("INV-5", limits, "%s returned %q to the composer after a Stop, although it had been sent", d.name, t.text)
		case a.confirmed:
			c.reportViolation("INV-4", limits, "%s returned %q to the composer, although the host acknowledged it", d.name, t.text)
		case a.sendCount == 1 && strings.Contains(strings.ToLower(s.Notice), "not sent"):
			a.reportedUnsentOp = a.lastOp
			if m.recorded {
				c.Fail("INV-2", "%s reports %q as not sent, but the agent recorded it", d.name, t.text)
			}
		}
	}
}

func isSubsequence(subsequence, sequence string) bool {
	for i := 0; i < len(sequence) && subsequence != ""; i++ {
		if sequence[i] == subsequence[0] {
			subsequence = subsequence[1:]
		}
	}
	return subsequence == ""
}

// isTextVisible reports whether t is a message row or a card on s, or is in the composer of d.
func (c checker) isTextVisible(d *device, t *sentText, a *textSender, s *observe.Screen) bool {
	isTextRow := func(row observe.Row) bool { return row.Kind == screen.Message && row.Text == t.text }
	isTextCard := func(card screen.Card) bool { return card.Text == t.text }
	return slices.ContainsFunc(s.Rows(), isTextRow) || slices.ContainsFunc(s.Local, isTextRow) ||
		c.isInComposer(d.newComposerScan(s), t, a) || slices.ContainsFunc(s.Cards, isTextCard)
}

func (c checker) checkTextVisible(d *device, t *sentText, a *textSender, s *observe.Screen) {
	if a.deleted || !c.hasFullTranscript(d, s) || c.isTextVisible(d, t, a, s) {
		return
	}
	m := c.findMessage(a.lastOp)
	c.reportViolation("INV-3", []limit{
		{name: "LIMIT-10", applies: d.Old && m.isWithdrawnOrRejected()},
		{name: "LIMIT-16", applies: d.Phone && m.State == observe.Rejected && a.confirmed || a.lostOnClose && m.ID == ""},
	}, "%q is missing from the screen of %s, which sent it", t.text, d.name)
}

// listBlockedOutboxLimits returns the known limits under which the outbox of d stays blocked.
func (c checker) listBlockedOutboxLimits(d *device) []limit {
	return []limit{
		{name: "LIMIT-9", applies: d.Outbox && c.faultEffects&observe.SubmissionLost != 0},
		{name: "LIMIT-10", applies: d.Outbox && d.Old && containsMatch(c.messages, func(m *message) bool { return m.State == observe.InDoubt })},
	}
}

func (c checker) checkTextDelivered(d *device, t *sentText, a *textSender, s *observe.Screen) {
	if t.probe && t.recordedCount == 0 {
		c.reportViolation("LIVE-1", c.listBlockedOutboxLimits(d), "a new message from %s never reached an agent", d.name)
	}
	if a.sendCount == 1 || !a.sentSinceStop || a.deleted || a.returned {
		return
	}
	switch m := c.findLatestMessage(t.text); {
	case m.State == observe.Withdrawn && m.Card == "" && c.countCopies(t) < t.sendCount && a.confirmed && !slices.Contains(s.Outbox, a.lastOp):
		c.Fail("LIVE-1", "%s resent %q after the Stop, but it never reached an agent", d.name, t.text)
	case m.State == observe.InDoubt && c.countCopies(t) < t.sendCount && d.Phone:
		c.Mark("LIMIT-11")
	}
}

func (c checker) countCopies(t *sentText) (n int) {
	for _, m := range c.messages {
		if m.Text == t.text {
			n++
		}
	}
	for _, card := range c.cards {
		if card.Text == t.text {
			n++
		}
	}
	return n
}

func (c checker) checkOutboxDrained(d *device, s *observe.Screen) {
	for _, id := range s.Outbox {
		row := findLast(s.Local, func(row *observe.Row) bool { return row.Key == id })
		switch m := c.findMessage(id); {
		case m.rewound && d.Phone: // A phone does not resend the request, so it never receives the outcome.
		case d.Phone && !c.hasFullTranscript(d, s), m.isPending() && (c.process.exitUnconfirmed || s.Hidden): // Deferred to the second pass of the final checks.
		case m.ID != "" && (!row.NotSent || m.State != observe.Rejected):
			c.reportViolation("LIVE-2", c.listBlockedOutboxLimits(d), "%s still has %q in its outbox, although the host reports it as %s", d.name, m.Text, m.State)
		case !row.NotSent && !d.Phone:
			c.reportViolation("LIVE-2", c.listBlockedOutboxLimits(d), "%s still has %q unsent in its outbox", d.name, row.Text)
		}
	}
	if s.Hidden && d.synced && s.Outbox == nil {
		c.Fail("LIVE-2", "%s is still subscribed to a hidden chat, although its outbox is empty", d.name)
	}
}
