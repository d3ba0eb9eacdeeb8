package main

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"
	"time"
)

// A stream is stdout or stderr. It records the first write error, so that the command cannot exit 0 after one,
// and it abandons a blocked write once the command is cancelled.
type stream struct {
	writer    io.Writer
	cancelled <-chan struct{}

	mu  sync.Mutex
	err error
}

func newStream(ctx context.Context, writer io.Writer) *stream {
	return &stream{writer: writer, cancelled: ctx.Done()}
}

// blockedWriteTimeout is how long a write may block after the command is cancelled.
const blockedWriteTimeout = time.Second

func (s *stream) Write(data []byte) (int, error) {
	const chunkSize = 32 << 10 // The timeout restarts for each chunk, so a slow reader loses nothing.
	s.mu.Lock()
	defer s.mu.Unlock()
	for chunk := range slices.Chunk(data, chunkSize) {
		if s.err == nil {
			chunk = bytes.Clone(chunk) // An abandoned write outlives this call.
			s.err = runUntilCancelled(s.cancelled, blockedWriteTimeout, func() error {
				_, err := s.writer.Write(chunk)
				return err
			})
		}
	}
	if s.err != nil {
		return 0, s.err
	}
	return len(data), nil
}

func (s *stream) getError() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// runUntilCancelled returns the result of operation, or [context.Canceled] if that is still blocked timeout after
// cancelled is closed.
func runUntilCancelled(cancelled <-chan struct{}, timeout time.Duration, operation func() error) error {
	done := make(chan error, 1)
	go func() { done <- operation() }()
	select {
	case err := <-done:
		return err
	case <-cancelled:
	}
	select {
	case err := <-done:
		return err
	case <-time.After(timeout):
		return context.Canceled
	}
}

// readUntilCancelled abandons read when ctx is cancelled, since its input may be a pipe that never ends.
func readUntilCancelled[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, zero T
	err := runUntilCancelled(ctx.Done(), blockedWriteTimeout, func() (err error) {
		value, err = read()
		return err
	})
	if err != nil {
		return zero, err
	}
	return value, nil
}
