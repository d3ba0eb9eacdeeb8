package scenarios_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/scenarios"
)

// A growthShape is a scenario whose length is a parameter.
type growthShape struct {
	name       string
	smallSize  int
	buildSteps func(size int) string
}

func (s growthShape) parseScenario(tb testing.TB, agent, clientKind string, size int) *scenarios.Scenario {
	tb.Helper()
	return parse(tb, fmt.Sprintf("agent %s\nclient desk %s\n%s", agent, clientKind, s.buildSteps(size)))
}

var (
	longMessage = growthShape{name: "words", smallSize: 500, buildSteps: func(size int) string {
		return `desk send "say: ` + strings.Repeat("word ", size) + "\"\n"
	}}
	queuedMessages = growthShape{name: "queued", smallSize: 50, buildSteps: func(size int) string {
		return "desk send \"hold: first\"\n" + repeatNumbered("desk queue \"say: %d\"\n", size)
	}}
	steeredMessages = growthShape{name: "steered", smallSize: 50, buildSteps: func(size int) string {
		return "desk send \"hold: first\"\n" + repeatNumbered("desk send \"say: %d\"\n", size)
	}}
	sequentialTurns = growthShape{name: "turns", smallSize: 200, buildSteps: func(size int) string {
		return repeatNumbered("desk send \"say: %d\"\n", size)
	}}
)

// repeatNumbered formats format with each integer from 0 to count-1, and concatenates the results.
func repeatNumbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func measureAllocatedBytes(t *testing.T, scenario *scenarios.Scenario) float64 {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.Nil(t, run(t, scenario, "").Violation)
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

const maxAllocationRatio = 14.0

// This test must not be parallel, because runtime.MemStats counts the allocations of every goroutine.
func TestRunAllocationsAreLinearInInputSize(t *testing.T) {
	for _, shape := range []growthShape{longMessage, queuedMessages, sequentialTurns} {
		for _, agent := range []string{"codex", "claude"} {
			t.Run(shape.name+"/"+agent, func(t *testing.T) {
				if testing.Short() && shape.name == sequentialTurns.name {
					t.Skip("2,000 turns are too slow for -short")
				}
				smallBytes := measureAllocatedBytes(t, shape.parseScenario(t, agent, "desktop-sender", shape.smallSize))
				largeBytes := measureAllocatedBytes(t, shape.parseScenario(t, agent, "desktop-sender", 10*shape.smallSize))
				assert.Less(t, largeBytes/smallBytes, maxAllocationRatio, "ratio of allocated bytes for 10 times the input")
			})
		}
	}
}

// The host rejects the messages that exceed its queue limit, so every screen of an outbox client lists them as not sent.
// This test must not be parallel either.
func TestOutboxAllocationsAreLinearInQueuedMessages(t *testing.T) {
	smallBytes := measureAllocatedBytes(t, queuedMessages.parseScenario(t, "claude", "desktop-outbox", 50))
	largeBytes := measureAllocatedBytes(t, queuedMessages.parseScenario(t, "claude", "desktop-outbox", 500))
	assert.Less(t, largeBytes/smallBytes, maxAllocationRatio, "ratio of allocated bytes for 10 times the input")
}

// Claude accepts all 500 messages in one frame, and the client trims the oldest from its view in the same step.
func TestOutboxReleasesMessagesTrimmedFromView(t *testing.T) {
	scenario := steeredMessages.parseScenario(t, "claude", "desktop-outbox", 500)
	assert.Nil(t, run(t, scenario, "").Violation)
}

// BenchmarkGrowth runs each shape at two sizes that differ by a factor of 10.
func BenchmarkGrowth(b *testing.B) {
	for _, shape := range []growthShape{longMessage, queuedMessages, steeredMessages, sequentialTurns} {
		for _, agent := range []string{"codex", "claude"} {
			for _, clientKind := range []string{"desktop-sender", "desktop-outbox", "phone"} {
				for _, size := range []int{shape.smallSize, 10 * shape.smallSize} {
					b.Run(fmt.Sprintf("%s/%s/%s/%d", shape.name, agent, clientKind, size), func(b *testing.B) {
						scenario := shape.parseScenario(b, agent, clientKind, size)
						b.ReportAllocs()
						for b.Loop() {
							require.Nil(b, run(b, scenario, "").Violation)
						}
					})
				}
			}
		}
	}
}
