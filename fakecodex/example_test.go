package fakecodex_test

import (
	"fmt"

	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/sim"
)

// An exampleHost starts Codex, sends one message and prints each burst that it receives.
type exampleHost struct{}

func (*exampleHost) Handle(c *sim.Context, msg any) {
	switch msg := msg.(type) {
	case sim.Start:
		c.Spawn("codex", nil)
		c.Send("codex", wire.Burst{
			wire.Request{ID: wire.NumberID(1), Params: wire.Initialize{Client: "example"}},
			wire.Request{ID: wire.NumberID(2), Params: wire.ThreadStart{}},
		})
	case wire.Burst:
		fmt.Println(msg)
		if started, ok := msg[len(msg)-1].(wire.ThreadStarted); ok {
			start := wire.TurnStart{Thread: started.Thread.ID, Input: wire.Input{Text: "say: hello"}}
			c.Send("codex", wire.Burst{wire.Request{ID: wire.NumberID(3), Params: start}})
		}
	}
}

func ExampleNew() {
	sim.NewRun(sim.World{
		Members: []sim.Member{{Name: "host", Node: &exampleHost{}}, {Name: "codex", Node: fakecodex.New(fakecodex.Config{}), Process: true}},
		Links:   []sim.Link{{From: "host", To: "codex"}, {From: "codex", To: "host"}},
	}, nil).RunUntilIdle()
	// Output:
	// thread/start answer
	// turn/start answer
	// turn/started
	// echo
	// output
	// turn/completed
}
