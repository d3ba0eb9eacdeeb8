// Package racemodel is the benchmark model of the search: sends race with Stops between a client, a host and an
// agent that may obey, refuse or ignore an interrupt. dev/bench has the same model in Promela.
package racemodel

import (
	"slices"

	"github.com/agentsim/agentsim/sim"
)

// DefaultScenario is the sequence send, steer, Stop, send.
const DefaultScenario = "ss.s"

type kind byte

const (
	send kind = iota + 1
	stop
	ack
	row
	start
	steer
	interrupt
	response
	started
	echo
	delta
	done
	refusal
	interrupted
)

type packet struct {
	kind kind
	x, y byte
}

type client struct {
	scenario      string // 's' is a send, '.' is a Stop
	pc, sentCount byte
	journalLength byte
	awaitsAck     bool
}

func (n *client) Actions() []sim.Action {
	if int(n.pc) < len(n.scenario) && (!n.awaitsAck || n.scenario[n.pc] == '.') {
		return []sim.Action{{Name: "goes on"}}
	}
	return nil
}

func (n *client) Handle(c *sim.Context, msg any) {
	switch m := msg.(type) {
	case sim.Action:
		if n.scenario[n.pc] == '.' {
			c.Send("host", packet{kind: stop})
		} else {
			n.sentCount++
			n.awaitsAck = true
			c.Send("host", packet{kind: send, x: n.sentCount})
		}
		n.pc++
	case packet:
		if m.kind == ack {
			n.awaitsAck = false
		} else {
			n.journalLength = m.x
		}
	}
}

const (
	submitted = iota + 1
	dispatched
	echoed
	withdrawn
	inDoubt
)

type host struct {
	journal       []packet
	sends         [6]byte
	turn, opening byte
	stopping      bool
	buffered      []byte
}

func (n *host) Actions() []sim.Action {
	if n.stopping {
		return []sim.Action{{Name: "gives up"}}
	}
	return nil
}

func (n *host) Handle(c *sim.Context, msg any) {
	switch m := msg.(type) {
	case sim.Start:
		c.Spawn("agent", nil)
	case sim.Action:
		n.killAgent(c)
	case packet:
		if c.From() == "client" {
			n.handleRequest(c, m)
		} else {
			n.handleFrame(c, m)
		}
	}
}

func (n *host) handleRequest(c *sim.Context, m packet) {
	if m.kind == send {
		n.sends[m.x] = submitted
		n.appendJournal(c, packet{send, m.x, 0})
		c.Send("client", packet{kind: ack})
		n.dispatchSend(c, m.x)
		return
	}
	for _, id := range n.buffered {
		n.sends[id] = withdrawn
		n.appendJournal(c, packet{ack, id, withdrawn})
	}
	n.buffered = nil
	if n.turn != 0 || n.opening != 0 {
		n.stopping = true
		n.appendJournal(c, packet{kind: stop})
		if n.turn != 0 {
			c.Send("agent", packet{interrupt, n.turn, 0})
		}
	}
}

func (n *host) handleFrame(c *sim.Context, m packet) {
	switch {
	case m.kind == started:
		n.turn, n.opening = m.x, 0
		n.appendJournal(c, m)
		if n.stopping {
			c.Send("agent", packet{interrupt, m.x, 0})
		} else {
			n.flushBuffered(c)
		}
	case m.kind == echo:
		n.sends[m.x] = echoed
		n.appendJournal(c, m)
	case m.kind == delta:
		n.appendJournal(c, m)
	case m.kind == done:
		n.appendJournal(c, m)
		n.turn = 0
		if n.stopping {
			n.finishStop(c, withdrawn)
		}
	case m.kind == refusal && m.x > 0 && n.sends[m.x] == dispatched:
		n.dispatchSend(c, m.x)
	case m.kind == refusal && m.x == 0 && m.y == 1:
		n.killAgent(c)
	}
}

func (n *host) appendJournal(c *sim.Context, entry packet) {
	n.journal = append(n.journal, entry)
	c.Send("client", packet{kind: row, x: byte(len(n.journal))})
}

