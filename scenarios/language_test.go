package scenarios_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/scenarios/internal/syntax"
	"github.com/agentsim/agentsim/sim"
)

var syntaxErrors = map[string]string{
	"desk sned \"hi\"":                        `x:1: unknown word "sned". Did you mean "send"?`,
	"# comment\n\ndsk stop":                   `x:3: unknown word "dsk". Did you mean "desk"?`,
	"agent claude\ncodex fault exit":          `x:2: unknown word "codex". Use one of: `,
	"desk send hi":                            `x:1: quoted text is missing. Put the text in double quotes: CLIENT send "..."`,
	"desk send \"hi":                          `x:1: this quoted text is not valid. Close it with "`,
	"desk send \" \"":                         `x:1: the message is empty. Add text`,
	"desk stop now":                           `x:1: unexpected argument "now". Write: CLIENT stop`,
	"codex fault withold-echo":                `x:1: unknown fault "withold-echo". Did you mean "withhold-echo"?`,
	"codex fault":                             `x:1: missing fault at end of line. Add one of: resist-kill, `,
	"host fault lose-answer":                  `x:1: lose-answer needs a paired host, because a local call has no timeout. Add "set paired"`,
	"expect limit 18":                         `x:1: there is no known limit 18. Use a number from 1 to 17.`,
	`expect reached "codex: steer after end"`: `x:1: unknown race "codex: steer after end". Did you mean "codex: steer after the end"?`,
	"wait 5":                              `x:1: "5" is not a duration. Write it like 500ms`,
	"desk stop\nset paired":               `x:2: "set" is a setting and cannot follow a step. Move it above`,
	"client host phone":                   `x:1: client name "host" is invalid, reserved or already in use. Choose another`,
	"client a phone\nclient a phone":      `x:2: client name "a" is invalid, reserved or already in use.`,
	"client a tablet":                     `x:1: unknown kind of client "tablet". Use one of: desktop-sender`,
	"race\n desk stop":                    `x:1: this race block is never closed. Add "end"`,
	"race\norder":                         `x:2: blocks cannot be nested. Close the first`,
	"race\nend\nrace\nend":                `x:3: a scenario has at most one race block. Join the two`,
	"race\n wait 1s\nend":                 `x:2: "wait" cannot be in a race block. Move it outside`,
	"end":                                 `x:1: "end" belongs in a race block.`,
	"host exit with logof":                `x:1: unknown fault or option "logof". Did you mean "logoff"?`,
	"order\n codex echoes with exti\nend": `x:2: unknown fault or option "exti". Did you mean "exit"?`,
	"order\n codex gets x from hots\nend": `x:2: unknown sender "hots". Did you mean "host"?`,
	"order\n codex gets x\nend":           `x:2: the message or its sender is missing. Write: RECEIVER gets`,
	"order\n codex suffers exti\nend":     `x:2: unknown fault "exti". Did you mean "exit"?`,
	"order\n host times out no x\nend":    `x:2: unknown word "no". Did you mean "on"?`,
	`desk send "say: \xff"`:               `x:1: the escapes in this text are not UTF-8. Write a character`,
	"desk stop\ncodex may exit":           `x:2: "may" needs a race block below it. Move it above`,
	"race\nend\ncodex may exit":           `x:3: "may" needs a race block below it.`,
	"race\n host exit with logoff\nend":   `x:2: "with" cannot be in a race block. A sweep tries every option.`,
	"order\n expect limit 1\nend":         `x:2: "expect" cannot be in an order block.`,
	"set lagging desk":                    `x:1: unknown client "desk". Add a "client" line`,
	"desk send \"say: one\"\nexpect codex recorded \"say: oen\" never": `x:2: no line above sends "say: oen".`,
	"hold desk codex":                       `x:1: unknown receiver "codex". Use one of: host.`,
	"# nothing":                             `x:1: the scenario has no steps. Try "agentsim new"`,
	"desk stop\ndesk send \"caf\xe9\" more": `x:2: cannot read the file: encoding: invalid UTF-8. Save it as UTF-8 text.`,
}

