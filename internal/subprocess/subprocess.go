// Package subprocess runs a program that exchanges lines on its standard input and output. No method blocks on the program.
package subprocess

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"

	"github.com/agentsim/agentsim/internal/lines"
	"github.com/agentsim/agentsim/internal/mailbox"
)

// A Process is a program that has been started.
type Process struct {
	// Stdin is the pipe that [Process.Send] writes to. A caller that prefers blocking writes uses it instead.
	Stdin *os.File

	input       *mailbox.Box[[]byte] // a nil element closes Stdin
	unsentCount atomic.Int64
	stdout      outputPipe
	exited      chan struct{}
}

// A Launcher starts cmd, and returns functions that wait for its exit and kill it.
type Launcher func(cmd *exec.Cmd) (wait, kill func(), err error)

func launchChild(cmd *exec.Cmd) (wait, kill func(), err error) {
	cmd.WaitDelay = drainTimeout
	// cmd.ProcessState has the result of Wait, and Kill fails only after the exit.
	return func() { _ = cmd.Wait() }, func() { _ = cmd.Process.Kill() }, cmd.Start()
}

// Start starts cmd as a child process, on goroutines that it adds to workers. It calls handleLines with the lines of
// each read, and handleExit last. A read error, or an error from handleLines, kills the process and is passed to handleExit.
func Start(cmd *exec.Cmd, workers *sync.WaitGroup, handleLines func(batch [][]byte) error, handleExit func(error)) (*Process, error) {
	return Launcher(launchChild).Start(cmd, workers, handleLines, handleExit)
}

// Start is like the package's [Start], but starts cmd with launch.
func (launch Launcher) Start(cmd *exec.Cmd, workers *sync.WaitGroup, handleLines func(batch [][]byte) error, handleExit func(error)) (*Process, error) {
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	childStdin, stdin, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	defer childStdin.Close()
	cmd.Stdin, cmd.Stdout = childStdin, childStdout
	wait, kill, err := launch(cmd)
	if err != nil {
		return nil, errors.Join(err, stdout.Close(), stdin.Close())
	}
	p := &Process{Stdin: stdin, input: mailbox.New[[]byte](), stdout: outputPipe{file: stdout}, exited: make(chan struct{})}
	workers.Go(p.writeInput)
	workers.Go(func() {
		wait()
		_ = stdin.Close() // It may be closed already.
		close(p.exited)
		p.stdout.closeAfterDrain(maxDrainAttempts)
	})
	workers.Go(func() {
		err := lines.Read(&p.stdout, handleLines)
		if err != nil {
			kill()
		}
		p.stdout.close()
		p.stdout.isProcessing.Store(false)
		<-p.exited
		handleExit(err)
	})
	return p, nil
}

func (p *Process) writeInput() {
	for {
		select {
		case <-p.exited:
			return
		case <-p.input.Ready():
		}
		for _, data := range p.input.Drain() {
			if data == nil {
				_ = p.Stdin.Close()
			} else {
				_, _ = p.Stdin.Write(data) // Input for a process that has exited is discarded.
				p.unsentCount.Add(-1)
			}
		}
	}
}

// Send queues data for the process's stdin.
func (p *Process) Send(data []byte) {
	if len(data) > 0 {
		p.unsentCount.Add(1)
		p.input.Put(data)
	}
}

// CloseInput closes the process's stdin after the queued data has been written.
func (p *Process) CloseInput() { p.input.Put(nil) }

// HasPendingData reports whether queued input is unwritten or, on Unix, whether output is unprocessed.
func (p *Process) HasPendingData() bool {
	select {
	case <-p.exited:
		return p.stdout.hasUnprocessedData()
	default:
		return p.unsentCount.Load() > 0 || p.stdout.hasUnprocessedData()
	}
}

// Exited is closed when the process has exited.
func (p *Process) Exited() <-chan struct{} { return p.exited }
