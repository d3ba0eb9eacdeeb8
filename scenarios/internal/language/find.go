package language

import (
	"slices"

	"github.com/agentsim/agentsim/scenarios/observe"
	"github.com/agentsim/agentsim/sim"
)

// Symptom is the invariant name reported when a screen matches all find statements.
const Symptom = "symptom"

var findVerbs = []verb{
	newCompileTimeVerb("find CLIENT screen", "", "Searches for the shortest ordering that shows the indented lines below.", func(p *parser) {
		p.addFindCondition(screenCondition{pattern: p.statement.Block})
	}),
	newCompileTimeVerb("find CLIENT shows", "TEXT", "Searches for a screen that contains the text. All find statements must match the same screen.", func(p *parser) {
		p.addFindCondition(screenCondition{text: p.parseMessage()})
	}),
	newCompileTimeVerb("find CLIENT lacks", "TEXT", "Searches for a screen that does not contain the text.", func(p *parser) {
		p.addFindCondition(screenCondition{text: p.parseMessage(), absent: true})
	}),
}

// A symptomMonitor fails when the screen of client matches every condition.
type symptomMonitor struct {
	client     string
	conditions []screenCondition
	finished   bool // the final checks have started
}

type screenCondition struct {
	pattern []string
	text    string
	absent  bool
}

func (p *parser) addFindCondition(c screenCondition) {
	if p.symptom.client != "" && p.symptom.client != p.subject {
		p.setError("Split the file.", "all find statements must name the same client, got %q and %q", p.symptom.client, p.subject)
	}
	if c.text == "" && c.pattern == nil {
		p.setError("Write the lines to find below it, indented.", "the screen to find is empty")
	}
	p.symptom.client, p.symptom.conditions = p.subject, append(p.symptom.conditions, c)
}

func (c screenCondition) isMetBy(s *observe.Screen) bool {
	if c.pattern != nil {
		return matchesPattern(c.pattern, s.Lines(false))
	}
	return containsText(s, c.text) != c.absent
}

// Handle implements [sim.Node].
func (s *symptomMonitor) Handle(c *sim.Context, observation any) {
	switch o := observation.(type) {
	case Ending:
		s.finished = true
	case observe.ScreenRendered:
		isUnmet := func(expected screenCondition) bool { return !expected.isMetBy(o.Screen) }
		if !s.finished && o.Client == s.client && !slices.ContainsFunc(s.conditions, isUnmet) {
			c.Fail(Symptom, "the screen of %s matches the find statements", s.client)
		}
	}
}