func TestSyntaxErrorsIncludeLineCauseAndSuggestion(t *testing.T) {
	for text, expected := range syntaxErrors {
		_, err := scenarios.Parse("x", strings.NewReader(text))
		require.ErrorContains(t, err, expected, text)
	}
}

const validScenario = `agent codex
client desk desktop-outbox
desk send "say: Grüße, 世界 # \"quoted\""   # a comment
order
  desk send "hold: two"
  host gets turn/started from codex
  desk stop
end
expect desk screen
  > say: Grüße, 世界 # "quoted"
  ...
  > hold: two
  | (Interrupted after 0s)
  | * Cancellation requested.
`

func TestParseAcceptsEncodingAndWhitespaceVariants(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(validScenario)
	require.NoError(t, err)
	expected := run(t, parse(t, validScenario), "")
	require.Nil(t, expected.Violation)
	for name, text := range map[string]string{
		"CRLF":             strings.ReplaceAll(validScenario, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(validScenario, "\n", "\r"),
		"byte-order mark":  "\ufeff" + validScenario,
		"UTF-16":           utf16,
		"tabs":             strings.NewReplacer("\n  ", "\n\t", "desk send ", "desk\tsend\t").Replace(validScenario),
		"trailing spaces":  strings.ReplaceAll(validScenario, "\n", " \t\n"),
		"blank lines":      strings.ReplaceAll(validScenario, "\n", "\n\n"),
		"no final newline": strings.TrimSpace(validScenario),
		"other case":       strings.NewReplacer("desk", "Desk", "send", "SEND", "order", "Order", "codex", "Codex", "screen", "SCREEN").Replace(validScenario),
		"curly quotes":     strings.ReplaceAll(validScenario, `"hold: two"`, "“hold: two”"),
		"no-break spaces":  strings.ReplaceAll(validScenario, " ", "\u00a0"),
		"all indented":     "    " + strings.ReplaceAll(validScenario, "\n", "\n    "),
	} {
		assert.Empty(t, cmp.Diff(expected, run(t, parse(t, text), "")), "%s: -expected +actual", name)
	}
}

type infiniteReader byte

func (e infiniteReader) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestParseRejectsOversizedInput(t *testing.T) {
	for expected, source := range map[string]io.Reader{
		"larger than 64 MiB":            infiniteReader('x'),
		"more than 100000 statements":   strings.NewReader(strings.Repeat("desk stop\n", syntax.MaxStatements+1)),
		"more than 1000000 lines":       io.LimitReader(infiniteReader('\n'), 2_000_000),
		"at most 8 threads of 255 step": strings.NewReader("race\n" + strings.Repeat("desk stop\n", 256) + "end"),
	} {
		_, err := scenarios.Parse("x", source)
		require.ErrorContains(t, err, expected)
	}
}

func TestUpdateRewritesScreensAndHidesNoViolation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.scenario")
	const stale = "desk send \"say: one\"\r\nexpect desk screen\r\n  # why\r\n  wrong\r\ndesk send \"say: two\" # kept\r\nexpect desk screen\r\n"
	runUpdate := func(bug string) (scenarios.Result, string) {
		require.NoError(t, os.WriteFile(path, []byte(stale), 0o600))
		s, err := scenarios.Load(path)
		require.NoError(t, err)
		result, err := scenarios.Run(t.Context(), s, scenarios.Options{Update: true, Bug: bug})
		require.NoError(t, err)
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return result, string(text)
	}
	result, text := runUpdate("owner-stamp-blocks-start")
	assert.Equal(t, "LIVE-1", result.Violation.Invariant)
	assert.Equal(t, stale, text)

	_, text = runUpdate("")
	one := "  > say: one\r\n  | (Worked for 0s)\r\n  | one\r\n"
	assert.Equal(t, "desk send \"say: one\"\r\nexpect desk screen\r\n  # why\r\n"+one+"desk send \"say: two\" # kept\r\nexpect desk screen\r\n"+
		one+strings.ReplaceAll(one, "one", "two"), text)
}

