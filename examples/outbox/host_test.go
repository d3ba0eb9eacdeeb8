package outbox_test

import (
	"regexp"
	"testing"

	"github.com/agentsim/agentsim/examples/outbox"
	"github.com/agentsim/agentsim/scenarios/hostcheck"
)

func TestSavedScenarios(t *testing.T) {
	hostcheck.TestHost(t, outbox.Run, hostcheck.Options{Agent: "codex", Files: []string{"testdata"}})
}

func TestBuiltInScenarios(t *testing.T) {
	options := hostcheck.Options{Agent: "codex"}
	if testing.Short() {
		options.Match = regexp.MustCompile("^(stop|exit|queue)@")
	}
	hostcheck.TestHost(t, outbox.Run, options)
}
