package fakecodex_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/conform"
	"github.com/agentsim/agentsim/internal/offline"
)

// forEachRealCodex runs test for each release whose executable is named by an environment variable.
func forEachRealCodex(t *testing.T, test func(t *testing.T, version, program string)) {
	t.Helper()
	for _, variable := range []string{"AGENTSIM_REAL_CODEX", "AGENTSIM_REAL_CODEX_OLD"} {
		t.Run(variable, func(t *testing.T) {
			program := offline.RequirePeer(t, variable)
			cmd := exec.CommandContext(t.Context(), program, "--version")
			cmd.Env = []string{"HOME=" + t.TempDir()}
			output, err := cmd.Output()
			require.NoError(t, err)
			version := strings.TrimSpace(strings.TrimPrefix(string(output), "codex-cli"))
			require.Contains(t, fakecodex.Program.Versions, version)
			test(t, version, program)
		})
	}
}

func TestRealCodexConformance(t *testing.T) {
	forEachRealCodex(t, func(t *testing.T, version, program string) { //nolint:thelper // The closure is the test body.
		directory := "current"
		if version == fakecodex.Legacy {
			directory = "legacy"
		}
		paths, err := filepath.Glob(filepath.Join("testdata", "cases", directory, "*.case"))
		require.NoError(t, err)
		var cases []conform.Case
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			c, err := conform.ReadCase("codex", path, bytes.NewReader(text))
			require.NoError(t, err)
			cases = append(cases, c)
		}
		suite := conform.Suite{Output: t.Output(),
			Program: fakecodex.Program}
		require.NoError(t, suite.RunCases(t.Context(), program, cases))
		require.Zero(t, suite.Different)
		require.Positive(t, suite.Same)
	})
}

// A schema is the JSON Schema directory that the real Codex generates.
type schema struct {
	dir       string
	compiler  *jsonschema.Compiler
	responses map[string]string // the schema file of the result, by method
	requests  struct {
		Definitions map[string]struct{ Properties map[string]any }
		OneOf       []struct {
			Required   []string
			Properties struct {
				Method struct{ Enum []string }
				Params struct {
					Ref string `json:"$ref"`
				}
			}
		}
	}
}

// irregularResponseNames holds the response type names that cannot be derived from the params type name.
var irregularResponseNames = map[string]string{
	"account/logout": "LogoutAccount", "config/batchWrite": "ConfigWrite", "config/mcpServer/reload": "McpServerRefresh",
	"configRequirements/read": "ConfigRequirementsRead", "remoteControl/status/read": "RemoteControlStatusRead",
	"windowsSandbox/readiness": "WindowsSandboxReadiness",
}

func generateSchema(t *testing.T, program string, flags ...string) schema {
	t.Helper()
	s := schema{dir: t.TempDir(), compiler: jsonschema.NewCompiler(), responses: map[string]string{}}
	generate := exec.CommandContext(t.Context(), program, append([]string{"app-server", "generate-json-schema", "--out", s.dir}, flags...)...)
	generate.Env = []string{"HOME=" + t.TempDir()}
	output, err := generate.CombinedOutput()
	require.NoError(t, err, "%s", output)

	text, err := os.ReadFile(filepath.Join(s.dir, "ClientRequest.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &s.requests))
	for _, request := range s.requests.OneOf {
		method := request.Properties.Method.Enum[0]
		name, irregular := irregularResponseNames[method]
		if !irregular {
			name = strings.TrimSuffix(filepath.Base(request.Properties.Params.Ref), "Params")
		}
		for _, subdirectory := range []string{".", "v1", "v2"} {
			file := filepath.Join(subdirectory, name+"Response.json")
			if _, err := os.Stat(filepath.Join(s.dir, file)); err == nil {
				s.responses[method] = file
			}
		}
	}
	return s
}

func (s schema) validateLine(t *testing.T, line receivedLine) {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(line.text))
	require.NoError(t, err)
	file := "ServerNotification.json"
	switch line.frame.(type) {
	case wire.Request:
		file = "ServerRequest.json"
	case wire.Refusal:
		file = "JSONRPCError.json"
	case wire.Answer:
		file, value = s.responses[line.frame.Method()], value.(map[string]any)["result"]
		require.NotEmpty(t, file, "no schema for the response to %s", line.frame.Method())
	}
	compiled, err := s.compiler.Compile(filepath.Join(s.dir, file))
	require.NoError(t, err)
	require.NoError(t, compiled.Validate(value), "%s", line.text)
}

func TestRealCodexSchemaAcceptsEveryFrame(t *testing.T) {
	forEachRealCodex(t, func(t *testing.T, version, program string) { //nolint:thelper // The closure is the test body.
		s, frameCount := generateSchema(t, program, "--experimental"), 0
		for _, script := range loadScripts(t, "rules", "faults", "steps") {
			if getScriptVersion(script) == version {
				for _, line := range runScriptFile(t, script).received {
					s.validateLine(t, line)
					frameCount++
				}
			}
		}
		t.Logf("validated %d frames", frameCount)
		require.Positive(t, frameCount)
	})
}
