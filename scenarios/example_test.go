package scenarios_test

import (
	"context"
	"fmt"
	"log"

	"github.com/agentsim/agentsim/scenarios"
)

// In a test, TestSweep(t, story, options) runs the same sweep and fails t on a violation.
func ExampleSweep() {
	story := scenarios.NewStory("stop-before-the-turn", "codex")
	desk := story.Client("desk", "desktop-outbox")
	story.Race(func() {
		desk.Send("say: hello")
		desk.Stop()
	})
	cell, err := story.Scenario()
	if err != nil {
		log.Fatal(err)
	}
	report, err := scenarios.Sweep(context.Background(), []*scenarios.Scenario{cell}, scenarios.Options{Bug: "opener-at-moved-row"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(report.Violations[0].Text)
	// Output:
	// # INV-14: on desk, "say: hello" is not the first row of the turn that it opened
	// # Found by sweeping stop-before-the-turn.
	// agent codex
	// client desk desktop-outbox
	// order
	//   desk send "say: hello"
	//   desk stop
	// end
}

func ExampleRun() {
	story := scenarios.NewStory("early-stop", "codex")
	desk := story.Client("desk", "phone")
	story.Order(func() {
		desk.Send("say: hello")
		desk.Stop()
	})
	s, err := story.Scenario()
	if err != nil {
		log.Fatal(err)
	}
	result, err := scenarios.Run(context.Background(), s, scenarios.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result)
	// Output:
	// ok early-stop
	//   desk:
	//     > say: hello
	//     | (Interrupted after 0s)
	//     | * Cancellation requested.
}
