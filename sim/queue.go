package sim

import (
	"slices"

	"github.com/agentsim/agentsim/internal/deepcopy"
)

type message struct {
	from  string
	value any
	hash  uint64 // set only with a cache
}

// A queue holds the undelivered messages of a link. Without a cache, it is modified in place.
type queue struct {
	hash     uint64
	head     message // copy of messages[0], set only with a cache; avoids a CPU cache miss
	messages []message
	tail     *queue // the queue without its head; initialized lazily
}

// emptyQueue is shared by all runs with a cache, whose queues are immutable.
var emptyQueue = &queue{}

func (r *Run) newMessage(from string, value any) message {
	m := message{from: from, value: value}
	if r.cache != nil {
		m.hash = hashMessage(from, value)
	}
	return m
}

func hashMessage(from string, value any) uint64 {
	return deepcopy.MixString(deepcopy.Hash(value), from)
}

func (r *Run) pushMessage(link int, m message) {
	r.nonEmpty.add(link)
	if q := r.queues[link]; r.cache == nil {
		q.messages = append(q.messages, m)
	} else {
		r.queues[link] = r.cache.appendMessage(q, m)
	}
}

func (r *Run) popMessage(link int) message {
	q := r.queues[link]
	if len(q.messages) == 1 {
		r.nonEmpty.remove(link)
	}
	if r.cache == nil {
		head := q.messages[0]
		q.messages = slices.Delete(q.messages, 0, 1)
		return head
	}
	if q.tail == nil {
		tail := emptyQueue
		for _, m := range q.messages[1:] {
			tail = r.cache.appendMessage(tail, m)
		}
		q.tail = tail
	}
	r.queues[link] = q.tail
	return q.head
}

func (r *Run) clearQueues(links bitset) {
	r.nonEmpty &^= links
	for link := range links.all() {
		if r.cache == nil {
			r.queues[link].messages = nil
		} else {
			r.queues[link] = emptyQueue
		}
	}
}

func (c *Cache) appendMessage(q *queue, m message) *queue {
	hash := deepcopy.Mix(q.hash, m.hash)
	if cached := c.queues.get(hash); cached != nil {
		return cached
	}
	messages := append(slices.Clip(q.messages), m)
	return c.queues.put(hash, &queue{hash: hash, head: messages[0], messages: messages})
}
