package fake

import (
	"slices"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/sim"
)

// A trigger is an armed command with executions remaining.
type trigger struct {
	ctl.Command
	matchCount     int
	executionCount int
	// isNodeFault is true for a fault that the node injects. Reaching its point only sets isReady.
	isNodeFault, isReady bool
	lastTurn             int // the last turn in which the trigger ran as an action
}

func (t *trigger) isExhausted() bool {
	return t.When.Times != ctl.Always && t.executionCount >= max(t.When.Times, 1)
}

func (e *engine) armTrigger(c ctl.Command) {
	t := &trigger{Command: c, lastTurn: -1}
	hasPoint := c.When.Before != "" || c.When.After != ""
	fault, isPipeFault := e.program.lookupPipeFault(c.Name)
	switch {
	case c.Verb == ctl.Choose, c.Verb == ctl.Fault && !isPipeFault:
		t.isNodeFault = true
		t.isReady = !hasPoint && c.When.Text == ""
	case c.Verb == ctl.Fault && !hasPoint:
		t.When.Before, t.When.After = fault.defaultTrigger.Before, fault.defaultTrigger.After
		if c.When.Times == 0 {
			t.When.Times = fault.defaultTrigger.Times
		}
	}
	e.triggers = append(e.triggers, t)
}

type triggerList []*trigger

// removeByName removes the triggers of the fault or verb name, or all triggers if name is empty.
func (l *triggerList) removeByName(name string) {
	*l = slices.DeleteFunc(*l, func(t *trigger) bool {
		return name == "" || string(t.Verb) == name || t.Verb == ctl.Fault && t.Name == name
	})
}

type triggerSide bool

const (
	before triggerSide = false
	after  triggerSide = true
)

// runTriggers executes the commands whose trigger matches f on the given side.
func (e *engine) runTriggers(side triggerSide, f *frame) {
	if len(e.triggers) == 0 {
		return
	}
	for _, t := range slices.Clone(e.triggers) {
		w := t.When
		point := ctl.Point{Name: w.Before + w.After, Text: w.Text, Turn: w.Turn}
		if e.hasExited || t.isReady || triggerSide(w.After != "") != side || !point.Matches(&f.Entry) || !e.matchesLaunch(w.Launch) {
			continue
		}
		t.matchCount++
		if t.matchCount < w.Nth {
			continue
		}
		if t.isNodeFault {
			t.isReady = true
			continue
		}
		e.consumeTrigger(t)
		if side == after {
			e.executeCommand(t.Command, nil)
		} else {
			e.executeCommand(t.Command, f)
		}
	}
}

func (e *engine) consumeTrigger(t *trigger) {
	t.executionCount++
	e.triggers = slices.DeleteFunc(e.triggers, (*trigger).isExhausted)
	if t.Verb == ctl.Fault || t.Verb == ctl.Kill {
		e.countLaunch()
	}
	if t.Verb == ctl.Fault {
		e.recorder.Add(&ctl.Entry{Name: "fault:" + t.Name, Turn: e.turns.current})
	}
}

// findReadyTrigger returns the trigger that would inject the node's fault name now, or nil.
func (e *engine) findReadyTrigger(name string) *trigger {
	for _, t := range e.triggers {
		if t.isReady && t.Name == name && (t.When.Turn == 0 || t.When.Turn == e.turns.current) && e.matchesLaunch(t.When.Launch) {
			return t
		}
	}
	return nil
}

// Fault implements [sim.Env].
func (e *engine) Fault(name string) bool {
	isHealthyFault := func(f agent.Fault) bool { return f.Name == name && f.Kind == agent.Healthy }
	if e.output.isHeld && slices.ContainsFunc(e.program.Faults, isHealthyFault) {
		e.recordAlternative(ctl.Command{Verb: ctl.Fault, Name: name})
	}
	return e.tryInjectFault(name)
}

func (e *engine) tryInjectFault(name string) bool {
	t := e.findReadyTrigger(name)
	if t == nil || e.isStepHidden {
		return false
	}
	e.consumeTrigger(t)
	return true
}

func (e *engine) recordAlternative(c ctl.Command) {
	if !slices.Contains(e.alternatives, c) {
		e.alternatives = append(e.alternatives, c)
	}
}

// Choose implements [sim.Env].
func (e *engine) Choose(options ...string) int {
	for i, option := range options {
		if e.output.isHeld && i > 0 {
			e.recordAlternative(ctl.Command{Verb: ctl.Choose, Name: option})
		}
	}
	return max(slices.IndexFunc(options, e.tryInjectFault), 0)
}

// selectAction returns an armed action, at most once per turn so that it cannot starve the others, or
// else the default action.
func (e *engine) selectAction() (sim.Action, bool) {
	actions := e.listNodeActions()
	for _, action := range actions {
		if t := e.findReadyTrigger(action.Name); t != nil && t.lastTurn != e.turns.current && !e.isHidden(action) {
			t.lastTurn = e.turns.current
			e.consumeTrigger(t)
			return action, true
		}
	}
	if i := slices.IndexFunc(actions, isDefaultAction); i >= 0 {
		return actions[i], true
	}
	return sim.Action{}, false
}

func isDefaultAction(action sim.Action) bool { return !action.Rare && !action.Fault }

func (e *engine) listNodeActions() []sim.Action {
	if actor, ok := e.session.Node.(sim.Actor); ok && e.hasStarted {
		return actor.Actions()
	}
	return nil
}

// matchesLaunch reports whether launch selects this process. An uncounted process is treated as the next launch.
func (e *engine) matchesLaunch(launch int) bool {
	return launch == 0 || launch == e.launchNumber || e.launchNumber == 0 && launch == e.system.Dir.LaunchCount(e.program.Name)+1
}

func (e *engine) countLaunch() {
	if e.launchNumber == 0 {
		var err error
		e.launchNumber, err = e.system.Dir.CountLaunch(e.program.Name)
		e.exitOnError(err)
	}
}
