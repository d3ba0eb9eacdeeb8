package fakecodex

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/fake"
)

// settingKeys are the config.toml keys that configure a thread. They may also appear in a request's config param.
type settingKeys struct {
	Model          string `json:"model"                  toml:"model"`
	Provider       string `json:"model_provider"         toml:"model_provider"`
	Effort         string `json:"model_reasoning_effort" toml:"model_reasoning_effort"`
	Tier           string `json:"service_tier"           toml:"service_tier"`
	ApprovalPolicy any    `json:"approval_policy"        toml:"approval_policy"`
	Sandbox        string `json:"sandbox_mode"           toml:"sandbox_mode"`
}

func (k settingKeys) toOverrides() wire.Overrides {
	o := wire.Overrides{Model: k.Model, Provider: k.Provider, Effort: k.Effort, Tier: wire.Tier(k.Tier), Sandbox: k.Sandbox}
	if text, err := json.Marshal(k.ApprovalPolicy, json.Deterministic(true)); err == nil && k.ApprovalPolicy != nil {
		o.ApprovalPolicy = wire.Raw(text)
	}
	return o
}

// parseRequestConfig returns the overrides in o.Config.
func parseRequestConfig(o wire.Overrides) wire.Overrides {
	if o.Config == "" {
		return wire.Overrides{}
	}
	var keys settingKeys
	_ = o.Config.Unmarshal(&keys) // A value of the wrong type is ignored.
	return keys.toOverrides()
}

// A configFile holds the config.toml keys that affect the protocol.
type configFile struct {
	settingKeys
	CompactPrompt string `toml:"compact_prompt"`
	ContextWindow int    `toml:"model_context_window"`
	MCPServers    map[string]struct {
		Enabled *bool `toml:"enabled"`
	} `toml:"mcp_servers"`
	Features struct {
		MultiAgentV2     any   `toml:"multi_agent_v2"` // a boolean, or a table with the key "enabled"
		InstantInterrupt *bool `toml:"instant_interrupt"`
	} `toml:"features"`
	Providers map[string]struct {
		Retries *int `toml:"stream_max_retries"`
	} `toml:"model_providers"`
}

// readConfig reads the file at path, if it exists, and applies the KEY=VALUE overrides from the command line.
func readConfig(path string, overrides []string) (configFile, error) {
	text, err := fake.ReadConfigFile(path)
	if err != nil {
		return configFile{}, err
	}
	return parseConfig(path, text, overrides)
}

// maxKeyCount bounds the parse time, which is quadratic in the number of keys and tables.
const maxKeyCount = 10_000

func parseConfig(path, text string, overrides []string) (config configFile, err error) {
	if strings.Count(text, "=")+strings.Count(text, "[") > maxKeyCount {
		return config, fmt.Errorf("%s: more than %d keys and tables", path, maxKeyCount)
	}
	if text != "" {
		err = toml.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &config)
	}
	if decodeError, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := decodeError.Position()
		return config, fmt.Errorf("%s:%d: %w", path, line, err)
	} else if err != nil {
		return config, fmt.Errorf("%s: %w", path, err)
	}
	for _, override := range overrides {
		if err := config.applyOverride(override); err != nil {
			return config, fmt.Errorf("-c %s: %w", override, err)
		}
	}
	return config, config.validateEnums()
}

// validateEnums rejects the enum values that Codex rejects. They would otherwise act as the defaults.
func (c configFile) validateEnums() error {
	policy, _ := c.ApprovalPolicy.(string)
	return errors.Join(
		validateEnum("approval_policy", policy, "untrusted", "on-failure", "on-request", "granular", "never"),
		validateEnum("sandbox_mode", c.Sandbox, "read-only", "workspace-write", "danger-full-access"),
	)
}

func validateEnum(key, value string, variants ...string) error {
	if value == "" || slices.Contains(variants, value) {
		return nil
	}
	return fmt.Errorf("%s in config.toml or -c: unknown variant %q, expected one of %s", key, value, strings.Join(variants, ", "))
}

// applyOverride applies a KEY=VALUE setting. A VALUE that is not valid TOML is treated as a string.
func (c *configFile) applyOverride(setting string) error {
	key, value, ok := strings.Cut(setting, "=")
	if !ok {
		return errors.New("missing '='")
	}
	if toml.Unmarshal([]byte("v="+value), new(any)) != nil {
		value = quoteString(strings.Trim(strings.TrimSpace(value), `"'`))
	}
	var path []string
	for name := range strings.SplitSeq(strings.TrimSpace(key), ".") {
		path = append(path, quoteString(name))
	}
	return toml.Unmarshal([]byte(strings.Join(path, ".")+"="+value), c)
}

func (c configFile) newProfile(version, cwd string) *profile {
	p := &profile{Version: version, release: findRelease(version), CompactPrompt: c.CompactPrompt, contextWindow: c.ContextWindow}
	multiAgentTable, _ := c.Features.MultiAgentV2.(map[string]any)
	p.hasNamedAgents = c.Features.MultiAgentV2 == true || multiAgentTable["enabled"] == true
	for _, name := range slices.Sorted(maps.Keys(c.MCPServers)) {
		if enabled := c.MCPServers[name].Enabled; enabled == nil || *enabled {
			p.mcpServers = append(p.mcpServers, name)
		}
	}
	p.DeferSteers = c.Features.InstantInterrupt != nil && !*c.Features.InstantInterrupt
	if provider, isConfigured := c.Providers[c.Provider]; provider.Retries != nil {
		p.Retries = *provider.Retries
	} else if isConfigured {
		p.Retries = defaultRetryCount
	}
	p.defaults = builtInSettings.withOverrides(wire.Overrides{Cwd: cwd, Model: p.listModelIDs()[0]}).withOverrides(c.toOverrides())
	if p.isLegacy() {
		p.defaults.Personality = "pragmatic"
	}
	return p
}

// formatConfig returns the config of config/read. It omits the keys that the fake does not use, since they may hold secrets.
func (sys *operatingSystem) formatConfig() wire.Raw {
	var c configFile
	if sys != nil {
		c = sys.config
	}
	return wire.Dialect{}.Format(`{"model":%,"model_provider":%,"model_reasoning_effort":%,"approval_policy":%,"sandbox_mode":%,`+
		`"compact_prompt":%,"service_tier":%,"profile":null,"mcp_servers":{},"model_providers":{},"features":{}}`,
		wire.Nullable(c.Model), wire.Nullable(c.Provider), wire.Nullable(c.Effort), c.toOverrides().ApprovalPolicy, wire.Nullable(c.Sandbox),
		wire.Nullable(c.CompactPrompt), wire.Nullable(c.Tier))
}
