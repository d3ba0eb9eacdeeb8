//go:build unix

package subprocess

import (
	"errors"

	"golang.org/x/sys/unix"
)

// waitUntilReadable returns when a read would not block.
func (o *outputPipe) waitUntilReadable() {
	if raw, err := o.file.SyscallConn(); err == nil {
		_ = raw.Read(isReadable) // The next read returns the same error.
	}
}

// hasUnprocessedData checks the pipe before isProcessing, the order in which bytes move, so that it misses none.
func (o *outputPipe) hasUnprocessedData() bool {
	isInPipe := false
	if raw, err := o.file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { isInPipe = isReadable(fd) }) // A closed pipe has no data.
	}
	return isInPipe || o.isProcessing.Load()
}

func isReadable(fd uintptr) bool {
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return n != 0
		}
	}
}
