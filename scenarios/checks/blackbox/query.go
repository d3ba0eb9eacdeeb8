package blackbox

import (
	"slices"
	"strings"

	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// This file has the queries by which an engine decides which actions are enabled, and how long to wait.

// IsBusy reports whether the host has a message open.
func (c *Checker) IsBusy() bool { return c.findMessage(c.isOpen) != nil }

// IsStopping reports whether a Stop has yet to take effect.
func (c *Checker) IsStopping() bool { return c.findMessage(c.isAwaitingStop) != nil }

// IsDelivering reports whether the host has an open message that the agent has not received, and no turn runs.
func (c *Checker) IsDelivering() bool {
	return c.findMessage(func(m *message) bool {
		return c.isOpen(m) && m.state == notReceived && (m.isSteer || !c.IsTurnRunning())
	}) != nil
}

// IsTurnRunning reports whether the agent is running a message of the user.
func (c *Checker) IsTurnRunning() bool { return c.findMessage((*message).isRunning) != nil }

// IsStreamHeld reports whether a "hold:" message is running, and no approval request is open.
func (c *Checker) IsStreamHeld() bool {
	return c.findMessage(func(m *message) bool { return m.isRunning() && strings.Contains(m.text, "hold:") }) != nil && c.countOpenRequests() == 0
}

// IsRestarting reports whether the host has yet to become ready after a quit or a crash.
func (c *Checker) IsRestarting() bool { return c.isRestarting }

// IsAgentRunning reports whether any process of the agent is running.
func (c *Checker) IsAgentRunning() bool { return len(c.processes) > 0 }

// HasHostExited reports whether the host has ended by itself.
func (c *Checker) HasHostExited() bool { return c.isHostExited }

// InjectedFaults lists the faults that have been injected.
func (c *Checker) InjectedFaults() []string { return slices.Clone(c.faults.names) }

// HasMessage reports whether a message has been sent with that id.
func (c *Checker) HasMessage(id string) bool { return c.findByID(id) != nil }

// MessageCount returns the number of messages that have been sent.
func (c *Checker) MessageCount() int { return len(c.messages) }

// IsLastMessageAnswered reports whether the host displays the latest message as completed.
func (c *Checker) IsLastMessageAnswered() bool {
	if len(c.messages) == 0 {
		return false
	}
	m := &c.messages[len(c.messages)-1]
	return m.outcome == driver.Completed || m.outcome == "" && m.isShownEnded && m.state == completed
}

// FindApproval returns the ID of the oldest approval request on device, if the agent waits for an answer.
func (c *Checker) FindApproval(device string) (id string, ok bool) {
	ids := c.screens[getDeviceIndex(device)].approvalIDs
	if len(ids) == 0 || c.countOpenRequests() == 0 {
		return "", false
	}
	return ids[0], true
}

// FindQueuedMessage returns the ID of the oldest message that the host displays as queued or paused.
func (c *Checker) FindQueuedMessage() (id string, ok bool) {
	return c.findID(func(m *message) bool {
		isWaiting := c.isOpen(m) && m.delivery != driver.DeliveryDelivered && !m.isRecorded() || m.delivery == driver.DeliveryPaused
		return m.isQueued && isWaiting && !m.isWithdrawn
	})
}

// FindRetryableMessage returns the ID of the oldest message that the host displays as undelivered or unknown.
func (c *Checker) FindRetryableMessage() (id string, ok bool) {
	return c.findID(func(m *message) bool {
		isUndelivered := m.outcome == driver.Undelivered || m.delivery == driver.DeliveryUndelivered
		return (isUndelivered || m.isInDoubt()) && m.retryCount == 0 && !m.isWithdrawn
	})
}

func (c *Checker) findID(matches func(*message) bool) (id string, ok bool) {
	if m := c.findMessage(matches); m != nil {
		return m.id, true
	}
	return "", false
}

// CanContinue reports whether a quit, a crash or the agent's exit has ended the turn of the latest message.
func (c *Checker) CanContinue() bool {
	return !c.IsBusy() && slices.ContainsFunc(c.interruptions, func(event interruption) bool {
		last, opener := &c.messages[len(c.messages)-1], c.findByID(event.messageID)
		isInTurn := last == opener || last.isSteer && last.isRecorded() && last.process == opener.process && last.turn == opener.turn
		return isInTurn && c.isNoticeRequired(event) && last.hasEnded()
	})
}

// LinkState returns the state of the link of device.
func (c *Checker) LinkState(device string) driver.LinkState {
	if s := &c.screens[getDeviceIndex(device)]; s.hasLinkFault() {
		return s.link
	}
	return driver.LinkUp
}

// A Screen is the reported state of one device.
type Screen struct {
	Rows      []driver.Row
	Text      []string // the parts of every reply
	Approvals int
	IsWorking bool
}

// Screen returns what device displays. The caller must not change it.
func (c *Checker) Screen(device string) Screen {
	s := &c.screens[getDeviceIndex(device)]
	return Screen{Rows: s.rows, Text: s.textParts, Approvals: len(s.approvalIDs), IsWorking: s.isWorking}
}
