package fakecodex

import (
	"cmp"
	"strings"

	"github.com/agentsim/agentsim/fakecodex/wire"
)

// revertThread serves thread/revert. It reloads the thread even if p.BeforeTurn is not found.
func (t scope) revertThread(req wire.Request, p wire.ThreadRevert) *requestError {
	if t.Details.Ephemeral {
		return newEphemeralError(req.Method())
	}
	reloadedStatus := wire.Idle
	if t.status == wire.SystemError {
		reloadedStatus = t.status
	}
	t.isUnsubscribed = false
	t.unloadThread()
	t.status = reloadedStatus
	i, firstUnreadIndex := t.findTurnIndex(p.BeforeTurn), t.findFirstUnreadIndex()
	if i >= 0 {
		t.commitChange(change{RevertIndex: &i})
	}
	t.setSettings(t.Details.Settings.withOverrides(wire.Overrides{Tier: cmp.Or(t.Details.Settings.Tier, "default")}))
	t.warnIfUnsupportedTier()
	t.warnIfModelChanged()
	if t.findFirstUnreadIndex() != firstUnreadIndex {
		t.reportReadState()
	}
	if t.reportsSettingsOnRevert {
		t.reportSettings()
	}
	t.setStatus(reloadedStatus)
	if i < 0 {
		return newInvalidRequestError("turn not found: " + p.BeforeTurn)
	}
	t.emitFrames(req.Answer(wire.ThreadResult{Thread: t.describeThread(false), Cursors: t.buildCursors()}))
	t.emitNotice("thread/reverted", "")
	return nil
}

// rollBackThread serves thread/rollback, the legacy profile's equivalent of thread/revert.
func (t scope) rollBackThread(c untypedRequest) *requestError {
	switch {
	case c.NumTurns < 1:
		return newInvalidRequestError("numTurns must be >= 1")
	case t.turn != nil:
		t.setStatus(wire.SystemError)
		return newInvalidRequestError("Cannot rollback while a turn is in progress.")
	}
	t.emitTokenUsage(t.newTurnID(), t.countReportedCalls())
	if t.countReportedCalls() > 0 {
		t.reportRateLimits()
	}
	t.commitChange(change{RollbackCount: c.NumTurns})
	return t.respondWithJSON(c, `{"thread":%}`, t.describeThread(true))
}

func (t scope) forkThread(c untypedRequest) *requestError {
	switch {
	case !t.Saved:
		return newNoRolloutError(t.ID)
	case t.Details.Archived:
		return newArchivedError(t.ID)
	case c.Ephemeral && !c.ExcludeTurns && !t.isLegacy():
		return newInvalidRequestError("ephemeral paginated thread/fork requires `excludeTurns: true`")
	case !c.ExcludeTurns:
		t.emitDeprecationNotice(excludeTurnsHint)
	}
	turns, preview := t.withoutRunningTurn().Turns, t.Details.Preview
	if turnID := c.LastTurnID + c.BeforeTurnID; turnID != "" {
		i := t.findTurnIndex(turnID)
		if i < 0 {
			return newInvalidRequestError("turn not found: " + turnID)
		}
		if c.LastTurnID != "" && turns[i].EndMs == 0 && !turns[i].Inherited {
			return newInvalidRequestError("lastTurnId '" + turnID + "' identifies an in-progress turn")
		}
		if c.LastTurnID != "" {
			i++
		}
		turns, preview = turns[:i], buildPreview(turns[:i])
	}
	f := t.newThread(metadata{
		Settings: t.getInheritedSettings(c.Overrides).withOverrides(c.Overrides),
		ForkOf:   t.ID, Name: t.Details.Name, Preview: preview, Ephemeral: c.Ephemeral,
	})
	for _, turn := range turns {
		f.Turns = append(f.Turns, turn.clone())
		f.getLastTurn().Inherited = true
	}
	f.Saved = !c.Ephemeral
	f.isHidden = t.isHiddenThread(c.Ephemeral)
	t.threads = append(t.threads, f.thread)
	f.warnIfUnsupportedTier()
	f.emitFrames(c.Answer(f.describeSession(!c.ExcludeTurns)))
	if !c.ExcludeTurns {
		f.reportSavedUsage()
	}
	f.emitFrames(wire.ThreadStarted{Thread: f.describeThread(false)})
	if c.Ephemeral { // Codex omits these fields from later reads of an ephemeral fork.
		f.updateMetadata(func(f *metadata) { f.ForkOf, f.Preview, f.Name = "", "", "" })
	}
	return nil
}

func buildPreview(turns []*turnRecord) string {
	for _, turn := range turns {
		if first := findFirstUserMessage(turn.Items); first != nil {
			return strings.TrimSpace(first[0].Text)
		}
	}
	return ""
}
