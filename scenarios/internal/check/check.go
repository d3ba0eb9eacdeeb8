// Package check tests a host other than the built-in one. It selects the scenarios (matrix.go, scenario.go), has
// package external run or search them, and groups their violations into findings.
package check

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/spelling"
	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/internal/check/external"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/sim"
)

// Options select what to check. Package hostcheck documents them.
type Options struct {
	Agent      string
	Faults     []string
	Match      *regexp.Regexp
	Deep       bool
	Files      []string
	Sources    []Source
	Invariants []sim.Node
	Accept     string
	Out        string
	Trace      io.Writer
}

// A Check is one check of one host. Call one of its Run methods, once.
type Check struct {
	options       Options
	agent         *world.Agent
	faults        []agent.Fault // to inject
	userScenarios []*scenario
	acceptedKeys  []string
	startTime     time.Time

	policy blackbox.Policy // once the host has declared it
	cells  []*cell
	report *Report

	mu       sync.Mutex
	findings map[string]*Finding // by key
}

// New reads the files that options name.
func New(options Options) (*Check, error) {
	fake, err := world.FindAgent(options.Agent)
	if err != nil {
		return nil, err
	}
	c := &Check{
		options: options, agent: fake, startTime: time.Now(), findings: map[string]*Finding{},
		report: &Report{Agent: fake.Name, Inconclusive: map[string]string{}},
	}
	return c, errors.Join(c.loadScenarios(), c.selectFaults(), c.loadAcceptedKeys())
}

const allDefects = "defects"

func (c *Check) isRequested(fault string) bool {
	return slices.Contains(c.options.Faults, fault) || slices.Contains(c.options.Faults, allDefects)
}

func (c *Check) selectFaults() error {
	validNames, omitted := []string{allDefects}, []string(nil)
	for _, fault := range c.agent.Program.ListFaults() {
		validNames = append(validNames, fault.Name)
		if fault.Kind != agent.Defect || slices.Contains(defaultDefects, fault.Name) || c.isRequested(fault.Name) {
			c.faults = append(c.faults, fault)
		} else {
			omitted = append(omitted, fault.Name)
		}
	}
	for _, name := range c.options.Faults {
		if !slices.Contains(validNames, name) {
			return fmt.Errorf("%s has no fault %q. %s", c.agent.Name, name, spelling.Suggest(name, validNames))
		}
	}
	if omitted != nil && c.userScenarios == nil {
		c.report.addUnchecked("defects of the agent that are injected only on request: %s", strings.Join(omitted, ", "))
	}
	return nil
}

// newCapabilities returns the capabilities of a host that declares policy and cannot have unsupportedFaults.
func (c *Check) newCapabilities(policy blackbox.Policy, unsupportedFaults []string, reason string) external.Capabilities {
	for _, fault := range c.faults {
		if fault.Kind == agent.Defect && c.isRequested(fault.Name) {
			policy.StrictDefects = append(policy.StrictDefects, fault.Name)
		}
	}
	if unsupportedFaults != nil && c.userScenarios == nil {
		c.report.addUnchecked("%s: %s", strings.Join(unsupportedFaults, ", "), reason)
	}
	return external.Capabilities{Policy: policy, UnsupportedFaults: unsupportedFaults}
}

var errNoMatch = errors.New("no cell matches; cells have names such as stop@turn/started and huge-line")
