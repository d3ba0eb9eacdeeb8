package fakeclaude

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentsim/agentsim/fakeclaude/internal/facts"
	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

type object = map[string]any

func parseJSON(value wire.JSON) gjson.Result { return gjson.Parse(string(value)) }

func parseResponseBody(response wire.Frame) gjson.Result {
	success, _ := response.(wire.Success)
	return parseJSON(success.Body)
}

func (s *step) dispatchFrame(frame wire.Frame) {
	switch f := frame.(type) {
	case wire.Message:
		s.handleMessage(f)
	case wire.Initialize:
		s.handleInitialize(f)
	case wire.Interrupt:
		s.handleInterrupt(f)
	case wire.Withdraw:
		s.handleWithdraw(f)
	case wire.StopTask:
		s.stopTask(f)
	case wire.Request:
		s.serveRequest(f)
	case wire.Answer:
		s.dispatchResponse(f.ID, f)
	case wire.Success:
		s.dispatchResponse(f.ID, f)
	case wire.Failure:
		s.dispatchResponse(f.ID, f)
	case wire.Unknown:
		s.ctx.Fault(ignoreMalformed) // It is ignored either way; the fault only marks the record.
		s.logEvent(agent.Event{Kind: agent.Ignored, Text: string(f.Line), Detail: "an unknown type"})
	}
}

// dispatchResponse passes frame to the handler of the pending request with the given id.
func (s *step) dispatchResponse(id string, frame wire.Frame) {
	emitEcho := func() {
		if _, failed := frame.(wire.Failure); !failed && s.Replay {
			s.emitFrames(frame)
		}
	}
	c := s.findCall(func(c *toolCall) bool { return id != "" && (id == c.promptID || id == c.mcpRequestID) })
	invocation, callbackIndex := s.findCallback(id)
	switch {
	case c != nil && c.isPrompting() && s.findHooks(permissionRequest, c.Name) != nil: // The hooks delay the echo.
		s.handlePromptResponse(c, frame)
		emitEcho()
	case c != nil && c.isPrompting():
		emitEcho()
		s.handlePromptResponse(c, frame)
	case c != nil:
		emitEcho()
		s.handleServerToolResponse(c, frame)
	case invocation != nil:
		emitEcho()
		s.handleHookResponse(invocation, callbackIndex, frame)
	case s.findServerIndex(id) >= 0:
		emitEcho()
		s.handleServerResponse(id, frame)
	case slices.Contains(s.notificationIDs, id):
		emitEcho()
		s.notificationIDs = slices.DeleteFunc(s.notificationIDs, func(other string) bool { return other == id })
	default:
		s.logEvent(agent.Event{Kind: agent.Answered, ID: id, Detail: agent.Unmatched})
	}
}

// confirmedOptions pairs each initialize option that the SDK requires a confirmation for with its name in the response.
var confirmedOptions = [][2]string{
	{"disallowedTools", "disallowed_tools"}, {"hooks", "hooks"}, {"managedSettings", "managed_settings"},
	{"mcpServers", "mcp_servers"}, {"plugins", "plugins"}, {"settings", "settings"},
}

func (s *step) handleInitialize(request wire.Initialize) {
	answer, options := wire.Initialized{ID: request.ID, State: s.activity, Mode: s.Mode}, parseJSON(request.Options).Map()
	for _, option := range confirmedOptions {
		if options[option[0]].Exists() {
			answer.Applied = append(answer.Applied, option[1])
		}
	}
	if options["additionalDirectories"].Exists() && s.policy.profile.ConfirmsDirectories {
		if s.policy.expectsDirectories {
			answer.Applied = slices.Insert(answer.Applied, 0, "additional_directories")
		} else {
			answer.NotApplied = []string{"additional_directories"}
		}
	}
	if hooks := options["hooks"]; hooks.IsObject() {
		s.updateSettings(func(l *launchSettings) { l.hooks = readHooks(hooks) })
	}
	for _, tool := range options["disallowedTools"].Array() {
		s.updateSettings(func(l *launchSettings) { l.policy.denyRules = append(slices.Clip(l.policy.denyRules), tool.Str) })
	}
	s.connectServers(options["sdkMcpServers"], options["sdkMcpServerManifests"])
	for _, c := range s.calls {
		if c.isPrompting() {
			answer.Pending = append(answer.Pending, s.buildPermissionPrompt(c))
		}
	}
	if s.policy.profile.HasTurnMetadata {
		answer.TaskCount = len(s.listBackgroundTasks())
	}
	s.emitFrames(answer)
	if s.isInitialized {
		s.emitTaskList()
	}
	s.isInitialized = true
}

