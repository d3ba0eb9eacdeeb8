package fakecodex

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const sampleConfig = `model = "mock"
model_provider = "local"
approval_policy = { granular = { rules = true } }
unknown.key = 1
[features]
instant_interrupt = false
[model_providers.local]
name = "local"
`

func TestConfigAcceptsBOMAndLineEndingVariants(t *testing.T) {
	for _, text := range []string{
		sampleConfig, "\ufeff" + sampleConfig, strings.ReplaceAll(sampleConfig, "\n", " \t\r\n\r\n"), strings.TrimSpace(sampleConfig),
	} {
		config, err := parseConfig("config.toml", text, nil)
		require.NoError(t, err)
		p := config.newProfile(Current, "/work")
		require.Equal(t, Config{Version: Current, DeferSteers: true, Retries: defaultRetryCount}, p.Config)
		require.Equal(t, "mock", p.defaults.Model)
		require.JSONEq(t, `{"granular":{"rules":true}}`, string(p.defaults.ApprovalPolicy))
	}
}

func TestOverridesChangeOnlyTheirKeys(t *testing.T) {
	config, err := parseConfig("config.toml", sampleConfig, []string{
		"model=plain words", `compact_prompt="hold: a=b"`, "model_providers.local.stream_max_retries=2", "model_providers.local.name=other",
		"features.apps=false", "approval_policy=never", `mcp_servers.a-b.args=["x"]`,
	})
	require.NoError(t, err)
	p := config.newProfile(Current, "/work")
	require.Equal(t, Config{Version: Current, DeferSteers: true, Retries: 2, CompactPrompt: "hold: a=b"}, p.Config)
	require.Equal(t, "plain words", p.defaults.Model)
	require.EqualValues(t, `"never"`, p.defaults.ApprovalPolicy)
}

func TestConfigRejectsUnknownEnumValue(t *testing.T) {
	_, err := parseConfig("config.toml", `approval_policy = "Never"`, nil)
	require.ErrorContains(t, err, `approval_policy in config.toml or -c: unknown variant "Never"`)
	_, err = parseConfig("config.toml", "", []string{"sandbox_mode=readonly"})
	require.ErrorContains(t, err, `sandbox_mode in config.toml or -c: unknown variant "readonly"`)
}

func TestConfigRejectsTooManyKeys(t *testing.T) {
	_, err := parseConfig("config.toml", strings.Repeat("a=1\n", maxKeyCount+1), nil)
	require.EqualError(t, err, "config.toml: more than 10000 keys and tables")
}

func FuzzConfig(f *testing.F) {
	f.Add(sampleConfig, "-c", "approval_policy=nan")
	f.Fuzz(func(t *testing.T, text, flag, value string) {
		args, _ := parseArgs([]string{"app-server", flag, value})
		if config, err := parseConfig("config.toml", text, args.overrides); err == nil {
			config.newProfile(Current, "/")
			var reported any
			require.NoError(t, (&operatingSystem{config: config}).formatConfig().Unmarshal(&reported))
		}
	})
}
