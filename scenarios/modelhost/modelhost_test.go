package modelhost_test

import (
	"encoding/json/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/scenarios/hostcheck"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/modelhost"
)

func searchNode(t *testing.T, options modelhost.Options, pattern string) error {
	t.Helper()
	node, err := modelhost.NewNode(options)
	require.NoError(t, err)
	_, err = hostcheck.SweepNode(t.Context(), node, hostcheck.Options{Agent: options.Agent, Match: regexp.MustCompile(pattern), Out: t.TempDir()})
	return err
}

func TestNodePassesSearch(t *testing.T) {
	for _, agent := range []string{"codex", "claude"} {
		const pattern = `^(stop|withdraw|exit|quit|crash|allow|exit-retry|crash-continue|offline-.*|device-stop|child-thread-events.*)$`
		assert.NoError(t, searchNode(t, modelhost.Options{Agent: agent}, pattern), agent)
	}
}

func TestSearchFindsBugInNode(t *testing.T) {
	assert.ErrorContains(t, searchNode(t, modelhost.Options{Agent: "codex", Bug: "doubt-blocks-outbox"}, "^exit$"), "blocked-outbox")
}

func TestNewNodeRejectsInvalidOptions(t *testing.T) {
	for expected, options := range map[string]modelhost.Options{
		`unknown agent "gemini"`:          {Agent: "gemini"},
		`unknown bug "none"`:              {Agent: "codex", Bug: "none"},
		`unknown kind of client "tablet"`: {Agent: "codex", SecondClient: "tablet"},
		`unknown fault "slow"`:            {Agent: "codex", Fault: "slow"},
		"latency must be between":         {Agent: "codex", Latency: time.Minute},
	} {
		_, err := modelhost.NewNode(options)
		assert.ErrorContains(t, err, expected)
	}
}

// serveCommands runs one instance, and returns the last rows of the first device.
func serveCommands(t *testing.T, options modelhost.Options, commands string) (rows []driver.Row, err error) {
	t.Helper()
	var output strings.Builder
	err = modelhost.Serve(t.Context(), options, strings.NewReader(commands), &output)
	for line := range strings.Lines(output.String()) {
		var report driver.Report
		require.NoError(t, json.Unmarshal([]byte(line), &report))
		if report.Event == driver.Show && report.Device == "" {
			rows = report.Rows
		}
	}
	return rows, err
}

func TestServeRestoresChatFromTruncatedLog(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("CODEX_PATH", "never-launched")
	options := modelhost.Options{Agent: "codex"}
	_, err := serveCommands(t, options, `{"op":"link","state":"down"}
{"op":"send","id":"m1","text":"hello"}
{"op":"stop"}
`)
	require.NoError(t, err)
	log, err := os.ReadFile(modelhost.StateFile)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(modelhost.StateFile, append(log, `{"at":"20`...), 0o600))

	for range 2 {
		actual, err := serveCommands(t, options, "")
		require.NoError(t, err)
		expected := []driver.Row{{Role: driver.User, ID: "m1", Text: "hello", Delivery: driver.DeliveryReturned}}
		assert.Empty(t, cmp.Diff(expected, actual), "-expected +actual")
	}

	_, err = serveCommands(t, modelhost.Options{Agent: "codex", Profile: "oldest"}, "")
	assert.ErrorContains(t, err, "created with other options")
}

func TestServeRejectsInvalidInput(t *testing.T) {
	t.Chdir(t.TempDir())
	options := modelhost.Options{Agent: "codex"}
	t.Setenv("CODEX_PATH", "")
	_, err := serveCommands(t, options, "")
	require.ErrorContains(t, err, "CODEX_PATH is not set")

	t.Setenv("CODEX_PATH", "never-launched")
	for command, expected := range map[string]string{
		"hello": "invalid command", `{"op":"jump"}`: "op must be one of", `{"op":"link","state":"slow"}`: "state must be one of",
	} {
		_, err = serveCommands(t, options, command)
		assert.ErrorContains(t, err, expected)
	}
}
