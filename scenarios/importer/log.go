package importer

import (
	"slices"

	"github.com/agentsim/agentsim/internal/recording"
)

// The inferences that more than one log format needs.
const (
	inferredSteer      = "this message joined a running turn, and the log does not show when it was sent"
	inferredOverlap    = "this message may have been sent before the previous turn ended"
	inferredStop       = "a Stop interrupted this turn, and the log does not show when it was sent"
	inferredExit       = "the agent exited or was killed during the previous turn, which never ended"
	inferredWithdrawal = "the host withdrew a message, which left the queue and never ran"
	inferredAllow      = "the user approved or answered a prompt"
	inferredDecline    = "the user declined a prompt"
)

// removeTextLines returns the entries of an agent log that are JSON objects.
func (r *recordingReader) removeTextLines(entries []recording.Entry) []recording.Entry {
	return slices.DeleteFunc(entries, func(e recording.Entry) bool {
		if e.Direction == recording.OffWire {
			r.omissions.add(e.Line, "a line that is not JSON is left out")
		}
		return e.Direction == recording.OffWire
	})
}

// inferUnordered adds an inference about the event at line, whose time the log does not determine.
func (r *recordingReader) inferUnordered(line int, text string) {
	r.inferences.add(line, "%s", text)
	r.unorderedLines[line] = true
}

// inferExit ends the open turn of c, if any, with an exit of the agent just before the current line.
func (p *launchReader) inferExit(c *chat) {
	if c.turn != nil {
		p.inferUnordered(p.line, inferredExit)
		c.handleExit(true)
	}
}

// inferStop adds an accepted Stop, and ends the open turn of c, if any.
func (p *launchReader) inferStop(c *chat) {
	if c.turn != nil {
		p.inferUnordered(p.line, inferredStop)
		c.addStop().response = stopAccepted
		c.endTurn(true, false)
	}
}

// inferAnswer resolves the prompt id, if it is pending.
func (p *launchReader) inferAnswer(c *chat, id string, isDeclined bool) {
	switch {
	case c.prompts[id] == nil:
	case isDeclined:
		p.inferences.add(p.line, inferredDecline)
		c.answerPrompt(id, eventDecline)
	default:
		p.inferences.add(p.line, inferredAllow)
		c.answerPrompt(id, eventAllow)
	}
}
