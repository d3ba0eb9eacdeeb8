package language

import (
	"slices"
	"strings"

	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/sim"
)

// An AgentLog holds what expect statements can assert about the agent, and about the responses to Stop requests.
type AgentLog struct {
	LaunchCount    int
	IsRunning      bool
	InterruptCount int
	Requests       []string          // the wire names of the frames that the agent has read
	History        []string          // the prompts that it has recorded
	StopResponses  map[string]string // the latest, by client
}

// RecordEvent adds an event of the agent's own log.
func (l *AgentLog) RecordEvent(event agent.Event) {
	switch event.Kind {
	case agent.Interrupt:
		l.InterruptCount++
	case agent.Recorded:
		l.History = append(l.History, event.Text)
	default:
	}
}

// countRecorded counts the prompts that equal text or, if there are none, the first prompt that wraps text and its
// repetitions. Any other prompt that contains text is a quotation.
func (l *AgentLog) countRecorded(text string) (count int) {
	wrapperIndex := slices.IndexFunc(l.History, func(prompt string) bool { return strings.Contains(prompt, text) })
	if wrapperIndex >= 0 && !slices.Contains(l.History, text) {
		text = l.History[wrapperIndex]
	}
	for _, prompt := range l.History {
		if prompt == text {
			count++
		}
	}
	return count
}

// A logMonitor marks each injected fault, and fills an [AgentLog] if the program asserts on one.
type logMonitor struct {
	agentName string
	log       AgentLog
}

// A logEvent is a simulation event that is addressed to the logMonitor.
type logEvent struct{ event any }

// faultMarkPrefix precedes the name of an injected fault in the marks of a run.
const faultMarkPrefix = "injected:"

// The values of [AgentLog.StopResponses].
var stopResponses = []string{"cancelled", "nothing-to-stop", "refused"}

// addLogMonitor appends a logMonitor to the monitors of w.
func (p *Program) addLogMonitor(w *sim.World) {
	w.Monitors = append(w.Monitors, &logMonitor{agentName: p.Agent()})
	translate := w.Translate
	w.Translate = func(event any, emit func(any)) {
		translate(event, emit)
		if _, isFault := event.(sim.FaultInjected); isFault || p.usesAgentLog && isLogged(event, p.Agent()) {
			emit(logEvent{event})
		}
	}
}

func isLogged(event any, agentName string) bool {
	switch e := event.(type) {
	case sim.Received:
		_, isResponse := e.Msg.(protocol.Response)
		return isResponse || e.Node == agentName
	case sim.Noted:
		return e.Node == agentName
	case sim.Exited:
		return e.Node == agentName
	}
	return false
}

// Handle implements [sim.Node].
func (m *logMonitor) Handle(c *sim.Context, observation any) {
	logged, _ := observation.(logEvent)
	switch e := logged.event.(type) {
	case sim.FaultInjected:
		c.Mark(faultMarkPrefix + e.Fault)
	case sim.Received:
		m.recordInput(e)
	case sim.Noted:
		if event, ok := e.Value.(agent.Event); ok {
			m.log.RecordEvent(event)
		}
	case sim.Exited:
		m.log.IsRunning = false
	}
}

func (m *logMonitor) recordInput(e sim.Received) {
	switch msg := e.Msg.(type) {
	case sim.Start:
		m.log.LaunchCount++
		m.log.IsRunning = true
	case protocol.Response:
		if msg.Method == protocol.Stop {
			m.recordStopResponse(e.Node, msg)
		}
	default:
		m.log.Requests = append(m.log.Requests, world.LookupAgent(m.agentName).ListWireNames(msg)...)
	}
}

func (m *logMonitor) recordStopResponse(client string, response protocol.Response) {
	if m.log.StopResponses == nil {
		m.log.StopResponses = map[string]string{}
	}
	switch {
	case response.Refusal != "":
		m.log.StopResponses[client] = "refused"
	case response.Cancelled:
		m.log.StopResponses[client] = "cancelled"
	default:
		m.log.StopResponses[client] = "nothing-to-stop"
	}
}

// ExtractInjectedFaults removes the marks of injected faults from marks, and returns the faults' names.
func ExtractInjectedFaults(marks map[string]int) (faults []string) {
	for mark := range marks {
		if fault, ok := strings.CutPrefix(mark, faultMarkPrefix); ok {
			faults = append(faults, fault)
			delete(marks, mark)
		}
	}
	slices.Sort(faults)
	return faults
}

// ListUninjectedFaults returns the steps that arm a fault which is not in injected.
func (p *Program) ListUninjectedFaults(injected []string) []Step {
	return slices.DeleteFunc(p.ListSteps(), func(s Step) bool { return !s.ArmsFault || slices.Contains(injected, s.Text) })
}
