package ctl

import (
	"bufio"
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/agentsim/agentsim/internal/recording"
)

// A connectionState is the state of a controller's connection to one process.
type connectionState int

const (
	notConnected connectionState = iota // the process may or may not be running
	connected
	closedByPeer // the process has exited
)

// A recordReader merges the record files of a directory in timestamp order. It holds one entry per file in memory.
type recordReader struct {
	dir     Dir
	cursors map[int]*cursor // by process number
}

// A cursor is the read position in the record of one process.
type cursor struct {
	offset    int64 // the end of the last entry consumed
	lastEntry Entry // the last entry consumed, without its payload

	// These fields are valid during one call of readEntries.
	file       *os.File
	lines      *bufio.Reader
	hasExited  bool
	nextEntry  Entry
	nextLength int
}

func newRecordReader(dir Dir) *recordReader {
	return &recordReader{dir: dir, cursors: map[int]*cursor{}}
}

// listUnfinished returns the numbers of the processes whose exit entries have not been read.
func (r *recordReader) listUnfinished() []int {
	var processes []int
	count := readCounter(r.dir.joinPath("records", "count"))
	for process := max(count-retainedRecordCount, 0) + 1; process <= count; process++ {
		if c := r.cursors[process]; c == nil || c.lastEntry.Name != Exited {
			processes = append(processes, process)
		}
	}
	return processes
}

// readEntries passes the unread entries of processes to yield, until yield returns false. It adds an
// exit entry for each process that was killed.
func (r *recordReader) readEntries(processes map[int]connectionState, yield func(Entry) bool) error {
	var queue []*cursor // sorted so that the earliest nextEntry is last
	enqueue := func(c *cursor) error {
		hasNext, err := c.readNextEntry()
		if hasNext {
			index, _ := slices.BinarySearchFunc(queue, c, func(a, b *cursor) int {
				return cmp.Or(cmp.Compare(b.nextEntry.Micros, a.nextEntry.Micros), cmp.Compare(b.nextEntry.Process, a.nextEntry.Process))
			})
			queue = slices.Insert(queue, index, c)
		}
		return err
	}
	for process, state := range processes {
		c, err := r.openCursor(process, state)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		defer c.closeFile()
		if err := enqueue(c); err != nil {
			return err
		}
	}
	for len(queue) > 0 {
		c := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		if !yield(c.consumeEntry()) {
			return nil
		}
		if err := enqueue(c); err != nil {
			return err
		}
	}
	return nil
}

// openCursor opens the record of process, limited to its current size so that a fast writer cannot starve the others.
func (r *recordReader) openCursor(process int, state connectionState) (*cursor, error) {
	file, err := os.Open(r.dir.recordPath(process))
	if err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	// A process listens before it writes its record, so a nonempty record without a listener is final.
	hasExited := size > 0 && (state == closedByPeer || state == notConnected && !r.dir.isListening(process))
	if hasExited {
		size, err = file.Seek(0, io.SeekEnd) // The process may have written more before it exited.
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	c := cmp.Or(r.cursors[process], &cursor{})
	r.cursors[process] = c
	c.file, c.hasExited = file, hasExited
	c.lines = bufio.NewReader(io.NewSectionReader(file, c.offset, max(size-c.offset, 0)))
	return c, nil
}

func (c *cursor) closeFile() {
	_ = c.file.Close() // The file is read-only.
	c.file, c.lines, c.nextEntry = nil, nil, Entry{}
}

// readNextEntry sets c.nextEntry, and reports false at the end of the record.
func (c *cursor) readNextEntry() (bool, error) {
	line, err := c.lines.ReadBytes('\n')
	if errors.Is(err, io.EOF) { // An unterminated line is still being written, or was truncated by a kill.
		c.nextEntry, c.nextLength = c.lastEntry, 0
		c.nextEntry.Name = Exited
		return c.hasExited && c.offset > 0 && c.lastEntry.Name != Exited, nil
	}
	c.nextEntry, c.nextLength = Entry{}, len(line)
	if err == nil {
		err = json.Unmarshal(line, &c.nextEntry, recording.WireOptions)
	}
	if err != nil {
		return false, fmt.Errorf("%s: %w", c.file.Name(), err)
	}
	// The wall clock may step backwards, but the entries of one process must stay in order.
	c.nextEntry.Micros = max(c.nextEntry.Micros, c.lastEntry.Micros)
	return true, nil
}

func (c *cursor) consumeEntry() Entry {
	entry := c.nextEntry
	c.offset += int64(c.nextLength)
	c.lastEntry = Entry{Process: entry.Process, Agent: entry.Agent, Micros: entry.Micros, Turn: entry.Turn, Name: entry.Name}
	return entry
}

// ReadRecord passes each entry in d to yield in timestamp order, until yield returns false.
func (d Dir) ReadRecord(yield func(Entry) bool) error {
	reader, processes := newRecordReader(d), map[int]connectionState{}
	for _, process := range reader.listUnfinished() {
		processes[process] = notConnected
	}
	return reader.readEntries(processes, yield)
}
