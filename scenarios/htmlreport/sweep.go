package htmlreport

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/sim"
)

// NewSweepPage returns the page for report. It replays the scenario of each violation to build its trace.
func NewSweepPage(ctx context.Context, report *scenarios.Report) (Page, error) {
	page := Page{
		Title: "agentsim sweep", ColumnAxis: "fault", Verdict: report.Verdict,
		Summary: fmt.Sprintf("%d cells, %d exhausted, %d that count, %d states", report.Cells, report.Exhausted, report.Counted, report.States),
	}
	unassigned := slices.Clone(report.Violations) // violations that belong to no single cell
	for _, result := range report.Results {
		cell := Cell{Name: result.Name, Row: result.Axes["story"], Column: result.Axes["fault"], Verdict: result.Verdict, Detail: result.Reason}
		if result.Verdict == sim.VerdictPassed {
			cell.Detail = fmt.Sprintf("%d states", result.States)
		}
		if v := result.Violation; v != nil {
			unassigned = slices.DeleteFunc(unassigned, func(other *scenarios.Violation) bool { return other == v })
			var err error
			if cell.Trace, err = replayViolation(ctx, v); err != nil {
				return page, err
			}
			cell.Detail = summarizeViolation(v)
		}
		page.Cells = append(page.Cells, cell)
	}
	for _, v := range unassigned {
		page.Cells = append(page.Cells, Cell{Name: v.Cell, Verdict: sim.VerdictFailed, Detail: summarizeViolation(v)})
	}
	return page, nil
}

func replayViolation(ctx context.Context, v *scenarios.Violation) (*Trace, error) {
	s, err := scenarios.Parse(v.Cell, strings.NewReader(v.Text))
	if err != nil {
		return nil, err
	}
	w := NewWatcher(s)
	if _, err := scenarios.Run(ctx, s, scenarios.Options{Bug: v.Bug, Watch: w.Watch}); err != nil {
		return nil, err
	}
	return w.BuildCell(scenarios.Result{Name: v.Cell, Violation: v}).Trace, nil
}

func summarizeViolation(v *scenarios.Violation) string {
	firstLine, _, _ := strings.Cut(v.Message, "\n")
	return v.Invariant + ": " + firstLine
}
