package replay

import (
	"iter"
	"slices"
	"strings"
)

// An identifierMap translates between the random identifiers of a live instance, and those in the trie.
type identifierMap struct{ toRecorded, toLive map[string]string }

// minIdentifierLength separates generated identifiers from counters and message IDs, which a replay must repeat.
const minIdentifierLength = 8

func isWordByte(b byte) bool {
	return b == '-' || b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

func isIdentifier(token string) bool {
	return len(token) >= minIdentifierLength && isWordByte(token[0]) && strings.ContainsAny(token, "0123456789")
}

// splitTokens yields the maximal runs of word bytes and of other bytes in text.
func splitTokens(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start, end := 0, 1; start < len(text); end++ {
			if end == len(text) || isWordByte(text[end]) != isWordByte(text[start]) {
				if !yield(text[start:end]) {
					return
				}
				start = end
			}
		}
	}
}

// unify reports whether live differs from recorded only in identifiers, consistently, and learns their mapping.
func (m *identifierMap) unify(recorded, live string) bool {
	if recorded == translate(live, m.toRecorded) {
		return true
	}
	if m.toLive == nil {
		m.toRecorded, m.toLive = map[string]string{}, map[string]string{}
	}
	return slices.EqualFunc(slices.Collect(splitTokens(recorded)), slices.Collect(splitTokens(live)), func(recorded, live string) bool {
		if recorded == live || m.toRecorded[live] == recorded {
			return true
		}
		if !isIdentifier(recorded) || !isIdentifier(live) || m.toRecorded[live] != "" || m.toLive[recorded] != "" {
			return false
		}
		m.toRecorded[live], m.toLive[recorded] = recorded, live
		return true
	})
}

// translate replaces each token of text that is a key of replacements.
func translate(text string, replacements map[string]string) string {
	if len(replacements) == 0 {
		return text
	}
	var translated strings.Builder
	copiedLength, offset := 0, 0
	for token := range splitTokens(text) {
		if len(token) >= minIdentifierLength && replacements[token] != "" {
			translated.WriteString(text[copiedLength:offset])
			translated.WriteString(replacements[token])
			copiedLength = offset + len(token)
		}
		offset += len(token)
	}
	if copiedLength == 0 {
		return text
	}
	return translated.String() + text[copiedLength:]
}
