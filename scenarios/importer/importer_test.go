package importer_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentsim/agentsim/internal/property"
	"github.com/agentsim/agentsim/scenarios/internal/language"
	"github.com/agentsim/agentsim/scenarios/internal/world"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentsim/agentsim/internal/recording"
	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/scenarios/importer"
)

// Recording and importing each case must reproduce its steps and its finding, if any.
var roundTrips = []struct{ agent, steps, finding string }{
	{"codex", `desk send "say: message 1"; desk send "fail: message 2"; desk compact`, ""},
	{"codex", `desk send "hold: message 1"; codex fault withhold-echo; desk send "say: message 2"; desk stop`, "this steer was acknowledged and never recorded"},
	{"codex", `desk send "hold: message 1"; codex fault refuse-interrupt; desk stop; codex release`, "this Stop was refused, and the turn ran to its end"},
	{"codex", `desk send "hold: message 1"; codex fault refuse-interrupt; desk stop`, "this Stop was refused, and the host never sent it again"},
	{"codex", `desk send "hold: message 1"; codex fault fail-interrupt; desk stop; desk send "say: message 2"`, "still open"},
	{"codex", `desk send "hold: message 1"; codex fault ignore-interrupt; desk stop; wait 30s; desk send "say: message 2"`, "this Stop was never answered"},
	{"codex", `desk send "hold: message 1"; codex fault steer-after-end; desk send "say: message 2"`, ""},
	{"codex", `codex fault delay-turn-started; desk send "say: message 1"; desk stop; codex release delay-turn-started`, "this message was acknowledged and never recorded"},
	{"codex", `desk send "ask: message 1"; codex fault exit; desk send "question: message 2"; desk answer`, "the agent exited unexpectedly, with status 1"},
	{"codex", `desk send "background: message 1"; desk answer; desk stop-task`, ""},
	{"codex", `desk send "say: message 1"; codex fault begin-turn; host evict; desk send "say: message 2"; desk rewind`, ""},
	{"claude", `desk send "hold: message 1"; desk send "say: message 2"; claude release`, ""},
	{"claude", `desk send "ask: message 1"; desk send "say: message 2"; desk decline`, ""},
	{"claude", `claude fault withhold-echo; desk send "say: message 1"; desk stop`, ""},
	{"claude", `desk send "hold: message 1"; desk send "say: message 2"; claude fault exit`, "this message was acknowledged and never recorded"},
	{"claude", `desk send "hold: message 1"; order; claude release; claude finishes the turn; desk stop; host gets stop from desk; end`, ""},
	{"claude", `desk send "hold: message 1"; host quit; host start`, "in the middle of a turn, with no Stop"},
	{"claude", `desk send "background: message 1"; desk answer; claude release tasks`, ""},
}

func TestRecordAndImportRoundTrip(t *testing.T) {
	for _, c := range roundTrips {
		t.Run(c.agent+" "+c.steps, func(t *testing.T) {
			result := importRecording(t, runScenario(t, formatScenario(c.agent, c.steps)).wire.Bytes(), importer.Options{})
			assert.Contains(t, result.Scenario, "agent "+c.agent)
			assert.Empty(t, cmp.Diff(c.steps, joinSteps(result.Scenario)), "-expected +actual")
			if c.finding == "" {
				assert.Empty(t, result.Findings)
			} else {
				assert.Contains(t, fmt.Sprint(result.Findings), c.finding)
			}
		})
	}
}

func TestGeneratedChatsRoundTripToSameEvents(t *testing.T) {
	moves := []string{
		`desk send "say: N"`, `desk send "hold: N"`, `desk send "hold: N"`, `desk send "ask: N"`, `desk send "question: N"`,
		`desk send "background: N"`, `desk send "fail: N"`, "desk stop", "desk stop", "desk answer", "desk answer", "desk decline",
		"desk compact", "desk stop-task", "AGENT release", "AGENT release tasks", "AGENT suffers exit", "host quit; host start",
		"host evict", `AGENT fault withhold-echo; desk send "say: N"`, "AGENT release withhold-echo",
	}
	// Holds only approximate these races, so the imported scenario must run but may produce different events.
	races := []string{
		"AGENT fault refuse-interrupt; desk stop; host gets stop from desk", "AGENT fault ignore-interrupt; desk stop",
		`desk send "say: N"; host gets send from desk; desk stop`, `desk send "hold: N"; desk send "ask: N b"`, "desk answer; desk stop",
	}
	property.Check(t, func(t *rapid.T) {
		agent := rapid.SampledFrom(world.AgentNames()).Draw(t, "agent")
		text := `desk send "say: first"`
		racy, choices := rapid.Bool().Draw(t, "racy"), moves
		if racy {
			choices = slices.Concat(races, moves)
		}
		for n, move := range rapid.SliceOfN(rapid.SampledFrom(choices), 1, 10).Draw(t, "moves") {
			// An order block skips a step that is not enabled.
			text += "; order; " + strings.NewReplacer("AGENT", agent, ": N", fmt.Sprint(": ", n)).Replace(move) + "; end"
		}
		original := runScenario(t, formatScenario(agent, text))
		result := importRecording(t, original.wire.Bytes(), importer.Options{})
		replayed := runScenario(t, result.Scenario)
		requireAllStepsEnabled(t, replayed, result.Scenario)
		if !racy && len(result.Omissions) == 0 {
			require.Empty(t, cmp.Diff(original.summarizeEvents(), replayed.summarizeEvents()), "-original +imported\n%s", result.Scenario)
		}
	})
}

