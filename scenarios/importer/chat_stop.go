package importer

func (c *chat) addStop() *stopRequest {
	s := &stopRequest{line: c.line, inTurn: c.turn != nil}
	c.markInterleaved()
	if c.isBusy() {
		c.pendingStops = append(c.pendingStops, s)
	}
	c.emitEvent(event{kind: eventStop, stop: s})
	return s
}

// isStopping reports whether a Stop has no outcome yet.
func (c *chat) isStopping() bool { return len(c.pendingStops) > 0 }

// getLastStop returns the most recent Stop that has no outcome yet, or nil.
func (c *chat) getLastStop() *stopRequest {
	if !c.isStopping() {
		return nil
	}
	return c.pendingStops[len(c.pendingStops)-1]
}

// markTurnContinued sets turnContinued on each pending Stop that has a response.
func (c *chat) markTurnContinued() {
	for _, s := range c.pendingStops {
		s.turnContinued = s.response != stopUnanswered
	}
}

// resolveStops assigns the outcome of the turn that just ended to each pending Stop.
func (c *chat) resolveStops(interrupted bool) {
	for _, s := range c.pendingStops {
		s.turnCompleted = !interrupted
	}
	if s := c.getLastStop(); s != nil && s.turnContinued && !interrupted {
		descriptions := map[stopResponse]string{stopAccepted: "acknowledged", stopRefused: "refused", stopFailed: "answered with an error"}
		c.findings.add(s.line, "this Stop was %s, and the turn ran to its end", descriptions[s.response])
	}
	c.pendingStops = nil
}
