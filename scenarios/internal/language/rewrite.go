package language

import (
	"slices"
	"strings"

	"github.com/agentsim/agentsim/sim"
)

var lineBreakReplacer = strings.NewReplacer("\r", " ", "\n", " ")

// FormatComment returns text as one comment line. text may contain a file name, which can be any bytes.
func FormatComment(text string) string {
	return "# " + lineBreakReplacer.Replace(strings.ToValidUTF8(text, "?")) + "\n"
}

// SplitSource returns the program's source before and after its race block. It omits "may" statements, since an
// ordering records where faults are injected, and "expect limit" and "expect reached" statements, since they may
// hold only for other orderings.
func (p *Program) SplitSource() (before, after string) {
	var source strings.Builder
	appendLines := func(lines []string) {
		for _, line := range lines {
			source.WriteString(line + "\n")
		}
	}
	from, raceOffset := 0, -1
	for i, s := range p.steps {
		if i == p.raceIndex || s.hasPattern("NODE may") || s.hasPattern("expect limit") || s.hasPattern("expect reached") {
			appendLines(p.file.Lines[from : s.Line-1])
			from = s.LastLine
		}
		if i == p.raceIndex {
			raceOffset = source.Len()
		}
	}
	appendLines(p.file.Lines[from:])
	if raceOffset < 0 {
		return source.String(), ""
	}
	return source.String()[:raceOffset], source.String()[raceOffset:]
}

// FormatWithOrder returns the source of [Program.SplitSource], with order in place of the race block.
func (p *Program) FormatWithOrder(order []sim.Step) string {
	before, after := p.SplitSource()
	if !p.HasRace() {
		return before
	}
	return before + FormatOrderBlock(order) + after
}

// FormatOrderBlock returns the source of an order block of steps.
func FormatOrderBlock(steps []sim.Step) string {
	source := "order\n"
	for _, s := range steps {
		source += "  " + s.String() + "\n"
	}
	return source + "end\n"
}

// RemoveSteps returns the program without the one-line statements of steps, and without any block that becomes empty.
func (p *Program) RemoveSteps(steps ...Step) (*Program, error) {
	isRemoved := func(line int) bool { return slices.ContainsFunc(steps, func(s Step) bool { return s.Line == line }) }
	var source strings.Builder
	for i, line := range p.file.Lines {
		if !isRemoved(i + 1) {
			source.WriteString(line + "\n")
		}
	}
	return Compile(p.Path(), strings.NewReader(strings.ReplaceAll(source.String(), "order\nend\n", "")))
}
