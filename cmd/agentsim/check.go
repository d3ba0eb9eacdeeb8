package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/agentsim/agentsim/internal/output"
	"github.com/agentsim/agentsim/scenarios/hostcheck"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

type checkFlags struct {
	options             hostcheck.Options
	host                hostcheck.Program
	driver, json, trace bool
	traits, env         []string
	match               string
	junit               outputFile
	report              reportFlag
}

// defaultMaxTime keeps a check of a slow host from blocking a CI job.
const defaultMaxTime = 10 * time.Minute

func newCheckCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check --agent AGENT (--acp | --driver) [FILE...] -- COMMAND...",
		Short: "Check your own host for race bugs",
		Long: "Runs COMMAND against a fake agent, in a temporary home and working directory. It races Stop, steers, queued\n" +
			"messages, restarts and the agent's exit against a turn, and injects each fault. Each finding is shrunk, replayed and\n" +
			"saved as a scenario file. Scenario files before -- replace the built-in scenarios.",
		Example: "  agentsim check --agent codex --acp -- codex-acp\n" +
			"  agentsim check --agent claude --driver --match '^stop@' -- node driver.ts\n" +
			"  agentsim check --agent codex --acp agentsim-failures -- codex-acp",
		RunE: f.execute,
	}
	flags := cmd.Flags()
	addAgentFlag(cmd, &f.options.Agent, "the agent that the host drives")
	flags.BoolVar(&f.host.ACP, "acp", false, "the command speaks the Agent Client Protocol")
	flags.BoolVar(&f.driver, "driver", false, "the command speaks the driver protocol")
	flags.StringSliceVar(&f.traits, "policy", nil, "`TRAITS` that the host has, besides those it declares: "+strings.Trim(fmt.Sprint(driver.Traits), "[]"))
	flags.DurationVar(&f.host.Timeout, "timeout", 0, "the longest that the host waits for its agent (default: what it declares, or else 30s is allowed)")
	flags.StringSliceVar(&f.options.Faults, "fault", nil, `also inject the agent's defect of this `+"`NAME`"+`, or all with "defects"`)
	flags.StringArrayVar(&f.env, "env", nil, "give the host this variable, as `NAME[=VALUE]`")
	flags.StringVar(&f.match, "match", "", "only the cells whose name matches this `REGEXP`")
	flags.BoolVar(&f.options.Deep, "deep", false, "place every race at every frame")
	flags.IntVar(&f.host.Workers, "workers", 0, "cells to run at once (default: one for each core)")
	flags.DurationVar(&f.host.MaxTime, "max-time", defaultMaxTime, "end after this long, with the remaining cells inconclusive; 0, the default under --deep, is no limit")
	flags.StringVar(&f.options.Accept, "accept", "", "a `FILE` of findings that do not fail the check, one a line")
	flags.StringVar(&f.options.Out, "out", "agentsim-failures", "the `DIR` to save failing scenarios in")
	f.junit.register(cmd, "junit", "write a JUnit report to `FILE.xml`", "xml")
	flags.BoolVar(&f.json, "json", false, "print the result as one JSON object")
	flags.BoolVar(&f.trace, "trace", false, "print every command, report, frame and event of each cell to stderr")
	f.report.register(cmd)
	cmd.SetFlagErrorFunc(f.reportFlagError)
	return cmd
}

func (f *checkFlags) parseArgs(cmd *cobra.Command, args []string) (err error) {
	if f.options.Agent == "" {
		return errors.New("--agent is required")
	}
	if f.host.ACP == f.driver {
		return errors.New("exactly one of --acp and --driver is required")
	}
	dashIndex := cmd.ArgsLenAtDash()
	if dashIndex < 0 || dashIndex == len(args) {
		return errors.New("give the host's command after --, as in: agentsim check --agent codex --acp -- codex-acp")
	}
	f.options.Files, f.host.Command = args[:dashIndex], args[dashIndex:]
	if f.options.Deep && !cmd.Flags().Changed("max-time") {
		f.host.MaxTime = 0
	}
	for _, trait := range f.traits {
		f.host.Traits = append(f.host.Traits, driver.Trait(trait))
	}
	for _, setting := range f.env {
		if !strings.Contains(setting, "=") {
			value, isSet := os.LookupEnv(setting)
			if !isSet && dashIndex > 0 { // A replay without the value could pass by mistake.
				return fmt.Errorf("--env %s: the variable is not set; export it, or write --env %[1]s=VALUE", setting)
			}
			setting += "=" + value
		}
		f.host.Env = append(f.host.Env, setting)
	}
	if f.trace {
		f.options.Trace = cmd.ErrOrStderr()
	}
	if f.options.Match, err = regexp.Compile(f.match); err != nil {
		return fmt.Errorf("--match: %w", err)
	}
	return nil
}

