// Package client simulates the desktop and phone clients of one chat. Comments cite rule ids from docs/rules.md.
//
// A client reduces the host's frames to a view (view.go), renders the view (package transcript, screen.go),
// and converts user input (input.go, stop.go) to requests (calls.go). The client kinds differ in their
// message delivery strategy: outbox.go, sender.go and phone.go.
package client

import (
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/sim"
)

// hostName is the name of the host's node.
const hostName = "host"

// A Client is a [sim.Node]. It emits its *Config on start, and its *screen.Screen after each step, with [sim.Context.Note].
type Client struct {
	config     *Config
	persistent persistentState

	connected, subscribed, hidden bool

	view         *view
	transcript   *screen.Transcript
	pendingCalls []protocol.Request // requests that have no response yet
	notice       string
	// unconfirmedStop is resent unchanged when the phone user next presses Stop (PHONE-5).
	unconfirmedStop    protocol.Request
	failedContinueTurn string // id of the cut turn for which the last Continue failed

	context  *sim.Context `sim:"-"` // set only during Handle
	reloaded bool         // a frame replaced the view in the current step
}

// persistentState is the state that survives a relaunch.
type persistentState struct {
	operationCount int
	composer       string
	imageCount     int
	delivery       deliveryStrategy
}

// A deliveryStrategy delivers user messages to the host.
type deliveryStrategy interface {
	// submitMessage accepts message for delivery, or reports false if it cannot accept one now.
	submitMessage(cl *Client, message protocol.Request) bool
	// handleResponse processes the response to a send. A failed request has the refusal OutcomeUnknown.
	handleResponse(cl *Client, response protocol.Response)
	// reconcileState reacts to changes of the view and connection. It is called at the end of every step.
	reconcileState(cl *Client)
	handleTimeout(cl *Client, timer sim.Timer)
	// withdrawUnsent withdraws the messages that have not been sent to the host.
	withdrawUnsent(cl *Client)
	// retryMessage handles the Retry button of the local row with the given id.
	retryMessage(cl *Client, id string)
	renderPending(cl *Client, s *screen.Screen)
	// hasPendingSend reports whether a message is still to be delivered.
	hasPendingSend() bool
	// restoreAfterRelaunch returns a new strategy with only the persisted state.
	restoreAfterRelaunch() deliveryStrategy
}

// Upgrade is a value for the Args of [sim.Start] that permanently changes an old client kind to the current one.
type Upgrade struct{}

// New returns a client in its initial state.
func New(config Config) *Client {
	cl := &Client{config: &config}
	switch {
	case config.Kind.IsPhone():
		cl.persistent.delivery = &phone{}
	case config.Kind == DesktopSender:
		cl.persistent.delivery = &sender{}
	default:
		cl.persistent.delivery = &outbox{}
	}
	return cl
}

// Crash implements [sim.Durable].
func (cl *Client) Crash() sim.Node {
	retained := cl.persistent
	retained.delivery = retained.delivery.restoreAfterRelaunch()
	return &Client{config: cl.config, persistent: retained}
}

// Handle implements [sim.Node].
func (cl *Client) Handle(c *sim.Context, msg any) {
	cl.context = c
	if cl.handleMessage(msg) {
		cl.updateSubscription() // Subscribe before sending, so that no update of a message's state is missed.
		cl.persistent.delivery.reconcileState(cl)
		cl.updateSubscription()
		c.Note(cl.Screen())
	} else {
		c.Decline()
	}
	cl.context, cl.reloaded = nil, false
}

func (cl *Client) handleMessage(msg any) bool {
	switch m := msg.(type) {
	case sim.Start:
		if m.Args == (Upgrade{}) {
			cl.upgradeKind()
		}
		cl.context.Note(cl.config)
	case sim.Heal:
		if cl.config.Clock.Skew == 0 {
			return false
		}
		config := *cl.config
		config.Clock.Skew, cl.config = 0, &config
	case sim.Up:
		cl.connected = true
	case sim.Down:
		cl.connected, cl.subscribed = false, false
		if cl.config.Bug == bug.ClientStaysStale {
			cl.subscribed = true
		}
		for len(cl.pendingCalls) > 0 {
			cl.failCall(cl.pendingCalls[0].Op)
		}
	case sim.Timer:
		if !cl.failCall(string(m)) {
			cl.persistent.delivery.handleTimeout(cl, m)
		}
	case *protocol.Frame:
		cl.applyFrame(m)
	case protocol.Response:
		if cl.hasPendingCall(func(r protocol.Request) bool { return r.Op == m.Op && r.Attempt == m.Attempt }) {
			cl.handleResponse(m)
		}
	case Input:
		return m.applyTo(cl)
	}
	return true
}

func (cl *Client) upgradeKind() {
	config := *cl.config
	cl.config = &config
	switch config.Kind {
	case DesktopOld:
		config.Kind = DesktopOutbox
	case PhoneOld:
		config.Kind = Phone
	default:
	}
}

// updateSubscription keeps the client subscribed while the chat is visible or the outbox is not empty (OUTBOX-10).
func (cl *Client) updateSubscription() {
	shouldSubscribe := !cl.hidden
	if box, ok := cl.persistent.delivery.(*outbox); ok && len(box.entries) > 0 {
		shouldSubscribe = true
	}
	if !cl.connected || shouldSubscribe == cl.subscribed {
		return
	}
	method := protocol.Unsubscribe
	cl.subscribed = shouldSubscribe
	if shouldSubscribe {
		method = protocol.Subscribe
	}
	cl.context.Send(hostName, protocol.Request{Method: method})
}

// restoreToComposer appends the text and images of message to the composer.
func (cl *Client) restoreToComposer(message protocol.Request) {
	if cl.persistent.composer != "" {
		message.Text = "\n" + message.Text
	}
	cl.persistent.composer += message.Text
	cl.persistent.imageCount += message.Images
}
