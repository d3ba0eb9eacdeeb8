package hostcheck_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/examples/node"
	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/scenarios/hostcheck"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/sim"
)

// runTest runs test from an example, and reports whether it passed. It discards the test's log.
func runTest(test func(*testing.T)) bool {
	stdout := os.Stdout
	defer func() { os.Stdout = stdout }()
	os.Stdout = nil
	matchAll := func(_, _ string) (bool, error) { return true, nil }
	return testing.RunTests(matchAll, []testing.InternalTest{{Name: "TestChat", F: test}})
}

// A messageLimit is an invariant that fails once more than maxCount messages have ended.
type messageLimit struct{ count, maxCount int }

func (l *messageLimit) Handle(c *sim.Context, observation any) {
	if report, ok := observation.(driver.Report); ok && report.Event == driver.End {
		if l.count++; l.count > l.maxCount {
			c.Fail("too-many-messages", "%d messages have ended", l.count)
		}
	}
}

func TestScenariosAndInvariantsApplyToBothKindsOfHost(t *testing.T) {
	for agent, sweep := range map[string]func(hostcheck.Options) (string, error){
		"codex": func(options hostcheck.Options) (string, error) {
			return hostcheck.SweepNode(t.Context(), &node.Host{}, options)
		},
		"claude": func(options hostcheck.Options) (string, error) { return hostcheck.SweepHost(t, runChat, options) },
	} {
		sweepStory := func(expectedLaunchCount, maxMessageCount int) error {
			story := scenarios.NewStory("greeting", agent)
			story.Line(`desk send "say: hello"`)
			story.Line("expect %s launches %d", agent, expectedLaunchCount)
			scenario, err := story.Scenario()
			require.NoError(t, err)
			_, err = sweep(hostcheck.Options{
				Agent: agent, Out: t.TempDir(),
				Scenarios: []*scenarios.Scenario{scenario}, Invariants: []sim.Node{&messageLimit{maxCount: maxMessageCount}},
			})
			return err
		}
		// The final checks send a second message. A run that shared the invariant's state with another would exceed 2.
		require.NoError(t, sweepStory(1, 2), agent)
		require.ErrorContains(t, sweepStory(1, 1), "FAIL too-many-messages/healthy", agent)
		assert.ErrorContains(t, sweepStory(3, 2), "launch count of "+agent+": expected 3, got 1", agent)
	}
}
