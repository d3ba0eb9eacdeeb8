package language

import (
	"fmt"
	"io"
	"time"

	"github.com/agentsim/agentsim/sim"
)

// NewTracer returns a watcher that writes one numbered line to w for each step, with its virtual time.
// Scenario statements are unindented and node steps are indented. Each line is valid in an order block.
func NewTracer(w io.Writer) func(event any) {
	var now time.Duration
	lineNumber := 0
	writeLine := func(text string) {
		lineNumber++
		fmt.Fprintf(w, "%4d %7s  %s\n", lineNumber, now, text)
	}
	return func(event any) {
		switch f := event.(type) {
		case sim.TimeAdvanced:
			now += time.Duration(f)
		case Statement:
			writeLine(f.Text)
		case sim.Step:
			writeLine("  " + f.Name)
		case sim.FaultInjected:
			fmt.Fprintf(w, "%14s    with %s\n", "", f.Fault)
		case Ending:
			writeLine("(the closing checks)")
		}
	}
}
