// Package screen models the user interface of one device. Clients render a Screen, and checks read it.
package screen

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/agentsim/agentsim/sim"
)

// A Screen is one device's view of the chat, with folded turns expanded.
type Screen struct {
	sim.Frozen `json:"-"`

	Transcript *Transcript // nil until the chat is loaded
	Local      []Row       // local messages that are not yet rendered from the journal
	Cards      []Card
	Tasks      []string
	// Outbox lists the ids of the messages in the device's outbox, whether or not they are rendered.
	Outbox []string

	Composer string
	Images   int
	Notice   string // the composer's error line

	Working, Stopping bool
	CanStop           bool
	CanContinue       bool
	ContinueFailed    bool // the error line for Continue is visible
	ResumeDialog      bool
	Hidden            bool // another chat is in the foreground
	Busy              bool // the client currently accepts no new message
}

// A Transcript holds the rows rendered from the journal.
type Transcript struct {
	sim.Frozen `json:"-"`

	Rows     []Row
	Rail     []string // keys of the messages that have a tick mark
	HasOlder bool
}

// A Row is one line of a chat.
type Row struct {
	Key  string // for a message, the message id
	Text string
	// Turn is the key of the turn that contains the row, or "".
	Turn   string
	Notice string // delivery status text
	Kind   Kind

	Heads   bool // the message is directly above its turn's header
	NotSent bool // the message is displayed as never executed
	Retry   bool
	Pending bool // the prompt is unresolved
	Active  bool // the prompt can be answered, or the header's timer is running
	Folds   bool // hidden when its turn is collapsed
	Red     bool
}

// Kind is the type of a row.
type Kind uint8

// The kinds of row.
const (
	Message Kind = iota
	Header
	Reply
	Tool
	Prompt
	Status
	StopRow     // follows messages that were stopped before the agent started
	Explanation // gives the reason that a turn was cut off
)

// A Card is a queued message.
type Card struct {
	Key, Text      string
	Held, Returned bool
	Steers         bool // the button's label is Steer instead of Send now
}

// Rows returns the rows of s.Transcript, or nil if the chat is not loaded.
func (s *Screen) Rows() []Row {
	if s.Transcript == nil {
		return nil
	}
	return s.Transcript.Rows
}

// Lines formats s in scenario file syntax. If collapsed is true, rows with Folds set are omitted.
func (s *Screen) Lines(collapsed bool) (lines []string) {
	addLine := func(condition bool, parts ...string) {
		if condition {
			lines = append(lines, strings.Join(parts, ""))
		}
	}
	addLine(s.Transcript == nil, "(not loaded)")
	addLine(s.Transcript != nil && s.Transcript.HasOlder, "(older messages)")
	for _, rows := range [][]Row{s.Rows(), s.Local} {
		for _, row := range rows {
			addLine(!collapsed || !row.Folds, row.String())
		}
	}
	for _, card := range s.Cards {
		addLine(true, "card: ", QuoteIfUnprintable(card.Text), formatTag(card.Held, "paused"), formatTag(card.Returned, "returned"), formatTag(card.Steers, "Steer"))
	}
	for _, task := range s.Tasks {
		addLine(true, "task: ", QuoteIfUnprintable(task))
	}
	addLine(s.Composer != "" || s.Images > 0, strings.TrimSpace("composer: "+QuoteIfUnprintable(s.Composer)), formatTag(s.Images > 0, "image"))
	addLine(s.Notice != "", "notice: ", s.Notice)
	addLine(s.ContinueFailed, "notice: Couldn't continue this chat. Try again, or send a message.")
	status := formatTag(s.Working && !s.Stopping, "Working") + formatTag(s.Stopping, "Stopping…") + formatTag(s.CanStop, "Stop") +
		formatTag(s.CanContinue, "Continue") + formatTag(s.ResumeDialog, "Resume interrupted chats?")
	addLine(status != "", strings.TrimSpace(status))
	return lines
}

// String formats r as one line. Rows inside a turn have the prefix "| ".
func (r Row) String() string {
	text, prefix := QuoteIfUnprintable(r.Text), ""
	if r.Turn != "" && !r.Heads {
		prefix = "| "
	}
	switch r.Kind {
	case Message:
		return prefix + "> " + text + formatTag(r.Notice != "", r.Notice) + formatTag(r.Retry, "Retry")
	case Header:
		return fmt.Sprintf("%s(%s)", prefix, text)
	case Tool:
		return prefix + "$ " + text
	case Prompt:
		return prefix + "? " + text + formatTag(r.Notice != "", r.Notice)
	case Status, StopRow, Explanation:
		if r.Red {
			return prefix + "! " + text
		}
		return prefix + "* " + text
	case Reply:
	}
	return prefix + text
}

func formatTag(condition bool, text string) string {
	if condition {
		return " [" + text + "]"
	}
	return ""
}

// QuoteIfUnprintable returns text unchanged if it is safe to print on one terminal line, and quoted otherwise.
func QuoteIfUnprintable(text string) string {
	if strings.TrimSpace(text) != text || strings.ContainsFunc(text, func(r rune) bool {
		return unicode.IsControl(r) || r == '\u00a0' || unicode.In(r, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
	}) {
		return strconv.Quote(text)
	}
	return text
}
