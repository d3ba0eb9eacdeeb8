// Package scenarios runs chat scenarios on the simulated host, clients and agents, and checks every
// invariant after each step.
//
// A [Scenario] comes from a file ([Load]; docs/scenarios.md defines the language), from Go ([Story]) or from
// the built-in [Matrix]. [Run] executes it once, and [Sweep] explores every ordering of its race block. [Test],
// [TestRun] and [TestSweep] do the same inside go test.
package scenarios

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentsim/agentsim/scenarios/internal/language"
	"github.com/agentsim/agentsim/scenarios/internal/matrix"
	"github.com/agentsim/agentsim/scenarios/internal/syntax"
)

// A Scenario is a world configuration and the steps to run in it. It is safe for repeated and concurrent use.
type Scenario struct {
	Name string
	// Axes holds the coordinates of a built-in matrix cell: its agent, client, profile, story and fault.
	Axes map[string]string

	program func() *language.Program
}

// Load reads the scenario file at path. A syntax error starts with the path and line number.
func Load(path string) (*Scenario, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Parse(path, file)
}

// LoadAll reads the scenario files at paths. A directory is searched recursively for *.scenario files, and
// must contain at least one. Scenarios whose base names collide are named by their paths.
func LoadAll(paths ...string) (all []*Scenario, err error) {
	countByName := map[string]int{}
	for _, path := range paths {
		files, err := syntax.FindScenarios(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			s, err := Load(file)
			if err != nil {
				return nil, err
			}
			all, countByName[s.Name] = append(all, s), countByName[s.Name]+1
		}
	}
	for _, s := range all {
		if countByName[s.Name] > 1 {
			s.Name = strings.TrimSuffix(filepath.ToSlash(s.program().Path()), ".scenario")
		}
	}
	return all, nil
}

// Parse reads a scenario from source. path determines its Name and is used in error messages.
func Parse(path string, source io.Reader) (*Scenario, error) {
	program, err := language.Compile(path, source)
	if err == nil {
		err = program.ValidateForModel()
	}
	if err != nil {
		return nil, err
	}
	return &Scenario{Name: strings.TrimSuffix(filepath.Base(path), ".scenario"), program: func() *language.Program { return program }}, nil
}

// Matrix returns the built-in cells, smallest and most varied first. docs/sweeps.md describes their
// coverage, and the cells that deep adds.
func Matrix(deep bool) (cells []*Scenario) {
	for _, cell := range matrix.Cells(deep) {
		cells = append(cells, &Scenario{Name: cell.Name, Axes: cell.Axes, program: func() *language.Program {
			program, err := language.Compile(cell.Name, strings.NewReader(cell.Text()))
			if err != nil {
				panic(err)
			}
			return program
		}})
	}
	return cells
}

// Agent returns the name of the agent that the scenario runs, such as "codex".
func (s *Scenario) Agent() string {
	if name := s.Axes["agent"]; name != "" {
		return name
	}
	return s.program().Agent()
}

// String returns the scenario's text.
func (s *Scenario) String() string { return s.program().String() }
