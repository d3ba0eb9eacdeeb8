// Package goroutines is a small host for Claude Code, written as ordinary Go: goroutines, channels, pipes
// and a clock. It runs one message at a time.
package goroutines

import (
	"bufio"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
	"uuid"

	"github.com/benbjohnson/clock"
)

// StopTimeout is how long the agent is given to stop before it is killed.
const StopTimeout = 10 * time.Second

// A Process is a running agent. Reads and writes use its standard output and input.
type Process interface {
	io.ReadWriter
	Kill()
	Wait() int
}

// A Screen receives the updates to display. Its functions must not call methods of the Chat.
type Screen struct {
	Text  func(text string)
	Ended func(id, outcome, errorText string)
}

// A Chat is one conversation. It is safe for concurrent use.
type Chat struct {
	Launch func(args ...string) Process
	Clock  clock.Clock
	Screen Screen

	readers   sync.WaitGroup
	mu        sync.Mutex
	agent     Process
	session   string
	queue     []message // the first is running
	stopTimer *clock.Timer
}

type message struct{ id, uuid, text string }

type object = map[string]any

// Send runs a message, after those that are waiting.
func (c *Chat) Send(id, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queue = append(c.queue, message{id, uuid.New().String(), text})
	if len(c.queue) == 1 {
		c.dispatchMessage()
	}
}

// Stop drops the waiting messages and interrupts the running one, which stays open until it has stopped.
func (c *Chat) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.queue) == 0 {
		return
	}
	for _, waiting := range c.queue[1:] {
		c.Screen.Ended(waiting.id, "stopped", "")
	}
	c.queue = c.queue[:1]
	if c.stopTimer == nil {
		c.stopTimer = c.Clock.AfterFunc(StopTimeout, c.agent.Kill)
		c.sendInterrupt()
	}
}

// Close ends the agent and waits for it. The next message starts another on the same conversation.
func (c *Chat) Close() {
	c.mu.Lock()
	for len(c.queue) > 1 {
		c.Screen.Ended(c.queue[1].id, "undelivered", "the chat was closed")
		c.queue = slices.Delete(c.queue, 1, 2)
	}
	if c.agent != nil {
		c.agent.Kill()
	}
	c.mu.Unlock()
	c.readers.Wait()
}

func (c *Chat) dispatchMessage() {
	if c.agent == nil {
		args := []string{"--output-format", "stream-json", "--verbose", "--input-format", "stream-json"}
		if c.session != "" {
			args = append(args, "--resume="+c.session)
		}
		agent := c.Launch(args...)
		c.agent = agent
		c.readers.Go(func() { c.readFrames(agent) })
	}
	next := c.queue[0]
	c.writeFrame(object{"type": "user", "uuid": next.uuid, "message": object{"role": "user", "content": next.text}})
}

func (c *Chat) sendInterrupt() {
	c.writeFrame(object{"type": "control_request", "request_id": uuid.New().String(), "request": object{"subtype": "interrupt", "cancel_queued": true}})
}

func (c *Chat) writeFrame(frame object) {
	if json.NewEncoder(c.agent).Encode(frame) != nil {
		c.agent.Kill()
	}
}

func (c *Chat) endMessage(outcome, errorText string) {
	if c.stopTimer != nil {
		c.stopTimer.Stop()
	}
	c.Screen.Ended(c.queue[0].id, outcome, errorText)
	c.queue, c.stopTimer = c.queue[1:], nil
	if len(c.queue) > 0 {
		c.dispatchMessage()
	}
}

// drainTimeout is how long a descendant of the agent may keep its output open after it has exited.
const drainTimeout = time.Second

func (c *Chat) readFrames(agent Process) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		for output := bufio.NewReader(agent); ; {
			line, err := output.ReadBytes('\n')
			if err != nil {
				return
			}
			if f := new(frame); json.Unmarshal(line, f) == nil {
				c.handleFrame(agent, f)
			}
		}
	}()
	agent.Wait()
	select {
	case <-drained:
	case <-c.Clock.After(drainTimeout):
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.agent = nil
	if c.stopTimer != nil {
		c.endMessage("stopped", "")
	} else if len(c.queue) > 0 {
		c.endMessage("failed", "the agent exited")
	}
}

type frame struct {
	Type, Subtype, State, Result string
	Errors                       []string
	Session                      string   `json:"session_id"`
	Command                      string   `json:"command_uuid"`
	MessageUUIDs                 []string `json:"user_message_uuids"`
	Reason                       string   `json:"terminal_reason"`
	IsError                      bool     `json:"is_error"`
	Message                      struct{ Content []struct{ Text string } }
}

func (c *Chat) handleFrame(from Process, f *frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if from != c.agent {
		return
	}
	// The agent can start a turn by itself, so frames are matched to the message by its uuid.
	isCurrent := len(c.queue) > 0 && (f.Command == c.queue[0].uuid || slices.Contains(f.MessageUUIDs, c.queue[0].uuid))
	switch {
	case f.Type == "system" && f.Subtype == "init":
		c.session = f.Session
	case f.Type == "assistant":
		for _, block := range f.Message.Content {
			c.Screen.Text(block.Text)
		}
	case len(f.Errors) > 0 && strings.HasPrefix(f.Errors[0], "No conversation found"):
		c.session = ""
	case !isCurrent:
	case f.State == "started" && c.stopTimer != nil:
		c.sendInterrupt() // Older versions ignore cancel_queued.
	case f.State == "cancelled", f.Type == "result" && strings.HasPrefix(f.Reason, "aborted"):
		c.endMessage("stopped", "")
	case f.Type == "result" && f.IsError:
		c.endMessage("failed", f.Result)
	case f.Type == "result":
		c.endMessage("completed", "")
	}
}
