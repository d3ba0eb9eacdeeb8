package language

import (
	"slices"
	"strings"

	"github.com/agentsim/agentsim/client"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake"
	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/scenarios/observe"
	"github.com/agentsim/agentsim/sim"
)

// newExitVerb returns a verb that terminates the host with modes[0], or with the mode named after "with".
func newExitVerb(keyword, help string, modes ...host.Exit) verb {
	var names []string
	for _, mode := range modes {
		names = append(names, string(mode))
	}
	v := newActionVerb("host "+keyword, help, func(runner *Runner, _ string) bool {
		return runner.IsRunning(world.Host) && runner.SendInput(world.Host, modes[runner.Choose(names...)])
	})
	if len(modes) > 1 {
		v.options = names
	}
	return v
}

func newCrashVerb(scope, help string) verb {
	return verb{pattern: strings.TrimSuffix("host crash-"+scope, "-"), help: help, kind: Crash, compile: func(p *parser) func(*Runner) bool {
		p.action.Text = scope
		return func(runner *Runner) bool {
			wasRunning := runner.Crash(world.Host)
			if wasRunning && scope == CrashAllProcesses {
				runner.Crash(runner.Agent())
			}
			return wasRunning
		}
	}}
}

func newLinkVerb(keyword, help string, execute func(runner *Runner, from, to string) bool) verb {
	return verb{pattern: keyword, args: "FROM TO", help: help, compile: func(p *parser) func(*Runner) bool {
		from, to := p.parseLink()
		return func(runner *Runner) bool {
			runner.Observe(observe.LinkFault)
			return execute(runner, from, to)
		}
	}}
}

// newFaultVerb returns a verb that arms a fault with arming, or with [sim.Always] if args allows that.
func newFaultVerb(keyword, args, help string, arming sim.Arming) verb {
	return verb{pattern: "NODE " + keyword, args: args, help: help, kind: ArmFault, compile: func(p *parser) func(*Runner) bool {
		node, fault := p.subject, p.parseFault()
		p.action.Arming = arming
		if p.isPipeFault(fault) && p.hasMoreWords() && p.statement.Keyword(p.wordIndex) != "always" {
			p.action.Value = p.parseWord("value")
			if err := world.LookupAgent(node).Program.ValidateCommand(ctl.Command{Verb: ctl.Fault, Name: fault, Value: p.action.Value}); err != nil {
				p.setError("", "%v", err)
			}
		}
		if arming == sim.Once && p.parseOptionalKeyword("always") {
			p.action.Arming = sim.Always
		}
		if fault == host.LoseAnswer && p.action.Arming == sim.Always {
			p.action.Kind = DropResponses
		}
		arming := p.action.Arming
		return func(runner *Runner) bool {
			runner.Arm(node, fault, arming)
			return true
		}
	}}
}

// parseFault consumes the name of a fault of p.subject, or one of otherChoices.
func (p *parser) parseFault(otherChoices ...string) string {
	choices := slices.Concat(otherChoices, world.FaultNames(p.subject))
	if p.subject != world.Host {
		choices = append(choices, fake.ListPipeFaultNames()...)
	}
	fault := p.parseChoice("fault", choices...)
	p.action.Text = fault
	switch {
	case p.isPipeFault(fault):
		p.setModelError(`Use "agentsim check", which runs the agent as a process.`, "%s is a fault of a process's pipes, which the simulation does not have", fault)
	case (fault == host.LoseRequest || fault == host.LoseAnswer) && !p.Host.Paired:
		p.setError(`Add "set paired" above the first step.`, "%s needs a paired host, because a local call has no timeout", fault)
	}
	if p.subject == world.Host || fault == sim.ResistKill {
		p.action.Kind = ModelOnly
	}
	return fault
}

func (p *parser) isPipeFault(fault string) bool {
	return p.subject != world.Host && slices.Contains(fake.ListPipeFaultNames(), fault) && !slices.Contains(world.FaultNames(p.subject), fault)
}

