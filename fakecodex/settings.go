package fakecodex

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/fakecodex/wire"
)

// settings configure the turns of a thread. The field names are stored JSON keys.
type settings struct {
	Cwd, Model, Provider, Effort         string
	Mode, Instructions                   string // of the collaboration mode
	Summary, Personality, Reviewer       string
	Tier                                 wire.Tier
	ApprovalPolicy, Sandbox, Permissions wire.Raw
}

var builtInSettings = settings{
	Cwd: "/", Model: "gpt-6.1-sol", Provider: "openai", Mode: "default", Reviewer: "user",
	ApprovalPolicy: `"on-request"`, Sandbox: `{"type":"readOnly","networkAccess":false}`,
}

// withOverrides returns s with every field of o applied, except o.Config.
func (s settings) withOverrides(o wire.Overrides) settings {
	if o.ApprovalPolicy == `"on-failure"` {
		o.ApprovalPolicy = `"on-request"`
	}
	if o.Tier == "fast" {
		o.Tier = "priority"
	}
	s.Cwd, s.Model, s.Provider, s.Effort = resolvePath(s.Cwd, o.Cwd), cmp.Or(o.Model, s.Model), cmp.Or(o.Provider, s.Provider), cmp.Or(o.Effort, s.Effort)
	s.Summary, s.Personality, s.Tier = cmp.Or(o.Summary, s.Summary), cmp.Or(o.Personality, s.Personality), cmp.Or(o.Tier, s.Tier)
	s.ApprovalPolicy, s.Reviewer = cmp.Or(o.ApprovalPolicy, s.ApprovalPolicy), cmp.Or(o.Reviewer, s.Reviewer)
	if sandbox := s.formatSandboxPolicy(o); sandbox != "" {
		s.Sandbox, s.Permissions = sandbox, ""
	}
	if o.Permissions != "" {
		s.Permissions = wire.Dialect{}.Format(`{"id":%,"extends":null}`, o.Permissions)
	}
	if m := o.Mode; m != nil { // A mode replaces Model and Effort, even with empty values.
		s.Mode, s.Model, s.Effort = m.Name, m.Settings.Model, m.Settings.Effort
		s.Instructions = cmp.Or(m.Settings.Instructions, "Work in "+m.Name+" mode.")
	}
	return s
}

func resolvePath(base, path string) string {
	if path == "" {
		return base
	}
	if filepath.IsAbs(path) || strings.HasPrefix(path, "/") {
		return path
	}
	return filepath.Join(base, path)
}

// formatSandboxPolicy returns the full policy for the sandbox policy, mode or permission profile in o, or "".
func (s settings) formatSandboxPolicy(o wire.Overrides) wire.Raw {
	var policy struct {
		Type        string   `json:"type"`
		Network     wire.Raw `json:"networkAccess"`
		Roots       []string `json:"writableRoots"`
		NotTmpdir   bool     `json:"excludeTmpdirEnvVar"`
		NotSlashTmp bool     `json:"excludeSlashTmp"`
	}
	if o.SandboxPolicy != "" {
		_ = o.SandboxPolicy.Unmarshal(&policy) // Validated by the codec.
	}
	format := wire.Dialect{}.Format
	switch cmp.Or(policy.Type, strings.TrimPrefix(o.Permissions, ":"), o.Sandbox) {
	case "readOnly", "read-only":
		return format(`{"type":"readOnly","networkAccess":%}`, policy.Network == "true")
	case "workspaceWrite", "workspace-write", "workspace":
		roots := slices.DeleteFunc(policy.Roots, func(root string) bool { return root == s.Cwd })
		return format(`{"type":"workspaceWrite","writableRoots":%,"networkAccess":%,"excludeTmpdirEnvVar":%,"excludeSlashTmp":%}`,
			roots, policy.Network == "true", policy.NotTmpdir, policy.NotSlashTmp)
	case "dangerFullAccess", "danger-full-access":
		return `{"type":"dangerFullAccess"}`
	case "externalSandbox":
		return format(`{"type":"externalSandbox","networkAccess":%}`, cmp.Or(policy.Network, `"restricted"`))
	}
	return ""
}

