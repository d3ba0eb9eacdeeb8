package main

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/internal/output"
	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/sim"
)

// resultFlags are the flags that run and sweep share.
type resultFlags struct {
	options scenarios.Options
	json    bool
	report  reportFlag
}

func (f *resultFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.options.Bug, "bug", "", "enable the historical bug `NAME`")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the result as one JSON object")
	f.report.register(cmd)
	var bugs []string
	for _, b := range bug.All {
		bugs = append(bugs, cobra.CompletionWithDesc(string(b.Name), b.Description))
	}
	_ = cmd.RegisterFlagCompletionFunc("bug", cobra.FixedCompletions(bugs, cobra.ShellCompDirectiveNoFileComp))
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"scenario"}, cobra.ShellCompDirectiveFilterFileExt)
}

// printReport prints the result of a run or a sweep, and returns the exit status for its verdict.
func (f *resultFlags) printReport(cmd *cobra.Command, report *scenarios.Report, text string, runs ...scenarios.Result) error {
	return printResult(cmd, report.Verdict, text, f.json, struct {
		*scenarios.Report
		Runs []scenarios.Result `json:"runs,omitempty"`
	}{Report: report, Runs: runs})
}

// printResult prints text, or value if asJSON is true, and returns the exit status for verdict.
func printResult(cmd *cobra.Command, verdict sim.Verdict, text string, asJSON bool, value any) error {
	text = output.Escape(text)
	if asJSON {
		data, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return err
		}
		text = string(data) + "\n"
	}
	if _, err := fmt.Fprint(cmd.OutOrStdout(), text); err != nil {
		return err
	}
	switch verdict {
	case sim.VerdictFailed:
		return statusFailed
	case sim.VerdictInconclusive:
		return statusInconclusive
	case sim.VerdictPassed:
	}
	return nil
}

// newProgressBar returns a progress bar that is visible only if stderr is a terminal.
func newProgressBar(cmd *cobra.Command, total int, description string) *progressbar.ProgressBar {
	barWriter := io.Discard
	if term.IsTerminal(int(os.Stderr.Fd())) {
		barWriter = cmd.ErrOrStderr()
	}
	return progressbar.NewOptions(total, progressbar.OptionSetWriter(barWriter), progressbar.OptionShowCount(),
		progressbar.OptionSetDescription(description), progressbar.OptionSetPredictTime(false), progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetVisibility(barWriter != io.Discard))
}

func loadScenarios(ctx context.Context, paths []string) ([]*scenarios.Scenario, error) {
	return readUntilCancelled(ctx, func() ([]*scenarios.Scenario, error) { return scenarios.LoadAll(paths...) })
}
