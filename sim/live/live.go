// Package live runs one [sim.Node] on real time, real pipes and real child processes.
//
// Pending input has priority. When there is none, the node takes its first action that is neither rare nor a
// fault. No fault is injected, and every choice selects option 0.
package live

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/agentsim/agentsim/internal/mailbox"
	"github.com/agentsim/agentsim/sim"
)

// Options configure a [Runner]. All fields are optional.
type Options struct {
	// Args is passed to the node in [sim.Start].
	Args any
	// Programs are the processes that the node may spawn, by name.
	Programs map[string]Program
	// Output receives the node's note and mark effects, and its messages to peers that are not in Programs.
	// It is called synchronously, between steps.
	Output func(sim.Effect)
}

// A Runner executes one instance of a node.
type Runner struct {
	node      sim.Node
	options   Options
	inbox     *mailbox.Box[input]
	startTime time.Time
	timers    map[string]*time.Timer
	children  map[string]*child
	workers   sync.WaitGroup
	done      bool
	exitCode  int
	err       error
}

type input struct {
	from string
	msg  any
	// isValid, if set, runs on the node's goroutine before delivery. If it returns false, msg is dropped.
	isValid func() bool
}

// New returns a Runner for node. Running modifies node in place.
func New(node sim.Node, options Options) *Runner {
	return &Runner{
		node: node, options: options, inbox: mailbox.New[input](),
		timers: map[string]*time.Timer{}, children: map[string]*child{},
	}
}

// Post enqueues msgs from the peer named from. The node takes no action between them. Post is safe for
// concurrent use, and does not block.
func (r *Runner) Post(from string, msgs ...any) { r.postInputs(from, nil, msgs...) }

func (r *Runner) postInputs(from string, isValid func() bool, msgs ...any) {
	inputs := make([]input, len(msgs))
	for i, msg := range msgs {
		inputs[i] = input{from: from, msg: msg, isValid: isValid}
	}
	r.inbox.Put(inputs...)
}

// Run executes the node until it exits, and returns its exit code. It returns an error if the node reports a
// violation, a codec fails, or ctx is done. Before returning, Run kills and waits for all child processes.
func (r *Runner) Run(ctx context.Context) (int, error) {
	defer r.shutDown()
	r.startTime = time.Now()
	r.handleInput(input{msg: sim.Start{Args: r.options.Args}})
	for !r.done {
		if ctx.Err() != nil {
			return 0, context.Cause(ctx)
		}
		if pending := r.inbox.Drain(); len(pending) > 0 {
			for _, in := range pending {
				r.handleInput(in)
			}
		} else if action, ok := r.findDefaultAction(); ok {
			r.handleInput(input{msg: action})
		} else {
			select {
			case <-r.inbox.Ready():
			case <-ctx.Done():
			}
		}
	}
	return r.exitCode, r.err
}

func (r *Runner) findDefaultAction() (sim.Action, bool) {
	if actor, ok := r.node.(sim.Actor); ok {
		for _, action := range actor.Actions() {
			if !action.Rare && !action.Fault {
				return action, true
			}
		}
	}
	return sim.Action{}, false
}

func (r *Runner) handleInput(in input) {
	if r.done || in.isValid != nil && !in.isValid() {
		return
	}
	for _, effect := range sim.Apply(r.node, faultFreeEnv{r}, in.from, in.msg) {
		if !r.done {
			r.applyEffect(effect)
		}
	}
}

func (r *Runner) applyEffect(e sim.Effect) {
	switch e.Kind {
	case sim.EffectSend:
		if _, isProgram := r.options.Programs[e.Name]; isProgram {
			r.sendToChild(e.Name, e.Value)
		} else {
			r.emitOutput(e)
		}
	case sim.EffectAfter:
		r.startTimer(e.Name, e.Delay)
	case sim.EffectCancel:
		r.cancelTimer(e.Name)
	case sim.EffectSpawn:
		r.spawnChild(e.Name, e.Value)
	case sim.EffectKill:
		r.killChild(e.Name)
	case sim.EffectExit:
		r.done, r.exitCode = true, e.Value.(int)
	case sim.EffectFail:
		r.fail(fmt.Errorf("%s: %s", e.Name, e.Value))
	case sim.EffectNote, sim.EffectMark:
		r.emitOutput(e)
	case sim.EffectDecline:
	}
}

func (r *Runner) emitOutput(e sim.Effect) {
	if r.options.Output != nil {
		r.options.Output(e)
	}
}

func (r *Runner) fail(err error) { r.done, r.err = true, err }

func (r *Runner) startTimer(name string, delay time.Duration) {
	r.cancelTimer(name)
	var timer *time.Timer
	// An expired timer can still be cancelled or restarted before its message is delivered.
	isCurrent := func() bool { return r.timers[name] == timer }
	timer = time.AfterFunc(delay, func() { r.postInputs("", isCurrent, sim.Timer(name)) })
	r.timers[name] = timer
}

func (r *Runner) cancelTimer(name string) {
	if timer := r.timers[name]; timer != nil {
		timer.Stop()
		delete(r.timers, name)
	}
}

func (r *Runner) shutDown() {
	for name := range r.timers {
		r.cancelTimer(name)
	}
	for _, child := range r.children {
		child.kill()
	}
	r.workers.Wait()
}

type faultFreeEnv struct{ runner *Runner }

func (faultFreeEnv) Fault(string) bool        { return false }
func (faultFreeEnv) Choose(...string) int     { return 0 }
func (h faultFreeEnv) Elapsed() time.Duration { return time.Since(h.runner.startTime) }
