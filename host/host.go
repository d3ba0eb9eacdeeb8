// Package host is the simulated chat host, for one chat. It journals events, dispatches messages to an
// agent process, executes Stop, and records the cause of its own restarts. The rule IDs in comments
// refer to docs/rules.md.
//
// Requests (requests.go) run one at a time on a serial queue (serial_queue.go). A message is recorded
// (send.go), dispatched (delivery.go) and resolved (resolve.go). An adapter for each agent (codex.go,
// claude.go) journals the agent's output (turns.go), which is then published to clients (publish.go).
package host

import (
	"slices"
	"strings"

	"github.com/agentsim/agentsim/host/journal"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/sim"
)

// A Host is a [sim.Node]. Its child process is the node named Config.Agent.Name; every other peer is a client.
type Host struct {
	config *Config
	disk   sim.Disk[store]

	runtime       runtime
	subscribers   []string
	stepQueue     serialQueue
	child         *child
	stop          *stopOperation // the Stop in progress, or nil
	stoppedTurnID string         // record of a turn that was still running when its Stop finished
	cleanups      []cleanup

	publishedLive protocol.Live `sim:"-"` // derived: the state last sent to subscribers
	ctx           *sim.Context  `sim:"-"` // ctx, replies and deltaBuffer are valid for one call of Handle
	replies       []reply       `sim:"-"`

	deltaBuffer strings.Builder `sim:"-"`
}

// store is the state that persists across a crash.
type store struct {
	journal         *journal.Journal
	receipts        []*receipt
	cards           []card
	conversationID  string // the agent's thread or session ID
	fence           int    // fencing token of the latest child
	owner           *ownerRecord
	runtimes        []runtimeRecord
	launchCount     int
	hasRestartOffer bool // RESUME-1
}

// External inputs to a host, other than requests.
type (
	// Upgrade is an argument of [sim.Start] that changes the host's profile to [Current].
	Upgrade struct{}
	// Evict terminates the child of an idle chat.
	Evict struct{}
	// Inspect makes the host emit [Inspected]. Pages requests that partial pages are checked too.
	Inspect struct{ Pages bool }
)

// New returns a host with an empty chat.
func New(config Config) *Host {
	return &Host{config: &config, disk: sim.Disk[store]{Data: store{journal: &journal.Journal{}}}}
}

// Crash implements [sim.Durable].
func (h *Host) Crash() sim.Node { return &Host{config: h.config, disk: h.disk} }

// Handle implements [sim.Node].
func (h *Host) Handle(c *sim.Context, msg any) {
	h.ctx = c
	before := h.journal().Cursor
	h.handleMessage(msg)
	h.runQueue()
	h.publishChanges(before)
	for _, r := range h.replies {
		c.Send(r.client, r.Response)
	}
	if h.runtime.isExiting {
		c.Exit(h.runtime.exitCode)
	}
	h.ctx, h.replies = nil, nil
	h.deltaBuffer.Reset()
}

func (h *Host) handleMessage(msg any) {
	if h.ctx.From() == h.config.Agent.Name {
		h.handleChildMessage(msg)
		return
	}
	switch m := msg.(type) {
	case sim.Start:
		h.startRuntime(m.Args == Upgrade{})
	case protocol.Request:
		h.handleRequest(call{client: h.ctx.From(), Request: m})
	case sim.Down:
		h.removeSubscriber(h.ctx.From())
	case sim.Timer:
		h.handleTimer(m)
	case sim.Action:
		h.handleAction(m.Name)
	case Exit:
		h.handleExit(m)
	case Evict:
		h.evictChild()
	case Inspect:
		h.ctx.Note(Inspected{Chat: h.chat(), Inspect: m})
	}
}

// Timers that are independent of the serial queue.
const (
	startTimer    sim.Timer = "the agent's start"
	cleanupTimer  sim.Timer = "the cleanup"
	quitTimer     sim.Timer = "the quit"
	settingsTimer sim.Timer = "the settings"
	helloTimer    sim.Timer = "its capabilities"
)

func (h *Host) handleTimer(timer sim.Timer) {
	switch timer {
	case h.stepQueue.deadline:
		h.stepQueue.deadline = ""
	case startTimer:
		h.failStart()
	case cleanupTimer:
		h.applyCleanups()
	case quitTimer:
		h.finishQuit()
	case settingsTimer:
		h.decideLaunch()
	case helloTimer:
		h.sendDelayedCapabilities()
	}
}

const (
	actionApplyCleanup = "lands the cleanup"
	actionResumeChat   = "resumes the chat"
)

// Actions implements [sim.Actor].
func (h *Host) Actions() (actions []sim.Action) {
	if h.runtime.launch == protocol.Resuming && !slices.Contains(h.stepQueue.steps, step(resumeChatStep{})) {
		actions = append(actions, sim.Action{Name: actionResumeChat})
	}
	if len(h.cleanups) > 0 {
		actions = append(actions, sim.Action{Name: actionApplyCleanup, Rare: true})
	}
	if h.runtime.quitCause != "" {
		actions = append(actions, sim.Action{Name: KillDuringQuit, Fault: true})
	}
	return actions
}

func (h *Host) handleAction(name string) {
	switch name {
	case actionResumeChat:
		h.enqueueStep(resumeChatStep{})
	case actionApplyCleanup:
		h.ctx.Cancel(cleanupTimer)
		h.applyCleanups()
	case KillDuringQuit:
		h.runtime.scheduleExit(sim.Killed)
	}
}

func (h *Host) store() *store             { return &h.disk.Data }
func (h *Host) journal() *journal.Journal { return h.disk.Data.journal }

// appendRow appends row to the journal, with the current time and fence.
func (h *Host) appendRow(row journal.Row) {
	row.At, row.Fence = h.now(), h.store().fence
	h.store().journal = h.journal().Append(row)
	h.ctx.Note(Appended{Journal: h.journal()})
}

// writeItems creates or revises items in one journal row.
func (h *Host) writeItems(items ...*protocol.Item) {
	if len(items) > 0 {
		h.appendRow(journal.Row{Items: items})
	}
}

func (h *Host) now() int64 { return h.config.Clock.Stamp(h.journal().Cursor.Seq, h.ctx.Elapsed()) }
