package matrix

import (
	"slices"
	"sync"

	"github.com/agentsim/agentsim/scenarios/internal/world"
)

// A fault is one value of the fault axis. If the host or the agent has a fault called name, the cell arms it with "may".
type fault struct {
	name            string
	requiredActions []string // if not nil, the workload must contain one of these actions
	setting         string
	thread          []string // steps that run concurrently with the workload
}

// coreFaults are crossed with every Codex workload.
var coreFaults = []fault{
	{name: "refuse-interrupt", requiredActions: stopActions},
	{name: "fail-interrupt", requiredActions: stopActions},
	{name: "ignore-interrupt", requiredActions: stopActions},
	{name: "withhold-echo"},
	{name: "stall-echo"},
	{name: "delay-start-response"},
	{name: "delay-turn-started"},
	{name: "exit"},
	{name: "resist-kill", requiredActions: agentKillActions},
}

var allFaults = slices.Concat(coreFaults, []fault{
	{name: "events-before-response"},
	{name: "refuse-then-complete", requiredActions: slices.Concat(stopActions, []string{"send"})},
	{name: "silent-after-interrupt", requiredActions: stopActions},
	{name: "begin-turn"},
	{name: "slow-start"},
	{name: "fail-start"},
	{name: "outlive-host", requiredActions: []string{"crash", "exit"}},
	{name: "ignore-task-stop", requiredActions: []string{"stop-task"}},

	{name: "lose-request", setting: "paired"},
	{name: "lose-answer", setting: "paired"},
	{name: "outcome-unknown"},
	{name: "fail-write"},
	{name: "fail-agent-write"},
	{name: "lose-record"},
	{name: "fail-receipt", requiredActions: stopActions},
	{name: "delay-cleanup", requiredActions: []string{"stop", "stop-turn", "close", "quit", "update"}},
	{name: "unreadable-tasks", requiredActions: []string{"stop-task"}},
	{name: "slow"},
	{name: "slow-settings", requiredActions: hostExitActions},
	{name: "fail-start-record", requiredActions: hostExitActions},
	{name: "fail-end-record", requiredActions: []string{"quit", "update", "exit"}},
	{name: "damage-record", requiredActions: hostExitActions},
	{name: "unstamped-owner", requiredActions: hostExitActions},
	{name: "kill-during-quit", requiredActions: []string{"quit", "update"}},

	{name: "dropped-link", thread: []string{"CLIENT disconnect", "CLIENT reconnect"}},
	{name: "lagging-link", setting: "lagging CLIENT"},
	{name: "tied-clock", setting: "clock tied"},
	{name: "backward-clock", setting: "clock backward"},
})

func (f fault) isApplicable(s workload) bool {
	return f.requiredActions == nil || containsAny(s.actions, f.requiredActions)
}

// nodesByFault maps each fault name to the nodes that support it.
var nodesByFault = sync.OnceValue(func() map[string][]string {
	nodes := map[string][]string{}
	for _, node := range append(world.AgentNames(), world.Host) {
		for _, name := range world.FaultNames(node) {
			nodes[name] = append(nodes[name], node)
		}
	}
	return nodes
})

// findTargetNode returns the node that f is injected into in a chat with agent, or "".
func (f fault) findTargetNode(agent string) string {
	for _, node := range nodesByFault()[f.name] {
		if node == agent || node == world.Host {
			return node
		}
	}
	return ""
}

// supportsFaults reports whether every one of faults applies to a chat with agent.
func supportsFaults(agent string, faults []fault) bool {
	return !slices.ContainsFunc(faults, func(f fault) bool { return f.findTargetNode(agent) == "" && f.setting == "" && f.thread == nil })
}
