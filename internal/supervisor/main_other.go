//go:build unix && !linux

package supervisor

import "syscall"

func prepareSupervision() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func listChildren() []int { return nil }

func isCopyOfSelf(int) bool { return false }
