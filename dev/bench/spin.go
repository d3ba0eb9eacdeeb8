package main

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"math/bits"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/agentsim/agentsim/internal/racemodel"
)

//go:embed race.pml
var promelaModel []byte

// largeScenario has 9.9 times as many states as racemodel.DefaultScenario.
const largeScenario = "s.s.s"

// searchCounts is the size of a search. SPIN and [sim.Result] define these counts identically.
type searchCounts struct{ states, transitions, terminalStates int }

func (c searchCounts) String() string {
	text := formatCount(c.states) + " states, " + formatCount(c.transitions) + " transitions"
	if c.terminalStates > 0 {
		text += ", " + formatCount(c.terminalStates) + " ends"
	}
	return text
}

func (b *benchmarkRunner) measureSmallSearch(ctx context.Context) error {
	model := promelaModel
	if b.promelaPath != "" {
		var err error
		if model, err = os.ReadFile(b.promelaPath); err != nil {
			return err
		}
	}
	return b.compareSearchWithSPIN(ctx, racemodel.DefaultScenario, model)
}

func (b *benchmarkRunner) measureLargeSearch(ctx context.Context) error {
	return b.compareSearchWithSPIN(ctx, largeScenario, promelaModel)
}

func (b *benchmarkRunner) measureSearchGrowth(ctx context.Context) error {
	results, err := b.measureMedians(ctx, b.newSearchCommand(racemodel.DefaultScenario), b.newSearchCommand(largeScenario))
	if err != nil {
		return err
	}
	small, large := results[0], results[1]
	factor := float64(parseSearchCounts(large).states) / float64(parseSearchCounts(small).states)
	workload := "Search with " + formatDecimal(factor) + " times the states"
	b.printRow(newLinearityRow(workload+", time", small.duration, large.duration, factor))
	b.printRow(newLinearityRow(workload+", peak memory", small.peakMemory, large.peakMemory, factor))
	return nil
}

func (b *benchmarkRunner) newSearchCommand(args ...string) command {
	c := b.newBuiltCommand("search", args...)
	c.env = append(os.Environ(), "GOMAXPROCS=1")
	return c
}

func parseSearchCounts(result commandResult) (c searchCounts) {
	_, _ = fmt.Sscan(result.output, &c.states, &c.transitions, &c.terminalStates) // The search program prints all three counts if it succeeds.
	return c
}

// compareSearchWithSPIN verifies the counts for scenario against SPIN's exact mode, then compares time and memory with its fastest mode.
func (b *benchmarkRunner) compareSearchWithSPIN(ctx context.Context, scenario string, model []byte) error {
	workload := "Search `" + scenario + "`"
	reduced, err := b.newSearchCommand(scenario).run(ctx)
	if err != nil {
		return err
	}
	unreduced, err := b.newSearchCommand("-unreduced", scenario).run(ctx)
	if err != nil {
		return err
	}
	unreducedCounts := parseSearchCounts(unreduced)
	reducedCounts := parseSearchCounts(reduced)
	if reducedCounts.terminalStates != unreducedCounts.terminalStates {
		return fmt.Errorf("reduced search found %d terminal states, expected %d", reducedCounts.terminalStates, unreducedCounts.terminalStates)
	}
	for _, peer := range []string{"spin", "gcc"} {
		if _, err := exec.LookPath(peer); err != nil {
			b.printRow(row{workload: workload, measured: fmt.Sprintf("%v, %v, %v", reduced.duration, reduced.peakMemory, parseSearchCounts(reduced))}.markPeerMissing(peer))
			return nil
		}
	}
	// -w sizes SPIN's hash table to at least two slots per state.
	args := []string{"-m200", fmt.Sprintf("-w%d", bits.Len(uint(unreducedCounts.states))+1), "-n"}
	if err := b.compileVerifiers(ctx, scenario, model); err != nil {
		return err
	}
	exact, err := b.newBuiltCommand("pan-exact", append(args, "-c0")...).run(ctx)
	if err != nil {
		return err
	}
	exactCounts, err := parseSPINCounts(exact.output)
	if err != nil {
		return err
	}
	areCountsEqual := unreducedCounts == exactCounts
	if exactCounts.terminalStates == 0 { // SPIN does not count terminal states that the model labels as valid.
		areCountsEqual = unreducedCounts.states == exactCounts.states && unreducedCounts.transitions == exactCounts.transitions
	}
	b.printRow(row{workload: workload + ", counts with no reduction", measured: unreducedCounts.String(), peer: "SPIN, exact: " + exactCounts.String(), target: "the same"}.setVerdict(areCountsEqual))

	results, err := b.measureMedians(ctx, b.newSearchCommand(scenario), b.newBuiltCommand("pan-fast", append(args, "-E")...))
	if err != nil {
		return err
	}
	reduced, fast := results[0], results[1]
	compacted, err := parseSPINCounts(fast.output)
	if err != nil {
		return err
	}
	peer := "SPIN, hash compaction: "
	missedStatesText := fmt.Sprintf(" (it misses %s states)", formatCount(exactCounts.states-compacted.states))
	b.printRow(row{workload: workload + ", one thread, with reduction", measured: reduced.duration.String(), peer: peer + fast.duration.String() + missedStatesText}.checkCostRatio(float64(reduced.duration/fast.duration), 0.5))
	b.printRow(row{workload: workload + ", peak memory", measured: reduced.peakMemory.String(), peer: peer + fast.peakMemory.String()}.checkCostRatio(float64(reduced.peakMemory/fast.peakMemory), 1))
	return nil
}

func (b *benchmarkRunner) compileVerifiers(ctx context.Context, scenario string, model []byte) error {
	if err := os.WriteFile(filepath.Join(b.temporaryDirectory, "model.pml"), model, 0o600); err != nil {
		return err
	}
	stopMask := 0
	for i, action := range scenario {
		if action == '.' {
			stopMask |= 1 << i
		}
	}
	const gcc = "gcc -O2 -DSAFETY -DNOBOUNDCHECK -DNOFAIR pan.c "
	for _, line := range []string{
		fmt.Sprintf("spin -DSENDS=%d -DSTOPS=%d -DWHERE=%d -a model.pml", strings.Count(scenario, "s"), strings.Count(scenario, "."), stopMask),
		gcc + "-o pan-exact",
		gcc + "-o pan-fast -DHC4",
	} {
		if _, err := (command{directory: b.temporaryDirectory, argv: strings.Fields(line)}).run(ctx); err != nil {
			return err
		}
	}
	return nil
}

var (
	spinSummaryPattern = regexp.MustCompile(`errors: (\S+)\s+(\S+) states, stored\s+\S+ states, matched\s+(\S+) transitions`)
	spinErrorPattern   = regexp.MustCompile(`assertion violated|max search depth too small|Search not completed|block in d_step`)
)

// parseSPINCounts parses the output of a SPIN verifier, which prints large numbers as floats with eight significant digits.
func parseSPINCounts(output string) (searchCounts, error) {
	summary := spinSummaryPattern.FindStringSubmatch(output)
	errorText := spinErrorPattern.FindString(output)
	if summary == nil || errorText != "" {
		return searchCounts{}, fmt.Errorf("SPIN search did not complete: %s", cmp.Or(errorText, output))
	}
	var terminalStates, states, transitions float64
	_, err := fmt.Sscan(strings.Join(summary[1:], " "), &terminalStates, &states, &transitions)
	return searchCounts{states: int(states), transitions: int(transitions), terminalStates: int(terminalStates)}, err
}
