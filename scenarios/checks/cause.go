package checks

import (
	"cmp"
	"strings"
	"time"

	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios/observe"
)

const quitTimeout = 8 * time.Second

// checkCauses checks the explanation that clients render for a cut turn.
func (c checker) checkCauses(observation any) {
	switch o := observation.(type) {
	case observe.ScreenRendered:
		rows := o.Screen.Rows()
		for i := range rows {
			if cause := parseCause(&rows[i]); cause != "" {
				c.checkCauseRow(c.findDevice(o.Client), &rows[i], cause)
			}
		}
	case observe.QuiescentScreen:
		for i := range c.records {
			r, d := &c.records[i], c.findDevice(o.Client)
			if r.cutCause != "" && r.State == observe.Cut && !r.rewound && c.hasFullTranscript(d, o.Screen) {
				c.checkCutExplained(d, r, o.Screen.Rows())
			}
		}
	case observe.TurnStatus:
		t := c.findAgentTurn(c.findRecord(o.Key))
		if o.State == observe.Finished && t.id != "" && !o.Command && (!t.finished || t.interrupted) {
			c.Fail("INV-26", "the host reports turn %s as finished, but the agent did not finish it", t.id)
		}
	case observe.TimeElapsed:
		if c.runtime.exitCause != "" && c.runtime.shutdownDuration+time.Duration(o) > quitTimeout {
			c.Fail("LIVE-5", "the host's quit exceeded its timeout of %s", quitTimeout)
		}
	}
}

// parseCause returns the cause stated in the text of an explanation row, or "".
func parseCause(row *observe.Row) observe.Cause {
	switch {
	case row.Kind != screen.Explanation:
	case strings.Contains(row.Text, " was closed "):
		return observe.Quit
	case strings.Contains(row.Text, " restarted for an update "):
		return observe.Update
	case strings.Contains(row.Text, " stopped unexpectedly "):
		return observe.Crash
	}
	return ""
}

func (c checker) checkCauseRow(d *device, row *observe.Row, cause observe.Cause) {
	r := c.findRecord(row.Turn)
	switch {
	case row.Turn == "":
		c.Fail("INV-26", "%s renders the explanation %q outside the cut turn", d.name, row.Text)
	case r.stoppedByUser:
		c.Fail("INV-25", "%s reports the cause %q for turn %s, which the user had stopped", d.name, cause, row.Turn)
	case r.cutCause != cause:
		c.reportViolation("INV-25", []limit{
			{name: "LIMIT-12", applies: r.cutCause == observe.StillRunning},
			{name: "LIMIT-15", applies: r.faultEffects&observe.RecordUndeletable != 0 && cause == observe.Crash},
		}, "%s reports the cause %q for a cut turn, but the actual cause is %q", d.name, cause, cmp.Or(r.cutCause, "agent exit"))
	case row.Folds || row.Red:
		c.Fail("INV-27", "on %s, the explanation row for the cause %q is collapsible or styled as an error", d.name, cause)
	case c.isSynchronized(d) && strings.Contains(row.Text, "You can continue") && c.hasFeature(observe.ContinueInterrupted):
		c.Fail("INV-27", "on %s, the explanation row for the cause %q changed to %q, although the host's capabilities did not change", d.name, cause, row.Text)
	}
}

func (c checker) checkCutExplained(d *device, r *turnRecord, rows []observe.Row) {
	explanationCount, hasCause := 0, false
	for i := range rows {
		if row := &rows[i]; row.Kind == screen.Explanation && row.Turn == r.Key {
			explanationCount++
			hasCause = parseCause(row) != ""
		}
	}
	recordLost := r.faultEffects&(observe.RecordUnwritten|observe.RecordDamaged) != 0
	switch {
	case explanationCount != 1:
		c.Fail("INV-26", "on %s, a turn cut with the cause %q has %d explanation rows, expected 1", d.name, r.cutCause, explanationCount)
	case !hasCause && !d.Phone && !d.Old && !recordLost && r.causeExpected && !c.runtime.UnnamedMachine:
		c.reportViolation("INV-26", allowLimit("LIMIT-17", r.faultEffects&observe.KilledDuringQuit != 0 && r.endedDuringShutdown),
			"%s does not report the cause %q for a cut turn", d.name, r.cutCause)
	}
}
