package fakeclaude

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/fakeclaude/internal/transcript"
	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// beginAutomaticCompaction requests a summary of a full context. verb scripts that model call.
func (s *step) beginAutomaticCompaction(verb agent.Verb) {
	s.turn.phase, s.turn.isSummaryHeld = phaseCompacting, verb == agent.Hold && !s.isHealed
	s.emitFrames(wire.Status{Status: "compacting"})
}

// completeAutomaticCompaction replaces the conversation with its summary, and continues the model step.
// Messages that arrived meanwhile are folded into the turn.
func (s *step) completeAutomaticCompaction() {
	t := &s.turn
	s.emitFrames(wire.Status{Compact: "success"})
	s.emitPendingEcho(t.buildPromptMessage())
	s.savePrompt()
	s.emitSummary("short", true)
	for _, notice := range s.dequeueEntries(transcript.Remove, func(e queueEntry) bool { return e.isAgentNotice }) {
		s.removeStoredTask(notice.taskID) // The summary includes the status of the sub-agents.
	}
	t.stepCount, t.hasToolResult = t.stepCount+1, t.hasToolResult && s.copySession().Replies > 0
	if slices.ContainsFunc(s.listReadyEntries(), func(e queueEntry) bool { return e.origin == fromHost && e.isFoldable() }) {
		s.beginFold()
	} else {
		s.sendModelRequest()
	}
}

// emitSummary emits the boundary and the summary row of a compaction.
func (s *step) emitSummary(summary string, isAutomatic bool) {
	boundary := wire.Boundary{UUID: s.generateID("row"), Parent: s.getCurrentID("hidden"), IsAutomatic: isAutomatic}
	if s.adapter != nil && isAutomatic {
		boundary.Parent = cmp.Or(s.adapter.lastMessageUUID, boundary.Parent)
	} else if s.adapter != nil {
		boundary.Parent = cmp.Or(s.adapter.lastRowUUID, boundary.Parent)
	}
	s.emitAndSaveFrame(boundary)
	text := "This session is being continued from a previous conversation that ran out of context. The summary below covers " +
		"the earlier portion of the conversation.\n\nSummary:\n" + strings.NewReplacer("<summary>", "", "</summary>", "").Replace(summary)
	frame := wire.Synthetic{UUID: s.generateID("row"), Text: text, Summary: !isAutomatic}
	s.emitFrames(frame)
	frame.Summary = true
	s.saveFrame(frame)
}
