package importer_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"
	"pgregory.net/rapid"

	"github.com/agentsim/agentsim/internal/property"
	"github.com/agentsim/agentsim/internal/recording"
	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/scenarios/importer"
	"github.com/agentsim/agentsim/sim"
)

// readLogFixtures returns the files of testdata/logs.txtar by name. NAME.jsonl is imported as NAME.scenario.
func readLogFixtures(tb testing.TB) map[string][]byte {
	tb.Helper()
	archive, err := txtar.ParseFile("testdata/logs.txtar")
	require.NoError(tb, err)
	files := map[string][]byte{}
	for _, file := range archive.Files {
		files[file.Name] = file.Data
	}
	return files
}

func requireSweepPasses(t require.TestingT, text string) {
	s, err := scenarios.Parse("imported", strings.NewReader(text))
	require.NoError(t, err, text)
	report, err := scenarios.Sweep(context.Background(), []*scenarios.Scenario{s}, scenarios.Options{})
	require.NoError(t, err)
	require.Equal(t, sim.VerdictPassed, report.Verdict, "%s\n%v", text, report)
}

func TestAgentLogsImportAsRunnableScenarios(t *testing.T) {
	files := readLogFixtures(t)
	for name, log := range files {
		if name, isLog := strings.CutSuffix(name, ".jsonl"); isLog {
			t.Run(name, func(t *testing.T) {
				result := importRecording(t, log, importer.Options{})
				assert.Empty(t, cmp.Diff(string(files[name+".scenario"]), result.Scenario), "-expected +actual")
				assert.NotContains(t, fmt.Sprint(result), "secret")
				requireSweepPasses(t, result.Scenario)
				for _, keepText := range []bool{false, true} {
					text := importRecording(t, log, importer.Options{Race: new(0), KeepText: keepText}).Scenario
					assert.NotContains(t, text, "\nrace\n")
					run := runScenario(t, text)
					requireAllStepsEnabled(t, run, text)
					assert.Nil(t, run.Violation, text)
				}
			})
		}
	}
}

func TestKeepTextKeepsOnlyUserMessagesOfLogs(t *testing.T) {
	files := readLogFixtures(t)
	for _, name := range []string{"rollout-steer-stop", "transcript-fold-stop", "stream-echo"} {
		text := importRecording(t, files[name+".jsonl"], importer.Options{KeepText: true}).Scenario
		assert.Contains(t, text, "secret steer", name)
		assert.NotContains(t, text, "/home/", name)
	}
}

func TestLogEncodingDoesNotChangeScenario(t *testing.T) {
	files := readLogFixtures(t)
	for _, name := range []string{"rollout-steer-stop", "transcript-fold-stop", "stream-echo"} {
		log := string(files[name+".jsonl"])
		wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+log)))
		require.NoError(t, err)
		variants := map[string]string{
			"CRLF": strings.ReplaceAll(log, "\n", "\r\n"), "byte-order mark": "\ufeff" + log, "UTF-16": string(wide),
			"no final newline": strings.TrimSpace(log), "truncated last line": log + `{"type":"user","message":{"con`,
		}
		for variant, text := range variants {
			result, err := importer.Import("log", iotest.OneByteReader(strings.NewReader(text)), importer.Options{})
			require.NoError(t, err, "%s: %s", name, variant)
			assert.Empty(t, cmp.Diff(string(files[name+".scenario"]), result.Scenario), "%s: %s: -expected +actual", name, variant)
		}
	}
}

func TestUnsupportedFileErrorNamesCause(t *testing.T) {
	const sessionRow = `{"type":"session_meta","payload":{"id":"t"}}` + "\n"
	expectedErrors := map[string]string{
		`{"name":"agentsim"}`:                                "log: unknown kind of JSON lines; import reads a Codex rollout file",
		`{"type":"thread.started","thread_id":"t"}`:          `log:1: the output of "codex exec --json" contains no messages`,
		`{"method":"turn/started","params":{}}`:              "log:1: the file contains JSON-RPC frames with no direction",
		`{"type":"user","sessionId":"s","isSidechain":true}`: "log: the file is the transcript of a Claude Code sub-agent",
		"{\n  \"type\": \"session_meta\"\n}":                 "not indented JSON",
		"> hello\nHi!":                                       "import reads a Codex rollout file",
		"":                                                   "log: the file is empty",
		sessionRow:                                           "log: the file is a Codex rollout file, but contains no message",
		sessionRow + `{"type":"event_msg",,}` + "\n" + sessionRow: "log:2: expected one JSON object per line",
	}
	for text, expected := range expectedErrors {
		_, err := importer.Import("log", strings.NewReader(text), importer.Options{})
		assert.ErrorContains(t, err, expected, text)
	}
}

