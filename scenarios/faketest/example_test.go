package faketest_test

import (
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/agentsim/agentsim/fakeclaude"
	"github.com/agentsim/agentsim/scenarios/faketest"
)

// A message that waits behind a turn is lost when the agent dies, though the agent has read it.
func Example() {
	t := &exampleT{} // In a test, this is the *testing.T.
	defer t.runCleanups()

	claude := faketest.New(t, fakeclaude.Program)
	claude.Fault("exit-mid-turn", faketest.When{After: "in:user", Text: "second"})
	agent := claude.Launch("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
	const message = `{"type":"user","message":{"role":"user","content":%q}}` + "\n"
	fmt.Fprintf(agent, message, "hold: first")
	claude.Wait(faketest.Point{Name: "event:output"})
	fmt.Fprintf(agent, message, "second")

	fmt.Println(agent.Wait(), claude.Recorded())
	// Output: -9 [hold: first]
}

type exampleT struct {
	faketest.TB
	cleanups []func()
}

func (*exampleT) Helper()                           {}
func (*exampleT) Fatalf(format string, args ...any) { log.Panicf(format, args...) }
func (t *exampleT) Cleanup(f func())                { t.cleanups = append(t.cleanups, f) }

func (t *exampleT) TempDir() string {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (t *exampleT) runCleanups() {
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
}
