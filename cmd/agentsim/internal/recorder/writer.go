package recorder

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/agentsim/agentsim/internal/recording"
)

// A launchWriter appends one launch to a recording that other recorders may be appending to concurrently.
// After the first error it prints a warning to stderr and discards all entries.
type launchWriter struct {
	processNote recording.Note // identifies this launch after entries of another launch
	epoch       time.Time      // start time of the recording's first launch
	isLogin     bool           // lines that are not frames may be credentials

	mu        sync.Mutex
	file      *os.File // nil after close or an error
	err       error
	endOffset int64 // file size after this launch's last write, or 0 before the first
	buffer    []byte
}

func newLaunchWriter(path, agent string, argv []string) *launchWriter {
	now := time.Now()
	w := &launchWriter{
		processNote: recording.Note{Event: recording.Process, PID: os.Getpid(), Time: now.UTC()},
		epoch:       now,
		isLogin:     isLoginCommand(argv),
	}
	w.handleError(w.openFile(path))
	w.writeNote(recording.Note{Event: recording.Spawn, Agent: agent, PID: os.Getpid(), Argv: redactArguments(argv), Time: now.UTC()})
	return w
}

// openFile opens path, which must be empty or a recording, sets w.epoch from it, and restricts its mode to 0600.
func (w *launchWriter) openFile(path string) (err error) {
	w.file, err = os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	info, err := w.file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	if err := lockFile(w.file); err != nil { // The first write, or closing the file, releases the lock.
		return fmt.Errorf("lock %s: %w", path, err)
	}
	const maxHeaderSize = 64 << 10
	header, err := io.ReadAll(io.NewSectionReader(w.file, 0, maxHeaderSize))
	if err != nil {
		return err
	}
	startTime, isRecording := recording.ParseHeader(header)
	if len(header) > 0 && !isRecording {
		return fmt.Errorf("%s exists and is not a recording", path)
	}
	if !startTime.IsZero() {
		w.epoch = w.epoch.Add(startTime.Sub(w.epoch)) // Add preserves the monotonic clock reading.
	}
	return w.file.Chmod(0o600)
}

func (w *launchWriter) handleError(err error) {
	if err != nil {
		fmt.Fprintf(os.Stderr, "agentsim record: continuing without recording: %v\n", err)
		_ = w.file.Close()
		w.file, w.err = nil, err
	}
}

// close closes the file, and returns the error that ended the recording, if any.
func (w *launchWriter) close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file != nil {
		w.file, w.err = nil, w.file.Close()
	}
	return w.err
}

func (w *launchWriter) writeNote(note recording.Note) { w.writeEntries(note.Entry()) }

func (w *launchWriter) writeLines(direction recording.Direction, batch [][]byte) {
	entries := make([]recording.Entry, len(batch))
	for i, line := range batch {
		entries[i] = recording.NewLineEntry(direction, recording.RedactCredentials(line))
		if w.isLogin && entries[i].Direction == recording.OffWire {
			entries[i] = recording.NewLineEntry(direction, []byte(recording.Redacted))
		}
	}
	w.writeEntries(entries...)
}

func (w *launchWriter) writeEntries(entries ...recording.Entry) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		return
	}
	var err error
	if w.endOffset > 0 { // Before the first write, openFile has taken the lock.
		err = lockFile(w.file)
	}
	if err == nil {
		err = errors.Join(w.appendEntries(entries), unlockFile(w.file))
	}
	w.handleError(err)
}

// appendEntries requires the file lock: no other launch may write between the size check and the write.
func (w *launchWriter) appendEntries(entries []recording.Entry) error {
	size, err := w.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	w.buffer = w.buffer[:0]
	if size != w.endOffset && size > 0 {
		var lastByte [1]byte
		if _, err := w.file.ReadAt(lastByte[:], size-1); err != nil {
			return err
		}
		if lastByte[0] != '\n' { // A kill or a full disk truncated the last line.
			w.buffer = append(w.buffer, '\n')
		}
	}
	if size != w.endOffset && w.endOffset > 0 {
		entries = slices.Insert(entries, 0, w.processNote.Entry())
	}
	elapsedMillis := max(float64(time.Since(w.epoch))/float64(time.Millisecond), 0)
	for _, entry := range entries {
		entry.Millis = elapsedMillis
		w.buffer = recording.Append(w.buffer, entry)
	}
	n, err := w.file.Write(w.buffer)
	w.endOffset = size + int64(n)
	return err
}
