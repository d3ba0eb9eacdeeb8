package recorder

import (
	"math"
	"os"

	"golang.org/x/sys/windows"
)

var (
	terminationSignals, forwardedSignals []os.Signal
	// The console delivers Ctrl-C directly to the child.
	discardedSignals           = []os.Signal{os.Interrupt}
	terminateSignal  os.Signal = os.Kill
)

func getSignalName(os.Signal) string { return "SIGKILL" } // Only terminateSignal is ever sent.

// Exit terminates this process with the exit code that [Run] returned.
func Exit(code int) { os.Exit(code) }

// A childOutput reads the child's stdout.
type childOutput struct{ *os.File }

func (childOutput) stopBlocking() {}

// Windows locks are mandatory, so the locked byte is past the end of any recording.
func lockFile(file *os.File) error {
	return windows.LockFileEx(windows.Handle(file.Fd()), windows.LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, &windows.Overlapped{OffsetHigh: math.MaxInt32})
}

func unlockFile(file *os.File) error {
	return windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, &windows.Overlapped{OffsetHigh: math.MaxInt32})
}
