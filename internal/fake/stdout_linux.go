package fake

import "golang.org/x/sys/unix"

// hasUnreadStdout queries stdout as a socket, which Node.js gives its children, and otherwise as a pipe.
func hasUnreadStdout() bool {
	unread, err := unix.IoctlGetUint32(unix.Stdout, unix.SIOCOUTQ)
	if err != nil {
		unread, _ = unix.IoctlGetUint32(unix.Stdout, unix.SIOCINQ) // Other file types report 0.
	}
	return unread > 0
}
