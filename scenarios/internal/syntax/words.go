package syntax

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

func (f *File) parseStatement(line int) (Statement, error) {
	s := Statement{Line: line, LastLine: line}
	inWith := false
	for rest := normalizeSpaces(f.Lines[line-1]); ; {
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
		if rest == "" || rest[0] == '#' {
			break
		}
		word, after, ok := scanWord(rest)
		rest = after
		switch {
		case !ok:
			return s, f.Errorf(line, `Close it with ", and write \" or \\ for a quote or a backslash inside it.`, "this quoted text is not valid")
		case !utf8.ValidString(word.Text):
			return s, f.Errorf(line, `Write a character as itself, or like \u00e9.`, "the escapes in this text are not UTF-8")
		case inWith:
			s.With = append(s.With, strings.FieldsFunc(word.Text, func(r rune) bool { return r == ',' })...)
		case word == Word{Text: "with"} && s.Words != nil:
			inWith = true
		default:
			s.Words = append(s.Words, word)
		}
	}
	if inWith && s.With == nil {
		return s, f.Errorf(line, `Add a fault or an option, or remove "with".`, `nothing follows "with"`)
	}
	return s, nil
}

func scanWord(line string) (word Word, rest string, ok bool) {
	if inner, curly := strings.CutPrefix(line, "“"); curly { // Word processors substitute curly quotes.
		word.Text, rest, ok = strings.Cut(inner, "”")
		word.Quoted = true
		return word, rest, ok
	}
	if line[0] == '"' {
		quoted, err := strconv.QuotedPrefix(line)
		text, _ := strconv.Unquote(quoted)
		return Word{Text: text, Quoted: true}, line[len(quoted):], err == nil
	}
	end := strings.IndexFunc(line, unicode.IsSpace)
	if end < 0 {
		end = len(line)
	}
	return Word{Text: strings.ToLower(line[:end])}, line[end:], true
}

// normalizeSpaces replaces the no-break spaces that text copied from a web page contains.
func normalizeSpaces(line string) string { return strings.ReplaceAll(line, "\u00a0", " ") }
