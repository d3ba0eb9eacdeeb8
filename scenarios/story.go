package scenarios

import (
	"fmt"
	"strings"

	"github.com/agentsim/agentsim/scenarios/internal/world"
)

//go:generate go run ./internal/generate

// A Story builds a scenario in Go, with the same vocabulary as a file: each method appends the statement of
// the same name. Syntax errors are returned by [Story.Scenario].
type Story struct {
	name, agent string
	lines       []string
	indent      string
}

// NewStory returns an empty story for agent, which is "codex" or "claude".
func NewStory(name, agent string) *Story {
	s := &Story{name: name, agent: agent}
	s.Line("agent %s", agent)
	return s
}

// Scenario compiles the statements appended so far.
func (s *Story) Scenario() (*Scenario, error) {
	scenario, err := Parse(s.name, strings.NewReader(strings.Join(s.lines, "\n")))
	if err == nil {
		scenario.Name = s.name
	}
	return scenario, err
}

// Line appends an arbitrary statement, formatted as by [fmt.Sprintf].
func (s *Story) Line(format string, args ...any) {
	s.lines = append(s.lines, s.indent+fmt.Sprintf(format, args...))
}

// Set adds a setting, such as "paired" or "profile released".
func (s *Story) Set(setting string) { s.Line("set %s", setting) }

// Race appends a race block. Each function in threads appends the statements of one thread.
func (s *Story) Race(threads ...func()) { s.appendBlock("race", threads) }

// Order adds an order block.
func (s *Story) Order(steps func()) { s.appendBlock("order", []func(){steps}) }

func (s *Story) appendBlock(keyword string, threads []func()) {
	for _, thread := range threads {
		s.Line("%s", keyword)
		s.indent, keyword = "  ", "meanwhile"
		thread()
		s.indent = ""
	}
	s.Line("end")
}

// Client declares a client called name. kind is, for example, "desktop-outbox" or "phone".
func (s *Story) Client(name, kind string) Client {
	s.Line("client %s %s", name, kind)
	return Client{story: s, name: name}
}

// Host returns the builder for the host's statements.
func (s *Story) Host() Host { return Host{story: s, name: world.Host} }

// Agent returns the builder for the agent's statements.
func (s *Story) Agent() Agent { return Agent{story: s, name: s.agent} }

type (
	// Client appends the statements of one client.
	Client nodeBuilder
	// Host appends the statements of the host.
	Host nodeBuilder
	// Agent appends the statements of the agent.
	Agent nodeBuilder

	nodeBuilder struct {
		story *Story
		name  string
	}
)

// joinWords formats the optional arguments of a statement.
func joinWords[Word ~string](words []Word) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, " ")
}

// appendStatement appends words as one line, followed by the indented lines of screen.
func (s *Story) appendStatement(screen []string, words ...string) {
	s.Line("%s", strings.TrimSpace(strings.Join(words, " ")))
	for _, line := range screen {
		s.Line("  %s", line)
	}
}
