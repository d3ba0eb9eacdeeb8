package fakecodex

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/sim"
)

// A record is the persistent state of a thread. Its JSON keys are the storage format. Once the
// thread exists, Turns, Queue and Details are modified only through [scope.commitChange].
type record struct {
	ID          string
	Turns       []*turnRecord
	Saved       bool // false while the thread exists only in memory, as before its first turn opens (REAL-1)
	TurnIDCount int  `json:"Picked"` // turn IDs allocated in a simulation
	Queue       []queuedMessage
	Details     *frozenMetadata
}

// frozenMetadata is immutable metadata, shared between copies of a simulation state.
type frozenMetadata struct {
	sim.Frozen `json:"-"`
	metadata
}

// metadata holds the attributes of a thread other than its history and queue.
type metadata struct {
	Settings                     settings
	Name, Origin, ForkOf, Parent string
	Preview                      string // the first message, even after a revert removes it
	Home                         string // the value of CODEX_HOME at creation
	FirstCwd                     string // restored on thread/resume by the legacy profile
	Version                      string `json:",omitzero"` // the release that created the thread; empty in a file from before 0.177.4 was supported
	NewestChild                  string `json:",omitzero"` // the thread that a "wait:" step waits for
	Goal                         goal
	CreatedMs                    int64
	Ephemeral, Archived          bool
}

// Check implements [store.Checker]. It rejects a record that would produce invalid frames.
func (r *record) Check() error {
	if r.Details == nil || slices.Contains(r.Turns, nil) {
		return errors.New("missing Details or null element in Turns")
	}
	s := r.Details.Settings
	errs := []error{validateRawJSON(s.ApprovalPolicy), validateRawJSON(s.Sandbox), validateRawJSON(s.Permissions)}
	for _, q := range r.Queue {
		errs = append(errs, validateRawJSON(q.Parts))
	}
	for _, turn := range r.Turns {
		errs = append(errs, turn.validateFields())
	}
	return cmp.Or(errs...)
}

func validateRawJSON(raw wire.Raw) error {
	if raw != "" && (!jsontext.Value(raw).IsValid() || strings.Contains(string(raw), "\n")) {
		return fmt.Errorf("expected single-line JSON, got %.40q", raw)
	}
	return nil
}

// validateFields rejects values that Codex's schema does not allow.
func (t *turnRecord) validateFields() error {
	if !slices.Contains([]wire.Status{wire.InProgress, wire.Completed, wire.Failed, wire.Interrupted}, t.Status) {
		return fmt.Errorf("invalid turn status %.40q", t.Status)
	}
	for _, item := range t.Items {
		if err := validateItem(item); err != nil {
			return err
		}
	}
	if t.Error != nil {
		return validateRawJSON(t.Error.Info)
	}
	return nil
}

func validateItem(item wire.Item) error {
	switch item.Type {
	case wire.UserMessage, wire.AgentMessage, wire.ContextCompaction:
	case wire.CommandExecution:
		if item.Run == nil || !slices.Contains([]wire.Status{wire.InProgress, wire.Completed, wire.Failed, wire.Declined}, item.Run.Status) {
			return fmt.Errorf("command item %.40q has a missing or invalid Run.Status", item.ID)
		}
	default:
		if !slices.Contains(itemTypes, item.Type) {
			return fmt.Errorf("invalid item type %.40q", item.Type)
		}
		if !strings.HasPrefix(string(item.Members), `{"`) || !strings.HasSuffix(string(item.Members), "}") {
			return fmt.Errorf("item %.40q: Members must be a non-empty JSON object", item.ID)
		}
	}
	return cmp.Or(validateRawJSON(item.Parts), validateRawJSON(item.Members))
}

// A turnRecord is the history entry of a turn, which may still be in progress.
type turnRecord struct {
	sim.Frozen     `json:"-"`
	ID             string
	Root           string `json:",omitzero"` // the turn that started this sub-agent or review
	Status         wire.Status
	Items          []wire.Item
	Error          *wire.TurnError
	Model, Effort  string
	Inherited      bool  // copied from the parent of a fork
	CallCount      int   `json:"Calls"`     // the thread's cumulative model call count, as last reported in this turn
	FullCallCount  int   `json:",omitzero"` // how many of those calls had a "full:" step
	IsLastCallFull bool  `json:",omitzero"`
	StartMs, EndMs int64 // EndMs is zero if the turn never ended
}

