package external

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/scenarios/internal/language"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/sim"
)

// orderState is the progress of an order block.
type orderState struct {
	// isScreenStale defers the host's reports, so that the user's next action crosses them.
	isScreenStale bool
	recordIndex   int // where the search for the agent's next input starts
	stepsByName   map[string]language.Step

	// A survey lists every move in the order block with the number surveyedBlock, from 1.
	blockCount, surveyedBlock int
	moves                     []language.Step
}

// maxMoves bounds the moves that the agent makes on the way to one step.
const maxMoves = 1000

// Survey executes program, whose last statement is an order block, without the final checks. It returns the steps
// of that block with every move of the agent between them.
func (l Live) Survey(ctx context.Context, program *language.Program) (result Result, moves []language.Step) {
	result = l.execute(ctx, program, func(r *liveRun, runner *language.Runner) {
		r.order.surveyedBlock = program.CountOrderBlocks()
		runner.RunLive()
		moves = r.order.moves
	})
	return result, moves
}

func (r *liveRun) RunInOrder(steps []language.Step, execute func()) {
	r.startHost()
	r.waitUntilIdle()
	r.controlAgent(ctl.Command{Verb: ctl.Hold})
	r.order.recordIndex, r.order.stepsByName = len(r.agent.record), map[string]language.Step{}
	r.order.blockCount++
	for _, step := range steps {
		r.order.stepsByName[step.Name] = step
		r.armOptions(step)
	}
	execute()
	r.order.stepsByName, r.order.isScreenStale = nil, false
	r.waitUntilIdle()
	r.controlAgent(ctl.Command{Verb: ctl.Release, Name: ctl.Frames})
}

// armOptions arms the faults and options that step names after "with". A live agent reads its input immediately, so
// arming them at the step itself could be too late.
func (r *liveRun) armOptions(step language.Step) {
	for _, option := range step.With {
		name, _, _ := strings.Cut(option, "#")
		command := ctl.Command{Verb: ctl.Fault, Name: name}
		if r.config.Agent.Program.ValidateCommand(command) != nil {
			command.Verb = ctl.Choose
		}
		if step.Kind == language.NodeStep {
			r.controlAgent(command)
		}
	}
}

func (r *liveRun) refreshScreen() {
	r.order.isScreenStale = false
	r.processEvents()
}

// TryStep gives the host a short time to enable step.
func (r *liveRun) TryStep(step sim.Step) sim.StepResult {
	return sim.StepResult{Executed: r.executeWhenEnabled(step)}
}

func (r *liveRun) ReplayStep(step sim.Step) sim.StepResult {
	var isExecuted bool
	if step.Do == nil {
		r.order.isScreenStale = false
		r.waitUntilIdle()
		r.order.isScreenStale = true
		isExecuted = r.reachNodeStep(step.Name)
	} else {
		isExecuted = r.executeWhenEnabled(step)
		r.order.isScreenStale = r.order.stepsByName[step.Name].Kind.IsUserAction()
	}
	if isExecuted && r.order.blockCount == r.order.surveyedBlock {
		r.order.moves = append(r.order.moves, r.order.stepsByName[step.Name])
		r.surveyMoves()
	}
	return sim.StepResult{Executed: isExecuted || r.hasFailed()}
}

// executeWhenEnabled lets the host, and in an order block the agent, run until step is enabled.
func (r *liveRun) executeWhenEnabled(step sim.Step) bool {
	r.processEvents()
	for attempt := range maxMoves {
		traceLength := len(r.result.Trace)
		if r.hasFailed() || step.Do(nil) {
			return true
		}
		if r.isDone() {
			return false
		}
		r.order.isScreenStale = false
		if !r.getChecker().IsBusy() && attempt > 0 && r.order.stepsByName[step.Name].Kind == language.Stop {
			return false // Nothing is left to stop.
		}
		if attempt > 0 && (!r.agent.isHeld || r.advanceAgent("") == "") && !r.waitForTraceEntry(traceLength) {
			return false
		}
		r.waitUntilIdle()
	}
	return false
}

