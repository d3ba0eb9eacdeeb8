package ctl

import (
	"slices"
	"sync"
)

// LaunchCommands holds the commands to send to each launch of a fake. Each process receives a command exactly
// once, even during its start: either Initialize sends it, or Update returns the process.
type LaunchCommands struct {
	mu          sync.Mutex
	commands    []Command
	initialized []*Connection
}

// Initialize calls send with each command, unless p is already initialized.
func (b *LaunchCommands) Initialize(p *Connection, send func(Command)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if slices.ContainsFunc(b.initialized, func(other *Connection) bool { return other.Number == p.Number }) {
		return
	}
	for _, command := range b.commands {
		send(command)
	}
	b.initialized = append(b.initialized, p)
}

// Update applies change to the commands, and returns the initialized processes that are still running.
func (b *LaunchCommands) Update(change func(commands []Command) []Command) []*Connection {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.commands = change(b.commands)
	b.initialized = slices.DeleteFunc(b.initialized, (*Connection).hasExited)
	return slices.Clone(b.initialized)
}
