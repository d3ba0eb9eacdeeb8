package process

import (
	"encoding/json/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

func TestParseReportAcceptsBOMWhitespaceAndNull(t *testing.T) {
	report, err := parseReport([]byte("\ufeff {\"event\": \"ready\", \"traits\": [\"steer\"], \"timeout_ms\": 1500, \"text\": null}\t\r"))
	require.NoError(t, err)
	assert.Equal(t, driver.Report{Event: driver.Ready, Traits: []driver.Trait{driver.Steers}, TimeoutMS: 1500}, report)
}

var errorsByLine = map[string]string{
	`listening on port 80`:                                                "invalid character",
	`{"event":"redy"}`:                                                    `Did you mean "ready"?`,
	`{"event":"end","outcome":"completed"}`:                               `needs an "id"`,
	`{"event":"end","id":"m1","outcome":"done"}`:                          `unknown outcome "done"`,
	`{"event":"ready","trait":["steer"]}`:                                 `"trait"`,
	`{"event":"ready","traits":["stear"]}`:                                `Did you mean "steer"?`,
	`{"event":"ready","timeout_ms":9223372036854775807}`:                  "timeout_ms must be between",
	`{"event":"ready","timeout_ms":-5}`:                                   "timeout_ms must be between",
	`{"event":"rows","rows":[{"role":"assistant"}]}`:                      `unknown role "assistant"`,
	`{"event":"ready","traits":["stop-clears-queue","stop-keeps-queue"]}`: "not both",
}

func TestParseReportNamesError(t *testing.T) {
	for line, expected := range errorsByLine {
		_, err := parseReport([]byte(line))
		assert.ErrorContains(t, err, expected, line)
	}
}

func FuzzParseReport(f *testing.F) {
	f.Add(`{"event":"rows","rows":[{"role":"tool","text":"make","running":true}]}`)
	f.Add(`{"event":"end","id":"m1","outcome":"failed","text":"caf\u00e9"}`)
	for line := range errorsByLine {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		report, err := parseReport([]byte(line))
		if err != nil {
			return
		}
		encoded, err := json.Marshal(report)
		require.NoError(t, err)
		reparsed, err := parseReport(encoded)
		require.NoError(t, err)
		assert.Equal(t, report, reparsed)
	})
}
