package sim

import (
	"cmp"
	"slices"

	"github.com/agentsim/agentsim/internal/deepcopy"
)

// A Cache memoizes the outcome of each node state and message, so that a search runs a handler once for all
// interleavings that reach that state. Sequential searches may share a Cache if their worlds have the same
// Translate function. The zero Cache is ready to use.
type Cache struct {
	// Limit is the number of cached steps at which the cache is cleared. Zero means 60,000.
	Limit int

	steps        table[outcome]
	nodes        table[nodeState]
	queues       table[queue]
	stateCounts  [MaxMembers + 1]int // number of distinct states per node
	teardowns    table[[]markCount]
	stepCounts   [MaxMembers + 1]int // total executed steps per node
	mapStepCount int                 // number of steps rechecked mapRecheckCount times
}

// An outcome is either the result of one step, or the next query that the step makes. Its cache key covers
// all inputs read so far: the node's state, the message and the previous answers.
type outcome struct {
	query    *query
	next     *nodeState
	effects  []Effect
	observed message // batch for the monitors
	declined bool
}

// To detect nondeterminism, the first recheckFirst new steps and one in recheckInterval after that are executed twice.
// A node that contains a map is re-executed mapRecheckCount times, because iteration order of small maps is biased.
const (
	recheckFirst    = 256
	recheckInterval = 64
	mapRecheckCount = 48
)

// A node's state is vetted after each of its first vetFirst steps, and then once per vetInterval steps.
const (
	vetFirst    = 64
	vetInterval = 2048
)

const defaultCacheLimit = 60_000

// attachCache interns the nodes and queues of r in c. They are immutable afterwards.
func (r *Run) attachCache(c *Cache) {
	r.initialMembers = nil
	for index := range r.world.Members {
		r.initialMembers = append(r.initialMembers, r.getInitialState(index))
	}
	r.cache = c
	for index, n := range r.initialMembers {
		r.initialMembers[index] = r.internNode(index, *n)
	}
	for index, n := range r.nodes {
		r.nodes[index] = r.internNode(index, *n)
		if n.down {
			r.resetMember(index)
		}
	}
	for link, q := range r.queues {
		r.queues[link] = emptyQueue
		for _, m := range q.messages {
			r.pushMessage(link, r.newMessage(m.from, m.value))
		}
	}
}

// detachCache replaces the interned nodes and queues of r with private, mutable copies.
func (r *Run) detachCache() {
	r.cache = nil
	for i, n := range r.nodes {
		r.nodes[i] = &nodeState{node: r.cloneNode(n.node), actions: n.actions, hasOptionalAction: n.hasOptionalAction, down: n.down}
	}
	for i, q := range r.queues {
		r.queues[i] = &queue{messages: slices.Clone(q.messages)}
	}
}

func (r *Run) getOutcome(index int, m message) *outcome {
	before := r.nodes[index]
	initialKey := deepcopy.Mix(before.hash, m.hash)
	r.answers = r.answers[:0]
	for key := initialKey; ; {
		cached := r.cache.steps.get(key)
		if cached == nil {
			return r.executeAndCacheStep(index, m, initialKey)
		}
		if cached.query == nil {
			return cached
		}
		answer := r.answerQuery(index, *cached.query)
		r.answers = append(r.answers, answer)
		key = deepcopy.Mix(key, uint64(answer))
	}
}

// executeAndCacheStep executes a step on a copy of the node, starting with r.answers, and caches the outcome.
func (r *Run) executeAndCacheStep(index int, m message, key uint64) *outcome {
	c := r.cache
	if c.steps.count >= cmp.Or(c.Limit, defaultCacheLimit) {
		*c = Cache{Limit: c.Limit, teardowns: c.teardowns, stepCounts: c.stepCounts, mapStepCount: c.mapStepCount}
	}
	result := r.executeOnCopy(index, m)
	queries := r.env.queries
	for i, q := range queries {
		if c.steps.get(key) == nil {
			c.steps.put(key, &outcome{query: &q})
		}
		key = deepcopy.Mix(key, uint64(r.answers[i]))
	}
	for range r.getRecheckCount(key) {
		if result.computeDigest() != r.executeOnCopy(index, m).computeDigest() {
			r.recordFailure(Nondeterministic, "%s produced different results for %s in the same state", r.getNodeName(index), describeMessage(m.value))
			break
		}
	}
	return c.steps.put(key, result)
}

func (r *Run) getRecheckCount(key uint64) int {
	switch c := r.cache; {
	case r.hasUnorderedMap && c.mapStepCount < recheckFirst:
		c.mapStepCount++
		return mapRecheckCount
	case c.steps.count < recheckFirst || key%recheckInterval == 0:
		return 1
	}
	return 0
}

func (r *Run) cloneNode(n Node) Node {
	n = r.copier.Clone(n).(Node)
	r.hasUnorderedMap = r.copier.HasUnorderedMap()
	return n
}

func (r *Run) executeOnCopy(index int, m message) *outcome {
	base := len(r.context.effects)
	scratch := nodeState{node: r.cloneNode(r.nodes[index].node)}
	result := r.executeHandler(index, &scratch, m)
	stepCount := &r.cache.stepCounts[min(index, MaxMembers)]
	*stepCount++
	if *stepCount < vetFirst || *stepCount%vetInterval == 0 {
		vetNode(r.getNodeName(index), scratch.node)
	}
	result.effects = slices.DeleteFunc(result.effects, func(e Effect) bool { return e.Kind == EffectNote })
	result.effects = append([]Effect(nil), result.effects...)
	r.context.effects = r.context.effects[:base]
	for i := range result.effects {
		if e := &result.effects[i]; e.Kind == EffectSend || e.Kind == EffectSpawn {
			e.hash = hashMessage(r.getNodeName(index), e.Value)
		}
	}
	if result.observed.value != nil {
		result.observed.hash = deepcopy.Hash(result.observed.value)
	}
	result.next = r.nodes[index]
	if !result.declined {
		result.next = r.internNode(index, scratch)
	}
	return &result
}

func (r *Run) internNode(index int, n nodeState) *nodeState {
	n.hash = deepcopy.Mix(deepcopy.MixString(r.copier.Hash(n.node), r.getNodeName(index)), uint64(index))
	if n.down {
		n.hash = ^n.hash
	}
	if cached := r.cache.nodes.get(n.hash); cached != nil {
		return cached
	}
	interned := n
	r.cache.stateCounts[min(index, MaxMembers)]++
	return r.cache.nodes.put(n.hash, &interned)
}

func (o *outcome) computeDigest() uint64 {
	return deepcopy.Mix(deepcopy.Mix(o.next.hash, o.observed.hash), deepcopy.Hash(o.effects))
}

// findNodeWithMostStates returns the index, less than nodeCount, of the node with the most distinct states.
func (c *Cache) findNodeWithMostStates(nodeCount int) int {
	counts := c.stateCounts[:min(nodeCount, len(c.stateCounts))]
	return slices.Index(counts, slices.Max(counts))
}
