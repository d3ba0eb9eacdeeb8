package importer

import (
	"encoding/json/v2"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/recording"
)

// A streamReader infers the host's frames from Claude Code's stream-json output, and inserts them to form the
// launches of a recording.
type streamReader struct {
	*recordingReader
	index, line int                      // of the current entry
	inputs      map[int][]*inferredInput // by the index of the entry that they precede
	steers      map[int][]*inferredInput // like inputs, which they precede, since a steer joins the turn at an answer's result

	sessionID         string
	messages          map[string]*inferredInput // by uuid
	startedIDs        map[string]bool           // uuids whose lifecycle has reached "started"
	hasStartedMessage bool                      // a lifecycle frame has announced the message of the open or next turn
	promptsByTool     map[string]string         // request ID by tool use ID
	pendingPrompts    map[string]bool           // by request ID
	turn              *streamTurn
	isStopped         bool   // an interrupt has been inferred for the open or next turn
	queuedID          string // of the last queued frame since the last result
	queuedIndex       int    // of that frame
	turnCount         int
	// steerIndex follows the last model output or prompt, and is where a message that joins the turn is inserted.
	steerIndex int
	// stopIndex follows the last frame that an interrupt cannot have caused.
	stopIndex int
}

type streamTurn struct {
	message  *inferredInput // nil if a lifecycle frame announced the message
	isEchoed bool
}

// An inferredInput is a frame that the host must have written.
type inferredInput struct {
	line        int // of the frame that implies the input
	frame       jsonObject
	inference   string
	isUnordered bool
	isOutput    bool // the frame is the agent's, and this output format omits it
}

type jsonObject = map[string]any

func (r *recordingReader) readStream(entries []recording.Entry) error {
	r.agent = claude
	for len(entries) > 0 {
		reader := &streamReader{
			recordingReader: r, inputs: map[int][]*inferredInput{}, steers: map[int][]*inferredInput{},
			messages: map[string]*inferredInput{}, startedIDs: map[string]bool{},
			promptsByTool: map[string]string{}, pendingPrompts: map[string]bool{},
		}
		entryCount := reader.inferInputs(entries)
		r.readLaunch(reader.buildLaunch(entries[:entryCount]))
		entries = entries[entryCount:]
	}
	return nil
}

// inferInputs reads the entries of the first launch, and returns their count.
func (r *streamReader) inferInputs(entries []recording.Entry) (entryCount int) {
	for index, entry := range entries {
		f := recording.Decode[claudeFrame](entry.Frame)
		r.index, r.line = index, entry.Line
		if f.Type == "system" && f.Subtype == "init" || f.Type == "command_lifecycle" {
			if r.sessionID != "" && f.SessionID != "" && f.SessionID != r.sessionID {
				return index
			}
			r.sessionID = f.SessionID
		}
		if f.Subtype == "init" && r.turn != nil {
			if r.queuedIndex >= r.steerIndex && r.startedIDs[r.queuedID] { // The lifecycle frames of the new process precede its init.
				index = r.queuedIndex
			}
			r.inferUnordered(entries[index].Line, inferredExit)
			return index
		}
		r.readFrame(&f)
	}
	return len(entries)
}

func (r *streamReader) buildLaunch(entries []recording.Entry) *launch {
	l := &launch{}
	for index, entry := range entries {
		for _, input := range slices.Concat(r.steers[index], r.inputs[index]) {
			if input.frame == nil {
				continue
			}
			if input.isUnordered {
				r.inferUnordered(input.line, input.inference)
			} else if input.inference != "" {
				r.inferences.add(input.line, "%s", input.inference)
			}
			frame, _ := json.Marshal(input.frame, recording.WireOptions) // A jsonObject contains only JSON values.
			direction := recording.In
			if input.isOutput {
				direction = recording.Out
			}
			l.entries = append(l.entries, recording.Entry{Direction: direction, Frame: frame, Line: input.line})
		}
		l.entries = append(l.entries, entry)
	}
	return l
}

func (r *streamReader) insertInput(index int, input *inferredInput) *inferredInput {
	input.line = r.line
	r.inputs[index] = append(r.inputs[index], input)
	return input
}

func (r *streamReader) readFrame(f *claudeFrame) {
	isMainConversation := f.ParentToolUseID == ""
	switch {
	case f.Type == "command_lifecycle":
		r.handleLifecycle(f)
	case f.Type == "control_request" && f.Request.Subtype == "can_use_tool":
		r.promptsByTool[f.Request.ToolUseID], r.pendingPrompts[f.RequestID] = f.RequestID, true
		r.steerIndex, r.stopIndex = r.index+1, r.index+1
	case f.Type == "control_cancel_request":
		delete(r.pendingPrompts, f.RequestID)
	case f.Type == "control_response" && f.Response.Response.StillQueued != nil:
		r.inferStop(f.Response.RequestID)
	case f.Type == "control_response" && f.Response.Response.Behavior != "": // The echo of an answer.
		r.inferAnswer(f.Response.RequestID, f.Response.Response.Behavior != "allow")
	case f.Type == "user" && f.Message.Content.hasBlock("tool_result"):
		r.handleToolResult(f)
	case !isMainConversation:
	case f.Subtype == "init":
		r.openTurn(f)
	case f.Aborted, f.Type == "user" && f.Message.Content.isInterruptMarker():
		r.inferStop("")
	case f.Type == "assistant", f.Event.Type == "content_block_delta":
		r.openTurn(f)
		r.steerIndex, r.stopIndex = r.index+1, r.index+1
	case f.IsReplay:
		r.handleEcho(f)
		r.stopIndex = r.index + 1
	case f.Compaction.Trigger == "manual" && r.turn != nil && r.turn.message != nil:
		r.turn.message.frame = newUserFrame("", "/compact")
	case f.Type == "result":
		r.handleResult(f)
	}
}

