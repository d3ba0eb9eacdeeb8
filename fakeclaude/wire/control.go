package wire

import (
	"path"
	"strings"

	"github.com/tidwall/gjson"
)

// The frames that a host sends.
type (
	// A Message is a prompt or a slash command. No [Lifecycle] frames are sent for an empty UUID.
	Message struct {
		UUID     string
		Text     string // the text blocks, joined by newlines
		Content  JSON   // the raw content, unless it is a single text block
		Priority Priority
		NoQuery  bool // shouldQuery:false: add the message to the conversation without a reply
		Origin   JSON // the sender; repeated in the echo and the result
	}
	// Initialize is answered by [Initialized]. It is optional, and may be repeated.
	Initialize struct {
		ID      string
		Options JSON // an object of any other members, such as hooks
	}
	// Interrupt stops the running turn, and is answered by a [Receipt].
	Interrupt struct {
		ID           string
		CancelQueued bool // also cancel the queued messages
	}
	// Withdraw is cancel_async_message, answered by [Withdrawn].
	Withdraw struct{ ID, UUID string }
	// StopTask ends a background task, and is answered by [Success].
	StopTask struct{ ID, TaskID string }
	// A Request is any other control request, such as the agent's own hook_callback. Params holds its
	// members besides the subtype.
	Request struct {
		ID, Subtype string
		Params      JSON
	}
	// An Answer is the response to a [Prompt]. With [Launch.Replay] the agent echoes it.
	Answer struct {
		ID        string
		Behavior  string // Allow or Deny
		Message   string // the reason for a denial; required with Deny
		Interrupt bool   // with Deny, also stop the turn
		Input     JSON   // for a question, see [ToolUse.BuildAnswerInput]
		Rest      JSON   // an object of any other members
	}
)

// Priority determines when a [Message] that arrives during a turn runs. The empty value means Next.
type Priority string

// The message priorities.
const (
	Now   Priority = "now"   // ends the running turn
	Next  Priority = "next"  // is folded into the running turn at a tool result, or runs after that turn
	Later Priority = "later" // runs in a separate turn
)

// The values of [Answer.Behavior].
const (
	Allow = "allow"
	Deny  = "deny"
)

// The agent's control frames. A host may also answer a [Prompt] with a [Failure].
type (
	// Initialized answers [Initialize].
	Initialized struct {
		ID      string
		State   Activity
		Mode    string // the permission mode, if it is not the default
		Pending []Prompt
		Applied []string // the confirmed options, such as "hooks", sorted
		// NotApplied lists the options that the response reports as having no effect, sorted.
		NotApplied []string
		TaskCount  int // the number of background tasks
	}
	// A Receipt answers [Interrupt]. It does not prove that a turn was stopped (REAL-9).
	Receipt struct {
		ID          string
		StillQueued []string
		Cancelled   []string
		Swept       bool // cancel_queued was applied, so Cancelled is encoded even when empty
	}
	// Withdrawn answers [Withdraw]. UUID is set if the message was removed from the queue.
	Withdrawn struct{ ID, UUID string }
	// Success answers any other request.
	Success struct {
		ID   string
		Body JSON
	}
	// Failure is the error response to a request.
	Failure struct{ ID, Error, Code string }
	// A Prompt is can_use_tool: a permission prompt, or a question if the tool is [AskUser].
	Prompt struct {
		ID     string
		Tool   ToolUse
		Path   string // the file that the command would change, if it can be determined
		Reason string // the reason given by a hook that requested the prompt
		// AgentID is set if a sub-agent made the call. It is the id of that sub-agent's task.
		AgentID string
	}
	// PromptCancelled is control_cancel_request, which cancels a pending prompt or hook callback.
	PromptCancelled struct{ ID string }
)

// Unknown is a frame, in either direction, of a type that this package does not model.
type Unknown struct{ Line JSON }

// rawIDPrefix marks a request id that is not a JSON string, such as a number. The raw JSON follows the
// prefix, because Claude Code returns any id unchanged.
const rawIDPrefix = "\x00"

func (f fields) decodeRequestID() string {
	id := f["request_id"]
	if id.Exists() && (id.Type != gjson.String || strings.HasPrefix(id.Str, rawIDPrefix)) {
		return rawIDPrefix + id.Raw
	}
	return id.Str
}

func encodeRequestID(id string) any {
	if raw, ok := strings.CutPrefix(id, rawIDPrefix); ok {
		return JSON(raw)
	}
	return id
}

func newControlRequest(id, subtype string, members object) object {
	members["subtype"] = subtype
	return object{"type": "control_request", "request_id": encodeRequestID(id), "request": members}
}

