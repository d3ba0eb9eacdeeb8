package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentsim/agentsim/internal/fake"
	"github.com/agentsim/agentsim/internal/spelling"
	"github.com/agentsim/agentsim/scenarios"
)

// If the executable is installed under an agent's name, it runs as that agent's fake.
func init() {
	for _, program := range scenarios.ListAgents() {
		program.MainIfInstalled()
	}
}

func listAgentNames() (names []string) {
	for _, program := range scenarios.ListAgents() {
		names = append(names, program.Name)
	}
	return names
}

// getFakeProgram returns the fake of a valid agent name.
func getFakeProgram(name string) fake.Program {
	return scenarios.ListAgents()[slices.Index(listAgentNames(), name)]
}

// An agentName is the value of --agent: empty, or the name of one of [scenarios.ListAgents].
type agentName string

func (n *agentName) String() string { return string(*n) }
func (n *agentName) Type() string   { return strings.Join(listAgentNames(), "|") }

func (n *agentName) Set(value string) error {
	if !slices.Contains(listAgentNames(), strings.ToLower(value)) {
		return fmt.Errorf("unknown agent %q. %s", value, spelling.Suggest(value, listAgentNames()))
	}
	*n = agentName(strings.ToLower(value))
	return nil
}

func addAgentFlag(cmd *cobra.Command, name *string, usage string) {
	cmd.PersistentFlags().Var((*agentName)(name), "agent", usage)
	_ = cmd.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions(listAgentNames(), cobra.ShellCompDirectiveNoFileComp))
}
