package importer

import (
	"cmp"
	"strings"
	"time"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/recording"
)

// A rolloutRow is a line of $CODEX_HOME/sessions/…/rollout-….jsonl.
type rolloutRow struct {
	Timestamp time.Time      `json:"timestamp"`
	Type      string         `json:"type"`
	Payload   rolloutPayload `json:"payload"`
}

type rolloutPayload struct {
	Type string `json:"type"`

	// Fields of session_meta and turn_context.
	ID             string `json:"id"`
	ApprovalPolicy any    `json:"approval_policy"`
	SandboxPolicy  struct {
		Type string `json:"type"`
	} `json:"sandbox_policy"`

	// Fields of event_msg. Older versions write user_message and agent_message instead of item_completed.
	Item        codexObject `json:"item"`
	Message     string      `json:"message"`
	Images      []any       `json:"images"`
	LocalImages []any       `json:"local_images"`
	Error       any         `json:"error"`
	Reason      string      `json:"reason"`

	// Fields of response_item.
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	CallID    string `json:"call_id"`
	Output    any    `json:"output"`
}

type rolloutArguments struct {
	Command     string     `json:"cmd"`
	Permissions string     `json:"sandbox_permissions"`
	Questions   []question `json:"questions"`
}

// maxQueueDelay is the longest time from the end of a turn to the start of one that was already requested.
const maxQueueDelay = time.Second

// A rolloutReader reads a Codex rollout file. Codex writes a message when it records the message, and writes
// no approval request, so both the time of a send and each approval are inferred.
type rolloutReader struct {
	*launchReader
	threadID string
	// isTurnStarting is true from task_started to the turn's first item, which shows what requested the turn.
	isTurnStarting        bool
	mayOverlap            bool       // the starting turn followed the previous turn within maxQueueDelay
	turnEndTime           *time.Time // nil unless the previous turn has ended
	hasTurnRows           bool       // the file has task_started rows, which early versions do not write
	hasFailed             bool       // the open turn has an error row
	hasCompacted          bool       // a compaction preceded the first item of the starting turn
	canPrompt, isReadOnly bool
}

func (r *recordingReader) readRollout(entries []recording.Entry) error {
	r.agent = codex
	reader := &rolloutReader{launchReader: &launchReader{recordingReader: r}, canPrompt: true}
	for _, entry := range entries {
		reader.line = entry.Line
		reader.readRow(new(recording.Decode[rolloutRow](entry.Frame)))
	}
	c := reader.getChat(reader.threadID)
	if reader.isTurnStarting {
		reader.addUnrecordedMessage(c)
	}
	reader.endImplicitTurn(c)
	return nil
}

func (r *rolloutReader) readRow(row *rolloutRow) {
	switch payload := &row.Payload; row.Type {
	case "session_meta": // A fork repeats its parent's session_meta, which its own precedes.
		r.threadID = cmp.Or(r.threadID, payload.ID)
	case "turn_context":
		r.canPrompt, r.isReadOnly = payload.ApprovalPolicy != "never", payload.SandboxPolicy.Type == "read-only"
	case "event_msg":
		r.handleEvent(r.getChat(r.threadID), payload, row.Timestamp)
	case "response_item":
		r.handleResponseItem(r.getChat(r.threadID), payload)
	case "compacted":
		r.handleCompaction(r.getChat(r.threadID))
	}
}

func (r *rolloutReader) handleEvent(c *chat, payload *rolloutPayload, timestamp time.Time) {
	switch cmp.Or(payload.Item.Type, payload.Type) {
	case "task_started", "turn_started":
		if r.isTurnStarting {
			r.addUnrecordedMessage(c)
		}
		r.endImplicitTurn(c)
		r.inferExit(c)
		r.isTurnStarting, r.hasTurnRows, r.hasFailed, r.hasCompacted = true, true, false, false
		r.mayOverlap = r.turnEndTime != nil && timestamp.Sub(*r.turnEndTime) < maxQueueDelay
		r.turnEndTime = nil
	case "UserMessage":
		text, isTextOnly := extractText(payload.Item.Content)
		c.recordMessage(r.addMessage(c, &message{text: text}, isTextOnly))
	case "user_message":
		r.endImplicitTurn(c)
		c.recordMessage(r.addMessage(c, &message{text: payload.Message}, len(payload.Images)+len(payload.LocalImages) == 0))
	case "AgentMessage", "agent_message":
		r.openUnsolicitedTurn(c)
		c.addStep(agent.Say)
	case "error":
		r.hasFailed = true
	case "task_complete", "turn_complete":
		r.endTurn(c, payload.Error != nil || r.hasFailed)
		r.turnEndTime = &timestamp
	case "turn_aborted":
		r.abortTurn(c, payload.Reason)
		r.turnEndTime = &timestamp
	case "thread_rolled_back":
		c.emitEvent(event{kind: eventRewind})
	}
}

