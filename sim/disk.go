package sim

// A Disk holds a node's durable state. The Crash method of a [Durable] node retains only the Disk.
type Disk[T any] struct{ Data T }

// Write applies change to d.Data atomically unless fault is injected, and reports whether change was applied.
func (d *Disk[T]) Write(c *Context, fault string, change func(*T)) bool {
	if c.Fault(fault) {
		return false
	}
	change(&d.Data)
	return true
}
