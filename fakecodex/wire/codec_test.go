package wire_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakecodex/wire"
)

func ExampleCodec() {
	var codec wire.Codec
	fmt.Printf("%s\n", codec.Encode(wire.Request{ID: wire.NumberID(7), Params: wire.TurnInterrupt{Thread: "a", Turn: "b"}}))
	frame, _ := codec.Decode([]byte(`{"id":7,"result":{}}`))
	fmt.Println(wire.Burst{frame})
	// Output:
	// {"method":"turn/interrupt","id":7,"params":{"threadId":"a","turnId":"b"}}
	// turn/interrupt answer
}

const initializeLine = `{"id":0,"method":"initialize","params":{"clientInfo":{"name":"a","version":"1"}}}`

// validationErrors maps request members to the error message of Codex 0.169.0.
var validationErrors = map[string]string{
	`"method":"nope"`:                                                     "Invalid request: unknown variant `nope`, expected one of `initialize`, `server/diagnostics`, ",
	`"method":"model/list","params":null`:                                 "Invalid request: missing field `params`",
	`"method":"initialize","params":{"clientInfo":{}}`:                    "Invalid request: missing field `name`",
	`"method":"turn/start","params":{}`:                                   "Invalid request: missing field `threadId`",
	`"method":"turn/start","params":{"input":"x"}`:                        `Invalid request: invalid type: string "x", expected a sequence`,
	`"method":"turn/start","params":{"input":[1]}`:                        "Invalid request: invalid type: integer `1`, expected internally tagged enum UserInput",
	`"method":"turn/start","params":{"input":[{}]}`:                       "Invalid request: missing field `type`",
	`"method":"thread/read","params":{"threadId":1.5}`:                    "Invalid request: invalid type: floating point `1.5`, expected a string",
	`"method":"thread/read","params":{"threadId":null}`:                   "Invalid request: invalid type: null, expected a string",
	`"method":"thread/read","params":{"threadId": { } }`:                  "Invalid request: invalid type: map, expected a string",
	`"method":"thread/start","params":{"sandbox":"x"}`:                    "Invalid request: unknown variant `x`, expected one of `read-only`, `workspace-write`, `danger-full-access`",
	`"method":"turn/start","params":{"summary":"x"}`:                      "Invalid request: unknown variant `x`, expected one of `auto`, ",
	`"method":"thread/read","params":{"includeTurns":null}`:               "Invalid request: invalid type: null, expected a boolean",
	`"method":"model/list","params":{"limit":-1}`:                         "Invalid request: invalid value: integer `-1`, expected u32",
	`"method":"turn/start","params":{"effort":""}`:                        "Invalid request: reasoning_effort must not be empty",
	`"method":"thread/list","params":{"cwd":[1]}`:                         "Invalid request: data did not match any variant of untagged enum ThreadListCwdFilter",
	`"method":"plugin/list","params":{"cwds":["a"]}`:                      "Invalid request: AbsolutePathBuf deserialized without a base path",
	`"method":"thread/start","params":{"approvalPolicy":{"granular":{}}}`: "askForApproval.granular requires experimentalApi capability",
	`"method":"collaborationMode/list","params":{}`:                       "collaborationMode/list requires experimentalApi capability",
	`"method":"thread/start","params":{"dynamicTools":[]}`:                "thread/start.dynamicTools requires experimentalApi capability",
}

func TestDecodeSetsValidationError(t *testing.T) {
	for members, expected := range validationErrors {
		var codec wire.Codec
		_, err := codec.Decode([]byte(initializeLine))
		require.NoError(t, err)
		frame, err := codec.Decode([]byte(`{"id":1,` + members + `}`))
		require.NoError(t, err)
		require.Contains(t, frame.(wire.Request).Params.(wire.Call).ValidationError, expected)
	}
}

func TestDecodeIgnoresUnknownMembers(t *testing.T) {
	frame, err := new(wire.Codec).Decode([]byte(`{"jsonrpc":"2.0","id":"a","method":"turn/start","params":` +
		`{"threadId":"t","threadID":1,"sandbox":{},"cwd":null,"input":[{"type":"text","text":"hi","text_elements":[],"more":1}]}}` + "\r\n"))
	require.NoError(t, err)
	require.Equal(t, wire.Request{ID: `"a"`, Params: wire.TurnStart{Thread: "t", Input: wire.Input{Text: "hi"}}}, frame)
}

func TestDecodeRejectsInvalidLines(t *testing.T) {
	for _, line := range []string{"", "{not json", "[]", "null", `{"id":90}`, `{"id":1,"id":2,"method":"model/list"}`} {
		_, err := new(wire.Codec).Decode([]byte(line))
		require.Error(t, err, line)
	}
}

func TestSpecialCharactersRoundTrip(t *testing.T) {
	const text = "100% <b>\"\\\n\u2028"
	for _, codec := range []wire.Codec{{}, {Legacy: true}} {
		for _, kind := range []wire.ItemType{wire.UserMessage, wire.AgentMessage, wire.CommandExecution} {
			item := wire.Item{Type: kind, Text: text}
			if kind == wire.CommandExecution {
				item.Run = &wire.Execution{}
			}
			line := codec.Encode(wire.ItemStarted{Item: item})
			require.Contains(t, string(line), "\u2028", "U+2028 must be unescaped, as in Codex's output")
			frame, err := codec.Decode(line)
			require.NoError(t, err)
			require.Equal(t, wire.ItemStarted{Item: item}, frame)
		}
	}
}

// FuzzDecode checks that every decoded frame encodes to valid JSON.
func FuzzDecode(f *testing.F) {
	f.Add(initializeLine)
	f.Add(`{"method":"item/completed","params":{"item":{"type":"commandExecution","command":"sh -c 'a b'"}}}`)
	f.Add(`{"method":"turn/completed","params":{"turn":{"error":{},"items":[{"type":"userMessage","content":[{"type":"image"}]}]}}}`)
	f.Add(`{"id":1,"result":{"thread":{"status":{"type":"active","activeFlags":["a"]},"turns":[{}]}}}`)
	for members := range validationErrors {
		f.Add(`{"id":1,` + members + `}`)
	}
	f.Fuzz(func(t *testing.T, line string) {
		var codec wire.Codec
		codec.Encode(wire.Request{ID: "1", Params: wire.ThreadResume{}})
		if frame, err := codec.Decode([]byte(line)); err == nil {
			require.True(t, json.Valid(codec.Encode(frame)))
		}
	})
}
