package clocks_test

import (
	"fmt"
	"time"

	"github.com/agentsim/agentsim/clocks"
)

func ExampleQueue() {
	var timers clocks.Queue[string]
	timers.Set("request", 30*time.Second)
	timers.Set("grace", 3*time.Second)
	timers.Advance(time.Second)
	fmt.Println(timers.Next())
	// Output: [{grace 2s}]
}

func ExampleWall_Stamp() {
	for _, policy := range []clocks.Policy{clocks.Rising, clocks.Tied, clocks.Backward} {
		wall := clocks.Wall{Policy: policy}
		fmt.Println(policy, wall.Stamp(1, 0), wall.Stamp(2, 0))
	}
	// Output:
	// rising 501 502
	// tied 500 500
	// backward 499 498
}
