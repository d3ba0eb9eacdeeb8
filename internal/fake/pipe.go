package fake

import (
	"bytes"
	"io"
	"os"
	"sync"
)

// A pipe is an in-memory pipe with an unbounded buffer.
type pipe struct {
	changed                     *sync.Cond
	data                        bytes.Buffer
	isWriteClosed, isReadClosed bool
	readStarted                 chan struct{} // closed by the first read
	firstRead                   sync.Once
}

func newPipe() *pipe {
	return &pipe{changed: sync.NewCond(new(sync.Mutex)), readStarted: make(chan struct{})}
}

func (p *pipe) Read(b []byte) (int, error) {
	p.firstRead.Do(func() { close(p.readStarted) })
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	for p.data.Len() == 0 && !p.isWriteClosed && !p.isReadClosed {
		p.changed.Wait()
	}
	if p.isReadClosed {
		return 0, os.ErrClosed
	}
	return p.data.Read(b)
}

func (p *pipe) Write(b []byte) (n int, err error) {
	err = io.ErrClosedPipe
	p.updateState(func() {
		if !p.isWriteClosed && !p.isReadClosed {
			n, err = p.data.Write(b)
		}
	})
	return n, err
}

func (p *pipe) hasUnreadData() bool {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	return p.data.Len() > 0 && !p.isReadClosed
}

// Close closes the reading end.
func (p *pipe) Close() error {
	p.updateState(func() { p.isReadClosed = true })
	return nil
}

// closeWrite closes the writing end.
func (p *pipe) closeWrite() { p.updateState(func() { p.isWriteClosed = true }) }

func (p *pipe) updateState(change func()) {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	change()
	p.changed.Broadcast()
}
