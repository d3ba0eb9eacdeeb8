package host

import (
	"time"

	"github.com/agentsim/agentsim/clocks"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/sim"
)

// Config configures the simulated host. Start from [DefaultConfig].
type Config struct {
	sim.Frozen

	Agent        *Agent
	Profile      Profile
	Capabilities protocol.Capability
	Paired       bool   // the host serves remote clients, and creates no restart offers
	Machine      string // machine name; may be empty
	AutoResume   bool   // the "resume automatically" setting
	PageSize     int    // items per snapshot; a history page has at most 40
	Clock        clocks.Wall
	Timeouts     Timeouts
	Bug          bug.Switch
}

// Timeouts are the durations of the host's timers (TIME-1 to TIME-5).
type Timeouts struct {
	TurnOpen, Request, Grace, Exit, Settings time.Duration
}

// DefaultConfig returns the configuration of a local host with the [Current] profile.
func DefaultConfig(agent *Agent) Config {
	return Config{
		Agent: agent, Capabilities: protocol.AllCapabilities, Machine: "Local Linux", PageSize: 200,
		Timeouts: Timeouts{
			TurnOpen: 5 * time.Second, Request: 30 * time.Second, Grace: 3 * time.Second,
			Exit: 8 * time.Second, Settings: 2 * time.Second,
		},
	}
}

// A Profile is a version of the host. Each profile also has the restrictions of all newer profiles (MIX-1).
type Profile uint8

// The profiles, newest first.
const (
	Current  Profile = iota
	NoFields         // no DATA-10 or WORK-1 fields, no cause rows, no Continue
	Released         // a rejection does not move its message
	Early            // no STOP-13
	Oldest           // a note for every Stop; no scopes, keys or start times
)

func (c *Config) capabilities() protocol.Capability {
	if c.Profile >= NoFields {
		return c.Capabilities &^ protocol.ContinueInterrupted
	}
	return c.Capabilities
}
