package check

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/spelling"
	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/internal/language"
	"github.com/agentsim/agentsim/scenarios/internal/syntax"
	"github.com/agentsim/agentsim/scenarios/internal/world"
)

var keyPattern = regexp.MustCompile(`^[a-z0-9-]+/[a-z0-9-]+(\+[a-z0-9-]+)*$`)

func (c *Check) loadAcceptedKeys() error {
	if c.options.Accept == "" {
		return nil
	}
	source, err := os.Open(c.options.Accept)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := syntax.Parse(c.options.Accept, source)
	if err != nil {
		return err
	}
	for _, statement := range file.Statements {
		key := statement.Keyword(0)
		if len(statement.Words) > 1 || !keyPattern.MatchString(key) {
			return file.Errorf(statement.Line, "Write one key on each line, such as early-stop-lost/healthy, and any reason after a #.",
				"%.60q does not name a finding", statement)
		}
		if name, validNames := c.findUnknownName(key); name != "" {
			return file.Errorf(statement.Line, spelling.Suggest(name, validNames), "key %q has the unknown name %q", key, name)
		}
		c.acceptedKeys = append(c.acceptedKeys, key)
	}
	return nil
}

// findUnknownName returns the first name in key that is neither a kind of violation nor a fault, with the names that
// are valid in its position. One file may serve several agents, so every agent's faults are valid.
func (c *Check) findUnknownName(key string) (name string, validNames []string) {
	kind, faults, _ := strings.Cut(key, "/")
	if !slices.Contains(blackbox.Kinds, kind) && kind != language.Expectation && c.options.Invariants == nil {
		return kind, blackbox.Kinds
	}
	validNames = []string{string(agent.Healthy)}
	for _, fake := range world.Agents {
		for _, fault := range fake.Program.ListFaults() {
			validNames = append(validNames, fault.Name)
		}
	}
	for fault := range strings.SplitSeq(faults, "+") {
		if !slices.Contains(validNames, fault) {
			return fault, validNames
		}
	}
	return "", nil
}
