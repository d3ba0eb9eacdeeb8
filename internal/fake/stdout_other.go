//go:build !linux

package fake

// hasUnreadStdout returns false, because this system cannot inspect the writing end of a pipe.
func hasUnreadStdout() bool { return false }
