package main

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/agentsim/agentsim/internal/conform"
)

func newConformCommand() *cobra.Command {
	var (
		suite                          conform.Suite
		agent, path, recordings, match string
	)
	command := &cobra.Command{
		Use:   "conform --agent A (--real PATH [CASE...] | --recordings DIR)",
		Short: "Compare a fake with an installed real agent, or with recordings of one",
		Long: "Runs cases on a real agent, replays the recorded input against the fake, and prints the differences.\n\n" +
			"The real agent runs with a mock model on loopback, an empty environment and a temporary home directory.\n" +
			"With no CASE files the built-in cases run; - reads a case from standard input. The real agent\n" +
			"executes the commands that a case approves.",
		Example: `  agentsim conform --agent codex --real codex
  printf 'open\nprompt hold: hi\nwait turn/started\ninterrupt\nhistory\n' | agentsim conform --agent codex --real codex --show -`,
		RunE: func(cmd *cobra.Command, files []string) (err error) {
			suite.Program = getFakeProgram(agent)
			if suite.Match, err = regexp.Compile(match); err != nil {
				return fmt.Errorf("--match: %w", err)
			}
			suite.Output = cmd.OutOrStdout()
			switch {
			case path != "":
				var cases []conform.Case
				if cases, err = conform.LoadCases(cmd.Context(), suite.Program.Name, files, cmd.InOrStdin()); err == nil {
					err = suite.RunCases(cmd.Context(), path, cases)
				}
			case len(files) > 0:
				return errors.New("CASE arguments require --real")
			default:
				err = suite.ReplayRecordings(cmd.Context(), recordings)
			}
			interrupted := err != nil && cmd.Context().Err() != nil
			if err != nil && !interrupted {
				return err
			}
			fmt.Fprintf(suite.Output, "%d same, %d different\n", suite.Same, suite.Different)
			switch {
			case suite.Different > 0:
				return statusFailed
			case interrupted:
				fmt.Fprintln(cmd.ErrOrStderr(), "interrupted before the last case")
				return statusInconclusive
			}
			return nil
		},
	}
	flags := command.Flags()
	addAgentFlag(command, &agent, "the agent to compare")
	flags.StringVar(&path, "real", "", "the real agent's `EXECUTABLE`")
	flags.StringVar(&recordings, "recordings", "", "replay the recording, or directory of recordings, at `PATH` instead of running a real agent")
	flags.StringVar(&suite.Version, "profile", "", "the fake's `VERSION`, for --recordings")
	flags.StringVar(&match, "match", "", "select only the cases or recordings whose names match `REGEXP`")
	flags.BoolVar(&suite.Strict, "strict", false, "also require every field that the real agent sends, with the same type")
	flags.BoolVar(&suite.ShowFrames, "show", false, "print the frames of both the real agent and the fake")
	flags.StringVar(&suite.SaveDirectory, "save", "", "save the real agent's recordings in `DIR`")
	_ = command.MarkPersistentFlagRequired("agent")
	command.MarkFlagsOneRequired("real", "recordings")
	command.MarkFlagsMutuallyExclusive("real", "recordings")
	command.MarkFlagsMutuallyExclusive("real", "profile")
	command.MarkFlagsMutuallyExclusive("save", "recordings")
	return command
}
