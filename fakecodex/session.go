package fakecodex

import (
	"slices"

	"github.com/agentsim/agentsim/fakecodex/wire"
)

// newThread returns a loaded thread. The caller adds it to s.threads.
func (s *step) newThread(meta metadata) scope {
	t := s.newScope(&thread{ID: s.newThreadID(), status: wire.Idle})
	meta.Origin, meta.CreatedMs, meta.Home, meta.FirstCwd = s.client.Client, t.getTimeMs(), s.system.getHomeVariable(), meta.Settings.Cwd
	meta.Version = s.version
	t.commitChange(change{Details: &frozenMetadata{metadata: meta}})
	return t
}

func (s *step) startThread(req wire.Request, p wire.ThreadStart) *requestError {
	if !s.system.hasProvider(p.Provider) {
		return newInvalidRequestError("failed to load configuration: Model provider `" + p.Provider + "` not found")
	}
	t := s.newThread(metadata{Settings: s.getConfiguredSettings(p.Overrides).withOverrides(p.Overrides), Ephemeral: p.Ephemeral})
	t.isHidden = s.isHiddenThread(p.Ephemeral)
	s.threads = append(s.threads, t.thread)
	s.emitFrames(req.Answer(t.describeSession(false)), wire.ThreadStarted{Thread: t.describeThread(false)})
	t.warnIfUnsupportedTier()
	t.reportMCPStartup()
	return nil
}

// isHiddenThread reports whether a new thread is internal to the host: it is ephemeral, and a persistent thread is loaded.
func (n *codex) isHiddenThread(ephemeral bool) bool {
	return ephemeral && slices.ContainsFunc(n.threads, (*thread).isLoadedAndPersistent)
}

func (t scope) describeSession(withTurns bool) wire.Session {
	s := t.Details.Settings
	return wire.Session{
		Thread: t.describeThread(withTurns), ApprovalPolicy: s.ApprovalPolicy, Reviewer: s.Reviewer,
		Sandbox: s.Sandbox, Permissions: s.Permissions, Effort: s.Effort, Tier: string(t.getSupportedTier()),
	}
}

// emitDeprecationNotice precedes a response with the full history. alternative depends on the request.
func (t scope) emitDeprecationNotice(alternative string) {
	if !t.isLegacy() {
		t.step.emitFrames(wire.Notice{Name: "deprecationNotice", Params: t.formatJSON(`{"summary":%,"details":null}`,
			"Full-history hydration is deprecated for paginated threads; "+alternative+", then page with `thread/turns/list` and `thread/items/list`.")})
	}
}

const excludeTurnsHint = "use `excludeTurns: true`"

func (s *step) resumeThread(req wire.Request, p wire.ThreadResume) *requestError {
	if _, errorMessage := s.system.parseThreadID(p.Thread); errorMessage != "" {
		return newInvalidRequestError("invalid session id: " + errorMessage)
	}
	return s.withThread(p.Thread, newNoRolloutError, func(t scope) *requestError { return t.serveResume(req, p) })
}

func (t scope) serveResume(req wire.Request, p wire.ThreadResume) *requestError {
	switch {
	case !t.Saved && !t.wasReadBeforeSave, t.c.Fault(resumeNoRollout):
		return newNoRolloutError(t.ID)
	case t.Details.Archived:
		return newArchivedError(t.ID)
	case t.needsReload(p):
		_ = t.acquireExclusiveAccess() // Fails only for a thread that is not loaded.
	}
	if !p.ExcludeTurns {
		t.emitDeprecationNotice(excludeTurnsHint)
	}
	if !t.Saved && !t.readsEmptyHistory {
		return newUnsupportedError("list_turns is not supported yet")
	}
	isColdResume := !t.isLoaded()
	if isColdResume {
		if err := t.loadThread(p.Overrides); err != nil {
			return err
		}
	}
	t.isUnsubscribed = false
	session := t.describeSession(!p.ExcludeTurns)
	if turns := session.Thread.Turns; t.listsUnexecutedCalls && t.isRunning() && len(turns) > 0 {
		last := &turns[len(turns)-1]
		for _, call := range t.turn.calls {
			if call.prompt != nil && call.item.Type != "" {
				last.Items = append(slices.Clip(last.Items), call.item)
			}
		}
	}
	session.Mode, session.Cursors = t.formatCollaborationMode(), t.buildCursors()
	session.ItemsRevision = t.getItemsRevision()
	if p.FirstPage != "" {
		var pageParams untypedRequest
		_ = p.FirstPage.Unmarshal(&pageParams) // A field of the wrong type keeps its default.
		session.FirstPage, _ = t.formatTurnsPage(pageParams)
	}
	t.emitFrames(req.Answer(session))
	switch {
	case p.ExcludeTurns && (!isColdResume || t.isLegacy()):
	case isColdResume && t.Details.ForkOf != "" && !t.isLegacy(): // Codex does not report stored usage for a fork.
	case isColdResume || t.isLegacy():
		t.reportSavedUsage()
	default:
		t.reportLiveUsage()
	}
	t.reportGoal()
	for _, prompt := range t.turn.listPendingPrompts() {
		t.flushBurst()
		t.emitFrames(prompt)
	}
	t.advanceQueue()
	return nil
}

// needsReload reports whether thread/resume reloads a loaded thread to apply the overrides in p.
// Overrides are ignored while the thread has a turn or a subscriber.
func (t scope) needsReload(p wire.ThreadResume) bool {
	s := t.Details.Settings
	isUnused := t.Saved && t.isLoaded() && t.isUnsubscribed && t.turn == nil
	hasOverrides := s.withOverrides(p.Overrides) != s || p.Config != "" || p.BaseInstructions+p.DeveloperInstructions != ""
	return isUnused && hasOverrides
}

// loadThread acquires the writer lock and marks the thread loaded.
func (t scope) loadThread(o wire.Overrides) *requestError {
	if t.c.Fault(writerLockHeld) || !t.isLegacy() && !t.system.lockThread(t.ID) {
		return newActiveWriterError(t.ID)
	}
	// The previous writer may have modified the file since withThread read it.
	latest, _ := t.system.loadRecord(t.ID)
	if latest != nil {
		t.record = *latest
	}
	t.setSettings(t.getResumeSettings(o))
	t.status, t.isUnsubscribed = wire.Idle, false
	t.warnIfUnsupportedTier()
	t.warnIfModelChanged()
	t.reportMCPStartup()
	t.setStatus(wire.Idle)
	return nil
}

// unloadThread aborts the current turn, kills the terminals and marks the thread not loaded.
func (t scope) unloadThread() {
	t.abortTurn()
	t.isUnsubscribed = t.isUnsubscribed || t.isLegacy() // The legacy profile does not report the killed commands.
	t.killAllTerminals()
	t.setStatus(wire.NotLoaded)
	t.status = ""
}

func (s *step) unsubscribeThread(c untypedRequest) *requestError {
	id, errorMessage := s.system.parseThreadID(c.ThreadID)
	if errorMessage != "" {
		return newInvalidRequestError("invalid thread id: " + errorMessage)
	}
	status := "notLoaded"
	t := s.findThread(id)
	switch {
	case t == nil || !t.isLoaded():
	case t.isUnsubscribed:
		status = "notSubscribed"
	default:
		status, t.isUnsubscribed = "unsubscribed", true
	}
	return s.respondWithJSON(c, `{"status":%}`, status)
}
