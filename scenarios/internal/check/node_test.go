package check_test

import (
	"reflect"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/examples/node"
	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/check"
	"github.com/agentsim/agentsim/scenarios/internal/language"
	"github.com/agentsim/agentsim/sim"
)

// A turnStartDroppingNode is the example node, except that it drops turn/started and its Stop timer.
type turnStartDroppingNode struct{ node.Host }

func (d *turnStartDroppingNode) Handle(c *sim.Context, msg any) {
	if burst, ok := msg.(wire.Burst); ok && burst.String() == "turn/started" || msg == sim.Timer("stop") {
		return
	}
	d.Host.Handle(c, msg)
}

func TestNodeFindingReplays(t *testing.T) {
	options := check.Options{Agent: "codex", Match: regexp.MustCompile("^stop$"), Out: t.TempDir()}
	report, err := newCheck(t, options).RunNode(t.Context(), &turnStartDroppingNode{})
	require.NoError(t, err)
	require.Len(t, report.Violations, 1, "%v", report)
	assert.Equal(t, "early-stop-lost/healthy", report.Violations[0].Key)

	replay := check.Options{Agent: "codex", Files: []string{report.Violations[0].Scenario}}
	report, err = newCheck(t, replay).RunNode(t.Context(), &turnStartDroppingNode{})
	require.NoError(t, err)
	assert.Equal(t, sim.VerdictFailed, report.Verdict)
	report, err = newCheck(t, replay).RunNode(t.Context(), &node.Host{})
	require.NoError(t, err)
	assert.Equal(t, sim.VerdictPassed, report.Verdict)
}

// A hookedNode is the example node with a hook that runs before each message.
type hookedNode struct {
	node.Host
	hook func(c *sim.Context, msg any) `sim:"-"`
}

func (f *hookedNode) Handle(c *sim.Context, msg any) {
	f.hook(c, msg)
	f.Host.Handle(c, msg)
}

func TestPanicAndNondeterminismOfNodeAreFindings(t *testing.T) {
	stop := driver.Command{Op: driver.Stop}
	newPanicHook := func(shouldPanic func(msg any) bool) func(*sim.Context, any) {
		return func(_ *sim.Context, msg any) {
			if shouldPanic(msg) {
				panic("boom")
			}
		}
	}
	callCount := 0
	for name, c := range map[string]struct {
		expected string
		hook     func(*sim.Context, any)
	}{
		"at the start": {expected: sim.Panic, hook: newPanicHook(func(any) bool { return true })},
		"at a Stop":    {expected: sim.Panic, hook: newPanicHook(func(msg any) bool { return reflect.DeepEqual(msg, stop) })},
		"a counter outside the node": {expected: sim.Nondeterministic, hook: func(c *sim.Context, _ any) {
			callCount++
			c.Note(driver.Report{Event: driver.Text, Text: strconv.Itoa(callCount)})
		}},
	} {
		options := check.Options{Agent: "codex", Match: regexp.MustCompile("^stop$"), Out: t.TempDir()}
		report, err := newCheck(t, options).RunNode(t.Context(), &hookedNode{hook: c.hook})
		require.NoError(t, err, name)
		require.Len(t, report.Violations, 1, "%s: %v", name, report)
		assert.Equal(t, c.expected, report.Violations[0].Invariant, name)
		_, err = language.CompileFile(report.Violations[0].Scenario)
		require.NoError(t, err, name)
	}
}
