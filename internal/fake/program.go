// Package fake turns an agent's node into a process: pipes, signals, and the faults and holds that
// package ctl commands. Package store keeps its state on disk.
//
// An agent plugs in with one [Program]:
//
//	var Program = fake.Program{
//		Name: "codex", Versions: []string{"0.169.0", "0.142.5"}, Faults: faults, Dialect: dialect,
//		Open: func(l *fake.Launch) (*fake.Session, error) {
//			if slices.Contains(l.Args, "--version") {
//				fmt.Fprintln(l.Stdout, "codex-cli", l.Version)
//				return nil, nil
//			}
//			…
//			return &fake.Session{Node: node, Decode: …, Encode: …, Save: …}, nil
//		},
//	}
//
//	func main() { fake.Main(Program) }
//
// The node receives a [sim.Start], then each decoded line from [Host], a [sim.Down] at the end of
// input, its timers, [agent.Release] and [sim.Heal]. With no input pending it executes an action that is
// armed by name, or else the first that is neither rare nor a fault. Context.Fault returns true, and
// Context.Choose selects an option, when a fault of that name is armed. The node emits [agent.Event] values.
// It exits with a status, with [sim.Killed], or with a negated signal number to die by that signal.
//
// This package implements the process and pipe faults, which never reach the node.
package fake

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake/store"
	"github.com/agentsim/agentsim/sim"
)

// Host is the node name of the process that launched the fake.
const Host = "host"

// A Program is a fake agent.
type Program struct {
	Name     string        // the real program's name: "codex" or "claude"
	Versions []string      // the profiles, the default first
	Faults   []agent.Fault // the faults that the node implements
	Dialect  Dialect
	// HangupStatus is the exit status on SIGHUP, or 0 if the real agent dies by that signal.
	HangupStatus int
	// Open parses the command line. For a launch without a session, such as --version, it prints the output
	// and returns nil. An [ExitCode] exits with no message; any other error is printed, with status 1.
	Open func(*Launch) (*Session, error)
}

// A Dialect describes an agent's frames to the pipe faults, the triggers and the record.
type Dialect struct {
	// The default trigger points of the pipe faults, in the syntax of [ctl.Point.Name].
	TurnBegins, FirstOutput, WholeOutput, Approval, TurnEnds string
	// ListPoints returns the full names of the frames that the agent reads and writes.
	ListPoints func() []string
	// Delta is the name of a stream's frames. Each starts with DeltaPrefix, so naming it needs no parsing.
	Delta, DeltaPrefix string
	// EscapesLineSeparators is true if the real agent never writes U+2028 or U+2029 unescaped.
	EscapesLineSeparators bool
	// Stray returns an event that a host could attribute to another process, given the last frame written.
	Stray func(last []byte) string
}

// ExitCode is an error that only sets the exit status.
type ExitCode int

func (c ExitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// A Launch holds the arguments, environment and streams of a fake. Use it instead of package os, since several
// launches may share a test's process.
type Launch struct {
	Args    []string // without the program's name
	Getenv  func(string) string
	Version string // one of the program's Versions
	Store   *store.Store
	// Only Open may use Stdin and Stdout. Stderr may be written at any time, and redacts credentials.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// A Session is a node with its I/O callbacks. The callbacks run on one goroutine, between the node's
// steps, so they may read and change the node. Only Node, Decode and Encode are required.
type Session struct {
	Node sim.Node
	Args any // for the node's sim.Start
	// Decode returns the message for a line of input, or nil if there is none. It is called just
	// before the node receives the message, so it can load or lock the thread that the message names.
	Decode func(line []byte) any
	// Encode returns the lines for a message that the node sent.
	Encode func(msg any) Lines
	// Save writes the changed state to the [store.Store]. It is called after the node's steps, before their
	// output is written or the process exits.
	Save func() error
	// Signal returns the message for SIGINT or SIGTERM. With none the process dies by the signal.
	Signal func(os.Signal) any
	// SetRules is called with all prompt rules whenever they change.
	SetRules func([]agent.Rule)
	// Lag is the delay before each named action runs automatically. Input is read during the delay,
	// so a host that reacts immediately sees the same state as in the real agent.
	Lag map[string]time.Duration
	// Hidden reports whether msg, a message, action or timer, belongs to a turn that the user does not
	// see, such as title generation. Such a step matches no trigger and injects no fault.
	Hidden func(msg any) bool
}

// Lines appends the next frame of a message to text, as whole lines with their endings, and reports
// whether the message has more.
type Lines func(text []byte) (extended []byte, more bool)

// LinesOf returns the [Lines] of a message that is a list of frames, given how to append one.
func LinesOf[F any](frames []F, appendFrame func(text []byte, frame F) []byte) Lines {
	return func(text []byte) ([]byte, bool) {
		if len(frames) > 0 {
			text, frames = appendFrame(text, frames[0]), frames[1:]
		}
		return text, len(frames) > 0
	}
}