func TestSharedTurnAfterApprovalIsReportedAsOmission(t *testing.T) {
	const text = `desk send "ask: a"; claude fault withhold-echo; desk send "say: b"; desk answer; claude release withhold-echo`
	result := importRecording(t, runScenario(t, formatScenario("claude", text)).wire.Bytes(), importer.Options{})
	assert.Contains(t, fmt.Sprint(result.Omissions), "had a turn of its own")
}

func requireAllStepsEnabled(t require.TestingT, p *recordedRun, text string) {
	require.Empty(t, p.Notes, text)
	if p.Violation != nil {
		require.NotEqual(t, language.Expectation, p.Violation.Invariant, "%s\n%s", p.Violation.Message, text)
	}
}

func TestTextIsReplacedUnlessKeepText(t *testing.T) {
	for _, agent := range world.AgentNames() {
		wire := runScenario(t, formatScenario(agent, `desk send "my secret\x1b[2J\nplan"; desk send "ask: cat /home/secret"; desk answer`)).wire.Bytes()
		assert.NotContains(t, fmt.Sprint(importRecording(t, wire, importer.Options{})), "secret")
		scenarioWithText := importRecording(t, wire, importer.Options{KeepText: true}).Scenario
		assert.Contains(t, scenarioWithText, `desk send "say: my secret\x1b[2J\nplan"`)
		assert.Regexp(t, `desk send "ask: .*cat /home/secret`, scenarioWithText)
	}
}

func TestRaceOptionMovesLastActionsIntoRaceBlock(t *testing.T) {
	wire := runScenario(t, formatScenario("codex", `desk send "hold: a"; codex fault withhold-echo; desk send "b"; codex fault fail-interrupt; desk stop`)).wire.Bytes()
	assert.Equal(t, `desk send "hold: message 1"; codex may fail-interrupt; race; desk send "say: message 2"; desk stop; meanwhile; codex release; end`,
		joinSteps(importRecording(t, wire, importer.Options{Race: new(2)}).Scenario))
}

// buildRecording builds a recording from lines such as > {"id":1}. The prefix is > for input, < for output, and # for a note.
func buildRecording(text string) []byte {
	var wire bytes.Buffer
	for line := range strings.Lines(strings.TrimSpace(text)) {
		dir := map[byte]recording.Direction{'>': recording.In, '<': recording.Out, '#': recording.OffWire}[line[0]]
		wire.Write(recording.Append(nil, recording.Entry{Direction: dir, Frame: []byte(strings.TrimSpace(line[1:]))}))
	}
	return wire.Bytes()
}

func TestOverlappingLaunchesAndChatsAreSeparated(t *testing.T) {
	wire := buildRecording(`
# {"event":"spawn","pid":1}
> {"id":1,"method":"turn/start","params":{"threadId":"a","input":[{"type":"text","text":"one"}]}}
# {"event":"spawn","pid":2}
> {"id":1,"method":"turn/start","params":{"threadId":"b","input":[{"type":"text","text":"two"}]}}
> {"id":2,"method":"turn/start","params":{"threadId":"c","input":[{"type":"text","text":"title"}],"outputSchema":{}}}
# {"event":"process","pid":1}
< {"id":1,"result":{}}
# {"event":"spawn","pid":3,"argv":["codex","--version"]}
# {"event":"stdout_text","text":"codex-cli 0.169.0"}`)
	last, first := importRecording(t, wire, importer.Options{KeepText: true}), importRecording(t, wire, importer.Options{KeepText: true, Chat: 1})
	assert.Contains(t, last.Scenario, `"say: two"`)
	assertDiagnostic(t, 4, "this message was neither acknowledged nor recorded", last.Findings)
	assertDiagnostic(t, 2, "another chat is left out; --chat 1 picks it", last.Omissions)
	assertDiagnostic(t, 2, "this message was acknowledged and never recorded", first.Findings)
}

func assertDiagnostic(t *testing.T, line int, text string, actual []importer.Diagnostic) {
	t.Helper()
	assert.Empty(t, cmp.Diff([]importer.Diagnostic{{Line: line, Text: text}}, actual), "-expected +actual")
}

func TestClosedStdinIsReportedAsPossibleCrash(t *testing.T) {
	result := importRecording(t, buildRecording(`
> {"type":"user","message":{"content":"one"}}
# {"event":"stdin_closed"}`), importer.Options{})
	assert.Contains(t, result.Scenario, "the host quit, crashed or was killed")
}