// findLastTurnIndex returns the index of the last turn with the given id, or -1 if it has been reverted.
func (r *record) findLastTurnIndex(id string) int {
	for i, turn := range slices.Backward(r.Turns) {
		if turn.ID == id {
			return i
		}
	}
	return -1
}

// modifyTurn replaces the last turn with the given id, if any, by a copy that modify has changed.
func (r *record) modifyTurn(id string, modify func(*turnRecord)) {
	if i := r.findLastTurnIndex(id); i >= 0 {
		r.Turns[i] = r.Turns[i].clone()
		modify(r.Turns[i])
	}
}

// clone returns a mutable copy of t.
func (t *turnRecord) clone() *turnRecord {
	return &turnRecord{
		ID: t.ID, Status: t.Status, Items: slices.Clip(t.Items), Error: t.Error, Model: t.Model, Effort: t.Effort,
		Inherited: t.Inherited, CallCount: t.CallCount, StartMs: t.StartMs, EndMs: t.EndMs,
		Root: t.Root, FullCallCount: t.FullCallCount, IsLastCallFull: t.IsLastCallFull,
	}
}

// revertTurns removes r.Turns[index:], and the commands of earlier turns that completed after
// r.Turns[index] started.
func (r *record) revertTurns(index int) {
	cutoffMs := r.Turns[index].StartMs
	isAfterCutoff := func(item wire.Item) bool { return item.Type == wire.CommandExecution && item.CompletedAtMs >= cutoffMs }
	r.Turns = r.Turns[:index]
	for _, earlier := range r.Turns {
		if slices.ContainsFunc(earlier.Items, isAfterCutoff) {
			r.modifyTurn(earlier.ID, func(t *turnRecord) { t.Items = slices.DeleteFunc(slices.Clone(t.Items), isAfterCutoff) })
		}
	}
}

func (r *record) getLastTurn() *turnRecord { return r.Turns[len(r.Turns)-1] }

// withoutRunningTurn returns r as another process reads it: a turn in progress is marked interrupted.
func (r record) withoutRunningTurn() record {
	if len(r.Turns) > 0 && r.getLastTurn().Status == wire.InProgress {
		r.Turns = slices.Clone(r.Turns)
		r.modifyTurn(r.getLastTurn().ID, func(t *turnRecord) { t.Status = wire.Interrupted })
	}
	return r
}

func (t *turnRecord) toWireTurn(view wire.View, items []wire.Item) wire.Turn {
	turn := wire.Turn{
		ID: t.ID, Status: t.Status, Items: items, View: view, Error: t.Error,
		StartedAt: t.StartMs / 1000, CompletedAt: wire.Unset, DurationMs: wire.Unset,
	}
	if t.Root != "" {
		turn.Root = wire.Raw(quoteString(t.Root))
	}
	if t.EndMs != 0 {
		turn.CompletedAt, turn.DurationMs = t.EndMs/1000, t.EndMs-t.StartMs
	}
	return turn
}

// findLastReply returns the last non-empty agent message as a one-element slice, or nil.
func findLastReply(items []wire.Item) []wire.Item {
	for _, item := range slices.Backward(items) {
		if item.Type == wire.AgentMessage && item.Text != "" {
			return []wire.Item{item}
		}
	}
	return nil
}

// findFirstUserMessage returns the first user message as a one-element slice, or nil.
func findFirstUserMessage(items []wire.Item) []wire.Item {
	for _, item := range items {
		if item.Type == wire.UserMessage {
			return []wire.Item{item}
		}
	}
	return nil
}

func (r *record) findTurnIndex(turnID string) int {
	return slices.IndexFunc(r.Turns, func(t *turnRecord) bool { return t.ID == turnID })
}

func (r *record) getUpdateTimeMs() int64 {
	if len(r.Turns) == 0 {
		return r.Details.CreatedMs
	}
	return max(r.Details.CreatedMs, r.getLastTurn().StartMs, r.getLastTurn().EndMs)
}

// isLastTurnStopped reports whether the last turn was interrupted by a request, not by a kill, and is not inherited.
func (r *record) isLastTurnStopped() bool {
	return len(r.Turns) > 0 && r.getLastTurn().Status == wire.Interrupted && r.getLastTurn().EndMs != 0 && !r.getLastTurn().Inherited
}
