// Package playback runs a scenario against a real app. It executes the agent's steps on the fakes that the app
// launches, and prompts the user for each user action.
package playback

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/recording"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios/internal/check/external"
	"github.com/agentsim/agentsim/scenarios/internal/language"
)

// shutdownPattern matches the record entries of a fake that its host is shutting down.
const shutdownPattern = "process:eof|process:signal|process:exit"

// instructionsByKind contains the text for each user action, and the pattern of the record entry that confirms the action.
var instructionsByKind = map[language.ActionKind]struct{ text, confirmationPattern string }{
	language.Send:    {text: "Send this message:", confirmationPattern: "event:received"},
	language.Queue:   {text: "Queue this message:"}, // The app may not forward a queued message.
	language.Stop:    {text: "Press Stop.", confirmationPattern: "event:interrupt|" + shutdownPattern},
	language.Answer:  {text: "Approve or answer the prompt.", confirmationPattern: "event:answered"},
	language.Decline: {text: "Decline the prompt.", confirmationPattern: "event:answered"},
	language.Quit:    {text: "Quit the app, and start it again.", confirmationPattern: shutdownPattern},
}

type prompter struct {
	controller   *ctl.Controller
	agent        string
	messages     io.Writer
	instructions io.Writer
	// launchCommands contains the commands since the last user action, because the next action may launch a process.
	launchCommands ctl.LaunchCommands
}

// A Scenario is a compiled scenario file. Unlike a simulated scenario, it may name the faults of a process's pipes.
type Scenario struct{ program *language.Program }

// Load reads the scenario file at path.
func Load(path string) (Scenario, error) {
	program, err := language.CompileFile(path)
	return Scenario{program}, err
}

// Play runs scenario on the fakes that share dir. It writes each message that the user must send as a line to messages,
// and all other output to instructions.
func Play(ctx context.Context, scenario Scenario, dir ctl.Dir, messages, instructions io.Writer) error {
	program := scenario.program
	if program.HasRace() {
		return errors.New(`cannot play a race block, which has no fixed order; use "agentsim sweep" to save a failing order`)
	}
	p := &prompter{controller: ctl.NewController(dir), agent: program.Agent(), messages: messages, instructions: instructions}
	p.controller.OnLaunch = func(launched *ctl.Connection) { p.sendLaunchCommands(ctx, launched) }
	defer p.controller.Close()
	if err := p.controller.Connect(); err != nil {
		return err
	}
	for _, step := range program.ListSteps() {
		if err := p.executeStep(ctx, step); err != nil {
			return err
		}
		if err := p.waitUntilQuiescent(ctx); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(instructions, "That is all. Look at the app.")
	return err
}

func (p *prompter) executeStep(ctx context.Context, step language.Step) error {
	switch step.Kind {
	case language.ArmFault, language.ClearFault, language.Release, language.Heal:
		return p.broadcastCommand(ctx, external.NewAgentCommand(step.Action))
	case language.NodeStep:
		_, err := fmt.Fprintf(p.instructions, "(The step %q is too fast to perform manually, so the agent runs without pausing.)\n", step.Text)
		return err
	case language.Wait:
		fmt.Fprintf(p.instructions, "Wait %s.\n", step.Duration)
		select {
		case <-time.After(step.Duration):
		case <-ctx.Done():
		}
		return context.Cause(ctx)
	case language.Start: // The instruction to quit includes it.
		return nil
	default:
		if _, hasInstruction := instructionsByKind[step.Kind]; hasInstruction {
			return p.promptUser(ctx, step)
		}
		_, err := fmt.Fprintf(p.instructions, "(Skipped, since it applies only to a simulation: %s)\n", screen.QuoteIfUnprintable(step.Name))
		return err
	}
}

func (p *prompter) sendLaunchCommands(ctx context.Context, process *ctl.Connection) {
	if process.Agent == p.agent {
		// Errors are ignored: broadcastCommand reports the error of the same command on a running process.
		p.launchCommands.Initialize(process, func(command ctl.Command) { _ = p.sendCommand(ctx, process, command) })
	}
}

func (p *prompter) broadcastCommand(ctx context.Context, command ctl.Command) (err error) {
	running := p.listRunningProcesses()
	for _, process := range running {
		p.sendLaunchCommands(ctx, process) // The process may predate the controller, or still be starting.
	}
	running = p.launchCommands.Update(func(commands []ctl.Command) []ctl.Command {
		if command.Name == language.ExitFault && running != nil {
			return commands
		}
		return append(commands, command)
	})
	for _, process := range running {
		err = errors.Join(err, p.sendCommand(ctx, process, command))
	}
	return err
}

func (p *prompter) listRunningProcesses() (processes []*ctl.Connection) {
	for _, process := range p.controller.ListConnections() {
		if process.Agent == p.agent {
			processes = append(processes, process)
		}
	}
	return processes
}

func (p *prompter) sendCommand(ctx context.Context, process *ctl.Connection, command ctl.Command) error {
	if _, err := process.Execute(ctx, command); !errors.Is(err, ctl.ErrExited) {
		return err
	}
	return nil
}

// promptUser prints the instruction for step, and waits for the record entry that confirms the action.
func (p *prompter) promptUser(ctx context.Context, step language.Step) error {
	instruction := instructionsByKind[step.Kind]
	existingEntries, err := p.controller.Record()
	if err != nil {
		return err
	}
	fmt.Fprintln(p.instructions, instruction.text)
	if step.Text != "" {
		fmt.Fprintln(p.messages, screen.QuoteIfUnprintable(step.Text))
	}
	if instruction.confirmationPattern == "" {
		return nil
	}
	firstLine, _, _ := strings.Cut(step.Text, "\n")
	for entry, err := range p.controller.Follow(ctx, len(existingEntries)) {
		if err != nil {
			return err
		}
		if entry.Agent != p.agent || entry.Hidden || !recording.Matches(instruction.confirmationPattern, entry.Name) {
			continue
		}
		if step.Kind != language.Send || strings.Contains(entry.Event.Text, firstLine) {
			break
		}
		fmt.Fprintln(p.instructions, "The agent got another message. Send the one above, word for word: it scripts the reply.")
	}
	p.launchCommands.Update(func(commands []ctl.Command) []ctl.Command {
		return slices.DeleteFunc(commands, func(c ctl.Command) bool { return c.When.Times != ctl.Always && c.Verb != ctl.Clear })
	})
	return nil
}

// waitUntilQuiescent polls until no fake has an enabled step, so that the next fault is not injected early.
func (p *prompter) waitUntilQuiescent(ctx context.Context) error {
	for _, process := range p.listRunningProcesses() {
		for busy := true; busy; {
			status, err := process.Execute(ctx, ctl.Command{Verb: ctl.List})
			if err != nil && !errors.Is(err, ctl.ErrExited) {
				return err
			}
			busy = status.IsActive()
		}
	}
	return nil
}
