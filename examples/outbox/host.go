// Package outbox is a small Codex host with an outbox, written as an event loop. It runs one message at a time,
// reports the delivery state of each, and starts a new conversation only if Codex has not saved the previous one.
package outbox

import (
	"bufio"
	"encoding/json"
	"slices"
	"time"

	"github.com/agentsim/agentsim/scenarios/faketest"
	"github.com/agentsim/agentsim/scenarios/hostcheck"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

const (
	stopTimeout  = 10 * time.Second // after a Stop, until the agent is killed
	drainTimeout = time.Second      // after the agent's exit, until its remaining output is discarded
)

type host struct {
	hostcheck.Env
	transcript, outbox []driver.Row
	threadID           string
	process            *process // nil if no agent is running
	turn               *turn    // nil if no message is in flight
}

type process struct {
	faketest.Process
	frames       chan frame
	exited       chan struct{}
	isThreadOpen bool
	liveTurnID   string
	lastTurn     turnStatus // the last one that ended
}

// A turn is the execution of the transcript's last message.
type turn struct {
	id           string // from the response to turn/start or from the echo, whichever arrives first
	stopDeadline <-chan time.Time
}

// Run is a [hostcheck.Host].
func Run(env hostcheck.Env, commands <-chan driver.Command) {
	h := host{Env: env}
	h.Report(driver.Report{
		Event: driver.Ready, TimeoutMS: stopTimeout.Milliseconds(),
		Traits: []driver.Trait{driver.Queues, driver.StopPausesQueue, driver.WithdrawsMessages, driver.Rows, driver.Recovers},
	})
	for {
		h.dispatchMessage()
		h.Report(driver.Report{Event: driver.Show, Rows: slices.Concat(h.transcript, h.outbox)})
		h.Report(driver.Report{Event: driver.State, Working: h.turn != nil})

		var frames <-chan frame
		var exited <-chan struct{}
		var stopDeadline <-chan time.Time
		if h.process != nil {
			frames, exited = h.process.frames, h.process.exited
		}
		if h.turn != nil {
			stopDeadline = h.turn.stopDeadline
		}
		select {
		case command, ok := <-commands:
			if !ok {
				if h.process != nil {
					h.process.Kill()
				}
				return
			}
			h.handleCommand(command)
		case f := <-frames:
			h.handleFrame(f)
		case <-exited:
			h.process = nil
			h.endTurn(driver.DeliveryUnknown)
		case <-stopDeadline:
			h.process.Kill()
		}
	}
}

func (h *host) handleCommand(command driver.Command) {
	switch command.Op {
	case driver.Send:
		h.outbox = append(h.outbox, driver.Row{Role: driver.User, ID: command.ID, Text: command.Text})
		h.setOutboxDelivery(driver.DeliveryPending)
	case driver.Withdraw:
		h.outbox = slices.DeleteFunc(h.outbox, func(row driver.Row) bool { return row.ID == command.ID })
	case driver.Stop:
		h.setOutboxDelivery(driver.DeliveryPaused)
		if h.turn != nil && h.turn.stopDeadline == nil {
			h.turn.stopDeadline = h.Clock.After(stopTimeout)
			h.sendInterrupt()
		}
	default: // The other commands need traits that the host does not declare.
	}
}

func (h *host) setOutboxDelivery(delivery driver.Delivery) {
	for i := range h.outbox {
		h.outbox[i].Delivery = delivery
	}
}

func (h *host) getLastMessage() *driver.Row { return &h.transcript[len(h.transcript)-1] }

func (h *host) dispatchMessage() {
	if h.turn != nil || len(h.outbox) == 0 || h.outbox[0].Delivery == driver.DeliveryPaused {
		return
	}
	if h.process == nil {
		h.launchAgent()
	}
	h.transcript, h.outbox, h.turn = append(h.transcript, h.outbox[0]), h.outbox[1:], &turn{}
	h.startTurn()
}

// endTurn releases the outbox. unconfirmed is the delivery state of the message if Codex has not echoed it.
func (h *host) endTurn(unconfirmed driver.Delivery) {
	if h.turn != nil && h.getLastMessage().Delivery == driver.DeliveryPending {
		h.getLastMessage().Delivery = unconfirmed
	}
	h.turn = nil
}

func (h *host) launchAgent() {
	p := &process{Process: h.Launch("app-server"), frames: make(chan frame), exited: make(chan struct{})}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		p.readFrames()
	}()
	go func() {
		defer close(p.exited)
		p.Wait()
		select {
		case <-drained:
		case <-h.Clock.After(drainTimeout): // A descendant of the agent may keep the pipe open.
		}
	}()
	h.process = p
	h.sendRequest("initialize", "initialize", object{"clientInfo": object{"name": "example", "version": "1"}})
	h.openThread()
}

func (p *process) readFrames() {
	for reader := bufio.NewReader(p); ; {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			return
		}
		if f := (frame{}); json.Unmarshal(line, &f) == nil {
			select {
			case p.frames <- f:
			case <-p.exited:
			}
		}
	}
}
