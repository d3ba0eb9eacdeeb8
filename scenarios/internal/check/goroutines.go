package check

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/agentsim/agentsim/internal/fake"
	"github.com/agentsim/agentsim/internal/output"
	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/internal/check/external"
	"github.com/agentsim/agentsim/scenarios/internal/check/replay"
)

// searchSuffix follows the name of a scenario in the name of the cell that searches it on a Go host.
const searchSuffix = "@every-order"

// maxHostStarts bounds the instances of a Go host that the search of one scenario may start, unless it is deep.
const maxHostStarts = 20_000

// A goroutineCheck runs each scenario on a Go host twice over: as single runs on an embedded fake, which has pipes
// and signals, and as a search through a [replay.Node].
type goroutineCheck struct {
	liveCheck
	t    *testing.T // of the current scenario
	host replay.HostFunc
	trie *replay.Trie
	// searchErr is the reason why the host cannot be searched, once that is known.
	searchErr error
}

// RunGoroutines checks a Go host. With hasSubtests, each scenario is a subtest of t, which its findings fail.
func (c *Check) RunGoroutines(t *testing.T, host replay.HostFunc, hasSubtests bool) (*Report, error) {
	t.Helper()
	g := &goroutineCheck{Check: c, ctx: t.Context(), t: t, host: host, trie: replay.NewTrie(c.agent)}
	g.withHost = g.runInBubble
	g.capabilities = c.newCapabilities(blackbox.Policy{}, []string{"stderr-flood", "linger-after-signal"},
		"an embedded agent has unbounded pipes and no second process")
	return g.run(func(scenarios []*scenario) (err error) {
		g.searchErr = g.validateSearch()
		for _, s := range scenarios {
			switch {
			case err != nil, !c.isSelected(s.name) && !c.maySelect(s.name):
			case hasSubtests:
				t.Run(s.name, func(t *testing.T) { err = g.testScenario(t, s) })
			default:
				err = g.checkScenario(s)
			}
		}
		if g.searchErr != nil {
			c.report.addUnchecked("every ordering, so only single runs were checked: %v", g.searchErr)
		}
		return err
	})
}

func (g *goroutineCheck) testScenario(t *testing.T, s *scenario) error {
	t.Helper()
	g.t = t
	firstIndex := len(g.cells)
	err := g.checkScenario(s)
	var reported []*Finding
	for _, c := range g.cells[firstIndex:] {
		f := c.finding
		if f == nil || slices.Contains(reported, f) || slices.Contains(g.acceptedKeys, f.Key) {
			continue
		}
		reported = append(reported, f)
		t.Errorf("%s: %s: %s", c.name, f.Key, output.Escape(c.Violation.Message))
	}
	if err == nil && len(g.cells) == firstIndex {
		t.Skip("no cell matches")
	}
	return err
}

func (g *goroutineCheck) checkScenario(s *scenario) error {
	cells, err := g.runScenarios([]*scenario{s})
	simulation := g.newSimulation(g.trie)
	name := s.name + searchSuffix
	if err != nil || g.searchErr != nil || !g.isSelected(name) || s.validate(simulation.Capabilities) != nil {
		return err
	}
	if slices.ContainsFunc(cells, func(c *cell) bool { return c.Violation != nil }) {
		return nil // A search would stop at the same violation.
	}
	var searched *cell
	var stateCount int
	err = g.withTrie(g.trie, name, func(ctx context.Context) { searched, stateCount = searchScenario(ctx, simulation, s, name) })
	switch {
	case errors.Is(err, replay.ErrBudget):
		g.report.addUnchecked("every ordering of %s: %v", s.name, err)
	case errors.Is(err, replay.ErrNondeterministic), errors.Is(err, replay.ErrUnsupported):
		g.report.addUnchecked("every ordering of %s, so only its single runs were checked: %v", s.name, err)
	case err != nil:
		return err
	default:
		g.addSearchedCell(searched, stateCount, func() external.Result { return g.runOnNewInstance(searched) })
	}
	return nil
}

func (g *goroutineCheck) newSimulation(trie *replay.Trie) *external.Simulation {
	return &external.Simulation{
		Host: replay.NewNode(trie, g.policy.MaxIdleTime()-time.Second), Agent: g.agent, Invariants: g.options.Invariants,
		Capabilities: external.Capabilities{Policy: g.policy, UnsupportedFaults: fake.ListPipeFaultNames()},
	}
}

// withTrie calls use with a context that ends if trie aborts, and returns the reason for that.
func (g *goroutineCheck) withTrie(trie *replay.Trie, name string, use func(context.Context)) error {
	ctx, abort := context.WithCancelCause(g.ctx)
	defer abort(nil)
	maxStarts := maxHostStarts
	if g.options.Deep {
		maxStarts = math.MaxInt
	}
	trie.Open(g.host, replay.Bubble{T: g.t, Scenario: name}, maxStarts, abort)
	defer trie.Close()
	use(ctx)
	return context.Cause(ctx)
}

func (g *goroutineCheck) runOnNewInstance(c *cell) (result external.Result) {
	trie := replay.NewTrie(g.agent)
	if err := g.withTrie(trie, c.name, func(ctx context.Context) { result = g.newSimulation(trie).Run(ctx, c.program) }); err != nil {
		return external.Result{Err: err}
	}
	return result
}

// validateSearch returns an error unless the host passes a plain turn with a simulated agent, as it has with an
// embedded one.
func (g *goroutineCheck) validateSearch() error {
	s := baselineTemplate.compile(g.agent.Name, "", g.capabilities)
	result := g.runOnNewInstance(&cell{name: s.name, program: s.program})
	if result.Violation != nil {
		return fmt.Errorf("%w: in a plain turn, %s", replay.ErrUnsupported, result.Violation.Message)
	}
	return result.Err
}
