package external

import (
	"time"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/check/replay"
	"github.com/agentsim/agentsim/scenarios/internal/language"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/sim"
)

// A simulatedRun is a [language.ExternalSystem] on the current state of a [Simulation].
type simulatedRun struct {
	session
	simulation *Simulation
	run        *sim.Run
}

// A simulatedScheduler also lets a host's short timers fire between the statements of a scenario.
type simulatedScheduler struct {
	*sim.Run
	system *simulatedRun
}

func (s simulatedScheduler) RunUntilIdle() { s.system.WaitForCondition(s.system.isCaughtUp) }

func (r *simulatedRun) BindRun(run *sim.Run) language.Scheduler {
	r.run = run
	return simulatedScheduler{Run: run, system: r}
}

func (r *simulatedRun) ApplyAction(action language.Action) bool {
	if action.Kind.IsUserAction() && r.isDone() {
		return r.run.Failure() != nil
	}
	if action.Kind == language.ArmFault && action.Arming == sim.May {
		r.run.Arm(r.simulation.Agent.Name, action.Text, sim.May)
		return true
	}
	return r.session.ApplyAction(action)
}

func (r *simulatedRun) RunInOrder(_ []language.Step, execute func()) { execute() }

func (r *simulatedRun) WaitForCondition(isMet func() bool) { r.waitUntil(isMet, shortWait) }

// AgentLog returns nil, since the runner reads a simulation's log from its own monitor.
func (r *simulatedRun) AgentLog() *language.AgentLog { return nil }

func (r *simulatedRun) getChecker() *blackbox.Checker { return r.run.Monitor(0).(*blackbox.Checker) }

func (r *simulatedRun) observe(observation any) { r.run.Observe(observation) }

func (r *simulatedRun) sendCommand(command driver.Command) { r.run.SendInput(world.Host, command) }

func (r *simulatedRun) isDone() bool { return r.run.Failure() != nil || r.getChecker().HasHostExited() }

func (r *simulatedRun) terminateHost(cause driver.Cause, scope string) {
	r.observe(blackbox.HostTerminated{Cause: cause})
	r.run.Crash(world.Host)
	if scope == language.CrashAllProcesses {
		r.run.Crash(r.simulation.Agent.Name)
	}
}

func (r *simulatedRun) startHost() {
	if !r.isDone() {
		r.run.Start(world.Host, nil)
	}
}

func (r *simulatedRun) wait(duration time.Duration) {
	for duration > 0 && !r.isDone() {
		duration -= r.advanceTime(duration, duration)
	}
}

func (r *simulatedRun) waitUntil(isMet func() bool, timeout time.Duration) {
	const stepCount = 16
	r.run.RunUntilIdle()
	for remaining := timeout; remaining > 0 && !r.isDone() && !isMet(); {
		remaining -= r.advanceTime(min(remaining, timeout/stepCount), remaining)
	}
}

// advanceTime lets step pass, or for a replayed host as much of limit as precedes its next output. It returns the
// time that has passed.
func (r *simulatedRun) advanceTime(step, limit time.Duration) time.Duration {
	if _, hasOwnClock := r.simulation.Host.(*replay.Node); !hasOwnClock {
		r.run.Wait(step)
		return step
	}
	r.run.SendInput(world.Host, replay.Advance{Limit: limit})
	elapsed := r.run.Node(world.Host).(*replay.Node).LastElapsed()
	r.run.Wait(elapsed)
	r.run.SendInput(world.Host, replay.Resume{})
	return max(elapsed, time.Millisecond)
}

func (r *simulatedRun) controlAgent(command ctl.Command) bool {
	fake := r.simulation.Agent
	switch {
	case command.Verb == ctl.Fault && command.Name == language.ExitFault:
		if !r.run.IsRunning(fake.Name) {
			return false
		}
		r.observe(newFaultObservation(fake, language.ExitFault))
		r.run.Crash(fake.Name)
	case command.Verb == ctl.Fault && command.When.Times == ctl.Always:
		r.run.Arm(fake.Name, command.Name, sim.Always)
	case command.Verb == ctl.Fault:
		r.run.Arm(fake.Name, command.Name, sim.Once)
	case command.Verb == ctl.Clear:
		for _, fault := range fake.Program.Faults {
			if command.Name == "" || command.Name == fault.Name {
				r.run.Disarm(fake.Name, fault.Name)
			}
		}
	case command.Verb == ctl.Release:
		r.run.SendInput(fake.Name, agent.Release{Target: command.Name})
	case command.Verb == ctl.Heal:
		r.run.Heal()
	}
	return true
}
