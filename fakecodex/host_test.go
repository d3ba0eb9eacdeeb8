package fakecodex_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/offline"
	"github.com/agentsim/agentsim/scenarios/faketest"
)

func TestMain(m *testing.M) {
	faketest.Main(fakecodex.Program)
	offline.Enter()
	goleak.VerifyTestMain(m)
}

// A testHost runs a script against one fakecodex process at a time.
type testHost struct {
	t *testing.T
	*faketest.Fake
	args         []string
	process      faketest.Process
	reader       *bufio.Reader
	codec        wire.Codec
	variables    map[string]string
	requestCount int
	// Every line read from the fake, with its decoded frame.
	received []receivedLine
}

type receivedLine struct {
	frame wire.Frame
	text  []byte
}

func newTestHost(t *testing.T, version string) *testHost {
	t.Helper()
	h := &testHost{t: t, Fake: faketest.New(t, fakecodex.Program), variables: map[string]string{}}
	h.Version(version)
	h.args = []string{"CODEX_HOME=" + t.TempDir(), "app-server"}
	return h
}

func (h *testHost) launchAndInitialize(args ...string) {
	h.process = h.Launch(append(h.args, args...)...)
	h.reader, h.codec = bufio.NewReader(h.process), wire.Codec{}
	h.writeFrame(wire.Request{ID: `"hello"`, Params: initializeParams})
	for h.readFrame().Method() != "remoteControl/status/changed" {
		continue
	}
}

func (h *testHost) writeFrame(frame wire.Frame) {
	_, err := fmt.Fprintf(h.process, "%s\n", h.codec.Encode(frame))
	require.NoError(h.t, err)
}

func (h *testHost) expandVariables(text string) string {
	for name, value := range h.variables {
		text = strings.ReplaceAll(text, "$"+name, value)
	}
	return text
}

// sendRequest sends method with members, the body of a JSON object, as params. It adds threadId if absent.
func (h *testHost) sendRequest(method, members string) {
	if !strings.Contains(members, `"threadId"`) && h.variables["thread"] != "" {
		members = strings.TrimSuffix(`"threadId":"$thread",`+members, ",")
	}
	h.requestCount++
	h.writeFrame(wire.Request{ID: wire.NumberID(h.requestCount), Params: wire.Call{Name: method, Params: wire.Raw("{" + h.expandVariables(members) + "}")}})
}

// readFrame returns the next frame, and stores its IDs in h.variables for later requests.
func (h *testHost) readFrame() wire.Frame {
	line, err := h.reader.ReadBytes('\n')
	require.NoError(h.t, err)
	frame, err := h.codec.Decode(line)
	require.NoError(h.t, err)
	h.received = append(h.received, receivedLine{frame: frame, text: line})
	var ids struct {
		Result struct {
			Thread, Turn, QueuedSubmission struct{ ID string }
			NextCursor                     json.RawMessage
			Data                           []struct{ ProcessID string }
		}
	}
	_ = json.Unmarshal(line, &ids) // A frame with a different structure contains no relevant ID.
	found := map[string]string{
		"thread": ids.Result.Thread.ID, "turn": ids.Result.Turn.ID, "queued": ids.Result.QueuedSubmission.ID, "cursor": string(ids.Result.NextCursor),
	}
	if len(ids.Result.Data) > 0 {
		found["process"] = ids.Result.Data[0].ProcessID
	}
	if request, ok := frame.(wire.Request); ok {
		found["prompt"] = string(request.ID)
	}
	for name, value := range found {
		if value != "" {
			h.variables[name] = value
		}
	}
	return frame
}

var ignoredNotifications = []string{"deprecationNotice", "thread/goal/cleared", "thread/tokenUsage/updated", "account/rateLimits/updated", "thread/readState/changed"}

// getScriptLabel returns the name that scripts use for frame, or "" if scripts ignore it.
func getScriptLabel(frame wire.Frame) string {
	switch f := frame.(type) {
	case wire.Answer:
		if _, isThread := f.Result.(wire.ThreadResult); isThread && f.To == "thread/read" {
			return "history:" + strings.ReplaceAll(strings.TrimPrefix(getFrameLabel(f), "| "), " ", ";")
		}
		return "ok"
	case wire.Refusal:
		return "refused"
	case wire.Request:
		return "asks"
	case wire.Error:
		return "error"
	case wire.Notice:
		if !slices.Contains(ignoredNotifications, f.Name) {
			return strings.TrimPrefix(f.Name, "thread/")
		}
	}
	return getFrameLabel(frame)
}

// runScript executes script. testdata/README.md describes the syntax.
func (h *testHost) runScript(name, script string) {
	firstLineIndex := 0
	for i, line := range strings.Split(script, "\n") {
		location := fmt.Sprintf("%s:%d", name, i+1)
		verb, argument, _ := strings.Cut(strings.TrimSpace(line), " ")
		input := fmt.Sprintf(`"input":[{"type":"text","text":%q}]`, argument)
		switch verb {
		case "", "#":
		case "launch":
			h.launchAndInitialize(strings.Fields(argument)...)
		case "open":
			h.launchAndInitialize(strings.Fields(argument)...)
			h.sendRequest("thread/start", "")
			h.readFrame()
			h.readFrame()
		case "prompt":
			h.sendRequest("turn/start", input)
		case "steer":
			h.sendRequest("turn/steer", `"expectedTurnId":"$turn",`+input)
		case "queue":
			h.sendRequest("thread/queue/add", `"clientUserMessageId":"m",`+input)
		case "interrupt":
			h.sendRequest("turn/interrupt", `"turnId":"$turn"`)
		case "history":
			h.sendRequest("thread/read", `"includeTurns":true`)
		case "call":
			method, members, _ := strings.Cut(argument, " ")
			h.sendRequest(method, members)
		case "answer":
			h.writeFrame(wire.Answer{ID: wire.ID(h.variables["prompt"]), Result: wire.Raw(argument)})
		case "fault":
			h.Fault(argument, faketest.When{})
		case "rule":
			match, script, _ := strings.Cut(argument, " ")
			h.Rule(match, script)
		case "release":
			h.Release(argument)
		case "wait":
			h.Wait(faketest.Point{Name: argument})
		case "close":
			require.NoError(h.t, h.process.Close())
		case "signal":
			h.Signal(argument)
		case "exit":
			require.Equal(h.t, argument, fmt.Sprint(h.process.Wait()), location)
		case "<", "...":
			firstLineIndex = len(h.received)
			h.expectLabels(location, strings.Fields(argument), verb == "...")
		case "has", "lacks":
			var text strings.Builder
			for _, received := range h.received[firstLineIndex:] {
				text.Write(received.text)
			}
			require.Equal(h.t, verb == "has", strings.Contains(text.String(), h.expandVariables(argument)), "%s: %s\n%s", location, line, &text)
		default:
			h.t.Fatalf("%s: unknown step %q", location, verb)
		}
	}
}

func (h *testHost) expectLabels(location string, expected []string, allowOtherFrames bool) {
	for actual := []string{}; len(actual) < len(expected); {
		name := getScriptLabel(h.readFrame())
		if name != "" && (!allowOtherFrames || name == expected[len(actual)]) {
			actual = append(actual, name)
			require.Empty(h.t, cmp.Diff(expected[:len(actual)], actual), "%s: -expected +actual\n%s", location, h.received[len(h.received)-1].text)
		}
	}
}
