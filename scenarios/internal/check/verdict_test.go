package check_test

import (
	"encoding/xml"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"uuid"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/scenarios/faketest"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/check"
	"github.com/agentsim/agentsim/scenarios/internal/check/replay"
	"github.com/agentsim/agentsim/sim"
)

var correctHost = newHookedHost(func(driver.Command) {})

// filterReports returns host with each of its reports passed through filter, which may call report any number of times.
func filterReports(host replay.HostFunc, filter func(original driver.Report, report func(driver.Report))) replay.HostFunc {
	return func(launch func(...string) faketest.Process, report func(driver.Report), commands <-chan driver.Command) {
		host(launch, func(original driver.Report) { filter(original, report) }, commands)
	}
}

func checkHost(t *testing.T, host replay.HostFunc, options check.Options) *check.Report {
	t.Helper()
	report, err := newCheck(t, options).RunGoroutines(t, host, false)
	require.NoError(t, err)
	return report
}

// newSourceOptions returns options for Claude with one scenario for each of texts, named by its index.
func newSourceOptions(texts ...string) check.Options {
	options := check.Options{Agent: "claude"}
	for i, text := range texts {
		options.Sources = append(options.Sources, check.Source{Name: strconv.Itoa(i), Text: "agent claude\n" + text})
	}
	return options
}

const (
	sendLine = "desk send \"say: hello\"\n"
	holdLine = "desk send \"hold: hello\"\n"
)

func TestScenarioPassesOnlyIfEveryStatementHolds(t *testing.T) {
	for text, expected := range map[string]sim.Verdict{
		holdLine + "desk stop\nexpect claude interrupts 1":     sim.VerdictPassed,
		holdLine + "desk stop\nexpect claude interrupts 2":     sim.VerdictFailed,
		sendLine + `expect claude recorded "say: hello" never`: sim.VerdictFailed,
		holdLine + "desk stop-turn":                            sim.VerdictInconclusive,
		sendLine + "desk stop":                                 sim.VerdictInconclusive,
		"claude fault ignore-interrupt\n" + sendLine:           sim.VerdictInconclusive,
	} {
		report := checkHost(t, correctHost, newSourceOptions(text))
		assert.Equal(t, expected, report.Verdict, "%s\n%v", text, report)
	}
}

func TestUnknownNodeStepIsError(t *testing.T) {
	_, err := check.New(newSourceOptions("order\n" + sendLine + "claude replys\nend"))
	assert.ErrorContains(t, err, `Did you mean "replies"?`)
}

func TestMayFaultIsInjected(t *testing.T) {
	host := filterReports(correctHost, func(original driver.Report, report func(driver.Report)) {
		if original.Outcome != driver.Failed {
			report(original)
		}
	})
	report := checkHost(t, host, newSourceOptions(holdLine+"claude may exit\nrace\nclaude release\nend"))
	require.NotEmpty(t, report.Violations, "%v", report)
	assert.Equal(t, "stuck-working/exit", report.Violations[0].Key)
}

func TestJUnitPassesOnlyCountedCells(t *testing.T) {
	options := newSourceOptions(sendLine, sendLine+"desk stop")
	options.Match = regexp.MustCompile(`^\d$`)
	var suite struct {
		Cases []struct {
			Error *struct{} `xml:"error"`
		} `xml:"testcase"`
	}
	require.NoError(t, xml.Unmarshal(checkHost(t, correctHost, options).FormatJUnit(nil), &suite))
	require.Len(t, suite.Cases, 2)
	assert.Nil(t, suite.Cases[0].Error)
	assert.NotNil(t, suite.Cases[1].Error)
}

func TestAcceptedBaselineFindingIsInconclusive(t *testing.T) {
	options := selectCells("^(plain|failure)$")
	options.Accept = writeFile(t, "accepted", "panic/healthy")
	report := checkHost(t, newHostWithAction(driver.Send, func() { panic("planted") }), options)
	assert.Len(t, report.Accepted, 1)
	assert.Equal(t, sim.VerdictInconclusive, report.Verdict)
}

func TestApprovalThatIsNeverDisplayedIsListedAsNotChecked(t *testing.T) {
	host := filterReports(correctHost, func(original driver.Report, report func(driver.Report)) {
		if original.Event == driver.Ready {
			original.Traits = []driver.Trait{driver.Approvals}
		}
		report(original)
	})
	report := checkHost(t, host, selectCells("^(plain|allow)$"))
	assert.Regexp(t, "never enabled.*: allow", strings.Join(report.NotChecked, "\n"), "%v", report)
}

func TestHostMayResendHistoryAfterFailure(t *testing.T) {
	host := func(launch func(...string) faketest.Process, report func(driver.Report), commands <-chan driver.Command) {
		rewritten := make(chan driver.Command)
		go func() {
			defer close(rewritten)
			history := ""
			for command := range commands {
				command.Text = history + command.Text
				history = command.Text + "\n\n"
				rewritten <- command
			}
		}()
		correctHost(launch, report, rewritten)
	}
	report := checkHost(t, host, selectCells("^failure$"))
	assert.Equal(t, sim.VerdictPassed, report.Verdict, "%v", report)
}

