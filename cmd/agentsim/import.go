package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentsim/agentsim/internal/output"
	"github.com/agentsim/agentsim/scenarios/importer"
)

func newImportCommand() *cobra.Command {
	var opts importer.Options
	var raceActionCount int
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Convert an agent's log or a recording into a scenario",
		Long: "Prints a scenario with the user actions, agent event order and faults of FILE, which is a Codex rollout file,\n" +
			"a Claude Code transcript, Claude Code's stream-json output, or a recording.\n" +
			"Anomalies, inferred actions, and events that the scenario cannot express are printed to stderr.",
		Example:           "  agentsim import chat.jsonl > chat.scenario\n  agentsim import --race 3 chat.jsonl > around.scenario",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"jsonl"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("race") {
				opts.Race = &raceActionCount
			}
			return runImport(cmd, args[0], opts)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&opts.KeepText, "keep-text", false, "keep message and command text instead of placeholders")
	flags.StringVar(&opts.Client, "client", "", "the scenario's client `KIND` (default desktop-outbox)")
	flags.IntVar(&opts.Chat, "chat", 0, "import the `N`th chat (default: the chat with the most recent message)")
	flags.IntVar(&raceActionCount, "race", 0, "put the last `N` actions in a race block, for sweep to reorder (default: those that an agent's log leaves unordered)")
	return cmd
}

func runImport(cmd *cobra.Command, path string, opts importer.Options) error {
	result, err := readUntilCancelled(cmd.Context(), func() (*importer.Result, error) { return importer.ImportFile(path, opts) })
	if err != nil {
		return err
	}
	path = output.Escape(path)
	for _, finding := range result.Findings {
		cmd.PrintErrf("%s:%d: %s\n", path, finding.Line, finding.Text)
	}
	for _, inference := range result.Inferences {
		cmd.PrintErrf("%s:%d: inferred: %s\n", path, inference.Line, inference.Text)
	}
	for _, omission := range result.Omissions {
		cmd.PrintErrf("%s:%d: not expressed: %s\n", path, omission.Line, omission.Text)
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), result.Scenario)
	return err
}
