package external

import "time"

// Polling intervals.
const (
	minPollInterval = 200 * time.Microsecond
	maxPollInterval = 50 * time.Millisecond
	// maxBusyTime keeps a host that polls continuously from blocking every step.
	maxBusyTime = 5 * time.Second
)

func (r *liveRun) getShortWait() time.Duration { return shortWait + r.config.BaselineIdleTime }

// RunUntilIdle also gives a host that forwards messages on a timer the time to do so.
func (r *liveRun) RunUntilIdle() {
	if r.host != nil && !r.isDone() {
		r.waitUntilIdle()
		if !r.isDone() && !r.isCaughtUp() {
			r.pollUntil(r.isCaughtUp, r.getShortWait())
			r.waitUntilIdle()
		}
	}
}

func (r *liveRun) WaitForCondition(isMet func() bool) {
	r.startHost()
	r.refreshScreen()
	r.pollUntil(isMet, r.getShortWait())
}

func (r *liveRun) wait(duration time.Duration) {
	defer r.config.Yield()()
	for deadline := time.After(duration); !r.isDone(); r.processEvents() {
		select {
		case <-r.inbox.Ready():
		case <-r.ctx.Done():
		case <-deadline:
			r.processEvents()
			return
		}
	}
}

// waitUntil processes no event after its last call of isMet, so the caller checks the state that isMet saw.
func (r *liveRun) waitUntil(isMet func() bool, timeout time.Duration) {
	limit := timeout
	if r.config.MaxIdleTime > 0 {
		limit = min(timeout, r.config.MaxIdleTime+r.config.BaselineIdleTime)
	}
	r.waitUntilIdle()
	if !r.pollUntil(isMet, limit) && !r.isDone() && limit < timeout {
		r.result.IsProvisional = true
	}
}

// waitUntilIdle waits for the host and its agent to react to their input. If it returns too early, no violation is
// reported, but a fault may be cleared before it is injected.
func (r *liveRun) waitUntilIdle() {
	startTime := time.Now()
	for interval := minPollInterval; r.host != nil && !r.isDone() && time.Since(startTime) < maxBusyTime; interval = min(interval*3/2, maxPollInterval) {
		isIdle := r.isAgentIdle() && r.host.IsIdle()
		hasEvents := r.processEvents()
		if isIdle && !hasEvents {
			return
		}
		time.Sleep(interval)
	}
}

// pollUntil reports whether isMet became true. Only time in which the host is idle counts towards timeout, so a
// slow machine cannot use it up.
func (r *liveRun) pollUntil(isMet func() bool, timeout time.Duration) bool {
	var idleTime time.Duration
	deadline, hasYielded := time.Now().Add(4*timeout+time.Minute), false
	for interval := minPollInterval; ; interval = min(2*interval, maxPollInterval) {
		r.processEvents()
		switch {
		case r.isDone():
			return false
		case isMet():
			return true
		case idleTime >= timeout:
			return false
		case time.Now().After(deadline):
			r.result.Err = ErrNeverIdle
		case idleTime > maxPollInterval && !hasYielded:
			hasYielded = true
			defer r.config.Yield()()
		}
		select {
		case <-r.inbox.Ready():
		case <-r.ctx.Done():
		case <-time.After(interval):
			if r.host.IsIdle() {
				idleTime, r.result.IdleTime = idleTime+interval, r.result.IdleTime+interval
			}
		}
	}
}
