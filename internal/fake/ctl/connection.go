package ctl

import (
	"context"
	"errors"
	"net"
	"sync"

	"github.com/agentsim/agentsim/internal/mailbox"
)

// A Connection is a controller's connection to a running fake.
type Connection struct {
	Number int // as in [Entry.Process]
	Agent  string

	identity          Status // from the handshake
	conn              net.Conn
	replies           *mailbox.Box[reply]
	done              chan struct{}
	mu                sync.Mutex // outstanding replies, including those of canceled calls
	pendingReplyCount int        // replies not yet taken, since a caller may give up
}

// ErrExited reports that a fake exited before it replied.
var ErrExited = errors.New("the fake has exited")

// Execute sends command and waits for the reply. By then the resulting frames are written and
// recorded. A fake that is blocked on a full pipe handles only a [Kill] without operands.
func (p *Connection) Execute(ctx context.Context, command Command) (Status, error) {
	if command == (Command{Verb: Kill}) {
		_ = writeLine(p.conn, command) // It fails only if the fake is dead already.
		select {
		case <-p.done:
			return p.identity, nil
		case <-ctx.Done():
			return Status{}, context.Cause(ctx)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if writeLine(p.conn, command) != nil {
		return Status{}, ErrExited
	}
	p.pendingReplyCount++
	for hasExited := false; !hasExited; {
		select {
		case <-p.replies.Ready():
		case <-p.done:
			hasExited = true
		case <-ctx.Done():
			return Status{}, context.Cause(ctx)
		}
		for _, r := range p.replies.Drain() {
			p.pendingReplyCount--
			if p.pendingReplyCount > 0 {
				continue
			}
			if r.Error != "" || r.Status == nil {
				return Status{}, errors.New(r.Error)
			}
			return *r.Status, nil
		}
	}
	return Status{}, ErrExited
}

func (p *Connection) hasExited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}
