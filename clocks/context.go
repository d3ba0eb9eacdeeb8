package clocks

import (
	"context"
	"time"
)

// A deadlineContext reports its deadline in the time of a wall clock.
type deadlineContext struct {
	context.Context //nolint:containedctx // It is a context.

	deadline       time.Time
	systemDeadline time.Time // the same instant, as time.Now reports it
}

// deadlineKey is the context key of the nearest *deadlineContext.
type deadlineKey struct{}

// newDeadlineContext returns a child of parent that expires after timeout, when the wall clock reads deadline.
// If parent expires first, the child reports that earlier instant, in the time of the same wall clock.
func newDeadlineContext(parent context.Context, deadline time.Time, timeout time.Duration) (context.Context, context.CancelFunc) {
	systemDeadline := time.Now().Add(timeout)
	// Package context compares the parent's deadline with system time, so a skewed one is masked.
	masked := &deadlineContext{Context: parent, deadline: systemDeadline, systemDeadline: systemDeadline}
	ctx, cancel := context.WithDeadline(masked, systemDeadline)
	if parentDeadline, ok := getSystemDeadline(parent); ok && parentDeadline.Before(systemDeadline) {
		deadline, systemDeadline = deadline.Add(parentDeadline.Sub(systemDeadline)), parentDeadline
	}
	return &deadlineContext{Context: ctx, deadline: deadline, systemDeadline: systemDeadline}, cancel
}

// getSystemDeadline returns the deadline of ctx in system time, whichever clock set it.
func getSystemDeadline(ctx context.Context) (time.Time, bool) {
	deadline, ok := ctx.Deadline()
	if nearest, found := ctx.Value(deadlineKey{}).(*deadlineContext); found && nearest.deadline.Equal(deadline) {
		return nearest.systemDeadline, ok
	}
	return deadline, ok
}

func (c *deadlineContext) Deadline() (time.Time, bool) { return c.deadline, true }

func (c *deadlineContext) Value(key any) any {
	if key == (deadlineKey{}) {
		return c
	}
	return c.Context.Value(key)
}
