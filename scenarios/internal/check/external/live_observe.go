package external

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/recording"
	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/sim"
)

// processEvents observes what has happened since its last call, and reports whether anything has. It reads the
// agent's record after the host's events, and observes it before them, so that a report is never compared with an
// older state of the agent than the host had seen.
func (r *liveRun) processEvents() bool {
	var hostEvents []any
	if !r.order.isScreenStale {
		hostEvents = r.inbox.Drain()
	}
	record, err := r.controller.Record()
	r.result.Err = cmp.Or(r.result.Err, err)
	newEntries := record[len(r.agent.record):]
	r.agent.record = record
	if r.monitors != nil {
		now := time.Now()
		r.observe(blackbox.TimeElapsed(now.Sub(r.lastObservation)))
		r.lastObservation = now
	}
	for i := range newEntries {
		r.handleRecordEntry(&newEntries[i])
	}
	for _, event := range hostEvents {
		r.handleHostEvent(event)
	}
	return len(newEntries)+len(hostEvents) > 0
}

func (r *liveRun) handleHostEvent(event any) {
	switch e := event.(type) {
	case error:
		if r.result.Violation == nil {
			r.result.Err = cmp.Or(r.result.Err, e)
		}
	case HostStopped:
		r.trace(TraceEntry{From: world.Host, Name: ctl.Exited})
		r.isHostStopped = true
		if e.WasKilled {
			r.observe(blackbox.HostTerminated{Cause: driver.CauseCrash})
		}
	case blackbox.HostExited:
		r.trace(TraceEntry{From: world.Host, Name: ctl.Exited, Detail: e.Status})
		if r.isReady {
			r.observe(e)
		} else {
			r.handleStartFailure(e.Status)
		}
	case blackbox.HostStartFailed:
		r.handleStartFailure(e.Reason)
	case driver.Report:
		r.handleReport(e)
	}
}

func (r *liveRun) handleReport(report driver.Report) {
	r.trace(describeReport(report))
	if err := ValidateReport(report); err != nil {
		r.handleHostEvent(fmt.Errorf("%w: %w", ErrProtocol, err))
	}
	switch report.Event {
	case driver.End:
		if !r.isDone() && (r.monitors == nil || !r.getChecker().HasMessage(report.ID)) {
			r.handleHostEvent(fmt.Errorf("%w: it ended the message %.60q, but no send or steer had that id", ErrProtocol, report.ID))
		}
		report.Text = r.config.Redact(report.Text)
	case driver.Ready:
		r.isReady = true
		if r.monitors == nil {
			r.createMonitors(report)
		}
	default:
	}
	r.observe(report)
}

func (r *liveRun) createMonitors(ready driver.Report) {
	r.capabilities.Policy = r.capabilities.Merge(ready)
	if err := ValidatePolicy(r.capabilities.Policy); err != nil {
		r.handleHostEvent(fmt.Errorf("%w: %w", ErrProtocol, err))
	}
	r.monitors, r.lastObservation = []sim.Node{blackbox.New(r.capabilities.Policy)}, time.Now()
	for _, invariant := range r.config.Invariants {
		r.monitors = append(r.monitors, sim.Clone(invariant))
	}
	for _, observation := range r.earlyEvents {
		r.observe(observation)
	}
}

func (r *liveRun) observe(observation any) {
	if r.monitors == nil {
		r.earlyEvents = append(r.earlyEvents, observation)
	}
	if r.isDone() {
		return
	}
	for _, monitor := range r.monitors {
		for _, effect := range sim.Apply(monitor, nil, "", observation) {
			if effect.Kind == sim.EffectMark {
				r.result.Marks[effect.Name]++
			} else if effect.Kind == sim.EffectFail && r.result.Violation == nil {
				r.recordViolation(effect.Name, effect.Value.(string))
			}
		}
	}
}

func (r *liveRun) recordViolation(kind, message string) {
	r.result.Violation = &blackbox.Violation{Kind: kind, Message: r.config.Redact(message)}
	for _, line := range r.formatScreens() {
		r.result.Screen = append(r.result.Screen, r.config.Redact(line))
	}
}

// maxDetailLength bounds the part of a payload that the trace keeps.
const maxDetailLength = 2000

