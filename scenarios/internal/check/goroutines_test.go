package check_test

import (
	"encoding/json"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/examples/goroutines"
	"github.com/agentsim/agentsim/scenarios/faketest"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/check"
	"github.com/agentsim/agentsim/scenarios/internal/check/replay"
	"github.com/agentsim/agentsim/sim"
)

// newHookedHost returns the example host. It calls hook before each command, and with the zero Command before it returns.
func newHookedHost(hook func(driver.Command)) replay.HostFunc {
	return func(launch func(...string) faketest.Process, report func(driver.Report), commands <-chan driver.Command) {
		chat := newChat(func(id, outcome string) {
			report(driver.Report{Event: driver.End, ID: id, Outcome: driver.Outcome(outcome)})
		})
		chat.Launch = func(args ...string) goroutines.Process { return launch(args...) }
		defer chat.Close()
		report(driver.Report{Event: driver.Ready})
		for command := range commands {
			hook(command)
			if command.Op == driver.Stop {
				chat.Stop()
			} else {
				chat.Send(command.ID, command.Text)
			}
		}
		hook(driver.Command{})
	}
}

func newHostWithAction(op driver.Op, action func()) replay.HostFunc {
	return newHookedHost(func(command driver.Command) {
		if command.Op == op {
			action()
		}
	})
}

func blockForever() { select {} }

func TestLeakPanicAndExitOfGoroutineHostAreFindings(t *testing.T) {
	for expected, host := range map[string]replay.HostFunc{
		"FAIL goroutine-leak/healthy": newHostWithAction(driver.Send, func() { go blockForever() }),
		"panicked: at a Stop":         newHostWithAction(driver.Stop, func() { panic("at a Stop") }),
		"panicked: at the end":        newHostWithAction("", func() { panic("at the end") }),
		"FAIL host-crashed/healthy":   newHostWithAction(driver.Send, runtime.Goexit),
		"0 of 3 replays, so the host is nondeterministic": newHostWithAction(driver.Stop, func() func() {
			var once sync.Once
			return func() { once.Do(func() { panic("only once") }) }
		}()),
	} {
		report, err := newCheck(t, selectCells("^stop@replies$")).RunGoroutines(t, host, false)
		require.NoError(t, err, expected)
		assert.Len(t, report.Violations, 1, expected)
		assert.Contains(t, report.String(), expected)
	}
}

func TestUnresponsiveHostFailsInVirtualTime(t *testing.T) {
	unresponsiveHost := func(launch func(...string) faketest.Process, report func(driver.Report), commands <-chan driver.Command) {
		report(driver.Report{Event: driver.Ready})
		launch("app-server")
		for range commands {
			report(driver.Report{Event: driver.State, Working: true})
		}
	}
	report, err := newCheck(t, check.Options{Agent: "codex"}).RunGoroutines(t, unresponsiveHost, false)
	require.NoError(t, err)
	require.Len(t, report.Violations, 1)
	assert.Equal(t, "unbounded-wait/healthy", report.Violations[0].Key)
}

func TestSendDelayDoesNotChangeCells(t *testing.T) {
	checkWithDelay := func(delay time.Duration) *check.Report {
		report, err := newCheck(t, selectCells("^(stop@.*|huge-line|exit-mid-turn)$")).RunGoroutines(t, newHostWithAction(driver.Send, func() { time.Sleep(delay) }), false)
		require.NoError(t, err)
		require.Equal(t, sim.VerdictPassed, report.Verdict, "%v", report)
		return report
	}
	undelayed, delayed := checkWithDelay(0), checkWithDelay(2*time.Second)
	assert.Greater(t, undelayed.Cells, 10)
	assert.Equal(t, []int{undelayed.Cells, undelayed.Counted}, []int{delayed.Cells, delayed.Counted})
	lastIndex := slices.IndexFunc(undelayed.Results, func(cell check.Cell) bool { return strings.HasPrefix(cell.Name, "stop@result") })
	assert.Empty(t, undelayed.Results[lastIndex].Missed, "a Stop can cross the end of the turn")
}

