package htmlreport_test

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/agentsim/agentsim/internal/offline"
	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/scenarios/htmlreport"
	"github.com/agentsim/agentsim/sim"
)

func TestMain(m *testing.M) {
	offline.Enter()
	goleak.VerifyTestMain(m)
}

// A command is one step of testdata/driver.js. Every exported field except Key is a CSS selector.
type command struct {
	Wait  string `json:"wait"`
	Key   string `json:"key"`
	Click string `json:"click"`
	Text  string `json:"text"`
	Count string `json:"count"`
	Color string `json:"color"`

	expected string // a regular expression that must match the entire result
}

// runInBrowser opens page in headless Chromium, executes commands and checks their results.
func runInBrowser(t *testing.T, page htmlreport.Page, commands []command, flags ...string) {
	t.Helper()
	chromium := offline.RequirePeer(t, "AGENTSIM_CHROMIUM")
	resultChannel := make(chan []string, 1)
	mux := http.NewServeMux()
	mux.Handle("/driver.js", http.FileServer(http.Dir("testdata")))
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><script src="driver.js"></script>`)
	})
	mux.HandleFunc("/report", func(w http.ResponseWriter, _ *http.Request) { assert.NoError(t, page.Write(w)) })
	mux.HandleFunc("/commands", func(w http.ResponseWriter, _ *http.Request) { assert.NoError(t, json.MarshalWrite(w, commands)) })
	mux.HandleFunc("/favicon.ico", http.NotFound)
	mux.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("unexpected request for %s", r.URL) })
	mux.HandleFunc("/results", func(_ http.ResponseWriter, r *http.Request) {
		var results []string
		assert.NoError(t, json.UnmarshalRead(r.Body, &results))
		select {
		case resultChannel <- results:
		default:
		}
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	browser := exec.CommandContext(ctx, chromium, append(flags, "--headless", "--disable-gpu", "--no-first-run", "--disable-sync",
		"--disable-background-networking", "--disable-component-update", "--user-data-dir="+t.TempDir(), server.URL)...)
	var log strings.Builder // Wait blocks until this pipe closes, so it also waits for the browser's child processes.
	browser.Stderr, browser.WaitDelay = &log, 30*time.Second
	browser.Cancel = func() error { return browser.Process.Signal(os.Interrupt) }
	require.NoError(t, browser.Start())
	var results []string
	select {
	case results = <-resultChannel:
	case <-ctx.Done():
	}
	cancel()
	_ = browser.Wait()

	require.Len(t, results, len(commands), log.String())
	for i, c := range commands {
		assert.Regexp(t, "(?s)^(?:"+c.expected+")$", results[i], "command %d: %+v", i, c)
	}
}

func TestTraceViewShowsClientsJournalAndFramesAtEachStep(t *testing.T) {
	const desk = `[data-lane="desk"] `
	runInBrowser(t, buildPage(t, blockedOutboxScenario, "doubt-blocks-outbox"), []command{
		{Wait: ".row.selected", Text: ".violation", expected: `LIVE-2 desk still has .*`},
		{Text: ".lane-headers div", expected: `desk\|phone\|host\|codex`},
		{Text: ".violation-marker b", expected: `✕ LIVE-2`},
		{Text: ".chip.fault", expected: `.*withhold-echo\|suffers exit`},
		{Text: desk + ".panel .plain span", expected: `<img src=x onerror=alert\(1\)></script>\|say: three\|draft`},
		{Count: "main img, main script", expected: "0"},
		{Text: `[data-lane="codex"] em`, expected: "not running"},
		{Color: "body", expected: `rgb\(244, 245, 247\)`},

		{Key: "Home", Text: ".position", expected: `Step 1 of \d+`},
		{Count: ".chat .own, .log .line", expected: "0"},
		{Key: "ArrowRight", Text: ".row.selected .chip", expected: `send "hold: one"`},
		{Text: ".chat .own span", expected: "hold: one"},
		{Key: "ArrowDown", Text: `[data-lane="host"] .changed`, expected: `hold: one1 submitted.*`},
		{Text: ".chat .own span", expected: `hold: one\|hold: one`},
		{Text: ".frame:first-child", expected: `desk → host: sendsent in step \d+\{.*"hold: one".*`},
		{Key: "ArrowUp", Count: `[data-lane="host"] .line`, expected: "0"},
		{Key: "End", Text: desk + ".doubt small", expected: `Message delivery is unconfirmed. · Retry`},
	})
}

func TestSweepMatrixLinksToFailureTraces(t *testing.T) {
	var cells []*scenarios.Scenario
	for i, text := range []string{`desk send "say: fine"`, blockedOutboxScenario} {
		s := parseScenario(t, text)
		s.Axes = map[string]string{"story": "send", "fault": []string{"none", "exit"}[i]}
		cells = append(cells, s)
	}
	report, err := scenarios.Sweep(t.Context(), cells, scenarios.Options{Bug: "doubt-blocks-outbox"})
	require.NoError(t, err)
	page, err := htmlreport.NewSweepPage(t.Context(), report)
	require.NoError(t, err)

	runInBrowser(t, page, []command{
		{Wait: ".matrix", Text: ".matrix thead span, .matrix td", expected: `none\|exit\|✓ 1\|✕ 1`},
		{Color: "body", expected: `rgb\(14, 17, 22\)`},
		{Click: "td .passed", Text: "dialog[open] .verdict", expected: "passed"},
		{Click: "dialog", Count: "dialog[open]", expected: "0"},
		{Click: "td .failed"},
		{Wait: ".diagram", Text: ".violation-marker b", expected: "✕ LIVE-2"},
		{Key: "Escape"},
		{Wait: ".matrix", Click: ".cells a"},
		{Wait: ".diagram", Text: ".source pre", expected: `# LIVE-2.*`},
	}, "--blink-settings=preferredColorScheme=0")
}

