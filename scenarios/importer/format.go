package importer

import (
	"fmt"
	"slices"
	"strings"
)

// A step is one scenario statement. words[0] begins with the actor.
type step struct {
	line         int // of the message, if startsTurn is set
	words        []string
	isUserAction bool
	isImmediate  bool // runs before the previous step reaches quiescence
	startsTurn   bool // sends a message to an idle agent
	isUnordered  bool // an agent log does not determine when the step happened
	isRaceOnly   bool // may not have happened, so is omitted outside a race block
}

func (s step) String() string { return strings.TrimSpace(strings.Join(s.words, " ")) }

// maxComments limits each kind of diagnostic in a scenario's header comment.
const maxComments = 20

func formatScenario(format *fileFormat, agent string, steps []step, result *Result, opts Options) string {
	lines := []string{"# Imported from " + format.description + "."}
	findingsTitle := "Seen on the wire"
	if format.isAgentLog {
		findingsTitle = "Seen in the log"
	}
	lines = slices.Concat(lines, formatComments(findingsTitle, result.Findings), formatComments("Inferred", result.Inferences),
		formatComments("Not expressed", result.Omissions), []string{"agent " + agent, "client desk " + opts.Client, ""})
	if steps == nil {
		steps = []step{{words: []string{"heal"}}} // A scenario requires at least one step.
	}
	race := findUnorderedRange(steps)
	if opts.Race != nil {
		race = findFinalRange(steps, *opts.Race)
	}
	lines = slices.Concat(lines, formatSteps(steps[:race.start]), race.formatBlock(agent, steps), formatSteps(steps[race.end:]))
	return strings.Join(lines, "\n") + "\n"
}

func formatComments(title string, diagnostics []Diagnostic) (lines []string) {
	for i, diagnostic := range diagnostics {
		if i == maxComments {
			return append(lines, fmt.Sprintf("# %s: %d more", title, len(diagnostics)-i))
		}
		lines = append(lines, fmt.Sprintf("# %s, line %d: %s.", title, diagnostic.Line, diagnostic.Text))
	}
	return lines
}

func formatSteps(steps []step) (lines []string) {
	for i, s := range steps {
		isNextImmediate := i+1 < len(steps) && steps[i+1].isImmediate
		switch {
		case s.isRaceOnly:
		case s.isImmediate && !isNextImmediate:
			lines = append(lines, "  "+s.String(), "end")
		case s.isImmediate:
			lines = append(lines, "  "+s.String())
		case isNextImmediate:
			lines = append(lines, "order", "  "+s.String())
		default:
			lines = append(lines, s.String())
		}
	}
	return lines
}
