package replay

import (
	"context"
	"errors"
	"fmt"
	"runtime/pprof"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// A Bubble runs the instances of a host for one scenario, each in a [synctest] bubble.
type Bubble struct {
	T *testing.T
	// Scenario labels the host's goroutines, so that the traceback of a panic in one of them names it.
	Scenario string
}

// ErrStuck reports a host that never lets its bubble become idle.
var ErrStuck = errors.New("a goroutine of the host spins, or blocks on a mutex or on real I/O")

// stuckTimeout is the real time after which a bubble counts as stuck.
const stuckTimeout = 30 * time.Second

// Run calls body in a new bubble, and reports whether a goroutine was still blocked when body returned. After
// [ErrStuck], body is still running.
func (b Bubble) Run(body func(context.Context)) (hasLeak bool, err error) {
	var leaked bool
	done := make(chan struct{})
	go func() {
		defer close(done)
		leaked = b.run(body)
	}()
	if err := b.waitFor(done); err != nil {
		return false, err
	}
	return leaked, nil
}

func (b Bubble) run(body func(context.Context)) (hasLeak bool) {
	defer func() { // synctest reports a leak only by a panic.
		cause := recover()
		hasLeak = cause != nil
		if hasLeak && !strings.HasPrefix(fmt.Sprint(cause), "deadlock: main bubble goroutine has exited") {
			panic(cause)
		}
	}()
	pprof.Do(context.Background(), pprof.Labels("scenario", b.Scenario), func(context.Context) {
		synctest.Test(b.T, func(t *testing.T) { body(t.Context()) })
	})
	return false
}

func (b Bubble) waitFor(done <-chan struct{}) error {
	timer := time.NewTimer(stuckTimeout)
	defer timer.Stop()
	select {
	case <-done:
		return nil
	case <-timer.C:
		return fmt.Errorf("scenario %s did not become idle within %v: %w", b.Scenario, stuckTimeout, ErrStuck)
	}
}
