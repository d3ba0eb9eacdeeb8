package wire

import (
	"encoding/binary"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
	"uuid"

	"github.com/agentsim/agentsim/fakeclaude/internal/facts"
)

// An Encoder encodes the frames of one process. The zero value is ready to use.
type Encoder struct {
	Launch Launch
	// Version is the release whose members are encoded. The default is the constant [Version].
	Version string
	// Session is the session_id of encoded frames. Encoding an [Init] updates it.
	Session string
	Dir     string // the working directory
	PID     int

	model       string
	messageIDs  []string  // the model messages since the last result
	deltaKey    [2]string // the session id and message id of the last text delta
	deltaSuffix JSON
}

// Encode returns the JSON line for frame, without a newline.
func (e *Encoder) Encode(frame Frame) []byte { return e.Append(nil, frame) }

// Append appends the JSON line for frame to text, without a newline.
func (e *Encoder) Append(text []byte, frame Frame) []byte {
	if f, ok := frame.(Stream); ok && f.Event == TextDelta {
		return e.appendDelta(text, f)
	}
	mustEncode(json.MarshalWrite((*appender)(&text), frame.encode(e), lenientOptions))
	return text
}

// EncodeMembers returns the JSON members of frame as a mutable map, or nil for an [Unknown].
func (e *Encoder) EncodeMembers(frame Frame) map[string]any {
	members, _ := frame.encode(e).(object)
	return members
}

// An appender is an io.Writer that appends to a slice. With a bytes.Buffer, package json allocates three times a long line's size.
type appender []byte

func (a *appender) Write(data []byte) (int, error) {
	*a = append(*a, data...)
	return len(data), nil
}

// appendDelta is the fast path for text deltas. It caches everything except the text and the uuid.
func (e *Encoder) appendDelta(line []byte, f Stream) []byte {
	if streaming := [2]string{e.Session, f.ID}; streaming != e.deltaKey || e.deltaSuffix == "" {
		e.deltaKey = streaming
		e.deltaSuffix = `}},"parent_tool_use_id":null,"session_id":` + Marshal(e.Session) + `,"api_message_id":` + Marshal(f.ID) + `,"uuid":"`
	}
	line = append(line, `{"type":"stream_event","event":{"type":"content_block_delta","index":`...)
	line = append(strconv.AppendInt(line, int64(f.Index), 10), `,"delta":{"type":"text_delta","text":`...)
	if strings.Contains(f.Text, "\u2028") || strings.Contains(f.Text, "\u2029") {
		line = append(line, Marshal(f.Text)...)
	} else {
		line, _ = jsontext.AppendQuote(line, f.Text) // Invalid UTF-8 is replaced with U+FFFD.
	}
	return append(append(append(line, e.deltaSuffix...), newUUID()...), `"}`...)
}

// newUUID returns a version 4 UUID from a fast, non-cryptographic source.
func newUUID() string {
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:], rand.Uint64()&^0xf000|0x4000)
	binary.BigEndian.PutUint64(id[8:], rand.Uint64()>>2|1<<63)
	return id.String()
}

func (e *Encoder) addFrameIDs(o object) object {
	o["uuid"], o["session_id"] = newUUID(), e.Session
	return o
}

func (e *Encoder) buildSystemFrame(subtype string, o object) object {
	o["type"], o["subtype"] = "system", subtype
	return e.addWriteTime(e.addFrameIDs(o))
}

func (e *Encoder) getProfile() *facts.Profile { return facts.FindProfile(e.Version) }

func (e *Encoder) addWriteTime(o object) object {
	if e.getProfile().HasTurnMetadata {
		o["written_at"] = formatCurrentTime()
	}
	return o
}

func formatCurrentTime() string { return now().UTC().Format("2006-01-02T15:04:05.000Z") }

// addRowMembers completes a frame that is also a conversation row, whose uuid must therefore be id.
func (e *Encoder) addRowMembers(id string, o object) object {
	o["uuid"], o["session_id"], o["timestamp"] = id, e.Session, formatCurrentTime()
	return o
}

func now() time.Time { return time.Now() } //nolint:forbidigo // Only the process adapter encodes frames, never a simulated node.

func newUserFrame(content any) object {
	return object{"type": "user", "message": object{"role": "user", "content": content}, "parent_tool_use_id": nil}
}

func newTextBlock(text string) object { return object{"type": "text", "text": text} }

func buildContent(text string, raw JSON) any {
	if raw != "" {
		return raw
	}
	return []object{newTextBlock(text)}
}
