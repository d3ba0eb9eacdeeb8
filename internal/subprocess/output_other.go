//go:build !unix

package subprocess

func (o *outputPipe) waitUntilReadable() {}

// hasUnprocessedData always reports false, since a pipe cannot be polled on this system.
func (o *outputPipe) hasUnprocessedData() bool { return false }
