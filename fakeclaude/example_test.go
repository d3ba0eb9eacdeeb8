package fakeclaude_test

import (
	"fmt"

	"github.com/agentsim/agentsim/fakeclaude"
	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/sim"
)

// A sender launches the agent and sends one message.
type sender struct{}

func (*sender) Handle(c *sim.Context, msg any) {
	if _, isStart := msg.(sim.Start); isStart {
		c.Spawn("claude", wire.Launch{Replay: true})
		c.Send("claude", wire.Burst{wire.Message{UUID: "1", Text: "say: hello"}})
	}
}

func ExampleNew() {
	world := sim.World{
		Members: []sim.Member{
			{Name: "host", Node: &sender{}},
			{Name: "claude", Node: fakeclaude.New(fakeclaude.Config{}), Process: true},
		},
		Links: []sim.Link{{From: "host", To: "claude"}, {From: "claude", To: "host"}},
	}
	sim.NewRun(world, func(event any) {
		if sent, ok := event.(sim.Sent); ok {
			fmt.Println(sent.Node+":", sent.Msg)
		}
	}).RunUntilIdle()
	// Output:
	// host: message
	// claude: queued
	// claude: started
	// claude: echo
	// claude: output
	// claude: result
}
