// Package syntax parses the syntax of scenario files: lines of words, indented text blocks, and race
// and order blocks. Callers define the semantics of the words.
package syntax

import (
	"bufio"
	"cmp"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agentsim/agentsim/internal/lines"
)

// Size limits of a file.
const (
	MaxBytes      = 64 << 20
	MaxStatements = 100_000
)

// A File is a parsed scenario file.
type File struct {
	Path       string
	Lines      []string // verbatim, without line endings
	Statements []Statement

	newline  string
	encoding encoding.Encoding
}

// encodingsByMark maps the first two bytes of a byte-order mark to the encoding that Encode uses.
var encodingsByMark = map[string]encoding.Encoding{
	"\xef\xbb": utf.UTF8BOM,
	"\xff\xfe": utf.UTF16(utf.LittleEndian, utf.UseBOM),
	"\xfe\xff": utf.UTF16(utf.BigEndian, utf.UseBOM),
}

// Encode joins lines with the original line ending and encoding of f.
func (f *File) Encode(lines []string) io.Reader {
	return transform.NewReader(strings.NewReader(strings.Join(lines, f.newline)+f.newline), f.encoding.NewEncoder())
}

// A Statement is one line, or a block and its opening line.
type Statement struct {
	Line, LastLine int // 1-based
	Words          []Word
	With           []string // the words after "with"
	// Block contains the trimmed, indented lines under a statement for which HasBlock is true.
	Block []string
	// Threads contains the statements of an order block, or of each thread of a race block.
	Threads [][]Statement
}

// A Word is quoted text, or a bare word in lower case.
type Word struct {
	Text   string
	Quoted bool
}

// Keyword returns s.Words[index] if it exists and is unquoted, and otherwise "".
func (s Statement) Keyword(index int) string {
	if index < 0 || index >= len(s.Words) || s.Words[index].Quoted {
		return ""
	}
	return s.Words[index].Text
}

// String formats s.Words, without s.With.
func (s Statement) String() string {
	words := make([]string, len(s.Words))
	for i, word := range s.Words {
		words[i] = word.Text
		if word.Quoted {
			words[i] = strconv.Quote(word.Text)
		}
	}
	return strings.Join(words, " ")
}

// Parse parses source, which is UTF-8 or, with a byte-order mark, UTF-16. Errors begin with path.
func Parse(path string, source io.Reader) (*File, error) {
	buffered := bufio.NewReader(source)
	mark, _ := buffered.Peek(2)
	f := &File{Path: path, newline: "\n", encoding: cmp.Or(encodingsByMark[string(mark)], encoding.Nop)}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(lines.NewDecoder(buffered), encoding.UTF8Validator), MaxBytes+1))
	text := string(data)
	if strings.Contains(text, "\r\n") {
		f.newline = "\r\n"
	}
	text = lines.NormalizeNewlines(text)
	lineCount := strings.Count(text, "\n") + 1
	switch {
	case err != nil:
		return nil, f.Errorf(lineCount, "Save it as UTF-8 text.", "cannot read the file: %v", err)
	case len(data) > MaxBytes:
		return nil, f.Errorf(lineCount, "Split the file.", "the file is larger than %d MiB", MaxBytes>>20)
	case lineCount > 10*MaxStatements:
		return nil, f.Errorf(10*MaxStatements, "Split the file.", "the file has more than %d lines", 10*MaxStatements)
	}
	f.Lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	return f, f.parseStatements()
}
