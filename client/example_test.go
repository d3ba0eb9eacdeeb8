package client_test

import (
	"fmt"
	"strings"

	"github.com/agentsim/agentsim/client"
	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/sim"
)

// This example drives a desktop client, the host and a fake Codex directly. Package scenarios adds invariant checks.
func Example() {
	r := sim.NewRun(sim.World{
		Members: []sim.Member{
			{Name: "desk", Node: client.New(client.DefaultConfig("desk", client.DesktopOutbox))},
			{Name: "host", Node: host.New(host.DefaultConfig(host.Codex))},
			{Name: "codex", Node: fakecodex.New(fakecodex.Config{}), Process: true},
		},
		Links: []sim.Link{{From: "desk", To: "host"}, {From: "host", To: "desk"}, {From: "host", To: "codex"}, {From: "codex", To: "host"}},
	}, nil)
	for _, input := range []client.Input{client.Send{Text: "hold: thinking"}, client.Stop{}} {
		r.SendInput("desk", input)
		r.RunUntilIdle()
	}
	fmt.Println(strings.Join(r.Node("desk").(*client.Client).Screen().Lines(false), "\n"))
	// Output:
	// > hold: thinking
	// | (Interrupted after 0s)
	// | thinking
	// | * Cancellation requested.
}
