package scenarios_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentsim/agentsim/internal/property"
	"github.com/agentsim/agentsim/scenarios"
)

// Scenarios too long to explore exhaustively are sampled in random orderings. A failure is printed as a scenario.
func TestRandomScenariosPass(t *testing.T) {
	property.Check(t, func(rt *rapid.T) {
		s, err := generateStory(rt).Scenario()
		require.NoError(rt, err)
		for _, v := range runSweep(t, []*scenarios.Scenario{s}, scenarios.Options{MaxStates: 1, Samples: 20}).Violations {
			rt.Fatalf("%s\n%s", v, v.Text)
		}
	})
}

func generateStory(t *rapid.T) *scenarios.Story {
	pickWord := func(list string) string { return rapid.SampledFrom(strings.Fields(list)).Draw(t, "choice") }
	// The set of texts is small, so that duplicates occur.
	generateText := func() string {
		return pickWord("say say hold ask question background fail") + ": " + pickWord("one two three")
	}
	story := scenarios.NewStory("generated", pickWord("codex claude"))
	clients := "desk"
	desk := story.Client("desk", pickWord("desktop-outbox desktop-sender phone"))
	if rapid.Bool().Draw(t, "second device") {
		clients += " other"
		story.Client("other", pickWord("desktop-outbox desktop-sender phone"))
	}
	settings := []string{"paired", "page-size 2", "watched", "lagging desk", "clock tied", "auto-resume", "without conversation-stop"}
	for _, setting := range rapid.SliceOfN(rapid.SampledFrom(settings), 0, 2).Draw(t, "settings") {
		story.Set(setting)
	}
	for range rapid.IntRange(0, 2).Draw(t, "agent's faults") {
		story.Agent().May(pickWord("withhold-echo stall-echo ignore-interrupt refuse-interrupt exit resist-kill slow-start begin-turn fail-start outlive-host"))
	}
	if rapid.Bool().Draw(t, "host's fault") {
		story.Host().May(pickWord("outcome-unknown fail-write fail-agent-write delay-cleanup slow fail-receipt kill-during-quit"))
	}
	story.Race(func() {
		desk.Send(generateText())
		for range rapid.IntRange(4, 10).Draw(t, "actions") {
			switch client := pickWord(clients); pickWord("write write write stop stop press press press end link evict") {
			case "write":
				story.Line("%s %s %q", client, pickWord("send send queue"), generateText())
			case "stop":
				story.Line("%s %s", client, pickWord("stop stop stop-turn cancel close"))
			case "press":
				story.Line("%s %s", client, pickWord("hide compact relaunch submit retry send-now delete-card resume-queue answer decline continue stop-task resume-chats rewind"))
			case "end":
				story.Line("host %s\nhost start", pickWord("quit update crash exit"))
			case "link":
				story.Line("%s disconnect\n%[1]s type \"draft\"\n%[1]s reconnect", client)
			case "evict":
				story.Host().Evict()
			}
		}
	})
	return story
}
