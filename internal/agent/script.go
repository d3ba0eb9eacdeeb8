package agent

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Script is the behaviour that a prompt selects in a fake: a first step, and the steps that follow.
// The zero Script has no steps.
type Script struct {
	Verb Verb
	Text string
	// Rest is the source text of the remaining steps, including the leading separator. It is a string so
	// that scripts are comparable and immutable.
	Rest string `json:",omitzero"`
}

// Verb is the prefix that selects the behaviour of a step.
type Verb string

// The script verbs.
const (
	Say   Verb = "say"   // stream the text
	Hold  Verb = "hold"  // stream the text and stay open until released
	Think Verb = "think" // stream the text as reasoning
	Cut   Verb = "cut"   // stream the text, then close the connection before the response completes
	Full  Verb = "full"  // report a full context window, which triggers compaction
	Fail  Verb = "fail"  // fail the model call; the text may begin with an HTTP status

	Ask        Verb = "ask"        // request approval to run the text as a command
	Run        Verb = "run"        // run the text as a command
	Question   Verb = "question"   // ask the text as a question
	Background Verb = "background" // like Ask, but the command keeps running after the turn
	Edit       Verb = "edit"       // write the file that the text names
	Read       Verb = "read"       // read the file that the text names
	Plan       Verb = "plan"       // add the text to the plan
	MCP        Verb = "mcp"        // call the tool "echo" of the MCP server "demo"
	Tool       Verb = "tool"       // call the host's dynamic tool "lookup"
	Spawn      Verb = "spawn"      // start a sub-agent with the text as its prompt, and continue
	Delegate   Verb = "delegate"   // like Spawn, but wait for the sub-agent
	Wait       Verb = "wait"       // wait for the newest sub-agent
)

var (
	streamVerbs = []Verb{Say, Hold, Think, Cut, Full, Fail}
	toolVerbs   = []Verb{Ask, Run, Question, Background, Edit, Read, Plan, MCP, Tool, Spawn, Delegate, Wait}
	// multilineVerbs take every line of the prompt as their text, if the script has one step.
	multilineVerbs = []Verb{Say, Hold, Fail, Ask, Question, Background}
)

// IsToolCall reports whether a step with verb v calls a tool.
func (v Verb) IsToolCall() bool { return slices.Contains(toolVerbs, v) }

// IsValid reports whether v is a script verb.
func (v Verb) IsValid() bool { return v.IsToolCall() || slices.Contains(streamVerbs, v) }

const (
	stepSeparator     = " ;; "
	parallelSeparator = " ++ " // joins the tool calls of one model response
)

// ParseScript parses source, and reports false if it has no verb prefix. A separator that no verb
// follows is ordinary text, as is " ++ " unless it joins two tool calls.
func ParseScript(source string) (Script, bool) {
	verb, text := cutVerb(source)
	if verb == "" {
		return Script{}, false
	}
	line, _, _ := strings.Cut(text, "\n")
	for index := range len(line) {
		if rest := line[index:]; startsStep(verb, rest) {
			return Script{Verb: verb, Text: strings.TrimSpace(line[:index]), Rest: rest}, true
		}
	}
	if !slices.Contains(multilineVerbs, verb) {
		text = line
	}
	return Script{Verb: verb, Text: strings.TrimSpace(text)}, true
}

// cutVerb splits source at its verb prefix. verb is empty if there is no prefix.
func cutVerb(source string) (verb Verb, text string) {
	if prefix, text, ok := strings.Cut(source, ":"); ok && Verb(prefix).IsValid() {
		return Verb(prefix), text
	}
	return "", source
}

// startsStep reports whether source begins with a separator and a step that can follow previous.
func startsStep(previous Verb, source string) bool {
	isParallel := strings.HasPrefix(source, parallelSeparator)
	if !isParallel && !strings.HasPrefix(source, stepSeparator) {
		return false
	}
	verb, _ := cutVerb(source[len(stepSeparator):])
	return verb != "" && (!isParallel || previous.IsToolCall() && verb.IsToolCall())
}

// Next returns s without its first step, or the zero Script if s has no further step.
func (s Script) Next() Script {
	next, _ := ParseScript(s.Rest[min(len(stepSeparator), len(s.Rest)):])
	return next
}

// IsNextParallel reports whether the next step is a tool call in the same model response as the first.
func (s Script) IsNextParallel() bool { return strings.HasPrefix(s.Rest, parallelSeparator) }

// EndsResponse reports whether the first step of s is the last step of its model response.
func (s Script) EndsResponse() bool {
	return s.Rest == "" || s.Verb == Cut || s.Verb == Fail || s.Verb.IsToolCall() && !s.IsNextParallel()
}

// SplitResponse returns the steps of the first model response of s, and the script that remains.
func (s Script) SplitResponse() (steps []Script, rest Script) {
	for ; !s.EndsResponse(); s = s.Next() {
		steps = append(steps, s)
	}
	return append(steps, s), s.Next()
}

// Append returns s followed by the steps of next, as a sequential step.
func (s Script) Append(next Script) Script {
	if next != (Script{}) {
		s.Rest += stepSeparator + next.String()
	}
	return s
}

// String returns the source text of s.
func (s Script) String() string { return string(s.Verb) + ": " + s.Text + s.Rest }

// A Rule assigns Script to prompts that contain Match. It applies to a prompt that has a verb prefix
// only if Match has a verb prefix too.
type Rule struct {
	Match  string
	Script Script
}

// ResolveScript returns the script for prompt. In order of precedence, that is the script of:
//   - a rule whose Match has a verb prefix and equals prompt;
//   - the last matching rule whose Match has a verb prefix;
//   - prompt itself, if it has a verb prefix;
//   - the first matching rule.
//
// The default script replies "ok".
func ResolveScript(prompt string, rules []Rule) Script {
	script, isResolved := ParseScript(prompt)
	for _, rule := range rules {
		if verb, _ := cutVerb(rule.Match); verb != "" && strings.Contains(prompt, rule.Match) {
			if rule.Match == prompt {
				return rule.Script
			}
			script, isResolved = rule.Script, true
		}
	}
	if isResolved {
		return script
	}
	for _, rule := range rules {
		if strings.Contains(prompt, rule.Match) {
			return rule.Script
		}
	}
	return Script{Verb: Say, Text: "ok"}
}

var sleepPattern = regexp.MustCompile(`sleep +(\d{1,6}(?:\.\d+)?)\b`)

// SumSleepDurations returns the simulated run time of command: the sum of its sleep arguments.
func SumSleepDurations(command string) (total time.Duration) {
	for _, match := range sleepPattern.FindAllStringSubmatch(command, -1) {
		seconds, _ := time.ParseDuration(match[1] + "s") // sleepPattern matches only valid numbers.
		total += seconds
	}
	return total
}
