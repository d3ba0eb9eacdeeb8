package clocks

import "time"

// A Policy defines how a wall clock changes between consecutive timestamps.
type Policy string

// The policies. The zero Policy is Rising.
const (
	Rising   Policy = "rising"   // each timestamp is 1 ms later per step of progress
	Tied     Policy = "tied"     // timestamps are equal unless time elapses
	Backward Policy = "backward" // each timestamp is 1 ms earlier per step of progress
	Rounded  Policy = "rounded"  // as Rising, truncated to seconds
)

// A Wall is the wall clock of one machine. Its value depends on that machine's own progress, not on the
// interleaving of machines, so that otherwise equivalent interleavings reach the same state.
type Wall struct {
	Policy Policy
	Skew   time.Duration // offset from the clocks of other machines
}

const (
	tick = time.Millisecond
	// origin is not a multiple of a second, so that Rounded has a visible effect.
	origin = 500 * time.Millisecond
)

// Stamp returns the time in milliseconds since the Unix epoch, given the machine's progress in steps and
// the elapsed virtual time.
func (w Wall) Stamp(progress int, elapsed time.Duration) int64 {
	now := origin + w.Skew + elapsed + w.Policy.computeDrift(int64(progress))
	if w.Policy == Rounded {
		now = now.Truncate(time.Second)
	}
	return now.Milliseconds()
}

// computeDrift returns the offset that p adds to a clock after progress steps.
func (p Policy) computeDrift(progress int64) time.Duration {
	switch p {
	case Rising, Rounded, "":
		return time.Duration(progress) * tick
	case Backward:
		return -time.Duration(progress) * tick
	case Tied:
	}
	return 0
}
