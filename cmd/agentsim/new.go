package main

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/agentsim/agentsim/internal/output"
)

//go:embed starter.scenario
var starterScenario []byte

func newNewCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "new [FILE]",
		Short: "Write a commented starter scenario",
		Long:  "Writes a commented starter scenario to FILE, which must not exist. With no FILE, it prints the scenario.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				_, err := cmd.OutOrStdout().Write(starterScenario)
				return err
			}
			path := args[0]
			if filepath.Ext(path) == "" {
				path += ".scenario"
			}
			file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
			if err != nil {
				return err
			}
			_, err = file.Write(starterScenario)
			if err = errors.Join(err, file.Close()); err != nil {
				return errors.Join(err, os.Remove(path))
			}
			cmd.PrintErrln("wrote", output.Escape(path))
			return nil
		},
	}
}
