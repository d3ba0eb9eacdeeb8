package host_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/sim"
)

// A fixture runs one host. The test simulates the client, Codex and the clock.
type fixture struct {
	*testing.T
	node    sim.Node
	faults  []string
	elapsed time.Duration
	opCount int

	responses     []protocol.Response
	frames        []*protocol.Frame
	codexRequests []wire.Request // requests sent to Codex
	timers        map[sim.Timer]time.Duration
	killCount     int
}

func newFixture(t *testing.T, changes ...func(*host.Config)) *fixture {
	t.Helper()
	config := host.DefaultConfig(host.Codex)
	for _, change := range changes {
		change(&config)
	}
	f := &fixture{T: t, node: host.New(config)}
	f.restartHost()
	return f
}

func (f *fixture) Fault(name string) bool { return slices.Contains(f.faults, name) }
func (f *fixture) Choose(...string) int   { return 0 }
func (f *fixture) Elapsed() time.Duration { return f.elapsed }

// restartHost starts the next runtime. This simulates a crash unless the previous runtime has exited.
func (f *fixture) restartHost() {
	f.node, f.timers = f.node.(sim.Durable).Crash(), map[sim.Timer]time.Duration{}
	f.deliverMessage("", sim.Start{})
	f.deliverMessage("me", protocol.Request{Method: protocol.Subscribe})
}

func (f *fixture) deliverMessage(from string, msg any) []sim.Effect {
	effects := sim.Apply(f.node, f, from, msg)
	for _, e := range effects {
		switch e.Kind { //nolint:exhaustive // Other effects are for monitors.
		case sim.EffectSend:
			f.recordMessage(e.Value)
		case sim.EffectAfter:
			f.timers[sim.Timer(e.Name)] = e.Delay
		case sim.EffectCancel:
			delete(f.timers, sim.Timer(e.Name))
		case sim.EffectKill:
			f.killCount++
		}
	}
	return effects
}

func (f *fixture) recordMessage(msg any) {
	switch m := msg.(type) {
	case protocol.Response:
		f.responses = append(f.responses, m)
	case *protocol.Frame:
		f.frames = append(f.frames, m)
	case wire.Burst:
		for _, frame := range m {
			if request, ok := frame.(wire.Request); ok {
				f.codexRequests = append(f.codexRequests, request)
			}
		}
	}
}

// fireNextTimer fires the timer with the shortest delay, and returns that delay.
func (f *fixture) fireNextTimer() (shortest time.Duration) {
	var next sim.Timer
	for name, delay := range f.timers {
		if next == "" || delay < shortest {
			next, shortest = name, delay
		}
	}
	if next == "" {
		f.Fatal("no timer is set")
	}
	delete(f.timers, next)
	f.deliverMessage("", next)
	return shortest
}

// sendRequest sends r, with a new Op if r.Op is empty, and returns the immediate response or the zero Response.
func (f *fixture) sendRequest(r protocol.Request) protocol.Response {
	if r.Op == "" {
		f.opCount++
		r.Op = "op-" + strconv.Itoa(f.opCount)
	}
	before := len(f.responses)
	f.deliverMessage("me", r)
	if len(f.responses) == before {
		return protocol.Response{}
	}
	return f.lastResponse()
}

func (f *fixture) lastResponse() protocol.Response { return f.responses[len(f.responses)-1] }
func (f *fixture) lastCodexRequest() wire.Request  { return f.codexRequests[len(f.codexRequests)-1] }

// newSendRequest returns a send request whose Op and Text are both text.
func newSendRequest(text string) protocol.Request {
	return protocol.Request{Method: protocol.Send, Op: text, Text: text}
}

func (f *fixture) deliverCodexFrames(frames ...wire.Frame) {
	f.deliverMessage("codex", wire.Burst(frames))
}
func (f *fixture) deliverCodexExit() { f.deliverMessage("codex", sim.Down{Code: sim.Killed}) }

// pickTurn sends text to an idle chat, and responds as Codex with a turn whose ID is text.
func (f *fixture) pickTurn(text string) {
	f.sendRequest(newSendRequest(text))
	if _, ready := f.lastCodexRequest().Params.(wire.TurnStart); !ready {
		f.deliverCodexFrames(f.lastCodexRequest().Answer(wire.Session{Thread: wire.Thread{ID: "thread"}}))
	}
	f.deliverCodexFrames(f.lastCodexRequest().Answer(wire.TurnResult{Turn: wire.Turn{ID: text}}))
}

// startTurn calls pickTurn, and then opens the turn and echoes the message.
func (f *fixture) startTurn(text string) {
	f.pickTurn(text)
	f.deliverCodexFrames(newTurnStarted(text), newEcho(text, text))
}

func newTurnStarted(turn string) wire.Frame { return wire.TurnStarted{Turn: wire.Turn{ID: turn}} }

func newTurnCompleted(turn string, status wire.Status) wire.Frame {
	return wire.TurnCompleted{Turn: wire.Turn{ID: turn, Status: status}}
}

func newEcho(turn, id string) wire.Frame {
	return wire.ItemStarted{Turn: turn, Item: wire.Item{Type: wire.UserMessage, ID: "item-" + id, ClientID: id}}
}

func (f *fixture) inspectChat() host.Chat {
	for _, e := range f.deliverMessage("", host.Inspect{}) {
		if inspected, ok := e.Value.(host.Inspected); ok {
			return inspected.Chat
		}
	}
	panic("host emitted no Inspected event in response to Inspect")
}

func (f *fixture) submission(id string) *protocol.Submission {
	return f.inspectChat().Journal.Send(id).Submission
}

// statusRows formats each status row as "SCOPE: CAUSE", or as "SCOPE: TEXT" if it has no cause.
func (f *fixture) statusRows() (rows []string) {
	for _, item := range f.inspectChat().Journal.Items {
		if item.Status != nil && item.Status.Cause != "" {
			rows = append(rows, item.Scope+": "+string(item.Status.Cause))
		} else if item.Kind == protocol.StatusRow {
			rows = append(rows, item.Scope+": "+item.Text)
		}
	}
	return rows
}

func assertNoDiff[T any](t *testing.T, expected, actual T) {
	t.Helper()
	assert.Empty(t, cmp.Diff(expected, actual, cmpopts.IgnoreTypes(sim.Frozen{})), "-expected +actual")
}
