package scenarios_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/scenarios"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestCorpus(t *testing.T) { scenarios.Test(t, "corpus", scenarios.Options{}) }

func TestMultiStepTurns(t *testing.T) { scenarios.Test(t, "testdata/steps", scenarios.Options{}) }

func loadDir(tb testing.TB, dir string) []*scenarios.Scenario {
	tb.Helper()
	all, err := scenarios.LoadAll(dir)
	require.NoError(tb, err)
	return all
}

func parse(tb testing.TB, text string) *scenarios.Scenario {
	tb.Helper()
	s, err := scenarios.Parse("test.scenario", strings.NewReader(text))
	require.NoError(tb, err)
	return s
}

func run(tb testing.TB, s *scenarios.Scenario, bug string) scenarios.Result {
	tb.Helper()
	result, err := scenarios.Run(tb.Context(), s, scenarios.Options{Bug: bug})
	require.NoError(tb, err)
	return result
}

// requireReproduces asserts that s violates a numbered invariant with bug enabled, and passes without it.
func requireReproduces(t *testing.T, s *scenarios.Scenario, bug string) {
	t.Helper()
	resultWithBug := run(t, s, bug)
	require.NotNil(t, resultWithBug.Violation)
	assert.Regexp(t, `^(INV|LIVE)-\d+$`, resultWithBug.Violation.Invariant)
	assert.Empty(t, resultWithBug.Notes)
	assert.LessOrEqual(t, len(resultWithBug.Violation.Steps), 15)
	assert.Nil(t, run(t, s, "").Violation)
}

func TestSavedScenariosReproduceEachBug(t *testing.T) {
	for _, b := range bug.All {
		name := string(b.Name)
		t.Run(name, func(t *testing.T) {
			s, err := scenarios.Load(filepath.Join("corpus", "bugs", name+".scenario"))
			require.NoError(t, err)
			requireReproduces(t, s, name)
		})
	}
}

// If AGENTSIM_UPDATE=1 is also set, this test rewrites corpus/bugs.
func TestMatrixRediscoversEachBug(t *testing.T) {
	if os.Getenv("AGENTSIM_REDISCOVER") == "" {
		t.Skip("set AGENTSIM_REDISCOVER=1; it takes about a minute")
	}
	matrix := scenarios.Matrix(false)
	for _, b := range bug.All {
		name := string(b.Name)
		t.Run(name, func(t *testing.T) {
			report, err := scenarios.Sweep(t.Context(), matrix, scenarios.Options{Bug: name})
			require.NoError(t, err)
			require.Len(t, report.Violations, 1)
			text := report.Violations[0].Text
			requireReproduces(t, parse(t, text), name)
			if os.Getenv("AGENTSIM_UPDATE") == "1" {
				text = "# Fails with --bug " + name + ": " + b.Description + ".\n" + text
				require.NoError(t, os.WriteFile(filepath.Join("corpus", "bugs", name+".scenario"), []byte(text), 0o600))
			}
		})
	}
}

func TestLiveScenariosFailWithTheirBugEnabled(t *testing.T) {
	for _, s := range loadDir(t, "corpus/live") {
		before := regexp.MustCompile(`(?m)^# Before: --bug (\S+)`).FindStringSubmatch(s.String())
		require.NotNil(t, before, s.Name)
		assert.NotNil(t, run(t, s, before[1]).Violation, s.Name)
	}
}

func TestEveryKnownLimitIsReached(t *testing.T) {
	report, err := scenarios.Sweep(t.Context(), loadDir(t, "corpus/limits"), scenarios.Options{})
	require.NoError(t, err)
	for n := 1; n <= 17; n++ {
		assert.Positive(t, report.Limits["LIMIT-"+strconv.Itoa(n)], n)
	}
}

func TestDocumentedViolationsReproduce(t *testing.T) {
	manual, err := os.ReadFile("../docs/invariants.md")
	require.NoError(t, err)
	for _, s := range loadDir(t, "testdata/breaches") {
		violation := run(t, s, "").Violation
		require.NotNil(t, violation, s.Name)
		assert.Contains(t, string(manual), "/"+s.Name+".scenario) | "+violation.Invariant+" |")
	}
}

func TestEveryRuleIsCitedByAScenarioOrTest(t *testing.T) {
	var documented, cited strings.Builder
	require.NoError(t, filepath.WalkDir("..", func(path string, _ os.DirEntry, err error) error {
		destination := &cited
		switch {
		case strings.Contains(filepath.ToSlash(path), "docs/rules") && strings.HasSuffix(path, ".md"):
			destination = &documented
		case !strings.HasSuffix(path, ".scenario") && !strings.HasSuffix(path, "_test.go"):
			return err
		}
		text, err := os.ReadFile(path)
		destination.Write(text)
		return err
	}))
	id := regexp.MustCompile(`\b[A-Z]{3,}-\d+\b`)
	citations := map[string]bool{}
	for _, rule := range id.FindAllString(cited.String(), -1) {
		citations[rule] = true
	}
	rules := id.FindAllString(documented.String(), -1)
	require.NotEmpty(t, rules)
	for n := 1; n <= 13; n++ {
		rules = append(rules, "CASE-"+strconv.Itoa(n))
	}
	for _, rule := range rules {
		assert.True(t, citations[rule], "no scenario or test cites rule %s", rule)
	}
}
