// Package clocks provides virtual time: a timer queue, wall clocks with configurable skew and anomalies, and
// a clock for code that runs on goroutines.
package clocks

import (
	"slices"
	"time"
)

// A Timer stores its remaining duration rather than a deadline, so that states which differ only in the
// current time are equal.
type Timer[K comparable] struct {
	Key       K
	Remaining time.Duration
}

// A Queue holds timers sorted by remaining duration, with ties in insertion order.
type Queue[K comparable] []Timer[K]

// Set starts or restarts the timer for key, to expire after delay.
func (q *Queue[K]) Set(key K, delay time.Duration) {
	q.Cancel(key)
	index := len(*q)
	for index > 0 && (*q)[index-1].Remaining > delay {
		index--
	}
	*q = slices.Insert(*q, index, Timer[K]{Key: key, Remaining: delay})
}

// Cancel removes the timer for key, if any.
func (q *Queue[K]) Cancel(key K) {
	*q = slices.DeleteFunc(*q, func(t Timer[K]) bool { return t.Key == key })
}

// Next returns the timers with the shortest remaining duration. They may fire in any order.
func (q Queue[K]) Next() []Timer[K] {
	n := 0
	for n < len(q) && q[n].Remaining == q[0].Remaining {
		n++
	}
	return q[:n]
}

// Advance subtracts d from every timer. An expired timer stays in q, with a remaining duration of 0.
func (q Queue[K]) Advance(d time.Duration) {
	for i := range q {
		q[i].Remaining = max(q[i].Remaining-d, 0)
	}
}
