// Package testagent is a small agent, in Codex's dialect, for testing what the fakes share.
package testagent

import (
	"encoding/json/v2"
	"fmt"
	"os"
	"slices"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake"
	"github.com/agentsim/agentsim/sim"
)

// Program answers turn/start, turn/interrupt and thread/read. The prompt "title" makes a hidden turn.
var Program = fake.Program{
	Name: "toy", Versions: []string{"2", "1"},
	Faults: []agent.Fault{{Name: "drop-turn-completed"}, {Name: "chatter"}},
	Dialect: fake.Dialect{
		ListPoints: func() []string {
			return []string{
				"in:turn/start", "in:turn/interrupt", "in:thread/read",
				"out:response:turn/start", "out:response:turn/interrupt", "out:response:thread/read",
				"out:turn/started", "out:item/agentMessage/delta", "out:turn/completed", "out:warning",
			}
		},
		TurnBegins: "out:response:turn/start", FirstOutput: "out:item/agentMessage/delta", TurnEnds: "out:turn/completed",
		Delta: "out:item/agentMessage/delta", DeltaPrefix: `{"method":"item/agentMessage/delta",`,
		Stray: func([]byte) string { return `{"method":"skills/changed","params":{}}` },
	},
	Open: openSession,
}

type frame struct {
	ID     int      `json:"id,omitzero"`
	Method string   `json:"method,omitzero"`
	Text   string   `json:"text,omitzero"`
	Result []string `json:"result,omitzero"`
}

func openSession(l *fake.Launch) (*fake.Session, error) {
	if slices.Contains(l.Args, "--version") {
		_, err := fmt.Fprintln(l.Stdout, l.Version)
		return nil, err
	}
	n := &node{}
	_, err := l.Store.Load("history", &n.history)
	return &fake.Session{
		Node: n,
		Decode: func(line []byte) any {
			var f frame
			if json.Unmarshal(line, &f) != nil {
				return nil
			}
			return f
		},
		Encode: func(msg any) fake.Lines {
			line, _ := json.Marshal(msg) // msg holds only strings decoded from JSON.
			return func(text []byte) ([]byte, bool) { return fmt.Appendf(text, "%s\n", line), false }
		},
		Save:     func() error { return l.Store.Save("history", n.history) },
		SetRules: func(rules []agent.Rule) { n.rules = rules },
		Signal: func(signal os.Signal) any {
			if signal == os.Interrupt {
				return sim.Down{}
			}
			return nil
		},
		Hidden: func(msg any) bool {
			f, isFrame := msg.(frame)
			return f.Text == "title" || !isFrame && n.prompt == "title"
		},
	}, err
}

type node struct {
	history    []string
	rules      []agent.Rule
	prompt     string
	nextAction string // the next action of the turn
}

func (n *node) Actions() []sim.Action {
	if n.nextAction == "" {
		return nil
	}
	return []sim.Action{{Name: "chatter", Fault: true}, {Name: n.nextAction}}
}

func (n *node) Handle(c *sim.Context, msg any) {
	switch msg := msg.(type) {
	case frame:
		n.handleRequest(c, msg)
	case sim.Action:
		n.executeAction(c, msg.Name)
	case agent.Release:
		if n.prompt != "" && msg.Target == agent.Streams {
			n.nextAction = "ends"
		}
	case sim.Down:
		c.Exit(0)
	}
}

func (n *node) handleRequest(c *sim.Context, request frame) {
	c.Send(fake.Host, frame{ID: request.ID, Result: append([]string{}, n.history...)})
	switch request.Method {
	case "turn/start":
		n.prompt, n.nextAction = request.Text, "opens"
		c.Note(agent.Event{Kind: agent.Received, Text: n.prompt})
		c.Note(agent.Event{Kind: agent.TurnPicked})
	case "turn/interrupt":
		if n.prompt != "" {
			n.endTurn(c, agent.Interrupted)
		}
	}
}

func (n *node) executeAction(c *sim.Context, action string) {
	switch script := agent.ResolveScript(n.prompt, n.rules); action {
	case "chatter":
		c.Send(fake.Host, frame{Method: "warning"})
	case "opens":
		n.history = append(n.history, n.prompt)
		n.nextAction = "speaks"
		c.Note(agent.Event{Kind: agent.Recorded, Text: n.prompt})
		c.Send(fake.Host, frame{Method: "turn/started"})
	case "speaks":
		c.Send(fake.Host, frame{Method: "item/agentMessage/delta", Text: script.Text})
		n.nextAction = "ends"
		if script.Verb == agent.Hold {
			n.nextAction = ""
		}
	case "ends":
		n.endTurn(c, agent.Completed)
	}
}

func (n *node) endTurn(c *sim.Context, outcome string) {
	n.prompt, n.nextAction = "", ""
	c.Note(agent.Event{Kind: agent.TurnEnded, Detail: outcome})
	if !c.Fault("drop-turn-completed") {
		c.Send(fake.Host, frame{Method: "turn/completed"})
	}
}
