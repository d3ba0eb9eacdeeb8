package htmlreport

import (
	"slices"
	"time"
)

// A Trace is the sequence of steps of one run. [Trace.AddStep] appends a step, and the other methods modify the last step.
type Trace struct {
	Name string `json:"name"`
	// Lanes name the participants, from left to right.
	Lanes []string `json:"lanes"`
	// Source is the scenario's text, and Command is the command line that reproduces the run. Either may be empty.
	Source    string     `json:"source"`
	Command   string     `json:"command"`
	Violation *Violation `json:"violation,omitzero"` // detected in the last step

	Steps     []Step     `json:"steps"`
	Messages  []Message  `json:"messages"`
	Lifetimes []Lifetime `json:"lives"`
	Panels    []*Panel   `json:"panels"`
}

// A Violation describes a failed invariant.
type Violation struct {
	Invariant string `json:"invariant"`
	Message   string `json:"message"`
}

// A Step is one row of the diagram.
type Step struct {
	At     time.Duration `json:"at,omitzero"`
	Lane   string        `json:"lane,omitzero"` // empty if the step applies to all lanes
	Kind   Kind          `json:"kind"`
	Title  string        `json:"title"`         // the lane's action, such as "opens the turn"
	Line   int           `json:"line,omitzero"` // line number in Trace.Source
	Faults []string      `json:"faults,omitzero"`
	Edits  []Edit        `json:"edits,omitzero"`
}

// Kind identifies the cause of a [Step].
type Kind string

// The kinds of step.
const (
	Input       Kind = "input"   // a user action or a scenario statement
	Processing  Kind = "work"    // a message delivery, a timer, or an internal action of the lane
	FinalChecks Kind = "closing" // the start of the final checks, after the scenario's last statement
)

// A Message is an arrow of the diagram.
type Message struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Label string `json:"label"`
	Raw   string `json:"raw"` // the wire frames, one per line
	// SentStep and ReceivedStep are 1-based step numbers. ReceivedStep is 0 if the message was never delivered.
	SentStep     int `json:"sent"`
	ReceivedStep int `json:"got"`
}

// A Lifetime is the range of 1-based steps during which a lane's process runs. To is 0 if the process never exits.
type Lifetime struct {
	Lane string `json:"lane"`
	From int    `json:"from"`
	To   int    `json:"to"`
}

// A Panel is a list of lines that changes from step to step, such as a chat or a journal.
type Panel struct {
	Lane  string `json:"lane"`
	Title string `json:"title"`

	lines []Line
}

// A Line is one entry of a [Panel].
type Line struct {
	Text       string `json:"text"`
	Annotation string `json:"note,omitzero"` // rendered in a smaller font
	Style      Style  `json:"style,omitzero"`
}

// Style selects how a [Line] is rendered.
type Style string

// The styles.
const (
	DefaultStyle       Style = ""
	UserMessage        Style = "own"    // a user message
	UnconfirmedMessage Style = "doubt"  // a user message whose delivery failed or is unconfirmed
	Code               Style = "code"   // a command
	Muted              Style = "quiet"  // a header or status
	Alert              Style = "alarm"  // an error
	Button             Style = "button" // a clickable control
)

// An Edit replaces DeleteCount lines of a panel, starting at Index, with Lines. A trace stores edits instead
// of snapshots, so that its size is linear in the number of steps.
type Edit struct {
	Panel       int    `json:"panel"`
	Index       int    `json:"at"`
	DeleteCount int    `json:"drop"`
	Lines       []Line `json:"lines"`
}

// AddStep appends step to the trace.
func (t *Trace) AddStep(step Step) { t.Steps = append(t.Steps, step) }

// ensureStep returns the last step, after adding an initial step if the trace is empty.
func (t *Trace) ensureStep() *Step {
	if t.Steps == nil {
		t.AddStep(Step{Kind: Processing, Title: "start"})
	}
	return &t.Steps[len(t.Steps)-1]
}

func (t *Trace) getStepNumber() int {
	t.ensureStep()
	return len(t.Steps)
}

// AddFault records that the fault name is injected in the last step.
func (t *Trace) AddFault(name string) { t.ensureStep().Faults = append(t.ensureStep().Faults, name) }

// SendMessage records that a message is sent in the last step, and returns its index for [Trace.ReceiveMessage].
func (t *Trace) SendMessage(from, to, label, raw string) (messageIndex int) {
	t.Messages = append(t.Messages, Message{From: from, To: to, Label: label, Raw: raw, SentStep: t.getStepNumber()})
	return len(t.Messages) - 1
}

// ReceiveMessage records that the message at messageIndex is delivered in the last step.
func (t *Trace) ReceiveMessage(messageIndex int) {
	t.Messages[messageIndex].ReceivedStep = t.getStepNumber()
}

// startLifetime records that the process of lane starts. A lane with no lifetime is rendered as always running.
func (t *Trace) startLifetime(lane string) {
	t.Lifetimes = append(t.Lifetimes, Lifetime{Lane: lane, From: t.getStepNumber()})
}

// endLifetime records that the process of lane has exited.
func (t *Trace) endLifetime(lane string) {
	for i, lifetime := range slices.Backward(t.Lifetimes) {
		if lifetime.Lane == lane {
			t.Lifetimes[i].To = t.getStepNumber()
			return
		}
	}
}

// SetLines replaces the content of the panel identified by lane and title. The caller must not modify lines afterwards.
func (t *Trace) SetLines(lane, title string, lines []Line) {
	index := t.ensurePanel(lane, title)
	addEdit(t, index, t.Panels[index].lines, lines, func(l Line) Line { return l })
	t.Panels[index].lines = slices.Clip(lines)
}

// AppendLine appends line to the panel identified by lane and title.
func (t *Trace) AppendLine(lane, title string, line Line) {
	index := t.ensurePanel(lane, title)
	p, step := t.Panels[index], t.ensureStep()
	step.Edits = append(step.Edits, Edit{Panel: index, Index: len(p.lines), Lines: []Line{line}})
	p.lines = append(p.lines, line)
}

func (t *Trace) ensurePanel(lane, title string) (index int) {
	index = slices.IndexFunc(t.Panels, func(p *Panel) bool { return p.Lane == lane && p.Title == title })
	if index >= 0 {
		return index
	}
	t.Panels = append(t.Panels, &Panel{Lane: lane, Title: title})
	return len(t.Panels) - 1
}

// addEdit records the change of a panel from before to after. It renders only the items between their common prefix and suffix.
func addEdit[T comparable](t *Trace, panel int, before, after []T, render func(T) Line) {
	index := 0
	for index < len(before) && index < len(after) && before[index] == after[index] {
		index++
	}
	before, after = before[index:], after[index:]
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	if len(before)+len(after) == 0 {
		return
	}
	e := Edit{Panel: panel, Index: index, DeleteCount: len(before)}
	for _, item := range after {
		e.Lines = append(e.Lines, render(item))
	}
	t.ensureStep().Edits = append(t.ensureStep().Edits, e)
}
