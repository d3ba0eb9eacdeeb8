package scenarios

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/agentsim/agentsim/sim"
)

// Test runs each scenario file in dir as a subtest. A file with a race block is swept, and any other is
// run once. With AGENTSIM_UPDATE=1 in the environment, expected screens are rewritten.
func Test(t *testing.T, dir string, opts Options) {
	t.Helper()
	all, err := LoadAll(dir)
	if err != nil {
		t.Fatal(err)
	}
	opts.Update = opts.Update || os.Getenv("AGENTSIM_UPDATE") == "1"
	for _, s := range all {
		t.Run(s.Name, func(t *testing.T) { testFile(t, s, opts) })
	}
}

// TestRun runs story once, and fails the test if an invariant or expectation is violated. The failing scenario
// is saved as by [TestSweep].
func TestRun(tb testing.TB, story *Story, opts Options) Result {
	tb.Helper()
	s := story.mustCompile(tb)
	result := runAndLogWarnings(tb, s, opts)
	if v := result.Violation; v != nil {
		v.Text = s.String()
		if err := v.saveScenario(resolveOutputDirectory(opts)); err != nil {
			tb.Error(err)
		}
		tb.Errorf("\n%s", v)
	}
	return result
}

// TestSweep explores every ordering of story's race block, and fails the test unless all orderings pass and
// at least one executes every step. A failing scenario is saved in [Options.Out], or by default in a
// subdirectory of [os.TempDir].
func TestSweep(tb testing.TB, story *Story, opts Options) *Report {
	tb.Helper()
	return testSweep(tb, story.mustCompile(tb), opts)
}

func (s *Story) mustCompile(tb testing.TB) *Scenario {
	tb.Helper()
	scenario, err := s.Scenario()
	if err != nil {
		tb.Fatal(err)
	}
	return scenario
}

// resolveOutputDirectory returns an absolute path, so that the replay command works from any working directory.
func resolveOutputDirectory(opts Options) string {
	dir, _ := filepath.Abs(cmp.Or(opts.Out, filepath.Join(os.TempDir(), "agentsim-failures")))
	return dir
}

func testFile(t *testing.T, s *Scenario, opts Options) {
	t.Helper()
	program := s.program()
	if !program.HasRace() || opts.Update {
		result := runAndLogWarnings(t, s, opts)
		if v := result.Violation; v != nil {
			v.Scenario, _ = filepath.Abs(v.Scenario)
			t.Fatalf("\n%s", v)
		}
		if result.Updated { // Reload, so that the sweep checks every ordering against the updated screens.
			var err error
			s, err = Load(program.Path())
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	if program.HasRace() {
		testSweep(t, s, opts)
	}
}

func runAndLogWarnings(tb testing.TB, s *Scenario, opts Options) Result {
	tb.Helper()
	result, err := Run(tb.Context(), s, opts)
	if err != nil {
		tb.Fatal(err)
	}
	for _, warning := range result.Notes {
		tb.Log(warning)
	}
	return result
}

func testSweep(tb testing.TB, s *Scenario, opts Options) *Report {
	tb.Helper()
	opts.Out = resolveOutputDirectory(opts)
	report, err := Sweep(tb.Context(), []*Scenario{s}, opts)
	if err != nil {
		tb.Fatal(err)
	}
	if report.Verdict != sim.VerdictPassed {
		tb.Errorf("\n%s", report)
	}
	return report
}
