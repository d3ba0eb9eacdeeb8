package clocks

import (
	"context"
	"reflect"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/benbjohnson/clock"
)

// Clock returns a clock for code that runs on goroutines. Its time is virtual inside a testing/synctest
// bubble, and real outside. It starts no goroutine that outlives a timer's expiry.
//
// Every time that the clock accepts, returns or sends, context deadlines included, is offset by w.Skew and
// adjusted by w.Policy. Each call of Now counts as one step of progress, as in [Wall.Stamp], except that the
// zero Policy makes no adjustment. Durations are not affected.
//
// Unless w is the zero Wall, timer and ticker channels have a buffer of one value that Stop and Reset do
// not drain, like those of [clock.Mock].
func (w Wall) Clock() clock.Clock {
	if w == (Wall{}) {
		return clock.New()
	}
	return &wallClock{Clock: clock.New(), wall: w}
}

// A wallClock overrides every method of the embedded system clock that accepts or produces a [time.Time].
type wallClock struct {
	clock.Clock
	wall     Wall
	progress atomic.Int64 // number of calls of Now
}

func (c *wallClock) readTime(progress int64) time.Time {
	now := time.Now().Add(c.wall.Skew)
	if c.wall.Policy != "" {
		now = now.Add(c.wall.Policy.computeDrift(progress))
	}
	if c.wall.Policy == Rounded {
		now = now.Truncate(time.Second)
	}
	return now
}

// peekTime reads the clock without counting a step of progress.
func (c *wallClock) peekTime() time.Time { return c.readTime(c.progress.Load()) }

func (c *wallClock) Now() time.Time                  { return c.readTime(c.progress.Add(1)) }
func (c *wallClock) Since(t time.Time) time.Duration { return c.peekTime().Sub(t) }
func (c *wallClock) Until(t time.Time) time.Duration { return t.Sub(c.peekTime()) }

func (c *wallClock) After(d time.Duration) <-chan time.Time { return c.Timer(d).C }

func (c *wallClock) Timer(d time.Duration) *clock.Timer {
	channel, sendTime := c.newTimeChannel()
	timer := c.AfterFunc(d, sendTime)
	timer.C = channel
	return timer
}

func (c *wallClock) Tick(d time.Duration) <-chan time.Time {
	if d <= 0 {
		return nil
	}
	return c.Ticker(d).C
}

// Ticker returns a ticker whose Stop and Reset control a periodic [time.AfterFunc] timer.
//
// A goroutine that forwarded the ticks of a [time.Ticker] could not detect Stop, and would deadlock a synctest
// bubble. Neither package exports an alternative, so Ticker relies on two implementation details: package
// time gives Ticker and Timer the same layout, and [clock.Ticker] delegates to its field "ticker".
func (c *wallClock) Ticker(d time.Duration) *clock.Ticker {
	if d <= 0 {
		panic("clocks: ticker interval must be > 0, got " + d.String())
	}
	channel, sendTime := c.newTimeChannel()
	periodic := (*time.Ticker)(unsafe.Pointer(time.AfterFunc(maxDuration, sendTime))) //nolint:gosec // See the doc comment.
	periodic.Reset(d)
	ticker := &clock.Ticker{C: channel}
	field := reflect.ValueOf(ticker).Elem().FieldByName("ticker")
	reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Set(reflect.ValueOf(periodic))
	return ticker
}

const maxDuration = time.Duration(1<<63 - 1)

// newTimeChannel returns a channel, and a function that sends the current time unless the buffer is full.
func (c *wallClock) newTimeChannel() (<-chan time.Time, func()) {
	channel := make(chan time.Time, 1)
	return channel, func() {
		select {
		case channel <- c.peekTime():
		default:
		}
	}
}

func (c *wallClock) WithDeadline(parent context.Context, deadline time.Time) (context.Context, context.CancelFunc) {
	return newDeadlineContext(parent, deadline, c.Until(deadline))
}

func (c *wallClock) WithTimeout(parent context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return newDeadlineContext(parent, c.peekTime().Add(timeout), timeout)
}
