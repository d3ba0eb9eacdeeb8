package language

import (
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/agentsim/agentsim/internal/screen"
)

// matchesPattern reports whether lines match pattern, in which "..." matches any number of lines.
func matchesPattern(pattern, lines []string) bool {
	index := slices.Index(pattern, "...")
	if index < 0 {
		return slices.Equal(pattern, lines)
	}
	if len(lines) < index || !slices.Equal(pattern[:index], lines[:index]) {
		return false
	}
	pattern, lines = pattern[index+1:], lines[index:]
	// Matching each segment between two wildcards at its earliest index never loses a match.
	for index = slices.Index(pattern, "..."); index >= 0; index = slices.Index(pattern, "...") {
		for len(lines) >= index && !slices.Equal(pattern[:index], lines[:index]) {
			lines = lines[1:]
		}
		if len(lines) < index {
			return false
		}
		pattern, lines = pattern[index+1:], lines[index:]
	}
	return len(lines) >= len(pattern) && slices.Equal(pattern, lines[len(lines)-len(pattern):])
}

func containsText(s *screen.Screen, text string) bool {
	quoted := strconv.Quote(text) // A line with control characters is rendered escaped.
	return slices.ContainsFunc(s.Lines(false), func(line string) bool {
		return strings.Contains(line, text) || strings.Contains(line, quoted[1:len(quoted)-1])
	})
}

// diffContext is the number of context lines around each hunk of a diff.
const diffContext = 40

func formatDiff(expected, actual []string) string {
	joinLines := func(lines []string) string { return strings.Join(append(slices.Clone(lines), ""), "\n") }
	unified, _ := udiff.ToUnified("expected", "actual", joinLines(expected), udiff.Lines(joinLines(expected), joinLines(actual)), diffContext)
	lines := slices.DeleteFunc(strings.Split(unified, "\n")[2:], func(line string) bool { return strings.HasPrefix(line, "@@") })
	return strings.Join(lines, "\n")
}
