package main

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentsim/agentsim/internal/spelling"
	"github.com/agentsim/agentsim/scenarios/corpus"
)

func newCorpusCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "corpus [NAME]",
		Short:   "List the built-in scenarios, or print one",
		Example: "  agentsim corpus live/frozen-outbox > frozen.scenario",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return listCorpusNames(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			names := listCorpusNames()
			if len(args) == 0 {
				_, err := fmt.Fprintln(cmd.OutOrStdout(), strings.Join(names, "\n"))
				return err
			}
			requested := strings.TrimSuffix(args[0], ".scenario")
			index := slices.IndexFunc(names, func(name string) bool { return name == requested || path.Base(name) == requested })
			if index < 0 {
				closest, _ := spelling.FindCorrection(requested, names)
				return fmt.Errorf(`unknown built-in scenario %q; the closest is %q, and "agentsim corpus" lists all names`, requested, closest)
			}
			text, err := corpus.Files.ReadFile(names[index] + ".scenario")
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		},
	}
}

func listCorpusNames() []string {
	names, _ := fs.Glob(corpus.Files, "*/*.scenario")
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".scenario")
	}
	return names
}