func (s settings) hasSandboxType(kind string) bool {
	return strings.HasPrefix(string(s.Sandbox), `{"type":"`+kind)
}

// getConfiguredSettings returns p.defaults with the config.toml keys in o.Config applied.
func (p *profile) getConfiguredSettings(o wire.Overrides) settings {
	return p.defaults.withOverrides(parseRequestConfig(o))
}

// getInheritedSettings returns the settings, other than the model, that a fork or a resume retains.
func (t scope) getInheritedSettings(o wire.Overrides) settings {
	old, s := t.Details.Settings, t.getConfiguredSettings(o)
	if t.isLegacy() {
		s.Cwd = t.Details.FirstCwd
		return s
	}
	s.Cwd, s.ApprovalPolicy, s.Reviewer = old.Cwd, old.ApprovalPolicy, old.Reviewer
	if old.Permissions != "" || old.hasSandboxType("readOnly") || old.hasSandboxType("dangerFullAccess") { // Codex resets any other sandbox.
		s.Sandbox, s.Permissions = old.Sandbox, old.Permissions
	}
	return s
}

// getResumeSettings returns the settings for loading the thread. If o sets any of model, provider
// and effort, the others come from the configuration.
func (t scope) getResumeSettings(o wire.Overrides) settings {
	old, s, config := t.Details.Settings, t.getInheritedSettings(o), parseRequestConfig(o)
	if !t.isLegacy() {
		s.Mode, s.Instructions, s.Summary, s.Personality, s.Tier = old.Mode, old.Instructions, old.Summary, old.Personality, old.Tier
	} else if len(t.Turns) > 0 {
		old.Model, old.Effort = t.getLastTurn().Model, cmp.Or(t.getLastTurn().Effort, s.Effort)
	}
	if o.Model+o.Provider+config.Model+config.Effort == "" {
		s.Model, s.Provider, s.Effort = old.Model, old.Provider, old.Effort
	}
	return s.withOverrides(config).withOverrides(o)
}

func (t scope) formatCollaborationMode() wire.Raw {
	s := t.Details.Settings
	return t.formatJSON(`{"mode":%,"settings":{"model":%,"reasoning_effort":%,"developer_instructions":%}}`,
		s.Mode, s.Model, wire.Nullable(s.Effort), wire.Nullable(s.Instructions))
}

// setSettings stores s in the thread's metadata, and reports whether the settings changed.
func (t scope) setSettings(s settings) bool {
	changed := s != t.Details.Settings
	if changed {
		t.updateMetadata(func(meta *metadata) { meta.Settings = s })
	}
	return changed
}

// applyOverrides updates the settings of a loaded thread, and sends thread/settings/updated if they changed.
func (t scope) applyOverrides(o wire.Overrides) {
	o.Sandbox, o.Provider = "", "" // Accepted only by thread/start, thread/resume and thread/fork.
	if t.setSettings(t.Details.Settings.withOverrides(o)) {
		t.reportSettings()
	}
}

func (t scope) reportSettings() {
	if !t.client.Experimental {
		return
	}
	s := t.Details.Settings
	t.emitNotice("thread/settings/updated", `,"threadSettings":{<"disabledPluginIds":[],>"cwd":%,`+
		`<"environments":[{"environmentId":"local","cwd":%,"runtimeWorkspaceRoots":[%]}],>"approvalPolicy":%,"approvalsReviewer":%,`+
		`"sandboxPolicy":%,"activePermissionProfile":%,"model":%,"modelProvider":%,"serviceTier":%,"effort":%,"summary":%,`+
		`"collaborationMode":%,"multiAgentMode":"explicitRequestOnly","personality":%}`,
		s.Cwd, s.Cwd, s.Cwd, s.ApprovalPolicy, s.Reviewer, s.Sandbox, s.Permissions, s.Model, s.Provider, wire.Nullable(s.Tier), wire.Nullable(s.Effort),
		wire.Nullable(s.Summary), t.formatCollaborationMode(), wire.Nullable(s.Personality))
}
