package lines

import (
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewDecoder returns a reader that removes a byte-order mark from r, and converts UTF-16 with such a mark
// to UTF-8. All other input passes through unchanged.
func NewDecoder(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// NormalizeNewlines replaces each CRLF and CR in text with LF.
func NormalizeNewlines(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}

// SplitText returns the trimmed lines of a hand-written file with their 1-based numbers, without blank lines and
// # comments. If a line is not valid in the encoding of content, the error begins with fileName and the line number.
func SplitText(fileName, content string) (iter.Seq2[int, string], error) {
	decoded, err := io.ReadAll(NewDecoder(strings.NewReader(content)))
	if err != nil {
		return nil, fmt.Errorf("decode %s: %w", fileName, err)
	}
	allLines := strings.Split(NormalizeNewlines(string(decoded)), "\n")
	numberedLines := func(yield func(int, string) bool) {
		for index, line := range allLines {
			line = strings.TrimSpace(line)
			if line != "" && line[0] != '#' && !yield(index+1, line) {
				return
			}
		}
	}
	isUTF8 := utf8.ValidString(content)
	for number, line := range numberedLines {
		// RuneError matches invalid UTF-8 and the decoder's replacement for invalid UTF-16. NUL indicates UTF-16 with no mark.
		if !isUTF8 && strings.ContainsRune(line, utf8.RuneError) || strings.ContainsRune(line, 0) {
			return nil, fmt.Errorf("%s:%d: invalid text encoding in %.60q: save the file as UTF-8", fileName, number, line)
		}
	}
	return numberedLines, nil
}
