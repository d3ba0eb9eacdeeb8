package fake

import (
	"os"
	"strconv"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/sim"
)

func (e *engine) handleSignal(signal os.Signal) {
	f := &frame{Name: "process:signal:" + ctl.SignalName(signal), Turn: e.turns.current}
	e.recorder.Add(&f.Entry)
	e.runTriggers(before, f)
	var msg any
	if e.session.Signal != nil && signal != os.Kill {
		msg = e.session.Signal(signal)
	}
	if msg == nil {
		e.flushAndExit(ctl.SignalStatus(signal))
		return
	}
	e.applyMessage(Host, msg)
	e.runTriggers(after, f)
}

// handleNodeExit writes the remaining frames even during a hold; otherwise a host could not terminate the fake.
func (e *engine) handleNodeExit(code int) {
	for !e.hasExited && e.peekOutputFrame() != nil {
		e.prepareFrame(e.peekOutputFrame())
		e.writeNextFrame()
	}
	if code == sim.Killed {
		code = ctl.SignalStatus(os.Kill)
	}
	e.flushAndExit(code)
}

func (e *engine) flushAndExit(code int) {
	if e.hasExited {
		return
	}
	if e.pipes.shouldLinger {
		e.lingerUntilNextLaunch()
	}
	e.flush()
	e.exitImmediately(code)
}

func (e *engine) exitImmediately(code int) {
	if !e.hasExited {
		e.hasExited = true
		e.store.UnlockAll() // Unlock before a controller sees the exit and starts the next launch.
		e.recordEntry(ctl.Exited, strconv.Itoa(code))
		_, _ = e.recorder.Flush() // A flush error must not replace the exit status.
		e.c.Exit(code)
	}
}

// exitOnError terminates the process if err, an internal error such as a full disk, is not nil.
func (e *engine) exitOnError(err error) {
	if err != nil && !e.hasExited {
		e.exitImmediately(reportError(e.program, e.system, err))
	}
}
