package main

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentsim/agentsim/internal/fake"
	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/recording"
	"github.com/agentsim/agentsim/scenarios"
)

// ctlOptions holds the flags of every ctl verb, and the values derived from them.
type ctlOptions struct {
	agent   string
	process int
	timeout time.Duration

	dir      ctl.Dir
	programs []fake.Program
}

func newCtlCommand() *cobra.Command {
	c := &ctlOptions{}
	command := &cobra.Command{
		Use:   "ctl VERB",
		Short: "Control running fakes: arm faults, hold and release, wait, read the record",
		Long: "Control the fakes that share $AGENTSIM_DIR.\n\n" +
			"A TRIGGER is any of before=POINT or after=POINT, text=TEXT, nth=N, turn=N, launch=N, times=N|always.\n" +
			"A POINT is a prefix of an entry name in the record: turn/started, in:user, event:turn-ended.",
		Example: `  agentsim ctl hold before=turn/completed turn=2
  agentsim ctl wait held
  agentsim ctl release frames
  agentsim ctl fault exit-mid-turn launch=1 --keep --agent codex`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return errors.New("ctl needs a verb; see agentsim ctl --help") },
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			c.programs = scenarios.ListAgents()
			if c.agent != "" {
				c.programs = []fake.Program{getFakeProgram(c.agent)}
			}
			if cmd.Name() != "faults" {
				c.dir, err = ctl.FindDir()
			}
			return err
		},
	}
	flags := command.PersistentFlags()
	addAgentFlag(command, &c.agent, "select only this agent's fakes")
	flags.IntVar(&c.process, "process", 0, "select only the fake with this process number, as shown by list")
	flags.DurationVar(&c.timeout, "timeout", 30*time.Second, "timeout for a response or a point")
	for _, usage := range ctl.Verbs {
		command.AddCommand(c.newVerbCommand(usage))
	}
	command.AddCommand(
		&cobra.Command{Use: "wait POINT [text=TEXT] [nth=N] [turn=N]", Short: "Wait for a past or future entry in the record, and print it as JSON", Args: cobra.MinimumNArgs(1), RunE: c.waitForPoint},
		&cobra.Command{Use: "record", Short: "Print every recorded frame and event as a JSON array", Args: cobra.NoArgs, RunE: c.printRecord},
		&cobra.Command{Use: "follow", Short: "Print the record as JSON lines, including new entries", Args: cobra.NoArgs, RunE: c.followRecord},
		&cobra.Command{Use: "faults", Short: "List the faults", Args: cobra.NoArgs, RunE: c.listFaults},
		&cobra.Command{Use: "reset", Short: "Delete the record, the launch count and the saved threads", Args: cobra.NoArgs, RunE: c.resetDirectory},
	)
	for _, verb := range command.Commands() {
		verb.RunE = makeInterruptible(verb.RunE)
	}
	return command
}

// makeInterruptible wraps run so that an error after cancellation becomes statusInconclusive, with no message.
func makeInterruptible(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if err != nil && cmd.Context().Err() != nil {
			return statusInconclusive
		}
		return err
	}
}