func (r *liveRun) trace(entry TraceEntry) {
	if r.result.Violation == nil {
		detail := r.config.Redact(entry.Detail)
		entry.Detail = strings.Clone(strings.ToValidUTF8(detail[:min(len(detail), maxDetailLength)], "\ufffd"))
		entry.At, entry.Name = time.Since(r.startTime), r.config.Redact(entry.Name)
		r.result.Trace = append(r.result.Trace, entry)
	}
}

func joinWords(words ...string) string {
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

func describeCommand(command driver.Command) TraceEntry {
	detail, _ := json.Marshal(command, jsontext.AllowInvalidUTF8(true))
	return TraceEntry{From: UserName, To: world.Host, Name: joinWords(string(command.Op), command.ID), Detail: string(detail)}
}

func describeReport(report driver.Report) TraceEntry {
	detail, _ := json.Marshal(report, jsontext.AllowInvalidUTF8(true))
	if report.Event == driver.State && !report.Working {
		detail = append(detail[:len(detail)-1], `,"working":false}`...)
	}
	return TraceEntry{From: world.Host, To: UserName, Name: joinWords(string(report.Event), report.ID, string(report.Outcome)), Detail: string(detail)}
}

func (r *liveRun) handleRecordEntry(e *ctl.Entry) {
	if e.Hidden || e.Name == ctl.Held {
		return
	}
	emit := func(kind blackbox.ProcessEventKind) { r.observe(blackbox.ProcessEvent{Process: e.Process, Kind: kind}) }
	switch category, name, _ := strings.Cut(e.Name, ":"); {
	case category == "in":
		r.trace(TraceEntry{From: world.Host, To: e.Agent, Name: name, Detail: string(e.Frame) + e.Text})
		r.log.Requests = append(r.log.Requests, name)
		if method := strings.TrimPrefix(name, "response:"); name == r.config.Agent.ForkRequest {
			emit(blackbox.ConversationForked)
		} else if method != name && !hasResultMember(e.Frame, r.config.Agent.RequiredResultMembers[method]) {
			r.observe(blackbox.InvalidResponse{Method: method})
		}
	case category == "out":
		r.trace(TraceEntry{From: e.Agent, To: world.Host, Name: name, Detail: string(e.Frame) + e.Text})
		if recording.Matches(r.config.Agent.Program.Dialect.TurnEnds, e.Name) {
			emit(blackbox.TurnEndWritten)
		} else if strings.HasSuffix(name, ":error") {
			emit(blackbox.ErrorWritten)
		}
	case e.Event != nil:
		r.trace(TraceEntry{From: e.Agent, Name: name, Detail: e.Event.Text})
		r.log.RecordEvent(*e.Event)
		r.observe(blackbox.AgentEvent{Process: e.Process, Event: *e.Event})
	default:
		r.trace(TraceEntry{From: e.Agent, Name: e.Name, Detail: e.Text})
		r.handleProcessEntry(e, emit)
	}
}

func (r *liveRun) handleProcessEntry(e *ctl.Entry, emit func(blackbox.ProcessEventKind)) {
	switch category, name, _ := strings.Cut(e.Name, ":"); {
	case category == "fault":
		r.observe(newFaultObservation(r.config.Agent, name))
	case e.Name == ctl.Started:
		r.log.LaunchCount++
		emit(blackbox.ProcessStarted)
		if strings.Contains(e.Text, r.config.Agent.ForkRequest) {
			emit(blackbox.ConversationForked)
		}
	case name == "eof":
		emit(blackbox.InputClosed)
	case strings.HasPrefix(name, "signal"):
		emit(blackbox.SignalReceived)
	case name == "stderr-drained":
		emit(blackbox.StderrDrained)
	case e.Name == ctl.Exited:
		if e.Text == "" { // The fake recorded no status, so the host killed it.
			emit(blackbox.SignalReceived)
		}
		emit(blackbox.ProcessExited)
	}
	r.log.IsRunning = r.monitors != nil && r.getChecker().IsAgentRunning()
}

// hasResultMember reports whether the result in a response has member, or member is "".
func hasResultMember(response []byte, member string) bool {
	var parsed struct {
		Result map[string]any `json:"result"`
	}
	return member == "" || json.Unmarshal(response, &parsed) == nil && parsed.Result[member] != nil
}
