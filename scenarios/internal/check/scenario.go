package check

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/scenarios/internal/check/external"
	"github.com/agentsim/agentsim/scenarios/internal/language"
	"github.com/agentsim/agentsim/scenarios/internal/syntax"
)

// A scenario is a built-in scenario or a file. It has one cell, or one for each point of its race.
type scenario struct {
	name    string
	program *language.Program
	// searchProgram is what a search explores: program, or a variant with more orderings.
	searchProgram *language.Program
	granularity   granularity
}

// validate returns an error for the first step that a host with capabilities cannot perform.
func (s *scenario) validate(capabilities external.Capabilities) error {
	for _, step := range s.program.ListSteps() {
		if err := capabilities.ValidateAction(step.Action); err != nil {
			return fmt.Errorf("%s cannot be executed: %w", s.program.DescribeStep(step), err)
		}
	}
	return nil
}

// A Source is the text of a scenario that is not in a file.
type Source struct{ Name, Text string }

func (c *Check) loadScenarios() error {
	for _, path := range c.options.Files {
		paths, err := syntax.FindScenarios(path)
		if err != nil {
			return err
		}
		for _, path := range paths {
			if err := c.loadFile(path); err != nil {
				return err
			}
		}
	}
	for _, source := range c.options.Sources {
		if err := c.addScenario(source.Name, source.Name, strings.NewReader(source.Text)); err != nil {
			return err
		}
	}
	return nil
}

func (c *Check) loadFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return c.addScenario(strings.TrimSuffix(filepath.Base(path), ".scenario"), path, file)
}

func (c *Check) addScenario(name, path string, source io.Reader) error {
	program, err := language.Compile(path, source)
	if err != nil {
		return err
	}
	if program.Agent() != c.agent.Name {
		return fmt.Errorf(`%s: the scenario is for %s, but the check is for %s. A file names its agent in a first line such as "agent %[3]s"`,
			path, program.Agent(), c.agent.Name)
	}
	if slices.ContainsFunc(c.userScenarios, func(other *scenario) bool { return other.name == name }) {
		name = strings.TrimSuffix(filepath.ToSlash(path), ".scenario")
	}
	c.userScenarios = append(c.userScenarios, &scenario{name: name, program: program, searchProgram: program, granularity: everyFrame})
	return nil
}

// listScenarios returns the scenarios for a host with capabilities. Each of the user's scenarios that the host
// cannot perform becomes an inconclusive cell instead.
func (c *Check) listScenarios(capabilities external.Capabilities) (scenarios []*scenario) {
	c.policy = capabilities.Policy
	if c.userScenarios == nil {
		scenarios = listBuiltinScenarios(c.agent.Name, c.faults, capabilities)
	}
	for _, s := range c.userScenarios {
		for _, setting := range s.program.ListSettings() {
			c.report.addUnchecked("%s (it configures only the built-in host)", setting)
		}
		if err := s.validate(capabilities); err == nil {
			scenarios = append(scenarios, s)
		} else if c.isSelected(s.name) || s.program.HasRace() && c.maySelect(s.name) {
			c.cells = append(c.cells, &cell{name: s.name, scenario: s, Err: err})
		}
	}
	return scenarios
}

func (c *Check) isSelected(cellName string) bool {
	return c.options.Match == nil || c.options.Match.MatchString(cellName)
}

// maySelect reports false if the pattern is anchored to another name, so that the scenario needs no survey.
func (c *Check) maySelect(scenarioName string) bool {
	match := c.options.Match
	if match == nil || !strings.HasPrefix(match.String(), "^") {
		return true
	}
	prefix, _ := match.LiteralPrefix()
	return strings.HasPrefix(scenarioName+"@", prefix) || strings.HasPrefix(prefix, scenarioName)
}
