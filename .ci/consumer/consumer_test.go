// Package consumer tests the public API of agentsim. .ci/check-release builds it as a separate module.
package consumer

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/agentsim/agentsim/fakeclaude"
	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/scenarios/faketest"
)

func TestScenarioDirectory(t *testing.T) {
	scenarios.Test(t, "testdata", scenarios.Options{})
}

func TestSweepStory(t *testing.T) {
	story := scenarios.NewStory("stop races a send", "codex")
	desk := story.Client("desk", "desktop-outbox")
	story.Race(func() {
		desk.Send("hello")
		desk.Stop()
	})
	if report := scenarios.TestSweep(t, story, scenarios.Options{}); report.States < 10 {
		t.Errorf("expected at least 10 states, got %d", report.States)
	}
}

func TestFakeClaudeReplies(t *testing.T) {
	claude := faketest.New(t, fakeclaude.Program)
	process := claude.Launch("HOME="+t.TempDir(), "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
	fmt.Fprintln(process, `{"type":"user","message":{"role":"user","content":"say: hello"}}`)
	decoder := json.NewDecoder(process)
	var frame struct{ Type, Result string }
	for frame.Type != "result" {
		if err := decoder.Decode(&frame); err != nil {
			t.Fatal(err)
		}
	}
	if frame.Result != "hello" || !slices.Equal(claude.Recorded(), []string{"say: hello"}) {
		t.Errorf(`expected result "hello" and recorded messages ["say: hello"], got %q and %q`, frame.Result, claude.Recorded())
	}
}
