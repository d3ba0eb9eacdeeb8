package faketest_test

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/fake/testagent"
	"github.com/agentsim/agentsim/internal/recording"
	"github.com/agentsim/agentsim/scenarios/faketest"
)

type (
	When  = faketest.When
	Point = faketest.Point
)

func TestMain(m *testing.M) {
	faketest.Main(testagent.Program)
	goleak.VerifyTestMain(m)
}

// A host exchanges frames with one launch.
type host struct {
	t   *testing.T
	in  io.Writer
	out *bufio.Reader
}

func newHost(t *testing.T, p io.ReadWriter) host {
	t.Helper()
	return host{t: t, in: p, out: bufio.NewReader(p)}
}

func (h host) sendRequest(method, text string) {
	h.t.Helper()
	_, err := fmt.Fprintf(h.in, `{"id":1,"method":%q,"text":%q}`+"\n", method, text)
	require.NoError(h.t, err)
}

func (h host) readUntil(text string) string {
	h.t.Helper()
	for {
		line, err := h.out.ReadString('\n')
		require.NoError(h.t, err)
		if strings.Contains(line, text) {
			return line
		}
	}
}

func (h host) runTurn(text string) {
	h.t.Helper()
	h.sendRequest("turn/start", text)
	h.readUntil("turn/completed")
}

func listEntryNames(f *faketest.Fake, pattern string) (found []string) {
	for _, entry := range f.Record() {
		if recording.Matches(pattern, entry.Name) && !entry.Hidden {
			found = append(found, entry.Name)
		}
	}
	return found
}

func TestHistoryPersistsAfterKill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := faketest.New(t, testagent.Program)
		first := f.Launch()
		newHost(t, first).runTurn("one")
		f.Kill()
		require.Equal(t, -9, first.Wait())
		f.Wait(Point{Name: faketest.Exited})

		second := f.Launch()
		h := newHost(t, second)
		h.sendRequest("thread/read", "")
		require.Contains(t, h.readUntil("result"), `["one"]`)
		require.NoError(t, second.Close())
		require.Zero(t, second.Wait())
		require.Empty(t, cmp.Diff([]string{"one"}, f.Recorded()), "-expected +actual")
	})
}

func TestHeldOutputKeepsItsOrder(t *testing.T) {
	f := faketest.New(t, testagent.Program)
	f.Hold(When{Before: "turn/started"})
	h := newHost(t, f.Launch())
	h.sendRequest("turn/start", "one")
	require.Equal(t, "out:turn/started", f.Wait(Point{Name: faketest.Held}).Text)
	h.sendRequest("turn/interrupt", "")
	f.Wait(Point{Name: "event:turn-ended:interrupted"})
	require.Empty(t, cmp.Diff([]string{"out:response:turn/start"}, listEntryNames(f, "out")), "-expected +actual")

	f.Release(faketest.Frames)
	require.Empty(t, cmp.Diff([]string{"out:response:turn/start", "out:turn/started", "out:response:turn/interrupt", "out:turn/completed"}, listEntryNames(f, "out")), "-expected +actual")
}

func TestHeldInputLetsTheTurnEndFirst(t *testing.T) {
	f := faketest.New(t, testagent.Program)
	f.Hold(When{Before: "in:turn/interrupt"})
	h := newHost(t, f.Launch())
	h.sendRequest("turn/start", "hold: one")
	h.readUntil("delta")
	h.sendRequest("turn/interrupt", "")
	f.Wait(Point{Name: faketest.Held})
	f.Release(faketest.Streams)
	f.Wait(Point{Name: "event:turn-ended:completed"})
	require.Equal(t, "in:turn/interrupt", f.Step())
	require.Equal(t, "out:response:turn/interrupt", f.Step())
}

func TestStepExecutesMinimalActions(t *testing.T) {
	f := faketest.New(t, testagent.Program)
	f.Hold(When{})
	h := newHost(t, f.Launch())
	require.Empty(t, f.Step())
	h.sendRequest("turn/start", "one")
	f.Wait(Point{Name: "in:turn/start"})
	require.Equal(t, "out:response:turn/start", f.Step())
	require.Empty(t, f.Recorded())
	require.Equal(t, "out:turn/started", f.Step())
	require.Empty(t, cmp.Diff([]string{"one"}, f.Recorded()), "-expected +actual")
}

func TestTriggersCountVisibleTurns(t *testing.T) {
	for name, when := range map[string]When{
		"turn": {Turn: 2}, "nth": {After: "turn/started", Nth: 2}, "text": {Text: "two"},
	} {
		t.Run(name, func(t *testing.T) {
			f := faketest.New(t, testagent.Program)
			f.Fault("drop-turn-completed", when)
			h := newHost(t, f.Launch())
			h.runTurn("one")
			h.runTurn("title")
			h.sendRequest("turn/start", "two")
			require.Equal(t, 2, f.Wait(Point{Name: "fault:drop-turn-completed"}).Turn)
			h.runTurn("three")
			require.Len(t, listEntryNames(f, "turn/completed"), 2)
		})
	}
}

func TestHiddenTurnDoesNotConsumeFault(t *testing.T) {
	f := faketest.New(t, testagent.Program)
	f.Fault("chatter", When{})
	f.Fault("drop-turn-completed", When{})
	h := newHost(t, f.Launch())
	h.runTurn("title")
	require.Empty(t, listEntryNames(f, "fault"))
	h.sendRequest("turn/start", "one")
	f.Wait(Point{Name: "event:turn-ended"})
	require.Empty(t, cmp.Diff([]string{"fault:chatter", "fault:drop-turn-completed"}, listEntryNames(f, "fault")), "-expected +actual")
}

func TestFaultActionRunsOncePerTurn(t *testing.T) {
	f := faketest.New(t, testagent.Program)
	f.Fault("chatter", When{Times: faketest.Always})
	h := newHost(t, f.Launch())
	h.runTurn("one")
	h.runTurn("two")
	f.Clear("chatter")
	h.runTurn("three")
	require.Len(t, listEntryNames(f, "out:warning"), 2)
}

func TestLaunchCountExcludesProbes(t *testing.T) {
	f := faketest.New(t, testagent.Program)
	f.Version("1")
	f.FaultWith("exit-mid-turn", "3", When{Launch: 1})
	version, err := io.ReadAll(f.Launch("--version"))
	require.NoError(t, err)
	require.Equal(t, "1\n", string(version))
	probe := newHost(t, f.Launch())
	probe.sendRequest("thread/read", "")
	probe.readUntil("result")

	first := f.Launch()
	newHost(t, first).sendRequest("turn/start", "one")
	require.Equal(t, 3, first.Wait())
	newHost(t, f.Launch()).runTurn("two")
}

func TestRuleAndInject(t *testing.T) {
	f := faketest.New(t, testagent.Program)
	h := newHost(t, f.Launch())
	f.Rule("deploy", "say: deployed")
	f.Inject("not json", When{After: "turn/started"})
	h.sendRequest("turn/start", "please deploy")
	h.readUntil("turn/started")
	require.Equal(t, "not json\n", h.readUntil(""))
	require.Contains(t, h.readUntil(""), "deployed")
}

// faketest repeats the constants' values so that its documentation shows them.
func TestConstantsMatchProtocol(t *testing.T) {
	require.Equal(t,
		[]any{agent.Streams, agent.Tasks, ctl.Frames, ctl.All, ctl.Held, ctl.Started, ctl.Exited, ctl.Always},
		[]any{faketest.Streams, faketest.Tasks, faketest.Frames, faketest.All, faketest.Held, faketest.Started, faketest.Exited, faketest.Always})
}
