package fakeclaude

import (
	"slices"
	"strings"

	"github.com/agentsim/agentsim/fakeclaude/internal/transcript"
	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// A queueEntry is a message or notification that is waiting for a turn.
type queueEntry struct {
	wire.Message
	origin        origin
	script        agent.Script // set if the entry has a fixed reply
	taskID        string       // set if the entry is a task notification
	isAgentNotice bool         // the task is a sub-agent
	isWithheld    bool
	foldState     foldState
}

type origin uint8

const (
	fromHost origin = iota
	fromTask
	fromResume
)

func (e queueEntry) getPriorityRank() int {
	switch e.Priority {
	case wire.Now:
		return 0
	case wire.Later:
		return 2
	default:
		return 1
	}
}

// hasSlashPrefix reports whether e looks like a slash command, which needs a separate turn.
func (e queueEntry) hasSlashPrefix() bool { return strings.HasPrefix(e.Text, "/") }

func (e queueEntry) canMergeWith(next queueEntry) bool {
	return e.origin == fromHost && next.origin == fromHost && !e.hasSlashPrefix() && !next.hasSlashPrefix() && e.NoQuery == next.NoQuery
}

func collectUUIDs(entries []queueEntry) (ids []string) {
	for _, e := range entries {
		if e.UUID != "" {
			ids = append(ids, e.UUID)
		}
	}
	return ids
}

func (s *step) handleMessage(m wire.Message) {
	// After its first turn, Claude Code usually reads a pipelined control request before it starts
	// the turn, and a pipelined message after. A simulation explores both orders.
	if s.adapter != nil && s.turn.phase == phaseDequeued && s.resultCount > 0 {
		s.startTurn()
	}
	s.logEvent(agent.Event{Kind: agent.Received, ID: m.UUID, Text: m.Text})
	if s.handleDuplicate(m) {
		s.logEvent(agent.Event{Kind: agent.Ignored, Text: m.Text, Detail: "a repeated uuid"})
		return
	}
	if !s.isBusy() && s.ctx.Fault(foreignResult) {
		s.enqueueEntry(newUnsolicitedEntry(agent.Script{}))
		s.dequeueBatch()
	}
	if m.Priority == wire.Now {
		s.preemptTurn()
	}
	s.isPollPending = s.Fine && s.awaitsTasks && s.activity == wire.Idle
	s.releaseHold(lateAbortResult)
	s.releaseHold(foldMessage)
	if s.activity == wire.Idle && !s.awaitsTasks {
		s.setActivity(wire.Running)
	}
	s.emitFrames(wire.Lifecycle{UUID: m.UUID, State: wire.Queued})
	s.enqueueEntry(queueEntry{Message: m, isWithheld: s.ctx.Fault(withholdEcho)})
	if !s.isPollPending {
		s.restoreRunningState()
	}
}

// handleDuplicate reports whether m.UUID was already received, and if so responds without running m.
func (s *step) handleDuplicate(m wire.Message) bool {
	isMessage := func(e queueEntry) bool { return e.UUID == m.UUID }
	wasEnqueued := s.enqueuedUUIDs.contains(m.UUID) // A new uuid needs no linear search.
	switch {
	case m.UUID == "":
		return false
	case wasEnqueued && slices.ContainsFunc(s.queue, isMessage):
		return true
	case s.endedUUIDs.contains(m.UUID), wasEnqueued && (slices.ContainsFunc(s.turn.batch, isMessage) || slices.Contains(s.turn.foldedUUIDs, m.UUID)):
		s.emitEcho(m)
	case s.copySession().Answered.contains(m.UUID):
		s.emitEcho(m)
		s.endMessage(m.UUID, wire.Completed)
	default:
		return false
	}
	s.lastResultFailed = false // The exit status depends on the last frame of the conversation.
	if !s.awaitsTasks {
		s.reemitIdleState()
	}
	return true
}

func (s *step) reemitIdleState() {
	if !s.isBusy() && len(s.subagents) == 0 {
		s.emitFrames(wire.State{State: wire.Idle})
	}
}

func (s *step) emitEcho(m wire.Message) {
	if m.UUID == "" && s.Replay {
		m.UUID = s.generateID("message")
	}
	s.emitFrames(newEcho(m))
}

func newEcho(m wire.Message) wire.Echo {
	return wire.Echo{UUID: m.UUID, Text: m.Text, Content: m.Content, Origin: m.Origin}
}

func (s *step) endMessage(uuid string, stage wire.Stage) {
	s.endedUUIDs = s.endedUUIDs.withID(uuid)
	s.emitFrames(wire.Lifecycle{UUID: uuid, State: stage})
}

func (s *step) enqueueEntry(e queueEntry) {
	s.queue, s.enqueuedUUIDs = append(s.queue, e), s.enqueuedUUIDs.withID(e.UUID)
	s.rankCounts[e.getPriorityRank()]++
	s.logQueueOperation(transcript.Enqueue, e)
}

func (s *step) logQueueOperation(operation transcript.Operation, e queueEntry) {
	row := transcript.Row{Operation: operation}
	if operation == transcript.Absorb || operation == transcript.Enqueue && e.hasStringContent() {
		row.Text = e.Text
	}
	s.writeRow(row)
}

// listReadyEntries returns the prefix of p.queue before the first withheld entry.
func (p *processState) listReadyEntries() []queueEntry {
	if i := slices.IndexFunc(p.queue, func(e queueEntry) bool { return e.isWithheld }); i >= 0 {
		return p.queue[:i]
	}
	return p.queue
}

// dequeueEntries removes and returns the entries that satisfy isMatch.
func (s *step) dequeueEntries(operation transcript.Operation, isMatch func(queueEntry) bool) []queueEntry {
	return s.dequeueFromPrefix(operation, len(s.queue), isMatch)
}

// dequeueFromPrefix is dequeueEntries restricted to s.queue[:length]. It takes O(length) time.
func (s *step) dequeueFromPrefix(operation transcript.Operation, length int, isMatch func(queueEntry) bool) (removed []queueEntry) {
	start := length
	for _, e := range slices.Backward(s.queue[:length]) {
		if isMatch(e) {
			removed = append(removed, e)
		} else {
			start--
			s.queue[start] = e
		}
	}
	clear(s.queue[:start])
	s.queue = s.queue[start:]
	if len(s.queue) == 0 {
		s.queue = nil
	}
	slices.Reverse(removed)
	for _, e := range removed {
		s.rankCounts[e.getPriorityRank()]--
		s.logQueueOperation(operation, e)
	}
	return removed
}

// findHeadIndex returns the index of the first entry of the lowest rank that precedes every withheld
// entry, or -1.
func (p *processState) findHeadIndex() int {
	lowestRank := slices.IndexFunc(p.rankCounts[:], func(count int) bool { return count > 0 })
	headIndex := -1
	for i, e := range p.queue {
		switch {
		case e.isWithheld:
			return headIndex
		case e.getPriorityRank() == lowestRank:
			return i
		case headIndex < 0 || e.getPriorityRank() < p.queue[headIndex].getPriorityRank():
			headIndex = i
		}
	}
	return headIndex
}

// dequeueBatch selects the next turn's messages: the highest-priority entry and the mergeable entries after
// it (REAL-7). They leave the queue immediately, but the turn starts in a later step.
func (s *step) dequeueBatch() {
	if s.turn.phase != phaseIdle || s.hasExited || s.isPollPending || s.isConnecting() {
		return
	}
	headIndex := s.findHeadIndex()
	if headIndex < 0 {
		return
	}
	head := s.queue[headIndex]
	hasHeadRank := func(e queueEntry) bool { return e.getPriorityRank() == head.getPriorityRank() }
	endIndex := headIndex + 1
	for _, e := range s.queue[endIndex:] {
		if e.isWithheld || hasHeadRank(e) && !head.canMergeWith(e) {
			break
		}
		endIndex++
	}
	batch := s.dequeueFromPrefix(transcript.Dequeue, endIndex, hasHeadRank)
	s.turn = turn{phase: phaseDequeued, batch: batch}
	s.restoreRunningState()
}

func (s *step) dropEntries(stage wire.Stage, entries ...queueEntry) {
	for _, e := range entries {
		if e.origin == fromHost {
			s.logEvent(agent.Event{Kind: agent.Dropped, ID: e.UUID, Text: e.Text})
			s.endMessage(e.UUID, stage)
		}
	}
}

// dropWithdrawnEntries cancels the withdrawn entries and returns the rest.
func (s *step) dropWithdrawnEntries(entries []queueEntry) []queueEntry {
	return slices.DeleteFunc(entries, func(e queueEntry) bool {
		isWithdrawn := s.withdrawnUUIDs.contains(e.UUID)
		if isWithdrawn {
			s.dropEntries(wire.Cancelled, e)
		}
		return isWithdrawn
	})
}

func (s *step) handleWithdraw(request wire.Withdraw) {
	isRequested := func(e queueEntry) bool { return e.UUID != "" && e.UUID == request.UUID }
	found := s.dequeueFromPrefix(transcript.Remove, slices.IndexFunc(s.queue, isRequested)+1, isRequested)
	s.dropEntries(wire.Cancelled, found...)
	if found != nil {
		s.emitFrames(wire.Withdrawn(request))
		return
	}
	s.withdrawnUUIDs = s.withdrawnUUIDs.withID(request.UUID)
	s.emitFrames(wire.Withdrawn{ID: request.ID})
}
