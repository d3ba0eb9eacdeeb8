package client_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"

	"github.com/agentsim/agentsim/client"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/sim"
)

// A device wraps a client, and records its requests and timers. The test acts as the host.
type device struct {
	*client.Client
	requests []protocol.Request
	timers   map[sim.Timer]time.Duration
}

// faultFreeEnv is a sim.Env with no faults and no elapsed time.
type faultFreeEnv struct{}

func (faultFreeEnv) Fault(string) bool      { return false }
func (faultFreeEnv) Choose(...string) int   { return 0 }
func (faultFreeEnv) Elapsed() time.Duration { return 0 }

// startDevice starts a client of a paired host, and delivers firstFrame.
func startDevice(kind client.Kind, firstFrame *protocol.Frame) *device {
	config := client.DefaultConfig("me", kind)
	config.Paired = true
	d := &device{Client: client.New(config), timers: map[sim.Timer]time.Duration{}}
	d.deliver(sim.Start{}, sim.Up{}, firstFrame)
	return d
}

func (d *device) deliver(messages ...any) {
	for _, msg := range messages {
		if timer, ok := msg.(sim.Timer); ok {
			delete(d.timers, timer)
		}
		for _, e := range sim.Apply(d.Client, faultFreeEnv{}, "host", msg) {
			switch e.Kind { //nolint:exhaustive //nolint:exhaustive // The tests observe no other effects.
			case sim.EffectSend:
				d.requests = append(d.requests, e.Value.(protocol.Request))
			case sim.EffectAfter:
				d.timers[sim.Timer(e.Name)] = e.Delay
			case sim.EffectCancel:
				delete(d.timers, sim.Timer(e.Name))
			}
		}
	}
}

// fireNextTimer fires the timer with the shortest delay and returns that delay, or 0 if no timer is set.
func (d *device) fireNextTimer() (shortest time.Duration) {
	var next sim.Timer
	for name, delay := range d.timers {
		if next == "" || delay < shortest {
			next, shortest = name, delay
		}
	}
	if next != "" {
		d.deliver(next)
	}
	return shortest
}

func (d *device) lastRequest() protocol.Request { return d.requests[len(d.requests)-1] }

// respond delivers response as the response to the last request.
func (d *device) respond(response protocol.Response) {
	response.Method, response.Op, response.Attempt = d.lastRequest().Method, d.lastRequest().Op, d.lastRequest().Attempt
	d.deliver(response)
}

// listOperationIDs returns the ids of all requests with the given method, including resends.
func (d *device) listOperationIDs(method protocol.Method) (ids []string) {
	for _, r := range d.requests {
		if r.Method == method {
			ids = append(ids, r.Op)
		}
	}
	return ids
}

func (d *device) screenLines() []string { return d.Screen().Lines(false) }

func (d *device) assertLines(t *testing.T, expected ...string) {
	t.Helper()
	assert.Empty(t, cmp.Diff(expected, d.screenLines()), "-expected +actual")
}

// newSnapshot returns a snapshot frame from a host that has every capability.
func newSnapshot(seq int, items ...*protocol.Item) *protocol.Frame {
	frame := newBatch(seq, items...)
	frame.Kind, frame.Hello = protocol.Snapshot, &protocol.Hello{Agent: "Codex", Capabilities: protocol.AllCapabilities}
	return frame
}

func newBatch(seq int, items ...*protocol.Item) *protocol.Frame {
	return &protocol.Frame{Kind: protocol.Batch, Cursor: protocol.Cursor{Seq: seq}, HasRows: true, Page: protocol.Page{Items: items}}
}

// modifyFrame returns a copy of frame, modified by change.
func modifyFrame(frame *protocol.Frame, change func(*protocol.Frame)) *protocol.Frame {
	next := *frame
	change(&next)
	return &next
}

// withSubmission returns a copy of frame with the submission s and its user message at seq.
func withSubmission(frame *protocol.Frame, seq int, s protocol.Submission) *protocol.Frame {
	return modifyFrame(frame, func(f *protocol.Frame) {
		item := newReplyItem(seq, s.ID, 1, s.Text)
		item.Kind = protocol.UserMessage
		f.Page.Items, f.Page.Submissions = append(slices.Clip(f.Page.Items), item), append(slices.Clip(f.Page.Submissions), &s)
	})
}

func newReplyItem(seq int, id string, revision int, text string) *protocol.Item {
	return &protocol.Item{
		ID: id, Revision: revision, Position: protocol.Position{Seq: seq}, Scope: protocol.Thread, Kind: protocol.AssistantMessage, Text: text,
	}
}

func withWorking(frame *protocol.Frame) *protocol.Frame {
	return modifyFrame(frame, func(f *protocol.Frame) { f.Live.Work = &protocol.Work{Working: true} })
}

const stopRow = "* Stopped before the agent started"
