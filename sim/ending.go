package sim

import (
	"slices"

	"github.com/agentsim/agentsim/internal/deepcopy"
)

type markCount struct {
	name  string
	count int
}

// maxCachedTeardowns limits the teardown results in a cache. Each uses about 32 bytes.
const maxCachedTeardowns = 4_000_000

var noMarks = new([]markCount)

// checkTerminalState runs the world's Teardown from the current state of s, and invalidates that state.
func (s *search) checkTerminalState() {
	if s.world.Teardown == nil {
		return
	}
	// Teardown depends on neither scenario progress nor faults armed with May, so the key excludes both.
	s.inputProgress, s.faults = 0, slices.DeleteFunc(s.faults, func(f armedFault) bool { return f.arming == May })
	key, isCacheable := deepcopy.MixString(s.computeFingerprint(), s.world.TeardownKey), s.world.TeardownKey != ""
	marks := s.cache.teardowns.get(key)
	if marks == nil {
		marks = s.runTeardownUncached()
		if isCacheable && s.failure == nil {
			if s.cache.teardowns.count == maxCachedTeardowns {
				s.cache.teardowns = table[[]markCount]{}
			}
			s.cache.teardowns.put(key, marks)
		}
	}
	for _, mark := range *marks {
		s.marks[mark.name] += mark.count
	}
}

// runTeardownUncached runs Teardown on a copy of the nodes. Teardown steps rarely repeat, so caching them
// would cost more than it saves.
func (s *search) runTeardownUncached() *[]markCount {
	if s.teardownRun == nil {
		s.teardownRun = newEmptyRun(s.world, nil)
	}
	r := s.teardownRun
	r.copyFrom(&s.state)
	r.detachCache()
	r.runTeardown()
	s.failure = r.failure
	if len(r.marks) == 0 {
		return noMarks
	}
	var marks []markCount
	for name, n := range r.marks {
		marks = append(marks, markCount{name: name, count: n})
	}
	clear(r.marks)
	return &marks
}
