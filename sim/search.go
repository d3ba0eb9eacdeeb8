package sim

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"slices"
)

// A Verdict is the overall result of a search.
type Verdict string

// The verdicts. A search that exceeds a limit is inconclusive, never passed.
const (
	VerdictPassed       Verdict = "passed"
	VerdictFailed       Verdict = "failed"
	VerdictInconclusive Verdict = "inconclusive"
)

// Options configure a search. The zero value selects an exhaustive depth-first search.
type Options struct {
	// Cache holds node steps from earlier searches, for reuse.
	Cache *Cache
	// MaxStates limits the number of states, each of which uses about 16 bytes. Zero means 50 million.
	MaxStates int
	// MaxMemory limits the live heap of the process, in bytes. Zero means 2 GiB per core, and at least 4 GiB.
	MaxMemory uint64
	// Shortest selects breadth-first search, which returns a failure with the fewest steps. It stores complete
	// states, about 500 bytes each, and does not detect cycles.
	Shortest bool
	// Unreduced disables sleep sets, so that every transition is executed. The set of reached states is the same.
	Unreduced bool
}

// A Result holds the verdict and statistics of a search.
type Result struct {
	Verdict Verdict
	Failure *Failure // set if Verdict is VerdictFailed; not shrunk
	Reason  string   // set if Verdict is VerdictInconclusive
	// States and Transitions each count the initial state once. TerminalStates counts the states in which no
	// required move is enabled.
	States, Transitions, TerminalStates int
	// Complete is true if at least one path executed every scenario step and injected every fault armed with [May].
	Complete bool
	Marks    map[string]int
}

// maxDepth limits the length of one path, for worlds whose states never repeat.
const maxDepth = 100_000

// Search explores every order of steps in w. States are identified by 63-bit fingerprints, so the probability
// that a search of n states misses one is about n²/2⁶⁴.
func Search(ctx context.Context, w World, opts Options) Result {
	if opts.Cache == nil {
		opts.Cache = &Cache{}
	}
	opts.MaxStates = cmp.Or(opts.MaxStates, 50_000_000)
	opts.MaxMemory = cmp.Or(opts.MaxMemory, uint64(max(runtime.GOMAXPROCS(0), 2))<<31)
	for _, m := range w.Members {
		vetNode(m.Name, m.Node)
	}
	s := &search{ctx: ctx, opts: opts, Run: newRun(w.buildLayout(), opts.Cache, nil)}
	s.result.Transitions, s.useSleepSets = 1, !opts.Shortest && !opts.Unreduced
	s.visited.add(s.Run, s.computeFingerprint())
	switch {
	case s.failure != nil:
	case opts.Shortest:
		s.searchBreadthFirst()
	default:
		s.searchDepthFirst(0, s.computeFingerprint())
	}
	s.result.States, s.result.Marks = s.visited.count, s.marks
	switch {
	case s.failure != nil:
		s.result.Verdict, s.result.Failure = VerdictFailed, s.reproduceFailure()
	case s.result.Reason != "":
		s.result.Verdict = VerdictInconclusive
	default:
		s.result.Verdict = VerdictPassed
	}
	return s.result
}

type search struct {
	*Run
	ctx           context.Context //nolint:containedctx //nolint:containedctx // The struct exists only during one call of Search.
	opts          Options
	expandedCount int
	useSleepSets  bool
	visited       visitedSet
	frames        []*frame
	buckets       [512]*frame  // hash table of the frames on the current path, by fingerprint
	path          []transition // transitions to the failure, in reverse order
	result        Result
	teardownRun   *Run // reused for each teardown
}

// A transition is a move together with the choices made during the move.
type transition struct {
	move
	choices []digit
}

// A frame is a state that is being expanded.
type frame struct {
	state
	fingerprint  uint64
	nextInBucket *frame
	moves        []move
	choices      enumerator
	// sleepSet holds inheritedCount moves from the parent frame, followed by the moves explored from this frame.
	sleepSet       []sleepEntry
	inheritedCount int
}

// expandState executes every transition from the current state, and calls onNewState after each transition
// that reaches an unvisited state. It reports whether the search should continue.
func (s *search) expandState(f *frame, onNewState func(m move, fingerprint uint64) bool) bool {
	if !s.checkLimits() {
		return false
	}
	s.result.Complete = s.result.Complete || s.isComplete()
	f.copyFrom(&s.state)
	f.moves = s.appendInputMoves(s.appendNodeMoves(f.moves[:0], false))
	isTerminal, changed := true, false
	for _, m := range f.moves {
		if s.isInSleepSet(f, m) {
			isTerminal = isTerminal && m.kind > moveInput
			continue
		}
		var accessed footprint
		for more := true; more; more = f.choices.advance() {
			if changed {
				s.copyFrom(&f.state)
			}
			s.chooser, changed = &f.choices, true
			if !s.applyMove(m) {
				continue
			}
			s.result.Transitions++
			accessed |= s.accessed
			isTerminal = isTerminal && m.kind > moveInput
			if s.failure != nil || !s.visitState(m, onNewState) {
				s.path = append(s.path, transition{move: m, choices: slices.Clone(f.choices.digits)})
				return false
			}
		}
		if s.useSleepSets && accessed != globalFootprint && accessed != 0 {
			f.sleepSet = append(f.sleepSet, sleepEntry{move: m, footprint: accessed})
		}
	}
	if isTerminal {
		s.result.TerminalStates++
		s.copyFrom(&f.state)
		s.checkTerminalState()
	}
	return s.failure == nil
}

