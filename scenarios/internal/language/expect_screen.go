package language

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/screen"
)

var screenExpectVerbs = []verb{
	newExpectVerb(ScreenAssertion, "CLIENT screen", "", `Compares the screen with the indented lines below. A line "..." matches any number of lines.`,
		parseLinesAssertion("screen", func(runner *Runner, name string) []string { return runner.RenderScreen(name).Lines(false) })),
	newExpectVerb(ModelOnly, "CLIENT collapsed screen", "", "Compares the screen with its completed turns collapsed.",
		parseLinesAssertion("screen", func(runner *Runner, name string) []string { return runner.RenderScreen(name).Lines(true) })),
	newExpectVerb(ScreenAssertion, "CLIENT rows", "", `Compares the messages ("> TEXT") and replies alone, in order, with the indented lines below.`,
		parseLinesAssertion("list of rows", listConversationRows)),
	newExpectVerb(ScreenAssertion, "CLIENT row-count", "N", "Asserts that the screen has N rows that are messages or replies.",
		parseCountAssertion("row count", func(runner *Runner, name string) int { return len(listConversationRows(runner, name)) })),
	newExpectVerb(ScreenAssertion, "CLIENT shows", "TEXT", "Asserts that a line of the screen contains the text.", parseTextAssertion(true)),
	newExpectVerb(ScreenAssertion, "CLIENT lacks", "TEXT", "Asserts that no line of the screen contains the text.", parseTextAssertion(false)),
}

// RenderScreen returns the current screen of the client called name.
func (runner *Runner) RenderScreen(name string) *screen.Screen {
	if runner.external != nil {
		return runner.external.RenderScreen(slices.Index(runner.ClientNames(), name))
	}
	return runner.Screen(name)
}

func listConversationRows(runner *Runner, name string) (lines []string) {
	s := runner.RenderScreen(name)
	for _, row := range slices.Concat(s.Rows(), s.Local) {
		if row.Kind == screen.Message || row.Kind == screen.Reply {
			lines = append(lines, screen.Row{Kind: row.Kind, Text: row.Text}.String())
		}
	}
	return lines
}

func parseTextAssertion(expected bool) func(p *parser, name string) assertion {
	return func(p *parser, name string) assertion {
		text := p.parseMessage()
		return func(runner *Runner) string {
			s := runner.RenderScreen(name)
			if containsText(s, text) == expected {
				return ""
			}
			lines := s.Lines(false)
			return fmt.Sprintf("whether %s shows %q: expected %t, got %t. Its screen ends with:\n  %s",
				name, text, expected, !expected, strings.Join(lines[max(len(lines)-maxQuotedLines, 0):], "\n  "))
		}
	}
}

const maxQuotedLines = 20
