package wire

import "cmp"

// Activity is what a session is doing.
type Activity string

// The activities.
const (
	Idle           Activity = "idle"
	Running        Activity = "running"
	RequiresAction Activity = "requires_action"
)

// A Stage is how far a message has got. Cancelled after Started is not a withdrawal (REAL-9).
type Stage string

// The stages.
const (
	Queued    Stage = "queued"
	Started   Stage = "started"
	Completed Stage = "completed"
	Cancelled Stage = "cancelled"
)

// A Cause names the messages that a turn answers. It is empty for a turn that nobody sent.
type Cause struct {
	UUID    string   // the last of those that opened it
	UUIDs   []string // those, then the ones folded in
	Resumed string
}

// The frames of a turn.
type (
	// State is session_state_changed. It is sent only with [Launch.States].
	State struct{ State Activity }
	// Lifecycle is command_lifecycle.
	Lifecycle struct {
		UUID  string
		State Stage
	}
	// Init is system/init, sent once in every turn. Model and Mode are empty for the defaults.
	Init struct {
		Session, Model, Mode string
		UUIDs, Tools         []string
		Servers              []string // the MCP servers that are connected
	}
	// Status is system/status: "requesting", "compacting", or empty with a Compact result.
	Status struct {
		Status       string
		UUIDs        []string
		Compact      string // "success" or "failed"
		CompactError string
		Mode         string // the permission mode has changed
	}
	// An Echo is a message sent back, with [Launch.Replay]. It is late, and does not mean saved
	// (REAL-8). Match it by UUID: merging and slash commands change the text (REAL-7).
	Echo struct {
		UUID, Text string
		Content    JSON // as in [Message]
		Origin     JSON
	}
	// Assistant is one whole block of a reply: Text, or a call if Tool has an ID.
	Assistant struct {
		UUID, ID string
		Text     string
		Tool     ToolUse
		Aborted  bool // Text is what had been streamed when the turn was stopped
		Local    bool // it comes from a slash command or a failure, not from the model
		Status   int  // the HTTP status of a failed model call
		Command  LocalCommand
		Cause    Cause
	}
	// LocalCommand is the slash command that an [Assistant] frame is the output of.
	LocalCommand struct {
		Name, Args string
		Failed     bool
	}
	// A Marker is the user row that follows an interrupted reply or tool.
	Marker struct {
		UUID string
		Tool bool
	}
	// Retry is api_retry: a model call failed and will be made again.
	Retry struct {
		Attempt int
		Max     int
		DelayMS int
		Status  int
	}
	// Boundary is compact_boundary. Parent is the uuid of the row before it.
	Boundary struct{ UUID, Parent string }
	// Synthetic is a user row that the agent wrote: the summary of a compacted conversation, or words
	// that make the model go on.
	Synthetic struct {
		UUID, Text string
		Summary    bool
	}
	// A Notice is any other system frame, such as permission_denied. Members is an object.
	Notice struct {
		Subtype string
		Members JSON
	}
	// Reset is conversation_reset, after /clear. The next [Init] has the new session's id.
	Reset struct{ Cause Cause }
	// A Result ends a turn. Reason, and not the subtype or IsError alone, says how.
	Result struct {
		Reason     Reason
		IsError    bool
		Text       string
		Error      string // if set, the subtype is an error and there is no Text
		StopReason string
		Steps      int    // num_turns
		Index      int    // counts from 0 in each process
		Status     int    // the HTTP status of a failed model call
		Command    string // the slash command that ran, without its slash
		Origin     JSON   // of the message, or of the task's notification, that began the turn
		Denials    []ToolUse
		Cause      Cause
	}
)

// Reason is terminal_reason. It is empty for a turn that did not call the model.
type Reason string

// The reasons.
const (
	Finished         Reason = "completed"
	AbortedStreaming Reason = "aborted_streaming"
	AbortedTools     Reason = "aborted_tools"
	APIError         Reason = "api_error"
	MaxTurns         Reason = "max_turns"
	HookStopped      Reason = "hook_stopped"
	StopPrevented    Reason = "stop_hook_prevented"
)

const (
	replyMarker = "[Request interrupted by user]"
	toolMarker  = "[Request interrupted by user for tool use]"
	localModel  = "<synthetic>"
)

func (c Cause) members() object {
	return object{}.with("user_message_uuid", c.UUID).withList("user_message_uuids", c.UUIDs).with("resume_reason", c.Resumed)
}

func (f State) encode(e *Encoder) any {
	return e.system("session_state_changed", object{"state": f.State}.with("sdk_host_only", e.Launch.States == SDKStates))
}

func (f Lifecycle) encode(e *Encoder) any {
	return e.stamp(object{"type": "command_lifecycle", "command_uuid": f.UUID, "state": f.State})
}

func (f Init) encode(e *Encoder) any {
	e.Session, e.model = f.Session, f.Model
	return e.system("init", e.setup(f).withList("user_message_uuids", f.UUIDs))
}

