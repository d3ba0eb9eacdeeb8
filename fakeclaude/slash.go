package fakeclaude

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// parseCommand returns the name and arguments of e's slash command, or "" if e is not a supported command.
func (e queueEntry) parseCommand() (name, args string) {
	name, args, _ = strings.Cut(strings.TrimRight(e.Text, "\r\n"), " ")
	if e.origin == fromHost && (name == "/compact" || name == "/context" || name == "/clear") {
		return name[1:], strings.TrimSpace(args)
	}
	return "", ""
}

// beginCommand runs the first phase of a slash command. Only /compact calls the model, and args
// selects the script for that call.
func (s *step) beginCommand(name, args string) {
	t := &s.turn
	t.script = agent.Script{}
	switch saved := s.copySession(); {
	case name == "clear":
		s.emitFrames(wire.Reset{Cause: wire.Cause{UUID: cmp.Or(t.getOpeningEntry().UUID, s.getCurrentID("message"))}})
		s.emitTaskList()
	case name == "compact" && saved.Tail != "":
		t.script = agent.ResolveScript("", nil)
		if saved.Replies > 0 {
			t.script = s.resolveScript(args)
		}
		s.emitFrames(wire.Status{Status: "compacting"})
	}
}

const contextReport = "## Context Usage\n\n**Tokens:** 2.1k / 1m (0%)"

// runCommand executes a turn that has no model reply.
func (s *step) runCommand() wire.Result {
	t := &s.turn
	name, args := t.getOpeningEntry().parseCommand()
	if name == "" {
		s.emitPendingEcho(t.buildPromptMessage())
		s.flushBurst()
		return wire.Result{}
	}
	text := fmt.Sprintf("<command-name>/%[1]s</command-name>\n            <command-message>%[1]s</command-message>\n"+
		"            <command-args>%[2]s</command-args>", name, args)
	echo := wire.Message{UUID: t.getOpeningEntry().UUID, Text: text, Content: wire.Marshal(text)}
	result := wire.Result{Command: name}
	var report wire.Assistant
	var output wire.Echo
	switch {
	case name == "clear":
		s.sessionID, s.notices = s.generateID("session"), nil
		s.emitInit()
	case name == "context":
		s.logEvent(agent.Event{Kind: agent.Output, Turn: t.id, Text: contextReport})
		report = s.emitLocalOutput(contextReport, false)
		s.contextReports, result.Text = append(s.contextReports, report), report.Text
	case t.script == agent.Script{}:
		report = s.emitLocalOutput("Error: No messages to compact", true)
	case t.stopCause != notStopped:
		s.emitFrames(wire.Status{Compact: "failed", CompactError: "API Error: Request was aborted."})
		report = s.emitLocalOutput("Compaction canceled.", false)
	case s.copySession().Replies == 0:
		report = s.failCompaction("Not enough messages to compact.")
		result.Text = report.Text
	case t.script.Verb == agent.Fail:
		_, errorMessage := s.buildAPIError(t.script.Text)
		report = s.failCompaction("Error during compaction: " + errorMessage)
		result.Text = report.Text
	default:
		output = s.compactSession()
		defer s.writeHiddenRow()
	}
	s.saveCommand(echo, cmp.Or(output, newCommandOutput(report.UUID, report.Text)))
	if echo.UUID != "" {
		s.emitPendingEcho(echo)
		s.flushBurst()
	}
	return result
}

func (s *step) emitLocalOutput(text string, failed bool) wire.Assistant {
	name, args := s.turn.getOpeningEntry().parseCommand()
	s.emitInit()
	frame := wire.Assistant{UUID: s.generateID("row"), ID: s.getCurrentID("local"), Text: text, Local: true, Command: wire.LocalCommand{Name: name, Args: args, Failed: failed}}
	s.emitFrames(frame)
	return frame
}

func (s *step) failCompaction(errorMessage string) wire.Assistant {
	s.emitFrames(wire.Status{Compact: "failed", CompactError: errorMessage})
	return s.emitLocalOutput(errorMessage, s.copySession().Replies > 0)
}

// compactSession compacts the conversation and returns the row with the command's output.
func (s *step) compactSession() wire.Echo {
	s.emitFrames(wire.Status{Compact: "success"})
	s.emitInit()
	s.emitSummary(s.turn.script.Text, false)
	if s.copySession().Replies > 0 { // Rows after the retained reply are also retained, and are resent.
		for _, report := range s.contextReports {
			report.ID = s.generateID("local")
			s.emitFrames(report)
		}
	}
	s.contextReports = nil
	output := newCommandOutput(s.generateID("row"), "Compacted ")
	s.emitFrames(output)
	return output
}

func newCommandOutput(uuid, text string) wire.Echo {
	text = "<local-command-stdout>" + text + "</local-command-stdout>"
	return wire.Echo{UUID: uuid, Text: text, Content: wire.Marshal(text)}
}
