//go:build unix

package main

import (
	"errors"

	"golang.org/x/sys/unix"
)

// waitUntilStdoutCloses returns when stdout is a pipe or terminal whose other end has closed, and otherwise never.
func waitUntilStdoutCloses() {
	// A pending poll keeps the pipe open, which would hide from the reader that record has closed stdout.
	const pollTimeoutMillis = 200
	for {
		descriptors := []unix.PollFd{{Fd: int32(unix.Stdout)}}
		readyCount, err := unix.Poll(descriptors, pollTimeoutMillis)
		if readyCount == 0 || errors.Is(err, unix.EINTR) {
			continue
		}
		if descriptors[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
			return
		}
		select {}
	}
}