func newControlResponse(subtype, id string, members object) object {
	return object{"type": "control_response", "response": members.withMember("subtype", subtype).withMember("request_id", encodeRequestID(id))}
}

func newSuccessResponse(id string, body any) object {
	return newControlResponse("success", id, object{"response": body})
}

func (f Message) encode(*Encoder) any {
	o := newUserFrame(buildContent(f.Text, f.Content)).withMember("uuid", f.UUID).withMember("priority", string(f.Priority)).withMember("origin", f.Origin)
	o["session_id"] = ""
	if f.NoQuery {
		o["shouldQuery"] = false
	}
	return o
}

func (f Initialize) encode(*Encoder) any {
	return newControlRequest(f.ID, "initialize", parseMembers(f.Options))
}

func (f Interrupt) encode(*Encoder) any {
	return newControlRequest(f.ID, "interrupt", object{}.withMember("cancel_queued", f.CancelQueued))
}

func (f Withdraw) encode(*Encoder) any {
	return newControlRequest(f.ID, "cancel_async_message", object{"message_uuid": f.UUID})
}

func (f StopTask) encode(*Encoder) any {
	return newControlRequest(f.ID, "stop_task", object{"task_id": f.TaskID})
}

func (f Request) encode(*Encoder) any {
	return newControlRequest(f.ID, f.Subtype, parseMembers(f.Params)).withMember("flush", f.Subtype == "mcp_message")
}

func (f Answer) encode(*Encoder) any {
	return newSuccessResponse(f.ID, f.buildBody().mergeMembers(parseMembers(f.Rest)))
}

func (f Answer) buildBody() object {
	return object{"behavior": f.Behavior}.withMember("message", f.Message).withMember("interrupt", f.Interrupt).withMember("updatedInput", f.Input)
}

func (f Initialized) encode(e *Encoder) any {
	pending := make([]any, len(f.Pending))
	for i, prompt := range f.Pending {
		pending[i] = prompt.encode(e)
	}
	return newControlResponse("success", f.ID, object{
		"response":                     e.buildInitializeResponse(f),
		"pending_permission_requests":  pending,
		"pending_user_dialog_requests": emptyArray,
	})
}

func (f Receipt) encode(*Encoder) any {
	body := object{"still_queued": f.StillQueued}
	if f.Swept {
		body["cancelled"] = f.Cancelled
	}
	return newSuccessResponse(f.ID, body)
}

func (f Withdrawn) encode(*Encoder) any {
	return newSuccessResponse(f.ID, object{"cancelled": f.UUID != ""}.withMember("message_uuid", f.UUID))
}

func (f Success) encode(*Encoder) any {
	return newControlResponse("success", f.ID, object{}.withMember("response", f.Body))
}

func (f Failure) encode(*Encoder) any {
	return newControlResponse("error", f.ID, object{"error": f.Error}.withMember("error_code", f.Code))
}

func (f Prompt) encode(*Encoder) any {
	tool := f.Tool
	o := object{"tool_name": tool.Name, "display_name": tool.Name, "input": tool.Input(), "tool_use_id": tool.ID}
	o.withMember("agent_id", f.AgentID)
	suggestRule := func(destination, ruleContent string) {
		rule := object{"toolName": tool.Name}.withMember("ruleContent", ruleContent)
		o["permission_suggestions"] = []object{{"type": "addRules", "behavior": Allow, "destination": destination, "rules": []object{rule}}}
	}
	switch tool.Name {
	case AskUser:
		o["requires_user_interaction"] = true
	case Write:
		o["description"] = path.Base(tool.Text)
		o["permission_suggestions"] = []object{{"type": "setMode", "mode": "acceptEdits", "destination": "session"}}
	case Read:
		o["description"] = "~/" + path.Base(tool.Text)
		o["decision_reason"], o["decision_reason_type"] = "Path is outside allowed working directories", "workingDir"
		suggestRule("session", "/"+path.Dir(tool.Text)+"/**")
	case MCPEcho:
		o["display_name"], o["mcp_server"], o["server_policy_ask_only"] = "Echo", object{"name": MCPServer, "source": "sdk"}, true
		suggestRule("localSettings", "")
	default:
		o.withMember("description", tool.Text).withMember("blocked_path", f.Path)
		suggestRule("localSettings", tool.Text)
	}
	if f.Reason != "" {
		o["decision_reason"], o["decision_reason_type"] = f.Reason, "hook"
	}
	return newControlRequest(f.ID, "can_use_tool", o)
}

func (f PromptCancelled) encode(*Encoder) any {
	return object{"type": "control_cancel_request", "request_id": encodeRequestID(f.ID)}
}

func (f Unknown) encode(*Encoder) any { return f.Line }
