package fakecodex

import (
	"slices"
	"strings"

	"github.com/agentsim/agentsim/fakecodex/wire"
)

func (t scope) requirePersistent(feature string) *requestError {
	if t.Details.Ephemeral {
		return newInvalidRequestError("ephemeral thread does not support " + feature + ": " + t.ID)
	}
	return nil
}

func (t scope) renameThread(c untypedRequest) *requestError {
	name := strings.TrimSpace(c.Name)
	if name == "" {
		return newInvalidRequestError("thread name must not be empty")
	}
	if err := t.requirePersistent("metadata updates"); err != nil {
		return err
	}
	if t.Details.Archived {
		return newNoRolloutError(t.ID)
	}
	t.Saved = true
	t.updateMetadata(func(meta *metadata) { meta.Name = name })
	t.emitFrames(c.Answer(wire.Empty{}))
	t.broadcastNotice("thread/name/updated", `,"threadName":%`, name)
	return nil
}

func (t scope) updateSettings(c untypedRequest) *requestError {
	t.emitFrames(c.Answer(wire.Empty{}))
	t.applyOverrides(c.Overrides)
	return nil
}

// acquireExclusiveAccess unloads a loaded thread, or locks an unloaded thread. It fails if another process holds the lock.
func (t scope) acquireExclusiveAccess() *requestError {
	if t.isLoaded() {
		t.unloadThread()
		// Codex sends the status either once or twice for the same request sequence.
		if t.c.Choose("reports notLoaded once", "reports notLoaded twice") == 1 {
			t.emitFrames(wire.StatusChanged{Thread: t.ID, Status: wire.NotLoaded})
		}
	} else if !t.isLegacy() && !t.system.lockThread(t.ID) {
		return newActiveWriterError(t.ID)
	}
	return nil
}

func (t scope) archiveThread(c untypedRequest) *requestError {
	if t.Details.Archived || t.Details.Ephemeral {
		return newNoRolloutError(t.ID)
	}
	if err := t.acquireExclusiveAccess(); err != nil {
		return err
	}
	t.Saved = true
	t.updateMetadata(func(meta *metadata) { meta.Archived = true })
	t.emitFrames(c.Answer(wire.Empty{}))
	t.broadcastNotice("thread/archived", "")
	return nil
}

func (t scope) unarchiveThread(c untypedRequest) *requestError {
	switch {
	case !t.isLegacy() && (t.isLoaded() && !t.Details.Ephemeral || !t.system.lockThread(t.ID)):
		return newActiveWriterError(t.ID)
	case !t.Details.Archived:
		return newNotArchivedError(t.ID)
	}
	t.updateMetadata(func(meta *metadata) { meta.Archived = false })
	t.emitFrames(c.Answer(wire.ThreadResult{Thread: t.describeThread(false)}))
	t.broadcastNotice("thread/unarchived", "")
	return nil
}

func (t scope) deleteThread(c untypedRequest) *requestError {
	if t.Details.Ephemeral {
		return newInvalidRequestError("thread is not persisted and cannot be deleted: " + t.ID)
	}
	if err := t.acquireExclusiveAccess(); err != nil {
		return err
	}
	threads, err := t.listAllThreads()
	if err != nil {
		return err
	}
	if !t.isLegacy() && slices.ContainsFunc(threads, func(fork *thread) bool { return fork.Saved && fork.Details.ForkOf == t.ID }) {
		return newInvalidRequestError("cannot delete thread " + t.ID + ": forked history still references it")
	}
	if err := t.system.deleteThread(t.ID); err != nil {
		return newInternalError("failed to delete thread: " + err.Error())
	}
	t.threads = slices.DeleteFunc(t.threads, func(other *thread) bool { return other == t.thread })
	t.emitFrames(c.Answer(wire.Empty{}))
	t.broadcastNotice("thread/deleted", "")
	return nil
}
