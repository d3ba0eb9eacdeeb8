package check

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"testing/synctest"
	"time"

	"github.com/agentsim/agentsim/internal/fake"
	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/faketest"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/check/external"
	"github.com/agentsim/agentsim/scenarios/internal/check/replay"
	"github.com/agentsim/agentsim/sim"
)

// runInBubble performs one run of the Go host, with embedded fakes, in a bubble of its own.
func (g *goroutineCheck) runInBubble(name, directory string, action liveAction) external.Result {
	host := &embeddedHost{run: g.host, agent: g.agent.Program}
	var result external.Result
	hasLeak, err := replay.Bubble{T: g.t, Scenario: name}.Run(func(ctx context.Context) {
		result = action(ctx, external.Live{Dir: ctl.Dir(directory), Start: host.start})
	})
	if err != nil {
		return external.Result{Err: err}
	}
	host.mu.Lock()
	defer host.mu.Unlock()
	switch {
	case host.panicText != "":
		result.Violation, result.Err = &blackbox.Violation{Kind: sim.Panic, Message: host.panicText}, nil
	case hasLeak && result.Violation == nil && result.Err == nil:
		result.Violation = &blackbox.Violation{Kind: blackbox.GoroutineLeak, Message: "a goroutine was still blocked after the host's last command"}
	}
	return result
}

// An embeddedHost is a running Go host, as an [external.LiveHost].
type embeddedHost struct {
	run      replay.HostFunc
	agent    fake.Program
	commands chan driver.Command

	mu        sync.Mutex
	cleanups  []func() // of the fakes
	panicText string
}

func (h *embeddedHost) start(controller *ctl.Controller, emit func(any)) (external.LiveHost, error) {
	h.commands = make(chan driver.Command, replay.MaxUnreadCommands)
	launch := func(args ...string) faketest.Process {
		process, cleanup := h.agent.Embed(controller, args)
		h.mu.Lock()
		defer h.mu.Unlock()
		h.cleanups = append(h.cleanups, cleanup)
		return process
	}
	go func() {
		defer emit(blackbox.HostExited{Status: "the function returned"})
		defer h.recoverPanic()
		h.run(launch, func(report driver.Report) { emit(report) }, h.commands)
	}()
	return h, nil
}

func (h *embeddedHost) recoverPanic() {
	if cause := recover(); cause != nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.panicText = fmt.Sprintf("the host panicked: %v\n%s", cause, debug.Stack())
	}
}

func (h *embeddedHost) SendCommand(command driver.Command) {
	select {
	case h.commands <- command:
	default: // The host has stopped reading, and fails for the earlier commands.
	}
}

func (h *embeddedHost) IsIdle() bool {
	synctest.Wait()
	return true
}

// Close gives the host time to shut down, and then more after its agents have been killed.
func (h *embeddedHost) Close() {
	close(h.commands)
	for range 2 {
		time.Sleep(replay.ShutdownTime)
		h.mu.Lock()
		cleanups := h.cleanups
		h.cleanups = nil
		h.mu.Unlock()
		for _, cleanup := range cleanups {
			cleanup()
		}
	}
}
