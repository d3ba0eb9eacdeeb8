package main

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"
)

type row struct{ workload, measured, peer, ratio, target, result string }

func (b *benchmarkRunner) printHeading() {
	fmt.Fprintf(b.output, "%s, %d cores, %s/%s, %s. Times are medians of %d runs; sweeps, bugs and tests run once.\n\n",
		getProcessorName(), runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version(), b.runCount)
	b.printRow(row{workload: "Work", measured: "agentsim", peer: "Peer", ratio: "Ratio", target: "Target", result: "Result"})
	fmt.Fprintln(b.output, "|---|---|---|---|---|---|")
}

func (b *benchmarkRunner) printRow(r row) {
	fmt.Fprintf(b.output, "| %s |\n", strings.Join([]string{r.workload, r.measured, r.peer, r.ratio, r.target, r.result}, " | "))
}

// checkCostRatio returns r with the target ratio <= bound, where ratio is a measured cost divided by a baseline cost.
func (r row) checkCostRatio(ratio, bound float64) row {
	r.ratio, r.target = formatDecimal(ratio), "at most "+formatDecimal(bound)
	return r.setVerdict(ratio <= bound)
}

// checkSpeedup returns r with the target ratio >= bound, where ratio is agentsim's speed divided by the peer's.
func (r row) checkSpeedup(ratio, bound float64) row {
	r.ratio, r.target = formatDecimal(ratio)+" times as fast", formatDecimal(bound)+" times"
	return r.setVerdict(ratio >= bound)
}

func (r row) setVerdict(isTargetMet bool) row {
	r.result = "**missed**"
	if isTargetMet {
		r.result = "met"
	}
	return r
}

// markPeerMissing returns r with a result that reports peer as not installed.
func (r row) markPeerMissing(peer string) row {
	r.peer, r.result = peer+" is not installed", "not evaluated"
	return r
}

// newUpperBoundRow returns a row with the target measured < bound.
func newUpperBoundRow[F quantity](workload string, measured, bound F) row {
	return row{workload: workload, measured: measured.String(), ratio: formatDecimal(float64(measured / bound)), target: "under " + bound.String()}.setVerdict(measured < bound)
}

// maxUnitCostRatio is the largest increase in the cost per unit of input that counts as linear.
// With quadratic complexity that cost grows as much as the input size: about 10 times or more in every row.
const maxUnitCostRatio = 2

// newLinearityRow returns a row that compares the costs small and large of two inputs whose sizes differ by factor.
func newLinearityRow[F quantity](workload string, small, large F, factor float64) row {
	r := row{workload: workload, measured: small.String() + " to " + large.String()}.checkCostRatio(float64(large/small)/factor, maxUnitCostRatio)
	r.ratio += " of linear"
	return r
}

type quantity interface {
	~float64
	fmt.Stringer
}

type (
	seconds   float64
	megabytes float64
)

func (s seconds) String() string {
	switch {
	case s >= 1:
		return formatDecimal(float64(s)) + " s"
	case s >= 1e-3:
		return formatDecimal(float64(s)*1e3) + " ms"
	case s >= 1e-6:
		return formatDecimal(float64(s)*1e6) + " µs"
	}
	return formatDecimal(float64(s)*1e9) + " ns"
}

func (m megabytes) String() string { return formatDecimal(float64(m)) + " MB" }

func formatTimeout(timeout time.Duration) string {
	return "over " + seconds(timeout.Seconds()).String()
}

var englishPrinter = message.NewPrinter(language.English)

// formatDecimal formats x with three significant digits.
func formatDecimal(x float64) string {
	// number.Precision drops a digit if rounding carries (99.99 becomes "10"), so round x first.
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return englishPrinter.Sprint(number.Decimal(rounded, number.Precision(3)))
}

func formatCount(n int) string { return englishPrinter.Sprint(n) }

func computeMedian[F ~float64](values []F) F {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
