package sim

import (
	"fmt"
	"time"
)

// Context is a node's interface to the simulator during one step. The recorded effects are applied in order
// after the step returns.
type Context struct {
	Env
	from    string
	effects []Effect
}

// An Effect is one operation that a node recorded during a step.
type Effect struct {
	Kind  EffectKind
	Name  string        // peer, timer, mark or invariant name
	Value any           // message, spawn arguments, observation, exit code or failure message
	Delay time.Duration // timer duration

	hash uint64 // hash of Value and the sender; set when the step is cached
}

// EffectKind identifies the [Context] method that recorded an [Effect].
type EffectKind uint8

// The kinds of effect.
const (
	EffectSend EffectKind = iota
	EffectAfter
	EffectCancel
	EffectSpawn
	EffectKill
	EffectExit
	EffectNote
	EffectMark
	EffectFail
	EffectDecline
)

// Apply executes one step of node in place, outside any world, and returns the step's effects.
func Apply(node Node, env Env, from string, msg any) []Effect {
	c := Context{Env: env, from: from}
	node.Handle(&c, msg)
	return c.effects
}

// From returns the name of the message's sender, or "" if the sender is not a node.
func (c *Context) From() string { return c.from }

// Send enqueues msg on the link to the peer named to. msg is dropped if the link is down. If msg is a
// [fmt.Stringer], its String result appears in step names, and must not contain ids.
func (c *Context) Send(to string, msg any) { c.addEffect(EffectSend, to, msg) }

// After starts or restarts the named timer, to expire after delay.
func (c *Context) After(name Timer, delay time.Duration) {
	c.effects = append(c.effects, Effect{Kind: EffectAfter, Name: string(name), Delay: delay})
}

// Cancel stops the named timer if it is set.
func (c *Context) Cancel(name Timer) { c.addEffect(EffectCancel, string(name), nil) }

// Spawn starts process with new pipes, and passes args in its [Start]. A process has at most one instance: a
// running instance is replaced, and its unread output is discarded.
func (c *Context) Spawn(process string, args any) { c.addEffect(EffectSpawn, process, args) }

// Kill terminates process. The caller receives a [Down] after the process's remaining output, even if the
// process had already exited. If [ResistKill] is injected, no Down is sent.
func (c *Context) Kill(process string) { c.addEffect(EffectKill, process, nil) }

// Exit terminates this instance of the node with the exit code.
func (c *Context) Exit(code int) { c.addEffect(EffectExit, "", code) }

// Note emits value to the monitors as a [Noted] event.
func (c *Context) Note(value any) { c.addEffect(EffectNote, "", value) }

// Mark increments the named coverage counter, so that a sweep can report that it reached a case such as a race.
func (c *Context) Mark(name string) { c.addEffect(EffectMark, name, nil) }

// Fail reports a violation of invariant and ends the run.
func (c *Context) Fail(invariant, format string, args ...any) {
	c.addEffect(EffectFail, invariant, fmt.Sprintf(format, args...))
}

// Decline rejects the current input as not enabled, such as a click on a hidden button. The node must not
// have modified its state in this step.
func (c *Context) Decline() { c.addEffect(EffectDecline, "", nil) }

func (c *Context) addEffect(kind EffectKind, name string, value any) {
	c.effects = append(c.effects, Effect{Kind: kind, Name: name, Value: value})
}
