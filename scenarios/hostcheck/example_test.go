package hostcheck_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/agentsim/agentsim/examples/node"
	"github.com/agentsim/agentsim/scenarios/hostcheck"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/sim"
)

// A stopIgnoringHost is the example host, except that it drops each Stop.
type stopIgnoringHost struct{ node.Host }

func (h *stopIgnoringHost) Handle(c *sim.Context, msg any) {
	if command, ok := msg.(driver.Command); !ok || command.Op != driver.Stop {
		h.Host.Handle(c, msg)
	}
}

func ExampleSweepNode() {
	outputDirectory, _ := os.MkdirTemp("", "findings")
	defer os.RemoveAll(outputDirectory)
	options := hostcheck.Options{Agent: "codex", Match: regexp.MustCompile("^stop$"), Out: outputDirectory}

	_, err := hostcheck.SweepNode(context.Background(), &node.Host{}, options)
	fmt.Println(err)

	_, err = hostcheck.SweepNode(context.Background(), &stopIgnoringHost{}, options)
	finding, _, _ := strings.Cut(err.Error(), "Exits, and the end")
	fmt.Println(finding)
	// Output:
	// <nil>
	// FAIL early-stop-lost/healthy
	// early-stop-lost: the host sent no interrupt after a Stop, and "hold: working" keeps running
	// A healthy agent can cause this. It recurred in 1 of 1 replays.
	//
	// Steps:
	//   order
	//     desk send "hold: working"
	//     desk stop
	//   end
}
