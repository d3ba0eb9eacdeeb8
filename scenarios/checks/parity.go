package checks

import (
	"slices"

	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios/observe"
)

// checkParity checks that a chat renders identically regardless of how the client loaded it.
func (c checker) checkParity(observation any) {
	switch o := observation.(type) {
	case observe.ScreenRendered:
		c.checkMatchesReference(c.findDevice(o.Client), o.Screen)
	case observe.QuiescentScreen:
		d := c.findDevice(o.Client)
		if !o.Screen.Hidden && !c.isSynchronized(d) {
			c.Fail("LIVE-4", "%s is not synchronized with the host at quiescence", d.name)
		}
		c.checkMatchesReference(d, o.Screen)
		c.checkRail(d, o.Screen)
	case observe.AlternateClockScreen:
		if c.referenceScreen == nil {
			c.Fail("INV-32", "no reference screen exists to compare with the screen under the %s clock", o.Clock)
		} else if !slices.EqualFunc(c.referenceScreen.Rows(), o.Screen.Rows(), func(a, b observe.Row) bool { return a.Key == b.Key }) {
			c.reportViolation("INV-18", allowLimit("LIMIT-6", !c.hasFeature(observe.Fields)), "the row order changes under a %s clock", o.Clock)
		}
	case observe.OldClientScreens:
		if !slices.Equal(o.With.Lines(false), o.Without.Lines(false)) {
			c.Fail("INV-31", "fields that an old client does not support change its screen")
		}
	case observe.RequestSent:
		if o.RequiredFeatures&^c.runtime.Features != 0 {
			c.Fail("INV-31", "%s sent request %s, which requires a capability that the host lacks", o.Client, o.Op)
		}
	}
}

func (c checker) checkMatchesReference(d *device, s *observe.Screen) {
	if c.referenceScreen == nil || d.Old || !c.isSynchronized(d) {
		return
	}
	live, reference := s.Rows(), c.referenceScreen.Rows()
	if s.Transcript.HasOlder && (!c.referenceScreen.Transcript.HasOlder || len(live) < len(reference)) {
		live, reference = c.trimToFirstExchange(live, reference)
	} else if c.referenceScreen.Transcript.HasOlder {
		reference, live = c.trimToFirstExchange(reference, live)
	}
	for {
		// Clients intentionally differ in how they render messages that were not sent (PLACE-9).
		live, reference = skipNotSent(live), skipNotSent(reference)
		if len(live) == 0 || len(reference) == 0 || !isSameRow(&live[0], &reference[0]) {
			break
		}
		live, reference = live[1:], reference[1:]
	}
	// Without sequence numbers, sends with equal timestamps are in arrival order, which depends on when the client connected.
	swapped := !c.hasFeature(observe.Fields) && c.runtime.NonMonotonicClock && containsMatch(c.messages, (*message).isStoppedSend) &&
		slices.Equal(collectStoredKeys(live), collectStoredKeys(reference))
	switch limits := allowLimit("LIMIT-6", swapped); {
	case len(reference) > 0:
		c.reportViolation("INV-19", limits, "a newly opened chat renders %q where %s does not", reference[0].String(), d.name)
	case len(live) > 0:
		c.reportViolation("INV-19", limits, "%s renders %q where a newly opened chat does not", d.name, live[0].String())
	case s.Working != c.referenceScreen.Working || s.Stopping != c.referenceScreen.Stopping:
		c.Fail("INV-19", "%s has Working=%t and Stopping=%t, but a newly opened chat has Working=%t and Stopping=%t",
			d.name, s.Working, s.Stopping, c.referenceScreen.Working, c.referenceScreen.Stopping)
	}
}

// trimToFirstExchange trims both row lists to start at the first complete exchange of partial.
func (c checker) trimToFirstExchange(partial, complete []observe.Row) (_, _ []observe.Row) {
	index := slices.IndexFunc(partial, func(row observe.Row) bool { return row.Heads && c.findMessage(row.Key).State == observe.Accepted })
	if index < 0 {
		return nil, nil
	}
	return partial[index:], complete[max(slices.IndexFunc(complete, func(row observe.Row) bool { return row.Key == partial[index].Key }), 0):]
}

// collectStoredKeys returns the sorted keys of the rows whose presence does not depend on row order.
func collectStoredKeys(rows []observe.Row) (keys []string) {
	for _, row := range rows {
		if row.Kind != screen.StopRow && !row.NotSent {
			keys = append(keys, row.Key)
		}
	}
	slices.Sort(keys)
	return keys
}

func skipNotSent(rows []observe.Row) []observe.Row {
	for len(rows) > 0 && rows[0].NotSent {
		rows = rows[1:]
	}
	return rows
}

// isSameRow compares a and b, ignoring text that depends on the client, its locale or the time.
func isSameRow(a, b *observe.Row) bool {
	hasVariableText := a.Kind == screen.StopRow || a.Kind == screen.Explanation || a.Kind == screen.Header && a.Active
	return a.Key == b.Key && a.Kind == b.Kind && a.Turn == b.Turn && a.Heads == b.Heads &&
		a.Pending == b.Pending && a.Active == b.Active && (hasVariableText || a.Text == b.Text)
}

func (c checker) checkRail(d *device, s *observe.Screen) {
	if !c.hasFullTranscript(d, s) || c.referenceScreen == nil || s.Hidden { // The outline is requested only after every chat is visible.
		return
	}
	rail := s.Transcript.Rail
	if !slices.Equal(slices.Sorted(slices.Values(rail)), slices.Sorted(slices.Values(c.outline))) {
		c.Fail("INV-21", "the rail on %s lists the messages %q, but the host's outline lists %q", d.name, rail, c.outline)
	}
	if slices.ContainsFunc(rail, func(id string) bool { return c.findMessage(id).State == observe.Withdrawn }) {
		c.Fail("INV-21", "the rail on %s lists a withdrawn message", d.name)
	}
}
