package driver_test

import (
	"encoding/json"
	"os"
	"strings"

	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// A driver reports Ready, and then the outcome of each message. A real driver reads os.Stdin, and passes each
// command to its host.
func Example() {
	commands := json.NewDecoder(strings.NewReader(`{"op":"send","id":"m1","text":"hold: working"} {"op":"stop"}`))
	reports := json.NewEncoder(os.Stdout)

	_ = reports.Encode(driver.Report{Event: driver.Ready, Traits: []driver.Trait{driver.Recovers}})
	var runningID string
	for command := new(driver.Command); commands.Decode(command) == nil; {
		if command.Op == driver.Stop {
			_ = reports.Encode(driver.Report{Event: driver.End, ID: runningID, Outcome: driver.Stopped})
		} else {
			runningID = command.ID
		}
	}
	// Output:
	// {"event":"ready","traits":["recovers"]}
	// {"event":"end","id":"m1","outcome":"stopped"}
}
