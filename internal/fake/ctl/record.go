package ctl

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"strings"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/recording"
)

// An Entry is one line of a fake's record.
type Entry struct {
	Process int    `json:"process"` // numbered from 1 in each [Dir]
	Agent   string `json:"agent"`
	Micros  int64  `json:"micros"` // since the Unix epoch
	// Name is one of these:
	//
	//	in:…, out:…        a frame, named as in docs/fakes.md
	//	event:KIND:DETAIL  an internal event of the agent
	//	fault:NAME         a fault was injected
	//	held               a hold took effect; Text names the blocked frame, if any
	//	process:start      Text is the command line
	//	process:eof, process:signal:SIGNAL, process:stderr-drained
	//	process:exit       Text is the status, or minus the signal; empty if killed from outside
	Name   string         `json:"name"`
	Turn   int            `json:"turn,omitzero"` // as in [When.Turn]
	Hidden bool           `json:"hidden,omitzero"`
	Frame  jsontext.Value `json:"frame,omitzero"`
	Text   string         `json:"text,omitzero"` // or a line that is not a JSON object
	Event  *agent.Event   `json:"event,omitzero"`
}

// The names of entries that are neither frames nor events.
const (
	Held    = "held"
	Started = "process:start"
	Exited  = "process:exit"
)

// A Point selects an entry of the record. Hidden turns never match.
type Point struct {
	// Name is the start of the entry's name, up to a colon, with or without its first part:
	// "turn/started", "in:user", "event:turn-ended". "|" separates alternatives.
	Name    string
	Text    string // must be in the frame or event
	Nth     int    // skips the first Nth-1 matches
	Turn    int
	Process int
	Agent   string
}

// ParsePoint reads a name, followed by any of text=, nth= and turn=.
func ParsePoint(args []string) (Point, error) {
	var w When
	for _, arg := range args[1:] {
		if err := w.setField(arg); err != nil {
			return Point{}, err
		}
	}
	if w != (When{Text: w.Text, Nth: w.Nth, Turn: w.Turn}) {
		return Point{}, errors.New("a point takes only text=, nth= and turn=")
	}
	return Point{Name: args[0], Text: w.Text, Nth: w.Nth, Turn: w.Turn}, nil
}

// Matches reports whether e matches p, ignoring p.Nth.
func (p Point) Matches(e *Entry) bool {
	return !e.Hidden && (p.Turn == 0 || p.Turn == e.Turn) && (p.Process == 0 || p.Process == e.Process) &&
		(p.Agent == "" || p.Agent == e.Agent) &&
		(p.Name == "" || recording.Matches(p.Name, e.Name)) && (p.Text == "" || e.containsText(p.Text))
}

func (e *Entry) containsText(text string) bool {
	if e.Event != nil {
		return strings.Contains(e.Event.Text, text) || e.Event.ID == text
	}
	quoted, _ := jsontext.AppendQuote(nil, text)
	return strings.Contains(e.Text, text) ||
		bytes.Contains(e.Frame, []byte(text)) || bytes.Contains(e.Frame, quoted[1:len(quoted)-1])
}

// TruncateLine returns the first 1 MiB of a line that is not a frame. Quoting can make such a line six times longer.
func TruncateLine(line []byte) string { return string(line[:min(len(line), 1<<20)]) }
