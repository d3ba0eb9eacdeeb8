package fakeclaude

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"

	"github.com/agentsim/agentsim/fakeclaude/internal/transcript"
	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/recording"
	"github.com/agentsim/agentsim/sim"
)

// persistentState is the state that survives a process exit.
type persistentState struct {
	sessions []*session
	idCount  int
}

// A session is the part of a conversation that a later process needs to resume it. It is first saved
// with its first row, so a session without a turn cannot be resumed (REAL-1).
type session struct {
	sim.Frozen `json:"-"`
	ID         string     `json:"id"`
	Answered   idSet      `json:"answered"`
	Open       openPrompt `json:"open"`      // the unanswered prompt
	Tail       string     `json:"tail"`      // the author of the last row (tailUser or tailAssistant), or a tool call id
	Replies    int        `json:"replies"`   // the number of model replies not yet compacted, capped at 2
	Compacted  bool       `json:"compacted"` // whether a compaction followed the model's last reply
	Tasks      []task     `json:"tasks"`     // tasks whose end notification is not yet in the conversation
	// SummaryVerb is set while the context is full, and scripts the compaction.
	SummaryVerb agent.Verb `json:"summary_verb,omitzero"`
	PlanCount   int        `json:"plan_count,omitzero"` // the number of TaskCreate calls
}

func (saved *session) setTaskStatus(id, status string) {
	saved.Tasks = slices.Clone(saved.Tasks)
	if i := slices.IndexFunc(saved.Tasks, func(t task) bool { return t.ID == id }); i >= 0 {
		saved.Tasks[i].Status = status
	}
}

// Check returns an error if the script verb of saved.Open is invalid.
func (saved *session) Check() error {
	if verb := saved.Open.Script.Verb; verb != "" && !verb.IsValid() {
		return fmt.Errorf("invalid script verb %.40q", verb)
	}
	return nil
}

// buildJournalEntry returns a copy of saved whose Answered set omits the ids in base.
func (saved *session) buildJournalEntry(base idSet) session {
	delta := *saved
	delta.Answered = idSet{}.withIDs(saved.Answered.listIDsNotIn(base))
	return delta
}

// Replay applies a journal entry, which adds ids to Answered and replaces every other field.
func (saved *session) Replay(journalEntry jsontext.Value) error {
	saved.Open.Script.Rest, saved.SummaryVerb = "", "" // An entry omits these fields if they are empty.
	if err := json.Unmarshal(journalEntry, saved, recording.WireOptions); err != nil {
		return err
	}
	return saved.Check()
}

type openPrompt struct {
	UUID   string       `json:"uuid"`
	Script agent.Script `json:"script"`
}

const (
	tailUser      = "user"
	tailAssistant = "assistant"
)

func (d *persistentState) findSession(id string) *session {
	for _, saved := range d.sessions {
		if saved.ID == id {
			return saved
		}
	}
	return nil
}

// copySession returns a copy of the current session. Until its first update, a fork is a copy of its parent.
func (n *node) copySession() session {
	saved := n.findSession(n.sessionID)
	if saved == nil && n.Fork {
		saved = n.findSession(n.Resume)
	}
	if saved == nil {
		return session{ID: n.sessionID}
	}
	sessionCopy := *saved
	sessionCopy.ID = n.sessionID
	return sessionCopy
}

func (n *node) updateSession(mutate func(*session)) {
	saved := n.copySession()
	mutate(&saved)
	n.sessions = append(slices.DeleteFunc(n.sessions, func(existing *session) bool { return existing.ID == saved.ID }), &saved)
}

// countBlock records the current block of r. The first block counts as a reply.
func (saved *session) countBlock(r reply) {
	if r.blockIndex == 0 {
		saved.Replies, saved.Compacted, saved.SummaryVerb = min(saved.Replies+1, 2), false, r.summaryVerb
	}
}

func (saved *session) markPromptAnswered() {
	saved.Answered, saved.Open = saved.Answered.withID(saved.Open.UUID), openPrompt{}
}

func (s *step) writeRow(row transcript.Row) {
	if s.adapter != nil {
		row.Session = s.sessionID
		s.adapter.writeRow(row)
	}
}