func (f Status) encode(e *Encoder) any {
	return e.system("status", object{"status": orNull(f.Status)}.withList("user_message_uuids", f.UUIDs).
		with("compact_result", f.Compact).with("compact_error", f.CompactError).with("permissionMode", f.Mode))
}

func (f Echo) encode(e *Encoder) any {
	return e.row(f.UUID, user(content(f.Text, f.Content))).with("isReplay", true).with("origin", f.Origin)
}

func (f Assistant) encode(e *Encoder) any {
	block := replyBlock(f.Text)
	if f.Tool.ID != "" {
		block = toolBlock(f.Tool, f.Tool.Input())
	}
	message := e.message(f.ID, []object{block})
	o := object{"type": "assistant", "message": message, "parent_tool_use_id": nil}.with("aborted", f.Aborted)
	if f.Local {
		message.and(object{"model": localModel, "stop_reason": "end_turn"})
	}
	if f.Command.Name != "" {
		stream := "local-command-stdout>"
		if f.Command.Failed {
			stream, o["local_command_outcome"] = "local-command-stderr>", object{"kind": "failed"}
		}
		o["local_command_source"] = "<" + stream + f.Text + "</" + stream
		o["local_command_run"] = object{"command": f.Command.Name, "args": f.Command.Args}
	}
	if f.Status != 0 {
		kind, apiType := errorKind(f.Status)
		message.and(object{"stop_reason": "stop_sequence", "stop_sequence": ""})
		o.and(object{"error": kind, "is_api_error_message": true, "api_error_status": f.Status, "api_error_type": apiType})
	}
	return e.row(f.UUID, o.and(f.Cause.members()))
}

func (f Marker) encode(e *Encoder) any {
	text := replyMarker
	if f.Tool {
		text = toolMarker
	}
	return e.row(f.UUID, user(content(text, "")))
}

func (f Retry) encode(e *Encoder) any {
	kind, _ := errorKind(f.Status)
	if f.Status == 529 {
		kind = "overloaded"
	}
	return e.system("api_retry", object{
		"attempt": f.Attempt, "max_retries": f.Max, "retry_delay_ms": f.DelayMS, "error_status": f.Status, "error": kind,
	})
}

func (f Boundary) encode(e *Encoder) any {
	return e.system("compact_boundary", object{
		"compact_metadata": object{"trigger": "manual", "pre_tokens": 15, "post_tokens": 10, "duration_ms": 0},
	}).with("uuid", f.UUID).with("logical_parent_uuid", f.Parent)
}

func (f Synthetic) encode(e *Encoder) any {
	if f.Summary {
		return e.row(f.UUID, user(f.Text)).and(object{"isReplay": false, "isSynthetic": true})
	}
	return e.row(f.UUID, user(content(f.Text, ""))).with("isSynthetic", true)
}

func (f Notice) encode(e *Encoder) any { return e.system(f.Subtype, members(f.Members)) }

func (f Reset) encode(e *Encoder) any {
	o := e.row(newUUID(), object{"type": "conversation_reset", "trigger": "clear"})
	return o.with("new_conversation_id", o["uuid"]).and(f.Cause.members())
}

func (f Result) encode(e *Encoder) any {
	denials := make([]object, len(f.Denials))
	for i, tool := range f.Denials {
		denials[i] = object{"tool_name": tool.Name, "tool_use_id": tool.ID, "tool_input": tool.Input()}
	}
	o := e.accounts().and(f.Cause.members()).and(object{
		"type": "result", "is_error": f.IsError, "stop_reason": orNull(f.StopReason),
		"num_turns": f.Steps, "result_index": f.Index, "permission_denials": denials,
	}).with("terminal_reason", string(f.Reason)).with("local_command", f.Command).with("origin", f.Origin)
	if f.Error != "" {
		o["subtype"] = "error_during_execution"
		if f.Reason == MaxTurns {
			o["subtype"] = "error_max_turns"
		}
		return e.stamp(o.and(object{"errors": []string{f.Error}}))
	}
	if f.Reason != "" {
		o["api_error_status"] = orNull(f.Status)
	}
	if f.Reason != "" && !f.IsError {
		o.and(object{
			"ttft_ms": 0, "ttft_stream_ms": 0, "time_to_request_ms": 0, "first_content_frame_ms": 0,
			"request_sent_wall_ms": now().UnixMilli(), "first_request_input_tokens": 10, "first_request_cache_read_input_tokens": 0,
		})
	}
	if f.Status != 0 {
		_, o["api_error_type"] = errorKind(f.Status)
	}
	return e.stamp(o.and(object{"subtype": "success", "result": f.Text}))
}

// errorKind returns Claude Code's and the model API's names for an HTTP status.
func errorKind(status int) (kind, apiType string) {
	if status >= 500 {
		return "server_error", "api_error"
	}
	kinds := map[int]string{401: "authentication_failed", 403: "authentication_failed", 404: "model_not_found", 429: "rate_limit"}
	return cmp.Or(kinds[status], "unknown"), "invalid_request_error"
}
