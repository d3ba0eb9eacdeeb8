package htmlreport_test

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentsim/agentsim/internal/property"
	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/scenarios/htmlreport"
	"github.com/agentsim/agentsim/sim"
)

const blockedOutboxScenario = `
client desk desktop-outbox
client phone phone
desk send "hold: one"
codex fault withhold-echo
desk send "<img src=x onerror=alert(1)></script>"
codex fault exit
desk send "say: three"
desk type "draft"
`

func parseScenario(tb testing.TB, text string) *scenarios.Scenario {
	tb.Helper()
	s, err := scenarios.Parse("test", strings.NewReader(text))
	require.NoError(tb, err)
	return s
}

func buildPage(tb testing.TB, text, bug string) htmlreport.Page {
	tb.Helper()
	s := parseScenario(tb, text)
	w := htmlreport.NewWatcher(s)
	result, err := scenarios.Run(tb.Context(), s, scenarios.Options{Bug: bug, Watch: w.Watch})
	require.NoError(tb, err)
	return htmlreport.Page{Cells: []htmlreport.Cell{w.BuildCell(result)}}
}

func TestEditsReconstructEveryPanelState(t *testing.T) {
	line := rapid.Map(rapid.SampledFrom([]string{"a", "b", "c"}), func(text string) htmlreport.Line { return htmlreport.Line{Text: text} })
	property.Check(t, func(t *rapid.T) {
		var trace htmlreport.Trace
		var rebuilt []htmlreport.Line
		for i, lines := range rapid.SliceOf(rapid.SliceOf(line)).Draw(t, "states") {
			trace.AddStep(htmlreport.Step{})
			trace.SetLines("desk", "Chat", lines)
			for _, e := range trace.Steps[i].Edits {
				rebuilt = slices.Replace(rebuilt, e.Index, e.Index+e.DeleteCount, e.Lines...)
			}
			require.Empty(t, cmp.Diff(lines, rebuilt, cmpopts.EquateEmpty()), "-expected +actual")
		}
	})
}

func TestOnlyDroppedMessageIsUndelivered(t *testing.T) {
	trace := buildPage(t, `
client desk desktop-outbox
hold desk host
desk send "say: one"
drop desk host
desk stop
heal`, "").Cells[0].Trace
	var deliveries []string
	for _, m := range trace.Messages {
		if m.From == "desk" {
			deliveries = append(deliveries, fmt.Sprint(m.Label, " ", m.ReceivedStep > m.SentStep))
		}
	}
	assert.Empty(t, cmp.Diff([]string{"subscribe true", "send false", "stop true"}, deliveries[:3]), "-expected +actual")
}

func generateChatScenario(turnCount int) string {
	var text strings.Builder
	for n := range turnCount {
		fmt.Fprintf(&text, "desk send \"say: message %d\"\n", n)
	}
	return text.String()
}

func TestTraceSizeIsLinearInTurnCount(t *testing.T) {
	countLines := func(turnCount int) (lines int) {
		for _, step := range buildPage(t, generateChatScenario(turnCount), "").Cells[0].Trace.Steps {
			for _, e := range step.Edits {
				lines += len(e.Lines)
			}
		}
		return lines
	}
	assert.Less(t, countLines(120), 5*countLines(30))
}

func TestWriteEscapesMarkup(t *testing.T) {
	page := buildPage(t, blockedOutboxScenario, "")
	page.Title = "</title><img>"
	var html bytes.Buffer
	require.NoError(t, page.Write(&html))
	assert.NotContains(t, html.String(), "<img")
}

// BenchmarkReport measures the overhead of --report: building the trace from a run's events, and writing the page.
func BenchmarkReport(b *testing.B) {
	const stepsPerTurn = 12
	for _, steps := range []int{1_000, 10_000} {
		b.Run(fmt.Sprint(steps), func(b *testing.B) {
			var events []any
			s := parseScenario(b, generateChatScenario(steps/stepsPerTurn))
			result, err := scenarios.Run(b.Context(), s, scenarios.Options{Watch: func(event any) { events = append(events, event) }})
			require.NoError(b, err)
			b.ReportAllocs()
			var html bytes.Buffer
			var cell htmlreport.Cell
			for b.Loop() {
				w := htmlreport.NewWatcher(s)
				for _, event := range events {
					w.Watch(event)
				}
				html.Reset()
				cell = w.BuildCell(result)
				require.NoError(b, htmlreport.Page{Cells: []htmlreport.Cell{cell}}.Write(&html))
			}
			b.ReportMetric(float64(len(cell.Trace.Steps)), "steps")
			b.ReportMetric(float64(html.Len()), "page-bytes")
		})
	}
}

func Example() {
	trace := &htmlreport.Trace{Name: "a lost Stop", Lanes: []string{"user", "host"}}
	trace.AddStep(htmlreport.Step{Lane: "user", Kind: htmlreport.Input, Title: "stop"})
	cancel := trace.SendMessage("user", "host", "cancel", `{"method":"session/cancel"}`)
	trace.AddStep(htmlreport.Step{Lane: "host", Kind: htmlreport.Processing, Title: "gets cancel"})
	trace.ReceiveMessage(cancel)
	trace.SetLines("user", "Chat", []htmlreport.Line{{Text: "hello", Style: htmlreport.UserMessage}})
	trace.Violation = &htmlreport.Violation{Invariant: "STOP-1", Message: "the turn continued after Stop"}

	page := htmlreport.Page{Title: "my host", Cells: []htmlreport.Cell{{Verdict: sim.VerdictFailed, Trace: trace}}}
	fmt.Println(page.Write(io.Discard))
	// Output: <nil>
}
