package fakeclaude

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

func formatMessageUUID(index int) string { return fmt.Sprintf("00000000-0000-4000-9000-%012d", index) }

func runTurns(p *testProcess, count int, prompt string) {
	for i := range count {
		id := formatMessageUUID(i)
		p.exchangeUntil(id+":completed", newMessage(id, prompt))
	}
	require.Equal(p.t, wire.Lifecycle{UUID: formatMessageUUID(count - 1), State: wire.Completed}, p.lastFrame)
}

func runQueuedMessages(in installation, p *testProcess, count int, prompt string) {
	p.exchangeUntil("echo", newMessage("A", "hold: one"))
	for i := range count {
		id := formatMessageUUID(i)
		p.exchangeUntil(id+":queued", newMessage(id, prompt))
	}
	in.Release(agent.Streams)
	lastID := formatMessageUUID(count - 1)
	p.exchangeUntil(lastID + ":completed")
	require.Equal(p.t, wire.Lifecycle{UUID: lastID, State: wire.Completed}, p.lastFrame)
}

// Every byte that the fake stores is serialized first, so this test also bounds the bytes written.
func TestAllocatedBytesAreLinearInInputSize(t *testing.T) {
	for name, runWorkload := range map[string]func(in installation, p *testProcess, size int){
		"turns":            func(_ installation, p *testProcess, size int) { runTurns(p, size, "say: one") },
		"cleared sessions": func(_ installation, p *testProcess, size int) { runTurns(p, size, "/clear") },
		"reply length": func(_ installation, p *testProcess, size int) {
			runTurns(p, 1, "say:"+strings.Repeat(" word", 10*size))
		},
		"merged queued messages":   func(in installation, p *testProcess, size int) { runQueuedMessages(in, p, size, "one") },
		"unmerged queued messages": func(in installation, p *testProcess, size int) { runQueuedMessages(in, p, size, "/one") },
	} {
		t.Run(name, func(t *testing.T) {
			measureAllocatedBytes := func(size int) float64 {
				in := newInstallation(t)
				p := in.launchProcess(wire.Launch{Partial: true})
				p.scanner.Buffer(nil, 1<<20)
				p.exchangeUntil("initialized", wire.Initialize{ID: "1"})
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				runWorkload(in, p, size)
				runtime.ReadMemStats(&after)
				return float64(after.TotalAlloc - before.TotalAlloc)
			}
			baselineBytes := measureAllocatedBytes(100)
			assert.Less(t, measureAllocatedBytes(1000)/baselineBytes, 12.0)
		})
	}
}

func BenchmarkTurns(b *testing.B) {
	for _, count := range []int{500, 5000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				in := newInstallation(b)
				runTurns(in.launchProcess(wire.Launch{}), count, "say: one")
				in.Kill()
			}
		})
	}
}