func TestUpdateRefusesFileModifiedDuringRun(t *testing.T) {
	const original = "desk send \"say: one\"\nexpect desk screen\n  stale\n"
	for name, edited := range map[string]string{
		"appended comment": original + "# edit\n",
		"same length":      strings.Replace(original, "one", "two", 1),
		"syntax error":     original + "race\n",
		"truncated":        "",
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "a.scenario")
			require.NoError(t, os.WriteFile(path, []byte(original), 0o600))
			s, err := scenarios.Load(path)
			require.NoError(t, err)
			saveEdit := sync.OnceFunc(func() { require.NoError(t, os.WriteFile(path, []byte(edited), 0o600)) })

			result, err := scenarios.Run(t.Context(), s, scenarios.Options{Update: true, Watch: func(any) { saveEdit() }})
			require.ErrorContains(t, err, "cannot update "+path+": the file was modified during the run")
			assert.False(t, result.Updated)
			actual, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Equal(t, edited, string(actual))
		})
	}
}

func TestUpdateDoesNotRecreateDeletedFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.scenario")
	require.NoError(t, os.WriteFile(path, []byte("expect desk screen\n  stale\n"), 0o600))
	s, err := scenarios.Load(path)
	require.NoError(t, err)
	require.NoError(t, os.Remove(path))

	_, err = scenarios.Run(t.Context(), s, scenarios.Options{Update: true})
	require.ErrorIs(t, err, os.ErrNotExist)
	assert.NoFileExists(t, path)
}

func TestUpdatePreservesEncoding(t *testing.T) {
	const blank = "desk send \"say: é\"\nexpect desk screen\n"
	for _, e := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
		path := filepath.Join(t.TempDir(), "a.scenario")
		before, _ := e.NewEncoder().Bytes([]byte(blank))
		expected, _ := e.NewEncoder().Bytes([]byte(blank + "  > say: é\n  | (Worked for 0s)\n  | é\n"))
		require.NoError(t, os.WriteFile(path, before, 0o600))
		s, err := scenarios.Load(path)
		require.NoError(t, err)
		_, err = scenarios.Run(t.Context(), s, scenarios.Options{Update: true})
		require.NoError(t, err)
		actual, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, expected, actual)
	}
}

func TestNodeStepNamesParseInOrderBlock(t *testing.T) {
	for _, s := range loadDir(t, "corpus") {
		steps := map[string]bool{}
		_, err := scenarios.Run(t.Context(), s, scenarios.Options{Watch: func(event any) {
			if step, ok := event.(sim.Step); ok {
				steps[step.Name] = true
			}
		}})
		require.NoError(t, err)
		_, err = scenarios.Parse(s.Name, strings.NewReader(s.String()+"order\n"+strings.Join(slices.Collect(maps.Keys(steps)), "\n")+"\nend"))
		require.NoError(t, err)
	}
}

func TestSavedScenarioParsesWhenNameHasInvalidBytes(t *testing.T) {
	s, err := scenarios.Parse("a\rb\xff", strings.NewReader(`expect desk shows "absent"`))
	require.NoError(t, err)
	report, err := scenarios.Sweep(t.Context(), []*scenarios.Scenario{s}, scenarios.Options{Out: t.TempDir()})
	require.NoError(t, err)
	_, err = scenarios.Load(report.Violations[0].Scenario)
	require.NoError(t, err)
}

func TestGoTestUpdatesAFileWithARace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.scenario")
	require.NoError(t, os.WriteFile(path, []byte("race\n desk send \"say: one\"\nend\nexpect desk screen\n"), 0o600))
	scenarios.Test(t, filepath.Dir(path), scenarios.Options{Update: true})
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, string(text), "expect desk screen\n  > say: one\n")
}

func TestRunExecutesStoryOnce(t *testing.T) {
	story := scenarios.NewStory("once", "claude")
	story.Client("desk", "phone").Send("say: one")
	assert.Contains(t, scenarios.TestRun(t, story, scenarios.Options{}).Screens[0].Lines, "| one")
}

func TestScreenDiffLabelsExpectedAndActual(t *testing.T) {
	v := run(t, parse(t, "desk send \"say: one\"\nexpect desk screen\n  > say: one\n  | two"), "").Violation
	assert.Equal(t, "test.scenario:2: the screen of desk differs (- expected, + actual):\n > say: one\n-| two\n+| (Worked for 0s)\n+| one\n", v.Message)
}

