package compatibility_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/examples/node"
	"github.com/agentsim/agentsim/scenarios/hostcheck"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/sim"
)

// A stopIgnoringHost is the example host, except that it discards Stop commands.
type stopIgnoringHost struct{ node.Host }

func (h *stopIgnoringHost) Handle(c *sim.Context, message any) {
	command, isCommand := message.(driver.Command)
	if !isCommand || command.Op != driver.Stop {
		h.Host.Handle(c, message)
	}
}

func TestReleasedAcceptFile(t *testing.T) {
	options := hostcheck.Options{Agent: "codex", Match: regexp.MustCompile("^stop$"), Out: t.TempDir()}
	_, err := hostcheck.SweepNode(t.Context(), &stopIgnoringHost{}, options)
	require.ErrorContains(t, err, "early-stop-lost/healthy")

	options.Accept = "testdata/findings.accept"
	hostcheck.TestNode(t, &stopIgnoringHost{}, options)
}
