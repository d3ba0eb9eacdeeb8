// Package world assembles the simulated host, its clients, a fake agent and the checks into a [sim.World].
//
// Simulation events are translated into observations (translate.go). Every run ends with the same final
// checks (final_checks.go), which also render the chat as other clients would (audit.go).
package world

import (
	"slices"

	"github.com/agentsim/agentsim/client"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios/checks"
	"github.com/agentsim/agentsim/sim"
)

// Host is the name of the host's node.
const Host = "host"

// The names of the host versions, indexed by [host.Profile], and of the client kinds.
var (
	Profiles    = []string{"current", "no-fields", "released", "early", "oldest"}
	ClientKinds = []string{
		string(client.DesktopSender), string(client.DesktopOutbox), string(client.DesktopOld), string(client.Phone), string(client.PhoneOld),
	}
)

// A Config describes the nodes of a world.
type Config struct {
	Host    host.Config
	Clients []client.Config
	Lagging []string // clients whose frames are delivered asynchronously
	Watched bool     // compare with a newly connected client after every frame, not only at quiescence
}

// Agent returns the agent's name.
func (c *Config) Agent() string { return c.Host.Agent.Name }

// ClientNames lists the clients' names.
func (c *Config) ClientNames() (names []string) {
	for _, device := range c.Clients {
		names = append(names, device.Name)
	}
	return names
}

// BuildWorld returns the nodes, links and monitors, with bug b enabled. The caller adds the steps.
func (c *Config) BuildWorld(b bug.Switch) sim.World {
	server, agent := c.Host, c.Agent()
	server.Bug = b
	w := sim.World{
		Members:     []sim.Member{{Name: Host, Node: host.New(server)}, {Name: agent, Node: LookupAgent(agent).newNode(b), Process: true}},
		Links:       []sim.Link{{From: agent, To: Host}, {From: Host, To: agent}},
		Monitors:    []sim.Node{&checks.Monitor{}},
		Translate:   translator{watched: c.Watched}.translate,
		ListAliases: LookupAgent(agent).ListAliases,
	}
	for _, device := range c.Clients {
		device.Paired, device.Bug = server.Paired, b
		w.Members = append(w.Members, sim.Member{Name: device.Name, Node: client.New(device)})
		w.Links = append(w.Links,
			sim.Link{From: Host, To: device.Name, Synchronous: !slices.Contains(c.Lagging, device.Name)},
			sim.Link{From: device.Name, To: Host})
	}
	return w
}

// A Chat is a run of a [Config]'s world.
type Chat struct {
	*sim.Run
	*Config
}

// Screen returns the current screen of the client called name.
func (c Chat) Screen(name string) *screen.Screen { return c.Node(name).(*client.Client).Screen() }

// Checks returns the invariant monitor of the run.
func (c Chat) Checks() *checks.Monitor { return c.Monitor(0).(*checks.Monitor) }
