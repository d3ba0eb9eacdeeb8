package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/internal/check/external"
	"github.com/agentsim/agentsim/scenarios/internal/check/replay"
	"github.com/agentsim/agentsim/scenarios/internal/language"
	"github.com/agentsim/agentsim/sim"
)

// A liveAction performs one run on a host.
type liveAction func(context.Context, external.Live) external.Result

// A liveCheck runs cells on a host that has threads and timers of its own.
type liveCheck struct {
	*Check
	ctx context.Context //nolint:containedctx // It lives for one check.
	// withHost gives action a new host for the cell called name. The host may use directory, which is empty.
	withHost     func(name, directory string, action liveAction) external.Result
	pool         *pool // nil if time is virtual
	capabilities external.Capabilities

	rootDirectory    string
	baselineIdleTime time.Duration
	surveys          map[string]*survey // by source
}

// A survey is a run of the base of a race, with every move that it made.
type survey struct {
	*cell
	moves []language.Step
}

// The limits on the time that an idle host may leave an obligation unmet.
const (
	// screeningTimeout is enough to select the cells that are worth the host's full timeout.
	screeningTimeout = time.Second
	fullTimeout      = 0
)

// run checks the baseline, and then passes the host's scenarios to runScenarios.
func (l *liveCheck) run(runScenarios func([]*scenario) error) (report *Report, err error) {
	if l.rootDirectory, err = os.MkdirTemp("", "agentsim"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(l.rootDirectory)
	l.surveys = map[string]*survey{}
	s := baselineTemplate.compile(l.agent.Name, "", l.capabilities)
	baseline := l.runCell(&cell{name: s.name, scenario: s, program: s.program}, fullTimeout)
	if err := l.validateBaseline(baseline); err != nil {
		return nil, err
	}
	l.policy = baseline.Policy
	if baseline.Err != nil || baseline.Violation != nil {
		l.report.addUnchecked("everything else, since the host did not complete a plain turn")
		l.cells = append(l.cells, baseline)
		l.investigateCells(l.cells)
		return l.finishEarly()
	}
	l.baselineIdleTime = baseline.IdleTime
	capabilities := l.capabilities
	capabilities.Policy = baseline.Policy
	if err := runScenarios(l.listScenarios(capabilities)); err != nil {
		return nil, err
	}
	return l.finish()
}

// validateBaseline returns an error if the plain turn shows that the host cannot be checked.
func (l *liveCheck) validateBaseline(baseline *cell) error {
	hasAgentRun := slices.ContainsFunc(baseline.Trace, func(entry external.TraceEntry) bool { return entry.From == l.agent.Name })
	hasCrashed := baseline.Violation != nil && (baseline.Violation.Kind == blackbox.HostCrashed || baseline.Violation.Kind == sim.Panic)
	switch {
	case baseline.Err != nil && l.ctx.Err() == nil && !errors.Is(baseline.Err, external.ErrNeverIdle):
		return baseline.Err
	case baseline.Err == nil && !hasAgentRun && !hasCrashed:
		return fmt.Errorf("the host never ran the fake %s; it must look for it on PATH, or in %s", l.agent.Name, l.agent.PathVariable)
	}
	return nil
}

// runScenarios runs every selected cell of scenarios, and investigates those that fail.
func (l *liveCheck) runScenarios(scenarios []*scenario) ([]*cell, error) {
	cells := l.listCells(scenarios)
	l.screenCells(cells)
	for _, c := range cells {
		if errors.Is(c.Err, external.ErrProtocol) || errors.Is(c.Err, errTempDirNotWritable) || errors.Is(c.Err, replay.ErrStuck) {
			return nil, fmt.Errorf("%s: %w", c.name, c.Err)
		}
	}
	l.investigateCells(cells)
	l.cells = append(l.cells, cells...)
	return cells, nil
}

// listCells returns a cell for each scenario without a race, and one for each point of each race. It learns the
// points by surveying the host.
func (l *liveCheck) listCells(scenarios []*scenario) (cells []*cell) {
	racesByScenario := map[*scenario][]*race{}
	var allRaces []*race
	for _, s := range scenarios {
		if s.program.HasRace() && l.maySelect(s.name) {
			racesByScenario[s] = listRaces(s)
			allRaces = append(allRaces, racesByScenario[s]...)
		}
	}
	l.surveyRaces(allRaces)
	for _, s := range scenarios {
		if !s.program.HasRace() {
			cells = append(cells, &cell{name: s.name, scenario: s, program: s.program})
		}
		for _, r := range racesByScenario[s] {
			cells = l.appendRaceCells(cells, r)
		}
	}
	return slices.DeleteFunc(cells, func(c *cell) bool { return c.Err == nil && !l.isSelected(c.name) })
}

func (l *liveCheck) appendRaceCells(cells []*cell, r *race) []*cell {
	surveyed, name := l.surveys[r.formatSurvey()], r.scenario.name
	if surveyed.Err != nil {
		return append(cells, &cell{name: name, scenario: r.scenario, Result: surveyed.Result})
	}
	granularity := r.scenario.granularity
	if l.options.Deep {
		granularity = everyFrame
	}
	placed := r.placeCells(surveyed.moves, granularity)
	if surveyed.Violation != nil || placed == nil { // The base fails by itself, or has no point to vary.
		placed = append(placed, r.newCell(name, r.before+formatOrderBlock(slices.Concat(r.base, r.placed))+r.after))
	}
	for _, c := range placed {
		for slices.ContainsFunc(cells, func(other *cell) bool { return other.name == c.name }) {
			c.name += "'"
		}
		cells = append(cells, c)
	}
	return cells
}

func (l *liveCheck) surveyRaces(races []*race) {
	var pending []*survey
	for _, r := range races {
		if source := r.formatSurvey(); l.surveys[source] == nil {
			l.surveys[source] = &survey{cell: r.newCell(r.scenario.name, source)}
			pending = append(pending, l.surveys[source])
		}
	}
	l.pool.runJobs(len(pending), func(i int) {
		s := pending[i]
		s.cell = l.runAction(s.cell, fullTimeout, func(ctx context.Context, live external.Live) (result external.Result) {
			result, s.moves = live.Survey(ctx, s.program)
			return result
		})
	})
}

// screenCells runs each cell with screeningTimeout. After a failure it starts no more of them in the last part of
// the check's time, which it needs to confirm that failure.
func (l *liveCheck) screenCells(cells []*cell) {
	const shrinkTime = 20 * time.Second
	deadline, hasDeadline := l.ctx.Deadline()
	lastStart := deadline.Add(-min(l.policy.MaxIdleTime()+shrinkTime, time.Until(deadline)/2))
	var hasFailure atomic.Bool
	l.pool.runJobs(len(cells), func(i int) {
		c := cells[i]
		*c = *l.runAction(c, screeningTimeout, func(ctx context.Context, live external.Live) external.Result {
			if hasDeadline && hasFailure.Load() && time.Now().After(lastStart) {
				return external.Result{Err: errTimeLimit}
			}
			return live.Run(ctx, c.program)
		})
		if c.Violation != nil {
			hasFailure.Store(true)
		}
	})
}

// runCell returns a copy of c with the result of a new run.
func (l *liveCheck) runCell(c *cell, timeout time.Duration) *cell {
	return l.runAction(c, timeout, func(ctx context.Context, live external.Live) external.Result { return live.Run(ctx, c.program) })
}

func (l *liveCheck) runAction(c *cell, timeout time.Duration, action liveAction) *cell {
	if c.program == nil { // Its source could not be compiled, or its survey failed.
		return c
	}
	defer l.pool.acquire()()
	c = &cell{name: c.name, scenario: c.scenario, program: c.program, Err: context.Cause(l.ctx)}
	if c.Err != nil {
		return c
	}
	directory, err := os.MkdirTemp(l.rootDirectory, "")
	if err != nil {
		c.Err = fmt.Errorf("%w: %w", errTempDirNotWritable, err)
		return c
	}
	defer os.RemoveAll(directory)
	startTime := time.Now()
	c.Result = l.withHost(c.name, directory, func(ctx context.Context, live external.Live) external.Result {
		live.Agent, live.Capabilities, live.Invariants = l.agent, l.capabilities, l.options.Invariants
		live.Yield, live.BaselineIdleTime = l.pool.yield, l.baselineIdleTime
		if !l.isTimeVirtual() {
			live.MaxIdleTime = timeout
		}
		return action(ctx, live)
	})
	c.elapsed = time.Since(startTime)
	if c.Violation != nil || c.Err != nil {
		if err := os.WriteFile(filepath.Join(directory, "free-space-probe"), make([]byte, 64<<10), 0o600); err != nil {
			c.Result = external.Result{Err: fmt.Errorf("%w: %w", errTempDirNotWritable, err)}
		}
	}
	return c
}

// errTempDirNotWritable replaces the result of a run, since a full disk makes the agent and the host fail.
var errTempDirNotWritable = errors.New("the temporary directory is not writable")

// isTimeVirtual reports whether a slow machine cannot explain a failure.
func (l *liveCheck) isTimeVirtual() bool { return l.pool == nil }
