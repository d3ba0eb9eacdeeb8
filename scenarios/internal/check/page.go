package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/scenarios/htmlreport"
	"github.com/agentsim/agentsim/scenarios/internal/check/external"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/sim"
)

// BuildPage returns the report as a page: each finding with its trace, and a matrix of scenarios and points.
func (r *Report) BuildPage() htmlreport.Page {
	page := htmlreport.Page{Title: "agentsim check", Verdict: r.Verdict, Summary: r.formatSummary(), ColumnAxis: "point", NotChecked: r.NotChecked}
	findings := r.Findings()
	for _, f := range findings {
		pageCell := htmlreport.Cell{Name: f.Key, Verdict: sim.VerdictFailed, Detail: f.Message, Trace: r.buildTrace(f)}
		if slices.Contains(r.Accepted, f) {
			pageCell.Name += " (accepted)"
		} else if f.Suspected {
			pageCell.Verdict = sim.VerdictInconclusive
		}
		page.Cells = append(page.Cells, pageCell)
	}
	for _, result := range r.Results {
		row, point, _ := strings.Cut(result.Name, "@")
		pageCell := htmlreport.Cell{
			Name: result.Name, Row: row, Column: cmp.Or(point, "no race"), Verdict: result.Verdict, Detail: cmp.Or(result.Seen, r.Inconclusive[result.Name]),
		}
		if index := slices.Index(findings, result.finding); index >= 0 {
			pageCell.DuplicateOf = &index
		}
		page.Cells = append(page.Cells, pageCell)
	}
	return page
}

func (r *Report) buildTrace(f *Finding) *htmlreport.Trace {
	const user = external.UserName
	trace := &htmlreport.Trace{
		Name: f.Key, Lanes: []string{user, world.Host, r.Agent}, Source: f.source, Command: f.Command,
		Violation: &htmlreport.Violation{Invariant: f.Invariant, Message: f.Message},
	}
	for _, entry := range f.Trace {
		step := htmlreport.Step{At: entry.At, Lane: entry.From, Kind: htmlreport.Processing, Title: entry.Name}
		if entry.From == user {
			step.Kind = htmlreport.Input
		}
		trace.AddStep(step)
		if fault, isFault := strings.CutPrefix(entry.Name, "fault:"); isFault {
			trace.AddFault(fault)
		}
		if entry.To != "" {
			trace.ReceiveMessage(trace.SendMessage(entry.From, entry.To, entry.Name, entry.Detail))
		}
		category, name, _ := strings.Cut(entry.Name, ":")
		line := htmlreport.Line{Annotation: category, Text: strings.TrimSpace(name + " " + entry.Detail)}
		if entry.From == user || entry.To == user {
			trace.AppendLine(user, "Commands and reports", line)
		} else if entry.From == r.Agent && entry.To == "" {
			trace.AppendLine(r.Agent, "Event log", line)
		}
	}
	return trace
}