// addMessage adds m, which starts the turn or else steers it.
func (r *rolloutReader) addMessage(c *chat, m *message, isTextOnly bool) *message {
	if c.turn != nil {
		r.inferUnordered(r.line, inferredSteer)
	} else if r.mayOverlap {
		r.inferUnordered(r.line, inferredOverlap)
	}
	if r.isTurnStarting && r.hasCompacted && !m.isCompaction {
		c.addCompaction()
	}
	r.isTurnStarting, m.acknowledged = false, true
	return r.claimChat(c).addMessage(m, isTextOnly)
}

// addUnrecordedMessage adds the message that requested a turn which has no item.
func (r *rolloutReader) addUnrecordedMessage(c *chat) {
	r.inferences.add(r.line, "a message started this turn, and is not in the log")
	r.mayOverlap = false
	r.addMessage(c, &message{}, true)
	c.openTurn()
}

func (r *rolloutReader) openUnsolicitedTurn(c *chat) {
	if r.isTurnStarting {
		r.isTurnStarting = false
		r.claimChat(c).openTurn()
	}
}

// handleCompaction defers a compaction before the turn's first item, since only a later message shows that it was automatic.
func (r *rolloutReader) handleCompaction(c *chat) {
	if r.isTurnStarting {
		r.hasCompacted = true
	} else {
		c.addCompaction()
	}
}

func (r *rolloutReader) endTurn(c *chat, hasFailed bool) {
	if r.isTurnStarting && r.hasCompacted {
		c.recordMessage(r.addMessage(c, &message{isCompaction: true}, true))
	}
	r.openUnsolicitedTurn(c)
	if m := c.getCurrentMessage(); m != nil && !m.hasOutput && !m.isCompaction && !hasFailed { // Older versions write no error.
		r.inferences.add(r.line, "this turn failed, since it has no reply")
		hasFailed = true
	}
	c.endTurn(false, hasFailed)
}

func (r *rolloutReader) abortTurn(c *chat, reason string) {
	if r.isTurnStarting {
		r.addUnrecordedMessage(c)
	}
	if reason != "interrupted" {
		c.omissions.add(r.line, "this turn was aborted as %s, and in the scenario it finishes", sanitizeName(reason))
		c.endTurn(false, false)
		return
	}
	r.inferStop(c)
	c.discardPending(func(*message) bool { return true })
}

// endImplicitTurn ends the open turn of a file that has no turn rows, if the model has replied.
func (r *rolloutReader) endImplicitTurn(c *chat) {
	if m := c.getCurrentMessage(); !r.hasTurnRows && m != nil && m.hasOutput {
		c.endTurn(false, false)
	}
}

// handleResponseItem reads reasoning and tool calls from the model's history. Its messages are ignored, since
// they include text that Codex wrote with the role "user".
func (r *rolloutReader) handleResponseItem(c *chat, item *rolloutPayload) {
	switch item.Type {
	case "reasoning":
		r.openUnsolicitedTurn(c)
		c.addStep(agent.Think)
	case "function_call", "custom_tool_call":
		r.openUnsolicitedTurn(c)
		r.handleToolCall(c, item)
	case "function_call_output", "custom_tool_call_output":
		output, _ := item.Output.(string)
		if strings.HasSuffix(output, "aborted by user") || strings.HasPrefix(output, "aborted") {
			return // The turn_aborted row follows.
		}
		// The output of a command that ran has a header, and may quote any text.
		isDeclined := strings.Contains(output, "rejected by user") && !strings.Contains(output, "Output:\n")
		if isDeclined {
			c.addPrompt(item.CallID, item.CallID, &prompt{})
		}
		r.inferAnswer(c, item.CallID, isDeclined)
		c.finishTool(item.CallID)
	}
}

func (r *rolloutReader) handleToolCall(c *chat, call *rolloutPayload) {
	arguments := recording.Decode[rolloutArguments]([]byte(call.Arguments))
	c.startTool(call.CallID, classifyTool(call.Name))
	switch {
	case len(arguments.Questions) > 0 && call.Name == "request_user_input":
		c.addPrompt(call.CallID, call.CallID, &prompt{text: arguments.Questions[0].Question, isQuestion: true})
	case !r.canPrompt:
	case arguments.Permissions == "require_escalated", call.Name == "apply_patch" && r.isReadOnly:
		r.inferences.add(r.line, "this tool call needed approval under the turn's sandbox policy")
		c.addPrompt(call.CallID, call.CallID, &prompt{text: arguments.Command})
	}
}
