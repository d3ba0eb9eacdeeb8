package language

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentsim/agentsim/internal/spelling"
	"github.com/agentsim/agentsim/scenarios/internal/syntax"
	"github.com/agentsim/agentsim/scenarios/internal/world"
)

// A parser parses one statement. After the first error its methods return zero values.
type parser struct {
	*Program
	statement syntax.Statement
	wordIndex int
	subject   string // the node name that matched the placeholder in the verb's pattern
	usage     string
	action    Action // filled by the verb's compile function
	err       error
}

func (p *parser) setError(suggestion, format string, args ...any) {
	if p.err == nil {
		p.err = p.file.Errorf(p.statement.Line, suggestion, format, args...)
	}
}

// parseStep compiles the statement. If inOrderBlock is true, the statement may also name a node step.
func (p *parser) parseStep(inOrderBlock bool) (step, error) {
	if inOrderBlock && p.isNodeStep() {
		p.parseNodeStep()
		return step{Statement: p.statement, action: p.action}, p.validateOptions(nil)
	}
	v := p.parseVerb()
	if p.err != nil {
		return step{}, p.err
	}
	p.usage = v.usage()
	execute := p.compileVerb(v)
	if p.hasMoreWords() {
		p.setError("Write: "+p.usage, "unexpected argument %q", truncateText(p.statement.Words[p.wordIndex].Text))
	}
	return step{Statement: p.statement, action: p.action, verb: v, execute: execute}, p.validateOptions(v.options)
}

// compileVerb parses the arguments of v into p.action, and returns the function that executes the statement.
func (p *parser) compileVerb(v *verb) func(*Runner) bool {
	p.action = Action{Kind: v.kind, Client: max(slices.Index(p.ClientNames(), p.subject), 0)}
	execute := v.compile(p)
	action := p.action
	if execute == nil || action.Kind == ModelOnly || action.Kind > NodeStep {
		return execute
	}
	return func(runner *Runner) bool {
		if runner.external != nil {
			return runner.external.ApplyAction(action)
		}
		return execute(runner)
	}
}

// setModelError records that the built-in host cannot execute the statement, although another host may.
func (p *parser) setModelError(suggestion, format string, args ...any) {
	if p.modelError == nil {
		p.modelError = p.file.Errorf(p.statement.Line, suggestion, format, args...)
	}
}

// expandPlaceholder returns the words that match one word of a verb's pattern.
func (p *parser) expandPlaceholder(word string) []string {
	switch word {
	case "CLIENT":
		return p.ClientNames()
	case "AGENT":
		return []string{p.Agent()}
	case "NODE":
		return []string{p.Agent(), world.Host}
	}
	return []string{word}
}

// parseVerb filters the verb table word by word, so that an error can list the words valid at its position.
func (p *parser) parseVerb() *verb {
	first := p.wordIndex
	candidates := make([]*verb, len(verbs))
	for i := range verbs {
		candidates[i] = &verbs[i]
	}
	for ; ; p.wordIndex++ {
		word, n := p.statement.Keyword(p.wordIndex), p.wordIndex-first
		var expected []string
		candidates = slices.DeleteFunc(candidates, func(v *verb) bool {
			patternWord := getWord(v.pattern, n)
			validWords := p.expandPlaceholder(patternWord)
			for _, validWord := range validWords {
				if !slices.Contains(expected, validWord) {
					expected = append(expected, validWord)
				}
			}
			matches := slices.Contains(validWords, word)
			if matches && patternWord != word {
				p.subject = word
			}
			return !matches
		})
		if len(candidates) == 0 {
			p.reportUnexpectedWord("word", expected)
			return nil
		}
		if getWord(candidates[0].pattern, n+1) == "" {
			p.wordIndex++
			return candidates[0]
		}
	}
}

func getWord(pattern string, n int) (word string) {
	for range n + 1 {
		word, pattern, _ = strings.Cut(pattern, " ")
	}
	return word
}

