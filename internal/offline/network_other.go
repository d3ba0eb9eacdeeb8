//go:build !linux

package offline

import (
	"errors"
	"os/exec"
)

var errNotLinux = errors.New("network isolation for real agents and third-party clients requires Linux")

func isolateNetwork(*exec.Cmd) error { return errNotLinux }
func enableLoopback() error          { return errNotLinux }