func (c *ctlOptions) newVerbCommand(usage ctl.Usage) *cobra.Command {
	shouldPersist, asJSON := usage.Verb == ctl.Version, false
	synopsis := strings.TrimSpace(string(usage.Verb) + " " + usage.Operands)
	if usage.AcceptsTrigger {
		synopsis += " [TRIGGER]"
	}
	command := &cobra.Command{Use: synopsis, Short: usage.Help, RunE: func(cmd *cobra.Command, args []string) error {
		command, err := ctl.ParseCommand(append([]string{string(usage.Verb)}, args...))
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeoutCause(cmd.Context(), c.timeout, fmt.Errorf("no response within %v", c.timeout))
		defer cancel()
		statuses, err := fake.Broadcast{Command: command, Programs: c.programs, Process: c.process, Persist: shouldPersist}.Send(ctx, c.dir)
		if asJSON {
			return errors.Join(err, writeCtlJSON(cmd.OutOrStdout(), "", statuses, "\n"))
		}
		for _, status := range statuses {
			var writeErr error
			if usage.Verb == ctl.List {
				_, writeErr = fmt.Fprintln(cmd.OutOrStdout(), status)
			} else if status.Stepped != "" {
				_, writeErr = fmt.Fprintf(cmd.OutOrStdout(), "%q\n", status.Stepped)
			}
			err = cmp.Or(err, writeErr)
		}
		return err
	}}
	command.Flags().BoolVar(&asJSON, "json", false, "print each fake's status as JSON")
	if usage.Verb == ctl.Rule || usage.AcceptsTrigger {
		command.Flags().BoolVar(&shouldPersist, "keep", false, "also append the command to the configuration file, for later launches")
	}
	return command
}

func writeCtlJSON(w io.Writer, prefix string, value any, suffix string) error {
	encoded, err := json.Marshal(value, recording.WireOptions)
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s%s", prefix, encoded, suffix)
	}
	return err
}

func (c *ctlOptions) isSelected(entry ctl.Entry) bool {
	return (c.process == 0 || c.process == entry.Process) && (c.agent == "" || c.programs[0].Name == entry.Agent)
}

func (c *ctlOptions) waitForPoint(cmd *cobra.Command, args []string) error {
	point, err := ctl.ParsePoint(args)
	if err != nil {
		return err
	}
	point.Process = c.process
	if c.agent != "" {
		point.Agent = c.programs[0].Name
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), c.timeout)
	defer cancel()
	entry, err := point.FindEntry(c.dir.Observe(ctx))
	if errors.Is(err, context.DeadlineExceeded) {
		fmt.Fprintf(cmd.ErrOrStderr(), "no %s in %v\n", strings.Join(args, " "), c.timeout)
		// An unknown point is only a hint here, because an injected line can have any name.
		if err := c.validateWaitPoint(point.Name); err != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), err)
		}
		return statusFailed
	}
	if err != nil {
		return err
	}
	return writeCtlJSON(cmd.OutOrStdout(), "", entry, "\n")
}

// validateWaitPoint returns an error if pattern is invalid for every selected agent.
func (c *ctlOptions) validateWaitPoint(pattern string) error {
	var errs []error
	for _, program := range c.programs {
		err := program.ValidateWaitPoint(pattern)
		if err == nil {
			return nil
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (c *ctlOptions) printRecord(cmd *cobra.Command, _ []string) error {
	var writeErr error
	separator, terminator := "[", "[]"
	err := c.dir.ReadRecord(func(entry ctl.Entry) bool {
		if c.isSelected(entry) {
			writeErr = writeCtlJSON(cmd.OutOrStdout(), separator, entry, "")
			separator, terminator = ",", "]"
		}
		return writeErr == nil
	})
	if err = cmp.Or(err, writeErr); err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), terminator)
	return err
}

func (c *ctlOptions) followRecord(cmd *cobra.Command, _ []string) error {
	for entry, err := range c.dir.Observe(cmd.Context()) {
		if cmd.Context().Err() != nil {
			return nil // Cancellation is the normal way to end follow.
		}
		if err == nil && c.isSelected(entry) {
			err = writeCtlJSON(cmd.OutOrStdout(), "", entry, "\n")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *ctlOptions) listFaults(cmd *cobra.Command, _ []string) error {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, program := range c.programs {
		for _, fault := range program.ListFaults() {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", fault.Name, program.Name, fault.Kind, fault.Help)
		}
	}
	return table.Flush()
}

func (c *ctlOptions) resetDirectory(*cobra.Command, []string) error {
	var err error
	for _, program := range c.programs {
		err = cmp.Or(err, c.dir.Reset(program.Name))
	}
	return err
}
