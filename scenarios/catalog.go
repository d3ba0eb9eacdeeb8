package scenarios

import (
	"github.com/agentsim/agentsim/internal/fake"
	"github.com/agentsim/agentsim/scenarios/internal/language"
	"github.com/agentsim/agentsim/scenarios/internal/matrix"
	"github.com/agentsim/agentsim/scenarios/internal/world"
)

// ListAgents returns the fake of each agent that a scenario can name. The first is the default.
func ListAgents() (fakes []fake.Program) {
	for _, agent := range world.Agents {
		fakes = append(fakes, agent.Program)
	}
	return fakes
}

// FormatReference returns the documentation of every statement and fault, as Markdown.
func FormatReference() string { return language.FormatReference() }

// Shard returns share number of count even shares of cells. number starts at 1.
func Shard(cells []*Scenario, number, count int) []*Scenario {
	return matrix.Shard(cells, number, count)
}