func newUserFrame(id, text string) jsonObject {
	return jsonObject{"type": "user", "uuid": id, "message": jsonObject{"content": text}}
}

func (r *streamReader) openTurn(f *claudeFrame) {
	if r.turn != nil {
		return
	}
	r.turn, r.steerIndex, r.stopIndex = &streamTurn{}, r.index+1, r.index+1
	if !r.hasStartedMessage {
		input := &inferredInput{frame: newUserFrame("", ""), inference: "a message started this turn"}
		if r.turnCount > 0 {
			input.inference, input.isUnordered = inferredOverlap, true
		}
		r.turn.message = r.insertInput(r.index, input)
	}
	if f.Subtype != "init" {
		r.insertInput(r.index, &inferredInput{frame: jsonObject{"type": "system", "subtype": "init"}, isOutput: true})
	}
	r.turnCount++
}

// handleLifecycle handles a command_lifecycle frame. The state "queued" gives the time of a send.
func (r *streamReader) handleLifecycle(f *claudeFrame) {
	switch id := f.CommandUUID; {
	case r.messages[id] == nil && (f.State == "queued" || f.State == "started"):
		r.messages[id] = r.insertInput(r.index, &inferredInput{frame: newUserFrame(id, "")})
		r.queuedID, r.queuedIndex, r.isStopped = id, r.index, r.isStopped && r.turn != nil
	case f.State == "cancelled" && !r.startedIDs[id] && !r.isStopped:
		request := jsonObject{"subtype": "cancel_async_message", "message_uuid": id}
		r.insertInput(r.index, &inferredInput{frame: jsonObject{"type": "control_request", "request": request}, inference: inferredWithdrawal})
	}
	if f.State == "queued" || f.State == "started" {
		r.stopIndex = r.index + 1
	}
	if f.State == "started" {
		r.startedIDs[f.CommandUUID], r.hasStartedMessage = true, true
	}
}

// handleEcho takes a message's text from its echo. A second echo in a turn is a message that joined the turn.
func (r *streamReader) handleEcho(f *claudeFrame) {
	text, _ := f.Message.Content.extractText()
	if strings.Contains(text, "<command-name>/compact<") {
		text = "/compact"
	}
	switch {
	case r.messages[f.UUID] != nil:
		r.messages[f.UUID].frame = newUserFrame(f.UUID, text)
	case r.turn == nil, isTaskNotification(text), isCommandOutput(text):
	case r.turn.message != nil && !r.turn.isEchoed:
		r.turn.message.frame, r.turn.isEchoed = newUserFrame("", text), true
	default:
		r.messages[f.UUID] = &inferredInput{line: r.line, frame: newUserFrame(f.UUID, text), inference: inferredSteer, isUnordered: true}
		r.steers[r.steerIndex] = append(r.steers[r.steerIndex], r.messages[f.UUID])
	}
}

func (r *streamReader) handleToolResult(f *claudeFrame) {
	var permission permissionDecision
	if len(f.ToolResultMeta) > 0 {
		permission = f.ToolResultMeta[0].Permission
	}
	for _, block := range f.Message.Content {
		// A rejection with no decision is the effect of an interrupt. Older versions write no decision at all.
		if permission.Decision != "" || !f.Message.Content.isRejection() {
			r.inferAnswer(r.promptsByTool[block.ToolUseID], permission.Decision == "reject" || permission.Decision == "" && block.IsError)
		}
	}
	if !f.Message.Content.isRejection() {
		r.stopIndex = r.index + 1
	}
}

// inferAnswer inserts the answer to the prompt requestID, if it is pending.
func (r *streamReader) inferAnswer(requestID string, isDeclined bool) {
	if !r.pendingPrompts[requestID] {
		return
	}
	delete(r.pendingPrompts, requestID)
	behavior, inference := "allow", inferredAllow
	if isDeclined {
		behavior, inference = "deny", inferredDecline
	}
	response := jsonObject{"request_id": requestID, "response": jsonObject{"behavior": behavior}}
	r.insertInput(r.index, &inferredInput{frame: jsonObject{"type": "control_response", "response": response}, inference: inference})
	r.stopIndex = r.index
}

// inferStop inserts an interrupt, once per turn. requestID is that of its receipt, or empty if there is none.
func (r *streamReader) inferStop(requestID string) {
	if r.isStopped || r.turn == nil && r.queuedID == "" {
		return
	}
	r.isStopped = true
	frame := jsonObject{"type": "control_request", "request_id": requestID, "request": jsonObject{"subtype": "interrupt"}}
	r.insertInput(r.stopIndex, &inferredInput{frame: frame, inference: inferredStop, isUnordered: true})
	if requestID == "" {
		receipt := jsonObject{"type": "control_response", "response": jsonObject{"subtype": "success"}}
		r.insertInput(r.stopIndex, &inferredInput{frame: receipt, isOutput: true})
	}
	for index := r.stopIndex; index < r.index; index++ {
		for _, input := range r.inputs[index] {
			if input.inference == inferredWithdrawal {
				input.frame = nil // The interrupt cancelled the message.
			}
		}
	}
}

func (r *streamReader) handleResult(f *claudeFrame) {
	r.openTurn(f)
	if strings.HasPrefix(f.Reason, "aborted") {
		r.inferStop("")
	}
	if f.Origin.Kind == "task-notification" && r.turn.message != nil {
		r.turn.message.frame = nil // The agent started this turn.
	}
	r.turn, r.hasStartedMessage, r.isStopped, r.queuedID = nil, false, false, ""
	clear(r.pendingPrompts)
}
