// Package facts defines the Claude Code constants that the node and the codec share.
package facts

// Mode is the default permission mode.
const Mode = "default"

// ResumeTurnEnv is the environment variable that makes a resumed session rerun its interrupted turn.
const ResumeTurnEnv = "CLAUDE_CODE_RESUME_INTERRUPTED_TURN"

// Commands is the list of available slash commands, as JSON.
const Commands = `[
	{"name":"clear","description":"Start a new conversation","argumentHint":"","builtin":true},
	{"name":"compact","description":"Replace the conversation with a summary","argumentHint":"<instructions>","builtin":true},
	{"name":"context","description":"Show how full the context is","argumentHint":"","builtin":true}]`

// FormatModels returns the list of available models, as JSON.
func (p *Profile) FormatModels() string {
	fastMode := `"supportsFastMode":true,`
	if !p.HasFastMode {
		fastMode = ""
	}
	return `[{"value":"default","resolvedModel":"` + p.Model + `","displayName":"Default (recommended)",
	"description":"A scripted model","supportsEffort":true,"supportedEffortLevels":["low","medium","high","xhigh","max"],
	"supportsAdaptiveThinking":true,` + fastMode + `"supportsAutoMode":true,"supportsThinkingOff":false}]`
}

// TaskOrigin is the origin kind of a task notification.
const TaskOrigin = "task-notification"

// FormatRunID returns the run id for taskID. Each task has exactly one run.
func FormatRunID(task string) string { return "run-" + task }

// The values in a model response that a script does not specify.
const (
	ThinkingSignature = "c2lnbmVk"
	FileContent       = "hello\n"
	AgentDescription  = "child"
	AgentType         = "general-purpose"
)

// HooksListing is the response to get_hooks_listing: no hooks from settings files, and the events that the fake calls.
const HooksListing = `{"events":[],"hooks":[],"hasBuiltInGuard":false,"eventCatalog":[
	{"name":"PreToolUse","summary":"Before tool execution","supportsMatcher":true},
	{"name":"PostToolUse","summary":"After tool execution","supportsMatcher":true},
	{"name":"UserPromptSubmit","summary":"When the user submits a prompt","supportsMatcher":false},
	{"name":"Stop","summary":"Right before Claude concludes its response","supportsMatcher":false},
	{"name":"PermissionRequest","summary":"When a permission dialog is displayed","supportsMatcher":true}],
	"policy":{"disabledByPolicy":false,"managedOnly":false,"pluginOnly":false,"allDisabled":false,"policyHookCount":0}}`
