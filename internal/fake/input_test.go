package fake

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/sim/live"
)

// floodingReader returns short lines indefinitely.
type floodingReader struct{}

func (floodingReader) Read(b []byte) (int, error) { return copy(b, "{}\n"), nil }

func TestBacklogAppliesBackpressure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		b := &backlog{decreased: make(chan struct{}, 1)}
		go b.readLines(ctx, floodingReader{}, live.New(nil, live.Options{}))
		synctest.Wait()
		full := b.byteCount.Load()
		require.InDelta(t, maxBacklog, full, 2*lineOverhead)

		b.removeLine([]byte("{}"))
		synctest.Wait()
		require.Equal(t, full, b.byteCount.Load(), "expected one more input line to be read")
	})
}
