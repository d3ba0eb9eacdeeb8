package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/agentsim/agentsim/sim"
)

// Sweep explores every ordering of each cell's race block. The report is independent of the number of
// workers: without [Options.KeepGoing] it covers the cells up to the first that fails. If ctx is done,
// the unfinished cells are reported as inconclusive.
func Sweep(ctx context.Context, cells []*Scenario, opts Options) (*Report, error) {
	b, err := opts.resolveBug()
	if err != nil {
		return nil, err
	}
	s := &scheduler{opts: opts, cells: cells, results: make([]Result, len(cells)), endIndex: len(cells), running: map[int]context.CancelFunc{}}
	var workers sync.WaitGroup
	for range min(cmp.Or(max(opts.Workers, 0), runtime.GOMAXPROCS(0)), len(cells)) {
		workers.Go(func() { s.runWorker(ctx, newExplorer(opts, b)) })
	}
	workers.Wait()

	report := Summarize(s.results[:s.endIndex])
	for _, v := range report.Violations {
		if opts.Out != "" {
			if err := v.saveScenario(opts.Out); err != nil {
				v.Scenario = ""
				return report, fmt.Errorf("%s\ncannot save the failing scenario: %w\n%s", v, err, v.Text)
			}
		}
	}
	return report, s.scenarioError
}

type scheduler struct {
	opts  Options
	cells []*Scenario

	mu            sync.Mutex
	results       []Result
	nextIndex     int
	endIndex      int   // cells at this index and above are excluded from the report
	scenarioError error // the scenario error of cell end-1, if any
	running       map[int]context.CancelFunc
}

// runWorker explores batches of cells that have the same story axis, because they share most of their cached steps.
func (s *scheduler) runWorker(ctx context.Context, e *explorer) {
	for from, to := s.claimBatch(); from < to; from, to = s.claimBatch() {
		for i := from; i < to; i++ {
			if cellCtx, started := s.startCell(ctx, i); started {
				result, err := e.exploreCell(cellCtx, s.cells[i])
				s.finishCell(i, result, err)
			}
		}
	}
}

func (s *scheduler) claimBatch() (from, to int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	from = s.nextIndex
	if from >= s.endIndex {
		return from, from
	}
	story := s.cells[from].Axes["story"]
	s.nextIndex++
	for story != "" && s.nextIndex < s.endIndex && s.cells[s.nextIndex].Axes["story"] == story {
		s.nextIndex++
	}
	return from, s.nextIndex
}

func (s *scheduler) startCell(ctx context.Context, i int) (context.Context, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i >= s.endIndex || ctx.Err() != nil {
		s.results[i] = Result{Name: s.cells[i].Name, Verdict: sim.VerdictInconclusive, Reason: reasonInterrupted}
		return nil, false
	}
	ctx, s.running[i] = context.WithCancel(ctx)
	return ctx, true
}

func (s *scheduler) finishCell(i int, cell Result, scenarioError error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.results[i] = cell
	if i < s.endIndex && (scenarioError != nil || cell.Violation != nil && !s.opts.KeepGoing) {
		s.endIndex, s.scenarioError = i+1, scenarioError
	}
	for other, cancel := range s.running {
		if other == i || other >= s.endIndex {
			cancel()
			delete(s.running, other)
		}
	}
	if s.opts.Progress != nil && i < s.endIndex {
		s.opts.Progress(cell)
	}
}
