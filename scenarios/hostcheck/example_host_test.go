package hostcheck_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/agentsim/agentsim/examples/goroutines"
	"github.com/agentsim/agentsim/scenarios/hostcheck"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// runChat is a [hostcheck.Host]. It passes each command to a chat, and reports what the chat displays.
func runChat(env hostcheck.Env, commands <-chan driver.Command) {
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
	env.Report(driver.Report{Event: driver.Ready})
	for command := range commands {
		if command.Op == driver.Stop {
			chat.Stop()
		} else {
			chat.Send(command.ID, command.Text)
		}
	}
}

func ExampleTestHost() {
	testChat := func(t *testing.T) { // In your package, this is the function TestChat.
		t.Helper()
		hostcheck.TestHost(t, runChat, hostcheck.Options{Agent: "claude", Match: regexp.MustCompile("^stop@")})
	}
	fmt.Println("passed:", runTest(testChat))
	// Output: passed: true
}
