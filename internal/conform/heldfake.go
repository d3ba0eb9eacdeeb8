package conform

import (
	"context"
	"errors"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/mailbox"
	"github.com/agentsim/agentsim/internal/recording"
)

// A heldFake is a fake process that is held, so that it executes one action for each control command.
type heldFake struct {
	*process
	controller      *ctl.Controller
	control         *ctl.Connection // nil until the process connects to controller
	status          ctl.Status
	availableSetups []ctl.Command
	output          *mailbox.Box[[]byte]
	unreadLines     [][]byte // written by the process and not yet collected
	receivedCount   int
	recordIndex     int // index of the next record entry to read
}

// waitForStart waits until the process connects to the controller, or exits without connecting.
func (f *heldFake) waitForStart(ctx context.Context, launched <-chan *ctl.Connection) error {
	select {
	case f.control = <-launched:
		return f.waitForEntry(ctx, ctl.Started)
	case <-f.done:
		return f.flushOutput(ctx)
	}
}

// waitForEntry waits until the fake records an entry that matches pattern, or exits.
func (f *heldFake) waitForEntry(ctx context.Context, pattern string) error {
	if f.control != nil && !f.hasExited() {
		for entry, err := range f.controller.Follow(ctx, f.recordIndex) {
			if err != nil {
				return err
			}
			f.recordIndex++
			if entry.Process == f.control.Number && recording.Matches(pattern+"|"+ctl.Exited, entry.Name) {
				break
			}
		}
	}
	return f.flushOutput(ctx)
}

func (f *heldFake) sendCommand(ctx context.Context, command ctl.Command) (err error) {
	if f.control != nil {
		f.status, err = f.control.Execute(ctx, command)
		f.availableSetups = append(f.availableSetups, f.status.Alternatives...)
	}
	if f.control == nil || errors.Is(err, ctl.ErrExited) {
		<-f.done
		return ctx.Err()
	}
	return err
}

// flushOutput makes the fake write all its buffered frames, and appends them to f.unreadLines.
func (f *heldFake) flushOutput(ctx context.Context) error {
	err := f.sendCommand(ctx, ctl.Command{Verb: ctl.List})
	for err == nil && len(f.status.Waiting) > 0 {
		err = f.sendCommand(ctx, ctl.Command{Verb: ctl.Step})
	}
	for err == nil {
		exited := f.hasExited()
		lines := f.output.Drain()
		f.unreadLines = append(f.unreadLines, lines...)
		f.receivedCount += len(lines)
		if exited || f.receivedCount >= f.status.Written {
			break
		}
		select {
		case <-f.output.Ready():
		case <-f.done:
		}
	}
	return err
}
