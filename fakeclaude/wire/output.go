package wire

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentsim/agentsim/fakeclaude/internal/facts"
)

// DecodeOutput decodes a line written by the agent. A frame of an unmodelled type decodes to [Unknown].
func DecodeOutput(line []byte) (Frame, error) {
	if value := jsontext.Value(line); value.Kind() != '{' || !value.IsValid(lenientOptions) {
		return nil, errors.New("not a stream-json frame: the line is not a JSON object")
	}
	rawFrame := gjson.ParseBytes(line)
	f := parseFields(rawFrame)
	frame := decodeFrame(f, JSON(rawFrame.Raw))
	if f.getString("parent_tool_use_id") != "" {
		return decodeSubagent(f, frame), nil
	}
	return frame, nil
}

func decodeFrame(f fields, rawFrame JSON) Frame {
	switch f.getString("type") {
	case "control_response":
		return decodeResponse(f.getObject("response"))
	case "control_request":
		if f.getObject("request").getString("subtype") == "can_use_tool" {
			return decodePrompt(f)
		}
		return decodeRequest(f)
	case "control_cancel_request":
		return PromptCancelled{f.decodeRequestID()}
	case "command_lifecycle":
		return Lifecycle{UUID: f.getString("command_uuid"), State: Stage(f.getString("state")), PrecedesIdle: f.getBool("idle")}
	case "system":
		return decodeSystem(f)
	case "user":
		return decodeUser(f, rawFrame)
	case "assistant":
		return decodeAssistant(f)
	case "stream_event":
		return decodeStream(f)
	case "conversation_reset":
		return Reset{f.decodeCause()}
	case "result":
		return decodeResult(f)
	}
	return Unknown{rawFrame}
}

func (f fields) decodeCause() Cause {
	return Cause{UUID: f.getString("user_message_uuid"), UUIDs: f.getStrings("user_message_uuids"), Resumed: f.getString("resume_reason")}
}

// decodeToolUse decodes a tool call from the members idKey, nameKey and inputKey.
func (f fields) decodeToolUse(idKey, nameKey, inputKey string) ToolUse {
	arguments := f.getObject(inputKey)
	return ToolUse{
		ID: f.getString(idKey), Name: f.getString(nameKey), Background: arguments.getBool("run_in_background"),
		Text: cmp.Or(arguments.getString("command"), arguments.getFirstObject("questions").getString("question"),
			arguments.getString("file_path"), arguments.getString("subject"), arguments.getString("prompt"), arguments.getString("text")),
	}
}

func (f fields) decodeTask() Task {
	return Task{ID: f.getString("task_id"), Description: f.getString("description"), IsAgent: f.getString("task_type") == agentTaskType, ParentID: f.getString("parent_task_id")}
}

// omitDefault returns setting, or "" if setting equals defaultValue.
func omitDefault(defaultValue, setting string) string {
	if setting == defaultValue {
		return ""
	}
	return setting
}

func decodeResponse(f fields) Frame {
	id, body := f.decodeRequestID(), f.getObject("response")
	switch {
	case body.hasMember("session_state"):
		frame := Initialized{ID: id, State: Activity(body.getString("session_state")), Mode: omitDefault(facts.Mode, body.getString("current_permission_mode"))}
		for _, prompt := range f.getObjects("pending_permission_requests") {
			frame.Pending = append(frame.Pending, decodePrompt(prompt))
		}
		for name := range body {
			if option, ok := strings.CutSuffix(name, appliedSuffix); ok && body.getBool(name) {
				frame.Applied = append(frame.Applied, option)
			} else if ok {
				frame.NotApplied = append(frame.NotApplied, option)
			}
		}
		frame.TaskCount = body.getObject("work_in_flight").getInt("background_tasks")
		slices.Sort(frame.NotApplied)
		slices.Sort(frame.Applied)
		return frame
	case body.hasMember("still_queued"):
		return Receipt{ID: id, StillQueued: body.getStrings("still_queued"), Cancelled: body.getStrings("cancelled"), Swept: body.hasMember("cancelled")}
	case body.hasMember("cancelled"):
		return Withdrawn{ID: id, UUID: body.getString("message_uuid")}
	}
	return decodeAnswer(f)
}

func decodePrompt(f fields) Prompt {
	request := f.getObject("request")
	prompt := Prompt{
		ID: f.decodeRequestID(), Tool: request.decodeToolUse("tool_use_id", "tool_name", "input"),
		Path: request.getString("blocked_path"), AgentID: request.getString("agent_id"),
	}
	if request.getString("decision_reason_type") == "hook" {
		prompt.Reason = request.getString("decision_reason")
	}
	return prompt
}

