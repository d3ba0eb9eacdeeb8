package htmlreport

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/agentsim/agentsim/scenarios/internal/language"

	"github.com/agentsim/agentsim/client"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/sim"
)

const hostLane = "host"

// A Watcher builds the trace of one run of a scenario.
type Watcher struct {
	trace         Trace
	now           time.Duration
	inFinalChecks bool
	isStepPending bool // a step has started, and its node has not received its message yet
	inFlight      map[link][]inFlightMessage
	rowsByClient  map[string][]screen.Row
	encoder       frameEncoder
}

type link struct{ from, to string }

type inFlightMessage struct {
	index int
	value any
}

// NewWatcher returns a watcher for a run of s.
func NewWatcher(s *scenarios.Scenario) *Watcher {
	return &Watcher{
		trace:    Trace{Lanes: []string{hostLane, s.Agent()}, Source: s.String()},
		inFlight: map[link][]inFlightMessage{}, rowsByClient: map[string][]screen.Row{},
	}
}

// Watch adds event to the trace. Pass it as [scenarios.Options.Watch].
func (w *Watcher) Watch(event any) {
	switch event := event.(type) {
	case language.Statement:
		w.addStep(Input, event.Text, event.Line)
	case sim.Step:
		w.addStep(Processing, event.Name, 0)
		w.isStepPending = true
	case language.Ending:
		w.inFinalChecks = true
		w.addStep(FinalChecks, "closing checks: heal every fault, rest, and send once more", 0)
	case sim.TimeAdvanced:
		w.now += time.Duration(event)
		if w.isStepPending {
			w.trace.ensureStep().At = w.now
		}
	case sim.Received:
		w.handleReceived(event)
	case sim.Sent:
		l := link{from: event.Node, to: event.To}
		index := w.trace.SendMessage(event.Node, event.To, formatLabel(event.Msg), w.encoder.encodeMessage(event.Msg))
		w.inFlight[l] = append(w.inFlight[l], inFlightMessage{index: index, value: event.Msg})
	case sim.FaultInjected:
		w.trace.AddFault(event.Fault)
	case sim.Exited:
		w.trace.endLifetime(event.Node)
		maps.DeleteFunc(w.inFlight, func(l link, _ []inFlightMessage) bool { return l.to == event.Node })
	case sim.Noted:
		w.handleEmitted(event)
	}
}

// addStep appends a step. If the first word of text is a lane's name, the step belongs to that lane.
func (w *Watcher) addStep(kind Kind, text string, line int) {
	step := Step{At: w.now, Kind: kind, Title: text, Line: line}
	if lane, rest, _ := strings.Cut(text, " "); slices.Contains(w.trace.Lanes, lane) {
		step.Lane, step.Title = lane, rest
	}
	w.trace.AddStep(step)
}

func (w *Watcher) handleReceived(event sim.Received) {
	w.isStepPending = false
	if action := describeFinalCheckInput(event); w.inFinalChecks && action != "" {
		w.addStep(Input, event.Node+" "+action, 0)
	}
	l := link{from: event.From, to: event.Node}
	switch event.Msg.(type) {
	case sim.Start:
		if !slices.Contains(w.trace.Lanes, event.Node) {
			w.trace.Lanes = slices.Insert(w.trace.Lanes, slices.Index(w.trace.Lanes, hostLane), event.Node)
		}
		w.trace.startLifetime(event.Node)
	case sim.Down:
		delete(w.inFlight, l)
	case sim.Up:
		delete(w.inFlight, link{from: event.Node, to: event.From})
	default:
		// Links are FIFO, so every message that was sent before event.Msg and is still in flight was lost.
		index := slices.IndexFunc(w.inFlight[l], func(sent inFlightMessage) bool { return reflect.DeepEqual(sent.value, event.Msg) })
		if index >= 0 {
			w.trace.ReceiveMessage(w.inFlight[l][index].index)
			w.inFlight[l] = w.inFlight[l][index+1:]
		}
	}
}

// describeFinalCheckInput returns the title of an input that the final checks generate without a statement, or "".
func describeFinalCheckInput(event sim.Received) string {
	switch m := event.Msg.(type) {
	case client.Send:
		return `send "` + m.Text + `"`
	case client.Answer:
		return "answer"
	case client.Show:
		return "show"
	case client.LoadOlder:
		return "load-older"
	case agent.Release:
		return "release"
	case sim.Start:
		if event.Node == hostLane {
			return "start"
		}
	}
	return ""
}

func (w *Watcher) handleEmitted(event sim.Noted) {
	switch v := event.Value.(type) {
	case *screen.Screen:
		addEdit(&w.trace, w.trace.ensurePanel(event.Node, "Chat"), w.rowsByClient[event.Node], v.Rows(), renderRow)
		w.rowsByClient[event.Node] = v.Rows()
		w.trace.SetLines(event.Node, "", renderBelowTranscript(v))
		w.trace.SetLines(event.Node, "Outbox", renderOutbox(v))
		w.trace.SetLines(event.Node, "Composer", renderComposer(v))
	case host.Appended:
		for _, line := range renderLastJournalRow(v.Journal) {
			w.trace.AppendLine(event.Node, "Journal", line)
		}
	case agent.Event:
		w.trace.AppendLine(event.Node, "What it really did", renderEvent(v))
	}
}

// BuildCell returns the cell for result, with the recorded trace.
func (w *Watcher) BuildCell(result scenarios.Result) Cell {
	w.trace.Name = result.Name
	cell := Cell{Name: result.Name, Verdict: result.Verdict, Detail: result.Reason, Trace: &w.trace}
	if v := result.Violation; v != nil {
		cell.Verdict, cell.Detail = sim.VerdictFailed, summarizeViolation(v)
		w.trace.Violation, w.trace.Command = &Violation{Invariant: v.Invariant, Message: v.Message}, v.Command()
	}
	return cell
}