func TestSkippedNodeStepProducesWarning(t *testing.T) {
	result := run(t, parse(t, "order\n desk send \"say: one\"\n codex stops the turn\nend\nexpect codex recorded \"say: one\" once"), "")
	assert.Nil(t, result.Violation)
	assert.Equal(t, []string{"test.scenario:3: codex stops the turn was never enabled, so the run continued until quiescent"}, result.Notes)
}

func TestUnknownNodeStepIsError(t *testing.T) {
	for line, expected := range map[string]string{
		"codex opns the turn":                    "opens the turn",
		"codex sings":                            "thinks",
		"codex gets turn/strat from host":        "turn/start",
		"host gets sned from desk":               "send",
		"host times out early on Codex's anwser": "Codex's answer",
	} {
		_, err := scenarios.Parse("test.scenario", strings.NewReader("order\n desk send \"say: one\"\n "+line+"\nend"))
		require.ErrorContains(t, err, "test.scenario:3: unknown name", line)
		require.ErrorContains(t, err, "Did you mean "+strconv.Quote(expected), line)
	}
}

func TestMisspelledOptionIsError(t *testing.T) {
	s := parse(t, "order\n desk send \"say: one\"\n host gets send from desk with outcome-unknown, after-recordin\nend")
	_, err := scenarios.Run(t.Context(), s, scenarios.Options{})
	require.ErrorContains(t, err, `Did you mean "after-recording"`)
	_, sweepErr := scenarios.Sweep(t.Context(), []*scenarios.Scenario{s}, scenarios.Options{})
	assert.Equal(t, err, sweepErr)
}

func TestWireNameSelectsItsBurst(t *testing.T) {
	for agent, frame := range map[string]string{"codex": "response:turn/start", "claude": "system:init"} {
		result := run(t, parse(t, "agent "+agent+"\norder\n desk send \"say: one\"\n host gets "+frame+" from "+agent+"\n desk stop\nend"), "")
		assert.Equal(t, sim.VerdictPassed, result.Verdict, frame)
		assert.Empty(t, result.Notes, frame)
	}
}

func TestStepThatNeverHappensIsInconclusive(t *testing.T) {
	const skippedAction = "order\n desk send \"say: one\"\n desk answer\nend"
	assert.Contains(t, run(t, parse(t, skippedAction), "").Reason, "desk answer was never enabled")
	assert.Equal(t, sim.VerdictPassed, run(t, parse(t, "race\n desk send \"say: one\"\n desk stop\nend"), "").Verdict)
	for text, expected := range map[string]string{
		skippedAction: "desk answer was never enabled",
		"order\n desk send \"say: one\"\n codex gets turn/interrupt from host\nend": "from host was never enabled",
		"codex fault refuse-interrupt\nrace\n desk send \"say: one\"\nend":          "no ordering injected the fault",
	} {
		report, err := scenarios.Sweep(t.Context(), []*scenarios.Scenario{parse(t, text)}, scenarios.Options{})
		require.NoError(t, err)
		assert.Contains(t, report.Inconclusive["test"], expected)
	}
}

func TestAssertionPrintsActualValue(t *testing.T) {
	const steps = "desk send \"say: one\"\ndesk send \"hold: two\"\ndesk stop\n"
	for _, c := range []struct{ passing, failing, expectedMessage string }{
		{"desk rows\n > say: one\n one\n > hold: two\n ...", "desk rows\n one\n ...", "+> say: one"},
		{"desk row-count 4", "desk row-count 3", "expected 3, got 4"},
		{"desk stop-response cancelled", "desk stop-response refused", "got cancelled"},
		{"codex history\n say: one\n hold: two", "codex history\n hold: two\n say: one", "history of codex differs"},
		{"codex requests\n ...\n turn/start\n turn/interrupt", "codex requests\n ...\n turn/start", "+turn/interrupt"},
		{"codex interrupts 1", "codex interrupts 0", "expected 0, got 1"},
		{"codex launches 1", "codex launches 2", "expected 2, got 1"},
		{`desk shows "two"`, `desk shows "three"`, "> hold: two"},
	} {
		assert.Nil(t, run(t, parse(t, steps+"expect "+c.passing), "").Violation, c.passing)
		assert.Contains(t, run(t, parse(t, steps+"expect "+c.failing), "").String(), c.expectedMessage)
	}
}

