package sim

import (
	"fmt"
	"time"
)

// A move is an enabled transition: the compact, unnamed form of a [Step].
type move struct {
	kind        moveKind
	index       uint8  // index of the link, member, timer or thread
	actionIndex uint16 // index into the member's actions
}

type moveKind uint8

// Kinds up to moveAction prevent timers from firing. A state is terminal only if no kind up to moveInput is enabled.
const (
	moveDelivery moveKind = iota
	moveAction
	moveTimeout
	moveInput
	moveRareAction
	moveFaultAction
	moveEarlyTimeout
)

// appendRequiredMoves appends the enabled deliveries and non-optional actions to moves, in the default order.
func (r *Run) appendRequiredMoves(moves []move) []move {
	for _, f := range r.faults {
		for actionIndex, a := range r.nodes[f.member].actions {
			if f.arming != May && a.Fault && a.Name == f.name {
				moves = append(moves, move{kind: moveAction, index: uint8(f.member), actionIndex: uint16(actionIndex)})
			}
		}
	}
	for link := range (r.nonEmpty &^ r.held).all() {
		moves = append(moves, move{kind: moveDelivery, index: uint8(link)})
	}
	for member, n := range r.nodes {
		for actionIndex := range n.actions {
			if !n.hasOptionalAction || n.actions[actionIndex].isDefault() {
				moves = append(moves, move{kind: moveAction, index: uint8(member), actionIndex: uint16(actionIndex)})
			}
		}
	}
	return moves
}

// appendNodeMoves appends every enabled move except scenario inputs. If anyFault is true, faults need not be armed.
func (r *Run) appendNodeMoves(moves []move, anyFault bool) []move {
	start := len(moves)
	moves = r.appendRequiredMoves(moves)
	idle := len(moves) == start
	for timerIndex, t := range r.timers.Next() {
		if idle {
			moves = append(moves, move{kind: moveTimeout, index: uint8(timerIndex)})
		} else if _, slow := r.getArming(memberKey{t.Key.member, Slow}); slow || anyFault {
			moves = append(moves, move{kind: moveEarlyTimeout, index: uint8(timerIndex)})
		}
	}
	for member, n := range r.nodes {
		for actionIndex := 0; n.hasOptionalAction && actionIndex < len(n.actions); actionIndex++ {
			if a := &n.actions[actionIndex]; a.Fault {
				if arming, armed := r.getArming(memberKey{member, a.Name}); armed && arming == May || !armed && anyFault {
					moves = append(moves, move{kind: moveFaultAction, index: uint8(member), actionIndex: uint16(actionIndex)})
				}
			} else if a.Rare {
				moves = append(moves, move{kind: moveRareAction, index: uint8(member), actionIndex: uint16(actionIndex)})
			}
		}
	}
	return moves
}

// appendInputMoves appends the next step of each scenario thread to moves.
func (r *Run) appendInputMoves(moves []move) []move {
	for thread, steps := range r.world.Scenario {
		if r.getThreadProgress(thread) < len(steps) {
			moves = append(moves, move{kind: moveInput, index: uint8(thread)})
		}
	}
	return moves
}

// applyMove executes m, and reports false if m is not enabled.
func (r *Run) applyMove(m move) bool {
	index := int(m.index)
	r.accessed = 0
	if m.kind == moveTimeout || m.kind == moveEarlyTimeout || m.kind == moveInput {
		r.accessed = globalFootprint
	}
	switch m.kind {
	case moveDelivery:
		r.stepNode(r.world.resolvedLinks[index].to, r.popMessage(index))
		if !r.open.has(index) {
			r.connectLinks()
		}
	case moveAction, moveRareAction, moveFaultAction:
		if a := &r.nodes[index].actions[m.actionIndex]; a.Fault {
			r.consumeFault(memberKey{index, a.Name})
		}
		r.stepNode(index, r.newActionMessage(index, int(m.actionIndex)))
	case moveTimeout, moveEarlyTimeout:
		timer := r.timers[index]
		if m.kind == moveEarlyTimeout {
			r.consumeFault(memberKey{timer.Key.member, Slow})
			r.emitEvent(FaultInjected{Node: r.getNodeName(timer.Key.member), Fault: Slow})
		}
		r.advanceTime(timer.Remaining)
		r.timers.Cancel(timer.Key)
		r.stepNode(timer.Key.member, r.newMessage("", Timer(timer.Key.name)))
	case moveInput:
		step := r.world.Scenario[index][r.getThreadProgress(index)]
		if !step.Do(r) {
			return false
		}
		r.inputProgress += 1 << (8 * index)
	}
	if len(r.deliveries) > 0 {
		r.flushDeliveries()
	}
	return true
}

// newActionMessage returns the message for an action. Its hash is actionIndex, since the node's state determines the action list.
func (r *Run) newActionMessage(member, actionIndex int) message {
	n := r.nodes[member]
	if r.cache == nil {
		return message{value: n.actions[actionIndex]}
	}
	for len(n.boxedActions) <= actionIndex {
		n.boxedActions = append(n.boxedActions, n.actions[len(n.boxedActions)])
	}
	return message{value: n.boxedActions[actionIndex], hash: uint64(actionIndex)}
}

func (r *Run) advanceTime(d time.Duration) {
	r.timers.Advance(d)
	r.virtualTime += d
	if d > 0 && r.isObserved() {
		r.emitEvent(TimeAdvanced(d))
	}
}

func (r *Run) isObserved() bool { return len(r.world.Monitors) > 0 || r.observer != nil }

// emitEvent notifies the monitors of an event that does not belong to a node's step.
func (r *Run) emitEvent(event any) {
	if r.isObserved() {
		r.recordEvent(event)
		if batch := r.drainObservations(); batch.value != nil {
			r.notifyMonitors(r.newMessage("", batch.value))
		}
	}
}

// describeMove returns m as a Step.
func (r *Run) describeMove(m move) Step {
	index := int(m.index)
	switch m.kind {
	case moveDelivery:
		link := r.world.Links[index]
		return Step{Name: fmt.Sprintf("%s gets %s from %s", link.To, describeMessage(r.queues[index].messages[0].value), link.From)}
	case moveAction, moveRareAction, moveFaultAction:
		a := r.nodes[index].actions[m.actionIndex]
		if a.Fault {
			return Step{Name: r.getNodeName(index) + " suffers " + a.Name}
		}
		return Step{Name: r.getNodeName(index) + " " + a.Name}
	case moveTimeout:
		return Step{Name: r.getNodeName(r.timers[index].Key.member) + " times out on " + r.timers[index].Key.name}
	case moveEarlyTimeout:
		return Step{Name: r.getNodeName(r.timers[index].Key.member) + " times out early on " + r.timers[index].Key.name}
	default:
		return r.world.Scenario[index][r.getThreadProgress(index)]
	}
}
