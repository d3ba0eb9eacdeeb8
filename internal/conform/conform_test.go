package conform

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/agentsim/agentsim/internal/fake/testagent"
	"github.com/agentsim/agentsim/internal/recording"
)

var toyCodex = testagent.Program

func TestMain(m *testing.M) {
	toyCodex.Name = "codex"
	toyCodex.MainIfInstalled()
	goleak.VerifyTestMain(m)
}

// interruptedRecording is a turn of the toy agent, interrupted between two frames. The toy produces this order only when held.
const interruptedRecording = `0 note {"event":"spawn"}
1 in {"id":1,"method":"turn/start","text":"say: hi"}
2 out {"id":1,"result":[]}
3 out {"method":"turn/started"}
4 in {"id":2,"method":"turn/interrupt"}
5 out {"id":2,"result":["say: hi"]}
6 out {"method":"turn/completed"}
7 note {"event":"stdin closed"}
8 note {"event":"exit","code":0}`

func replayToy(t *testing.T, edits ...string) Result {
	t.Helper()
	var entries []recording.Entry
	for line := range strings.Lines(strings.NewReplacer(edits...).Replace(interruptedRecording)) {
		entry := recording.Entry{Line: len(entries) + 1}
		_, err := fmt.Sscan(line, &entry.Millis, &entry.Direction)
		require.NoError(t, err)
		entry.Frame = []byte(strings.SplitN(strings.TrimSpace(line), " ", 3)[2])
		entries = append(entries, entry)
	}
	result, err := (&Replayer{Program: toyCodex}).Replay(t.Context(), entries)
	require.NoError(t, err)
	return result
}

func TestReplayDeliversInputAtRecordedPosition(t *testing.T) {
	result := replayToy(t)
	require.Empty(t, result.Differences)
	require.Empty(t, result.Deviations)
}

func TestReplayReordersFrameAndInput(t *testing.T) {
	result := replayToy(t, "5 out", `5 out {"method":"item/agentMessage/delta","text":"hi"}`+"\n5 out")
	require.Empty(t, result.Differences)
	assert.Empty(t, cmp.Diff([]string{"speaks"}, result.Deviations), "-expected +actual")
}

func TestReplayReportsDifferences(t *testing.T) {
	for expected, edit := range map[string][]string{
		"exit status: real 1, fake 0":                   {`"code":0`, `"code":1`},
		`result.0: real "say: ho", fake "say: hi"`:      {`["say: hi"]`, `["say: ho"]`},
		"real: out:turn/begun":                          {"turn/started", "turn/begun"},
		"real: out:response:turn/interrupt:error":       {`"result":["say: hi"]`, `"error":{"code":1}`},
		"real: exit 0; fake: out:turn/completed":        {`6 out {"method":"turn/completed"}` + "\n", ""},
		`fake: out:item/agentMessage/delta {"method":"`: {"4 in", "400 in"}, // The real agent was idle for 400 ms, but the fake sends output.
	} {
		require.Contains(t, fmt.Sprint(replayToy(t, edit...).Differences), expected)
	}
}

func TestMatcherRequiresOneToOneIDMapping(t *testing.T) {
	const a, b = "01a2d53c-83f3-7931-b444-aa7a3c51668d", "01a2d53c-840d-7f83-96dc-e0464c89b974"
	m := newMatcher(false)
	compare := func(actual, fake string) []string { return m.compareFrames([]byte(actual), []byte(fake)) }
	require.Empty(t, compare(`{"turnId":"`+a+`","pid":1}`, `{"turnId":"`+b+`","more":1}`))
	require.Empty(t, compare(`{"message":"no turn `+a+` in /a/b"}`, `{"message":"no turn `+b+` in /c/d"}`))
	require.JSONEq(t, `{"turnId":"`+b+`","uuid":"ours"}`, m.translateInput([]byte(`{"turnId":"`+a+`","uuid":"ours"}`)))
	require.Len(t, compare(`{"turnId":"`+a+`"}`, `{"turnId":"new"}`), 1)
	require.Len(t, compare(`{"turnId":"new"}`, `{"turnId":"`+b+`"}`), 1)
	require.Len(t, compare(`{"uuid":"ours"}`, `{"uuid":"theirs"}`), 1)
	require.Len(t, compare(`{"turns":[{},{}],"completedAt":null}`, `{"turns":[{}],"completedAt":7}`), 2)
	m.strict = true
	require.Len(t, compare(`{"pid":1}`, `{}`), 1)
}

const sampleCase = "# a turn\nlaunch A=b\nsend {\"id\":1,\"method\":\"turn/start\",\"text\":\"say: $new\"}\nwait turn/completed\n"

func TestCapturedCaseReplaysWithoutDifferences(t *testing.T) {
	path, err := toyCodex.Install(t.TempDir())
	require.NoError(t, err)
	c, err := ReadCase("codex", "sample", strings.NewReader(sampleCase+"kill SIGTERM\nlaunch\ncall thread/read\nclose\nwait exit"))
	require.NoError(t, err)
	entries, err := CaptureCase(t.Context(), "codex", path, c)
	require.NoError(t, err)
	result, err := (&Replayer{Program: toyCodex}).Replay(t.Context(), entries)
	require.NoError(t, err)
	require.Empty(t, result.Differences)
	require.Contains(t, strings.Join(result.Transcript, "\n"), `"result":["say: `)
}

func TestReadCaseNormalizesBOMWhitespaceAndLetterCase(t *testing.T) {
	expected, err := ReadCase("codex", "c", strings.NewReader(sampleCase))
	require.NoError(t, err)
	variant := strings.NewReplacer("\n", " \r\n\t", "launch ", "LAUNCH\t").Replace(strings.TrimSpace(sampleCase))
	actual, err := ReadCase("codex", "c", strings.NewReader("\ufeff"+variant))
	require.NoError(t, err)
	assert.Empty(t, cmp.Diff(expected, actual, cmp.AllowUnexported(Case{}, step{})), "-expected +actual")
}

func TestReadCaseRejectsInvalidInput(t *testing.T) {
	for text, expected := range map[string]string{
		"": "c: no steps", "prompt hi": "c:1: no agent is running", "open\n\nshout": `c:3: unknown step "shout"`,
		"open\ncall x {": "c:2: call requires valid JSON", "open\nclose now": "c:2: close takes no arguments", "open\nallow it": "c:2: the step takes no arguments",
		"open\npause 1h": "c:2: pause requires", "open\nkill 9": "c:2: kill requires", "open\ntouch ../a": "c:2: touch requires",
		strings.Repeat(" ", maxCaseBytes+1): "c: larger than",
	} {
		_, err := ReadCase("claude", "c", strings.NewReader(text))
		require.ErrorContains(t, err, expected)
	}
	for agent := range dialects {
		cases, err := LoadBuiltInCases(agent)
		require.NoError(t, err)
		require.NotEmpty(t, cases)
	}
}

func FuzzReadCase(f *testing.F) {
	f.Add(sampleCase + "resume -c a=b\nprompt $TEXT \"x\"\ndeny\npause 1s")
	f.Fuzz(func(t *testing.T, text string) {
		for agent := range dialects {
			c, err := ReadCase(agent, "c", strings.NewReader(text))
			if err != nil {
				require.True(t, strings.HasPrefix(err.Error(), "c:"))
			}
			for _, s := range c.steps {
				require.Contains(t, verbs, s.verb)
			}
		}
	})
}
