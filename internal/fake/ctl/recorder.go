package ctl

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake/redact"
	"github.com/agentsim/agentsim/internal/recording"
)

// retainedRecordCount is the number of most recent processes whose records are retained.
const retainedRecordCount = 1000

// A Recorder writes the record of one process, with credentials redacted.
type Recorder struct {
	Process int // the process number

	linePrefix []byte // the members that are the same in every line
	header     []byte // the members of the last line that precede its frame
	lastEntry  Entry
	file       *os.File
	buffer     []byte
}

// NewRecorder allocates a process number in dir and creates the record file.
func NewRecorder(dir Dir, agentName string) (*Recorder, error) {
	if _, err := dir.createPrivateDir("records"); err != nil {
		return nil, wrapDirError(err)
	}
	process, err := incrementCounter(dir.joinPath("records", "count"))
	if err != nil {
		return nil, err
	}
	_ = os.Remove(dir.recordPath(process - retainedRecordCount)) // The file usually does not exist.
	file, err := os.OpenFile(dir.recordPath(process), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	linePrefix := fmt.Appendf(nil, `{"process":%d,"agent":%q,"micros":`, process, agentName)
	return &Recorder{Process: process, linePrefix: linePrefix, file: file}, err
}

// AddStart buffers the [Started] entry for the command line args.
func (r *Recorder) AddStart(args []string) {
	r.Add(&Entry{Name: Started, Text: shellquote.Join(redact.Args(args)...)})
}

// Add buffers entry. It does not re-encode entry.Frame, which would halve the throughput of a stream.
func (r *Recorder) Add(entry *Entry) {
	isSameBatch := entry.Name == r.lastEntry.Name && entry.Turn == r.lastEntry.Turn && entry.Hidden == r.lastEntry.Hidden
	if len(r.buffer) == 0 || !isSameBatch {
		r.startBatch(entry)
	}
	frame, text, event := redactEntry(entry)
	b := r.buffer
	b = append(b, r.header...)
	if frame != nil {
		b = append(append(b, `,"frame":`...), frame...)
	}
	if text != "" {
		b, _ = jsontext.AppendQuote(append(b, `,"text":`...), text)
	}
	if event != nil {
		encoded, _ := json.Marshal(event, recording.WireOptions) // An Event holds only strings, so encoding cannot fail.
		b = append(append(b, `,"event":`...), encoded...)
	}
	b = append(b, "}\n"...)
	r.buffer = b
}

// redactEntry returns the frame, text and event of entry without credentials.
func redactEntry(entry *Entry) (frame []byte, text string, event *agent.Event) {
	frame, text, event = entry.Frame, entry.Text, entry.Event
	isReplyText := strings.HasPrefix(entry.Name, "out:") && strings.HasSuffix(entry.Name, "delta")
	switch {
	case frame != nil && !isReplyText:
		frame = redact.JSON(frame)
	case entry.Name == "in:text":
		text = string(redact.JSON([]byte(text)))
	case event != nil && event.Kind == agent.Ignored: // Text may be a raw input line.
		event = new(*event)
		event.Text = string(redact.JSON([]byte(event.Text)))
	}
	return frame, text, event
}

// startBatch formats the header for entry. Consecutive entries with the same header share one timestamp.
func (r *Recorder) startBatch(entry *Entry) {
	b := strconv.AppendInt(append(r.header[:0], r.linePrefix...), time.Now().UnixMicro(), 10)
	b, _ = jsontext.AppendQuote(append(b, `,"name":`...), entry.Name) // AppendQuote replaces invalid UTF-8.
	b = strconv.AppendInt(append(b, `,"turn":`...), int64(entry.Turn), 10)
	if entry.Hidden {
		b = append(b, `,"hidden":true`...)
	}
	r.header, r.lastEntry = b, *entry
}

// Flush writes the buffered entries, and reports whether there were any.
func (r *Recorder) Flush() (bool, error) {
	if len(r.buffer) == 0 {
		return false, nil
	}
	_, err := r.file.Write(r.buffer)
	r.buffer = r.buffer[:0]
	return true, err
}

// Buffered returns the number of bytes that have not been flushed.
func (r *Recorder) Buffered() int { return len(r.buffer) }

// Close closes the file without flushing.
func (r *Recorder) Close() error { return r.file.Close() }