func TestLongLogKeepsLastTurnsThatFitScenario(t *testing.T) {
	const turn = `{"type":"user","sessionId":"s","message":{"content":"a"}}
{"type":"assistant","message":{"stop_reason":"end_turn"}}
`
	result := importRecording(t, []byte(strings.Repeat(turn, 100_001)), importer.Options{})
	_, err := scenarios.Parse("imported", strings.NewReader(result.Scenario))
	require.NoError(t, err)
	assert.True(t, strings.HasSuffix(result.Scenario, "message 100001\"\n"))
	assertDiagnostic(t, 2003, "the turns before this message are left out, since a scenario has at most 100000 statements", result.Omissions)
}

func extractOutput(t require.TestingT, wire []byte) (output []byte) {
	entries, err := recording.Read("wire", bytes.NewReader(wire))
	require.NoError(t, err)
	for _, entry := range entries {
		if entry.Direction == recording.Out {
			output = append(append(output, entry.Frame...), '\n')
		}
	}
	return output
}

func TestStreamOutputImportsAsSameStepsAsRecording(t *testing.T) {
	for _, steps := range []string{
		`desk send "say: message 1"; desk send "fail: message 2"; desk compact`,
		`desk send "hold: message 1"; desk send "say: message 2"; claude release`,
		`desk send "ask: message 1"; desk send "say: message 2"; desk decline`,
		`desk send "question: message 1"; desk answer; desk send "hold: message 2"; desk stop; desk send "say: message 3"`,
		`desk send "hold: message 1"; claude fault exit; desk send "say: message 2"`,
		`claude fault withhold-echo; desk send "say: message 1"; desk stop`,
		`desk send "background: message 1"; desk answer; claude release tasks`,
	} {
		output := extractOutput(t, runScenario(t, formatScenario("claude", steps)).wire.Bytes())
		assert.Empty(t, cmp.Diff(steps, joinSteps(importRecording(t, output, importer.Options{Race: new(0)}).Scenario)), "-expected +actual")
	}
}

func TestInferredRaceOfGeneratedChatPassesSweep(t *testing.T) {
	moves := []string{
		`desk send "say: N"`, `desk send "hold: N"`, `desk send "ask: N"`, `desk send "fail: N"`, "desk stop", "desk stop",
		"desk answer", "desk decline", "claude release", "claude suffers exit",
	}
	property.Check(t, func(t *rapid.T) {
		text := `desk send "say: first"`
		for n, move := range rapid.SliceOfN(rapid.SampledFrom(moves), 1, 8).Draw(t, "moves") {
			text += "; order; " + strings.Replace(move, ": N", fmt.Sprint(": ", n), 1) + "; end"
		}
		output := extractOutput(t, runScenario(t, formatScenario("claude", text)).wire.Bytes())
		requireSweepPasses(t, importRecording(t, output, importer.Options{}).Scenario)
	})
}

func BenchmarkImportLog(b *testing.B) {
	files := readLogFixtures(b)
	for _, name := range []string{"rollout-steer-stop", "transcript-fold-stop", "stream-echo"} {
		for _, copyCount := range []int{1_000, 10_000} {
			b.Run(fmt.Sprintf("%s/%d", name, copyCount), func(b *testing.B) {
				var log []byte
				for index := range copyCount {
					date := time.Date(2027, 1, 1+index, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
					log = append(log, strings.NewReplacer(`"id-`, fmt.Sprintf(`"%d-`, index), "2027-01-01", date).Replace(string(files[name+".jsonl"]))...)
				}
				b.SetBytes(int64(len(log)))
				b.ReportAllocs()
				for b.Loop() {
					require.Equal(b, 3*copyCount, strings.Count(importRecording(b, log, importer.Options{}).Scenario, "desk send"))
				}
			})
		}
	}
}
