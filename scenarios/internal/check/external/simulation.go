package external

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/recording"
	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/check/replay"
	"github.com/agentsim/agentsim/scenarios/internal/language"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/sim"
)

// A Simulation is a host that is a node, with the node of its agent.
type Simulation struct {
	Host         sim.Node
	Agent        *world.Agent
	Capabilities Capabilities
	// Invariants receive the same observations as the checker.
	Invariants []sim.Node
}

// ReadPolicy starts the host, and merges its [driver.Ready] report into s.Capabilities. If the host fails even
// then, the search reports that.
func (s *Simulation) ReadPolicy() error {
	err := errors.New("the host did not note a ready report at its start")
	run := sim.NewRun(s.buildWorld(), func(event any) {
		noted, _ := event.(sim.Noted)
		if report, ok := noted.Value.(driver.Report); ok && report.Event == driver.Ready {
			s.Capabilities.Policy, err = s.Capabilities.Merge(report), ValidateReport(report)
		}
	})
	run.RunUntilIdle()
	if run.Failure() != nil {
		return nil
	}
	return err
}

func (s *Simulation) buildWorld() sim.World {
	name := s.Agent.Name
	return sim.World{
		Members:     []sim.Member{{Name: world.Host, Node: s.Host}, {Name: name, Node: s.Agent.FineNode(), Process: true}},
		Links:       []sim.Link{{From: world.Host, To: name}, {From: name, To: world.Host}},
		Monitors:    append([]sim.Node{blackbox.New(s.Capabilities.Policy)}, s.Invariants...),
		Translate:   s.translateEvent,
		ListAliases: s.Agent.ListAliases,
	}
}

func (s *Simulation) prepare(ctx context.Context, program *language.Program) (*simulatedRun, *language.Runner, sim.World) {
	r := &simulatedRun{simulation: s}
	r.session = session{backend: r, capabilities: s.Capabilities}
	runner := program.NewExternalRunner(ctx, r)
	return r, runner, runner.AddSteps(s.buildWorld(), program.UsesAgentLog())
}

// Search explores every ordering of program. If one fails, it also returns the shrunk steps of the race block.
func (s *Simulation) Search(ctx context.Context, program *language.Program) (result Result, stateCount int, order []sim.Step) {
	_, runner, w := s.prepare(ctx, program)
	found := sim.Search(ctx, w, sim.Options{})
	result = Result{Policy: s.Capabilities.Policy, Marks: found.Marks, Err: runner.ScenarioError}
	for _, fault := range s.Agent.Program.ListFaults() {
		if found.Marks[fault.Name] > 0 {
			result.Faults = append(result.Faults, fault.Name)
		}
	}
	switch {
	case ctx.Err() != nil:
		result.Err = context.Cause(ctx)
	case found.Verdict == sim.VerdictInconclusive:
		result.Err = errors.New(found.Reason)
	case found.Verdict == sim.VerdictFailed:
		failure := sim.Shrink(ctx, w, found.Failure)
		result.Violation, order = &blackbox.Violation{Kind: failure.Invariant, Message: failure.Message}, failure.Steps
	default:
		result.recordSkippedSteps(program, runner)
		if !found.Complete && result.Missed == nil {
			result.Missed = []string{"a step of the race block"}
		}
	}
	return result, found.States, order
}

// Run executes program once.
func (s *Simulation) Run(ctx context.Context, program *language.Program) Result {
	result := Result{Policy: s.Capabilities.Policy}
	r, runner, w := s.prepare(ctx, program)
	var now time.Duration
	runner.RunSimulation(w, func(event any) {
		s.translateEvent(event, func(observation any) {
			if elapsed, ok := observation.(blackbox.TimeElapsed); ok {
				now += time.Duration(elapsed)
			}
		})
		if entry, ok := s.describeEvent(event); ok {
			entry.At = now
			result.Trace = append(result.Trace, entry)
		}
	})
	runner.Finish()
	result.Faults, result.TeardownSteps, result.Screen = r.getChecker().InjectedFaults(), r.teardownSteps, r.formatScreens()
	if failure := r.run.Failure(); failure != nil {
		result.Violation = &blackbox.Violation{Kind: failure.Invariant, Message: failure.Message}
	}
	return result
}

func (s *Simulation) describeEvent(event any) (entry TraceEntry, ok bool) {
	switch e := event.(type) {
	case sim.Received:
		if command, ok := e.Msg.(driver.Command); ok {
			return describeCommand(command), true
		}
		if names := s.Agent.ListWireNames(e.Msg); names != nil {
			return TraceEntry{From: e.From, To: e.Node, Name: strings.Join(names, ", ")}, true
		}
	case sim.Noted:
		switch value := e.Value.(type) {
		case driver.Report:
			return describeReport(value), true
		case agent.Event:
			return TraceEntry{From: e.Node, Name: strings.Trim(string(value.Kind)+":"+value.Detail, ":"), Detail: value.Text}, true
		}
	case sim.Exited:
		return TraceEntry{From: e.Node, Name: ctl.Exited, Detail: fmt.Sprint("status ", e.Code)}, true
	case sim.FaultInjected:
		return TraceEntry{From: e.Node, Name: "fault:" + e.Fault}, true
	}
	return TraceEntry{}, false
}

// translateEvent emits the observations of a simulation event.
func (s *Simulation) translateEvent(event any, emit func(any)) {
	switch e := event.(type) {
	case sim.Received:
		if command, ok := e.Msg.(driver.Command); ok {
			emit(command)
		} else if e.Node != world.Host {
			s.translateAgentInput(e.Msg, emit)
		}
	case sim.Sent:
		name := fmt.Sprint(e.Msg)
		if e.To == world.Host && recording.Matches(s.Agent.Program.Dialect.TurnEnds, "out:"+name) {
			emit(blackbox.ProcessEvent{Kind: blackbox.TurnEndWritten})
		} else if e.To == world.Host && (strings.HasSuffix(name, " refusal") || name == "error") {
			emit(blackbox.ProcessEvent{Kind: blackbox.ErrorWritten})
		}
	case sim.Noted:
		switch value := e.Value.(type) {
		case agent.Event:
			emit(blackbox.AgentEvent{Event: value})
		case driver.Report, blackbox.TimeElapsed:
			emit(value)
		}
	case sim.Exited:
		if e.Node == world.Host {
			emit(blackbox.HostExited{Status: fmt.Sprint("exit status ", e.Code)})
		} else {
			emit(blackbox.ProcessEvent{Kind: blackbox.ProcessExited})
		}
	case sim.FaultInjected:
		emit(newFaultObservation(s.Agent, e.Fault))
	case sim.TimeAdvanced:
		if _, hasOwnClock := s.Host.(*replay.Node); !hasOwnClock {
			emit(blackbox.TimeElapsed(e))
		}
	}
}

func (s *Simulation) translateAgentInput(msg any, emit func(any)) {
	names := []string{fmt.Sprint(msg)}
	switch m := msg.(type) {
	case sim.Start:
		emit(blackbox.ProcessEvent{Kind: blackbox.ProcessStarted})
		if launch, ok := m.Args.(interface{ Args() []string }); ok {
			names = launch.Args()
		}
	case sim.Down:
		emit(blackbox.ProcessEvent{Kind: blackbox.InputClosed})
	case sim.Kill, sim.Replace:
		emit(blackbox.ProcessEvent{Kind: blackbox.SignalReceived})
	}
	if slices.Contains(names, s.Agent.ForkRequest) {
		emit(blackbox.ProcessEvent{Kind: blackbox.ConversationForked})
	}
}
