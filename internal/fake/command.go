package fake

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/recording"
	"github.com/agentsim/agentsim/sim"
)

// serveRequest executes r, and responds after the resulting frames are written and recorded.
func (e *engine) serveRequest(r ctl.Request) {
	var stepped string
	err := e.program.ValidateCommand(r.Command)
	switch {
	case err != nil:
	case r.Verb == ctl.Version:
		err = errors.New("the version can be set only in the configuration file")
	case r.Verb == ctl.Step:
		stepped = e.stepFrame()
	default:
		err = e.dispatchCommand(r.Command)
	}
	e.processQueues()
	e.flush()
	status := e.buildIdentity()
	status.Held, status.Stepped = e.output.isHeld || e.input.isPaused, stepped
	if e.input.hasHeldFrame() {
		status.Waiting = append(status.Waiting, e.input.queue[0].Name)
	}
	for _, f := range e.listOutputFrames() {
		status.Waiting = append(status.Waiting, f.Name)
	}
	status.Actions, _ = e.listEnabledActions()
	status.Written, status.Alternatives = e.output.lineCount, e.alternatives
	e.alternatives = nil
	for _, t := range e.triggers {
		status.Armed = append(status.Armed, t.String())
	}
	r.Reply(status, err)
}

func (e *engine) buildIdentity() ctl.Status {
	return ctl.Status{Process: e.recorder.Process, Agent: e.program.Name, PID: os.Getpid()}
}

func (e *engine) dispatchCommand(c ctl.Command) error {
	switch {
	case c.Verb == ctl.Act:
		return e.executeAction(c.Name)
	case c.Verb == ctl.Fault || c.Verb == ctl.Choose || c.When != ctl.When{}:
		e.armTrigger(c)
	default:
		e.executeCommand(c, nil)
	}
	return nil
}

// executeCommand executes c now. For a before= trigger, next is the matching frame; otherwise it is nil.
func (e *engine) executeCommand(c ctl.Command, next *frame) {
	switch c.Verb {
	case ctl.Fault:
		fault, _ := e.program.lookupPipeFault(c.Name)
		fault.injectFault(e, c.Value)
	case ctl.Clear:
		e.triggers.removeByName(c.Name)
	case ctl.Hold:
		e.startHold(next)
	case ctl.Release:
		e.releaseHold(c.Name)
	case ctl.Heal:
		e.triggers.removeByName("")
		e.releaseHold(ctl.Frames)
		e.internalMessages = append(e.internalMessages, sim.Heal{})
	case ctl.Inject:
		e.injectLines([]byte(c.Name))
	case ctl.Rule:
		e.rules = append(e.rules, agent.Rule{Match: c.Name, Script: c.Script()})
		if e.session.SetRules != nil {
			e.session.SetRules(e.rules)
		}
	case ctl.Signal:
		signal, _ := ctl.LookupSignal(c.Name) // c is already validated.
		e.runner.Post("", signal)
	case ctl.Kill:
		code, _ := ctl.ParseExitStatus(c.Name) // c is already validated.
		e.flushAndExit(code)
	default:
	}
}

func (e *engine) startHold(next *frame) {
	if next == nil {
		next = &frame{}
	}
	if next.isIncoming {
		e.input.isPaused = true
	} else {
		e.output.isHeld = true
	}
	e.recordEntry(ctl.Held, next.Name)
}

func (e *engine) releaseHold(target string) {
	switch target {
	case "":
		e.releaseHold(agent.Streams)
	case ctl.Frames:
		e.output.isHeld, e.input.isPaused = false, false
	case ctl.All:
		e.releaseHold(ctl.Frames)
		e.releaseHold(agent.Streams)
		e.releaseHold(agent.Tasks)
		for _, fault := range e.program.Faults {
			e.releaseHold(fault.Name)
		}
	default:
		e.internalMessages = append(e.internalMessages, agent.Release{Target: target})
	}
}

func (e *engine) injectLines(line []byte) {
	for text := range strings.Lines(string(line)) {
		f := &frame{Turn: e.turns.current, line: []byte(strings.TrimSuffix(text, "\n"))}
		e.nameFrame(recording.Out, f)
		e.writeFrame(f)
	}
}

// stepFrame passes one frame and returns its name. It executes as few actions as possible, so that the next
// input finds the agent in the earliest state that is consistent with its output.
func (e *engine) stepFrame() string {
	if e.input.hasHeldFrame() {
		name := e.input.queue[0].Name
		e.output.isHeld, e.input.isPaused = true, false
		e.deliverNextFrame()
		return name
	}
	e.output.isHeld = true
	for !e.hasExited {
		f := e.peekOutputFrame()
		if f == nil {
			if !e.runNextAction() {
				break
			}
			continue
		}
		e.prepareFrame(f)
		e.writeNextFrame()
		if !f.Hidden {
			return f.Name
		}
	}
	return ""
}

// listEnabledActions returns the node's non-fault actions and timers, and the message that executes each.
func (e *engine) listEnabledActions() (actions []ctl.EnabledAction, msgs []any) {
	for _, action := range e.listNodeActions() {
		if !action.Fault {
			actions = append(actions, ctl.EnabledAction{Name: action.Name, Rare: action.Rare, Hidden: e.isHidden(action)})
			msgs = append(msgs, action)
		}
	}
	for _, t := range e.timers {
		actions = append(actions, ctl.EnabledAction{Name: string(t.name), Timer: true})
		msgs = append(msgs, t.name)
	}
	return actions, msgs
}

func (e *engine) executeAction(name string) error {
	actions, msgs := e.listEnabledActions()
	for i, enabledAction := range actions {
		if enabledAction.Name != name && strconv.Itoa(i+1) != name {
			continue
		}
		if enabledAction.Timer {
			e.fireTimer(sim.Timer(enabledAction.Name))
		} else {
			e.applyMessage("", msgs[i])
		}
		return nil
	}
	return fmt.Errorf("action %q of %s is not enabled", name, e.program.Name)
}
