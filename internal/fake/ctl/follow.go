package ctl

import (
	"context"
	"iter"
	"net"
	"slices"
)

// markChanged records that the record of process may have unread entries. c.mu must be held.
func (c *Controller) markChanged(process int) {
	c.changedProcesses[process] = true
	c.notifyFollowers()
}

func (c *Controller) notifyFollowers() {
	close(c.changed)
	c.changed = make(chan struct{})
}

// drainChanges returns the processes that were marked as changed, and clears the marks. c.mu must be held.
func (c *Controller) drainChanges() map[int]connectionState {
	processes := map[int]connectionState{}
	for process := range c.changedProcesses {
		processes[process] = c.states[process]
	}
	clear(c.changedProcesses)
	return processes
}

// loadEntries appends the unread entries to c.entries. c.mu must be held.
func (c *Controller) loadEntries() error {
	if c.reader == nil {
		c.reader = newRecordReader(c.dir)
		for _, process := range c.reader.listUnfinished() {
			c.changedProcesses[process] = true
		}
	}
	processes := c.drainChanges()
	err := c.reader.readEntries(processes, func(entry Entry) bool {
		c.entries = append(c.entries, entry)
		return true
	})
	if err != nil {
		for process := range processes {
			c.changedProcesses[process] = true // The next call must report the error too.
		}
	}
	return err
}

// Record returns the entries of every fake in the directory, including fakes that have exited.
// The result is a prefix of the result of any later call.
func (c *Controller) Record() ([]Entry, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for process := range c.running {
		c.changedProcesses[process] = true // The host may read a frame before the notification arrives.
	}
	err := c.loadEntries()
	return slices.Clip(c.entries), err
}

// Follow yields the entries of [Controller.Record] from startIndex on, and then each new entry. It yields
// a final error when ctx is done or c is closed.
func (c *Controller) Follow(ctx context.Context, startIndex int) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for index := startIndex; ; {
			c.mu.Lock()
			err := c.loadEntries()
			entries, changed := c.entries, c.changed
			if err == nil && c.closed {
				err = net.ErrClosed
			}
			c.mu.Unlock()
			for ; index < len(entries); index++ {
				if !yield(entries[index], nil) {
					return
				}
			}
			if err == nil {
				err = waitForChange(ctx, changed)
			}
			if err != nil {
				yield(Entry{}, err)
				return
			}
		}
	}
}

// Observe yields the existing entries of d and then each new entry, until it yields the error of ctx. Unlike
// [Controller.Follow] it retains no entries, and no fake waits for the caller.
func (d Dir) Observe(ctx context.Context) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		c, reader := NewController(d), newRecordReader(d)
		c.isObserver = true
		defer c.Close()
		err := c.Connect()
		for err == nil {
			c.mu.Lock()
			processes, changed := c.drainChanges(), c.changed
			// A fake can exit before it identifies itself, so no notification names it.
			for _, process := range reader.listUnfinished() {
				if c.states[process] == notConnected {
					processes[process] = notConnected
				}
			}
			c.mu.Unlock()
			isStopped := false
			err = reader.readEntries(processes, func(entry Entry) bool {
				isStopped = !yield(entry, nil)
				return !isStopped
			})
			if isStopped {
				return
			}
			if err == nil {
				err = waitForChange(ctx, changed)
			}
		}
		yield(Entry{}, err)
	}
}

func waitForChange(ctx context.Context, changed <-chan struct{}) error {
	select {
	case <-changed:
		return context.Cause(ctx)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Wait returns the entry that matches point, immediately if the record already has it.
func (c *Controller) Wait(ctx context.Context, point Point) (Entry, error) {
	return point.FindEntry(c.Follow(ctx, 0))
}

// FindEntry returns the p.Nth matching entry, or the error that ends entries.
func (p Point) FindEntry(entries iter.Seq2[Entry, error]) (entry Entry, err error) {
	matchCount := 0
	for entry, err = range entries {
		if err == nil && p.Matches(&entry) {
			matchCount++
			if matchCount >= p.Nth {
				break
			}
		}
	}
	return entry, err
}
