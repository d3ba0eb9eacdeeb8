package clocks_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/benbjohnson/clock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/clocks"
)

// runWithEachClock runs test in a synctest bubble, which fails if a goroutine leaks, for each skew and policy.
func runWithEachClock(t *testing.T, test func(t *testing.T, c clock.Clock)) {
	t.Helper()
	for _, skew := range []time.Duration{0, time.Hour, -time.Hour} {
		for _, policy := range []clocks.Policy{"", clocks.Rising, clocks.Tied, clocks.Backward, clocks.Rounded} {
			t.Run(fmt.Sprint(skew, " ", policy), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { test(t, clocks.Wall{Policy: policy, Skew: skew}.Clock()) })
			})
		}
	}
}

func TestClockAppliesSkewToVirtualTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, startTime := clocks.Wall{Skew: time.Minute}.Clock(), time.Now()
		c.Sleep(5 * time.Hour)
		assert.Equal(t, 5*time.Hour+time.Minute, c.Now().Sub(startTime))
		assert.Equal(t, 5*time.Hour+time.Minute, c.Since(startTime))
		assert.Equal(t, -5*time.Hour-time.Minute, c.Until(startTime))
	})
}

func TestClockAppliesPolicy(t *testing.T) {
	for policy, expected := range map[clocks.Policy][2]int64{
		"": {2500, 2500}, clocks.Rising: {2501, 2502}, clocks.Tied: {2500, 2500}, clocks.Backward: {2499, 2498}, clocks.Rounded: {2000, 2000},
	} {
		synctest.Test(t, func(t *testing.T) {
			c, startTime := clocks.Wall{Policy: policy, Skew: time.Second}.Clock(), time.Now()
			c.Sleep(1500 * time.Millisecond)
			assert.Equal(t, expected, [2]int64{c.Now().Sub(startTime).Milliseconds(), c.Now().Sub(startTime).Milliseconds()}, policy)
		})
	}
}

func TestContextExpiresAtClockDeadline(t *testing.T) {
	runWithEachClock(t, func(t *testing.T, c clock.Clock) {
		t.Helper()
		startTime, now := time.Now(), c.Now()
		deadlineCtx, cancel := c.WithDeadline(t.Context(), now.Add(time.Second))
		defer cancel()
		timeoutCtx, cancel := c.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		for i, ctx := range []context.Context{deadlineCtx, timeoutCtx} {
			expected := time.Duration(i+1) * time.Second
			deadline, ok := ctx.Deadline()
			require.True(t, ok)
			assert.Equal(t, expected, deadline.Sub(now))
			<-ctx.Done()
			assert.Equal(t, expected, time.Since(startTime))
			assert.Zero(t, c.Until(deadline))
			require.ErrorIs(t, ctx.Err(), context.DeadlineExceeded)
		}
	})
}

func TestNestedContextUsesEarliestDeadline(t *testing.T) {
	runWithEachClock(t, func(t *testing.T, c clock.Clock) {
		t.Helper()
		for _, parentClock := range []clock.Clock{c, clock.New()} {
			for _, timeout := range []time.Duration{time.Second, 3 * time.Second} {
				startTime, expected := time.Now(), min(timeout, 2*time.Second)
				parent, cancelParent := parentClock.WithTimeout(t.Context(), 2*time.Second)
				child, cancelChild := c.WithTimeout(parent, timeout)
				deadline, _ := child.Deadline()
				assert.Equal(t, expected, c.Until(deadline))
				<-child.Done()
				assert.Equal(t, expected, time.Since(startTime))
				cancelChild()
				cancelParent()
			}
		}
	})
}

func TestContextPropagatesCancellation(t *testing.T) {
	runWithEachClock(t, func(t *testing.T, c clock.Clock) {
		t.Helper()
		parent, cancelParent := context.WithCancel(t.Context())
		child, cancelChild := c.WithTimeout(parent, time.Second)
		defer cancelChild()
		cancelParent()
		assert.ErrorIs(t, child.Err(), context.Canceled)
	})
}

func TestChannelsSendClockTime(t *testing.T) {
	runWithEachClock(t, func(t *testing.T, c clock.Clock) {
		t.Helper()
		now := c.Now()
		channels := []<-chan time.Time{c.After(time.Second), c.Timer(time.Second).C, c.Tick(time.Second), c.Ticker(time.Second).C}
		c.Sleep(5 * time.Second)
		for i, channel := range channels {
			assert.Equal(t, time.Second, (<-channel).Sub(now), "channel %d", i)
		}
		assert.Nil(t, c.Tick(0))
		assert.Panics(t, func() { c.Ticker(0) })
	})
}

func assertNoValue(t *testing.T, channel <-chan time.Time) {
	t.Helper()
	select {
	case value := <-channel:
		t.Errorf("received %v after Stop", value)
	case <-time.After(time.Minute):
	}
}

func TestTimerStopAndReset(t *testing.T) {
	runWithEachClock(t, func(t *testing.T, c clock.Clock) {
		t.Helper()
		now, timer := c.Now(), c.Timer(time.Second)
		assert.True(t, timer.Reset(2*time.Second))
		assert.Equal(t, 2*time.Second, (<-timer.C).Sub(now))
		assert.False(t, timer.Reset(time.Second))
		assert.Equal(t, 3*time.Second, (<-timer.C).Sub(now))
		timer.Reset(time.Second)
		assert.True(t, timer.Stop())
		assertNoValue(t, timer.C)
	})
}

func TestTickerStopAndReset(t *testing.T) {
	runWithEachClock(t, func(t *testing.T, c clock.Clock) {
		t.Helper()
		now, ticker := c.Now(), c.Ticker(5*time.Second)
		assertTicks := func(expected ...time.Duration) {
			for _, seconds := range expected {
				assert.Equal(t, seconds*time.Second, (<-ticker.C).Sub(now))
			}
		}
		assertTicks(5, 10)
		ticker.Reset(time.Second)
		assertTicks(11, 12)
		ticker.Stop()
		assertNoValue(t, ticker.C)
		ticker.Reset(2 * time.Second)
		assertTicks(74, 76)
	})
}
