// Package recording reads and writes recordings of the frames between a host and an agent: one JSON
// object per line, such as {"t_ms":1.5,"dir":"in","frame":{…}}.
package recording

import (
	"bytes"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/agentsim/agentsim/internal/lines"
)

// Direction is the direction of a frame.
type Direction string

// The directions.
const (
	In      Direction = "in"   // from the host to the agent
	Out     Direction = "out"  // from the agent to the host
	OffWire Direction = "note" // not sent: the frame is a [Note]
)

// An Entry is one line of a recording.
type Entry struct {
	Millis    float64        `json:"t_ms"`
	Direction Direction      `json:"dir"`
	Frame     jsontext.Value `json:"frame"`
	Line      int            `json:"-"` // 1-based line number in the recording
}

// Size limits of a recording, which is held in memory. [lines.MaxLength] limits each line.
const (
	maxLines = 5_000_000
	maxBytes = 1 << 30
)

// ReadFile reads a recording from a file.
func ReadFile(path string) ([]Entry, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(path, file)
}

// Read parses a recording. Errors begin with name and the line number. A truncated last line of a launch, as
// a kill or a power failure leaves, is dropped unless the recording has no complete entry.
func Read(name string, r io.Reader) ([]Entry, error) {
	return ReadEntries(name, r, parseEntry)
}

// ReadEntries is [Read] for any file of JSON lines, which parseLine converts to entries. An error of parseLine that
// wraps [io.ErrUnexpectedEOF] marks a truncated line.
func ReadEntries(name string, r io.Reader, parseLine func(line []byte, lineNumber int) (Entry, error)) ([]Entry, error) {
	var (
		entries               []Entry
		lineNumber, byteCount int
		truncationErr         error
	)
	err := lines.Read(lines.NewDecoder(r), func(batch [][]byte) error {
		for _, line := range batch {
			lineNumber, byteCount = lineNumber+1, byteCount+len(line)
			if lineNumber > maxLines || byteCount > maxBytes {
				return fmt.Errorf("%s:%d: the file has more than %d lines or %d MiB", name, lineNumber, maxLines, maxBytes>>20)
			}
			line = bytes.TrimFunc(line, isPadding)
			if len(line) == 0 {
				continue
			}
			entry, err := parseLine(line, lineNumber)
			if truncationErr != nil && entry.Note().PID == 0 {
				return truncationErr
			}
			truncationErr = nil
			switch {
			case errors.Is(err, io.ErrUnexpectedEOF):
				truncationErr = fmt.Errorf("%s:%d: %w", name, lineNumber, err)
			case err != nil:
				return fmt.Errorf("%s:%d: %w", name, lineNumber, err)
			default:
				entries = append(entries, entry)
			}
		}
		return nil
	})
	if errors.Is(err, lines.ErrTooLong) {
		err = fmt.Errorf("%s:%d: %w", name, lineNumber+1, err)
	}
	if err == nil && entries == nil {
		err = truncationErr
	}
	if err != nil {
		return nil, err
	}
	return entries, nil
}

// isPadding matches white space, the byte-order mark of a concatenated file, and what a power failure
// leaves at the end of a line: zero bytes or an incomplete character.
func isPadding(r rune) bool {
	return unicode.IsSpace(r) || r == '\ufeff' || r == 0 || r == unicode.ReplacementChar
}

// ParseHeader reports whether header, the first bytes of a file, begins a recording that [Append] can extend.
// startTime is the time of the first launch, or zero if header does not contain it.
func ParseHeader(header []byte) (startTime time.Time, isRecording bool) {
	line, _, _ := bytes.Cut(bytes.TrimLeft(header, "\ufeff \t\r\n"), []byte("\n"))
	entry, err := parseEntry(bytes.TrimRightFunc(line, isPadding), 1)
	isTruncatedEntry := errors.Is(err, io.ErrUnexpectedEOF) && bytes.HasPrefix(line, []byte(entryPrefix))
	return entry.Note().Time, err == nil || isTruncatedEntry
}

// WireOptions permits duplicate names and invalid UTF-8, which hosts and agents accept.
var WireOptions = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

var lenientOptions = json.JoinOptions(WireOptions, jsonv1.ReportErrorsWithLegacySemantics(true))

// Decode unmarshals frame, and skips each field whose JSON type does not match its type in T.
func Decode[T any](frame []byte) (value T) {
	_ = json.Unmarshal(frame, &value, lenientOptions)
	return value
}

func parseEntry(line []byte, lineNumber int) (Entry, error) {
	entry := Entry{Line: lineNumber}
	if err := json.Unmarshal(line, &entry, WireOptions); err != nil {
		return entry, fmt.Errorf("%s: %w", describeInvalidLine(line), err)
	}
	entry.Direction = Direction(strings.ToLower(strings.TrimSpace(string(entry.Direction))))
	if entry.Direction != In && entry.Direction != Out && entry.Direction != OffWire {
		return entry, fmt.Errorf(`"dir" is %.60q, not "in", "out" or "note"`, entry.Direction)
	}
	if entry.Frame == nil {
		return entry, errors.New(`"frame" is missing`)
	}
	return entry, nil
}

// describeInvalidLine returns the probable reason that line is not a JSON entry.
func describeInvalidLine(line []byte) string {
	switch {
	case bytes.IndexByte(line, 0) >= 0:
		return "the line contains zero bytes: the file is damaged, or is UTF-16 with no byte-order mark"
	case bytes.HasPrefix(line, []byte("[")):
		return `expected one entry per line, not a JSON array (convert the file with "jq -c '.[]'")`
	case string(line) == "{":
		return `expected one entry per line, not indented JSON (convert the file with "jq -c .")`
	}
	return `expected one entry per line, such as {"t_ms":1.5,"dir":"in","frame":{…}}`
}

const entryPrefix = `{"t_ms":`

// Append appends entry to text as one line. entry.Frame is not validated: it must be single-line JSON, as
// [NewLineEntry], [Note.Entry] and [Read] return.
func Append(text []byte, entry Entry) []byte {
	text = strconv.AppendFloat(append(text, entryPrefix...), entry.Millis, 'f', 1, 64)
	text = append(append(append(text, `,"dir":"`...), entry.Direction...), `","frame":`...)
	return append(append(text, entry.Frame...), "}\n"...)
}
