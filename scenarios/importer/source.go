package importer

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/recording"
)

// A fileFormat is a kind of file that can be imported.
type fileFormat struct {
	description string
	// isAgentLog is true if the file contains only what the agent wrote, so the host's actions are inferred.
	isAgentLog  bool
	readEntries func(*recordingReader, []recording.Entry) error
}

var (
	unknownFormat    = &fileFormat{}
	recordingFormat  = &fileFormat{description: "a recording", readEntries: (*recordingReader).readRecording}
	rolloutFormat    = &fileFormat{description: "a Codex rollout file", isAgentLog: true, readEntries: (*recordingReader).readRollout}
	transcriptFormat = &fileFormat{description: "a Claude Code transcript", isAgentLog: true, readEntries: (*recordingReader).readTranscript}
	streamFormat     = &fileFormat{description: "Claude Code's stream-json output", isAgentLog: true, readEntries: (*recordingReader).readStream}
)

const supportedFormats = `import reads a Codex rollout file, a Claude Code transcript, Claude Code's stream-json output, ` +
	`or the file that "agentsim record" writes`

// readSource detects the format of input and returns its entries. A line of an agent log is an entry
// with the direction [recording.Out].
func readSource(name string, input io.Reader) (*fileFormat, []recording.Entry, error) {
	var prefix bytes.Buffer
	format, err := detectFormat(name, io.TeeReader(input, &prefix))
	if err != nil {
		return nil, nil, err
	}
	input = io.MultiReader(&prefix, input)
	if format.isAgentLog {
		entries, err := recording.ReadEntries(name, input, parseLogLine)
		return format, entries, err
	}
	entries, err := recording.Read(name, input)
	if err == nil && entries == nil {
		err = fmt.Errorf("%s: the file is empty", name)
	}
	if err != nil && format == unknownFormat {
		err = fmt.Errorf("%w; %s", err, supportedFormats)
	}
	return recordingFormat, entries, err
}

// parseLogLine accepts a line of text, such as a warning that 2>&1 redirected into the file, as a note.
func parseLogLine(line []byte, lineNumber int) (recording.Entry, error) {
	entry := recording.NewLineEntry(recording.Out, line)
	entry.Line = lineNumber
	if entry.Direction == recording.OffWire && line[0] == '{' {
		return entry, fmt.Errorf("expected one JSON object per line: %w", json.Unmarshal(line, new(jsontext.Value), recording.WireOptions))
	}
	return entry, nil
}

// A lineHeader contains the fields that distinguish the formats.
type lineHeader struct {
	Direction    jsontext.Value `json:"dir"`
	Frame        jsontext.Value `json:"frame"`
	Type         string         `json:"type"`
	Payload      jsontext.Value `json:"payload"`
	TranscriptID string         `json:"sessionId"`
	StreamID     jsontext.Value `json:"session_id"`
	Method       string         `json:"method"`
}

var (
	rolloutRowTypes  = []string{"session_meta", "event_msg", "response_item", "turn_context"}
	streamFrameTypes = []string{"system", "user", "assistant", "stream_event", "command_lifecycle", "result"}
)

// identifyFormat returns unknownFormat if h does not determine the format.
func (h lineHeader) identifyFormat() (*fileFormat, error) {
	switch {
	case h.Direction != nil || h.Frame != nil:
		return recordingFormat, nil
	case h.Payload != nil && slices.Contains(rolloutRowTypes, h.Type):
		return rolloutFormat, nil
	case h.TranscriptID != "" && h.Type != "":
		return transcriptFormat, nil
	case h.StreamID != nil && slices.Contains(streamFrameTypes, h.Type):
		return streamFormat, nil
	case h.Type == "thread.started":
		return nil, errors.New(`the output of "codex exec --json" contains no messages: import the thread's rollout file from ~/.codex/sessions`)
	case strings.Contains(h.Method, "/"):
		return nil, errors.New("the file contains JSON-RPC frames with no direction; " + supportedFormats)
	}
	return unknownFormat, nil
}

// detectFormat reads input up to the first line that determines its format. Metadata rows may precede that line.
// It returns unknownFormat if no line is a JSON object, in which case [recording.Read] names the cause, such as indented JSON.
func detectFormat(name string, input io.Reader) (*fileFormat, error) {
	format := unknownFormat
	errDetected := errors.New("format detected")
	hasJSONObject := false
	_, err := recording.ReadEntries(name, input, func(line []byte, _ int) (_ recording.Entry, err error) {
		hasJSONObject = hasJSONObject || line[0] == '{' && jsontext.Value(line).IsValid(recording.WireOptions)
		if format, err = recording.Decode[lineHeader](line).identifyFormat(); err == nil && format != unknownFormat {
			err = errDetected
		}
		return recording.Entry{}, err
	})
	switch {
	case format != nil && format != unknownFormat:
		return format, nil
	case err != nil:
		return nil, err
	case hasJSONObject:
		return nil, fmt.Errorf("%s: unknown kind of JSON lines; %s", name, supportedFormats)
	}
	return unknownFormat, nil
}
