// Package mailbox provides an unbounded queue between goroutines. Senders never block.
package mailbox

import "sync"

// A Box holds values for one receiver.
type Box[T any] struct {
	mu     sync.Mutex
	values []T
	ready  chan struct{}
}

// New returns an empty box.
func New[T any]() *Box[T] { return &Box[T]{ready: make(chan struct{}, 1)} }

// Put appends values atomically.
func (b *Box[T]) Put(values ...T) {
	b.mu.Lock()
	b.values = append(b.values, values...)
	b.mu.Unlock()
	select {
	case b.ready <- struct{}{}:
	default:
	}
}

// Ready receives after a Put. The box may have been emptied since.
func (b *Box[T]) Ready() <-chan struct{} { return b.ready }

// Drain removes and returns all values.
func (b *Box[T]) Drain() []T {
	b.mu.Lock()
	defer b.mu.Unlock()
	values := b.values
	b.values = nil
	return values
}
