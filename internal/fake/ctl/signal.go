package ctl

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

var signals = map[string]syscall.Signal{"SIGINT": syscall.SIGINT, "SIGTERM": syscall.SIGTERM, "SIGKILL": syscall.SIGKILL}

// LookupSignal returns SIGINT, SIGTERM or SIGKILL by name.
func LookupSignal(name string) (os.Signal, bool) {
	signal, ok := signals[strings.ToUpper(name)]
	return signal, ok
}

// SignalName is the inverse of [LookupSignal].
func SignalName(signal os.Signal) string {
	for name, candidate := range signals {
		if candidate == signal {
			return name
		}
	}
	return signal.String()
}

// SignalStatus returns the exit status that represents death by signal: the negated signal number.
func SignalStatus(signal os.Signal) int { return -int(signal.(syscall.Signal)) }

// ParseExitStatus parses a status or a signal name. An empty value means SIGKILL.
func ParseExitStatus(value string) (int, error) {
	if value == "" {
		return SignalStatus(os.Kill), nil
	}
	if signal, ok := LookupSignal(value); ok {
		return SignalStatus(signal), nil
	}
	code, err := strconv.ParseUint(value, 10, 8)
	if err != nil {
		return 0, fmt.Errorf("%q is not SIGINT, SIGTERM, SIGKILL or a status from 0 to 255", value)
	}
	return int(code), nil
}
