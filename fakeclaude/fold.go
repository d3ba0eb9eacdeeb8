package fakeclaude

import (
	"slices"

	"github.com/agentsim/agentsim/fakeclaude/internal/transcript"
	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// A foldState is the progress of a queue entry towards being folded into the running turn. Hooks check
// the entries sequentially. Entries stay in the queue meanwhile, so a withdrawal or interrupt applies to them.
type foldState uint8

const (
	foldExcluded foldState = iota
	foldAwaitingHooks
	foldRunningHooks
	foldAccepted
)

// A blockedEntry is an entry that a hook blocked from the turn.
type blockedEntry struct {
	queueEntry
	verdict
}

func (e queueEntry) isFoldable() bool {
	return e.Text != "" && !e.hasSlashPrefix() && e.Priority != wire.Later
}

// beginFold folds queued messages into the running turn after a tool result, then calls the model.
func (s *step) beginFold() {
	s.turn.phase = phaseFolding
	for i, e := range s.listReadyEntries() {
		switch {
		case !e.isFoldable():
		case e.NoQuery, s.findHooks(promptSubmit, "") == nil:
			s.queue[i].foldState = foldAccepted
		default:
			s.queue[i].foldState = foldAwaitingHooks
		}
	}
	s.checkNextFoldEntry()
}

// findFoldStateIndex returns the index of the first queue entry in state, or -1.
func (p *processState) findFoldStateIndex(state foldState) int {
	return slices.IndexFunc(p.queue, func(e queueEntry) bool { return e.foldState == state })
}

func (s *step) checkNextFoldEntry() {
	if i := s.findFoldStateIndex(foldAwaitingHooks); i >= 0 {
		s.queue[i].foldState = foldRunningHooks
		s.invokeHooks(promptSubmit, nil)
	} else {
		s.endFold()
	}
}

// applyFoldVerdict applies the hook verdict for one entry. A halt defers that entry and the rest to a later turn.
func (s *step) applyFoldVerdict(v verdict) {
	switch i := s.findFoldStateIndex(foldRunningHooks); {
	case v.shouldHalt && v.decision != decisionBlock:
		s.endFold()
		return
	case i < 0: // The entry was withdrawn.
	case v.decision == decisionBlock:
		e := s.dequeueEntries(transcript.Remove, func(e queueEntry) bool { return e.foldState == foldRunningHooks })[0]
		s.turn.blockedEntries = append(s.turn.blockedEntries, blockedEntry{queueEntry: e, verdict: v})
	default:
		s.queue[i].foldState = foldAccepted
	}
	s.checkNextFoldEntry()
}

func (s *step) endFold() {
	t := &s.turn
	for _, e := range t.blockedEntries {
		s.emitFrames(wire.Lifecycle{UUID: e.UUID, State: wire.Started})
		s.dropEntries(wire.Completed, e.queueEntry)
		s.emitPromptRejection(e.Message, e.verdict)
	}
	t.blockedEntries = nil
	s.foldNotices()
	acceptedEntries := s.dequeueEntries(transcript.Absorb, func(e queueEntry) bool { return e.foldState == foldAccepted && t.stopCause == notStopped })
	for _, e := range acceptedEntries {
		s.attachEntry(e)
		if e.origin == fromHost {
			s.ctx.Mark(messageFolded)
			s.logEvent(agent.Event{Kind: agent.Recorded, Turn: t.id, ID: e.UUID, Text: e.Text})
			t.script = s.resolveScript(e.Text)
		}
	}
	uuids := collectUUIDs(acceptedEntries)
	if uuids != nil && t.buildCause().UUID == "" && s.policy.profile.AdoptsFoldedMessage {
		t.adoptedUUID, t.hasOpenedReply, t.hasAssistantFrame = uuids[len(uuids)-1], false, false
	}
	for _, uuid := range uuids {
		t.foldedUUIDs = append(t.foldedUUIDs, uuid)
		s.emitFrames(wire.Lifecycle{UUID: uuid, State: wire.Started})
	}
	for i, e := range s.queue {
		if e.foldState == foldAccepted { // The turn was stopped, so the entry is echoed but stays queued.
			s.emitEcho(e.Message)
		}
		s.queue[i].foldState = foldExcluded
	}
	s.callModel()
}

// foldNotices adds the notifications of stopped tasks to the conversation. They do not start turns.
func (s *step) foldNotices() {
	for _, notice := range s.notices {
		s.attachEntry(notice)
	}
	s.notices = nil
}

func (s *step) attachEntry(e queueEntry) {
	s.writeRow(transcript.Row{Frame: newEcho(e.Message), Folded: true})
	s.removeStoredTask(e.taskID)
	s.emitEcho(e.Message)
}
