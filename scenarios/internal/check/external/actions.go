package external

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/language"
	"github.com/agentsim/agentsim/sim"
)

// Capabilities are what a host declares, and what the engine can do to that kind of host.
type Capabilities struct {
	blackbox.Policy
	// CanCrash and CanQuit are true if the engine can kill a [driver.Durable] host, and end one gracefully.
	CanCrash, CanQuit bool
	// UnsupportedFaults lists the faults that the engine cannot inject.
	UnsupportedFaults []string
}

var requiredTraits = map[language.ActionKind]driver.Trait{
	language.Answer: driver.Approvals, language.Decline: driver.Approvals, language.Withdraw: driver.WithdrawsMessages,
	language.Retry: driver.Retries, language.Continue: driver.Continues, language.Quit: driver.Restarts, language.Crash: driver.Durable,
	language.Disconnect: driver.Links, language.Reconnect: driver.Links, language.DropResponses: driver.Links,
	language.ScreenAssertion: driver.Rows,
}

func (c Capabilities) quitsProcess() bool { return c.CanQuit && c.Has(driver.Durable) }

// ValidateAction returns an error that says why the host cannot perform action, or nil.
func (c Capabilities) ValidateAction(action language.Action) error {
	trait, needsTrait := requiredTraits[action.Kind]
	switch {
	case action.Kind == language.ModelOnly:
		return errors.New("it applies only to the built-in host")
	case action.Kind == language.Quit && c.quitsProcess():
		return nil
	case needsTrait && !c.Has(trait):
		return fmt.Errorf("the host does not declare %q", trait)
	case action.Kind == language.Crash && !c.CanCrash:
		return errors.New("a host with goroutines cannot be killed")
	case action.Kind == language.ArmFault && slices.Contains(c.UnsupportedFaults, action.Text):
		return errors.New("the fault cannot be injected for this kind of host")
	case action.Client > 1 && c.Has(driver.Devices):
		return errors.New("the driver protocol has only two devices")
	}
	return nil
}

// getDevice maps every client to the first device, unless the host has a second.
func (s *session) getDevice(client int) string {
	if client > 0 && s.capabilities.Has(driver.Devices) {
		return driver.SecondDevice
	}
	return ""
}

// ApplyAction implements [language.ExternalSystem].
func (s *session) ApplyAction(action language.Action) bool {
	switch {
	case s.isDone():
		return true
	case action.Kind == language.Wait:
		s.wait(action.Duration)
		return true
	case action.Kind == language.Heal:
		s.restoreLinks()
	}
	if !action.Kind.IsUserAction() {
		return s.controlAgent(NewAgentCommand(action))
	}
	s.startHost()
	switch {
	case s.isDone(), action.Kind == language.Start:
		return true
	case s.getChecker().IsRestarting():
		return false
	case action.Kind == language.Crash:
		s.terminateHost(driver.CauseCrash, action.Text)
		return true
	case action.Kind == language.Quit && s.capabilities.quitsProcess():
		s.terminateHost(driver.CauseQuit, "")
		return true
	}
	command, isEnabled := s.buildCommand(action)
	if isEnabled {
		command.Device = s.getDevice(action.Client)
		s.sendCommand(command)
	}
	return isEnabled
}

var agentVerbs = map[language.ActionKind]ctl.Verb{
	language.ArmFault: ctl.Fault, language.ClearFault: ctl.Clear, language.Release: ctl.Release, language.Heal: ctl.Heal,
}

// NewAgentCommand returns the command that makes a fake perform action, which arms, clears, releases or heals.
func NewAgentCommand(action language.Action) ctl.Command {
	command := ctl.Command{Verb: agentVerbs[action.Kind], Name: action.Text, Value: action.Value}
	if action.Kind == language.ArmFault && action.Arming == sim.Always {
		command.When.Times = ctl.Always
	}
	return command
}

var linkStates = map[language.ActionKind]driver.LinkState{
	language.Disconnect: driver.LinkDown, language.Reconnect: driver.LinkUp, language.DropResponses: driver.LinkDropsResponses,
}

// buildCommand returns the command for a user action, and whether the host's screen enables it.
func (s *session) buildCommand(action language.Action) (command driver.Command, isEnabled bool) {
	checker := s.getChecker()
	switch action.Kind {
	case language.Send, language.Queue:
		command = driver.Command{Op: driver.Send, ID: "m" + strconv.Itoa(checker.MessageCount()+1), Text: action.Text}
		if checker.IsBusy() && action.Kind == language.Send && s.capabilities.Has(driver.Steers) && !checker.IsStopping() {
			command.Op = driver.Steer
			return command, true
		}
		return command, !checker.IsBusy() || s.capabilities.Has(driver.Queues)
	case language.Stop:
		return driver.Command{Op: driver.Stop}, checker.IsBusy()
	case language.Answer, language.Decline:
		command = driver.Command{Op: driver.Answer, Allow: action.Kind == language.Answer}
		command.ID, isEnabled = checker.FindApproval(s.getDevice(action.Client))
	case language.Withdraw:
		command.Op = driver.Withdraw
		command.ID, isEnabled = checker.FindQueuedMessage()
	case language.Retry:
		command.Op = driver.Retry
		command.ID, isEnabled = checker.FindRetryableMessage()
	case language.Continue:
		return driver.Command{Op: driver.Continue}, checker.CanContinue()
	case language.Quit:
		return driver.Command{Op: driver.Restart}, true
	default:
		return driver.Command{Op: driver.Link, State: linkStates[action.Kind]}, true
	}
	return command, isEnabled
}

// restoreLinks reconnects each device, and reports whether any needed that.
func (s *session) restoreLinks() (isRestored bool) {
	for client, device := range []string{"", driver.SecondDevice} {
		if s.getChecker().LinkState(device) != driver.LinkUp {
			isRestored = s.ApplyAction(language.Action{Kind: language.Reconnect, Client: client})
		}
	}
	return isRestored
}