func decodeSystem(f fields) Frame {
	switch f.getString("subtype") {
	case "session_state_changed":
		return State{Activity(f.getString("state"))}
	case "init":
		defaultModel := facts.FindProfile(f.getString("claude_code_version")).Model
		frame := Init{
			Session: f.getString("session_id"), Model: omitDefault(defaultModel, f.getString("model")), Mode: omitDefault(facts.Mode, f.getString("permissionMode")),
			UUIDs: f.decodeCause().UUIDs, Tools: f.getStrings("tools"),
		}
		for _, server := range f.getObjects("mcp_servers") {
			frame.Servers = append(frame.Servers, server.getString("name"))
		}
		return frame
	case "status":
		return Status{
			Status: f.getString("status"), UUIDs: f.decodeCause().UUIDs, Mode: f.getString("permissionMode"),
			Compact: f.getString("compact_result"), CompactError: f.getString("compact_error"),
		}
	case "api_retry":
		return Retry{Attempt: f.getInt("attempt"), Max: f.getInt("max_retries"), DelayMS: f.getInt("retry_delay_ms"), Status: f.getInt("error_status")}
	case "compact_boundary":
		return Boundary{UUID: f.getString("uuid"), Parent: f.getString("logical_parent_uuid"), IsAutomatic: f.getObject("compact_metadata").getString("trigger") == "auto"}
	case "background_tasks_changed":
		return Tasks{mapArray(f["tasks"], func(task gjson.Result) Task { return parseFields(task).decodeTask() })}
	case "task_started":
		return TaskStarted{
			Task: f.decodeTask(), ToolUseID: f.getString("tool_use_id"), Background: f.getBool("is_backgrounded"),
			Rest: f.marshalSystemMembers("task_id", "run_id", "task_type", "subagent_type", "description", "tool_use_id", "is_backgrounded", "parent_task_id"),
		}
	case "task_updated":
		return TaskUpdated{ID: f.getString("task_id"), Status: f.getObject("patch").getString("status"), Error: f.getObject("patch").getString("error")}
	case "task_notification":
		return TaskEnded{
			ID: f.getString("task_id"), ToolUseID: f.getString("tool_use_id"), Status: f.getString("status"),
			Summary: f.getString("summary"), OutputFile: f.getString("output_file"),
			Rest: f.marshalSystemMembers("task_id", "run_id", "tool_use_id", "status", "summary", "output_file"),
		}
	}
	return Notice{Subtype: f.getString("subtype"), Members: f.marshalSystemMembers()}
}

// marshalSystemMembers returns f as JSON, without excludedNames and the members of every system frame.
func (f fields) marshalSystemMembers(excludedNames ...string) JSON {
	return f.marshalWithout(append(excludedNames, "type", "subtype", "uuid", "session_id", "written_at")...)
}

func decodeUser(f fields, rawFrame JSON) Frame {
	id, message := f.getString("uuid"), f.getObject("message")
	text, raw := message.decodeContent()
	switch block := message.getFirstObject("content"); {
	case f.getBool("isReplay"):
		return Echo{UUID: id, Text: text, Content: raw, Origin: f.getRaw("origin")}
	case f.getBool("isSynthetic"):
		return Synthetic{UUID: id, Text: text, Summary: raw != ""}
	case block.getString("type") == "tool_result":
		text, _ = block.decodeContent()
		meta := f.getFirstObject("tool_result_meta")
		decision := meta.getObject("permission_decision")
		return ToolResult{
			UUID: id, ToolUseID: block.getString("tool_use_id"), Text: text, IsError: block.getBool("is_error"), Detail: f.getRaw("tool_use_result"),
			IsBlockList: block["content"].IsArray(),
			Meta: ToolMeta{
				NotRun: meta.getString("non_execution_kind"), Decision: decision.getString("decision"),
				Source: decision.getString("source"), Reason: decision.getString("reason_type"),
				Rest: meta.marshalWithout("id", "non_execution_kind", "permission_decision"),
			},
		}
	case text == replyMarker, text == toolMarker:
		return Marker{UUID: id, Tool: text == toolMarker}
	}
	return Unknown{rawFrame}
}

func decodeAssistant(f fields) Frame {
	message, run := f.getObject("message"), f.getObject("local_command_run")
	block := message.getFirstObject("content")
	if block.getString("type") == "thinking" {
		return Thinking{UUID: f.getString("uuid"), ID: message.getString("id"), Text: block.getString("thinking"), Cause: f.decodeCause()}
	}
	return Assistant{
		UUID: f.getString("uuid"), ID: message.getString("id"), Text: block.getString("text"), Tool: block.decodeToolUse("id", "name", "input"),
		Aborted: f.getBool("aborted"), Local: message.getString("model") == localModel,
		Status: f.getInt("api_error_status"), Cause: f.decodeCause(), IsDisconnected: f.getString("api_error") == connectionFailed,
		Command: LocalCommand{Name: run.getString("command"), Args: run.getString("args"), Failed: f.getObject("local_command_outcome").getString("kind") == "failed"},
	}
}

func decodeStream(f fields) Frame {
	event := f.getObject("event")
	delta := event.getObject("delta")
	frame := Stream{
		Event: StreamEvent(event.getString("type")), ID: f.getString("api_message_id"),
		Index:      event.getInt("index") + f.getObject("abandoned_blocks").getInt("from_block_index"),
		Text:       delta.getString(cmp.Or(deltaTextKeys[StreamEvent(delta.getString("type"))], "stop_reason")),
		IsThinking: event.getObject("content_block").getString("type") == "thinking",
		Tool:       event.getObject("content_block").decodeToolUse("id", "name", "input"), Cause: f.decodeCause(), Abandoned: f.hasMember("abandoned_blocks"),
	}
	if frame.Event == blockDelta {
		frame.Event = StreamEvent(delta.getString("type"))
	}
	return frame
}

func decodeResult(f fields) Frame {
	frame := Result{
		Reason: Reason(f.getString("terminal_reason")), IsError: f.getBool("is_error"),
		Text: f.getString("result"), Error: f["errors"].Get("0").Str, StopReason: f.getString("stop_reason"),
		Steps: f.getInt("num_turns"), Index: f.getInt("result_index"), Status: f.getInt("api_error_status"),
		Command: f.getString("local_command"), Origin: f.getRaw("origin"), Cause: f.decodeCause(),
		StructuredOutput: f.getRaw("structured_output"), PromptEnding: f.getObject("prompt_ending").getString("kind"),
	}
	for _, denial := range f.getObjects("permission_denials") {
		frame.Denials = append(frame.Denials, denial.decodeToolUse("tool_use_id", "tool_name", "tool_input"))
	}
	return frame
}
