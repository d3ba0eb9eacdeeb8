package fakecodex

import (
	"cmp"
	"slices"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/sim"
)

// codex is the simulation node: the state of the current process, and the threads that persist across processes.
type codex struct {
	*profile
	threads     []*thread
	threadCount int  // threads created so far, used for thread IDs
	isHealed    bool // set by sim.Heal; replies and commands no longer block on a release
	volatileState
	system *operatingSystem `sim:"-"` // nil in a simulation
}

// volatileState is the state, other than threads, that is lost when the process exits.
type volatileState struct {
	host         string
	client       *clientInfo // nil until initialized
	requestCount int         // requests sent to the host, used for request IDs

	bufferedInput    wire.Burst // input buffered by the slow-start fault
	isOutputStalled  bool
	bufferedOutput   []wire.Burst // output buffered by the stall-echo fault
	delayedResponses []delayedResponse
	isOrphaned       bool // stdin is closed, but the outlive-host fault keeps the process running
}

// clientInfo holds the params of the host's initialize request.
type clientInfo struct {
	sim.Frozen
	wire.Initialize
}

// A delayedResponse is a turn/start or turn/steer response that may be sent after the turn's notifications.
type delayedResponse struct {
	wire.Answer
	holdFault string // the name of the fault that blocks the response, or ""
}

// sigtermMessage is delivered to the node on SIGTERM.
type sigtermMessage struct{}

// A step is the context for handling one message.
type step struct {
	*codex
	c     *sim.Context
	burst wire.Burst
}

// Handle implements [sim.Node].
func (n *codex) Handle(c *sim.Context, msg any) {
	s := &step{codex: n, c: c}
	switch msg := msg.(type) {
	case sim.Start:
		n.host = c.From()
		if c.Fault(failStart) {
			c.Exit(1)
		}
	case wire.Burst:
		s.handleBurst(msg)
	case sim.Action:
		s.applyAction(msg)
	case sim.Timer:
		s.handleTimer(msg)
	case agent.Release:
		s.releaseHolds(func(holdName string) bool { return holdName == msg.Target })
	case sim.Heal:
		n.isHealed = true
		s.releaseHolds(func(string) bool { return true })
	case invalidLine:
		c.Note(agent.Event{Kind: agent.Ignored, Text: msg.line, Detail: msg.reason})
	case sigtermMessage:
		s.shutDown()
	case sim.Down:
		n.isOrphaned = c.Fault(outliveHost)
		if !n.isOrphaned {
			s.shutDown()
		}
	}
	s.flushBurst()
}

// Crash implements [sim.Durable].
func (n *codex) Crash() sim.Node {
	next := &codex{profile: n.profile, threadCount: n.threadCount, isHealed: n.isHealed}
	for _, t := range n.threads {
		if t.Saved {
			persisted := t.withoutRunningTurn()
			if n.ReuseIDs {
				persisted.TurnIDCount = 0
			}
			next.threads = append(next.threads, &thread{record: persisted})
		}
	}
	return next
}

const actionAnswerStart = "answers turn/start"

// Actions implements [sim.Actor].
func (n *codex) Actions() []sim.Action {
	var actions []sim.Action
	for _, t := range n.threads {
		actions = n.appendActions(actions, t)
	}
	if slices.ContainsFunc(n.delayedResponses, delayedResponse.isReady) {
		actions = append(actions, sim.Action{Name: actionAnswerStart})
	}
	return append(actions, sim.Action{Name: exitProcess, Fault: true})
}

func (a delayedResponse) isReady() bool { return a.holdFault == "" }

func (s *step) applyAction(action sim.Action) {
	switch action.Name {
	case exitProcess:
		s.c.Exit(1)
	case actionAnswerStart:
		s.sendDelayedResponse(slices.IndexFunc(s.delayedResponses, delayedResponse.isReady))
	default:
		s.newScope(s.findThread(action.Subject)).applyThreadAction(action.Name)
	}
}

func (s *step) sendDelayedResponse(i int) {
	s.sendFrames(s.delayedResponses[i].Answer)
	s.delayedResponses = slices.Delete(s.delayedResponses, i, i+1)
}

// releaseHolds releases each hold whose name satisfies isSelected.
func (s *step) releaseHolds(isSelected func(holdName string) bool) {
	if isSelected(stallEcho) {
		for _, burst := range s.bufferedOutput {
			s.c.Send(s.host, burst)
		}
		s.isOutputStalled, s.bufferedOutput = false, nil
	}
	if input := s.bufferedInput; len(input) > 0 && isSelected(slowStart) {
		s.bufferedInput = nil
		s.handleFrame(input[0])
		s.handleBurst(input[1:])
	}
	isReleased := func(r delayedResponse) bool { return isSelected(cmp.Or(r.holdFault, delayStartResponse)) }
	for slices.ContainsFunc(s.delayedResponses, isReleased) {
		s.sendDelayedResponse(slices.IndexFunc(s.delayedResponses, isReleased))
	}
	for _, t := range s.threads {
		s.newScope(t).releaseThreadHolds(isSelected)
	}
	if s.isOrphaned && isSelected(outliveHost) {
		s.shutDown()
	}
}

// emitFrames adds frames to the current burst, except notifications that the host opted out of.
func (s *step) emitFrames(frames ...wire.Frame) {
	for _, frame := range frames {
		switch frame.(type) {
		case wire.Request, wire.Answer, wire.Refusal:
		default:
			if slices.Contains(s.client.OptOut, frame.Method()) {
				continue
			}
		}
		s.burst = append(s.burst, frame)
	}
}

// flushBurst sends the current burst, so that the host can act before the next burst.
func (s *step) flushBurst() {
	switch {
	case len(s.burst) == 0:
	case s.isOutputStalled:
		s.bufferedOutput = append(s.bufferedOutput, s.burst)
	default:
		s.c.Send(s.host, s.burst)
	}
	s.burst = nil
}

func (s *step) sendFrames(frames ...wire.Frame) {
	s.emitFrames(frames...)
	s.flushBurst()
}
