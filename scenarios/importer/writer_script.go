package importer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/screen"
)

// formatScript returns the quoted prompt that reproduces the reply to m, and a comment with any text that it replaces.
func (w *scenarioWriter) formatScript(m *message) (quoted, comment string) {
	text := "message " + strconv.Itoa(m.number)
	if w.keepText && strings.TrimSpace(m.text) != "" {
		text = strings.TrimSpace(m.text)
		if script, ok := agent.ParseScript(text); ok && script.Rest == "" {
			text = script.Text
		}
	}
	var script strings.Builder
	for index, s := range m.steps {
		switch {
		case s.isParallel:
			script.WriteString(" ++ ")
		case index > 0:
			script.WriteString(" ;; ")
		}
		if !s.isParallel && slices.ContainsFunc(getCallGroup(m.steps[index:]), func(s *replyStep) bool { return s.fillsContext }) {
			script.WriteString("full: ;; ")
		}
		script.WriteString(w.formatStep(m, index, text))
	}
	if !strings.Contains(script.String(), text) {
		comment = "# " + screen.QuoteIfUnprintable(text)
	}
	return strconv.Quote(strings.TrimSpace(script.String())), comment
}

// getCallGroup returns the first step of steps, and the tool calls that are parallel to it.
func getCallGroup(steps []*replyStep) []*replyStep {
	length := 1
	for length < len(steps) && steps[length].isParallel {
		length++
	}
	return steps[:length]
}

// separatorEscaper prevents recorded text from adding steps to a script.
var separatorEscaper = strings.NewReplacer(" ;; ", " ; ; ", " ++ ", " + + ")

// formatStep formats m.steps[index]. A script of one step has messageText as its argument.
func (w *scenarioWriter) formatStep(m *message, index int, messageText string) string {
	s := m.steps[index]
	verb, placeholder := s.getVerb(), fmt.Sprintf("message %d step %d", m.number, index+1)
	argument := placeholder
	if len(m.steps) == 1 {
		argument = messageText
	}
	isLone := len(m.steps) == 1 && !s.fillsContext && (!s.isHeld || verb == agent.Hold)
	hasRecordedText := w.keepText && s.prompt != nil && s.prompt.text != ""
	switch {
	case verb == agent.Edit || verb == agent.Read:
		argument = fmt.Sprintf("file-%d-%d", m.number, index+1)
	case verb == agent.Run: // Claude Code runs echo without a prompt.
		argument = "echo " + placeholder
	case hasRecordedText:
		argument = s.prompt.text
	case verb == agent.Hold && isLone && w.agent == claude && m.recorded && !m.hasOutput:
		argument = "" // Only an empty hold also delays Claude's echo.
	}
	if !isLone || verb.IsToolCall() && s.prompt == nil || verb == agent.Think || verb == agent.Cut {
		argument = strings.Join(strings.Fields(argument), " ") // A script is one line.
	}
	argument = separatorEscaper.Replace(argument)
	if verb == agent.Spawn || verb == agent.Delegate {
		argument = fmt.Sprintf("%s: %s", s.getChildVerb(), argument)
	}
	step := fmt.Sprintf("%s: %s", verb, argument)
	if s.isHeld && verb != agent.Hold && s.getChildVerb() != agent.Hold {
		step = fmt.Sprintf("%s: %s ;; %s", agent.Hold, placeholder, step)
	}
	return step
}

// getVerb returns the verb with which the fake reproduces s, including whether it prompts.
func (s *replyStep) getVerb() agent.Verb {
	switch p := s.prompt; {
	case s.verb == agent.Say && s.isHeld:
		return agent.Hold
	case s.verb == agent.Delegate:
		return s.verb
	case p == nil && (s.verb == agent.Edit || s.verb == agent.Read):
		return agent.Run // These verbs always prompt.
	case p == nil:
		return s.verb
	case p.isQuestion:
		return agent.Question
	case p.isBackground:
		return agent.Background
	case s.verb == agent.Edit || s.verb == agent.Read:
		return s.verb
	}
	return agent.Ask
}

// getChildVerb returns the verb of the prompt of the sub-agent that s starts.
func (s *replyStep) getChildVerb() agent.Verb {
	switch {
	case s.verb == agent.Delegate && s.prompt != nil:
		return agent.Ask
	case s.verb == agent.Delegate && s.isHeld, s.verb == agent.Spawn && s.holdsChild && !s.isHeld:
		return agent.Hold
	}
	return agent.Say
}

// startScript simulates the agent starting the script of m, which replaces the current script.
func (w *scenarioWriter) startScript(m *message) {
	w.current, w.remainingSteps, w.heldStep = m, m.steps, nil
	w.runScript()
}

// runScript simulates the current script until it pauses, prompts or ends. If heldStep is set, it is released.
func (w *scenarioWriter) runScript() {
	releasedStep := w.heldStep
	w.heldStep = nil
	for len(w.remainingSteps) > 0 && len(w.pendingPrompts) == 0 {
		group := getCallGroup(w.remainingSteps)
		if group[0].isHeld && group[0] != releasedStep {
			w.heldStep = group[0]
			return
		}
		w.remainingSteps = w.remainingSteps[len(group):]
		for _, s := range group {
			if s.prompt != nil {
				w.pendingPrompts = append(w.pendingPrompts, s.prompt)
			}
			if s.verb == agent.Spawn {
				w.hasHeldSubagent = w.hasHeldSubagent || s.getChildVerb() == agent.Hold
				w.hasTaskNotification = w.agent == claude
			}
		}
		if group[0].verb.IsToolCall() && len(w.pendingPrompts) == 0 {
			w.foldBacklog()
		}
	}
}

// foldBacklog simulates a tool result, at which a waiting message joins the turn and replaces the script.
func (w *scenarioWriter) foldBacklog() {
	if len(w.backlog) > 0 && w.withheld == nil {
		w.reportSharedTurn(w.backlog[0], w.current)
		w.remainingSteps = nil
	}
}

// releaseReply releases the held step, and every held sub-agent with it.
func (w *scenarioWriter) releaseReply() {
	w.addStep(w.agent, "release")
	w.hasHeldSubagent = false
	w.runScript()
	if !w.isReplyHeld() && !w.isPromptPending() {
		w.clearScript()
	}
}

func (w *scenarioWriter) endSubagent(e event) {
	switch {
	case !w.hasHeldSubagent || e.step.getChildVerb() != agent.Hold:
	case w.heldStep != nil:
		w.omissions.add(e.line, "this sub-agent ended first, and in the scenario it ends with its parent's reply")
	default:
		w.addStep(w.agent, "release")
		w.hasHeldSubagent = false
	}
}
