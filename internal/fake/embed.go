package fake

import (
	"context"
	"crypto/rand"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/fake/store"
)

// Embedded is a fake that runs in this process. Write writes to its stdin, and Read reads its stdout.
type Embedded struct {
	stdin, stdout, stderr *pipe
	kill                  func()
	done, accepted        chan struct{}
	connection            *ctl.Connection
	workers               sync.WaitGroup
	exitStatus            int
}

// splitEnvironment returns the leading NAME=VALUE arguments as a map, and the remaining arguments.
func splitEnvironment(args []string) (env map[string]string, rest []string) {
	env = map[string]string{}
	for len(args) > 0 && strings.Contains(args[0], "=") && args[0][0] != '-' {
		name, value, _ := strings.Cut(args[0], "=")
		env[name], args = value, args[1:]
	}
	return env, args
}

// OpenCodec returns the session for args without running it, for a caller that needs only its Args, Encode and
// Decode. For a launch that has no session, such as --version, it writes the output to stdout and returns nil.
func (p Program) OpenCodec(args []string, stdout io.Writer) (*Session, error) {
	env, args := splitEnvironment(args)
	return p.Open(&Launch{
		Args: args, Getenv: func(name string) string { return env[name] }, Version: p.Versions[0],
		Store: store.New(filepath.Join(os.TempDir(), "agentsim-absent-"+rand.Text())), // Nothing is saved, so it is never created.
		Stdin: strings.NewReader(""), Stdout: stdout, Stderr: io.Discard,
	})
}

// Embed starts p under controller c, without sockets. Leading NAME=VALUE arguments set its environment.
// cleanup kills the fake and waits for its goroutines.
func (p Program) Embed(c *ctl.Controller, args []string) (launch *Embedded, cleanup func()) {
	env, args := splitEnvironment(args)
	ctx, kill := context.WithCancel(context.Background())
	l := &Embedded{stdin: newPipe(), stdout: newPipe(), stderr: newPipe(), kill: kill, done: make(chan struct{}), accepted: make(chan struct{})}
	controllerConn, fakeConn := net.Pipe()
	isStdoutLeftOpen := false
	system := System{
		Dir: c.Dir(), Args: slices.Clone(args), Getenv: func(name string) string { return env[name] },
		Stdin: l.stdin, Stdout: l.stdout, Stderr: l.stderr, StdoutUnread: l.stdout.hasUnreadData, Controller: fakeConn,
		LeaveStdoutOpen: func() error { isStdoutLeftOpen = true; return nil },
	}
	l.workers.Go(func() {
		defer close(l.done)
		l.exitStatus = Run(ctx, p, system)
		_, _ = fakeConn.Close(), l.stdin.Close()
		l.stderr.closeWrite()
		if !isStdoutLeftOpen {
			l.stdout.closeWrite()
		}
	})
	l.workers.Go(func() {
		defer close(l.accepted)
		l.connection = c.AcceptLaunch(controllerConn)
	})
	// A launch may read stdin before it opens a session, as "claude -p" does.
	select {
	case <-l.accepted:
	case <-l.stdin.readStarted:
	}
	return l, func() {
		l.Kill()
		l.workers.Wait()
		l.stdout.closeWrite()
	}
}

// Read reads the agent's standard output.
func (l *Embedded) Read(b []byte) (int, error) { return l.stdout.Read(b) }

// Write writes to the agent's standard input. It does not block.
func (l *Embedded) Write(b []byte) (int, error) { return l.stdin.Write(b) }

// Close closes the agent's standard input.
func (l *Embedded) Close() error {
	l.stdin.closeWrite()
	return nil
}

// Stderr returns the agent's standard error. The caller need not read it.
func (l *Embedded) Stderr() io.Reader { return l.stderr }

// Kill ends the launch as SIGKILL does.
func (l *Embedded) Kill() {
	l.kill()
	_ = l.stdin.Close()
}

// Signal delivers SIGINT or SIGTERM asynchronously.
func (l *Embedded) Signal(signal os.Signal) {
	l.workers.Go(func() {
		<-l.accepted
		if l.connection != nil {
			_, _ = l.connection.Execute(context.Background(), ctl.Command{Verb: ctl.Signal, Name: ctl.SignalName(signal)}) // The fake may have exited.
		}
	})
}

// Wait waits for the launch to end, and returns its exit status, or minus the signal that ended it.
func (l *Embedded) Wait() int {
	<-l.done
	return l.exitStatus
}