// fixedResponses maps request subtypes for features that the fake does not model to their response bodies.
var fixedResponses = map[string]wire.JSON{
	"apply_flag_settings":           "",
	"mcp_message":                   "",
	"seed_read_state":               "",
	"set_has_subscribers":           "",
	"set_max_thinking_tokens":       "",
	"set_prompt_suggestions_paused": "",
	"background_tasks":              `{}`,
	"update_settings":               `{}`,
	"file_suggestions":              `{"suggestions":[]}`,
	"generate_session_title":        `{"title":"A chat"}`,
	"get_session_cost":              `{"text":"Estimated cost:        $0.0000"}`,
	"mcp_set_servers":               `{"added":[],"removed":[],"errors":{}}`,
	"reload_output_styles":          `{"available_output_styles":["default"]}`,
	"reload_plugins":                `{"commands":` + facts.Commands + `,"agents":[],"plugins":[],"mcpServers":[],"error_count":0}`,
	"reload_skills":                 `{"skills":[]}`,
	"get_usage": `{"session":{"total_cost_usd":0,"total_api_duration_ms":0,"total_duration_ms":0,"total_lines_added":0,` +
		`"total_lines_removed":0,"model_usage":{}},"subscription_type":null,"rate_limits_available":false,"rate_limits":null}`,
}

var commandTaskIDPattern = regexp.MustCompile(`^(b[0-9a-z]{8,12}|task-\d+)$`)

// serveRequest handles the control requests that are independent of turns.
func (s *step) serveRequest(request wire.Request) {
	getParam := func(name string) string { return parseJSON(request.Params).Get(name).Str }
	emitSuccess := func(body wire.JSON) { s.emitFrames(wire.Success{ID: request.ID, Body: body}) }
	emitFailure := func(errorMessage, code string) {
		s.emitFrames(wire.Failure{ID: request.ID, Error: errorMessage, Code: code})
	}
	if body, ok := fixedResponses[request.Subtype]; ok {
		emitSuccess(body)
		return
	}
	switch request.Subtype {
	case "get_binary_version":
		emitSuccess(wire.Marshal(object{"version": s.policy.profile.Version}))
	case "list_models":
		emitSuccess(wire.JSON(`{"models":` + s.policy.profile.FormatModels() + `}`))
	case "get_settings":
		emitSuccess(`{"effective":{},"sources":[],"applied":{"model":` + wire.Marshal(s.effectiveModel()) + `,"effort":"medium"}}`)
	case "get_context_usage":
		emitSuccess(`{"categories":[],"gridRows":[],"memoryFiles":[],"mcpTools":[],"agents":[],"totalTokens":2100,"maxTokens":1000000,` +
			`"rawMaxTokens":1000000,"percentage":0,"isAutoCompactEnabled":false,"apiUsage":null,"model":` + wire.Marshal(s.effectiveModel()) + `}`)
	case "set_model":
		s.setModel(resolveModel(s.policy.profile, getParam("model")))
		emitSuccess(wire.Marshal(object{"model": s.effectiveModel()}))
	case "set_permission_mode":
		switch mode := resolveMode(getParam("mode")); {
		case !slices.Contains(permissionModes, mode):
			emitFailure("Cannot set permission mode: must be one of "+strings.Join(permissionModes, ", "), "invalid_mode")
		case mode == bypassMode && !s.policy.canBypass:
			emitFailure("Cannot set permission mode to bypassPermissions because the session was not launched with "+
				"--dangerously-skip-permissions", "bypass_not_launched")
		default:
			emitSuccess(wire.Marshal(object{"mode": mode}))
			s.setMode(mode)
		}
	case "rename_session":
		s.emitNotice("session_title_changed", object{"title": getParam("title")})
		emitSuccess("")
	case "end_session":
		emitSuccess("")
		s.handleSignal(signalMessage{isInterrupt: true})
	case "mcp_status":
		emitSuccess(wire.Marshal(object{"mcpServers": s.listServerStatuses()}))
	case "mcp_toggle", "mcp_reconnect":
		if s.hasServer(getParam("serverName")) {
			emitSuccess("")
		} else {
			emitFailure("Server not found: "+getParam("serverName"), "")
		}
	case "list_permission_rules":
		emitSuccess(`{"state":{"rules":[],"workspaceDirectories":[],"managedOnly":false,"originalCwd":` + wire.Marshal(s.policy.workingDirectory) + `}}`)
	case "mcp_call":
		emitFailure(s.rejectServerCall(getParam("tool")))
	case "mcp_read_resource":
		if s.hasServer(getParam("serverName")) {
			emitFailure("mcp_read_resource does not support SDK MCP servers: the caller hosts them and can read them directly", "")
		} else {
			emitFailure("Server not found: "+getParam("serverName"), "")
		}
	case "get_task_output":
		if id := getParam("task_id"); commandTaskIDPattern.MatchString(id) {
			emitSuccess(wire.Marshal(object{"task_id": id, "output": "", "total_bytes": 0, "truncated": false}))
		} else {
			emitFailure("get_task_output: no shell or Monitor task with that task_id in this session", "")
		}
	case "get_hooks_listing":
		emitSuccess(facts.HooksListing)
	case "register_repo_root":
		if directory, errorMessage := s.registerRepository(getParam("directory")); errorMessage != "" {
			emitFailure("register_repo_root: "+errorMessage, "")
		} else {
			emitSuccess(wire.Marshal(object{"directory": directory}))
		}
	case "read_file":
		emitFailure("read denied: "+getParam("path"), "")
	case "rewind_files":
		emitFailure("File rewinding is not enabled.", "")
	case "stop_task":
		emitFailure("stop_task: task_id must be a string", "")
	default:
		emitFailure("Unsupported control request subtype: "+cmp.Or(request.Subtype, "undefined"), "unsupported_request")
	}
}
