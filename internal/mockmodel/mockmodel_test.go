package mockmodel

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func postRequest(t *testing.T, m *Model, api, body string) (int, io.Reader) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, m.URL+"/v1/"+api, strings.NewReader(body))
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	t.Cleanup(func() { _ = response.Body.Close() })
	return response.StatusCode, response.Body
}

func TestReplyFollowsLatestPrompt(t *testing.T) {
	m, err := Start()
	require.NoError(t, err)
	defer m.Close()
	const ask = `{"role":"user","content":"ask: ls"}`
	for _, test := range []struct {
		api, body string
		status    int
		expected  string
	}{
		{"responses", `{"input":[` + ask + `]}`, 200, `\"cmd\":\"ls\"`},
		{"responses", `{"input":[` + ask + `,{"type":"function_call_output"}]}`, 200, `"delta":"done"`},
		{"responses", `{"input":[{"role":"user","content":[{"text":"fail: 429 busy"}]}]}`, 429, "429 busy"},
		{"responses", `{"input":[{"role":"user","content":"fail: cut"}]}`, 200, "event: response.failed"},
		{"messages", `{"stream":true,"messages":[` + ask + `,{"role":"system","content":"a note"}]}`, 200, `"name":"Bash"`},
		{"messages", `{"stream":true,"messages":[` + ask + `,{"role":"user","content":"plain"}]}`, 200, `"text":"ok"`},
		{"messages", `{"stream":true,"messages":[{"role":"user","content":[{"type":"tool_result","content":"x"},{"text":"<system-reminder>\nsay: folded\n"}]}]}`, 200, `"text":"folded"`},
		{"messages", `{"stream":true,"messages":[` + ask + `,{"role":"system","content":"fail: folded into a failed turn"}]}`, 200, `"name":"Bash"`},
		{"messages", `{"stream":true,"messages":[{"role":"user","content":"fail: no"}]}`, 400, `"message":"no"`},
		{"messages", `{"stream":true,"messages":[` + ask + `,{"role":"system","content":"<status>completed</status>"}]}`, 200, `"text":"ok"`},
		{"messages", `{"messages":[` + ask + `]}`, 200, `"usage":{`},
		{"messages", `{"messages":7}`, 400, "messages"},
	} {
		status, body := postRequest(t, m, test.api, test.body)
		text, err := io.ReadAll(body)
		require.NoError(t, err)
		require.Equal(t, test.status, status, test.body)
		require.Contains(t, string(text), test.expected)
	}
}

func TestHeldStreamCompletesOnlyOnRelease(t *testing.T) {
	for _, release := range []bool{true, false} {
		m, err := Start()
		require.NoError(t, err)
		_, body := postRequest(t, m, "responses", `{"input":[{"role":"user","content":"hold: on"}]}`)
		events := bufio.NewScanner(body)
		for events.Text() != "event: response.output_text.delta" {
			require.True(t, events.Scan())
		}
		if release {
			m.Release()
		} else {
			m.Close()
		}
		completed := false
		for events.Scan() {
			completed = completed || events.Text() == "event: response.completed"
		}
		m.Close()
		require.Equal(t, release, completed)
	}
}

func TestCodexScriptAdvancesByOneResponse(t *testing.T) {
	m, err := Start()
	require.NoError(t, err)
	defer m.Close()
	const prompt = `{"role":"user","content":"think: a ;; delegate: say: b ;; cut: c"}`
	const spawnResult = `,{"type":"function_call_output","output":"{\"agent_id\":\"child-1\"}"}`
	for _, test := range []struct{ input, expected, unexpected string }{
		{input: prompt, expected: `"name":"spawn_agent"`, unexpected: "wait_agent"},
		{input: prompt + spawnResult, expected: `\"targets\":[\"child-1\"]`, unexpected: "reasoning"},
		{input: prompt, expected: `"delta":"c"`, unexpected: "response.completed"},
		{input: prompt, expected: `"delta":"done"`, unexpected: "function_call"},
	} {
		_, body := postRequest(t, m, "responses", `{"input":[`+test.input+`]}`)
		text, err := io.ReadAll(body)
		require.NoError(t, err)
		require.Contains(t, string(text), test.expected)
		require.NotContains(t, string(text), test.unexpected)
	}
}
