package sim

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// observations is the batch that a monitor handles in one step, one element per call of Handle.
type observations []any

// crash is the message that terminates a node externally. ResistKill does not apply to it.
type crash struct{}

// stepNode passes m to the node at index and applies the effects. It reports false if the node declined m.
func (r *Run) stepNode(index int, m message) bool {
	if r.failure != nil {
		return true
	}
	if r.cache != nil {
		r.recordAccess(index)
		result := r.getOutcome(index, m)
		r.nodes[index] = result.next
		return r.applyOutcome(index, result)
	}
	base := len(r.context.effects)
	r.answers = r.answers[:0]
	result := r.executeHandler(index, r.nodes[index], m)
	accepted := r.applyOutcome(index, &result)
	r.context.effects = r.context.effects[:base]
	return accepted
}

// executeHandler runs the handler of n in place. The outcome's effects remain appended to r.context.effects.
func (r *Run) executeHandler(index int, n *nodeState, m message) (result outcome) {
	c, base := &r.context, len(r.context.effects)
	c.from = m.from
	r.env.member, r.env.queries = index, r.env.queries[:0]
	defer func() {
		if cause := recover(); cause != nil {
			c.effects = c.effects[:base]
			c.Fail(Panic, "%s panicked on %s: %v%s", r.getNodeName(index), describeMessage(m.value), cause, formatPanicSite())
			result = outcome{effects: c.effects[base:]}
		}
	}()
	switch msg := m.value.(type) {
	case *observations:
		for _, observation := range *msg {
			n.node.Handle(c, observation)
		}
	case Kill:
		if !c.Fault(ResistKill) {
			c.Exit(Killed)
		}
	case crash, Replace:
		c.Exit(Killed)
	default:
		n.node.Handle(c, msg)
	}
	result.effects = c.effects[base:]
	_, isStart := m.value.(Start)
	n.down = false
	for i := range result.effects {
		if kind := result.effects[i].Kind; kind == EffectDecline && !isStart {
			return outcome{declined: true}
		} else if kind == EffectExit {
			result.effects, n.down = result.effects[:i+1], true
			if durable, ok := n.node.(Durable); ok {
				n.node = durable.Crash()
			}
			break
		}
	}
	n.refreshActions()
	if index < len(r.world.Members) && r.isObserved() {
		result.observed = r.recordStepEvents(r.world.Members[index].Name, m, result.effects)
	}
	return result
}

func (n *nodeState) refreshActions() {
	n.actions = nil
	if actor, ok := n.node.(Actor); ok && !n.down {
		n.actions = actor.Actions()
	}
	n.hasOptionalAction = slices.ContainsFunc(n.actions, func(a Action) bool { return !a.isDefault() })
}

// recordStepEvents records the events of one step, and returns the resulting observations.
func (r *Run) recordStepEvents(node string, m message, effects []Effect) message {
	if _, isCrash := m.value.(crash); !isCrash {
		r.recordEvent(Received{Node: node, From: m.from, Msg: m.value})
	}
	if action, ok := m.value.(Action); ok && action.Fault {
		r.recordEvent(FaultInjected{Node: node, Fault: action.Name})
	}
	for i, q := range r.env.queries {
		if q.fault != "" && r.answers[i] != 0 {
			r.recordEvent(FaultInjected{Node: node, Fault: q.fault})
		}
	}
	for _, e := range effects {
		switch e.Kind { //nolint:exhaustive //nolint:exhaustive // Other effects are observable through the messages that they cause.
		case EffectSend:
			r.recordEvent(Sent{Node: node, To: e.Name, Msg: e.Value})
		case EffectNote:
			r.recordEvent(Noted{Node: node, Value: e.Value})
		case EffectExit:
			r.recordEvent(Exited{Node: node, Code: e.Value.(int)})
		}
	}
	return r.drainObservations()
}

func (r *Run) recordEvent(event any) {
	if r.observer != nil {
		r.observer(event)
	}
	if r.world.Translate == nil {
		r.addObservation(event)
	} else {
		r.world.Translate(event, r.addObservation)
	}
}

// drainObservations returns the observations collected since the last call. Without a cache, the result is
// valid only until the next event.
func (r *Run) drainObservations() (batch message) {
	switch {
	case len(r.observed) == 0:
	case r.cache == nil:
		r.drained, batch.value = r.observed, &r.drained
	default:
		batch.value = new(slices.Clone(r.observed))
	}
	r.observed = r.observed[:0]
	return batch
}

func (r *Run) notifyMonitors(batch message) {
	for index := len(r.world.Members); index < len(r.nodes); index++ {
		r.stepNode(index, batch)
	}
}

func (r *Run) applyOutcome(index int, result *outcome) bool {
	if result.observed.value != nil {
		r.notifyMonitors(result.observed)
	}
	for i := range result.effects {
		switch e := &result.effects[i]; e.Kind {
		case EffectSend:
			r.sendMessage(r.world.findLink(index, e.Name), message{from: r.world.Members[index].Name, value: e.Value, hash: e.hash})
		case EffectAfter:
			r.timers.Set(memberKey{index, e.Name}, e.Delay)
		case EffectCancel:
			r.timers.Cancel(memberKey{index, e.Name})
		case EffectSpawn:
			r.spawnProcess(index, r.world.findMember(e.Name), message{from: r.world.Members[index].Name, value: e.newStartMessage(), hash: ^e.hash})
		case EffectKill:
			r.killProcess(index, r.world.findMember(e.Name))
		case EffectExit:
			r.exitMember(index, e.Value.(int))
		case EffectMark:
			r.Mark(e.Name)
		case EffectFail:
			r.recordFailure(e.Name, "%s", e.Value)
		case EffectNote, EffectDecline:
		}
	}
	return !result.declined
}

func (e *Effect) newStartMessage() any {
	if e.Value == nil {
		return Start{} // boxing the zero value does not allocate
	}
	return Start{e.Value}
}

func (r *Run) getNodeName(index int) string {
	if index < len(r.world.Members) {
		return r.world.Members[index].Name
	}
	return "a monitor"
}

// describeMessage returns the name of value as it appears in step names.
func describeMessage(value any) string {
	switch v := value.(type) {
	case fmt.Stringer:
		return v.String()
	case string:
		return v
	case Action:
		return v.Name
	case Timer:
		return "timer " + string(v)
	}
	name := fmt.Sprintf("%T", value)
	return strings.ToLower(name[strings.LastIndex(name, ".")+1:])
}

// formatPanicSite returns the file and line of the current panic. The deferred function must call it directly.
func formatPanicSite() string {
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf(" (%s:%d)", frame.File[strings.LastIndex(frame.File, "/")+1:], frame.Line)
		}
	}
	return ""
}
