package sim_test

import (
	"context"
	"fmt"

	"github.com/agentsim/agentsim/sim"
)

// A worker queues a job and later starts it. Its bug: a cancel does not remove a queued job.
type worker struct{ queued, started, cancelled bool }

func (w *worker) Actions() []sim.Action {
	if w.queued {
		return []sim.Action{{Name: "starts the job"}}
	}
	return nil
}

func (w *worker) Handle(c *sim.Context, msg any) {
	switch msg {
	case "submit":
		w.queued = true
	case "cancel":
		w.started, w.cancelled = false, true
	case sim.Action{Name: "starts the job"}:
		w.queued, w.started = false, true
		if w.cancelled {
			c.Fail("cancel-holds", "the job started after it was cancelled")
		}
	}
}

func ExampleSearch() {
	newInputStep := func(msg string) sim.Step {
		return sim.Step{Name: msg, Do: func(r *sim.Run) bool { return r.SendInput("worker", msg) }}
	}
	world := sim.World{
		Members:  []sim.Member{{Name: "worker", Node: &worker{}}},
		Scenario: [][]sim.Step{{newInputStep("submit"), newInputStep("cancel")}},
	}
	result := sim.Search(context.Background(), world, sim.Options{})
	fmt.Println(result.Verdict, "-", result.Failure.Message)
	for _, step := range result.Failure.Steps {
		fmt.Println(step.Name)
	}
	// Output:
	// failed - the job started after it was cancelled
	// submit
	// cancel
	// worker starts the job
}
