package chat_test

import (
	"testing"

	"github.com/agentsim/agentsim/scenarios"
)

func TestScenarios(t *testing.T) { scenarios.Test(t, "testdata", scenarios.Options{}) }

func TestStopAgainstASteer(t *testing.T) {
	story := scenarios.NewStory("stop-against-a-steer", "codex")
	desk := story.Client("desk", "desktop-outbox")
	story.Agent().May("withhold-echo")
	story.Race(func() {
		desk.Send("say: one")
		desk.Send("say: two")
		desk.Stop()
	})
	scenarios.TestSweep(t, story, scenarios.Options{})
}
