package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/agentsim/agentsim/scenarios/modelhost"
)

func newHostCommand() *cobra.Command {
	var options modelhost.Options
	cmd := &cobra.Command{
		Use:   "host --agent AGENT",
		Short: "Serve the built-in host and clients on the driver protocol",
		Long: "Reads driver commands from stdin and writes reports to stdout. The agent's path is taken from $CODEX_PATH or\n" +
			"$CLAUDE_CODE_EXECUTABLE, and the chat is kept in " + modelhost.StateFile + " in the working directory.\n" +
			"With --bug, the other flags default to a configuration in which that bug exists.",
		Example: "  agentsim check --agent codex --driver -- agentsim host --agent codex --bug doubt-blocks-outbox",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Agent == "" {
				return errors.New("--agent is required")
			}
			return modelhost.Serve(cmd.Context(), options, cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
	addAgentFlag(cmd, &options.Agent, "the agent that the host drives")
	flags := cmd.Flags()
	flags.StringVar(&options.Bug, "bug", "", "enable the historical bug `NAME`")
	flags.StringVar(&options.Client, "client", "", "the `KIND` of the first client (default desktop-outbox)")
	flags.StringVar(&options.SecondClient, "second-client", "", "the `KIND` of the second client (default phone)")
	flags.StringVar(&options.Profile, "profile", "", "the host's `VERSION` (default current)")
	flags.StringVar(&options.Quit, "quit", "", "the `MODE` of a quit: quit (the default), or logoff, which does not wait for the agent")
	flags.StringVar(&options.Fault, "fault", "", "inject the host's fault of this `NAME` once")
	flags.DurationVar(&options.Latency, "latency", 0, "the delay of each request from a client to the host")
	return cmd
}