// runMinimalCodexHost is a Codex host that responds to every request with an empty result, and never interrupts a turn.
func runMinimalCodexHost(launch func(...string) faketest.Process, report func(driver.Report), commands <-chan driver.Command) {
	type object = map[string]any
	codex := launch("app-server")
	in, out := json.NewDecoder(codex), json.NewEncoder(codex)
	var frame struct {
		ID     any
		Method string
		Result struct{ Thread struct{ ID string } }
	}
	waitForMethod := func(method string) {
		for frame.ID, frame.Method = nil, "?"; frame.Method != method; {
			frame.ID, frame.Method = nil, ""
			if in.Decode(&frame) != nil {
				return
			}
			if frame.ID != nil && frame.Method != "" {
				_ = out.Encode(object{"id": frame.ID, "result": object{}})
			}
		}
	}
	sendRequest := func(method string, params object) {
		_ = out.Encode(object{"id": method, "method": method, "params": params})
		waitForMethod("")
	}
	sendRequest("initialize", object{"clientInfo": object{"name": "minimal", "version": "1"}})
	sendRequest("thread/start", object{})
	thread := frame.Result.Thread.ID
	report(driver.Report{Event: driver.Ready})
	for command := range commands {
		sendRequest("turn/start", object{"threadId": thread, "input": []object{{"type": "text", "text": command.Text}}})
		waitForMethod("turn/completed")
		report(driver.Report{Event: driver.End, ID: command.ID, Outcome: driver.Completed})
	}
}

func TestFaultIsInjectedAfterDelayedTurnStart(t *testing.T) {
	options := check.Options{Agent: "codex", Match: regexp.MustCompile("^unfamiliar-server-request$")}
	report, err := newCheck(t, options).RunGoroutines(t, runMinimalCodexHost, false)
	require.NoError(t, err)
	assert.Contains(t, report.String(), "FAIL bad-reply/unfamiliar-server-request")
}

func TestUninjectedFaultIsReported(t *testing.T) {
	for pattern, expected := range map[string]sim.Verdict{"^(plain|repeat-interrupt-unanswered)$": sim.VerdictPassed, "^repeat-interrupt-unanswered$": sim.VerdictInconclusive} {
		options := check.Options{Agent: "codex", Faults: []string{"defects"}, Match: regexp.MustCompile(pattern)}
		report, err := newCheck(t, options).RunGoroutines(t, runMinimalCodexHost, false)
		require.NoError(t, err)
		assert.Equal(t, expected, report.Verdict, "%v", report)
		assert.Contains(t, report.String(), "repeat-interrupt-unanswered")
	}
}

func TestRestartResetsBusyState(t *testing.T) {
	host := func(launch func(...string) faketest.Process, report func(driver.Report), commands <-chan driver.Command) {
		openChat := func() *goroutines.Chat {
			chat := newChat(func(id, outcome string) {
				report(driver.Report{Event: driver.End, ID: id, Outcome: driver.Outcome(outcome)})
			})
			chat.Launch = func(args ...string) goroutines.Process { return launch(args...) }
			chat.Screen.Text = func(text string) {
				report(driver.Report{Event: driver.State, Working: strings.Contains(text, "working")})
			}
			report(driver.Report{Event: driver.Ready, Traits: []driver.Trait{driver.Restarts}})
			return chat
		}
		chat := openChat()
		for command := range commands {
			if command.Op == driver.Restart {
				chat.Close()
				chat = openChat()
			} else {
				chat.Send(command.ID, command.Text)
			}
		}
		chat.Close()
	}
	file := writeFile(t, "quit.scenario", "agent claude\norder\n desk send \"say: working\"\n host gets assistant from claude\n host quit\nend\n")
	report, err := newCheck(t, check.Options{Agent: "claude", Files: []string{file}}).RunGoroutines(t, host, false)
	require.NoError(t, err)
	assert.Equal(t, []any{sim.VerdictPassed, 2}, []any{report.Verdict, report.Counted}, "%v", report)
}
