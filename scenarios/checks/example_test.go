package checks_test

import (
	"fmt"

	"github.com/agentsim/agentsim/scenarios/checks"
	"github.com/agentsim/agentsim/scenarios/observe"
	"github.com/agentsim/agentsim/sim"
)

// The monitor does not depend on the simulated host: any source can supply the observations.
func ExampleMonitor() {
	r := sim.NewRun(sim.World{Monitors: []sim.Node{&checks.Monitor{}}}, nil)
	r.Observe(
		observe.MessageSubmitted{Client: "desk", Text: "hello"},
		observe.MessageStatus{ID: "1", Text: "hello", State: observe.Accepted},
	)
	fmt.Println(r.Failure().Invariant, r.Failure().Message)
	// Output: INV-2 the host reports "hello" as accepted, but no agent recorded it
}
