package main

import (
	"github.com/spf13/cobra"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/scenarios/playback"
)

func newPlayCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "play FILE",
		Short: "Run a scenario on a fake against your real app",
		Long: "Executes the agent's steps of a scenario on the fakes that share $AGENTSIM_DIR, and prompts you for each action\n" +
			"in the app. The messages to send are printed to stdout, and all other output to stderr.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"scenario"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(cmd *cobra.Command, args []string) error {
			scenario, err := readUntilCancelled(cmd.Context(), func() (playback.Scenario, error) { return playback.Load(args[0]) })
			if err != nil {
				return err
			}
			dir, err := ctl.FindDir()
			if err != nil {
				return err
			}
			err = playback.Play(cmd.Context(), scenario, dir, cmd.OutOrStdout(), cmd.ErrOrStderr())
			if cmd.Context().Err() != nil {
				return statusInconclusive
			}
			return err
		},
	}
}
