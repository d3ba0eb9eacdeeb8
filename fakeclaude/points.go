package fakeclaude

import "strings"

// hostRequests lists the subtypes of a host's control requests, except the keys of fixedResponses.
const hostRequests = `initialize interrupt cancel_async_message stop_task end_session get_context_usage get_settings
	list_permission_rules mcp_reconnect mcp_status mcp_toggle read_file rename_session rewind_files set_model
	set_permission_mode get_binary_version list_models mcp_call mcp_read_resource get_task_output get_hooks_listing
	register_repo_root`

// agentRequests lists the subtypes of the fake's control requests.
const agentRequests = `can_use_tool hook_callback mcp_message`

// otherFrames lists the frames that are neither control requests nor their responses.
const otherFrames = `in:user in:keep_alive in:update_environment_variables in:control_cancel_request
	in:control_response:error out:control_response:error out:control_cancel_request
	out:user out:assistant out:conversation_reset out:rate_limit_event out:tool_progress
	out:command_lifecycle:queued out:command_lifecycle:started out:command_lifecycle:completed
	out:command_lifecycle:cancelled
	out:result:success out:result:error_during_execution out:result:error_max_turns
	out:stream_event:message_start out:stream_event:message_delta out:stream_event:message_stop
	out:stream_event:content_block_start out:stream_event:content_block_delta out:stream_event:content_block_stop
	out:system:api_retry out:system:background_tasks_changed out:system:compact_boundary out:system:informational
	out:system:init out:system:notification out:system:permission_denied out:system:session_title_changed
	out:system:session_state_changed:idle out:system:session_state_changed:running
	out:system:session_state_changed:requires_action
	out:system:status out:system:task_notification out:system:task_started out:system:task_updated
	out:system:task_progress out:system:thinking_tokens out:system:model_fallback`

// listPoints returns the frame names that a trigger can match.
func listPoints() []string {
	points, subtypes := strings.Fields(otherFrames), strings.Fields(hostRequests)
	for subtype := range fixedResponses {
		subtypes = append(subtypes, subtype)
	}
	for _, subtype := range subtypes {
		points = append(points, "in:control_request:"+subtype, "out:control_response:"+subtype+":error")
	}
	for subtype := range strings.FieldsSeq(agentRequests) {
		points = append(points, "out:control_request:"+subtype, "in:control_response:"+subtype+":error")
	}
	return points
}
