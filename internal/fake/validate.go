package fake

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/spelling"
)

// ValidateCommand returns an error if p cannot execute command.
func (p Program) ValidateCommand(command ctl.Command) error {
	if err := command.Validate(); err != nil {
		return err
	}
	if err := p.validateOperands(command); err != nil {
		return err
	}
	if point := command.When.Before + command.When.After; point != "" {
		return p.validateTriggerPoint(point)
	}
	return nil
}

func (p Program) validateOperands(command ctl.Command) error {
	switch command.Verb {
	case ctl.Version:
		if !slices.Contains(p.Versions, command.Name) {
			return fmt.Errorf("%s has no version %q; it has %s", p.Name, command.Name, strings.Join(p.Versions, ", "))
		}
	case ctl.Clear:
		if command.Name != "" && !ctl.Verb(command.Name).IsValid() {
			return p.validateFaultName(command.Name)
		}
	case ctl.Release:
		if command.Name != "" {
			return p.validateFaultName(command.Name, agent.Streams, agent.Tasks, ctl.Frames, ctl.All)
		}
	case ctl.Fault:
		return p.validateFault(command)
	default:
	}
	return nil
}

// validateFaultName returns an error if name is neither a fault of p nor one of validNames.
func (p Program) validateFaultName(name string, validNames ...string) error {
	for _, fault := range p.ListFaults() {
		validNames = append(validNames, fault.Name)
	}
	if slices.Contains(validNames, name) {
		return nil
	}
	closest, _ := spelling.FindClosest(name, validNames)
	return fmt.Errorf("%s has no fault %q; the closest name is %q, and agentsim ctl faults lists all faults", p.Name, name, closest)
}

func (p Program) validateFault(command ctl.Command) error {
	if err := p.validateFaultName(command.Name); err != nil {
		return err
	}
	fault, isPipeFault := p.lookupPipeFault(command.Name)
	switch {
	case isPipeFault && fault.parseValue != nil:
		_, err := fault.parseValue(command.Value)
		return err
	case command.Value != "":
		return fmt.Errorf("fault %s takes no value", command.Name)
	case !isPipeFault && command.When.Nth != 0 && command.When.Before+command.When.After == "":
		return errors.New("nth= needs before= or after=")
	}
	return nil
}
