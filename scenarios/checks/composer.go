package checks

import (
	"strings"

	"github.com/agentsim/agentsim/scenarios/observe"
)

// A composerScan is the text of a composer, prepared for an incremental search. Every refused message
// is appended to the composer, so a full search for every text on every screen would take cubic time.
type composerScan struct {
	text string
	// scannedLength is the length of device.scannedComposer if that is a prefix of text, and otherwise 0.
	scannedLength int
}

func (d *device) newComposerScan(s *observe.Screen) composerScan {
	if !strings.HasPrefix(s.Composer, d.scannedComposer) {
		return composerScan{text: s.Composer}
	}
	return composerScan{text: s.Composer, scannedLength: len(d.scannedComposer)}
}

// mayHaveLine reports whether t.text has several lines, or equals a line of the composer.
func (c composerScan) mayHaveLine(t *sentText, a *textSender) bool {
	start := 0
	if a.absentFromScan {
		start = strings.LastIndexByte(c.text[:c.scannedLength], '\n') + 1
	}
	for line := range strings.SplitSeq(c.text[start:], "\n") {
		if line == t.text {
			return true
		}
	}
	return strings.Contains(t.text, "\n")
}

// isInComposer reports whether the sent text t is back in the composer. A returned text starts on lines
// of its own, but the user may then type on the same line.
func (l *ledger) isInComposer(composer composerScan, t *sentText, a *textSender) bool {
	if a.returned {
		return composer.scannedLength > 0 || strings.Contains(composer.text, t.text)
	}
	if !composer.mayHaveLine(t, a) || !strings.Contains(composer.text, t.text) {
		return false
	}
	lines := "\n" + composer.text + "\n"
	for i := range l.sentTexts { // t.text may be only a part of a longer returned text.
		if longer := l.sentTexts[i].text; len(longer) > len(t.text) && strings.Contains(longer, t.text) {
			lines = strings.Replace(lines, "\n"+longer+"\n", "\n", 1)
		}
	}
	return strings.Contains(lines, "\n"+t.text+"\n")
}

// updateReturnedTexts sets textSender.returned for each text sent from d, according to the composer of s.
func (l *ledger) updateReturnedTexts(d *device, s *observe.Screen) {
	composer := d.newComposerScan(s)
	for t, a := range l.iterateTextsFrom(d.name) {
		a.returned = l.isInComposer(composer, t, a)
		a.absentFromScan = !a.returned && !composer.mayHaveLine(t, a)
	}
	d.scannedComposer = s.Composer
}
