package matrix

import (
	"fmt"
	"slices"

	"github.com/agentsim/agentsim/internal/deepcopy"
	"github.com/agentsim/agentsim/scenarios/internal/world"
)

// A cellSpec is a point on the matrix's axes.
type cellSpec struct {
	workload
	configuration
	faults []fault
}

// A workload is an initial message and the actions that follow it.
type workload struct {
	promptPrefix string // the prefix that scripts the agent's first turn
	actions      []string
}

// A configuration is the agent, client kind and host profile of a cell.
type configuration struct{ agent, client, profile string }

var (
	hostExitActions  = []string{"quit", "update", "crash", "exit"}
	stopActions      = []string{"stop", "stop-turn", "cancel"}
	agentKillActions = slices.Concat(stopActions, hostExitActions, []string{"close"})
	codexActions     = slices.Concat([]string{"send", "compact", "stop", "relaunch"}, hostExitActions)
	allActions       = slices.Concat(codexActions, []string{
		"type", "queue", "send-now", "delete-card", "resume-queue", "stop-turn", "answer", "cancel", "stop-task", "continue", "close",
	})
	// prerequisites maps an action to the actions of which at least one must precede it.
	prerequisites = map[string][]string{
		"send-now":     slices.Concat(hostExitActions, []string{"close", "queue"}),
		"delete-card":  slices.Concat(hostExitActions, []string{"close", "queue"}),
		"resume-queue": slices.Concat(hostExitActions, []string{"close", "stop"}),
		"continue":     hostExitActions,
	}
)

// generateSequences returns every sequence of up to n actions.
func generateSequences(actions []string, n int) [][]string {
	all := [][]string{nil}
	for i := 0; len(all[i]) < n; i++ {
		for _, action := range actions {
			all = append(all, append(slices.Clone(all[i]), action))
		}
	}
	return all
}

func containsAny(actions, candidates []string) bool {
	return slices.ContainsFunc(actions, func(action string) bool { return slices.Contains(candidates, action) })
}

// generateWorkloads returns every valid workload of up to n actions.
func generateWorkloads(n int) (all []workload) {
	for _, actions := range generateSequences(allActions, n) {
		valid := true
		for i, action := range actions {
			valid = valid && (prerequisites[action] == nil || containsAny(actions[:i], prerequisites[action]))
		}
		switch {
		case !valid:
		case slices.Contains(actions, "stop-task"):
			all = append(all, workload{promptPrefix: "background", actions: actions})
		case containsAny(actions, []string{"answer", "cancel"}):
			all = append(all, workload{promptPrefix: "ask", actions: actions}, workload{promptPrefix: "question", actions: actions})
		default:
			all = append(all, workload{promptPrefix: "say", actions: actions})
		}
	}
	return all
}

// generateCodexSpecs returns the core of the matrix: Codex on both desktop clients, crossed with coreFaults.
func generateCodexSpecs() (specs []cellSpec) {
	for _, actions := range generateSequences(codexActions, 3) {
		if len(actions) == 3 && (!slices.Contains(actions, "send") || !slices.Contains(actions, "stop")) {
			continue
		}
		for _, kind := range []string{"desktop-sender", "desktop-outbox"} {
			p := cellSpec{promptPrefix: "say", actions: actions, agent: "codex", client: kind, profile: "current"}
			specs = append(specs, p)
			for i := range coreFaults {
				p.faults = coreFaults[i : i+1]
				specs = append(specs, p)
			}
		}
	}
	return specs
}

// selectConfiguration enumerates all configurations by index n, such that consecutive ones differ on every axis.
func selectConfiguration(n int) configuration {
	agents, clients, profiles := world.Agents, world.ClientKinds, world.Profiles
	return configuration{
		agent:   agents[n%len(agents)].Name,
		client:  clients[n%len(clients)],
		profile: profiles[(n+n/(len(agents)*len(clients)))%len(profiles)],
	}
}

var configurationCount = len(world.Agents) * len(world.ClientKinds) * len(world.Profiles)

// isCompatibleWith reports whether c supports the actions and faults of p.
func (p cellSpec) isCompatibleWith(c configuration) bool {
	newDesktop := c.client == "desktop-sender" || c.client == "desktop-outbox"
	return (!slices.Contains(p.actions, "continue") || c.profile == "current" && newDesktop) &&
		supportsFaults(c.agent, p.faults)
}

// combineWithFaults returns s without faults, and with each applicable set of n faults.
func combineWithFaults(s workload, n int) []cellSpec {
	specs := []cellSpec{{workload: s}}
	for i, f := range allFaults {
		if n == 1 && f.isApplicable(s) {
			specs = append(specs, cellSpec{workload: s, faults: allFaults[i : i+1]})
		}
		for _, g := range allFaults[:i] {
			if n != 2 || !f.isApplicable(s) || !g.isApplicable(s) {
				continue
			}
			pair := []fault{g, f}
			if slices.ContainsFunc(world.Agents, func(a *world.Agent) bool { return supportsFaults(a.Name, pair) }) {
				specs = append(specs, cellSpec{workload: s, faults: pair})
			}
		}
	}
	return specs
}

// rotateConfigurations assigns one configuration to each workload and fault set, round robin, so that every
// action and fault is paired with every agent, client and profile.
func rotateConfigurations(all []workload, faultCount int) (specs []cellSpec) {
	for i, s := range all {
		for n, p := range combineWithFaults(s, faultCount) {
			p.configuration = p.findCompatibleConfiguration(n + 7*i)
			specs = append(specs, p)
		}
	}
	return specs
}

func (p cellSpec) findCompatibleConfiguration(startIndex int) configuration {
	for n := range configurationCount {
		if c := selectConfiguration(startIndex + n); p.isCompatibleWith(c) {
			return c
		}
	}
	panic(fmt.Sprintf("matrix: neither the host nor any agent has the faults %v", p.faults))
}

// crossConfigurations pairs each workload and single fault with every compatible configuration.
func crossConfigurations(all []workload) (specs []cellSpec) {
	for _, s := range all {
		for _, p := range combineWithFaults(s, 1) {
			for n := range configurationCount {
				p.configuration = selectConfiguration(n)
				if p.isCompatibleWith(p.configuration) {
					specs = append(specs, p)
				}
			}
		}
	}
	return specs
}

func (p cellSpec) computeShuffleKey() uint64 {
	h := deepcopy.MixString(deepcopy.MixString(1, p.promptPrefix), p.agent+p.profile)
	for _, action := range p.actions {
		h = deepcopy.MixString(h, action)
	}
	return h
}
