// Package faketest runs a fake agent in a Go test: on a reader and writer, or as a program for the
// code under test to launch. The test waits for protocol points instead of sleeping, holds and
// releases frames, arms faults, and reads the agent's record.
//
//	codex := faketest.New(t, fakecodex.Program)
//	codex.Hold(faketest.When{Before: "turn/started"})
//	host := newHost(codex.Launch("app-server"))
//	host.Send("hold: work")
//	codex.Wait(faketest.Point{Name: faketest.Held})
//	host.Stop()
//	codex.Release(faketest.Frames)
//	codex.Wait(faketest.Point{Name: "event:turn-ended:interrupted"})
//
// Faults, rules, holds and other commands with a trigger apply to running and later launches;
// [When.Launch] selects one launch. A method fails the test on any error, so call
// it from the test's goroutine. docs/fakes.md lists the faults and the names of points.
package faketest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/agentsim/agentsim/internal/fake"
	"github.com/agentsim/agentsim/internal/fake/ctl"
)

// A Program is a fake agent: fakecodex.Program or fakeclaude.Program. It is only a handle, to give to
// [New] and [Main].
type Program = fake.Program

// TB is the part of [testing.TB] that a [Fake] uses.
type TB interface {
	Helper()
	Cleanup(func())
	TempDir() string
	Setenv(key, value string)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// A Fake is one installation of a fake agent. Its launches share their threads or sessions, and end
// with the test.
type Fake struct {
	// Timeout limits each wait. The default is one minute.
	Timeout time.Duration

	t              TB
	program        Program
	dir            ctl.Dir
	controller     *ctl.Controller
	path           string
	launchCommands ctl.LaunchCommands
}

// New installs a fake in a temporary directory.
func New(t TB, program Program) *Fake {
	t.Helper()
	f := &Fake{Timeout: time.Minute, t: t, program: program, dir: ctl.Dir(filepath.Join(t.TempDir(), ctl.AdjacentDirName))}
	f.failOnError(os.Mkdir(string(f.dir), 0o700))
	f.controller = ctl.NewController(f.dir)
	f.controller.OwnsLaunches, f.controller.OnLaunch = true, f.initializeLaunch
	t.Cleanup(func() {
		f.Kill()
		f.controller.Close()
	})
	return f
}

func (f *Fake) initializeLaunch(p *ctl.Connection) {
	f.launchCommands.Initialize(p, func(command ctl.Command) { f.sendCommand(p, command) })
}

func (f *Fake) sendCommand(p *ctl.Connection, command ctl.Command) ctl.Status {
	ctx, cancel := context.WithTimeout(context.Background(), f.Timeout)
	defer cancel()
	status, err := p.Execute(ctx, command)
	if err != nil && !errors.Is(err, ctl.ErrExited) {
		f.t.Errorf("fake %s: %s: %v", f.program.Name, command, err)
	}
	return status
}

// broadcastCommand sends command to the running launches, and returns the status of the newest.
func (f *Fake) broadcastCommand(command ctl.Command, isPersistent bool) (status ctl.Status) {
	f.t.Helper()
	f.failOnError(f.program.ValidateCommand(command))
	running := f.launchCommands.Update(func(commands []ctl.Command) []ctl.Command {
		if isPersistent || command.When != (ctl.When{}) {
			return append(commands, command)
		}
		return commands
	})
	for _, p := range running {
		status = f.sendCommand(p, command)
	}
	return status
}

func (f *Fake) failOnError(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("fake %s: %v", f.program.Name, err)
	}
}

// Version chooses the profile of later launches.
func (f *Fake) Version(version string) {
	f.t.Helper()
	f.failOnError(f.program.Configure(f.dir, ctl.Command{Verb: ctl.Version, Name: version}))
}

// Dir returns the directory that holds the fake's configuration, threads and records. As AGENTSIM_DIR, it
// lets "agentsim ctl record" read them.
func (f *Fake) Dir() string { return string(f.dir) }
