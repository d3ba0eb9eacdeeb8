package modelhost

import (
	"slices"
	"strings"

	"github.com/agentsim/agentsim/client"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// A device is a client, its link to the host, and the state of its screen that was last reported.
type device struct {
	name           string // of the client
	protocolName   string // the Device of its commands and reports
	displaysCauses bool
	client         *client.Client
	link           driver.LinkState

	// The user presses these buttons as soon as they are displayed: Delete on the card of each ID, and Continue.
	withdrawnIDs      []string
	isContinuePending bool

	hasReported bool
	rows        []driver.Row
	approvalIDs []string
	isWorking   bool
}

// A binding associates the ID of a command with the message that it created. A retry adds another binding.
type binding struct {
	id, text   string
	clientName string
	key        string // the client's operation ID, or "" if the client did not accept the message
}

func newDevice(options Options, name, protocolName, kind string) device {
	return device{
		name: name, protocolName: protocolName, displaysCauses: options.displaysCauses(kind),
		client: client.New(options.newClientConfig(name, kind)), link: driver.LinkDown,
	}
}

func (d *device) relaunch() device {
	return device{
		name: d.name, protocolName: d.protocolName, displaysCauses: d.displaysCauses,
		client: d.client.Crash().(*client.Client), link: driver.LinkDown,
	}
}

// executeCommand presses the button for command. If the screen never displays that button, nothing happens.
func (a *app) executeCommand(command driver.Command) {
	d := &a.devices[0]
	if command.Device == driver.SecondDevice {
		d = &a.devices[1]
	}
	switch command.Op {
	case driver.Send, driver.Steer:
		a.submitMessage(d, command.ID, command.Text, client.Send{Text: command.Text, Queue: command.Op == driver.Send})
	case driver.Stop:
		a.stepClient(d, "", client.Stop{})
	case driver.Answer:
		if slices.Contains(d.approvalIDs, command.ID) {
			a.stepClient(d, "", client.Answer{Key: command.ID, Decline: !command.Allow})
		}
	case driver.Withdraw:
		d.withdrawnIDs = append(d.withdrawnIDs, command.ID)
	case driver.Retry:
		a.retryMessage(d, command.ID)
	case driver.Continue:
		d.isContinuePending = true
	case driver.Link:
		a.setLinkState(d, command.State)
	case driver.Restart:
		a.isRestarting = true
		a.stepHost("", host.Exit(a.options.Quit))
	}
}

// submitMessage applies input, and binds id to the outbox entry that it creates. Text that the client declines stays
// in the composer.
func (a *app) submitMessage(d *device, id, text string, input client.Input) {
	before := d.client.Screen()
	d.isContinuePending = false
	if !a.stepClient(d, "", input) {
		a.stepClient(d, "", client.Type{Text: "\n" + text})
	}
	created := binding{id: id, text: text, clientName: d.name}
	for _, key := range d.client.Screen().Outbox {
		if !slices.Contains(before.Outbox, key) {
			created.key = key
		}
	}
	a.bindings = append(a.bindings, created)
}

// retryMessage presses the message's Retry or Send now button. If it has neither, the user sends its text again.
func (a *app) retryMessage(d *device, id string) {
	index := slices.IndexFunc(a.bindings, func(b binding) bool { return b.id == id })
	if index < 0 {
		return
	}
	if key, ok := a.findCard(d, id); ok {
		a.stepClient(d, "", client.SendCard{Key: key})
		return
	}
	text, current := a.bindings[index].text, d.client.Screen()
	var input client.Input = client.Send{Text: text, Queue: true}
	for _, row := range slices.Concat(current.Rows(), current.Local) {
		if row.Retry && a.findMessageID(row.Key) == id {
			input = client.Retry{Key: row.Key}
		}
	}
	a.submitMessage(d, id, text, input)
}

func (a *app) pressPendingButtons(d *device) {
	d.isContinuePending = d.isContinuePending && !a.stepClient(d, "", client.Continue{})
	d.withdrawnIDs = slices.DeleteFunc(d.withdrawnIDs, func(id string) bool {
		key, ok := a.findCard(d, id)
		return ok && a.stepClient(d, "", client.DeleteCard{Key: key})
	})
}

func (a *app) findCard(d *device, id string) (key string, ok bool) {
	cards := d.client.Screen().Cards
	if index := slices.IndexFunc(cards, func(card screen.Card) bool { return a.findMessageID(card.Key) == id }); index >= 0 {
		return cards[index].Key, true
	}
	return "", false
}

// findMessageID returns the ID of the command that created the row or card with key, or "" if the host created it.
func (a *app) findMessageID(key string) string {
	operationID, _, _ := strings.Cut(key, ".") // Each submission of a card has the key "CARD.ATTEMPT".
	if index := slices.IndexFunc(a.bindings, func(b binding) bool { return b.key == operationID }); index >= 0 {
		return a.bindings[index].id
	}
	return ""
}
