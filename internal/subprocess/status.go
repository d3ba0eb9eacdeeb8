package subprocess

import (
	"os"
	"syscall"
)

// Status returns the exit code in state, or the negated number of the terminating signal.
func Status(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return -int(status.Signal())
	}
	return state.ExitCode()
}
