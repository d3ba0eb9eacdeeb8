package main

import (
	"github.com/spf13/cobra"

	"github.com/agentsim/agentsim/cmd/agentsim/internal/recorder"
)

func newRecordCommand() *cobra.Command {
	var agent, outputPath string
	cmd := &cobra.Command{
		Use:   "record --out FILE -- CMD...",
		Short: "Run an agent's command and record its frames",
		Long: "Runs CMD, forwards bytes, signals and the exit status unchanged, and appends both directions to FILE.\n" +
			"Configure your app to run this command instead of the agent. FILE contains prompts, so its mode is 0600.",
		Example: "  agentsim record --agent codex --out chat.jsonl -- codex app-server",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, argv []string) error {
			code, err := recorder.Run(agent, outputPath, argv)
			if err == nil {
				recorder.Exit(code)
			}
			return err
		},
	}
	cmd.Flags().SetInterspersed(false)
	addAgentFlag(cmd, &agent, "the agent that CMD runs (default: import detects it from the frames)")
	cmd.Flags().StringVar(&outputPath, "out", "", "the recording to append to, a `FILE` such as chat.jsonl")
	_ = cmd.MarkFlagRequired("out")
	return cmd
}
