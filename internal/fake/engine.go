package fake

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/fake/store"
	"github.com/agentsim/agentsim/internal/recording"
	"github.com/agentsim/agentsim/sim"
	"github.com/agentsim/agentsim/sim/live"
)

// An engine connects a node to its pipes. It runs as a node itself, which provides one goroutine, timers,
// and priority of input over actions. The node takes an action only after all its output is written.
type engine struct {
	program   Program
	system    System
	session   *Session
	store     *store.Store
	recorder  *ctl.Recorder
	server    *ctl.Server
	runner    *live.Runner
	config    []ctl.Command
	startTime time.Time
	killed    <-chan struct{}
	c         *sim.Context // the context of the current step
	namer     recording.Namer

	input    input
	output   output
	timers   timerQueue
	triggers triggerList
	turns    turnCounter
	lag      lag
	pipes    pipeState

	internalMessages []any // releases and heals that are not yet delivered to the node
	rules            []agent.Rule
	alternatives     []ctl.Command // reported in [ctl.Status.Alternatives]
	launchNumber     int           // the launch number, or 0 until the launch is counted

	mayHaveAction         bool // the node may have an enabled action
	isStepHidden          bool // the current step belongs to a hidden turn
	isDirty               bool // the node has changed since the last save
	hasStarted, hasExited bool
}

// A turnCounter numbers the visible turns of a process.
type turnCounter struct{ current, startedCount, openCount int }

// Messages to the engine.
type (
	startSession struct{} // every awaited controller has sent proceed
	inputLine    []byte   // input from the host
)

var runActions = []sim.Action{{Name: "work"}}

// Actions implements [sim.Actor].
func (e *engine) Actions() []sim.Action {
	if e.mayHaveAction {
		return runActions
	}
	return nil
}

// Handle implements [sim.Node].
func (e *engine) Handle(c *sim.Context, msg any) {
	e.c, e.mayHaveAction = c, true
	switch msg := msg.(type) {
	case sim.Start:
		for _, command := range e.config {
			e.exitOnError(e.dispatchCommand(command))
		}
	case startSession:
		e.hasStarted = true
		e.recorder.AddStart(append([]string{e.program.Name}, e.system.Args...))
		e.applyMessage("", sim.Start{Args: e.session.Args})
	case inputLine:
		e.input.queue = append(e.input.queue, &frame{line: msg, isIncoming: true})
	case sim.Down:
		e.input.queue = append(e.input.queue, &frame{Name: "process:eof", isIncoming: true, msg: msg})
	case os.Signal:
		e.handleSignal(msg)
	case sim.Timer:
		e.markTimerExpired(msg)
	case ctl.Request:
		e.serveRequest(msg)
	case error:
		e.exitOnError(msg)
	case sim.Action:
		if e.output.isHeld || e.isActionDelayed() || !e.runNextAction() {
			e.mayHaveAction = false
			e.flush()
		}
	}
	e.processQueues()
}

// processQueues writes and delivers frames until every queue is empty or paused.
func (e *engine) processQueues() {
	for !e.hasExited {
		switch {
		case !e.output.isHeld && e.peekOutputFrame() != nil:
			e.prepareFrame(e.peekOutputFrame())
			if !e.output.isHeld {
				e.writeNextFrame()
			}
		case len(e.internalMessages) > 0:
			msg := e.internalMessages[0]
			e.internalMessages = e.internalMessages[1:]
			e.applyMessage("", msg)
		case len(e.input.queue) > 0 && !e.input.isPaused:
			e.prepareFrame(e.input.queue[0])
			if !e.input.isPaused {
				e.deliverNextFrame()
			}
		default:
			return
		}
	}
}

// runNextAction executes one action or expired timer of the node, and reports whether there was one.
func (e *engine) runNextAction() bool {
	if action, ok := e.selectAction(); ok {
		e.applyMessage("", action)
		return true
	}
	due := slices.IndexFunc(e.timers, func(t timer) bool { return t.isExpired })
	if due >= 0 {
		e.fireTimer(e.timers[due].name)
	}
	return due >= 0
}

// applyMessage runs one step of the node with msg.
func (e *engine) applyMessage(from string, msg any) {
	if e.hasExited {
		return
	}
	e.isStepHidden, e.isDirty = e.isHidden(msg), true
	if action, ok := msg.(sim.Action); ok {
		e.lag.readyActions = slices.DeleteFunc(e.lag.readyActions, func(a sim.Action) bool { return a == action })
	}
	var events []*frame
	for _, effect := range sim.Apply(e.session.Node, e, from, msg) {
		switch effect.Kind {
		case sim.EffectSend:
			e.enqueueMessage(effect.Value)
		case sim.EffectNote:
			if event, ok := effect.Value.(agent.Event); ok {
				events = append(events, e.recordEvent(event))
			}
		case sim.EffectAfter:
			e.startTimer(sim.Timer(effect.Name), effect.Delay)
		case sim.EffectCancel:
			e.cancelTimer(sim.Timer(effect.Name))
		case sim.EffectExit:
			e.handleNodeExit(effect.Value.(int))
			return
		case sim.EffectFail:
			e.exitOnError(fmt.Errorf("%s: %s", effect.Name, effect.Value))
		case sim.EffectSpawn, sim.EffectKill, sim.EffectMark, sim.EffectDecline:
		}
	}
	for _, event := range events {
		e.runTriggers(before, event)
		e.runTriggers(after, event)
	}
}

func (e *engine) isHidden(msg any) bool { return e.session.Hidden != nil && e.session.Hidden(msg) }

func (e *engine) recordEvent(event agent.Event) *frame {
	switch {
	case e.isStepHidden:
	case event.Kind == agent.Received:
		e.countLaunch()
	case event.Kind == agent.TurnPicked:
		e.turns.openCount++
		e.turns.startedCount++
		e.turns.current = e.turns.startedCount
	case event.Kind == agent.TurnEnded:
		e.turns.openCount = max(e.turns.openCount-1, 0)
	}
	f := &frame{Name: "event:" + string(event.Kind), Turn: e.turns.current, Hidden: e.isStepHidden, Event: &event}
	if event.Detail != "" {
		f.Name += ":" + event.Detail
	}
	e.recorder.Add(&f.Entry)
	return f
}

func (e *engine) recordEntry(name, text string) {
	e.recorder.Add(&ctl.Entry{Name: name, Turn: e.turns.current, Text: text})
}

// Elapsed implements [sim.Env].
func (e *engine) Elapsed() time.Duration { return time.Since(e.startTime) }
