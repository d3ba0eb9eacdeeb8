package language

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/client"
	"github.com/agentsim/agentsim/scenarios/internal/world"

	"github.com/agentsim/agentsim/clocks"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/host/protocol"
)

const maxClients = 8

var (
	capabilities = map[string]protocol.Capability{
		"conversation-stop": protocol.ConversationStop, "continue": protocol.ContinueInterrupted, "prompt-cancel": protocol.PromptCancel,
		"queued-messages": protocol.QueuedMessages, "retry-message": protocol.RetryInPlace,
	}
	capabilityNames   = slices.Sorted(maps.Keys(capabilities))
	clockNames        = []string{string(clocks.Rising), string(clocks.Tied), string(clocks.Backward), string(clocks.Rounded)}
	clientNamePattern = regexp.MustCompile(`^\pL[\pL\pM\pN_-]*$`)
)

var settingVerbs = []verb{
	newCompileTimeVerb("agent", strings.Join(world.AgentNames(), "|"), "Selects the agent. The default is the first.", func(p *parser) {
		if agent := world.LookupAgent(p.parseChoice("agent", world.AgentNames()...)); agent != nil {
			p.Host.Agent = agent.Agent
		}
	}),
	newCompileTimeVerb("client", "NAME "+strings.Join(world.ClientKinds, "|")+" [LOCALE]",
		"Adds a client. The default is one desktop-sender named desk, in English.", (*parser).addClient),
	newCompileTimeVerb("set profile", strings.Join(world.Profiles, "|"), "Selects the host's version.", func(p *parser) {
		p.Host.Profile = host.Profile(max(slices.Index(world.Profiles, p.parseChoice("profile", world.Profiles...)), 0))
	}),
	newCompileTimeVerb("set without", strings.Join(capabilityNames, "|"), "Removes a capability from the host.", func(p *parser) {
		p.Host.Capabilities &^= capabilities[p.parseChoice("capability", capabilityNames...)]
	}),
	newCompileTimeVerb("set paired", "", "Runs the host on a remote machine: calls time out, and there are no restart offers.", func(p *parser) {
		p.Host.Paired = true
		if p.Host.Machine == host.DefaultConfig(nil).Machine {
			p.Host.Machine = "Studio"
		}
	}),
	newCompileTimeVerb("set machine", "TEXT", "Sets the name of the host's machine, which may be empty.", func(p *parser) { p.Host.Machine = p.parseQuotedText() }),
	newCompileTimeVerb("set auto-resume", "", "Resumes interrupted chats at launch without confirmation.", func(p *parser) { p.Host.AutoResume = true }),
	newCompileTimeVerb("set page-size", "N", "Sets the number of items in a page of history. The default is 200.", func(p *parser) { p.Host.PageSize = p.parseInteger(1) }),
	newCompileTimeVerb("set clock", strings.Join(clockNames, "|"), "Sets the policy for the host's timestamps.", func(p *parser) {
		p.Host.Clock.Policy = clocks.Policy(p.parseChoice("clock", clockNames...))
	}),
	newCompileTimeVerb("set skew", "CLIENT DURATION", "Offsets a client's clock by a positive or negative duration, until heal.", func(p *parser) {
		index := slices.Index(p.ClientNames(), p.parseChoice("client", p.ClientNames()...))
		skew := p.parseDuration()
		if index >= 0 {
			p.Clients[index].Clock.Skew = skew
		}
	}),
	newCompileTimeVerb("set lagging", "CLIENT", "Delivers frames to a client asynchronously instead of immediately.", func(p *parser) {
		p.Lagging = append(p.Lagging, p.parseChoice("client", p.ClientNames()...))
	}),
	newCompileTimeVerb("set watched", "", "Compares every frame with a newly opened chat in sweeps too, not only at quiescence.", func(p *parser) { p.Watched = true }),
}

func (p *parser) addClient() {
	name := p.parseWord("name")
	reserved := append([]string{world.Host, "race", "order", "meanwhile", "end", "with", "message", "limit", "reached"}, world.AgentNames()...)
	for _, v := range verbs {
		reserved = append(reserved, getWord(v.pattern, 0))
	}
	switch {
	case !clientNamePattern.MatchString(name) || slices.Contains(reserved, name) || slices.Contains(p.ClientNames(), name):
		p.setError("Choose another single word, such as desk or phone.", "client name %q is invalid, reserved or already in use", truncateText(name))
	case len(p.Clients) == maxClients:
		p.setError("Remove a client.", "a scenario has at most %d clients", maxClients)
	}
	config := client.DefaultConfig(name, client.Kind(p.parseChoice("kind of client", world.ClientKinds...)))
	if p.hasMoreWords() {
		config.Locale = p.parseChoice("locale", client.ListLocales()...)
	}
	p.Clients = append(p.Clients, config)
}
