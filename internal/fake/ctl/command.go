// Package ctl controls and observes fake agents. It defines the commands, the directory that fakes and
// controllers share, both ends of the control socket, and each fake's record.
package ctl

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/spelling"
)

// A Command is an instruction to a fake, executed now or at a protocol point. The configuration file,
// agentsim ctl and the control socket all carry commands.
type Command struct {
	Verb  Verb   `json:"verb"`
	Name  string `json:"name,omitzero"`
	Value string `json:"value,omitzero"`
	When  When   `json:"when,omitzero"`
}

// When is a trigger. The zero When means immediately or, for a fault, at its default point.
// Counts are per process, and exclude hidden turns.
type When struct {
	// Before and After name a frame or event, as [Point.Name] does. Set at most one.
	Before string `json:"before,omitzero"`
	After  string `json:"after,omitzero"`
	// Text must be in the frame or event.
	Text string `json:"text,omitzero"`
	// Nth skips the first Nth-1 matches.
	Nth int `json:"nth,omitzero"`
	// Turn limits the trigger to one turn of the process, from 1. A turn includes the frames that
	// precede it, from the first that the host sends after the previous turn ended.
	Turn int `json:"turn,omitzero"`
	// Launch limits the trigger to one launch of the agent, from 1. A launch counts once it gets a
	// message or a fault is injected, so a host's probes do not count.
	Launch int `json:"launch,omitzero"`
	// Times is the number of executions: once if zero, or [Always].
	Times int `json:"times,omitzero"`
}

// Always is the [When.Times] that sets no limit.
const Always = -1

// Verb is the operation of a [Command].
type Verb string

// The verbs. [Verbs] describes them.
const (
	Fault   Verb = "fault"
	Choose  Verb = "choose"
	Clear   Verb = "clear"
	Hold    Verb = "hold"
	Step    Verb = "step"
	Act     Verb = "act"
	Release Verb = "release"
	Heal    Verb = "heal"
	Inject  Verb = "inject"
	Rule    Verb = "rule"
	Signal  Verb = "signal"
	Kill    Verb = "kill"
	List    Verb = "list"
	Version Verb = "version"
)

// Operands of [Release], in addition to a fault name, [agent.Streams] and [agent.Tasks].
const (
	Frames = "frames" // the frames blocked by Hold
	All    = "all"
)

// Usage describes a verb.
type Usage struct {
	Verb           Verb
	Operands       string // the command's Name, then its Value; in brackets if optional
	Help           string
	AcceptsTrigger bool // the verb accepts a trigger
}

// Verbs describes every verb.
var Verbs = []Usage{
	{Verb: Fault, Operands: "NAME [VALUE]", Help: "Arm a fault", AcceptsTrigger: true},
	{Verb: Choose, Operands: "OPTION", Help: "Select OPTION at the agent's next choice that includes it", AcceptsTrigger: true},
	{Verb: Clear, Operands: "[NAME]", Help: "Disarm a fault, a verb's triggers, or all triggers"},
	{Verb: Hold, Help: "Pause output and actions; before an incoming frame, pause input instead", AcceptsTrigger: true},
	{Verb: Step, Help: "Pass one frame, then hold"},
	{Verb: Act, Operands: "ACTION", Help: "Execute an action that list shows, by name or by number from 1"},
	{Verb: Release, Operands: "[WHAT]", Help: "End held streams, or release frames, tasks, a fault's hold, or all", AcceptsTrigger: true},
	{Verb: Heal, Help: "Disarm all triggers, release all holds, and inject no more faults"},
	{Verb: Inject, Operands: "LINE", Help: "Write a line to the host", AcceptsTrigger: true},
	{Verb: Rule, Operands: "TEXT SCRIPT", Help: `Treat prompts that contain TEXT as SCRIPT, such as "ask: make"`},
	{Verb: Signal, Operands: "SIGNAL", Help: "Simulate SIGINT or SIGTERM", AcceptsTrigger: true},
	{Verb: Kill, Operands: "[STATUS]", Help: "Exit immediately, by SIGKILL or with the signal or exit status STATUS", AcceptsTrigger: true},
	{Verb: List, Help: "Show each running fake, its held frames and its armed triggers"},
	{Verb: Version, Operands: "VERSION", Help: "Select the version profile of later launches"},
}

// IsValid reports whether v is one of [Verbs].
func (v Verb) IsValid() bool {
	_, err := lookupUsage(v)
	return err == nil
}

func lookupUsage(verb Verb) (Usage, error) {
	var names []string
	for _, usage := range Verbs {
		if usage.Verb == verb {
			return usage, nil
		}
		names = append(names, string(usage.Verb))
	}
	closest, _ := spelling.FindClosest(string(verb), names)
	return Usage{}, fmt.Errorf("unknown verb %q; the closest is %q, and the verbs are %s", verb, closest, strings.Join(names, ", "))
}