func (s *search) visitState(m move, onNewState func(m move, fingerprint uint64) bool) bool {
	fingerprint := s.computeFingerprint()
	if s.visited.add(s.Run, fingerprint) {
		return onNewState(m, fingerprint)
	}
	if s.isOnPath(fingerprint) {
		s.useSleepSets = false
		s.checkTerminalState()
	}
	return s.failure == nil
}

// isOnPath reports whether the state with fingerprint is on the current path, so that revisiting it closes a cycle.
func (s *search) isOnPath(fingerprint uint64) bool {
	f := *s.getBucket(fingerprint)
	for f != nil && f.fingerprint != fingerprint {
		f = f.nextInBucket
	}
	return f != nil
}

func (s *search) getBucket(fingerprint uint64) **frame {
	return &s.buckets[fingerprint>>1%uint64(len(s.buckets))]
}

func (s *search) searchDepthFirst(depth int, fingerprint uint64) bool {
	if depth == maxDepth {
		s.result.Reason = fmt.Sprintf("a path of %d steps never repeated a state", maxDepth)
		return false
	}
	if depth == len(s.frames) {
		s.frames = append(s.frames, &frame{})
	}
	if depth > 0 {
		s.frames[depth].inheritSleepSet(s.frames[depth-1], s.accessed)
	}
	f, bucket := s.frames[depth], s.getBucket(fingerprint)
	f.fingerprint, f.nextInBucket, *bucket = fingerprint, *bucket, f
	more := s.expandState(f, func(_ move, next uint64) bool { return s.searchDepthFirst(depth+1, next) })
	*bucket = f.nextInBucket
	return more
}

func (s *search) searchBreadthFirst() {
	type pathNode struct {
		transition
		parent *pathNode
	}
	type frontierEntry struct {
		state
		path *pathNode
	}
	var f frame
	frontier := make([]frontierEntry, 1)
	frontier[0].copyFrom(&s.state)
	for ; len(frontier) > 0; frontier = frontier[1:] {
		current := frontier[0]
		s.copyFrom(&current.state)
		more := s.expandState(&f, func(m move, _ uint64) bool {
			next := frontierEntry{path: &pathNode{transition: transition{move: m, choices: slices.Clone(f.choices.digits)}, parent: current.path}}
			next.copyFrom(&s.state)
			frontier = append(frontier, next)
			return true
		})
		if !more {
			for t := current.path; t != nil; t = t.parent {
				s.path = append(s.path, t.transition)
			}
			return
		}
	}
}

func (s *search) checkLimits() bool {
	s.expandedCount++
	switch n := s.expandedCount; {
	case s.visited.count > s.opts.MaxStates:
		s.result.Reason = fmt.Sprintf("the budget of %d states ran out", s.opts.MaxStates)
	case n%256 != 1:
	case s.ctx.Err() != nil:
		s.result.Reason = "interrupted"
	case n > 1 && readLiveHeapBytes() > s.opts.MaxMemory:
		s.result.Reason = fmt.Sprintf("the budget of %d MiB of memory ran out", s.opts.MaxMemory>>20)
		*s.cache = Cache{Limit: s.cache.Limit}
	}
	return s.result.Reason == ""
}

func readLiveHeapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func (r *Run) isComplete() bool {
	return r.inputProgress == r.world.finalProgress && !slices.ContainsFunc(r.faults, func(f armedFault) bool { return f.arming == May })
}

// reproduceFailure replays the failing path without the cache, to name its steps and confirm the failure.
func (s *search) reproduceFailure() *Failure {
	r := newRun(s.world, nil, nil)
	var steps []Step
	for _, t := range slices.Backward(s.path) {
		if !slices.Contains(r.appendInputMoves(r.appendNodeMoves(nil, false)), t.move) {
			break
		}
		step, _ := r.applyAndRecordMove(t.move, &enumerator{digits: t.choices})
		steps = append(steps, step)
	}
	r.runTeardown()
	failure := s.failure
	if failure.Invariant != Nondeterministic && (r.failure == nil || r.failure.Invariant != failure.Invariant) {
		failure = &Failure{Invariant: Nondeterministic, Message: fmt.Sprintf(
			"the same steps violated %s once (%s) but not on replay: a node is not deterministic, or modifies a message after sending it",
			failure.Invariant, failure.Message)}
	}
	failure.Steps = steps
	return failure
}

// applyAndRecordMove executes m with the chooser c, and returns m as a replayable Step.
func (r *Run) applyAndRecordMove(m move, c chooser) (Step, bool) {
	step, recorder := r.describeMove(m), &recordingChooser{chooser: c, queried: occurrences{}}
	r.chooser = recorder
	executed := r.applyMove(m)
	step.With = recorder.choices
	return step, executed
}
