package screen_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"

	"github.com/agentsim/agentsim/internal/screen"
)

func TestLinesFormatsEveryElement(t *testing.T) {
	s := &screen.Screen{
		Transcript: &screen.Transcript{HasOlder: true, Rows: []screen.Row{
			{Text: "build it", Turn: "T", Heads: true},
			{Kind: screen.Header, Text: "Worked for 2s", Turn: "T"},
			{Kind: screen.Tool, Text: "make", Turn: "T", Folds: true},
			{Kind: screen.Prompt, Text: "rm", Turn: "T", Notice: "answered"},
			{Kind: screen.Reply, Text: "done", Turn: "T"},
			{Kind: screen.Explanation, Text: "cut", Turn: "T", Red: true},
			{Kind: screen.StopRow, Text: "stopped"},
		}},
		Local:    []screen.Row{{Text: "again", Notice: "Message was not sent.", Retry: true}},
		Cards:    []screen.Card{{Text: "later", Held: true, Steers: true}},
		Tasks:    []string{"sleep"},
		Composer: "draft", Images: 1, Notice: "Stop unconfirmed", Working: true, Stopping: true, CanStop: true,
	}
	expected := []string{
		"(older messages)", "> build it", "| (Worked for 2s)", "| $ make", "| ? rm [answered]", "| done", "| ! cut", "* stopped",
		"> again [Message was not sent.] [Retry]", "card: later [paused] [Steer]", "task: sleep", "composer: draft [image]",
		"notice: Stop unconfirmed", "[Stopping…] [Stop]",
	}
	assert.Empty(t, cmp.Diff(expected, s.Lines(false)), "-expected +actual")
	assert.Empty(t, cmp.Diff(append(expected[:3:3], expected[4:]...), s.Lines(true)), "-expected +actual")
	assert.Equal(t, []string{"(not loaded)"}, new(screen.Screen).Lines(false))
}

func TestLinesQuotesUnprintableText(t *testing.T) {
	for text, expected := range map[string]string{
		"plain 日本語":        "plain 日本語",
		"two\nlines":       `"two\nlines"`,
		"\x1b[2Jcleared":   `"\x1b[2Jcleared"`,
		"padded ":          `"padded "`,
		"line\u2028break":  `"line\u2028break"`,
		"turn\u202earound": `"turn\u202earound"`,
	} {
		s := &screen.Screen{
			Transcript: &screen.Transcript{Rows: []screen.Row{{Text: text}}}, Cards: []screen.Card{{Text: text}}, Tasks: []string{text}, Composer: text,
		}
		assert.Empty(t, cmp.Diff([]string{"> " + expected, "card: " + expected, "task: " + expected, "composer: " + expected}, s.Lines(false)), "-expected +actual")
	}
}