func TestDuplicateCellsAreListedOnceAndShareTrace(t *testing.T) {
	page, first := buildPage(t, blockedOutboxScenario, "doubt-blocks-outbox"), 0
	page.ColumnAxis, page.NotChecked = "point", []string{"steering"}
	for _, point := range []string{"send", "replies"} {
		page.Cells = append(page.Cells, htmlreport.Cell{Name: "stop@" + point, Row: "stop", Column: point, Verdict: sim.VerdictFailed, DuplicateOf: &first})
	}
	runInBrowser(t, page, []command{
		{Wait: ".matrix", Text: ".matrix thead th", expected: `story ↓  point →\|send\|replies`},
		{Count: ".cells a", expected: "1"},
		{Text: ".cells p", expected: "steering"},
		{Click: "td:last-child .failed"},
		{Wait: ".diagram", Text: ".violation-marker b", expected: "✕ LIVE-2"},
	})
}

func TestLongTraceRendersOnlyVisibleRows(t *testing.T) {
	trace := &htmlreport.Trace{Lanes: []string{"a", "b"}}
	for n := 1; n <= 10_000; n++ {
		trace.AddStep(htmlreport.Step{Lane: "a", Kind: htmlreport.Processing, Title: "works"})
		trace.ReceiveMessage(trace.SendMessage("a", "b", "ping", "{}"))
		trace.AppendLine("a", "Log", htmlreport.Line{Text: fmt.Sprint("line ", n)})
	}
	runInBrowser(t, htmlreport.Page{Cells: []htmlreport.Cell{{Verdict: sim.VerdictPassed, Trace: trace}}}, []command{
		{Wait: ".row.selected", Text: ".row.selected i, .changed", expected: `10000\|line 10000`},
		{Count: "main *", expected: `\d{3}`},
		{Key: "Home", Text: ".row.selected i, .line", expected: `1\|line 1`},
		{Key: "End", Click: ".log button", Count: ".line", expected: "10000"},
	})
}