func TestUnwritableTemporaryDirectoryIsErrorNotFinding(t *testing.T) {
	directory := t.TempDir()
	t.Setenv("TMPDIR", directory)
	host := newHostWithAction(driver.Send, func() { panic(os.RemoveAll(directory)) })
	_, err := newCheck(t, selectCells("^plain$")).RunGoroutines(t, host, false)
	assert.ErrorContains(t, err, "the temporary directory is not writable")
}

func TestSearchToleratesIdentifiersButNotNondeterminism(t *testing.T) {
	var reportCount atomic.Int64
	for name, c := range map[string]struct {
		generateID   func() string
		isSearchable bool
	}{
		"random identifier": {generateID: func() string { return uuid.New().String() }, isSearchable: true},
		"global counter":    {generateID: func() string { return strconv.FormatInt(reportCount.Add(1), 10) }},
	} {
		host := filterReports(correctHost, func(original driver.Report, report func(driver.Report)) {
			if original.Event == driver.Ready {
				report(driver.Report{Event: driver.Unask, ID: c.generateID()})
			}
			report(original)
		})
		report := checkHost(t, host, selectCells("^stop@(replies|every-order)$"))
		assert.Equal(t, sim.VerdictPassed, report.Verdict, "%s: %v", name, report)
		assert.Equal(t, c.isSearchable, report.Exhausted == 1, "%s: %v", name, report)
		assert.Equal(t, !c.isSearchable, strings.Contains(report.String(), "single runs were checked"), "%s: %v", name, report)
	}
}

func TestBuiltinHostReplaysSavedFinding(t *testing.T) {
	options := check.Options{Agent: "codex", Match: regexp.MustCompile("^stop@response:turn/start$"), Out: t.TempDir()}
	report := checkHost(t, runMinimalCodexHost, options)
	require.Len(t, report.Violations, 1, "%v", report)
	saved, err := scenarios.Load(report.Violations[0].Scenario)
	require.NoError(t, err)
	require.Contains(t, saved.String(), "host gets response:turn/start from codex")
	result, err := scenarios.Run(t.Context(), saved, scenarios.Options{})
	require.NoError(t, err)
	assert.Equal(t, sim.VerdictPassed, result.Verdict)
	assert.Empty(t, result.Notes)
}

func TestBuiltinHostDoesNotPassSkippedStatement(t *testing.T) {
	parseScenario := func(text string) *scenarios.Scenario {
		scenario, err := scenarios.Parse("a.scenario", strings.NewReader(text))
		require.NoError(t, err)
		return scenario
	}
	result, err := scenarios.Run(t.Context(), parseScenario("order\n"+sendLine+"desk answer\nend"), scenarios.Options{})
	require.NoError(t, err)
	assert.NotEqual(t, sim.VerdictPassed, result.Verdict)
	for text, expected := range map[string]sim.Verdict{
		holdLine + "codex fault fail-interrupt\nrace\ndesk stop\nend":       sim.VerdictPassed,
		holdLine + "codex fault fail-interrupt\nrace\ncodex release\nend":   sim.VerdictInconclusive,
		"order\n" + sendLine + "codex gets turn/interrupt from host\nend\n": sim.VerdictInconclusive,
	} {
		report, err := scenarios.Sweep(t.Context(), []*scenarios.Scenario{parseScenario(text)}, scenarios.Options{})
		require.NoError(t, err)
		assert.Equal(t, expected, report.Verdict, text)
	}
}

// runExitingHost is correctHost, except that it returns once a message has failed.
func runExitingHost(launch func(...string) faketest.Process, report func(driver.Report), commands <-chan driver.Command) {
	forwarded, failed := make(chan driver.Command), make(chan struct{}, 1)
	go func() {
		defer close(forwarded)
		for {
			select {
			case command, isOpen := <-commands:
				if !isOpen {
					return
				}
				forwarded <- command
			case <-failed:
				return
			}
		}
	}()
	correctHost(launch, func(original driver.Report) {
		report(original)
		if original.Outcome == driver.Failed {
			failed <- struct{}{}
		}
	}, forwarded)
}

func TestStatementsAfterPermittedHostExitDoNotPass(t *testing.T) {
	for suffix, expected := range map[string]sim.Verdict{
		"":                                     sim.VerdictPassed,
		"desk send \"say: later\"":             sim.VerdictInconclusive,
		"order\ndesk send \"say: later\"\nend": sim.VerdictInconclusive,
		"expect claude launches 2":             sim.VerdictFailed,
	} {
		for _, cellPattern := range []string{"^0$", "^0@every-order$"} {
			options := newSourceOptions(holdLine + "claude fault exit\n" + suffix)
			options.Match = regexp.MustCompile(cellPattern)
			report := checkHost(t, runExitingHost, options)
			assert.Equal(t, expected, report.Verdict, "%s, %s\n%v", cellPattern, suffix, report)
		}
	}
}
