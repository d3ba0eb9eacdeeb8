package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentsim/agentsim/internal/output"
	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/sim"
)

type runFlags struct {
	resultFlags
	trace bool
}

func newRunCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run FILE...",
		Short: "Run scenario files once, and print the screens",
		Long:  "Runs each file, or each file in a directory, once. It checks every invariant and expectation, and prints the screens.",
		Args:  cobra.MinimumNArgs(1),
		RunE:  f.run,
	}
	f.register(cmd)
	cmd.Flags().BoolVar(&f.options.Update, "update", false, "rewrite expected screens; a file that violates an invariant is not modified")
	cmd.Flags().BoolVar(&f.trace, "trace", false, "print one line for each step, on stderr")
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command, paths []string) error {
	loaded, err := loadScenarios(cmd.Context(), paths)
	if err != nil {
		return err
	}
	if f.trace {
		f.options.Trace = cmd.ErrOrStderr()
	}
	var text strings.Builder
	var results []scenarios.Result
	for _, s := range loaded {
		result, err := scenarios.Run(cmd.Context(), s, f.report.attachWatcher(s, f.options))
		if err != nil {
			if !f.json { // Earlier files may have failed, or been rewritten.
				fmt.Fprint(cmd.OutOrStdout(), output.Escape(text.String()))
			}
			return err
		}
		for _, warning := range result.Notes {
			cmd.PrintErrln(output.Escape(warning))
		}
		results = append(results, result)
		fmt.Fprint(&text, result)
	}
	report := scenarios.Summarize(results)
	if report.Verdict != sim.VerdictPassed || len(loaded) > 1 {
		fmt.Fprintf(&text, "%s: %d of %d scenarios failed\n", report.Verdict, len(report.Violations), len(loaded))
	}
	return cmp.Or(f.report.writeRuns(cmd.Context(), results), f.printReport(cmd, report, text.String(), results...))
}
