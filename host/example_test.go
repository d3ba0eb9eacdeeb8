package host_test

import (
	"fmt"

	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/sim"
)

// A scriptedClient sends one message when its link is up, and prints the response.
type scriptedClient struct{}

func (*scriptedClient) Handle(c *sim.Context, msg any) {
	switch m := msg.(type) {
	case sim.Up:
		c.Send("host", protocol.Request{Method: protocol.Send, Op: "first", Text: "say: hello"})
	case protocol.Response:
		fmt.Println(m.Op, "is waiting for an agent:", m.Submission.IsWaiting())
	}
}

func ExampleNew() {
	sim.NewRun(sim.World{
		Members: []sim.Member{
			{Name: "me", Node: &scriptedClient{}},
			{Name: "host", Node: host.New(host.DefaultConfig(host.Codex))},
			{Name: "codex", Node: fakecodex.New(fakecodex.Config{}), Process: true},
		},
		Links: []sim.Link{{From: "me", To: "host"}, {From: "host", To: "me"}, {From: "host", To: "codex"}, {From: "codex", To: "host"}},
	}, nil).RunUntilIdle()
	// Output: first is waiting for an agent: true
}
