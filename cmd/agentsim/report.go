package main

import (
	"bytes"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/scenarios/htmlreport"
)

// reportFlag is --report. Its methods do nothing if the flag is not given.
type reportFlag struct {
	outputFile
	watchers []*htmlreport.Watcher
}

func (f *reportFlag) register(cmd *cobra.Command) {
	f.outputFile.register(cmd, "report", "also write the result to `FILE.html`, as a self-contained page", "html", "htm")
}

// attachWatcher returns options with a Watch function that records the trace of one run of s.
func (f *reportFlag) attachWatcher(s *scenarios.Scenario, options scenarios.Options) scenarios.Options {
	if f.path == "" {
		return options
	}
	w := htmlreport.NewWatcher(s)
	f.watchers = append(f.watchers, w)
	options.Watch = w.Watch
	return options
}

func (f *reportFlag) writeRuns(ctx context.Context, results []scenarios.Result) error {
	report := scenarios.Summarize(results)
	page := htmlreport.Page{
		Title: "agentsim run", Verdict: report.Verdict, Summary: fmt.Sprintf("%d of %d scenarios failed", len(report.Violations), len(results)),
	}
	for i, w := range f.watchers {
		page.Cells = append(page.Cells, w.BuildCell(results[i]))
	}
	return f.writePage(ctx, page)
}

func (f *reportFlag) writeSweep(ctx context.Context, report *scenarios.Report) error {
	if f.path == "" {
		return nil
	}
	page, err := htmlreport.NewSweepPage(context.WithoutCancel(ctx), report)
	if err != nil {
		return err
	}
	return f.writePage(ctx, page)
}

func (f *reportFlag) writePage(ctx context.Context, page htmlreport.Page) error {
	if f.path == "" {
		return nil
	}
	var html bytes.Buffer
	if err := page.Write(&html); err != nil {
		return err
	}
	return f.write(ctx, html.Bytes())
}
