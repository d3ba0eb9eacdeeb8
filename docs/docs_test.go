//go:build unix

// Package docs_test executes the manual's commands, scenarios and Go example, and checks its links.
package docs_test

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/sim"
)

func forEachPage(t *testing.T, test func(t *testing.T, path, text string)) {
	t.Helper()
	var paths []string
	for _, pattern := range []string{"../*.md", "*.md", "*/*.md", "../examples/*/*.md"} {
		matches, err := filepath.Glob(pattern)
		require.NoError(t, err)
		paths = append(paths, matches...)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		t.Run(strings.TrimPrefix(path, "../"), func(t *testing.T) { test(t, path, string(text)) })
	}
}

func findCodeBlocks(language, text string) (blocks []string) {
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, block[1])
	}
	return blocks
}

// lineNumberPattern matches line numbers in a recording, which vary with the interleaving of frames.
var lineNumberPattern = regexp.MustCompile(`jsonl:\d+`)

// TestConsoleBlocks runs each "$ command" in a console block, and compares its output with the lines that
// follow the command. A line "..." matches any number of lines. Each page starts with the files of samples.
func TestConsoleBlocks(t *testing.T) {
	binDirectory := t.TempDir()
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", binDirectory, "../cmd/...", "../examples/chat").CombinedOutput()
	require.NoError(t, err, "%s", output)
	forEachPage(t, func(t *testing.T, _, text string) { //nolint:thelper // The callback is the test body.
		workingDirectory, exports := t.TempDir(), ""
		require.NoError(t, os.CopyFS(workingDirectory, os.DirFS("samples")))
		for _, entry := range regexp.MustCompile(`(?m)^\$ `).Split(strings.Join(findCodeBlocks("console", text), ""), -1)[1:] {
			command, expected, _ := strings.Cut(entry, "\n")
			if strings.HasPrefix(command, "export ") {
				exports += command + "\n"
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			shell := exec.CommandContext(ctx, "sh", "-c", exports+command)
			shell.Dir, shell.WaitDelay = workingDirectory, time.Minute
			shell.Env = []string{"HOME=" + workingDirectory, "PATH=" + binDirectory + ":" + os.Getenv("PATH")}
			actual, _ := shell.CombinedOutput()
			cancel()

			pattern := strings.ReplaceAll(regexp.QuoteMeta(lineNumberPattern.ReplaceAllString(expected, "jsonl:N")), "\\.\\.\\.\n", "(?s:.*)")
			require.Regexp(t, "^"+pattern+"$", lineNumberPattern.ReplaceAllString(string(actual), "jsonl:N"), command)
			expectedStatus := 0
			if strings.HasPrefix(expected, "FAIL") {
				expectedStatus = 1
			}
			require.Equal(t, expectedStatus, shell.ProcessState.ExitCode(), command)
		}
	})
}

func TestScenarioBlocks(t *testing.T) {
	forEachPage(t, func(t *testing.T, path, text string) { //nolint:thelper // The callback is the test body.
		for _, block := range findCodeBlocks("scenario", text) {
			scenario, err := scenarios.Parse(path, strings.NewReader(block))
			require.NoError(t, err)
			report, err := scenarios.Sweep(t.Context(), []*scenarios.Scenario{scenario}, scenarios.Options{})
			require.NoError(t, err)
			assert.Equal(t, sim.VerdictPassed, report.Verdict, report)
		}
	})
}

func TestGoExampleMatchesChatTest(t *testing.T) {
	page, err := os.ReadFile("go.md")
	require.NoError(t, err)
	example, err := os.ReadFile("chat/chat_test.go")
	require.NoError(t, err)
	assert.Contains(t, findCodeBlocks("go", string(page)), string(example))
}

func TestLinks(t *testing.T) {
	forEachPage(t, func(t *testing.T, path, text string) { //nolint:thelper // The callback is the test body.
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(text, -1) {
			target := filepath.Join(filepath.Dir(path), cmp.Or(link[1], filepath.Base(path)))
			_, err := os.Stat(target)
			require.NoError(t, err)
			if link[2] != "" {
				page, err := os.ReadFile(target)
				require.NoError(t, err)
				assert.True(t, slices.ContainsFunc(strings.Split(string(page), "\n"), func(line string) bool {
					heading := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(line), "")
					return strings.HasPrefix(line, "#") && strings.ReplaceAll(strings.TrimSpace(heading), " ", "-") == link[2]
				}), "%s has no heading %s", target, link[2])
			}
		}
	})
}
