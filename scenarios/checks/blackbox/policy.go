package blackbox

import (
	"cmp"
	"slices"
	"time"

	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// A Policy is the declared behavior of a host.
type Policy struct {
	Traits []driver.Trait
	// Timeout is the longest that the host waits for its agent. Zero means undeclared.
	Timeout time.Duration
	// IsACP is true if the reports come from the check's own ACP client. Such a client orders the rows itself,
	// and learns that a steer was accepted, but not that it was recorded.
	IsACP bool
	// StrictDefects lists the defects under which a Stop must take effect without the agent's cooperation.
	StrictDefects []string
}

// Has reports whether the host declares at least one of traits.
func (p Policy) Has(traits ...driver.Trait) bool {
	return slices.ContainsFunc(traits, func(trait driver.Trait) bool { return slices.Contains(p.Traits, trait) })
}

// Merge returns p with the traits of a [driver.Ready] report, and with its timeout unless p has one.
func (p Policy) Merge(ready driver.Report) Policy {
	p.Traits = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Traits, ready.Traits))))
	p.Timeout = cmp.Or(p.Timeout, time.Duration(ready.TimeoutMS)*time.Millisecond)
	return p
}

// MinTimeout is the delay after which the host may give up on its agent. A host may have several timeouts and
// declares only the longest, so it is at most 10 s.
func (p Policy) MinTimeout() time.Duration {
	const limit = 10 * time.Second
	return min(cmp.Or(p.Timeout, limit), limit)
}

// MaxIdleTime is how long an idle host may leave an obligation unmet. The default timeout, 30 s, is the longest in
// common use.
func (p Policy) MaxIdleTime() time.Duration { return cmp.Or(p.Timeout, 30*time.Second) + 2*time.Second }