func TestLaunchesWithSamePIDAreSeparatedByStartTime(t *testing.T) {
	result := importRecording(t, buildRecording(`
# {"event":"spawn","pid":2.0,"time":"2027-01-01T00:00:00Z"}
> {"id":1,"method":"turn/start","params":{"threadId":"a"}}
< {"method":"turn/started","params":{"threadId":"a"}}
< {"method":"item/started","params":{"threadId":"a","item":{"type":"userMessage"}}}
> {"id":2,"method":"turn/interrupt","params":{"threadId":"a"}}
# {"event":"spawn","pid":2.0,"time":"2027-01-01T00:00:01Z"}
# {"event":"process","pid":2.0,"time":"2027-01-01T00:00:00Z"}
< {"id":2,"error":{"code":-32600.0}}`), importer.Options{})
	assert.Contains(t, result.Scenario, "codex fault refuse-interrupt")
}

func TestImportWithoutEchoOrMessageIDs(t *testing.T) {
	result := importRecording(t, buildRecording(`
> {"type":"user","message":{"content":"one"}}
< {"type":"system","subtype":"init","session_id":"s"}
< {"type":"assistant"}
> {"type":"user","message":{"content":[{"type":"image"}]}}
< {"type":"result"}
< {"type":"system","subtype":"init"}
> {"type":"control_request","request_id":"r","request":{"subtype":"interrupt"}}
< {"type":"control_response","response":{"subtype":"success","request_id":"r"}}
< {"type":"assistant"}
< {"type":"assistant"}
< {"type":"result","terminal_reason":"completed"}`), importer.Options{})
	assert.Contains(t, joinSteps(result.Scenario), `desk send "hold: message 1"; desk send "hold: message 2"; claude release; order`)
	assertDiagnostic(t, 7, "this Stop was acknowledged, and the turn ran to its end", result.Findings)
	assertDiagnostic(t, 4, "an attachment is left out", result.Omissions)
}

// TestRecordings imports and runs every recording in the directory AGENTSIM_RECORDINGS and its subdirectories.
func TestRecordings(t *testing.T) {
	directory := os.Getenv("AGENTSIM_RECORDINGS")
	if directory == "" {
		t.Skip("set AGENTSIM_RECORDINGS to a directory of recordings")
	}
	paths, _ := filepath.Glob(filepath.Join(directory, "*.jsonl"))
	nestedPaths, _ := filepath.Glob(filepath.Join(directory, "*", "*.jsonl"))
	require.NotEmpty(t, append(paths, nestedPaths...))
	for _, path := range append(paths, nestedPaths...) {
		t.Run(strings.TrimPrefix(path, directory), func(t *testing.T) {
			wire, err := os.ReadFile(path)
			require.NoError(t, err)
			for _, opts := range []importer.Options{{}, {KeepText: true}} {
				text := importRecording(t, wire, opts).Scenario
				p := runScenario(t, text)
				requireAllStepsEnabled(t, p, text)
				require.Nil(t, p.Violation, text)
			}
			runScenario(t, importRecording(t, wire, importer.Options{Race: new(3)}).Scenario)
		})
	}
}

// FuzzImport deletes, repeats and corrupts lines of recordings. Every successful import must parse as a scenario.
func FuzzImport(f *testing.F) {
	var recordings [][][]byte
	for i, c := range roundTrips {
		recordings = append(recordings, bytes.SplitAfter(runScenario(f, formatScenario(c.agent, c.steps)).wire.Bytes(), []byte("\n")))
		f.Add(uint8(i), []byte{3, 9, 12, 9, 20}, `{"dir":"in","frame":{"method":"turn/start"}}`)
	}
	f.Fuzz(func(t *testing.T, caseIndex uint8, selectors []byte, extra string) {
		lines := recordings[int(caseIndex)%len(recordings)]
		var wire []byte
		lineIndex := 0
		for _, selector := range selectors { // The high 5 bits are a line offset, and the low 3 bits a line count.
			lineIndex = (lineIndex + int(selector>>3)) % len(lines)
			wire = append(wire, bytes.Join(lines[lineIndex:min(lineIndex+int(selector&7), len(lines))], nil)...)
		}
		opts := importer.Options{KeepText: true, Race: new(int(caseIndex) % 4)}
		if result, err := importer.Import("wire", bytes.NewReader(append(wire, extra...)), opts); err == nil {
			_, err = scenarios.Parse("imported", strings.NewReader(result.Scenario))
			require.NoError(t, err, result.Scenario)
		}
	})
}

func BenchmarkImport(b *testing.B) {
	const stepsPerCycle = 5
	cycle := runScenario(b, formatScenario("codex", `desk send "hold: a"; desk send "ask: b"; desk answer; desk send "hold: c"; desk stop; host evict`)).wire.String()
	for _, n := range []int{1_000, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var wire []byte
			for i := range n / stepsPerCycle {
				wire = append(wire, strings.ReplaceAll(cycle, `"desk-`, fmt.Sprintf(`"%d-`, i))...)
			}
			b.SetBytes(int64(len(wire)))
			b.ReportAllocs()
			for b.Loop() {
				require.GreaterOrEqual(b, strings.Count(importRecording(b, wire, importer.Options{}).Scenario, "\ndesk "), n)
			}
		})
	}
}
