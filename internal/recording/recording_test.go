package recording

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const sample = `{"t_ms":0.0,"dir":"note","frame":{"event":"argv","argv":["claude","-p"]}}
{"t_ms":1.5,"dir":"in","frame":{"id":1,"method":"turn/start","text":"\ud800 \u00e9"}}
{"t_ms":2.0,"dir":"note","frame":{"event":"exit","code":0,"max_rss_kb":7}}
`

func reencodeRecording(t *testing.T, text string) (string, error) {
	t.Helper()
	entries, err := Read("r", strings.NewReader(text))
	var out []byte
	for _, entry := range entries {
		out = Append(out, entry)
	}
	return string(out), err
}

func TestReadAcceptsFormattingVariants(t *testing.T) {
	for _, text := range []string{
		sample, strings.TrimSpace(sample), "\ufeff" + strings.ReplaceAll(sample, "\n", " \r\n\r\n\t"), sample + `{"t_ms":3,"dir":"o`,
		sample + "{\"t_ms\":3,\x00\x00\x00", sample + "\x00\x00\x00",
	} {
		actual, err := reencodeRecording(t, text)
		require.NoError(t, err)
		require.Empty(t, cmp.Diff(sample, actual), "-expected +actual")
	}
}

func TestErrorsIncludeLineNumber(t *testing.T) {
	for text, expected := range map[string]string{
		sample + "{\"dir\":\n" + sample: "r:4: ",
		`{"dir":"up","frame":{}}`:       `r:1: "dir" is "up"`,
		"\n" + `{"dir":"in"}`:           `r:2: "frame" is missing`,
		"{":                             "r:1: ",
		"{\n  \"t_ms\": 1\n}\n":         "r:1: expected one entry per line, not indented JSON",
		"[\n" + sample + "]":            "r:1: expected one entry per line, not a JSON array",
		sample + "{\"t\x00\x00s\":1}\n": "r:4: the line contains zero bytes",
	} {
		_, err := reencodeRecording(t, text)
		require.ErrorContains(t, err, expected)
	}
}

func TestNotes(t *testing.T) {
	entries, err := Read("r", strings.NewReader(sample))
	require.NoError(t, err)
	require.Equal(t, Note{Event: Spawn, Argv: []string{"claude", "-p"}}, entries[0].Note())
	require.Zero(t, entries[1].Note())
	require.Equal(t, Note{Event: Exit, Code: new(0), Rest: map[string]any{"max_rss_kb": 7.0}}, entries[2].Note())
	require.Equal(t, Note{Event: StdinText, Text: "{oops"}, NewLineEntry(In, []byte("{oops")).Note())
}

func TestNoteAcceptsIntegersInFloatingPointNotation(t *testing.T) {
	entry := Entry{Direction: OffWire, Frame: []byte(`{"event":"exit","code":-15.0,"pid":1e3}`)}
	assert.Equal(t, Note{Event: Exit, Code: new(-15), PID: 1000}, entry.Note())
}

func TestRedactCredentials(t *testing.T) {
	for line, expected := range map[string]string{
		`{"type":"apiKey","apiKey":"a:\"b\\","id":1}`:                                    `{"type":"apiKey","apiKey":"…","id":1}`,
		`{"env": {"ANTHROPIC_API_KEY" : "a"}, "headers": {"Authorization": "Bearer b"}}`: `{"env": {"ANTHROPIC_API_KEY" : "…"}, "headers": {"Authorization": "…"}}`,
		`{"accessToken":"truncated\`:                                                     `{"accessToken":"…`,
		`{"apiKeySource":"a","token":null,"text":"\"token\":"}`:                          `{"apiKeySource":"a","token":null,"text":"\"token\":"}`,
	} {
		assert.Equal(t, expected, string(RedactCredentials([]byte(line))))
	}
}

func TestNames(t *testing.T) {
	var namer Namer
	for _, test := range []struct{ name, frame string }{
		{"in:turn/steer", `{"id":0,"method":"turn/steer","params":7}`},
		{"out:item/tool/requestUserInput", `{"method":"item/tool/requestUserInput","id":0}`},
		{"out:response:turn/steer:error", `{"error":{"code":-32600},"id":0}`},
		{"in:response:item/tool/requestUserInput", `{"id":0,"result":{}}`},
		{"out:item/started:userMessage", `{"params":{"item":{"id":"1","type":"userMessage"}},"method":"item/started"}`},
		{"out:turn/started", `{"method":"turn/started","params":{"turn":{"status":"inProgress"}}}`},
		{"out:turn/completed:failed", `{"method":"turn/completed","params":{"turn":{"status":"failed"}}}`},
		{"out:remoteControl/status/changed", `{"params":{"status":"disabled"},"method":"remoteControl/status/changed"}`},
		{"in:control_request:interrupt", `{"type":"control_request","request_id":"a","request":{"subtype":"interrupt"}}`},
		{"out:control_response:interrupt", `{"type":"control_response","response":{"subtype":"success","request_id":"a"}}`},
		{"out:system:session_state_changed:idle", `{"type":"system","subtype":"session_state_changed","state":"idle"}`},
		{"out:stream_event:message_stop", ` {"event":{"type":"message_stop"},"type":"stream_event"}`},
		{"out:text", `{"type":"result"} and more`},
		{"in:text", `[]`},
	} {
		dir, _, _ := strings.Cut(test.name, ":")
		name, _ := namer.Name(Direction(dir), []byte(test.frame))
		require.Equal(t, test.name, name)
	}
}

func TestMatches(t *testing.T) {
	const name = "out:item/started:userMessage"
	for pattern, expected := range map[string]bool{
		"out": true, "item/started": true, name: true, "result|out:item/started": true,
		"item/start": false, "in:item/started": false, "userMessage": false,
	} {
		require.Equal(t, expected, Matches(pattern, name), pattern)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := Read("r", strings.NewReader(text))
		for _, entry := range entries {
			entry.Note()
		}
		_, isObject := new(Namer).Name(In, []byte(text))
		require.Equal(t, NewLineEntry(In, []byte(text)).Direction == In, isObject)
		if isObject {
			require.Equal(t, In, NewLineEntry(In, RedactCredentials([]byte(text))).Direction, "redaction produced invalid JSON")
		}
	})
}

func TestUTF16IsReadAndEndlessInputIsRefused(t *testing.T) {
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`{"t_ms":1,"dir":"in","frame":{"text":"café"}}` + "\r\n")
	require.NoError(t, err)
	entries, err := Read("a.jsonl", strings.NewReader(text))
	require.NoError(t, err)
	assert.JSONEq(t, `{"text":"café"}`, string(entries[0].Frame))

	_, err = Read("a.jsonl", strings.NewReader(strings.Repeat("\n", 5_000_001)))
	assert.ErrorContains(t, err, "a.jsonl:5000001: the file has more than")
}
