package blackbox

import (
	"fmt"

	"github.com/agentsim/agentsim/sim"
)

// The kinds of violation. docs/violations.md describes them.
const (
	EarlyStopLost      = "early-stop-lost"
	FalseStopped       = "false-stopped"
	StopWrongTurn      = "stop-wrong-turn"
	StopShownAsFailure = "stop-shown-as-failure"
	WorkAfterStop      = "work-after-stop"
	MalformedControl   = "malformed-control"
	UnboundedWait      = "unbounded-wait"
	StuckWorking       = "stuck-working"
	PrematureEnd       = "premature-end"
	Misattributed      = "misattributed-result"
	WrongOutcome       = "wrong-outcome"
	LostMessage        = "lost-message"
	BlockedOutbox      = "blocked-outbox"
	DuplicateRun       = "duplicate-run"
	DuplicateRow       = "duplicate-row"
	MissingRow         = "missing-row"
	MisplacedRow       = "misplaced-row"
	DroppedLateItem    = "dropped-late-item"
	WrongCause         = "wrong-cause"
	StaleApproval      = "stale-approval"
	WrongAnswer        = "wrong-answer"
	BadReply           = "bad-reply"
	EarlyStdinClose    = "early-stdin-close"
	ConversationLost   = "conversation-lost"
	DeadSessionReuse   = "dead-session-reuse"
	OldProcessBleed    = "old-process-bleed"
	OrphanAgent        = "orphan-agent"
	BrokenFraming      = "broken-framing"
	UndrainedPipe      = "undrained-pipe"
	BrittleParser      = "brittle-parser"
	HostCrashed        = "host-crashed"
	GoroutineLeak      = "goroutine-leak"
)

// Kinds lists the kinds of violation, with those that the simulation itself reports.
var Kinds = []string{
	EarlyStopLost, FalseStopped, StopWrongTurn, StopShownAsFailure, WorkAfterStop, MalformedControl, UnboundedWait,
	StuckWorking, PrematureEnd, Misattributed, WrongOutcome, LostMessage, BlockedOutbox, DuplicateRun, DuplicateRow,
	MissingRow, MisplacedRow, DroppedLateItem, WrongCause, StaleApproval, WrongAnswer, BadReply, EarlyStdinClose,
	ConversationLost, DeadSessionReuse, OldProcessBleed, OrphanAgent, BrokenFraming, UndrainedPipe, BrittleParser,
	HostCrashed, GoroutineLeak, sim.Panic, sim.Nondeterministic, sim.Livelock,
}

// A Violation is a broken rule: its kind, and a description of what was observed.
type Violation struct{ Kind, Message string }

func newViolation(kind, format string, args ...any) *Violation {
	return &Violation{Kind: kind, Message: fmt.Sprintf(format, args...)}
}
