package conform

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentsim/agentsim/internal/output"
	"github.com/agentsim/agentsim/internal/recording"
)

func (s *Suite) saveRecording(name string, entries []recording.Entry) error {
	if s.SaveDirectory == "" {
		return nil
	}
	var text []byte
	for _, entry := range entries {
		text = recording.Append(text, entry)
	}
	if err := os.MkdirAll(s.SaveDirectory, 0o750); err != nil {
		return err
	}
	return output.WriteFile(filepath.Join(s.SaveDirectory, getRecordingName(name)), text)
}

func getRecordingName(name string) string {
	return strings.TrimSuffix(filepath.Base(name), ".case") + ".jsonl"
}

func (s *Suite) printResult(name string, entries []recording.Entry, result Result, previousDifferences []Difference) {
	s.mu.Lock()
	defer s.mu.Unlock()
	suffix := ""
	if result.Deviations != nil {
		suffix += " (when the fake: " + strings.Join(result.Deviations, "; ") + ")"
	}
	if result.Differences == nil {
		s.Same++
		s.printf("same     %s%s", name, suffix)
		for i, d := range previousDifferences {
			s.printf("    differed on run %d: %s", i+1, d.Text)
		}
	} else {
		s.Different++
		s.printf("DIFFERS  %s%s", name, suffix)
	}
	seen := map[string]bool{}
	for _, d := range result.Differences {
		if !seen[d.Text] {
			seen[d.Text] = true
			s.printf("    line %d: %s", d.Line, d.Text)
		}
	}
	if s.ShowFrames {
		s.printFrames(entries, result.Transcript)
	}
}

func (s *Suite) printFrames(entries []recording.Entry, transcript []string) {
	var namer recording.Namer
	for _, entry := range entries {
		name := string(entry.Direction)
		if entry.Direction != recording.OffWire {
			name, _ = namer.Name(entry.Direction, entry.Frame)
		}
		s.printf("  real %3d %s %s", entry.Line, name, entry.Frame)
	}
	for _, line := range transcript {
		s.printf("  fake     %s", line)
	}
}

// printf prints one line, and escapes the control characters that an agent's output or a recording may contain.
func (s *Suite) printf(format string, args ...any) {
	fmt.Fprintln(s.Output, output.Escape(fmt.Sprintf(format, args...)))
}
