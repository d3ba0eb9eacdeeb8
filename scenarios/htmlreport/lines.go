package htmlreport

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsim/agentsim/host/journal"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/screen"
)

func selectTextIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func joinNonEmpty(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

func renderRow(row screen.Row) Line {
	line := Line{Text: row.Text, Annotation: joinNonEmpty(row.Notice, selectTextIf(row.Retry, "Retry"))}
	switch row.Kind {
	case screen.Message:
		line.Style = UserMessage
		if row.Retry || row.NotSent {
			line.Style = UnconfirmedMessage
		}
	case screen.Tool:
		line.Style = Code
	case screen.Prompt:
		line.Style, line.Annotation = Code, cmp.Or(line.Annotation, selectTextIf(row.Pending, "waiting for an answer"))
	case screen.Header, screen.Status, screen.StopRow, screen.Explanation:
		line.Style = Muted
		if row.Red {
			line.Style = Alert
		}
	case screen.Reply:
	}
	return line
}

// renderBelowTranscript returns the lines of s that are not derived from the journal.
func renderBelowTranscript(s *screen.Screen) (lines []Line) {
	for _, row := range s.Local {
		lines = append(lines, renderRow(row))
	}
	for _, card := range s.Cards {
		lines = append(lines, Line{Text: card.Text, Annotation: joinNonEmpty("queued", selectTextIf(card.Held, "paused"), selectTextIf(card.Returned, "returned")), Style: UserMessage})
	}
	for _, task := range s.Tasks {
		lines = append(lines, Line{Text: task, Annotation: "background task", Style: Code})
	}
	return appendNonEmpty(lines, Line{Text: selectTextIf(s.Transcript == nil, "not loaded"), Style: Muted},
		Line{Text: selectTextIf(s.Hidden, "the user is in another chat"), Style: Muted})
}

// appendNonEmpty appends to lines the candidates whose Text is not empty.
func appendNonEmpty(lines []Line, candidates ...Line) []Line {
	return append(lines, slices.DeleteFunc(candidates, func(line Line) bool { return line.Text == "" })...)
}

func renderOutbox(s *screen.Screen) (lines []Line) {
	if len(s.Outbox) == 0 {
		return nil
	}
	lineByKey := make(map[string]Line, len(s.Rows())+len(s.Local))
	for _, rows := range [][]screen.Row{s.Rows(), s.Local} {
		for _, row := range rows {
			lineByKey[row.Key] = Line{Text: row.Text, Annotation: row.Key}
		}
	}
	for _, id := range s.Outbox {
		lines = append(lines, cmp.Or(lineByKey[id], Line{Text: id}))
	}
	return lines
}

func renderComposer(s *screen.Screen) []Line {
	return appendNonEmpty(nil,
		Line{Text: s.Composer},
		Line{Text: selectTextIf(s.Images > 0, "image attached"), Style: Muted},
		Line{Text: s.Notice, Style: Alert},
		Line{Text: selectTextIf(s.ContinueFailed, "Couldn't continue this chat."), Style: Alert},
		Line{Text: cmp.Or(selectTextIf(s.Stopping, "Stopping…"), selectTextIf(s.Working, "Working")), Style: Muted},
		Line{Text: selectTextIf(s.CanStop, "Stop"), Style: Button},
		Line{Text: selectTextIf(s.CanContinue, "Continue"), Style: Button},
		Line{Text: selectTextIf(s.ResumeDialog, "Resume interrupted chats?"), Style: Button},
	)
}

// Display labels of the journal's states. A default state has no label.
var (
	submissionStates = map[protocol.State]string{
		protocol.Pending: "handed over", protocol.Accepted: "accepted", protocol.Rejected: "rejected", protocol.Unknown: "in doubt",
	}
	itemKinds = map[protocol.Kind]string{
		protocol.UserMessage: "message", protocol.AssistantMessage: "reply", protocol.ToolCall: "tool", protocol.Approval: "approval",
		protocol.Question: "question", protocol.StatusRow: "status", protocol.TurnRecord: "turn",
	}
	turnStates = map[protocol.TurnState]string{
		protocol.Running: "running", protocol.Completed: "completed", protocol.Interrupted: "interrupted", protocol.Unverifiable: "unverifiable",
	}
	outcomes     = map[protocol.Outcome]string{protocol.Failure: "failed", protocol.Cancellation: "cancelled"}
	promptStates = map[protocol.PromptState]string{
		protocol.PromptPending: "pending", protocol.PromptResolved: "resolved", protocol.PromptCancelled: "cancelled",
	}
)

// renderLastJournalRow returns the Journal panel's lines for the last row of j.
func renderLastJournalRow(j *journal.Journal) (lines []Line) {
	addLine := func(label, text string) {
		lines = append(lines, Line{Text: text, Annotation: fmt.Sprintf("%d %s", j.Cursor.Seq, label)})
	}
	for _, row := range j.RowsAfter(j.Cursor.Seq - 1) {
		switch {
		case row.Submit != nil:
			addLine("submitted", row.Submit.Text)
		case row.Dispatch != nil:
			s := row.Dispatch
			addLine(submissionStates[s.State], joinNonEmpty(s.Text, string(s.Rejection), s.Reason))
		case row.Remove != "":
			addLine("removed", row.Remove)
		case row.Stop != nil:
			addLine(cmp.Or(selectTextIf(row.Stop.Close, "close"), "stop"), row.Stop.Turn)
		case row.Resume:
			addLine("queue resumed", "")
		}
		for _, item := range row.Items {
			addLine(itemKinds[item.Kind], formatItem(item))
		}
	}
	return lines
}

// maxReplyBytes limits the text of a reply in the Journal panel. A streamed reply has one row for each
// word, so the full text of every revision would make the page quadratic in the reply's length.
const maxReplyBytes = 120

func formatItem(item *protocol.Item) string {
	if excess := len(item.Text) - maxReplyBytes; item.Kind == protocol.AssistantMessage && excess > 0 {
		return "…" + strings.ToValidUTF8(item.Text[excess:], "")
	}
	if t := item.Turn; t != nil {
		return joinNonEmpty(turnStates[t.State], outcomes[t.Outcome])
	}
	return joinNonEmpty(item.Text, promptStates[item.Prompt])
}

func renderEvent(e agent.Event) Line {
	return Line{Annotation: strings.ReplaceAll(string(e.Kind), "-", " "), Text: joinNonEmpty(selectTextIf(e.Text != "", strconv.Quote(e.Text)), e.Detail)}
}
