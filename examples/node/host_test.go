package node_test

import (
	"testing"

	"github.com/agentsim/agentsim/examples/node"
	"github.com/agentsim/agentsim/scenarios/hostcheck"
)

func TestHost(t *testing.T) {
	hostcheck.TestNode(t, &node.Host{}, hostcheck.Options{Agent: "codex"})
}
