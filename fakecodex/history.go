package fakecodex

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"strconv"

	"github.com/agentsim/agentsim/fakecodex/wire"
)

func (t scope) describeThread(withTurns bool) wire.Thread {
	meta, s := t.Details, t.Details.Settings
	view := wire.Thread{
		ID: t.ID, Status: cmp.Or(t.status, wire.NotLoaded), Preview: meta.Preview, Name: meta.Name, Ephemeral: meta.Ephemeral,
		Origin: meta.Origin, ForkOf: meta.ForkOf, Parent: meta.Parent, Cwd: s.Cwd, Model: s.Model, Provider: s.Provider, Effort: s.Effort,
		AcceptsInput: t.isLoaded(), Version: cmp.Or(meta.Version, min(t.version, Baseline)), CreatedAt: meta.CreatedMs / 1000, UpdatedAt: t.getUpdateTimeMs() / 1000,
	}
	if !meta.Ephemeral {
		view.Path = t.system.buildRolloutPath(t.ID, meta.CreatedMs)
	}
	if withTurns {
		view.Turns = t.buildHistory()
	}
	return view
}

// buildHistory returns the turns as Codex reports them. A turn with no end time is reported as
// interrupted only while no turn is running.
func (t scope) buildHistory() []wire.Turn {
	var turns []wire.Turn
	for _, stored := range t.Turns {
		turn := stored.toWireTurn(wire.Full, stored.Items)
		switch {
		case stored.EndMs != 0 || stored.Inherited:
		case t.status == wire.SystemError:
			turn.Status = wire.Interrupted
		case t.isRunning() && !t.isLegacy():
			turn.Status = wire.InProgress
		}
		turns = append(turns, turn)
	}
	if t.isLegacy() {
		convertToLegacyHistory(turns)
	}
	return turns
}

// convertToLegacyHistory removes what the legacy profile does not persist: item IDs, commands and failures.
func convertToLegacyHistory(turns []wire.Turn) {
	itemCount := 0
	for i, turn := range turns {
		turns[i].Items, turns[i].Error = nil, nil
		if turn.Status == wire.Failed {
			turns[i].Status = wire.Completed
		}
		for _, item := range turn.Items {
			if item.Type != wire.CommandExecution {
				itemCount++
				item.ID = "item-" + strconv.Itoa(itemCount)
				turns[i].Items = append(turns[i].Items, item)
			}
		}
	}
}

func (s *step) readThread(req wire.Request, p wire.ThreadRead) *requestError {
	return s.withThread(p.Thread, newNotLoadedError, func(t scope) *requestError {
		switch {
		case !p.IncludeTurns:
		case t.Details.Ephemeral:
			return newEphemeralError("includeTurns")
		case t.Saved || t.readsEmptyHistory:
			t.wasReadBeforeSave = !t.Saved
			t.emitDeprecationNotice("omit `includeTurns` or set it to `false`")
		case t.isLegacy():
			return newNotMaterializedError(t.ID, "includeTurns")
		default:
			t.wasReadBeforeSave = true
			return newUnsupportedError("list_turns is not supported yet")
		}
		result := wire.ThreadResult{Thread: t.describeThread(p.IncludeTurns)}
		if t.Saved && !t.isLegacy() && !t.isSubagent() {
			result.ReadState = t.formatReadState()
		}
		t.emitFrames(req.Answer(result))
		return nil
	})
}

// getItemsRevision returns a token that differs after an item is added or a turn is removed.
func (t scope) getItemsRevision() string {
	if t.system == nil {
		return ""
	}
	hash := fnv.New128a()
	for _, turn := range t.Turns {
		fmt.Fprint(hash, turn.ID, len(turn.Items))
	}
	return fmt.Sprintf("%X", hash.Sum(nil))
}
