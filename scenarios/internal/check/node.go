package check

import (
	"context"
	"strings"
	"time"

	"github.com/agentsim/agentsim/internal/fake"
	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/internal/check/external"
	"github.com/agentsim/agentsim/scenarios/internal/language"
	"github.com/agentsim/agentsim/sim"
)

// RunNode searches every ordering of each scenario, for a host that is a node.
func (c *Check) RunNode(ctx context.Context, host sim.Node) (*Report, error) {
	simulation := &external.Simulation{
		Host: host, Agent: c.agent, Invariants: c.options.Invariants,
		Capabilities: c.newCapabilities(blackbox.Policy{}, fake.ListPipeFaultNames(), "a node has no pipes"),
	}
	simulation.Capabilities.CanCrash = true
	if err := simulation.ReadPolicy(); err != nil {
		return nil, err
	}
	c.report.addUnchecked("the schema of the host's responses: a node exchanges typed frames")
	for _, s := range c.listScenarios(simulation.Capabilities) {
		if c.isSelected(s.name) {
			searched, stateCount := searchScenario(ctx, simulation, s, s.name)
			c.addSearchedCell(searched, stateCount, func() external.Result { return simulation.Run(ctx, searched.program) })
		}
	}
	return c.finish()
}

// searchScenario returns the cell called name for a search of s. If it failed, its program is the shrunk ordering.
func searchScenario(ctx context.Context, simulation *external.Simulation, s *scenario, name string) (searched *cell, stateCount int) {
	startTime := time.Now()
	searched = &cell{name: name, scenario: s, program: s.searchProgram}
	var order []sim.Step
	searched.Result, stateCount, order = simulation.Search(ctx, s.searchProgram)
	if searched.Violation != nil {
		if program, err := language.Compile(s.program.Path(), strings.NewReader(s.searchProgram.FormatWithOrder(order))); err == nil {
			searched.program = program
		}
	}
	searched.elapsed = time.Since(startTime)
	return searched, stateCount
}

// addSearchedCell records the result of a search. It confirms a violation with replay, which runs the cell's program.
func (c *Check) addSearchedCell(searched *cell, stateCount int, replay func() external.Result) {
	c.cells, c.report.States = append(c.cells, searched), c.report.States+stateCount
	if searched.Violation == nil {
		if searched.Err == nil {
			c.report.Exhausted++
		}
		return
	}
	replayed, reproducedCount := replay(), 1
	if replayed.Violation == nil || searched.Violation.Kind == sim.Nondeterministic {
		replayed.Violation, reproducedCount = searched.Violation, 0
	}
	replayed.Marks = searched.Marks
	searched.Result = replayed
	c.addFinding(c.newFinding(searched, reproducedCount, 1), []*cell{searched})
}
