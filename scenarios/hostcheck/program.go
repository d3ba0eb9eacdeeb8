package hostcheck

import (
	"context"

	"github.com/agentsim/agentsim/scenarios/internal/check"
)

// The input and the result of [Checker.RunProgram].
type (
	// A Program is a host that runs as a process, with the options that apply only to one.
	Program = check.Program
	// A Report is the result of a check. Its JSON form is the output of "agentsim check --json".
	Report = check.Report
)

// A Checker is the engine of "agentsim check". It serves one call of [Checker.RunProgram].
type Checker struct{ check *check.Check }

// NewChecker reads the files that options name. If options.Out is empty, no scenario is saved.
func NewChecker(options Options) (Checker, error) {
	c, err := options.newCheck()
	return Checker{c}, err
}

// RunProgram checks host. Its agent is the current executable, which must therefore call MainIfInstalled of the
// fake's Program first. If a scenario cannot be saved, RunProgram returns both the report and the error.
func (c Checker) RunProgram(ctx context.Context, host Program) (*Report, error) {
	return c.check.RunProgram(ctx, host)
}