// ParseCommand reads a verb, its operands, and the fields of its trigger as KEY=VALUE.
func ParseCommand(args []string) (Command, error) {
	if len(args) == 0 {
		return Command{}, errors.New("no verb")
	}
	usage, err := lookupUsage(Verb(strings.ToLower(args[0])))
	if err != nil {
		return Command{}, err
	}
	c := Command{Verb: usage.Verb}
	remainingOperands := strings.Fields(usage.Operands)
	operands := []*string{&c.Name, &c.Value}[:len(remainingOperands)]
	for _, arg := range args[1:] {
		required := len(remainingOperands) > 0 && remainingOperands[0][0] != '['
		switch {
		case !required && strings.Contains(arg, "="):
			if err := c.When.setField(arg); err != nil {
				return Command{}, err
			}
		case len(remainingOperands) == 0:
			return Command{}, fmt.Errorf("unexpected %q; usage: %s %s", arg, usage.Verb, usage.Operands)
		default:
			*operands[0] = arg
			operands, remainingOperands = operands[1:], remainingOperands[1:]
		}
	}
	if c.Verb == Fault || c.Verb == Clear || c.Verb == Release {
		c.Name = strings.ToLower(c.Name)
	}
	return c, c.Validate()
}

// setField sets one field of w from a KEY=VALUE argument.
func (w *When) setField(arg string) error {
	key, value, _ := strings.Cut(arg, "=")
	key = strings.ToLower(key)
	texts, numbers := w.mapFields()
	switch number, err := strconv.Atoi(value); {
	case texts[key] != nil && value != "":
		*texts[key] = value
	case texts[key] != nil:
		return fmt.Errorf("%s= needs a value", key)
	case numbers[key] == nil:
		keys := []string{"before", "after", "text", "nth", "turn", "launch", "times"}
		closest, _ := spelling.FindClosest(key, keys)
		return fmt.Errorf("unknown key %q; the closest is %q, and the keys are %s", key, closest, strings.Join(keys, ", "))
	case key == "times" && strings.EqualFold(value, "always"):
		w.Times = Always
	case err != nil || number < 1:
		return fmt.Errorf("%s=%q is not a number from 1 up", key, value)
	default:
		*numbers[key] = number
	}
	return nil
}

func (w *When) mapFields() (map[string]*string, map[string]*int) {
	return map[string]*string{"before": &w.Before, "after": &w.After, "text": &w.Text},
		map[string]*int{"nth": &w.Nth, "turn": &w.Turn, "launch": &w.Launch, "times": &w.Times}
}

// String returns the command as a line of the configuration file.
func (c Command) String() string {
	args := []string{string(c.Verb), c.Name, c.Value}
	texts, numbers := c.When.mapFields()
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		if *texts[key] != "" {
			args = append(args, key+"="+*texts[key])
		}
	}
	for _, key := range slices.Sorted(maps.Keys(numbers)) {
		if number := *numbers[key]; number == Always {
			args = append(args, key+"=always")
		} else if number != 0 {
			args = append(args, key+"="+strconv.Itoa(number))
		}
	}
	return shellquote.Join(slices.DeleteFunc(args, func(arg string) bool { return arg == "" })...)
}

// Validate performs the checks that are independent of the agent.
func (c Command) Validate() error {
	usage, err := lookupUsage(c.Verb)
	if err != nil {
		return err
	}
	for i, operand := range strings.Fields(usage.Operands) {
		if operand[0] != '[' && []string{c.Name, c.Value}[i] == "" {
			return fmt.Errorf("%s needs %s", c.Verb, operand)
		}
	}
	switch w := c.When; {
	case w != When{} && !usage.AcceptsTrigger:
		return fmt.Errorf("%s takes no trigger", c.Verb)
	case w.Before != "" && w.After != "":
		return errors.New("give before= or after=, not both")
	case min(w.Nth, w.Turn, w.Launch, w.Times+1) < 0:
		return errors.New("nth, turn, launch and times must not be negative")
	case c.Verb == Rule && !strings.HasPrefix(c.Value, string(c.Script().Verb)+":"):
		return fmt.Errorf("script %q does not begin with say, hold, ask, fail, question or background, and a colon", c.Value)
	case c.Verb == Signal && signals[strings.ToUpper(c.Name)] == 0:
		return fmt.Errorf("signal %q is not SIGINT, SIGTERM or SIGKILL", c.Name)
	case c.Verb == Kill:
		_, err = ParseExitStatus(c.Name)
	}
	return err
}

// Script returns the script of a [Rule] command.
func (c Command) Script() agent.Script { return agent.ResolveScript(c.Value, nil) }
