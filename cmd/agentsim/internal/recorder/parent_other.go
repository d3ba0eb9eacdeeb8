//go:build !linux

package recorder

import "syscall"

func newProcessAttributes() *syscall.SysProcAttr { return nil }
