package recorder

import "syscall"

// newProcessAttributes makes the kernel kill the child when the recorder dies, since SIGKILL cannot be forwarded.
func newProcessAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
