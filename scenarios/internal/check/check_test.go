package check_test

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/internal/check"
	"github.com/agentsim/agentsim/scenarios/internal/check/process"
	"github.com/agentsim/agentsim/sim"
)

func newProgram(role string, env ...string) check.Program {
	self, _ := os.Executable()
	return check.Program{Command: []string{self}, ACP: role == "acp", Env: append(env, "ROLE="+role, "GORACE=atexit_sleep_ms=0")}
}

func newCheck(t *testing.T, options check.Options) *check.Check {
	t.Helper()
	c, err := check.New(options)
	require.NoError(t, err)
	return c
}

func selectCells(pattern string) check.Options {
	return check.Options{Agent: "claude", Match: regexp.MustCompile(pattern)}
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestCorrectProgramPasses(t *testing.T) {
	for role, pattern := range map[string]string{"driver": "^stop@(replies|system:init)$", "acp": "^(stop@replies|failure|restart-unused)$"} {
		report, err := newCheck(t, selectCells(pattern)).RunProgram(t.Context(), newProgram(role))
		require.NoError(t, err)
		assert.Equal(t, sim.VerdictPassed, report.Verdict, "%v", report)
		assert.Equal(t, strings.Count(pattern, "|")+1, report.Counted, "%v", report)
		assert.Contains(t, report.String(), `recovery after the agent exits: the host does not declare "recovers"`)
	}
}

func TestFindingIsGroupedShrunkSavedReplayedAndAccepted(t *testing.T) {
	host, options := newProgram("acp", "HIDE_FAILURES=1"), selectCells("^exit-mid-turn|^exit@replies")
	options.Out = t.TempDir()
	report, err := newCheck(t, options).RunProgram(t.Context(), host)
	require.NoError(t, err)
	require.Len(t, report.Violations, 1, "%v", report)
	finding := report.Violations[0]
	assert.Equal(t, []any{"wrong-outcome/exit", agent.Environment, 3}, []any{finding.Key, finding.Needs, finding.Reproduced})
	assert.Equal(t, []string{"exit-mid-turn", "exit@replies"}, finding.Cells)
	assert.NotContains(t, finding.Steps, "claude release")
	assert.NotEmpty(t, report.BuildPage().Cells[0].Trace.Messages)

	var suite struct {
		Failures []string `xml:"testcase>failure"`
	}
	require.NoError(t, xml.Unmarshal(report.FormatJUnit(nil), &suite))
	assert.Len(t, suite.Failures, 2)

	replay := check.Options{Agent: "claude", Files: []string{finding.Scenario}, Accept: writeFile(t, "accepted", "\ufeffWrong-Outcome/exit  # known\r\n")}
	report, err = newCheck(t, replay).RunProgram(t.Context(), host)
	require.NoError(t, err)
	assert.Equal(t, sim.VerdictPassed, report.Verdict)
	assert.Len(t, report.Accepted, 1)
}

func TestUnsupportedStepIsInconclusive(t *testing.T) {
	file := writeFile(t, "a.scenario", "agent claude\ndesk send \"say: hi\"\ndesk relaunch\ndesk stop\n")
	report, err := newCheck(t, check.Options{Agent: "claude", Files: []string{file}}).RunProgram(t.Context(), newProgram("driver"))
	require.NoError(t, err)
	assert.Contains(t, report.String(), "a.scenario:3: desk relaunch")
	assert.Equal(t, sim.VerdictInconclusive, report.Verdict)
	assert.Zero(t, report.Counted)
}

func TestUnusableHostIsError(t *testing.T) {
	for expected, host := range map[string]check.Program{
		"exit status 7\nno such module": newProgram("exit-at-start"),
		`it wrote "listening"`:          newProgram("noisy"),
		"no-such-program":               {Config: process.Config{Command: []string{"no-such-program"}}},
		"more than 100000 lines":        newProgram("flood"),
		"no send or steer had that id":  newProgram("unknown-id"),
		"speaks version 2":              newProgram("acp", "ACP_VERSION=2"),
	} {
		_, err := newCheck(t, selectCells("")).RunProgram(t.Context(), host)
		assert.ErrorContains(t, err, expected)
	}
}

func TestCancellationRemovesProcessesAndDirectories(t *testing.T) {
	t.Setenv("SECRET", "key")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	path := filepath.Join(t.TempDir(), "process.json")
	host := newProgram("driver", "PROCESS_INFO_PATH="+path)
	host.Workers, host.Progress = 1, func(done, _ int) {
		if done == 2 {
			interrupt()
		}
	}
	report, err := newCheck(t, selectCells("")).RunProgram(ctx, host)
	require.NoError(t, err)
	assert.Equal(t, sim.VerdictInconclusive, report.Verdict)

	var info processInfo
	text, _ := os.ReadFile(path)
	require.NoError(t, json.Unmarshal(text, &info))
	assert.Empty(t, info.Secret)
	assert.NoDirExists(t, info.Home)
	assert.NoDirExists(t, info.Cwd)
	if host, err := os.FindProcess(info.PID); err == nil {
		assert.Error(t, host.Signal(syscall.Signal(0)))
	}
}

func TestUnreplayedFailureIsSuspectedAndSaved(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	host, options := newProgram("acp", "HIDE_FAILURES=1"), selectCells("^failure$")
	options.Out = t.TempDir()
	host.Progress = func(done, _ int) {
		if done == 2 { // the baseline run and the selected cell
			interrupt()
		}
	}
	report, err := newCheck(t, options).RunProgram(ctx, host)
	require.NoError(t, err)
	assert.Equal(t, sim.VerdictInconclusive, report.Verdict)
	require.Len(t, report.Suspected, 1, "%v", report)
	assert.Equal(t, "wrong-outcome/healthy", report.Suspected[0].Key)
	assert.FileExists(t, report.Suspected[0].Scenario)
}

func TestMaxTimeMakesCheckInconclusive(t *testing.T) {
	host := newProgram("silent")
	host.MaxTime = 50 * time.Millisecond
	report, err := newCheck(t, selectCells("")).RunProgram(t.Context(), host)
	require.NoError(t, err)
	assert.Equal(t, sim.VerdictInconclusive, report.Verdict)
	assert.Contains(t, report.String(), "--max-time")
}

func TestNewRejectsInvalidOptions(t *testing.T) {
	for expected, options := range map[string]check.Options{
		`Did you mean "codex"?`:          {Agent: "codx"},
		`Did you mean "defects"?`:        {Agent: "codex", Faults: []string{"defect"}},
		"the scenario is for codex":      {Agent: "claude", Files: []string{writeFile(t, "a.scenario", `desk send "hi"`)}},
		`accepted:2: "a/b,c/d" does not`: {Agent: "codex", Accept: writeFile(t, "accepted", "panic/exit\na/b,c/d")},
	} {
		_, err := check.New(options)
		assert.ErrorContains(t, err, expected)
	}
}
