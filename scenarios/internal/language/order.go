package language

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/agentsim/agentsim/internal/spelling"
	"github.com/agentsim/agentsim/scenarios/internal/syntax"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/sim"
)

// isNodeStep reports whether the statement names an internal step of a node, as opposed to a verb.
func (p *parser) isNodeStep() bool {
	subject, word := p.statement.Keyword(0), p.statement.Keyword(1)
	switch {
	case !slices.Contains(p.listNodeNames(), subject):
		return false
	case word == "gets" || word == "times" || word == "suffers":
		return true
	}
	// Any other node step is an action of the host or agent, whose name starts with a third-person verb.
	isVerb := slices.ContainsFunc(verbs, func(v verb) bool {
		return getWord(v.pattern, 1) == word && slices.Contains(p.expandPlaceholder(getWord(v.pattern, 0)), subject)
	})
	return strings.HasSuffix(word, "s") && !slices.Contains(p.ClientNames(), subject) && !isVerb
}

// parseNodeStep validates a node step. The timers of agents and clients have generated names, and are not validated.
func (p *parser) parseNodeStep() {
	node, lastIndex := p.statement.Keyword(0), len(p.statement.Words)-1
	p.action, p.wordIndex = Action{Kind: NodeStep, Text: p.statement.String()}, 2
	fake := world.LookupAgent(p.Agent())
	switch p.statement.Keyword(1) {
	case "gets":
		p.wordIndex = lastIndex - 1
		if p.wordIndex <= 2 {
			p.setError("Write: RECEIVER gets MESSAGE from SENDER", "the message or its sender is missing")
			return
		}
		p.parseChoice("word", "from")
		if sender := p.parseChoice("sender", p.listPeers(node)...); sender == fake.Name || node == fake.Name {
			p.validateName(2, lastIndex-1, fake.ListFrameNames(), p.setError)
		} else {
			p.validateName(2, lastIndex-1, world.ListClientMessages(), p.setError)
		}
	case "suffers":
		if slices.Contains(p.ClientNames(), node) {
			p.setError("Name the host or the agent.", "%q is a client, and clients have no faults", node)
			return
		}
		p.parseChoice("fault", world.FaultNames(node)...)
	case "times":
		p.usage = "NODE times out [early] on TIMER"
		p.parseChoice("word", "out")
		if p.parseChoice("word", "on", "early") == "early" {
			p.parseChoice("word", "on")
		}
		p.parseWord("timer")
		if p.err == nil && node == world.Host {
			p.validateName(p.wordIndex-1, lastIndex+1, world.ListHostTimers(), p.setModelError)
		}
	default:
		if node == world.Host {
			p.validateName(1, lastIndex+1, world.ListHostActions(), p.setModelError)
		} else {
			p.validateName(1, lastIndex+1, fake.Actions, p.setError)
		}
	}
}

// validateName calls setError unless the statement's words from start to end are one of validNames, in any case.
func (p *parser) validateName(start, end int, validNames []string, setError func(suggestion, format string, args ...any)) {
	name := syntax.Statement{Words: p.statement.Words[start:end]}.String()
	if !slices.ContainsFunc(validNames, func(valid string) bool { return strings.EqualFold(valid, name) }) {
		closest, _ := spelling.FindCorrection(name, validNames)
		setError(fmt.Sprintf("Did you mean %q?", closest), "unknown name %q", truncateText(name))
	}
}

// runOrderBlock executes the steps of block in order. Other steps run in between only while the next step is not enabled.
func (runner *Runner) runOrderBlock(block step) {
	steps := block.threads[0]
	replaySteps := func() {
		isAnyExecuted := false
		for _, s := range steps {
			isAnyExecuted = runner.replayStep(s) || isAnyExecuted
		}
		if len(steps) > 0 && !isAnyExecuted && runner.external == nil {
			runner.scheduler.Fail(Expectation, "%s: no step of this order block was ever enabled", runner.program.formatLocation(block.Line))
		}
	}
	if runner.external != nil {
		runner.external.RunInOrder(exportSteps(steps), replaySteps)
	} else {
		replaySteps()
	}
}

func (runner *Runner) replayStep(s step) bool {
	if s.execute == nil && runner.scheduler.Failure() == nil {
		runner.logStep(s, runner.scheduler.VirtualTime())
	}
	attempt := runner.scheduler.ReplayStep(runner.bindStep(s))
	runner.reportUnusedOptions(s, attempt)
	if !attempt.Executed {
		runner.recordSkippedStep(s)
		runner.reportUnmatchedName(s, s.String(), attempt.Alternatives, "was never enabled, so the run continued until quiescent")
	}
	return attempt.Executed
}

func (runner *Runner) reportUnusedOptions(s step, attempt sim.StepResult) {
	for _, with := range attempt.UnusedChoices {
		runner.reportUnmatchedName(s, with, attempt.Alternatives, "was not an available fault or option in this step")
	}
}

// reportUnmatchedName reports that name matched no enabled step or option. This is an error only if name is a
// misspelling of an alternative, and otherwise a warning, because saved scenarios outlive the code they were found on.
func (runner *Runner) reportUnmatchedName(s step, name string, alternatives []string, warning string) {
	if index := slices.IndexFunc(alternatives, func(other string) bool { return isTypoOf(name, other) }); index < 0 {
		runner.addWarning(s, truncateText(name)+" "+warning)
	} else if runner.ScenarioError == nil {
		runner.ScenarioError = runner.program.file.Errorf(s.Line, spelling.Suggest(name, alternatives[index:index+1]), "unknown name %q", truncateText(name))
	}
}

var numberPattern = regexp.MustCompile(`[#\d]+`)

// isTypoOf reports whether written is a misspelling of enabled. Names that differ in a node or a number are not.
func isTypoOf(written, enabled string) bool {
	a, b := strings.Fields(written), strings.Fields(strings.ToLower(enabled))
	if len(a) > 1 && (a[0] != b[0] || slices.Contains(b, "from") && a[len(a)-1] != b[len(b)-1]) {
		return false
	}
	distance := levenshtein.ComputeDistance(numberPattern.ReplaceAllString(truncateText(written), ""), numberPattern.ReplaceAllString(truncateText(strings.Join(b, " ")), ""))
	return distance == 1 || distance == 2
}
