package faketest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake/ctl"
)

// An Entry is a line of the fake's record.
type Entry struct {
	// Name identifies the entry, from the general to the specific: "in:turn/start",
	// "out:turn/completed:interrupted", "event:recorded", "fault:exit-mid-turn", [Held].
	Name    string
	Process int  // the process number, from 1
	Turn    int  // as in [When]
	Hidden  bool // part of a turn that the user does not see, such as title generation
	// Frame is the JSON of a frame.
	Frame []byte
	// Text is the text of an event's message or reply, a line that is not JSON, the name of the frame
	// that is [Held], the command line that was [Started], or the status that it [Exited] with.
	Text string
	// ID is the id that the host gave an event's message, or that of its prompt or task.
	ID string
}

// The names of entries that are neither frames nor events.
const (
	Held    = "held" // a hold has taken effect
	Started = "process:start"
	Exited  = "process:exit"
)

func convertEntry(e ctl.Entry) Entry {
	entry := Entry{Name: e.Name, Process: e.Process, Turn: e.Turn, Hidden: e.Hidden, Frame: e.Frame, Text: e.Text}
	if e.Event != nil {
		entry.Text, entry.ID = e.Event.Text, e.Event.ID
	}
	return entry
}

// A Point selects an entry of the record. Zero fields set no condition, and hidden entries never match.
type Point struct {
	// Name is the start of the entry's name, up to a colon, with or without its first part:
	// "turn/started", "in:user", "event:turn-ended". "|" separates alternatives.
	Name    string
	Text    string // must be in the frame or event
	Nth     int    // skips the first Nth-1 matches
	Turn    int
	Process int
}

// Wait returns the entry that matches point, immediately if the record already has it.
func (f *Fake) Wait(point Point) Entry {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), f.Timeout)
	defer cancel()
	entry, err := f.controller.Wait(ctx, ctl.Point{Name: point.Name, Text: point.Text, Nth: point.Nth, Turn: point.Turn, Process: point.Process})
	if err != nil {
		err = errors.Join(err, f.program.ValidateWaitPoint(cmp.Or(point.Name, "in")))
		const maxEntryCount = 30
		record, names := f.Record(), ""
		for _, entry := range record[max(len(record)-maxEntryCount, 0):] {
			names += "\n\t" + strings.TrimSpace(fmt.Sprintf("%s %.80s", entry.Name, entry.Text))
		}
		f.failOnError(fmt.Errorf("waiting for %+v: %w; the record ends with:%s", point, err, names))
	}
	return convertEntry(entry)
}

// Record returns the frames and events of every launch so far.
func (f *Fake) Record() []Entry {
	f.t.Helper()
	record, err := f.controller.Record()
	f.failOnError(err)
	entries := make([]Entry, len(record))
	for i, entry := range record {
		entries[i] = convertEntry(entry)
	}
	return entries
}

// Recorded returns the texts of the messages that entered the conversation, excluding hidden turns.
func (f *Fake) Recorded() []string {
	f.t.Helper()
	var texts []string
	for _, entry := range f.Record() {
		if entry.Name == "event:"+string(agent.Recorded) && !entry.Hidden {
			texts = append(texts, entry.Text)
		}
	}
	return texts
}
