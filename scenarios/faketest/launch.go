package faketest

import (
	"io"
	"os"
)

// A Process is a launch of a fake inside the test's own process. It uses no sockets and no child
// process, so it can run in a [testing/synctest] bubble.
type Process interface {
	// Read reads the agent's standard output.
	Read(b []byte) (int, error)
	// Write writes to its standard input, and does not block.
	Write(b []byte) (int, error)
	// Close closes the agent's standard input.
	Close() error
	// Stderr is its standard error, which need not be read.
	Stderr() io.Reader
	// Signal delivers SIGINT or SIGTERM asynchronously.
	Signal(signal os.Signal)
	// Kill ends it as SIGKILL does.
	Kill()
	// Wait returns its exit status, or minus the signal that ended it.
	Wait() int
}

// Launch starts the fake with the real program's arguments. Leading arguments of the form NAME=VALUE are
// its environment, which is otherwise empty.
func (f *Fake) Launch(args ...string) Process {
	p, cleanup := f.program.Embed(f.controller, args)
	f.t.Cleanup(cleanup)
	return p
}
