//go:build unix

package fake

import (
	"os"
	"syscall"
)

// openClosableStdin makes a pipe non-blocking, because a blocked read keeps it open after Close.
func openClosableStdin() *os.File {
	info, err := os.Stdin.Stat()
	if err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
		return os.Stdin
	}
	// A host may give one socket for both directions, and the mode is shared.
	if stdout, err := os.Stdout.Stat(); err == nil && os.SameFile(info, stdout) || syscall.SetNonblock(0, true) != nil {
		return os.Stdin
	}
	return os.NewFile(0, os.Stdin.Name())
}
