// Package node is a small host for Codex, written as a [sim.Node], so that every order of its steps can
// be searched. It runs one message at a time, and begins a new thread with each process.
package node

import (
	"time"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/sim"
)

const (
	codex       = "codex"
	stopTimer   = sim.Timer("stop")
	stopTimeout = 10 * time.Second
)

// A Host is one chat. The zero value is ready to use.
type Host struct {
	queue []driver.Command // the first is running
	currentMessage
	process
}

type currentMessage struct {
	sent, stopping bool
	turn           string // from the response to turn/start or from the echo
}

type process struct {
	running      bool
	thread, live string
	last         wire.Turn // the last turn that ended
}

// Handle implements [sim.Node].
func (h *Host) Handle(c *sim.Context, msg any) {
	switch msg := msg.(type) {
	case sim.Start:
		c.Note(driver.Report{
			Event: driver.Ready, TimeoutMS: stopTimeout.Milliseconds(),
			Traits: []driver.Trait{driver.Queues, driver.StopClearsQueue, driver.Recovers},
		})
	case driver.Command:
		if msg.Op == driver.Stop {
			h.handleStop(c)
		} else {
			h.queue = append(h.queue, msg)
		}
	case wire.Burst:
		for _, frame := range msg {
			h.handleFrame(c, frame)
		}
	case sim.Timer:
		c.Kill(codex)
	case sim.Down:
		h.process = (process{})
		if h.stopping {
			h.endMessage(c, wire.Interrupted)
		} else if len(h.queue) > 0 {
			h.endMessage(c, wire.Failed)
		}
	}
	h.dispatchMessage(c)
}

func sendRequest(c *sim.Context, id string, params wire.Params) {
	c.Send(codex, wire.Burst{wire.Request{ID: wire.StringID(id), Params: params}})
}

func (h *Host) dispatchMessage(c *sim.Context) {
	switch {
	case len(h.queue) == 0 || h.sent:
	case !h.running:
		h.running = true
		c.Spawn(codex, nil)
		sendRequest(c, "initialize", wire.Initialize{Client: "example"})
		sendRequest(c, "thread", wire.ThreadStart{})
	case h.thread != "":
		next := h.queue[0]
		h.sent = true
		sendRequest(c, next.ID, wire.TurnStart{Thread: h.thread, Input: wire.Input{Text: next.Text}, ClientID: next.ID})
	}
}

func (h *Host) handleStop(c *sim.Context) {
	kept := 0
	if h.sent {
		kept, h.stopping = 1, true
		c.After(stopTimer, stopTimeout)
		h.sendInterrupt(c)
	}
	for _, waiting := range h.queue[kept:] {
		c.Note(driver.Report{Event: driver.End, ID: waiting.ID, Outcome: driver.Stopped})
	}
	h.queue = h.queue[:kept]
}

// sendInterrupt waits for turn/started, since Codex refuses it until then.
func (h *Host) sendInterrupt(c *sim.Context) {
	if h.stopping && h.live != "" {
		sendRequest(c, "stop", wire.TurnInterrupt{Thread: h.thread, Turn: h.live})
	}
}

var outcomes = map[wire.Status]driver.Outcome{wire.Completed: driver.Completed, wire.Interrupted: driver.Stopped, wire.Failed: driver.Failed}

func (h *Host) endMessage(c *sim.Context, status wire.Status) {
	c.Note(driver.Report{Event: driver.End, ID: h.queue[0].ID, Outcome: outcomes[status]})
	c.Cancel(stopTimer)
	h.queue, h.currentMessage = h.queue[1:], currentMessage{}
}

func (h *Host) handleFrame(c *sim.Context, frame wire.Frame) {
	switch f := frame.(type) {
	case wire.Request:
		c.Send(codex, wire.Burst{f.Refuse(wire.MethodNotFound, "not supported")})
	case wire.Answer:
		if session, ok := f.Result.(wire.Session); ok {
			h.thread = session.Thread.ID
		} else if started, ok := f.Result.(wire.TurnResult); ok && h.sent && h.turn == "" && f.ID == wire.StringID(h.queue[0].ID) {
			h.turn = started.Turn.ID
		}
	case wire.ItemStarted:
		if h.sent && f.Item.ClientID == h.queue[0].ID {
			h.turn = f.Turn
		}
	case wire.TurnStarted:
		if f.Thread == h.thread {
			h.live = f.Turn.ID
			h.sendInterrupt(c)
		}
	case wire.TurnCompleted:
		if f.Thread == h.thread {
			h.live, h.last = "", f.Turn
		}
	}
	if h.turn != "" && h.turn == h.last.ID {
		h.endMessage(c, h.last.Status)
	}
}
