//go:build unix

package recorder

import (
	"errors"
	"io"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var (
	terminationSignals = []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGABRT, unix.SIGTERM}
	forwardedSignals   = append([]os.Signal{unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM}, terminationSignals...)
	// With SIGPIPE discarded, a write to a closed stdout returns EPIPE, and the recording can be completed.
	discardedSignals           = []os.Signal{unix.SIGPIPE}
	terminateSignal  os.Signal = unix.SIGTERM
)

func getSignalName(s os.Signal) string { return unix.SignalName(s.(syscall.Signal)) }

// Exit terminates this process with the exit code that [Run] returned, or with signal -code if code is negative.
func Exit(code int) {
	if code < 0 {
		// The Go runtime prints a stack trace for some signals and ignores others. A shell has the default handlers.
		_ = unix.Exec("/bin/sh", []string{"sh", "-c", "ulimit -c 0; kill -" + strconv.Itoa(-code) + " $$"}, nil)
		code = 128 - code
	}
	os.Exit(code)
}

func lockFile(file *os.File) error { return unix.Flock(int(file.Fd()), unix.LOCK_EX) }

func unlockFile(file *os.File) error { return unix.Flock(int(file.Fd()), unix.LOCK_UN) }

// A childOutput reads the child's stdout.
type childOutput struct{ pipe *os.File }

// stopBlocking makes Read return io.EOF once the pipe is empty, even if a descendant keeps the write end open.
func (o childOutput) stopBlocking() { _ = o.pipe.SetReadDeadline(time.Unix(1, 0)) }

func (o childOutput) Read(p []byte) (n int, err error) {
	if n, err = o.pipe.Read(p); !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	raw, err := o.pipe.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) { n, _ = unix.Read(int(fd), p) }) // fd is non-blocking.
	}
	if n <= 0 {
		return 0, io.EOF
	}
	return n, err
}
