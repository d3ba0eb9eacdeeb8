package live

import (
	"fmt"
	"os/exec"

	"github.com/agentsim/agentsim/internal/subprocess"
	"github.com/agentsim/agentsim/sim"
)

// A Program returns the command for one instance of a child process, given the args of [sim.Context.Spawn].
// The runner connects the command's standard input and output, and starts the command.
//
// Sending a [sim.Down] to the child closes its standard input. The Down from the child holds its exit code,
// 128 plus the number of the terminating signal, or 127 if the command could not be started.
type Program func(args any) (*exec.Cmd, Codec)

// A Codec translates between a node's messages and the lines on a pipe. Calls never overlap.
type Codec struct {
	// Encode returns the bytes to write, line endings included.
	Encode func(msg any) ([]byte, error)
	// Decode returns the message for a line, or nil to skip it.
	Decode func(line []byte) (any, error)
}

const exitCodeNotStarted = 127

type child struct {
	cmd          *exec.Cmd
	codec        Codec
	pipes        *subprocess.Process // nil if cmd could not be started
	exitReported bool                // the node has received Down
}

func (c *child) kill() {
	if c.cmd.Process != nil {
		_ = c.cmd.Process.Kill() // The process may have exited already.
	}
}

func (r *Runner) spawnChild(name string, args any) {
	program := r.options.Programs[name]
	if program == nil {
		r.fail(fmt.Errorf("spawn %s: no such program", name))
		return
	}
	if previous := r.children[name]; previous != nil {
		previous.kill()
	}
	c := &child{}
	c.cmd, c.codec = program(args)
	r.children[name] = c

	onLines := func(batch [][]byte) error {
		r.receiveLines(name, c, batch)
		return nil
	}
	onExit := func(error) { r.reportDown(name, c, getExitCode(c.cmd)) }
	var err error
	c.pipes, err = subprocess.Start(c.cmd, &r.workers, onLines, onExit)
	if err != nil {
		r.reportDown(name, c, exitCodeNotStarted)
	}
}

func (r *Runner) sendToChild(name string, msg any) {
	c := r.children[name]
	if c == nil || c.pipes == nil {
		return
	}
	if _, isEOF := msg.(sim.Down); isEOF {
		c.pipes.CloseInput()
	} else if data, err := c.codec.Encode(msg); err != nil {
		r.fail(fmt.Errorf("encode message to %s: %w", name, err))
	} else {
		c.pipes.Send(data)
	}
}

// receiveLines decodes batch on the node's goroutine, because a codec may match responses to the requests it encoded.
func (r *Runner) receiveLines(name string, c *child, batch [][]byte) {
	r.postInputs(name, func() bool {
		for _, line := range batch {
			if r.done || r.children[name] != c {
				break
			}
			if msg, err := c.codec.Decode(line); err != nil {
				r.fail(fmt.Errorf("decode line from %s: %w", name, err))
			} else if msg != nil {
				r.handleInput(input{from: name, msg: msg})
			}
		}
		return false
	}, struct{}{})
}

func (r *Runner) reportDown(name string, c *child, code int) {
	r.postInputs(name, func() bool {
		c.exitReported = true
		return r.children[name] == c
	}, sim.Down{Code: code})
}

func (r *Runner) killChild(name string) {
	if c := r.children[name]; c != nil && !c.exitReported {
		c.kill()
	} else {
		r.postInputs(name, func() bool { return r.children[name] == c }, sim.Down{Code: sim.Killed})
	}
}

// getExitCode returns the exit code of cmd, or 128 plus the signal number, as a shell does.
func getExitCode(cmd *exec.Cmd) int {
	code := subprocess.Status(cmd.ProcessState)
	if code < 0 {
		return 128 - code
	}
	return code
}
