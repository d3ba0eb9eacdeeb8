package ctl

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentsim/agentsim/internal/lines"
	"github.com/agentsim/agentsim/internal/mailbox"
	"github.com/agentsim/agentsim/internal/recording"
)

// The control protocol is JSON lines. The fake sends a handshake reply with its identity, and then
// replies to each [Command] in order. Between replies it sends a notification when its record grows,
// so that a controller can read the file, which outlives the fake, without polling.
type reply struct {
	Status *Status `json:"status,omitzero"`
	Error  string  `json:"error,omitzero"`
	Grew   bool    `json:"grew,omitzero"`
}

// Internal verbs, which have no reply. A fake dials the controllers that listen for launches, and
// does not start until each has sent proceed or disconnected.
const (
	proceed Verb = "proceed"
	own     Verb = "own" // the fake dies when this controller disconnects
)

// observerPrefix starts the socket name of a controller that a launch notifies but does not wait for.
const observerPrefix = "observe-"

// replyDrainTimeout limits how long an exiting fake waits for a controller to read its replies.
const replyDrainTimeout = time.Second

// A Request is a command from a controller, with a callback for the reply.
type Request struct {
	Command
	Reply func(Status, error)
}

// A Server is a fake's end of the control socket. It calls Handle and Kill on its own goroutines.
type Server struct {
	Identity Status
	Handle   func(Request)
	// Kill ends the fake at once, even if it is blocked.
	Kill func()

	socket   *socket
	starting sync.WaitGroup
	workers  sync.WaitGroup

	mu     sync.Mutex
	peers  []*peer
	closed bool
}

type peer struct {
	conn       net.Conn
	replies    *mailbox.Box[reply]
	recordGrew chan struct{}
	disconnect func()
	// isActive is true if the peer takes part in the launch or has sent a command.
	isActive atomic.Bool
}

// Attach connects the server to one controller, without a socket.
func (s *Server) Attach(controller net.Conn) { s.attachPeer(controller, true) }

// AwaitControllers returns once each awaited controller has sent proceed or disconnected.
func (s *Server) AwaitControllers() { s.starting.Wait() }

// Listen opens the fake's socket, and dials the controllers that wait for a launch.
func (s *Server) Listen(dir Dir) (err error) {
	if s.socket, err = listen(dir, "run", strconv.Itoa(s.Identity.Process)); err != nil {
		return err
	}
	s.workers.Go(func() { s.socket.acceptConnections(func(conn net.Conn) { s.attachPeer(conn, false) }) })
	watchers, err := dialAll(dir, "watch", "")
	for name, conn := range watchers {
		s.attachPeer(conn, !strings.HasPrefix(name, observerPrefix))
	}
	if err != nil {
		s.Close()
	}
	return err
}

func (s *Server) attachPeer(conn net.Conn, awaited bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		_ = conn.Close()
		return
	}
	done := make(chan struct{})
	p := &peer{conn: conn, replies: mailbox.New[reply](), recordGrew: make(chan struct{}, 1), disconnect: sync.OnceFunc(func() { close(done) })}
	p.isActive.Store(awaited)
	p.replies.Put(reply{Status: &s.Identity})
	s.peers = append(s.peers, p)
	started := func() {}
	if awaited {
		s.starting.Add(1)
		started = sync.OnceFunc(s.starting.Done)
	}
	s.workers.Go(func() { p.writeReplies(done) })
	s.workers.Go(func() {
		owned := s.readCommands(p, started)
		s.mu.Lock()
		s.peers = slices.DeleteFunc(s.peers, func(other *peer) bool { return other == p })
		exiting := s.closed
		s.mu.Unlock()
		if owned && !exiting {
			s.Kill()
		}
		p.disconnect()
		started()
	})
}

var errInvalidCommand = errors.New("invalid command")

func (s *Server) readCommands(p *peer, started func()) (owned bool) {
	_ = lines.Read(p.conn, func(batch [][]byte) error { // Any error is treated as a disconnect.
		for _, text := range batch {
			if len(bytes.TrimSpace(text)) == 0 {
				continue
			}
			var c Command
			switch err := json.Unmarshal(text, &c, recording.WireOptions, json.RejectUnknownMembers(true)); {
			case err != nil:
				p.isActive.Store(true)
				p.replies.Put(reply{Error: err.Error()})
				return errInvalidCommand
			case c.Verb == proceed:
				started()
			case c.Verb == own:
				owned = true
			case c == Command{Verb: Kill}:
				s.Kill()
			default:
				p.isActive.Store(true)
				s.Handle(Request{Command: c, Reply: p.sendReply})
			}
		}
		return nil
	})
	return owned
}

func (p *peer) sendReply(status Status, err error) {
	answer := reply{Status: &status}
	if err != nil {
		answer.Error = err.Error()
	}
	p.replies.Put(answer)
}

func (p *peer) writeReplies(done <-chan struct{}) {
	defer p.conn.Close()
	for last := false; !last; {
		select {
		case <-p.replies.Ready():
		case <-p.recordGrew:
			p.replies.Put(reply{Grew: true})
		case <-done:
			last = true
		}
		for _, answer := range p.replies.Drain() {
			if writeLine(p.conn, answer) != nil {
				return
			}
		}
	}
}

func writeLine(conn net.Conn, value any) error {
	text, err := json.Marshal(value, recording.WireOptions)
	if err == nil {
		_, err = conn.Write(append(text, '\n'))
	}
	return err
}

// NotifyRecordGrew notifies every controller that the record has grown. It does not block.
func (s *Server) NotifyRecordGrew() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.peers {
		select {
		case p.recordGrew <- struct{}{}:
		default:
		}
	}
}

// CloseListener closes and removes the socket.
func (s *Server) CloseListener() {
	if s.socket != nil {
		_ = s.socket.Close() // The next controller removes a stale socket.
	}
}

// Close disconnects the controllers after their pending replies are written.
func (s *Server) Close() {
	s.CloseListener()
	s.mu.Lock()
	s.closed = true
	for _, p := range s.peers {
		deadline := time.Now() // An observer may be suspended, and reads the rest from the record file.
		if p.isActive.Load() {
			deadline = deadline.Add(replyDrainTimeout)
		}
		_ = p.conn.SetWriteDeadline(deadline)
		p.disconnect()
	}
	s.mu.Unlock()
	s.workers.Wait()
}
