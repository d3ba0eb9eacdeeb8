package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/agentsim/agentsim/internal/bug"
)

func newBugsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "bugs",
		Short: "List the historical bugs that --bug can enable",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, b := range bug.All {
				fmt.Fprintf(table, "%s\t%s\n", b.Name, b.Description)
			}
			return table.Flush()
		},
	}
}
