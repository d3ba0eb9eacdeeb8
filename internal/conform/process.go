package conform

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/agentsim/agentsim/internal/subprocess"
	"github.com/agentsim/agentsim/internal/supervisor"
)

// A process is a running agent, real or fake.
type process struct {
	*subprocess.Process
	tree     *supervisor.Process
	workers  sync.WaitGroup
	stderr   bytes.Buffer  // complete when done is closed
	done     chan struct{} // closed when the agent has exited and its output has been handled
	exitCode int           // the exit code, or the negated number of the terminating signal
}

// terminationTimeout is how long a process has to exit after SIGTERM.
const terminationTimeout = 2 * time.Second

// startProcess launches the agent, and calls onLine, on another goroutine, for each line of its output.
func (s *sandbox) startProcess(ctx context.Context, path string, args []string, onLine func([]byte)) (*process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p := &process{done: make(chan struct{})}
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.workspace, s.env, &p.stderr
	handleLines := func(batch [][]byte) error {
		for _, line := range batch {
			onLine(line)
		}
		return nil
	}
	var err error
	p.Process, err = subprocess.Launcher(p.launchSupervised).Start(cmd, &p.workers, handleLines, func(error) { close(p.done) })
	if err != nil {
		return nil, err
	}
	s.processes = append(s.processes, p)
	return p, nil
}

func (p *process) launchSupervised(cmd *exec.Cmd) (wait, kill func(), err error) {
	kill = func() { p.sendSignal(os.Kill) }
	wait = func() {
		p.exitCode = int(p.tree.Wait())
		kill() // The command may be a script that has launched the agent.
	}
	p.tree, err = supervisor.Start(cmd)
	return wait, kill, err
}

// writeLine discards line if the agent has exited or does not read. The next wait then fails.
func (p *process) writeLine(line string) {
	defer time.AfterFunc(agentTimeout, func() { _ = p.Stdin.Close() }).Stop()
	_, _ = p.Stdin.WriteString(line + "\n")
}

// close sends SIGTERM first, since an agent then terminates the commands that it runs in other process groups.
func (p *process) close() {
	p.tree.Signal(supervisor.Group, syscall.SIGTERM)
	select {
	case <-p.done:
	case <-time.After(terminationTimeout):
	}
	p.tree.Close()
	p.workers.Wait()
}

func (p *process) sendSignal(signal os.Signal) {
	scope := supervisor.Leader
	if signal == os.Kill {
		scope = supervisor.Group
	}
	p.tree.Signal(scope, signal.(syscall.Signal))
}

func (p *process) hasExited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}
