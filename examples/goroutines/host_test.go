package goroutines_test

import (
	"regexp"
	"testing"
	"time"

	"github.com/benbjohnson/clock"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/examples/goroutines"
	"github.com/agentsim/agentsim/scenarios/hostcheck"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// driveChat connects a chat to the check, for one run.
func driveChat(env hostcheck.Env, commands <-chan driver.Command) {
	chat := &goroutines.Chat{
		Launch: func(args ...string) goroutines.Process { return env.Launch(args...) },
		Clock:  env.Clock,
		Screen: goroutines.Screen{
			Text: func(text string) { env.Report(driver.Report{Event: driver.Text, Text: text}) },
			Ended: func(id, outcome, errorText string) {
				env.Report(driver.Report{Event: driver.End, ID: id, Outcome: driver.Outcome(outcome), Text: errorText})
			},
		},
	}
	defer chat.Close()
	ready := driver.Report{
		Event: driver.Ready, TimeoutMS: goroutines.StopTimeout.Milliseconds(),
		Traits: []driver.Trait{driver.Queues, driver.StopClearsQueue, driver.Restarts, driver.Recovers, driver.KeepsProcess},
	}
	env.Report(ready)
	for command := range commands {
		switch command.Op {
		case driver.Send:
			chat.Send(command.ID, command.Text)
		case driver.Stop:
			chat.Stop()
		case driver.Restart:
			chat.Close()
			env.Report(ready)
		default: // The chat does not declare steering or approvals, so it gets neither.
		}
	}
}

func TestChat(t *testing.T) {
	options := hostcheck.Options{Agent: "claude", Faults: []string{"defects"}}
	if testing.Short() {
		options.Match = regexp.MustCompile("^(stop|exit|queue|quit)@|^[^@]*$")
	}
	hostcheck.TestHost(t, driveChat, options)
}

// A nonCancellingClock returns timers whose Stop method does not cancel the callback.
type nonCancellingClock struct{ clock.Clock }

func (c nonCancellingClock) AfterFunc(delay time.Duration, callback func()) *clock.Timer {
	c.Clock.AfterFunc(delay, callback)
	return c.Clock.AfterFunc(delay, func() {})
}

func TestCheckFindsUncancelledStopTimer(t *testing.T) {
	_, err := hostcheck.SweepHost(t, func(env hostcheck.Env, commands <-chan driver.Command) {
		env.Clock = nonCancellingClock{env.Clock}
		driveChat(env, commands)
	}, hostcheck.Options{Agent: "claude", Match: regexp.MustCompile("^stop"), Out: t.TempDir()})
	require.ErrorContains(t, err, "FAIL stop-shown-as-failure/healthy")
}
