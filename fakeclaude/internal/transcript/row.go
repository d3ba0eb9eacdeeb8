package transcript

import (
	"bufio"
	"cmp"
	"encoding/json/v2"
	"errors"
	"time"
	"uuid"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/recording"
)

// A Row is a line of a transcript: a frame, or an operation on the queue.
type Row struct {
	Session string
	Frame   wire.Frame
	Meta    bool // hidden from the user
	Folded  bool // a message that was folded into a running turn

	Operation Operation
	Text      string // the text of the message that Operation applies to
}

// An Operation is a change to the queue.
type Operation string

// The queue operations.
const (
	Enqueue Operation = "enqueue"
	Dequeue Operation = "dequeue"
	Remove  Operation = "remove"
	Absorb  Operation = "absorbed_mid_turn"
)

// writeRow writes r with sorted keys. The signature is therefore first, and survives a truncated write.
func (t *Writer) writeRow(text *bufio.Writer, r Row) error {
	members := map[string]any{"agentsim": true, "sessionId": r.Session, "timestamp": formatCurrentTime()}
	if r.Frame == nil {
		addOperationMembers(members, r)
	} else {
		t.addFrameMembers(members, r)
	}
	return errors.Join(json.MarshalWrite(text, members, recording.WireOptions, json.Deterministic(true)), text.WriteByte('\n'))
}

func addOperationMembers(m map[string]any, r Row) {
	m["type"], m["operation"] = "queue-operation", r.Operation
	if r.Operation == Absorb {
		m["operation"], m["reason"] = Remove, Absorb
	}
	if r.Text != "" {
		m["content"] = r.Text
	}
}

func (t *Writer) addFrameMembers(m map[string]any, r Row) {
	frame := t.Encoder.EncodeMembers(r.Frame)
	id, _ := frame["uuid"].(string)
	id = cmp.Or(id, uuid.New().String())
	if message := frame["message"]; message != nil && !r.Folded {
		m["message"] = message
	}
	m["type"], m["isSidechain"], m["userType"], m["cwd"], m["version"] = frame["type"], false, "external", t.Encoder.Dir, t.Encoder.Version
	m["parentUuid"] = nil
	if t.lastRowUUID != "" {
		m["parentUuid"] = t.lastRowUUID
	}
	switch f := r.Frame.(type) {
	case wire.Boundary:
		m["subtype"], m["content"], m["isMeta"] = "compact_boundary", "Conversation compacted", false
		m["logicalParentUuid"], m["parentUuid"] = m["parentUuid"], nil
	case wire.Synthetic:
		if f.Summary {
			m["isCompactSummary"], m["isVisibleInTranscriptOnly"] = true, true
		}
	case wire.Assistant:
		m["isApiErrorMessage"] = f.Status != 0
	case wire.ToolResult:
		m["toolUseResult"] = f.Detail
	case wire.Echo:
		if r.Folded {
			m["type"], m["attachment"] = "attachment", map[string]any{"type": "queued_command", "prompt": f.Text, "source_uuid": id}
			id = uuid.New().String()
		}
	}
	if r.Meta {
		m["isMeta"] = true
	}
	m["uuid"], t.lastRowUUID = id, id
}

func formatCurrentTime() string {
	return time.Now().UTC().Format("2006-01-02T15:04:05.000Z") //nolint:forbidigo // Only the process adapter writes transcripts, never a simulated node.
}