// errUnfinished is in the JUnit file while the check runs, so that a SIGKILL leaves no result of an earlier check.
var errUnfinished = errors.New("the check did not finish")

func (f *checkFlags) execute(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	if !output.IsStream(f.junit.path) {
		if err := f.junit.write(ctx, new(hostcheck.Report).FormatJUnit(errUnfinished)); err != nil {
			return err
		}
	}
	report, err := f.runCheck(cmd, args)
	if report == nil {
		return cmp.Or(f.junit.write(ctx, new(hostcheck.Report).FormatJUnit(err)), err)
	}
	for _, finding := range report.Findings() {
		finding.Command = f.formatReplayCommand(finding.Scenario)
	}
	err = cmp.Or(err, f.report.writePage(ctx, report.BuildPage()))
	return cmp.Or(err, f.junit.write(ctx, report.FormatJUnit(err)), printResult(cmd, report.Verdict, report.String(), f.json, report))
}

func (f *checkFlags) runCheck(cmd *cobra.Command, args []string) (*hostcheck.Report, error) {
	if err := f.parseArgs(cmd, args); err != nil {
		return nil, err
	}
	c, err := readUntilCancelled(cmd.Context(), func() (hostcheck.Checker, error) { return hostcheck.NewChecker(f.options) })
	if err != nil {
		return nil, err
	}
	bar := newProgressBar(cmd, 1, "runs")
	defer bar.Clear() //nolint:errcheck // The stream records write errors.
	f.host.Progress = func(done, total int) {
		bar.ChangeMax(total + 1) // More runs may follow, and a bar that was full cannot be extended.
		_ = bar.Set(done)
	}
	return c.RunProgram(cmd.Context(), f.host)
}

// reportFlagError writes err to the JUnit file. Parsing stopped at err, so --junit is parsed again by itself.
func (f *checkFlags) reportFlagError(cmd *cobra.Command, err error) error {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags, flags.Usage = true, func() {}
	flags.Var(&f.junit, "junit", "")
	_ = flags.Parse(os.Args[1:]) // err is the error to report.
	return errors.Join(err, f.junit.write(cmd.Context(), new(hostcheck.Report).FormatJUnit(err)))
}

// formatReplayCommand returns the command that checks the scenario at path. It names variables without their values.
func (f *checkFlags) formatReplayCommand(path string) string {
	if path == "" {
		return ""
	}
	protocol := "--driver"
	if f.host.ACP {
		protocol = "--acp"
	}
	args := []string{"agentsim", "check", "--agent", f.options.Agent, protocol}
	if f.traits != nil {
		args = append(args, "--policy", strings.Join(f.traits, ","))
	}
	if timeout := f.host.Timeout; timeout != 0 {
		args = append(args, "--timeout", timeout.String())
	}
	for _, fault := range f.options.Faults {
		args = append(args, "--fault", fault)
	}
	for _, setting := range f.env {
		name, _, _ := strings.Cut(setting, "=")
		args = append(args, "--env", name)
	}
	args = append(args, output.FormatPathArgument(path), "--")
	command, redact := output.FormatCommand(args...), f.host.NewRedactor("\x00%s\x00")
	for _, argument := range f.host.Command {
		command += " "
		for i, part := range strings.Split(redact(argument), "\x00") { // Odd parts are names of variables.
			if i%2 == 1 {
				command += `"${` + part + `}"`
			} else if part != "" || argument == "" {
				command += output.FormatCommand(part)
			}
		}
	}
	return command
}
