package host

import (
	"slices"

	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
)

// stopTasks stops the background task c.Target, or all tasks if c.Target is empty (TASK-1).
func (h *Host) stopTasks(c call) step {
	// This runtime cannot list the tasks of an orphaned child.
	if h.ctx.Fault(UnreadableTasks) || h.child != nil && h.child.phase == phaseOrphaned {
		if h.config.Bug == bug.UnreadableTasksOK {
			return h.sendResponse(c, protocol.Response{})
		}
		return h.refuseCall(c, protocol.OutcomeUnknown) // TASK-2
	}
	h.commitCall(c, FailReceipt)
	if h.child == nil {
		return h.sendResponse(c, protocol.Response{})
	}
	h.child.stoppingTaskIDs = nil
	for _, task := range h.child.tasks {
		if c.Target == "" || c.Target == task.ID {
			h.child.stoppingTaskIDs = append(h.child.stoppingTaskIDs, task.ID)
			h.child.adapter.stopTask(h, task.ID)
		}
	}
	if h.child.stoppingTaskIDs == nil {
		return h.sendResponse(c, protocol.Response{})
	}
	h.setDeadline("the task stop", h.config.Timeouts.Request)
	return awaitTasks{call: c}
}

type awaitTasks struct{ call call }

func (s awaitTasks) advance(h *Host) step {
	switch {
	case h.child == nil || len(h.child.stoppingTaskIDs) == 0:
		return h.sendResponse(s.call, protocol.Response{Cancelled: true})
	case !h.hasPendingDeadline():
		return h.refuseCall(s.call, protocol.OutcomeUnknown)
	}
	return s
}

func (h *Host) addTask(id, text string) {
	if !slices.ContainsFunc(h.child.tasks, func(t protocol.Task) bool { return t.ID == id }) {
		h.child.tasks = append(h.child.tasks, protocol.Task{ID: id, Turn: h.runningTurnID(), Text: text})
	}
}

func (h *Host) removeTask(id string) {
	h.child.tasks = slices.DeleteFunc(h.child.tasks, func(t protocol.Task) bool { return t.ID == id })
	h.child.stoppingTaskIDs = slices.DeleteFunc(h.child.stoppingTaskIDs, func(task string) bool { return task == id })
}
