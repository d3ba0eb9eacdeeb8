// Command agentsim explores the races between a chat host, its clients and a coding agent.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/agentsim/agentsim/internal/output"
)

// version is set by release builds.
var version string

// An exitStatus is an error that terminates the program with that status and no message.
type exitStatus int

const (
	statusFailed       exitStatus = 1
	statusError        exitStatus = 2
	statusInconclusive exitStatus = 3
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() { os.Exit(int(executeCommand())) }

func executeCommand() exitStatus {
	ctx, cancel := newSignalContext()
	defer cancel()
	go func() {
		waitUntilStdoutCloses()
		cancel()
	}()
	stdout, stderr := newStream(ctx, os.Stdout), newStream(ctx, os.Stderr)
	root := newRootCommand()
	root.SetOut(stdout)
	root.SetErr(stderr)
	addBuiltinCommands(root)
	err := root.ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return status
	}
	if err == nil {
		err = errors.Join(stdout.getError(), stderr.getError())
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, syscall.EPIPE), errors.Is(err, context.Canceled):
		return statusInconclusive
	}
	fmt.Fprintln(stderr, output.Escape(err.Error()))
	return statusError
}

// newSignalContext returns a context that SIGINT, SIGTERM and SIGHUP cancel.
func newSignalContext() (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // A write to a closed stdout then returns EPIPE.
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // nohup ignores it
		signals = append(signals, syscall.SIGHUP)
	}
	return signal.NotifyContext(context.Background(), signals...)
}

func newRootCommand() *cobra.Command {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	root := &cobra.Command{
		Use:   "agentsim",
		Short: "Find race bugs in apps that drive coding agents",
		Long: "Find race bugs in apps that drive coding agents.\n\n" +
			"Exit status: 0 passed, 1 a violation or failed expectation, 2 bad usage or input, 3 inconclusive.",
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	printUsage := root.UsageFunc()
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		cmd.Flags().VisitAll(hideBooleanArgument)
		return printUsage(cmd)
	})
	root.AddCommand(
		newSweepCommand(), newRunCommand(), newBugsCommand(), newNewCommand(), newCorpusCommand(), newVerbsCommand(),
		newCheckCommand(), newHostCommand(), newCtlCommand(), newConformCommand(), newRecordCommand(), newImportCommand(), newPlayCommand(),
	)
	return root
}

// hideBooleanArgument makes the help list a boolean flag as "--json", not "--json[=true|false]".
// pflag adds that suffix if the value has an IsBoolFlag method, which the wrapper omits.
func hideBooleanArgument(flag *pflag.Flag) {
	if flag.Value.Type() == "bool" {
		flag.Value = struct{ pflag.Value }{flag.Value}
	}
}

// addBuiltinCommands adds cobra's help and completion commands, which by default accept unknown arguments.
func addBuiltinCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, args []string) error {
		topic, rest, err := root.Find(args)
		if err != nil {
			return err
		}
		return cobra.NoArgs(topic, rest)
	}
	completion, _, _ := root.Find([]string{"completion"})
	completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
}
