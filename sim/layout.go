package sim

import (
	"fmt"
	"slices"

	"github.com/agentsim/agentsim/internal/deepcopy"
)

// Limits on the size of a world.
const (
	MaxMembers     = 63
	MaxLinks       = 64
	MaxThreads     = 8
	MaxThreadSteps = 255
)

// A layout is a World with member names resolved to indexes.
type layout struct {
	World
	finalProgress uint64 // value of flags.inputProgress after all scenario steps
	resolvedLinks []resolvedLink
	outgoing      [][]int // outgoing link indexes per member
}

type resolvedLink struct {
	from, to              int
	isPipe, isSynchronous bool
}

func (w World) buildLayout() *layout {
	if len(w.Members) > MaxMembers || len(w.Links) > MaxLinks || len(w.Scenario) > MaxThreads ||
		slices.ContainsFunc(w.Scenario, func(thread []Step) bool { return len(thread) > MaxThreadSteps }) {
		panic(fmt.Sprintf("sim: a world has at most %d members, %d links and %d threads of %d steps",
			MaxMembers, MaxLinks, MaxThreads, MaxThreadSteps))
	}
	l := &layout{World: w, outgoing: make([][]int, len(w.Members))}
	for thread, steps := range w.Scenario {
		l.finalProgress |= uint64(len(steps)) << (8 * thread)
	}
	for i, link := range w.Links {
		from, to := l.findMember(link.From), l.findMember(link.To)
		l.resolvedLinks = append(l.resolvedLinks, resolvedLink{from: from, to: to, isPipe: w.Members[from].Process || w.Members[to].Process, isSynchronous: link.Synchronous})
		l.outgoing[from] = append(l.outgoing[from], i)
	}
	return l
}

func (l *layout) findMember(name string) int {
	for i := range l.Members {
		if l.Members[i].Name == name {
			return i
		}
	}
	panic(fmt.Sprintf("sim: the world has no member named %q", name))
}

func (l *layout) findLink(from int, to string) int {
	for _, i := range l.outgoing[from] {
		if l.Links[i].To == to {
			return i
		}
	}
	panic(fmt.Sprintf("sim: the world has no link from %q to %q", l.Members[from].Name, to))
}

// findLinksBetween returns the links between members a and b, in both directions.
func (l *layout) findLinksBetween(a, b int) (links bitset) {
	for i, w := range l.resolvedLinks {
		if w.from == a && w.to == b || w.from == b && w.to == a {
			links.add(i)
		}
	}
	return links
}

func vetNode(name string, node Node) {
	if err := deepcopy.Vet(node); err != nil {
		panic(fmt.Sprintf("sim: the state of %s cannot be copied: %v; store an index, key or clone instead, or tag the field `sim:\"-\"` if it is immutable", name, err))
	}
}