var controlVerbs = []verb{
	newExitVerb("quit", "Quits the host, which first terminates its agent.", host.Quit, host.ServerStop).withAction(Quit),
	newExitVerb("update", "Quits the host for an update.", host.Update),
	newExitVerb("exit", "Terminates the host immediately, orphaning its agent.", host.Relaunch, host.GraphicsFallback, host.Logoff, host.UpdateWatchdog, host.ErrorExit),
	newCrashVerb("", "Kills every process of the host except the agent."),
	newCrashVerb(CrashMainProcess, "Kills only the host's main process."),
	newCrashVerb(CrashAllProcesses, "Kills every process of the host, and the agent."),
	newActionVerb("host start", "Restarts the host.", func(runner *Runner, _ string) bool { return runner.Start(world.Host, nil) }).withAction(Start),
	newActionVerb("host upgrade", "Restarts the host as the latest version.", func(runner *Runner, _ string) bool { return runner.Start(world.Host, host.Upgrade{}) }),
	newActionVerb("host twin", "Starts a second runtime on the same persisted state while the first is still running.", func(runner *Runner, _ string) bool {
		if !runner.IsRunning(world.Host) {
			return false
		}
		runner.Observe(observe.HostExiting{Cause: observe.StillRunning})
		return runner.Crash(world.Host) && runner.Start(world.Host, nil)
	}),
	newActionVerb("host evict", "Terminates the agent of a chat that has no running turn.", func(runner *Runner, _ string) bool { return runner.SendInput(world.Host, host.Evict{}) }),
	newFaultVerb("fault", "FAULT [always]", "Injects the fault at its next injection point, or at every one.", sim.Once),
	newFaultVerb("may", "FAULT", "Injects the fault at most once in the race block. A sweep tries every injection point.", sim.May),
	{pattern: "NODE clear", args: "FAULT", help: "Disarms the fault.", kind: ClearFault, compile: func(p *parser) func(*Runner) bool {
		node, fault := p.subject, p.parseFault()
		if fault == host.LoseAnswer {
			p.action.Kind = Reconnect
		}
		return func(runner *Runner) bool {
			runner.Disarm(node, fault)
			return true
		}
	}},
	{
		pattern: "AGENT release", args: "[streams|tasks|FAULT]", kind: Release,
		help: `Unblocks the agent's open "hold:" streams, its tasks, or the output that a fault is blocking. The default is streams.`,
		compile: func(p *parser) func(*Runner) bool {
			p.action.Text = agent.Streams
			if p.hasMoreWords() {
				p.parseFault(agent.Streams, agent.Tasks)
			}
			name, release := p.subject, agent.Release{Target: p.action.Text}
			return func(runner *Runner) bool { return runner.SendInput(name, release) }
		},
	},
	newLinkVerb("hold", "Pauses delivery on a link.", func(runner *Runner, from, to string) bool {
		runner.Hold(from, to)
		return true
	}),
	newLinkVerb("release", "Resumes delivery on a paused link.", func(runner *Runner, from, to string) bool {
		runner.Release(from, to)
		return true
	}),
	newLinkVerb("deliver", "Delivers one message from a paused link.", (*Runner).Deliver),
	newLinkVerb("drop", "Drops one message from a paused link.", (*Runner).Drop),
	{pattern: "wait", args: "DURATION", help: "Advances virtual time. Timers fire only here and in the final checks.", kind: Wait, compile: func(p *parser) func(*Runner) bool {
		d := p.parseDuration()
		p.action.Duration = d
		return func(runner *Runner) bool {
			runner.Wait(d)
			for _, c := range runner.Clients {
				runner.SendInput(c.Name, client.Refresh{})
			}
			return true
		}
	}},
	newActionVerb("heal", "Disarms every fault, and resumes and reconnects every link.", func(runner *Runner, _ string) bool {
		runner.Heal()
		return true
	}).withAction(Heal),
}