func (r *liveRun) waitForTraceEntry(traceLength int) bool {
	return r.pollUntil(func() bool { return len(r.result.Trace) > traceLength }, r.getShortWait())
}

// reachNodeStep lets the agent move in its default order until the step called name has happened.
func (r *liveRun) reachNodeStep(name string) bool {
	node, action, _ := strings.Cut(name, " ")
	delivery, isDelivery := strings.CutPrefix(action, "gets ")
	frame, sender, _ := strings.Cut(delivery, " from ")
	fake := r.config.Agent
	if fault, isFault := strings.CutPrefix(action, "suffers "); isFault && node == fake.Name {
		return r.controlAgent(ctl.Command{Verb: ctl.Fault, Name: fault})
	}
	if node != fake.Name && sender != fake.Name {
		return false // The host's own threads and timers cannot be controlled.
	}
	for range maxMoves {
		r.waitUntilIdle()
		if r.isDone() {
			return false
		}
		if isDelivery && node == fake.Name && r.consumeInput(frame) {
			return true
		}
		traceLength := len(r.result.Trace)
		move := r.advanceAgent(action)
		switch {
		case move == "" && !r.waitForTraceEntry(traceLength):
			return false
		case move == action, node == world.Host && strings.HasPrefix(move, "out:") && fake.MatchesFrame(frame, move):
			r.waitUntilIdle()
			return true
		}
	}
	return false
}

func isInput(e *ctl.Entry) bool { return !e.Hidden && strings.HasPrefix(e.Name, "in:") }

// consumeInput reports whether the agent has read frame since the last input that was consumed.
func (r *liveRun) consumeInput(frame string) bool {
	index := slices.IndexFunc(r.agent.record[r.order.recordIndex:], func(e ctl.Entry) bool {
		return isInput(&e) && r.config.Agent.MatchesFrame(frame, e.Name)
	})
	r.order.recordIndex += index + 1
	return index >= 0
}

// advanceAgent makes the agent perform one move, and returns the name of the action or frame, or "" if it has none.
// It prefers preferredAction. Otherwise the agent writes before it acts, as it does when it is not held.
func (r *liveRun) advanceAgent(preferredAction string) string {
	for _, connection := range slices.Backward(r.controller.ListConnections()) {
		status := r.executeCommand(connection, ctl.Command{Verb: ctl.List})
		index := slices.IndexFunc(status.Actions, func(a ctl.EnabledAction) bool { return !a.Hidden && a.Name == preferredAction })
		if index < 0 && status.Waiting == nil {
			index = slices.IndexFunc(status.Actions, func(a ctl.EnabledAction) bool { return !a.Hidden && a.IsAutomatic() })
		}
		if index >= 0 {
			r.executeCommand(connection, ctl.Command{Verb: ctl.Act, Name: strconv.Itoa(index + 1)})
			return status.Actions[index].Name
		}
		if frame := r.executeCommand(connection, ctl.Command{Verb: ctl.Step}).Stepped; frame != "" {
			return frame
		}
	}
	return ""
}

// surveyMoves moves the agent until it is idle, and appends each move to r.order.moves.
func (r *liveRun) surveyMoves() {
	agentName := r.config.Agent.Name
	addMove := func(words ...string) {
		name := strings.Join(words, " ")
		r.order.moves = append(r.order.moves, language.Step{Name: name, Kind: language.NodeStep})
	}
	r.order.isScreenStale = false
	for range maxMoves {
		r.waitUntilIdle()
		for _, e := range r.agent.record[r.order.recordIndex:] {
			if isInput(&e) {
				addMove(agentName, "gets", strings.TrimPrefix(e.Name, "in:"), "from", world.Host)
			}
		}
		r.order.recordIndex = len(r.agent.record)
		traceLength := len(r.result.Trace)
		move := r.advanceAgent("")
		frame, isFrame := strings.CutPrefix(move, "out:")
		switch {
		case isFrame:
			addMove(world.Host, "gets", frame, "from", agentName)
		case move != "":
			addMove(agentName, move)
		case r.isDone(), len(r.result.Trace) == traceLength && (!r.getChecker().IsDelivering() || !r.waitForTraceEntry(traceLength)):
			return
		}
	}
}
