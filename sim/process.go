package sim

import (
	"slices"

	"github.com/agentsim/agentsim/clocks"
)

// A delivery is a message that is delivered before the current step completes.
type delivery struct {
	to int
	message
}

func (r *Run) sendMessage(link int, m message) {
	switch w := &r.world.resolvedLinks[link]; {
	case !r.open.has(link):
	case w.isSynchronous && !r.held.has(link) && !r.nonEmpty.has(link):
		r.deliveries = append(r.deliveries, delivery{w.to, m})
	case w.isSynchronous:
		r.recordAccess(w.to) // The result depends on whether the receiver drains the queue first.
		fallthrough
	default:
		r.pushMessage(link, m)
	}
}

// maxCascade limits the synchronous deliveries in one step.
const maxCascade = 10_000

func (r *Run) flushDeliveries() {
	for i := 0; i < len(r.deliveries); i++ { //nolint:intrange //nolint:intrange // Each delivery may append more.
		if i == maxCascade {
			r.recordFailure(Livelock, "one step caused more than %d synchronous deliveries", maxCascade)
			break
		}
		if d := r.deliveries[i]; r.running.has(d.to) {
			r.stepNode(d.to, d.message)
		}
	}
	r.deliveries = r.deliveries[:0]
}

// startMember starts a new instance of the member at index.
func (r *Run) startMember(index int, start message) {
	r.resetMember(index)
	r.running.add(index)
	r.connectLinks()
	r.stepNode(index, start)
}

// resetMember restores the initial state of the member at index, unless the member is Durable.
func (r *Run) resetMember(index int) {
	if _, durable := r.nodes[index].node.(Durable); !durable {
		r.nodes[index] = r.getInitialState(index)
	}
}

// getInitialState returns the declared state of the member or monitor at index.
func (r *Run) getInitialState(index int) *nodeState {
	if r.cache != nil {
		return r.initialMembers[index]
	}
	n := &nodeState{}
	if members := r.world.Members; index < len(members) {
		n.node, n.down = r.cloneNode(members[index].Node), true
	} else {
		n.node = r.cloneNode(r.world.Monitors[index-len(members)])
	}
	return n
}

// connectLinks opens each non-pipe link whose endpoints are both running and have no queued messages from a
// previous connection.
func (r *Run) connectLinks() {
	r.accessed = globalFootprint
	for link, w := range r.world.resolvedLinks {
		if w.isPipe || (r.open | r.disconnected).has(link) {
			continue
		}
		if r.running.has(w.from) && r.running.has(w.to) && r.nonEmpty&r.world.findLinksBetween(w.from, w.to) == 0 {
			r.open.add(link)
			r.deliveries = append(r.deliveries, delivery{w.to, r.newMessage(r.world.Links[link].From, Up{})})
		}
	}
}

func (r *Run) spawnProcess(parent, child int, start message) {
	pipes := r.world.findLinksBetween(parent, child)
	r.open &^= pipes
	if r.running.has(child) {
		r.stepNode(child, r.newMessage(start.from, Replace{}))
	}
	r.clearQueues(pipes)
	r.open |= pipes
	r.startMember(child, start)
}

func (r *Run) killProcess(caller, target int) {
	name := r.world.Members[caller].Name
	r.accessed = globalFootprint
	if r.running.has(target) {
		r.stepNode(target, r.newMessage(name, Kill{}))
	}
	// The caller receives Down even if the pipe belonged to its previous instance, or the target had already exited.
	replyLink := r.world.findLink(target, name)
	if !r.running.has(target) && !r.nonEmpty.has(replyLink) {
		r.pushMessage(replyLink, r.newMessage(r.world.Members[target].Name, Down{Killed}))
	}
}

func (r *Run) exitMember(index, code int) {
	r.accessed = globalFootprint
	r.running.remove(index)
	r.timers = slices.DeleteFunc(r.timers, func(t clocks.Timer[memberKey]) bool { return t.Key.member == index })
	for link, w := range r.world.resolvedLinks {
		switch index {
		case w.from:
			if r.open.has(link) {
				r.sendMessage(link, r.newMessage(r.world.Members[index].Name, Down{code}))
			}
			r.open.remove(link)
		case w.to:
			r.clearQueues(1 << link)
			r.open.remove(link)
		}
	}
	if r.cache != nil {
		r.resetMember(index) // States that differ only in the exited member's memory are then equal.
	}
}
