package ctl

import (
	"cmp"
	"encoding/json/v2"
	"maps"
	"net"
	"slices"
	"sync"

	"github.com/agentsim/agentsim/internal/lines"
	"github.com/agentsim/agentsim/internal/mailbox"
	"github.com/agentsim/agentsim/internal/recording"
)

// A Controller sends commands to the fakes of one [Dir] and reads their records. It is safe for concurrent use.
//
// To step an agent frame by frame, send [Hold] from OnLaunch, send [Step] until Status.Stepped is
// empty, and use [Controller.Follow] to wait for the host's next frame.
type Controller struct {
	// OnLaunch, if set, is called on a new goroutine for each launch that opens a session. Until it
	// returns, the fake executes commands but neither reads stdin nor writes stdout.
	OnLaunch func(*Connection)
	// OwnsLaunches makes those fakes die when the controller closes or its process exits.
	OwnsLaunches bool

	dir        Dir
	isObserver bool // no fake waits for the controller
	socket     *socket
	workers    sync.WaitGroup

	mu               sync.Mutex
	conns            map[net.Conn]bool
	running          map[int]*Connection
	states           map[int]connectionState
	resumed          map[int]bool // processes that were sent proceed
	closed           bool
	changedProcesses map[int]bool  // processes whose records may have unread entries
	changed          chan struct{} // closed and replaced on each change
	reader           *recordReader // nil until the record is first read
	entries          []Entry
}

// NewController returns an unconnected controller for dir.
func NewController(dir Dir) *Controller {
	return &Controller{
		dir: dir, conns: map[net.Conn]bool{}, running: map[int]*Connection{}, states: map[int]connectionState{},
		resumed: map[int]bool{}, changedProcesses: map[int]bool{}, changed: make(chan struct{}),
	}
}

// Dir returns the directory of c.
func (c *Controller) Dir() Dir { return c.dir }

// Connect connects to the running fakes and, if OnLaunch is set, listens for new launches.
func (c *Controller) Connect() error {
	if err := c.listenForLaunches(); err != nil {
		return err
	}
	conns, err := dialAll(c.dir, "run", "")
	for _, conn := range conns {
		if c.isObserver {
			c.workers.Go(func() { c.attachConn(conn) }) // A suspended fake accepts, but sends no handshake.
		} else {
			c.attachConn(conn)
		}
	}
	return err
}

func (c *Controller) listenForLaunches() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	name := newShortID()
	switch {
	case c.isObserver:
		name = observerPrefix + name
	case c.OnLaunch == nil || c.closed:
		return nil
	}
	if c.socket, err = listen(c.dir, "watch", name); err != nil {
		return err
	}
	c.workers.Go(func() {
		c.socket.acceptConnections(func(conn net.Conn) { c.workers.Go(func() { c.AcceptLaunch(conn) }) })
	})
	return nil
}

// AcceptLaunch performs the handshake with a starting fake on conn, calls OnLaunch, and lets the fake
// proceed. It returns nil if the fake exits first.
func (c *Controller) AcceptLaunch(conn net.Conn) *Connection {
	p := c.attachConn(conn)
	if p == nil {
		return nil
	}
	if c.OwnsLaunches {
		_ = writeLine(conn, Command{Verb: own}) // readReplies detects a broken connection.
	}
	if c.OnLaunch != nil {
		c.OnLaunch(p)
	}
	_ = writeLine(conn, Command{Verb: proceed})
	c.withLock(func() { c.resumed[p.Number] = true })
	return p
}

// HasPendingLaunch reports whether a fake is waiting for c to let it proceed. It requires that c has
// OnLaunch set and connected before the first launch.
func (c *Controller) HasPendingLaunch() bool {
	for process := readCounter(c.dir.joinPath("records", "count")); process > 0; process-- {
		var isResumed bool
		c.withLock(func() { isResumed = c.resumed[process] })
		if !isResumed && c.dir.isListening(process) {
			return true
		}
	}
	return false
}

// attachConn waits for the handshake on conn, and returns nil if conn closes first.
func (c *Controller) attachConn(conn net.Conn) *Connection {
	p := &Connection{conn: conn, replies: mailbox.New[reply](), done: make(chan struct{})}
	c.mu.Lock()
	if c.closed {
		c.mu.Unlock()
		_ = conn.Close()
		return nil
	}
	c.conns[conn] = true
	identified := make(chan struct{})
	c.workers.Go(func() { c.readReplies(p, identified) })
	c.mu.Unlock()
	select {
	case <-identified:
		return p
	case <-p.done:
		return nil
	}
}

func (c *Controller) readReplies(p *Connection, identified chan struct{}) {
	_ = lines.Read(p.conn, func(batch [][]byte) error { // Any error is treated as the exit of the fake.
		for _, line := range batch {
			var r reply
			if err := json.Unmarshal(line, &r, recording.WireOptions); err != nil {
				return err
			}
			isHandshake := p.Number == 0 && r.Status != nil
			c.withLock(func() {
				if isHandshake {
					p.Number, p.Agent, p.identity = r.Status.Process, r.Status.Agent, *r.Status
					c.running[p.Number], c.states[p.Number] = p, connected
				}
				c.markChanged(p.Number)
			})
			if isHandshake {
				close(identified)
			} else if !r.Grew {
				p.replies.Put(r)
			}
		}
		return nil
	})
	_ = p.conn.Close()
	c.withLock(func() {
		delete(c.conns, p.conn)
		delete(c.running, p.Number)
		c.states[p.Number] = closedByPeer
		if c.closed {
			c.states[p.Number] = notConnected
		}
		c.markChanged(p.Number)
	})
	close(p.done)
}

func (c *Controller) withLock(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

// ListConnections returns the connections to the running fakes, oldest first.
func (c *Controller) ListConnections() []*Connection {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(maps.Values(c.running), func(a, b *Connection) int { return cmp.Compare(a.Number, b.Number) })
}

// Close closes every connection, and waits for the calls of OnLaunch to return.
func (c *Controller) Close() {
	c.withLock(func() {
		if c.socket != nil {
			_ = c.socket.Close() // The next fake removes a stale socket.
		}
		c.closed = true
		for conn := range c.conns {
			_ = conn.Close()
		}
		c.notifyFollowers()
	})
	c.workers.Wait()
	if c.OwnsLaunches {
		c.dir.EndLingering()
	}
}
