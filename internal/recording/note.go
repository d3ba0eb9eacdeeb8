package recording

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"time"
)

// A Note is an event that is not a frame. Event may have values other than the constants of this package.
type Note struct {
	Event string `json:"event"`
	// Argv is the optional command line of a [Spawn], including the program.
	Argv []string `json:"argv,omitzero"`
	// Agent is optional in a [Spawn]. Time and PID, also optional, identify the launch of a [Spawn] or [Process].
	Agent string    `json:"agent,omitzero"`
	Time  time.Time `json:"time,omitzero"`
	PID   int       `json:"pid,omitzero"`
	// Code is the exit code of an [Exit], or minus the signal that terminated the process.
	Code   *int   `json:"code,omitzero"`
	Signal string `json:"signal,omitzero"` // of a [Kill], such as "SIGTERM"
	Text   string `json:"text,omitzero"`
	// Name and Value are the variable that an [Env] sets for later processes. A nil Value unsets it.
	Name  string  `json:"name,omitzero"`
	Value *string `json:"value,omitzero"`
	// Process is "first" when a [Kill] is for the older of two live processes.
	Process string `json:"process,omitzero"`
	// Rest contains all other fields.
	Rest map[string]any `json:",embed"`
}

// The events of a [Note].
const (
	Spawn         = "spawn"
	Process       = "process" // the following entries belong to an earlier launch that is still running
	Env           = "env"
	Kill          = "kill"
	Exit          = "exit"
	StdinClosed   = "stdin_closed"
	StdoutClosed  = "stdout_closed" // by the agent, usually on exit
	StdinText     = "stdin_text"    // an input line that is not a frame
	StdoutText    = "stdout_text"   // an output line that is not a frame, with its newline
	LineTooLong   = "line_too_long"
	Stderr        = "stderr"
	ModelReleased = "model_released" // the open model streams of "hold:" prompts were closed
)

var eventAliases = map[string]string{
	"argv": Spawn, "stdin closed": StdinClosed, "raw line sent": StdinText, "model released": ModelReleased,
}

// noteOptions accepts an integer in floating-point notation, such as 1.0, which some JSON tools write.
var noteOptions = json.JoinOptions(WireOptions, json.WithUnmarshalers(json.UnmarshalFunc(func(data []byte, integer *int) error {
	var number float64
	if err := json.Unmarshal(data, &number); err != nil {
		return err
	}
	*integer = int(number)
	if float64(*integer) != number {
		return fmt.Errorf("%v is not an integer", number)
	}
	return nil
})))

// Note decodes e as a note with the canonical event name. It returns the zero Note if e is a frame or is malformed.
func (e Entry) Note() Note {
	var note Note
	if e.Direction != OffWire || json.Unmarshal(e.Frame, &note, noteOptions) != nil {
		return Note{}
	}
	if canonicalEvent, ok := eventAliases[note.Event]; ok {
		note.Event = canonicalEvent
	}
	if line, ok := note.Rest["line"].(string); ok && note.Event == StdinText {
		note.Text = line
	}
	return note
}

// Entry returns n as an entry with no timestamp.
func (n Note) Entry() Entry {
	frame, _ := json.Marshal(n, WireOptions, json.Deterministic(true)) // Rest contains only JSON values.
	return Entry{Direction: OffWire, Frame: frame}
}

// NewLineEntry returns an entry with no timestamp for line: a frame if line is a JSON object,
// and otherwise a [StdinText] or [StdoutText] note.
func NewLineEntry(dir Direction, line []byte) Entry {
	switch frame := jsontext.Value(line); {
	case frame.Kind() == '{' && frame.IsValid(WireOptions):
		return Entry{Direction: dir, Frame: bytes.TrimSpace(line)}
	case dir == In:
		return Note{Event: StdinText, Text: string(line)}.Entry()
	default:
		return Note{Event: StdoutText, Text: string(line) + "\n"}.Entry()
	}
}
