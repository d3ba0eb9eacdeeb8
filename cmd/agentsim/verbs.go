package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentsim/agentsim/scenarios"
)

func newVerbsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verbs",
		Short: "List every statement and fault of the scenario language",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(cmd.OutOrStdout(), scenarios.FormatReference())
			return err
		},
	}
}
