//go:build !linux

package supervisor

import "time"

// IsIdle cannot read the state of other processes' threads on this system, so it pauses and reports true.
func (p *Process) IsIdle() bool {
	time.Sleep(20 * time.Millisecond)
	return true
}
