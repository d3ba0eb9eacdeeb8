//go:build unix

package supervisor

import (
	"encoding/json/v2"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// programName is the value of os.Args[0] that makes an executable run as the supervisor. The other arguments are
// the command's path and its own arguments.
const programName = "process-tree-supervisor"

// The file descriptors of the supervisor's pipes. A request is two bytes: a [Scope] and a signal. The responses
// are two JSON values: the error message of the start, empty on success, and then the [ExitStatus].
const (
	requestDescriptor  = 3
	responseDescriptor = 4
)

func init() {
	if len(os.Args) > 2 && os.Args[0] == programName {
		superviseCommand(os.Args[1], os.Args[2:])
		syscall.Exit(0)
	}
}

// A supervisor signals and reaps on one goroutine, so no process ID is freed between its lookup and its use.
type supervisor struct {
	leaderPID      int
	isLeaderReaped bool
	responses      *os.File
}

func superviseCommand(path string, args []string) {
	syscall.CloseOnExec(requestDescriptor)
	syscall.CloseOnExec(responseDescriptor)
	s := &supervisor{responses: os.NewFile(responseDescriptor, "responses")}
	signals := make(chan os.Signal, 1)
	// Only the end of the request pipe terminates the supervisor.
	signal.Notify(signals, syscall.SIGCHLD, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	attributes := prepareSupervision()
	var err error
	s.leaderPID, err = syscall.ForkExec(path, args, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: attributes})
	if err != nil {
		s.sendResponse((&os.PathError{Op: "fork/exec", Path: path, Err: err}).Error())
		return
	}
	_ = errors.Join(os.Stdin.Close(), os.Stdout.Close(), os.Stderr.Close()) // They are the command's alone.
	s.sendResponse("")
	defer s.killDescendants()
	for requests := readRequests(); ; {
		select {
		case <-signals:
			s.reapChildren()
		case request, ok := <-requests:
			if !ok {
				return
			}
			s.sendSignal(Scope(request[0]), syscall.Signal(request[1]))
		}
	}
}

func readRequests() <-chan [2]byte {
	requests := make(chan [2]byte)
	go func() {
		defer close(requests)
		pipe := os.NewFile(requestDescriptor, "requests")
		for {
			var request [2]byte
			if _, err := io.ReadFull(pipe, request[:]); err != nil {
				return
			}
			requests <- request
		}
	}()
	return requests
}

func (s *supervisor) sendResponse(value any) {
	line, _ := json.Marshal(value)
	_, _ = s.responses.Write(append(line, '\n')) // If the caller has exited, the request pipe closes too.
}

func (s *supervisor) reapChildren() {
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		if pid != s.leaderPID || s.isLeaderReaped {
			continue
		}
		s.isLeaderReaped = true
		if status.Signaled() {
			s.sendResponse(-int(status.Signal()))
		} else {
			s.sendResponse(status.ExitStatus())
		}
	}
}

func (s *supervisor) sendSignal(scope Scope, signal syscall.Signal) {
	switch {
	case scope == Leader && !s.isLeaderReaped:
		_ = syscall.Kill(s.leaderPID, signal)
	case scope == Group && s.isGroupReserved():
		_ = syscall.Kill(-s.leaderPID, signal)
	case scope == Tree:
		s.killDescendants()
	case scope == TreeExceptCopies:
		s.sendSignal(Leader, syscall.SIGKILL)
		s.killChildren(func(pid int) bool { return pid == s.leaderPID || !isCopyOfSelf(pid) })
	}
}

// isGroupReserved reports whether an unreaped child keeps the ID of the command's process group from being reused.
func (s *supervisor) isGroupReserved() bool {
	for _, pid := range listChildren() {
		if group, err := syscall.Getpgid(pid); err == nil && group == s.leaderPID {
			return true
		}
	}
	return !s.isLeaderReaped
}

// killTimeout bounds the wait for a descendant that cannot be killed, such as one of another user.
const killTimeout = 5 * time.Second

func (s *supervisor) killDescendants() {
	s.sendSignal(Group, syscall.SIGKILL)
	s.killChildren(func(int) bool { return true })
}

// killChildren kills one generation at a time: the children of a killed child become the supervisor's own.
func (s *supervisor) killChildren(isTarget func(pid int) bool) {
	for deadline := time.Now().Add(killTimeout); time.Now().Before(deadline); time.Sleep(200 * time.Microsecond) {
		hasTarget := !s.isLeaderReaped
		for _, pid := range listChildren() {
			if isTarget(pid) {
				hasTarget = true
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		if !hasTarget {
			return
		}
		s.reapChildren()
	}
}
