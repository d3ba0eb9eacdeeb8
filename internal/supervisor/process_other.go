//go:build !unix

package supervisor

import (
	"os/exec"
	"syscall"
)

// A tree is only the command's own process on this system.
type tree struct{ cmd *exec.Cmd }

func startTree(cmd *exec.Cmd) (*tree, error) { return &tree{cmd}, cmd.Start() }

func (t *tree) wait() ExitStatus {
	_ = t.cmd.Wait() // ProcessState has the result.
	return ExitStatus(t.cmd.ProcessState.ExitCode())
}

func (t *tree) signal(Scope, syscall.Signal) { t.kill() }

func (t *tree) kill() { _ = t.cmd.Process.Kill() } // The process may have exited.
