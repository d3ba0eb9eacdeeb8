// Command search explores the benchmark model for a scenario, and prints the number of states, transitions
// and terminal states. It is a separate program so that its time and memory are comparable with SPIN's.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/agentsim/agentsim/internal/racemodel"
	"github.com/agentsim/agentsim/sim"
)

func main() {
	var opts sim.Options
	flag.BoolVar(&opts.Unreduced, "unreduced", false, "disable partial-order reduction and execute every transition, as SPIN does")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: search [-unreduced] SCENARIO")
	}
	result := sim.Search(context.Background(), racemodel.NewWorld(flag.Arg(0)), opts)
	if result.Verdict != sim.VerdictPassed {
		log.Fatal(result.Verdict, result.Reason, result.Failure)
	}
	fmt.Println(result.States, result.Transitions, result.TerminalStates)
}