func (n *host) dispatchSend(c *sim.Context, id byte) {
	switch {
	case n.stopping || n.opening != 0:
		n.buffered = append(n.buffered, id)
	case n.turn != 0:
		n.sends[id] = dispatched
		c.Send("agent", packet{steer, id, n.turn})
	default:
		n.sends[id], n.opening = dispatched, id
		c.Send("agent", packet{start, id, 0})
	}
}

func (n *host) flushBuffered(c *sim.Context) {
	buffered := n.buffered
	n.buffered = nil
	for _, id := range buffered {
		n.dispatchSend(c, id)
	}
}

func (n *host) finishStop(c *sim.Context, finalState byte) {
	for id, state := range n.sends {
		if state == dispatched {
			n.sends[id] = finalState
			n.appendJournal(c, packet{ack, byte(id), finalState})
		}
	}
	n.turn, n.opening, n.stopping = 0, 0, false
	n.flushBuffered(c)
}

func (n *host) killAgent(c *sim.Context) {
	c.Spawn("agent", nil) // replaces the agent, and discards the contents of both pipes
	n.appendJournal(c, packet{done, n.turn, 2})
	n.finishStop(c, inDoubt)
}

type agent struct {
	running, phase, lastTurn byte
	unechoed                 []byte
}

func (n *agent) Crash() sim.Node { return &agent{lastTurn: n.lastTurn} }

func (n *agent) Actions() []sim.Action {
	if n.running != 0 {
		return []sim.Action{{Name: "works"}}
	}
	return nil
}

func (n *agent) Handle(c *sim.Context, msg any) {
	switch m := msg.(type) {
	case sim.Action:
		n.advanceTurn(c)
	case packet:
		n.handleRequest(c, m)
	}
}

func (n *agent) handleRequest(c *sim.Context, m packet) {
	if m.kind == interrupt {
		switch c.Choose("obey", "refuse", "ignore") {
		case 1:
			c.Send("host", packet{refusal, 0, 1})
			return
		case 2:
			return
		}
	}
	switch {
	case m.kind == start || m.kind == steer && n.running == m.y:
		if m.kind == start && n.running == 0 {
			n.lastTurn++
			n.running, n.phase = n.lastTurn, 0
		}
		n.unechoed = append(n.unechoed, m.x)
		c.Send("host", packet{response, m.x, 0})
	case m.kind == steer:
		c.Send("host", packet{refusal, m.x, 0})
	case n.running == m.x:
		c.Send("host", packet{kind: interrupted})
		c.Send("host", packet{done, n.running, 1})
		n.running, n.unechoed = 0, nil
	default:
		c.Send("host", packet{kind: refusal})
	}
}

func (n *agent) advanceTurn(c *sim.Context) {
	switch {
	case n.phase == 0:
		c.Send("host", packet{started, n.running, 0})
		n.phase++
	case n.phase != 2 && len(n.unechoed) > 0:
		c.Send("host", packet{echo, n.unechoed[0], 0})
		n.unechoed = slices.Delete(n.unechoed, 0, 1)
	case n.phase <= 2:
		c.Send("host", packet{delta, n.running, 0})
		n.phase++
	default:
		c.Send("host", packet{done, n.running, 0})
		n.running = 0
	}
}

// NewWorld returns the model for scenario, in which "s" is a send and "." is a Stop. At most five sends are supported.
func NewWorld(scenario string) sim.World {
	return sim.World{
		Members: []sim.Member{
			{Name: "client", Node: &client{scenario: scenario}},
			{Name: "host", Node: &host{}},
			{Name: "agent", Node: &agent{}, Process: true},
		},
		Links: []sim.Link{
			{From: "client", To: "host"}, {From: "host", To: "client"},
			{From: "host", To: "agent"}, {From: "agent", To: "host"},
		},
	}
}

// EncodeJournal returns the host's journal as a comparable string.
func EncodeJournal(r *sim.Run) string {
	var text []byte
	for _, p := range r.Node("host").(*host).journal {
		text = append(text, byte(p.kind), p.x, p.y)
	}
	return string(text)
}
