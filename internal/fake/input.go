package fake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/agentsim/agentsim/internal/lines"
	"github.com/agentsim/agentsim/sim"
	"github.com/agentsim/agentsim/sim/live"
)

// input holds the frames that were read from stdin but not yet delivered to the node.
type input struct {
	queue    []*frame
	backlog  backlog
	isPaused bool
}

func (in *input) hasHeldFrame() bool { return in.isPaused && len(in.queue) > 0 }

func (in *input) dequeueFrame() *frame {
	f := in.queue[0]
	in.queue[0], in.queue = nil, in.queue[1:]
	in.backlog.removeLine(f.line)
	return f
}

// A backlog counts the bytes of input that were read but not yet delivered to the node.
type backlog struct {
	byteCount atomic.Int64
	decreased chan struct{}
}

const (
	// maxBacklog is the size at which reading pauses, which applies backpressure to a flooding host.
	// It far exceeds what a host writes before it reads a response.
	maxBacklog   = 16 << 20
	lineOverhead = 256 // the approximate memory overhead of a line, in bytes
)

func (b *backlog) addLine(line []byte) { b.byteCount.Add(int64(len(line) + lineOverhead)) }

func (b *backlog) removeLine(line []byte) {
	b.byteCount.Add(-int64(len(line) + lineOverhead))
	select {
	case b.decreased <- struct{}{}:
	default:
	}
}

func (b *backlog) waitForCapacity(ctx context.Context) error {
	for b.byteCount.Load() > maxBacklog {
		select {
		case <-b.decreased:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// readLines posts each line of stdin to runner.
func (b *backlog) readLines(ctx context.Context, stdin io.Reader, runner *live.Runner) {
	err := lines.Read(stdin, func(batch [][]byte) error {
		msgs := make([]any, len(batch))
		for i, text := range batch {
			msgs[i] = inputLine(text)
			b.addLine(text)
		}
		runner.Post(Host, msgs...)
		return b.waitForCapacity(ctx)
	})
	switch {
	case errors.Is(err, os.ErrClosed): // close-stdin closed it, so the node must not receive an end of input.
	case errors.Is(err, lines.ErrTooLong):
		runner.Post(Host, fmt.Errorf("stdin: %w", err))
	default:
		runner.Post(Host, sim.Down{})
	}
}