// writeHiddenRow models a Claude Code transcript row that is never sent on the wire. A compaction that
// follows has that row as its parent.
func (s *step) writeHiddenRow() {
	if s.adapter != nil {
		s.adapter.lastRowUUID = ""
	}
}

func (n *node) getTranscriptPath() string {
	if n.adapter == nil {
		return ""
	}
	return n.adapter.transcript.Path(n.sessionID)
}

func (s *step) emitAndSaveFrame(frame wire.Frame) {
	s.emitFrames(frame)
	s.saveFrame(frame)
}

func (s *step) saveFrame(frame wire.Frame) {
	s.writeRow(transcript.Row{Frame: frame})
	if reply, ok := frame.(wire.Assistant); ok {
		s.contextReports = nil
		if saved := s.copySession(); !reply.Aborted && (saved.Replies == 0 || saved.Compacted) {
			s.writeHiddenRow()
		}
	}
	s.updateSession(func(saved *session) {
		saved.Tail = tailUser
		switch f := frame.(type) {
		case wire.Marker:
			saved.markPromptAnswered()
		case wire.Thinking:
			saved.countBlock(s.turn.reply)
		case wire.Assistant:
			saved.Tail = cmp.Or(f.Tool.ID, tailAssistant)
			if !f.Local {
				saved.countBlock(s.turn.reply)
			}
			saved.Answered = saved.Answered.withID(saved.Open.UUID)
			if f.Tool.ID == "" {
				saved.markPromptAnswered()
			}
		case wire.Boundary:
			saved.SummaryVerb = ""
			saved.Replies, saved.Compacted = max(saved.Replies-1, 0), true // Compaction retains the last of several replies.
		}
	})
}

// savePrompt saves the turn's opening message if it is unsaved. This can happen after the echo (REAL-8).
func (s *step) savePrompt() {
	t := &s.turn
	if !t.isPromptUnsaved {
		return
	}
	t.isPromptUnsaved = false
	m, origin := t.buildPromptMessage(), t.getOpeningEntry().origin
	if origin == fromResume {
		s.writeRow(transcript.Row{Frame: wire.Echo{UUID: t.id, Text: m.Text}, Meta: true})
		return
	}
	s.removeStoredTask(t.getOpeningEntry().taskID)
	isResent := m.UUID != "" && m.UUID == s.copySession().Open.UUID
	s.repairTranscript()
	if !isResent {
		s.writeRow(transcript.Row{Frame: newEcho(m)})
	}
	s.updateSession(func(saved *session) {
		if !isResent {
			saved.markPromptAnswered() // The new prompt supersedes the open prompt.
		}
		saved.Open, saved.Tail = openPrompt{UUID: m.UUID, Script: s.resolveScript(t.getOpeningEntry().Text)}, tailUser
		if m.NoQuery {
			saved.markPromptAnswered()
		}
	})
}

// repairTranscript completes an exchange that the previous process left open. It emits no frame.
func (s *step) repairTranscript() {
	tail := s.copySession().Tail
	if s.resultCount > 0 || tail == "" || tail == tailAssistant {
		return
	}
	if tail != tailUser {
		s.writeRow(transcript.Row{Frame: wire.ToolResult{ToolUseID: tail, IsError: true, Text: "[Tool call interrupted: the session ended " +
			"before this call's result was recorded, so its outcome is unknown. Check whether it took effect before " +
			"relying on it or running it again.]"}})
	}
	s.writeRow(transcript.Row{Frame: wire.Assistant{ID: s.generateID("local"), Text: "No response requested.", Local: true}})
}

func (s *step) saveCommand(command wire.Message, output wire.Echo) {
	const caveat = "<local-command-caveat>The command below was run directly in Claude Code, not sent to you as a request, and " +
		"its output goes straight to the user. It's recorded here as context for later messages.</local-command-caveat>"
	s.writeRow(transcript.Row{Frame: wire.Echo{Text: caveat}, Meta: true})
	s.writeRow(transcript.Row{Frame: newEcho(command)})
	if output.UUID != "" {
		s.writeRow(transcript.Row{Frame: output})
	}
	s.updateSession(func(saved *session) {
		saved.Answered, saved.Tail = saved.Answered.withID(command.UUID), tailAssistant
	})
}
