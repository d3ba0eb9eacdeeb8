package language

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/output"
	"github.com/agentsim/agentsim/scenarios/internal/syntax"
)

// A screenUpdate is an "expect screen" statement and the lines that replace its block.
type screenUpdate struct {
	syntax.Statement
	lines []string
}

// EnableUpdates makes a screen mismatch queue an update for [Runner.WriteUpdates] instead of failing the run.
func (runner *Runner) EnableUpdates() { runner.updates = map[int]screenUpdate{} }

// applyUpdates returns the scenario's lines with the blocks in updates replaced. Comments are preserved.
func (p *Program) applyUpdates(updates map[int]screenUpdate) []string {
	lines := slices.Clone(p.file.Lines)
	for _, u := range slices.SortedFunc(maps.Values(updates), func(a, b screenUpdate) int { return cmp.Compare(b.Line, a.Line) }) {
		indent := syntax.GetIndent(lines[u.Line-1]) + "  "
		var block []string
		for _, old := range lines[u.Line:u.LastLine] {
			if strings.HasPrefix(strings.TrimSpace(old), "#") {
				block = append(block, old)
			}
		}
		for _, line := range u.lines {
			block = append(block, indent+line)
		}
		lines = slices.Replace(lines, u.Line, u.LastLine, block...)
	}
	return lines
}

// WriteUpdates writes the queued updates to the scenario's file, and reports whether there were any.
func (runner *Runner) WriteUpdates() (bool, error) {
	if len(runner.updates) == 0 {
		return false, nil
	}
	if err := runner.program.rewriteFile(runner.updates); err != nil {
		return false, fmt.Errorf("cannot update %s: %w", runner.program.Path(), err)
	}
	return true, nil
}

// rewriteFile applies updates to the scenario's file. It fails if the file no longer has the lines that were
// compiled, because writing would discard that edit.
func (p *Program) rewriteFile(updates map[int]screenUpdate) error {
	if output.IsStream(p.file.Path) {
		return errors.New("not a regular file")
	}
	source, err := os.Open(p.file.Path)
	if err != nil {
		return err
	}
	current, err := syntax.Parse(p.file.Path, source)
	source.Close()
	if err != nil || !slices.Equal(current.Lines, p.file.Lines) {
		return errors.Join(errors.New("the file was modified during the run; run the update again"), err)
	}
	data, err := io.ReadAll(current.Encode(p.applyUpdates(updates)))
	if err != nil {
		return err
	}
	return output.WriteFile(p.file.Path, data)
}
