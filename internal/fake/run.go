package fake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/fake/redact"
	"github.com/agentsim/agentsim/internal/fake/store"
	"github.com/agentsim/agentsim/sim/live"
)

// A System is the environment of a launch: this process, or an in-memory substitute in a test.
type System struct {
	Dir    ctl.Dir
	Args   []string
	Getenv func(string) string
	// Closing Stdin must interrupt a blocked read.
	Stdin          io.ReadCloser
	Stdout, Stderr io.Writer
	// StdoutUnread, if set, reports whether Stdout holds data that the host has not read.
	StdoutUnread func() bool
	// LeaveStdoutOpen keeps the host from seeing the end of Stdout when the launch ends.
	LeaveStdoutOpen func() error
	// Controller, if set, is the only controller, and the sockets in Dir are not used.
	Controller net.Conn

	// ownsProcess is true if the launch is not embedded.
	ownsProcess bool
	// dirErr is the error from locating Dir. A launch without a session, such as --version, ignores it.
	dirErr error
}

// Run runs one launch of a program until it exits or ctx ends, which kills it. It returns the exit
// status, or minus the signal to die by.
func Run(ctx context.Context, p Program, system System) int {
	code, err := runLaunch(ctx, p, system)
	if exit, ok := errors.AsType[ExitCode](err); ok {
		return int(exit)
	}
	if errors.Is(err, context.Canceled) {
		return ctl.SignalStatus(os.Kill)
	}
	if err != nil {
		return reportError(p, system, err)
	}
	return code
}

func reportError(p Program, system System, err error) int {
	fmt.Fprintf(redact.NewWriter(system.Stderr, system.Args), "fake%s: %v\n", p.Name, err)
	return 1
}

func runLaunch(ctx context.Context, p Program, system System) (code int, err error) {
	var config []ctl.Command
	if system.dirErr == nil {
		if config, err = p.readConfig(system.Dir, system.Stderr); err != nil {
			return 0, err
		}
	}
	launch := &Launch{
		Args: system.Args, Getenv: system.Getenv, Version: p.Versions[0], Store: store.New(system.Dir.StatePath(p.Name)),
		Stdin: system.Stdin, Stdout: system.Stdout, Stderr: redact.NewWriter(system.Stderr, system.Args),
	}
	defer launch.Store.UnlockAll()
	for _, command := range config {
		if command.Verb == ctl.Version {
			launch.Version = command.Name
		}
	}
	session, err := p.Open(launch)
	if session == nil || err != nil {
		return 0, err
	}
	if system.dirErr != nil {
		return 0, system.dirErr
	}
	record, err := ctl.NewRecorder(system.Dir, p.Name)
	if err != nil {
		return 0, err
	}
	defer record.Close()
	return (&engine{program: p, system: system, session: session, store: launch.Store, recorder: record, config: config}).run(ctx)
}

func (e *engine) run(ctx context.Context) (int, error) {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	e.runner, e.startTime, e.killed = live.New(e, live.Options{}), time.Now(), ctx.Done()
	e.server = &ctl.Server{Identity: e.buildIdentity(), Handle: func(r ctl.Request) { e.runner.Post("", r) }, Kill: kill}
	if e.system.ownsProcess {
		// The engine may be blocked on a full pipe.
		e.server.Kill = func() { e.server.CloseListener(); exitProcess(ctl.SignalStatus(os.Kill)) }
		forwardSignals(e.runner)
	}
	if e.system.Controller != nil {
		e.system.Dir.EndLingering()
		e.server.Attach(e.system.Controller)
	} else if err := e.server.Listen(e.system.Dir); err != nil {
		return 0, err
	}
	if e.system.ownsProcess {
		exitOnHangup(e.program.HangupStatus, e.server.CloseListener)
	}
	e.input.backlog.decreased = make(chan struct{}, 1)
	var reader sync.WaitGroup
	reader.Go(func() {
		e.server.AwaitControllers()
		e.runner.Post("", startSession{})
		e.input.backlog.readLines(ctx, e.system.Stdin, e.runner)
	})
	code, err := e.runner.Run(ctx)
	e.store.UnlockAll() // in case it was killed
	e.server.Close()
	if !e.system.ownsProcess {
		kill()
		_ = e.system.Stdin.Close()
		reader.Wait()
	}
	return code, err
}
