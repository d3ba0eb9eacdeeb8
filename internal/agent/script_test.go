package agent

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
)

// listResponses returns the steps of script, with parallel tool calls in one element.
func listResponses(script Script) (steps [][]string) {
	for isParallel := false; script != (Script{}); isParallel, script = script.IsNextParallel(), script.Next() {
		if !isParallel {
			steps = append(steps, nil)
		}
		steps[len(steps)-1] = append(steps[len(steps)-1], string(script.Verb)+"="+script.Text)
	}
	return steps
}

func TestParseScriptSplitsSteps(t *testing.T) {
	for source, expected := range map[string][][]string{
		"hello":                              nil,
		"Say: a":                             nil,
		"say: a\nb":                          {{"say=a\nb"}},
		"run: a\ncontext":                    {{"run=a"}},
		"say: a\nb ;; say: c":                {{"say=a\nb ;; say: c"}},
		"think: a b ;; say: c\ncontext":      {{"think=a b"}, {"say=c"}},
		"full: ;; run: a ++ read: b ;; cut:": {{"full="}, {"run=a", "read=b"}, {"cut="}},
		"spawn: ask: a ;; wait:":             {{"spawn=ask: a"}, {"wait="}},
		"ask: case a in a) b ;; esac":        {{"ask=case a in a) b ;; esac"}},
		"say: a ++ run: b":                   {{"say=a ++ run: b"}},
		"run: a ++ say: b":                   {{"run=a ++ say: b"}},
	} {
		script, ok := ParseScript(source)
		assert.Equal(t, expected != nil, ok, source)
		assert.Empty(t, cmp.Diff(expected, listResponses(script)), "%q: -expected +actual", source)
	}
}

func TestAppendAddsSequentialSteps(t *testing.T) {
	next, _ := ParseScript("run: b ++ run: c")
	script := Script{Verb: Wait}.Append(next).Append(Script{})
	assert.Empty(t, cmp.Diff([][]string{{"wait="}, {"run=b", "run=c"}}, listResponses(script)), "-expected +actual")
}

func TestResolveScriptPrecedence(t *testing.T) {
	rules := []Rule{
		{Match: "deploy", Script: Script{Verb: Say, Text: "first"}},
		{Match: "dep", Script: Script{Verb: Say, Text: "second"}},
		{Match: "say: next one", Script: Script{Verb: Say, Text: "exact"}},
		{Match: "hold: working", Script: Script{Verb: Hold, Text: "older"}},
		{Match: "say: next", Script: Script{Verb: Say, Text: "newer"}},
	}
	for prompt, expected := range map[string]string{
		"unmatched":                  "ok",
		"please deploy":              "first",
		"say: deploy":                "deploy",
		"say: next one":              "exact",
		"hold: working\n\nsay: next": "newer",
		"say: next\n\nhold: working": "newer",
		"deploy hold: working":       "older",
	} {
		assert.Equal(t, expected, ResolveScript(prompt, rules).Text, prompt)
	}
}

func TestSplitResponseEndsAtToolCallsAndCuts(t *testing.T) {
	script, _ := ParseScript("think: a ;; run: b ++ run: c ;; say: d ;; cut: e ;; say: f ;; hold: g")
	var stepCounts []int
	for script != (Script{}) {
		var steps []Script
		steps, script = script.SplitResponse()
		stepCounts = append(stepCounts, len(steps))
	}
	assert.Equal(t, []int{3, 2, 2}, stepCounts)
}
