package redact_test

import (
	"encoding/json/jsontext"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/internal/fake/redact"
)

// In each template, @@ stands for a credential.
var frameTemplates = []string{
	`{"method":"account/login/start","params":{"type":"apiKey","apiKey":"@@"}}`,
	`{"params":{"accessToken":"@@","chatgptAccountId":"1","tokens":{"id_token":"@@"}}}`,
	`{"params":{"api\u004bey" : "@@"}}`,
	`{"config":{"mcp_servers":{"db":{"env":{"DSN":"@@"},"command":"db"}}},"model":"m"}`,
	`{"config":{"mcp_servers.db.env.DSN":"@@","mcp_servers.db.http_headers.X-Id":"@@"}}`,
	`{"servers":[{"headers":[{"value":"@@"}],"args":["--api-key","@@","--token=@@","-v"],"url":"https://@@"}]}`,
	`{"params":{"value":"@@","keyPath":"model_providers.p.experimental_bearer_token"}}`,
	`{"type":"update_environment_variables","variables":{"A":"@@"}}`,
	`{"settings":"{\"env\":{\"A\":\"@@\"}}"}`,
}

func TestJSONMasksOnlyCredentials(t *testing.T) {
	for _, template := range frameTemplates {
		frame := strings.NewReplacer("https://@@", "https://user:hunter2@host", "@@", "hunter2").Replace(template)
		expected := strings.ReplaceAll(template, "@@", redact.Mask)
		assert.Empty(t, cmp.Diff(expected, string(redact.JSON([]byte(frame)))), "-expected +actual")
	}
}

func TestJSONPreservesOtherValues(t *testing.T) {
	for _, frame := range []string{
		`{"text":"say: token=abc","apiKeySource":"ANTHROPIC_API_KEY","inputTokens":3,"refreshToken":true}`,
		`{"env":{},"cwd":"/work","answers":{"Which token":"the first"},"keyPath":"model","value":"m"}`,
	} {
		assert.Equal(t, frame, string(redact.JSON([]byte(frame))))
	}
}

func TestJSONMasksTruncatedFrames(t *testing.T) {
	masked := string(redact.JSON([]byte(`{"params":{"apiKey":"hunter2`)))
	assert.Regexp(t, `^\{"params":\{"apiKey":\[redacted\]$`, masked)
}

func TestArgsMasksCredentials(t *testing.T) {
	templates := []string{
		"-c", "mcp_servers.db.env.DSN=@@", "-c", "mcp_servers.db={command='db',env=@@", "-c", "model=m", "--api-key", "@@",
		`--mcp-config={"mcpServers":{"db":{"headers":@@`, "--settings", `{"env":{"A":"@@"},"model":"m"}`, "https://host/?key=@@",
	}
	var args, expected []string
	for _, template := range templates {
		args = append(args, strings.ReplaceAll(template, "@@", "hunter2"))
		expected = append(expected, strings.ReplaceAll(template, "@@", redact.Mask))
	}
	assert.Empty(t, cmp.Diff(expected, redact.Args(args)), "-expected +actual")
}

func TestWriterPreservesTheCauseOfAnError(t *testing.T) {
	var stderr strings.Builder
	fmt.Fprint(redact.NewWriter(&stderr, []string{"-c", "api_key=hunter2"}), "-c api_key=hunter2: invalid\nBearer hunter2\n")
	assert.Equal(t, "-c api_key=[redacted]: invalid\nBearer [redacted]\n", stderr.String())
}

func FuzzJSONStaysValid(f *testing.F) {
	for _, template := range frameTemplates {
		f.Add([]byte(template))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		redacted := redact.JSON(frame)
		if jsontext.Value(frame).IsValid() {
			require.True(t, jsontext.Value(redacted).IsValid(), "%s", redacted)
		}
	})
}