func TestDifferentNodeOrNumberIsNotTypo(t *testing.T) {
	for _, line := range []string{"host gets send from b", "a times out early on a-2"} {
		result := run(t, parse(t, "client a phone\nclient b phone\nset paired\norder\n a send \"say: one\"\n "+line+"\nend"), "")
		assert.Len(t, result.Notes, 1, line)
	}
}

func TestIneffectiveStatementProducesWarning(t *testing.T) {
	for text, expected := range map[string]string{
		`desk send "say: one" with withhold-echo`:                 "withhold-echo was not an available fault or option in this step",
		"codex fault refuse-interrupt":                            "refuse-interrupt was armed but never injected",
		"find desk shows \"Worked for\"\ndesk send \"hold: one\"": "this ordering does not match the find statements; a sweep tries the others",
	} {
		result := run(t, parse(t, text), "")
		assert.Nil(t, result.Violation)
		assert.Equal(t, []string{"test.scenario:1: " + expected}, result.Notes)
	}
}

func TestVacuousScenarioFails(t *testing.T) {
	for text, expected := range map[string]string{
		"order\n desk stop\n codex echoes\nend":                 "no step of this order block was ever enabled",
		"desk send \"say: a\\nb\"\nexpect desk lacks \"a\\nb\"": "expected false, got true",
	} {
		assert.Contains(t, run(t, parse(t, text), "").String(), expected)
	}
}

func TestLoadAllNamesCollidingFilesByPath(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.CopyFS(".", fstest.MapFS{"x/s.scenario": {Data: []byte("heal")}, "y/s.scenario": {Data: []byte("heal")}}))
	all := loadDir(t, ".")
	assert.Equal(t, []string{"x/s", "y/s"}, []string{all[0].Name, all[1].Name})
}

func TestLongSteerBurstPreservesTurnOpener(t *testing.T) {
	var text strings.Builder
	for i := range 300 {
		fmt.Fprintf(&text, "desk send \"say: %d\"\n", i)
	}
	assert.Nil(t, run(t, parse(t, "order\n"+text.String()+"end"), "").Violation)
}

func TestStoryGeneratesScenarioSource(t *testing.T) {
	story := scenarios.NewStory("lines", "claude")
	desk := story.Client("desk", "phone")
	story.Agent().Fault("stall-echo", "always")
	desk.Send(`say: "100%"`)
	story.Hold("host", "desk")
	story.Wait(time.Second)
	story.Agent().Release()
	story.Agent().ExpectLaunches(1)
	story.Agent().ExpectIs(scenarios.ProcessRunning)
	story.Agent().ExpectRecorded("one", scenarios.RecordedOnce)
	story.ExpectMessage("one", scenarios.MessageInFlight)
	desk.ExpectScreen("> one", "...")
	s, err := story.Scenario()
	require.NoError(t, err)
	assert.Equal(t, `agent claude
client desk phone
claude fault stall-echo always
desk send "say: \"100%\""
hold host desk
wait 1s
claude release
expect claude launches 1
expect claude is running
expect claude recorded "one" once
expect message "one" in-flight
expect desk screen
  > one
  ...
`, s.String())
}

func TestResultEscapesControlCharacters(t *testing.T) {
	result := run(t, parse(t, `desk send "say: \x1b[2J\nsecond line"`+"\n"+`expect desk shows "absent \x1b"`), "")
	assert.NotContains(t, result.String(), "\x1b")
	assert.Contains(t, result.String(), `> "say: \x1b[2J\nsecond line"`)
}

// Any input that parses must run without a panic in the harness or in a node.
func FuzzScenario(f *testing.F) {
	f.Add(validScenario)
	for text := range syntaxErrors {
		f.Add(text)
	}
	for _, s := range loadDir(f, "corpus/limits") {
		f.Add(s.String())
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := scenarios.Parse("x", strings.NewReader(text))
		if err != nil {
			require.Regexp(t, `^x:\d+: `, err.Error())
		} else if v := run(t, s, "").Violation; v != nil {
			require.NotEqual(t, "panic", v.Invariant, v.Message)
		}
	})
}
