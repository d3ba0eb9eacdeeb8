// Package fakeclaude is a fake Claude Code: one state machine that runs in a simulation, behind a
// reader and writer in a test, or as a process.
//
// The prompt selects the behaviour: "say: T" replies T, "hold: T" streams T and stays open until released,
// "ask: C" requests approval for command C, "background: C" starts C as a task, "question: T" asks T, and
// "fail: T" fails the model call. Steps such as "think: T", "run: C" and "spawn: PROMPT" can be joined with " ;; ", and
// parallel tool calls with " ++ "; docs/fakeclaude.md lists them. The reply to any other prompt is "ok". No command is ever executed.
package fakeclaude

import (
	"slices"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/sim"
)

// Config configures a node. The zero value is suitable for a search.
type Config struct {
	// Rules select the script for prompts that have no verb prefix.
	Rules []agent.Rule
	// Fine lets input interleave with frames that are otherwise sent in one burst: a turn's started and
	// init frames, a reply's deltas and its end, and a turn's last rows and its result. A search then
	// explores more interleavings, and takes longer.
	Fine bool
}

// New returns a node that expects a [wire.Launch] as the Args of its [sim.Start], and exchanges
// [wire.Burst] values with its parent. It is a [sim.Actor] and [sim.Durable].
func New(config Config) sim.Node { return &node{nodeConfig: &nodeConfig{Config: config}} }

type node struct {
	*nodeConfig
	persistentState
	processState
}

type nodeConfig struct {
	sim.Frozen
	Config
	// adapter is nil in a simulation.
	adapter *processAdapter `sim:"-"`
}

// processState is the volatile state, which is lost when the process exits.
type processState struct {
	*launchSettings
	sessionID     string
	activity      wire.Activity
	queue         []queueEntry
	rankCounts    [3]int // the number of entries in queue, by priority rank
	enqueuedUUIDs idSet  // every uuid that has been in queue
	turn          turn
	// remainingScript holds the steps after the last requested model response. It outlives a stopped turn.
	remainingScript      agent.Script
	calls                []*toolCall    // of the main agent and the sub-agents, in call order
	denials              []wire.ToolUse // the calls denied since the last result
	withdrawnPromptCount int            // the prompts withdrawn since the last running state
	hookInvocations      []*hookInvocation
	subagents            []*subagent
	tasks                []task           // the background commands
	notices              []queueEntry     // notifications of stopped tasks, not yet sent to the model
	contextReports       []wire.Assistant // outputs of /context since the last reply
	servers              []mcpServer
	notificationIDs      []string // the mcp_message requests whose responses are only echoed
	endedUUIDs           idSet    // uuids of the messages that ended in this process; these never run again
	withdrawnUUIDs       idSet    // uuids withdrawn before they were enqueued, or after they were dequeued
	resultCount          int
	lastResultFailed     bool // whether the last result was an error
	// awaitsTasks is true if the last turn left tasks running and no interrupt has arrived since.
	awaitsTasks bool
	// isPollPending is true until the next queue poll. An idle process with running tasks polls its queue.
	isPollPending bool
	isInitialized bool
	isStdinClosed bool
	isHealed      bool

	activeHolds   []string // names of the faults that are currently blocking progress
	pendingInputs []any
	stalledBursts []wire.Burst
}

// Crash implements [sim.Durable].
func (n *node) Crash() sim.Node {
	return &node{nodeConfig: n.nodeConfig, persistentState: persistentState{sessions: slices.Clone(n.sessions), idCount: n.idCount}}
}

// A step is the context of one call to node.Handle.
type step struct {
	*node
	ctx       *sim.Context
	burst     wire.Burst
	hasExited bool
}

// Handle implements [sim.Node].
func (n *node) Handle(c *sim.Context, msg any) {
	s := &step{node: n, ctx: c}
	s.dispatchMessage(msg)
	s.advanceState()
	s.flushBurst()
}

func (s *step) dispatchMessage(msg any) {
	switch msg := msg.(type) {
	case sim.Start:
		args, _ := msg.Args.(wire.Launch)
		s.launchSettings, s.activity = &launchSettings{Launch: args, parent: s.ctx.From(), policy: simulationPolicy}, wire.Idle
		if s.adapter != nil {
			s.policy = s.adapter.policy
		}
		s.startProcess()
	case wire.Burst, sim.Down, fatalInput:
		s.readInput(msg)
	case sim.Action:
		s.executeAction(msg)
	case sim.Timer:
		s.handleTimer(msg)
	case agent.Release:
		s.releaseHold(msg.Target)
	case sim.Heal:
		s.releaseAllHolds()
	case signalMessage:
		s.handleSignal(msg)
	}
}

func (s *step) readInput(input any) {
	if s.isHoldActive(slowStart) {
		s.pendingInputs = append(s.pendingInputs, input)
		return
	}
	switch input := input.(type) {
	case wire.Burst:
		for _, frame := range input {
			s.dispatchFrame(frame)
			s.dequeueBatch()
		}
	case fatalInput:
		s.exitWithError(string(input))
	default:
		s.handleEOF()
	}
}

// advanceState runs after every step: it dequeues the next batch, enters the idle state, or exits.
func (s *step) advanceState() {
	if s.hasExited || s.isHoldActive(slowStart) {
		return
	}
	s.dequeueBatch()
	if s.isBusy() || slices.ContainsFunc(s.subagents, (*subagent).blocksIdle) || s.isStdinClosed && s.awaitsTasks && len(s.tasks) > 0 {
		return
	}
	if s.activity != wire.Idle && !s.isHoldActive(delayIdle) && !s.tryStartHold(delayIdle) {
		s.enterIdleState()
	}
	if !s.isStdinClosed || len(s.subagents) > 0 || len(s.stalledBursts) > 0 || s.isHoldActive(outliveHost) {
		return
	}
	for len(s.tasks) > 0 {
		s.endTask(s.tasks[0].ID, agent.Interrupted)
	}
	if s.lastResultFailed {
		s.exitProcess(1)
	} else {
		s.exitProcess(0)
	}
}

func (p *processState) isBusy() bool { return p.turn.phase != phaseIdle || len(p.queue) > 0 }

func (s *step) exitProcess(code int) {
	s.flushBurst()
	if !s.hasExited {
		s.hasExited = true
		s.ctx.Exit(code)
	}
}
