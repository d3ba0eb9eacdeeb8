package sim

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Arming specifies when an armed fault is injected.
type Arming uint8

// The arming modes.
const (
	May    Arming = iota // at most once, at any injection point; a search explores all of them
	Once                 // at the next injection point
	Always               // at every injection point
)

// A chooser is a strategy for the choices inside a step.
type chooser interface {
	// shouldInject reports whether to inject fault. Only a replay injects a fault that is not armed.
	shouldInject(fault string, armed bool) bool
	choose(options []string) int
}

// A query is a node's call of Fault (fault is set), Choose (options is set) or Elapsed (neither is set).
type query struct {
	fault   string
	options []string
}

// stepEnv is the Env of the node that is executing a step.
type stepEnv struct {
	run     *Run
	member  int
	queries []query
}

func (env *stepEnv) Fault(name string) bool       { return env.resolve(query{fault: name}) != 0 }
func (env *stepEnv) Choose(options ...string) int { return int(env.resolve(query{options: options})) }
func (env *stepEnv) Elapsed() time.Duration       { return time.Duration(env.resolve(query{})) }

// resolve returns the answer to q. It reuses the answers obtained during the cache lookup before computing new ones.
func (env *stepEnv) resolve(q query) int64 {
	r, n := env.run, len(env.queries)
	env.queries = append(env.queries, q)
	if n == len(r.answers) {
		r.answers = append(r.answers, r.answerQuery(env.member, q))
	}
	return r.answers[n]
}

func (r *Run) answerQuery(member int, q query) int64 {
	switch {
	case q.options != nil:
		return int64(r.chooser.choose(q.options))
	case q.fault == "":
		return r.elapsed
	}
	fault := memberKey{member, q.fault}
	arming, armed := r.getArming(fault)
	if armed && arming != May || r.chooser.shouldInject(q.fault, armed) {
		r.consumeFault(fault)
		return 1
	}
	return 0
}

func (s *state) getArming(fault memberKey) (Arming, bool) {
	for _, f := range s.faults {
		if f.memberKey == fault {
			return f.arming, true
		}
	}
	return 0, false
}

func (r *Run) consumeFault(fault memberKey) {
	r.accessed = globalFootprint
	r.faults = slices.DeleteFunc(r.faults, func(f armedFault) bool { return f.memberKey == fault && f.arming != Always })
}

// defaultChooser injects no faults and always selects option 0.
type defaultChooser struct{}

func (defaultChooser) shouldInject(string, bool) bool { return false }
func (defaultChooser) choose([]string) int            { return 0 }

// An enumerator iterates over all combinations of the choices in one step, as a mixed-radix counter.
type enumerator struct {
	digits   []digit
	position int
}

type digit struct{ value, base int }

func (e *enumerator) shouldInject(_ string, armed bool) bool { return armed && e.nextDigit(2) == 1 }
func (e *enumerator) choose(options []string) int            { return e.nextDigit(len(options)) }

func (e *enumerator) nextDigit(base int) int {
	if e.position == len(e.digits) {
		e.digits = append(e.digits, digit{base: base})
	}
	e.position++
	return e.digits[e.position-1].value
}

// advance selects the next combination, and reports false if all have been enumerated.
func (e *enumerator) advance() bool {
	e.position = 0
	for n := len(e.digits); n > 0; n-- {
		last := &e.digits[n-1]
		last.value++
		if last.value < last.base {
			return true
		}
		e.digits = e.digits[:n-1]
	}
	return false
}

// occurrences counts the queries of each name within one step.
type occurrences map[string]int

func (o occurrences) nextLabel(name string) string {
	o[name]++
	if o[name] > 1 {
		return fmt.Sprintf("%s#%d", name, o[name])
	}
	return name
}

// A recordingChooser records the non-default choices of another chooser, in the format of [Step.With].
type recordingChooser struct {
	chooser
	queried occurrences
	choices []string
}

func (s *recordingChooser) shouldInject(fault string, armed bool) bool {
	name, injected := s.queried.nextLabel(fault), s.chooser.shouldInject(fault, armed)
	if injected {
		s.choices = append(s.choices, name)
	}
	return injected
}

func (s *recordingChooser) choose(options []string) int {
	chosen := s.chooser.choose(options)
	for i := 1; i < len(options); i++ {
		name := s.queried.nextLabel(options[i])
		if i == chosen {
			s.choices = append(s.choices, name)
		}
	}
	return chosen
}

// A replayChooser repeats the choices that a recordingChooser recorded.
type replayChooser struct {
	queried occurrences
	choices []string
}

func (r replayChooser) shouldInject(fault string, _ bool) bool {
	return slices.Contains(r.choices, r.queried.nextLabel(fault))
}

func (r replayChooser) choose(options []string) (chosen int) {
	for i := 1; i < len(options); i++ {
		if r.shouldInject(options[i], false) {
			chosen = i
		}
	}
	return chosen
}

func (r replayChooser) buildResult(executed bool) StepResult {
	result := StepResult{Executed: executed}
	for _, with := range r.choices {
		name, ordinal, _ := strings.Cut(with, "#")
		if n, _ := strconv.Atoi(ordinal); executed && r.queried[name] < max(n, 1) {
			result.UnusedChoices, result.Alternatives = append(result.UnusedChoices, with), slices.Sorted(maps.Keys(r.queried))
		}
	}
	return result
}
