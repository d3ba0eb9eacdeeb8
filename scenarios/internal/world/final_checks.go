package world

import (
	"slices"

	"github.com/agentsim/agentsim/client"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios/observe"
)

// maxTimeouts limits the timers that may fire while a healed world runs to quiescence.
const maxTimeouts = 64

// RunFinalChecks ends every run: it heals, runs to quiescence and checks, then sends a probe message from each
// client and repeats. A blocked outbox violates no safety invariant, so only the probe detects it.
func (c Chat) RunFinalChecks() {
	c.Heal()
	c.RunUntilQuiescent(maxTimeouts)
	c.Start(Host, nil)
	c.runUntilIdle()
	for _, device := range c.Clients {
		if c.Screen(device.Name).Hidden {
			c.Observe(observe.QuiescentScreen{Client: device.Name, Screen: c.Screen(device.Name)})
			c.SendInput(device.Name, client.Show(true))
			c.runUntilIdle()
		}
	}
	c.observeQuiescentState(true)
	for _, device := range c.Clients {
		text := "say: still there, " + device.Name + "?"
		c.SendInput(device.Name, client.Send{Text: text})
		c.Observe(observe.ProbeSent{Client: device.Name, Text: text})
		c.runUntilIdle()
	}
	c.observeQuiescentState(false)
}

// runUntilIdle runs the world to quiescence, answering every prompt and releasing every held stream.
func (c Chat) runUntilIdle() {
	firstClient := c.Clients[0].Name
	for range maxTimeouts {
		c.RunUntilQuiescent(maxTimeouts)
		s := c.Screen(firstClient)
		if index := slices.IndexFunc(s.Rows(), func(row screen.Row) bool { return row.Active && row.Pending }); index >= 0 {
			c.SendInput(firstClient, client.Answer{Key: s.Rows()[index].Key})
		} else if s.Working {
			c.SendInput(c.Agent(), agent.Release{Target: agent.Streams})
			if c.ListEnabledSteps() == nil && !c.SendInput(firstClient, client.LoadOlder{}) {
				return
			}
		} else {
			return
		}
	}
}

// maxOlderPages limits the pages of history that each client loads in the final checks.
const maxOlderPages = 50

// observeQuiescentState reports every screen to the monitors. The first pass also audits every partial page, and
// loads no older history on the clients, because loading it could unblock a stuck message.
func (c Chat) observeQuiescentState(isFirstPass bool) {
	c.SendInput(Host, host.Inspect{Pages: isFirstPass})
	for _, device := range c.Clients {
		for pages := 0; !isFirstPass && pages < maxOlderPages && c.Failure() == nil; pages++ {
			if !c.SendInput(device.Name, client.LoadOlder{}) {
				break
			}
			c.RunUntilIdle()
		}
		c.Observe(observe.QuiescentScreen{Client: device.Name, Screen: c.Screen(device.Name)})
	}
}