func (p *parser) reportUnexpectedWord(kind string, choices []string) {
	if p.wordIndex >= len(p.statement.Words) {
		p.setError("Add one of: "+strings.Join(choices, ", ")+".", "missing %s at end of line", kind)
		return
	}
	word := truncateText(p.statement.Words[p.wordIndex].Text)
	if len(choices) == 0 {
		p.setError(`Add a "client" line above this one.`, "unknown %s %q", kind, word)
	}
	p.setError(spelling.Suggest(word, choices), "unknown %s %q", kind, word)
}

func (p *parser) validateOptions(options []string) error {
	if p.statement.With == nil {
		return p.err
	}
	validNames := slices.Concat(options, world.FaultNames(p.Agent()), world.FaultNames(world.Host))
	for _, with := range p.statement.With {
		name, _, _ := strings.Cut(with, "#")
		// The options of a node step are known only at run time, so only a near match is an error there.
		if _, isNearMatch := spelling.FindCorrection(name, validNames); !slices.Contains(validNames, name) && (isNearMatch || !p.isNodeStep()) {
			p.setError(spelling.Suggest(name, validNames), "unknown fault or option %q", truncateText(name))
		}
	}
	return p.err
}

func (p *parser) hasMoreWords() bool { return p.err == nil && p.wordIndex < len(p.statement.Words) }

// parseChoice consumes a word that must be in choices. kind names the word in an error.
func (p *parser) parseChoice(kind string, choices ...string) string {
	word := p.statement.Keyword(p.wordIndex)
	if !slices.Contains(choices, word) {
		p.reportUnexpectedWord(kind, choices)
		return ""
	}
	p.wordIndex++
	return word
}

// parseOptionalKeyword consumes word if it is next, and reports whether it was.
func (p *parser) parseOptionalKeyword(word string) bool {
	return p.hasMoreWords() && p.parseChoice("word", word) == word
}

func (p *parser) parseQuotedText() string {
	if !p.hasMoreWords() || !p.statement.Words[p.wordIndex].Quoted {
		p.setError(`Put the text in double quotes: `+strings.Replace(p.usage, "TEXT", `"..."`, 1), "quoted text is missing")
		return ""
	}
	p.wordIndex++
	return p.statement.Words[p.wordIndex-1].Text
}

func (p *parser) parseMessage() string {
	text := p.parseQuotedText()
	p.action.Text = text
	if strings.TrimSpace(text) == "" {
		p.setError(`Add text, such as "say: hello".`, "the message is empty")
	}
	return text
}

// parseWord consumes any unquoted word. kind names the word in an error.
func (p *parser) parseWord(kind string) string {
	word := p.statement.Keyword(p.wordIndex)
	if word == "" {
		p.setError("Write: "+p.usage, "the %s is missing", kind)
	}
	p.wordIndex++
	return word
}

func (p *parser) parseInteger(minimum int) int {
	word := p.parseWord("number")
	n, err := strconv.Atoi(word)
	if err != nil || n < minimum {
		p.setError("Write: "+p.usage, "expected an integer >= %d, got %q", minimum, truncateText(word))
	}
	return n
}

const maxDuration = 1000 * time.Hour

func (p *parser) parseDuration() time.Duration {
	word := p.parseWord("duration")
	d, err := time.ParseDuration(word)
	if err != nil || d.Abs() > maxDuration || d < 0 && p.statement.Keyword(1) != "skew" {
		p.setError("Write it like 500ms, 30s or 2m5s, up to 1000h.", "%q is not a duration", truncateText(word))
	}
	return d
}

// parseLink consumes the sender and receiver of a link.
func (p *parser) parseLink() (from, to string) {
	from = p.parseChoice("sender", p.listNodeNames()...)
	return from, p.parseChoice("receiver", p.listPeers(from)...)
}

// listPeers returns the nodes that have a link with node.
func (p *parser) listPeers(node string) []string {
	if node == world.Host {
		return append(p.ClientNames(), p.Agent())
	}
	return []string{world.Host}
}
