package wire

import (
	"cmp"
	"slices"
)

// A Stream is one stream_event frame. These frames are sent only with [Launch.Partial].
type Stream struct {
	Event StreamEvent
	ID    string  // the id of the model's message
	Index int     // the index of the block; for an Abandoned message, of the first abandoned block
	Text  string  // the text of a delta, or the stop reason of a MessageDelta
	Tool  ToolUse // the ID and Name, in the BlockStart of a call
	Cause Cause   // set in a MessageStart
	// IsThinking marks the BlockStart of a thinking block.
	IsThinking bool
	// Abandoned marks the MessageStop that the agent synthesizes for an aborted or disconnected reply.
	Abandoned bool
}

// StreamEvent is the type of a [Stream] event.
type StreamEvent string

// The stream events, in the order sent.
const (
	MessageStart   StreamEvent = "message_start"
	BlockStart     StreamEvent = "content_block_start"
	TextDelta      StreamEvent = "text_delta"
	InputDelta     StreamEvent = "input_json_delta"
	ThinkingDelta  StreamEvent = "thinking_delta"
	SignatureDelta StreamEvent = "signature_delta"
	BlockStop      StreamEvent = "content_block_stop"
	MessageDelta   StreamEvent = "message_delta"
	MessageStop    StreamEvent = "message_stop"
)

const blockDelta = "content_block_delta"

var deltaTextKeys = map[StreamEvent]string{TextDelta: "text", InputDelta: "partial_json", ThinkingDelta: "thinking", SignatureDelta: "signature"}

func (f Stream) encode(e *Encoder) any {
	event := object{"type": f.Event}
	o := object{"type": "stream_event", "parent_tool_use_id": nil, "api_message_id": f.ID}
	switch f.Event {
	case MessageStart:
		e.addMessageID(f.ID)
		event["message"] = e.buildAssistantMessage(f.ID, emptyArray)
		o.mergeMembers(object{"ttft_ms": 0, "thinking_display": "updates", "owed_rows": emptyArray})
	case BlockStart:
		event["index"], event["content_block"] = f.Index, newReplyBlock("")
		if f.Tool.ID != "" {
			event["content_block"] = newToolBlock(f.Tool, "{}")
		} else if f.IsThinking {
			event["content_block"] = object{"type": "thinking", "thinking": "", "signature": ""}
		}
	case InputDelta, ThinkingDelta, SignatureDelta:
		event = object{"type": blockDelta, "index": f.Index, "delta": object{"type": f.Event, deltaTextKeys[f.Event]: f.Text}}
	case BlockStop:
		event["index"] = f.Index
	case MessageDelta:
		event["delta"] = object{"stop_reason": convertZeroToNull(f.Text), "stop_sequence": nil, "stop_details": nil, "container": nil}
		event["usage"], event["context_management"] = tokenUsage, nil
	case TextDelta, MessageStop: // Encoder.appendDelta encodes TextDelta.
	}
	o["event"] = event
	if f.Abandoned {
		o["abandoned_blocks"] = object{"api_message_id": f.ID, "from_block_index": f.Index}
	}
	return e.addFrameIDs(o.mergeMembers(f.Cause.buildMembers()))
}

func (e *Encoder) addMessageID(id string) {
	if !slices.Contains(e.messageIDs, id) {
		e.messageIDs = append(e.messageIDs, id)
	}
}

func (e *Encoder) buildAssistantMessage(id string, content any) object {
	return object{
		"id": id, "type": "message", "role": "assistant", "model": cmp.Or(e.model, e.getProfile().Model),
		"content": content, "stop_reason": nil, "usage": tokenUsage,
		"stop_sequence": nil, "stop_details": nil, "container": nil, "diagnostics": nil, "context_management": nil,
	}
}

func newReplyBlock(text string) object {
	return newTextBlock(text).mergeMembers(object{"citations": nil})
}

func newToolBlock(tool ToolUse, input JSON) object {
	return object{"type": "tool_use", "id": tool.ID, "name": tool.Name, "input": input}
}
