package wire

import (
	"cmp"

	"github.com/agentsim/agentsim/fakeclaude/internal/facts"
)

func newFastModeMembers() object {
	return object{"fast_mode_state": "off", "fast_mode_disabled_reason": "sdk_opt_in_required"}
}

// appliedSuffix is the suffix of each response member that confirms an [Initialize] option.
const appliedSuffix = "_applied"

func (e *Encoder) buildInitializeResponse(f Initialized) object {
	o := newFastModeMembers()
	for _, option := range f.Applied {
		o[option+appliedSuffix] = true
	}
	for _, option := range f.NotApplied {
		o[option+appliedSuffix] = false
	}
	profile := e.getProfile()
	if profile.HasTurnMetadata {
		o.mergeMembers(object{
			"sandbox_enabled": false, "host_worded_asks": true, "host_worded_ask_rules": true,
			"work_in_flight": object{"background_tasks": f.TaskCount, "session_crons": 0, "session_cron_list": emptyArray, "busy": f.State != Idle},
		})
	}
	return o.mergeMembers(object{
		"commands": JSON(facts.Commands), "models": JSON(profile.FormatModels()), "agents": emptyArray, "capabilities": emptyArray,
		"output_style": "default", "available_output_styles": JSON(`["default"]`),
		"account": JSON(`{"tokenSource":"none","apiKeySource":"ANTHROPIC_API_KEY","apiProvider":"firstParty"}`),
		"pid":     e.PID, "claude_code_version": profile.Version, "analytics_disabled": true, "hook_on_failure_supported": true,
		"current_permission_mode": cmp.Or(f.Mode, facts.Mode), "session_state": f.State,
	})
}

func (e *Encoder) buildInitMembers(f Init) object {
	servers := make([]object, len(f.Servers))
	for i, name := range f.Servers {
		servers[i] = object{"name": name, "status": "connected", "source": "sdk"}
	}
	o, profile := newFastModeMembers(), e.getProfile()
	capabilities := []string{"interrupt_receipt_v1", "interrupt_cancel_queued_v1", "msg_lifecycle_v1"}
	if profile.HasTurnMetadata {
		o["sandbox_enabled"], o["served_by_anthropic"] = false, false
		capabilities = append(capabilities, "lifecycle_idle_v1")
	}
	return o.mergeMembers(object{
		"cwd": e.Dir, "original_cwd": e.Dir, "additional_directories": emptyArray, "tools": f.Tools,
		"model": cmp.Or(f.Model, profile.Model), "permissionMode": cmp.Or(f.Mode, facts.Mode),
		"terminal_slash_commands": emptyArray, "view_mode": "default", "product_feedback_disabled": true,
		"per_turn_effort_active": true, "ultrathink_available": false, "ultrathink_typed_raises": false,
		"mcp_servers": servers, "agents": emptyArray, "skills": emptyArray, "plugins": emptyArray,
		"slash_commands": JSON(`["clear","compact","context"]`), "output_style": "default",
		"capabilities": capabilities,
		"apiKeySource": "ANTHROPIC_API_KEY", "claude_code_version": profile.Version, "analytics_disabled": true,
	})
}

// tokenUsage has every member that the SDK's usage type requires.
const tokenUsage JSON = `{"input_tokens":10,"output_tokens":5,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,
	"server_tool_use":{"web_search_requests":0,"web_fetch_requests":0},"service_tier":"standard","speed":"standard",
	"inference_geo":"","iterations":[],"fallback_credit":null,"output_tokens_details":{"thinking_tokens":0},
	"cache_creation":{"ephemeral_1h_input_tokens":0,"ephemeral_5m_input_tokens":0}}`

func (e *Encoder) buildUsageMembers() object {
	usage := object{cmp.Or(e.model, e.getProfile().Model): JSON(`{"inputTokens":10,"outputTokens":5,"cacheReadInputTokens":0,
		"cacheCreationInputTokens":0,"webSearchRequests":0,"costUSD":0,"contextWindow":1000000,"maxOutputTokens":128000}`)}
	return newFastModeMembers().mergeMembers(object{
		"duration_ms": 0, "duration_api_ms": 0, "total_cost_usd": 0, "queued_turn_count": 0, "safety_stops": 0,
		"modelUsage": usage, "model_usage_since_last_result": usage, "usage": tokenUsage,
	})
}
