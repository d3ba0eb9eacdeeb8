package fake

import (
	"slices"
	"time"

	"github.com/agentsim/agentsim/sim"
)

// A timer of the node fires like an action, so a hold delays it and a controller can fire it early.
type timer struct {
	name      sim.Timer
	deadline  time.Duration
	isExpired bool
}

// A timerQueue is sorted by deadline.
type timerQueue []timer

func (q *timerQueue) insertTimer(t timer) {
	index := len(*q)
	for index > 0 && (*q)[index-1].deadline > t.deadline {
		index--
	}
	*q = slices.Insert(*q, index, t)
}

func (q *timerQueue) removeTimer(name sim.Timer) {
	*q = slices.DeleteFunc(*q, func(t timer) bool { return t.name == name })
}

func (e *engine) startTimer(name sim.Timer, delay time.Duration) {
	e.cancelTimer(name)
	e.c.After(name, delay)
	e.timers.insertTimer(timer{name: name, deadline: e.Elapsed() + delay})
}

func (e *engine) cancelTimer(name sim.Timer) {
	e.c.Cancel(name)
	e.timers.removeTimer(name)
}

func (e *engine) markTimerExpired(name sim.Timer) {
	e.lag.isRunning = e.lag.isRunning && name != lagTimer
	for i, t := range e.timers {
		e.timers[i].isExpired = t.isExpired || t.name == name
	}
}

func (e *engine) fireTimer(name sim.Timer) {
	e.cancelTimer(name)
	e.applyMessage("", name)
}

// A lag is the delay of the actions in [Session.Lag]. All enabled actions share one delay.
type lag struct {
	isRunning    bool
	readyActions []sim.Action // the actions that may run when the delay expires
}

const lagTimer sim.Timer = "the engine's lag"

// isActionDelayed starts the delay of the node's default action if necessary, and reports whether it is running.
func (e *engine) isActionDelayed() bool {
	if len(e.session.Lag) == 0 {
		return false
	}
	actions := e.listNodeActions()
	next := slices.IndexFunc(actions, isDefaultAction)
	if next < 0 || e.session.Lag[actions[next].Name] == 0 {
		return false
	}
	if !e.lag.isRunning && !slices.Contains(e.lag.readyActions, actions[next]) {
		e.lag = lag{isRunning: true, readyActions: actions}
		e.c.After(lagTimer, e.session.Lag[actions[next].Name])
	}
	return e.lag.isRunning
}
