package world

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/internal/fake"
	"github.com/agentsim/agentsim/internal/spelling"
	"github.com/agentsim/agentsim/sim"
)

// Agents lists the supported agents. The first is the default.
var Agents = []*Agent{&codex, &claude}

// An Agent combines a fake agent, the host's adapter for it, and the parameters that the checks need.
type Agent struct {
	*host.Agent
	// Program is the fake as an executable. PathVariable is the environment variable that real hosts read its path from.
	Program      fake.Program
	PathVariable string
	// FineNode returns the fake in a mode that lets the host act between any two frames.
	FineNode func() sim.Node
	// Actions lists the names of the fake's own steps.
	Actions []string
	// ListWireNames returns the wire name of each frame in msg, or nil if msg is not a burst of this agent.
	ListWireNames func(msg any) []string
	// HasStatefulCodec is true if decoding a response needs the encoder to have seen the request.
	HasStatefulCodec bool
	// ForkRequest is the wire name, or the argument, by which a host copies a conversation.
	ForkRequest string
	// RequiredResultMembers maps each request of the agent to the member that its schema requires in the result.
	RequiredResultMembers map[string]string

	newNode func(bug.Switch) sim.Node
	races   []string
	// wireNamesByBurst maps the name of each burst that is not a wire name to a pattern of wire names.
	wireNamesByBurst map[string]string
	// translateInput emits the observations for a message from the host to the agent.
	translateInput func(msg any, emit func(any))
	// These are declared here, not read from the adapter, so that the checks stay independent of the host.
	stopTimeout   time.Duration
	hasInputQueue bool
}

// AgentNames lists the names of [Agents].
func AgentNames() (names []string) {
	for _, a := range Agents {
		names = append(names, a.Name)
	}
	return names
}

// LookupAgent returns the agent called name, or nil.
func LookupAgent(name string) *Agent {
	for _, a := range Agents {
		if a.Name == name {
			return a
		}
	}
	return nil
}

// Races lists the named races that can occur with the agent.
func (a *Agent) Races() []string { return slices.Concat(a.Agent.Races(), a.races) }

// FindAgent is a case-insensitive [LookupAgent] for user input. Its error suggests the closest name.
func FindAgent(name string) (*Agent, error) {
	if a := LookupAgent(strings.ToLower(name)); a != nil {
		return a, nil
	}
	return nil, fmt.Errorf("unknown agent %q. %s", name, spelling.Suggest(name, AgentNames()))
}
