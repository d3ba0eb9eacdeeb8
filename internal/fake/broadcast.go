package fake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agentsim/agentsim/internal/fake/ctl"
)

// A Broadcast is a command for every running fake that supports it.
type Broadcast struct {
	ctl.Command
	Programs []Program
	Process  int  // if nonzero, selects one process
	Persist  bool // also append the command to the configuration file
}

// Send returns the status of each fake that executed the command. It is an error if the command had no recipient.
func (b Broadcast) Send(ctx context.Context, dir ctl.Dir) ([]ctl.Status, error) {
	programs, err := b.selectPrograms()
	if err != nil {
		return nil, err
	}
	for _, program := range programs {
		if b.Persist {
			err = errors.Join(err, program.Configure(dir, b.Command))
		}
	}
	if err != nil || b.Verb == ctl.Version {
		return nil, err
	}
	hasRecipient := b.Persist || b.Verb == ctl.List
	if b.Verb == ctl.Release && slices.Contains([]string{ctl.All, exitPipeHeld, lingerAfterSignal}, b.Name) {
		lingeringCount := dir.EndLingering()
		hasRecipient = hasRecipient || lingeringCount > 0
	}
	controller := ctl.NewController(dir)
	defer controller.Close()
	defer context.AfterFunc(ctx, controller.Close)() // A suspended process accepts, but sends no handshake.
	err = controller.Connect()
	var statuses []ctl.Status
	for _, p := range controller.ListConnections() {
		if b.Process != 0 && b.Process != p.Number || !slices.ContainsFunc(programs, func(a Program) bool { return a.Name == p.Agent }) {
			continue
		}
		hasRecipient = true
		if status, executeErr := p.Execute(ctx, b.Command); executeErr == nil {
			statuses = append(statuses, status)
		} else if !errors.Is(executeErr, ctl.ErrExited) {
			err = errors.Join(err, fmt.Errorf("process %d: %w", p.Number, executeErr))
		}
	}
	err = cmp.Or(err, context.Cause(ctx))
	if err == nil && !hasRecipient {
		err = fmt.Errorf("no fake that could %s is running in %s; if a fake uses another directory, set AGENTSIM_DIR to it", b.Verb, dir)
	}
	return statuses, err
}

func (b Broadcast) selectPrograms() (programs []Program, err error) {
	for _, program := range b.Programs {
		if validationErr := program.ValidateCommand(b.Command); validationErr == nil {
			programs = append(programs, program)
		} else if err == nil || err.Error() != validationErr.Error() {
			err = errors.Join(err, validationErr)
		}
	}
	if programs != nil {
		return programs, nil
	}
	return nil, err
}
