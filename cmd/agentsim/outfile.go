package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentsim/agentsim/internal/output"
)

// An outputFile is the value of a flag that names a file to write. It refuses to replace a file with another
// extension, such as the first match of "--report *.scenario".
type outputFile struct {
	flagName   string
	extensions []string
	path       string // empty if the flag is not given
}

func (f *outputFile) register(cmd *cobra.Command, flagName, usage string, extensions ...string) {
	f.flagName, f.extensions = flagName, extensions
	cmd.Flags().Var(f, flagName, usage)
	_ = cmd.MarkFlagFilename(flagName, extensions...)
}

func (f *outputFile) String() string { return f.path }
func (f *outputFile) Type() string   { return "file" }

func (f *outputFile) Set(path string) error {
	info, err := os.Stat(path)
	hasContents := err == nil && info.Size() > 0 && !output.IsStream(path)
	if hasContents && !slices.Contains(f.extensions, strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))) {
		return fmt.Errorf("writing would replace a file whose name does not end in .%s", f.extensions[0])
	}
	f.path = path
	return nil
}

// write writes data to the file, if the flag is given. A pipe with no reader does not block cancellation.
func (f *outputFile) write(ctx context.Context, data []byte) error {
	if f.path == "" {
		return nil
	}
	if !output.IsStream(f.path) {
		ctx = context.WithoutCancel(ctx)
	}
	if err := runUntilCancelled(ctx.Done(), blockedWriteTimeout, func() error { return output.WriteFile(f.path, data) }); err != nil {
		return fmt.Errorf("--%s %s: %w", f.flagName, f.path, err)
	}
	return nil
}
