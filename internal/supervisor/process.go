// Package supervisor runs a command so that neither it nor its descendants outlive the caller, and so that no
// other process can be signalled by mistake.
//
// On Unix, [Start] runs the current executable again as the command's parent, the supervisor. The supervisor
// signals only its own unreaped children, whose process IDs cannot be reused. On Linux it is a subreaper, so every
// orphaned descendant becomes its child. It kills them all when its pipe from the caller closes, which also happens
// if the caller receives SIGKILL.
package supervisor

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// A Process is a running command with its descendants.
type Process struct {
	tree      *tree
	exited    chan struct{}
	status    ExitStatus
	closeOnce sync.Once
}

// An ExitStatus is an exit code, or the negated number of the signal that terminated a process.
type ExitStatus int

func (s ExitStatus) String() string {
	if s < 0 {
		return "signal: " + syscall.Signal(-s).String()
	}
	return fmt.Sprint("exit status ", int(s))
}

// A Scope selects the recipients of a signal.
type Scope byte

// The scopes.
const (
	Leader Scope = iota // the command's own process
	Group               // its process group
	// Tree is the command and its descendants. Its signal is always SIGKILL.
	Tree
	// TreeExceptCopies is Tree without the descendants that run the caller's own executable.
	TreeExceptCopies
)

// stderrTimeout is how long descendants may keep stderr open before the command's exit is reported.
const stderrTimeout = time.Second

// Start starts cmd, whose Stdin and Stdout must be files or nil. cmd.Stderr may be any writer. The caller must
// call [Process.Close], and no method of cmd.
func Start(cmd *exec.Cmd) (*Process, error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	stderrReader, stderrWriter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stderrWriter.Close()
	stderr := cmd.Stderr
	if stderr == nil {
		stderr = io.Discard
	}
	cmd.Stderr = stderrWriter
	p := &Process{exited: make(chan struct{})}
	if p.tree, err = startTree(cmd); err != nil {
		return nil, errors.Join(err, stderrReader.Close())
	}
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(stderr, stderrReader) // It fails when the timer below closes the pipe.
	}()
	go func() {
		defer close(p.exited)
		p.status = p.tree.wait()
		defer stderrReader.Close()
		defer time.AfterFunc(stderrTimeout, func() { _ = stderrReader.Close() }).Stop()
		<-copied
	}()
	return p, nil
}

// Exited is closed when the command's own process has exited and its stderr has been copied.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Wait waits for [Process.Exited], and returns the status.
func (p *Process) Wait() ExitStatus {
	<-p.exited
	return p.status
}

// Signal sends signal to the processes of scope that are still running. On Windows it kills the command.
func (p *Process) Signal(scope Scope, signal syscall.Signal) { p.tree.signal(scope, signal) }

// Close kills the command and its descendants, and waits for them.
func (p *Process) Close() {
	p.closeOnce.Do(p.tree.kill)
	<-p.exited
}
