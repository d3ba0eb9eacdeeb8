package fakeclaude

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsim/agentsim/fakeclaude/internal/facts"
	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/sim"
)

// longToolThreshold is how long a foreground command runs before it is reported as a task.
const longToolThreshold = 3 * time.Second

// A task is a command or a sub-agent that runs in the background.
type task struct {
	wire.Task
	ToolUseID string `json:"tool_use_id"`
	Status    string `json:"status,omitzero"` // set when a sub-agent ends
}

// buildOutputPath returns the output path reported for t. The file is never written, since no command runs.
func (s *step) buildOutputPath(t task) string {
	return "/tmp/claude/" + s.sessionID + "/tasks/" + t.ID + ".output"
}

// registerTask logs and saves t, which c has started, and emits the task list.
func (s *step) registerTask(c *toolCall, t task) {
	event := agent.Event{Kind: agent.TaskStarted, Turn: s.turn.id, ID: t.ID, Text: c.Text}
	if t.IsAgent {
		event.Detail = agent.Subagent
	}
	s.logEvent(event)
	s.updateSession(func(saved *session) { saved.Tasks = append(slices.Clip(saved.Tasks), t) })
	s.emitTaskList()
}

func (s *step) startTask(c *toolCall) {
	t := task{ID: s.generateID("task"), Description: c.Text, ToolUseID: c.ID}
	s.tasks = append(s.tasks, t)
	s.registerTask(c, t)
	s.emitFrames(wire.TaskStarted{Task: t.Task, ToolUseID: c.ID, Background: true})
	if s.adapter != nil {
		s.ctx.After(sim.Timer(t.ID), agent.SumSleepDurations(c.Text))
	}
	detail := buildCommandDetail("", false)
	detail["backgroundTaskId"] = t.ID
	if s.policy.profile.HasTurnMetadata {
		detail["backgroundOutputPath"] = s.buildOutputPath(t)
	}
	s.completeTool(c, wire.ToolResult{
		Text: fmt.Sprintf("Command running in background with ID: %s. Output is being written to: %s. You will be "+
			"notified when it completes. To check interim output, use Read on that file path.", t.ID, s.buildOutputPath(t)),
		Detail: wire.Marshal(detail),
	})
}

// removeStoredTask removes task id from the session once its notification is in the conversation.
// Until then, a resumed process treats the task as unfinished.
func (s *step) removeStoredTask(id string) {
	if id != "" {
		s.updateSession(func(saved *session) {
			saved.Tasks = slices.DeleteFunc(slices.Clone(saved.Tasks), func(t task) bool { return t.ID == id })
		})
	}
}

// listBackgroundTasks returns the running background commands and sub-agents.
func (p *processState) listBackgroundTasks() (tasks []wire.Task) {
	for _, t := range p.tasks {
		tasks = append(tasks, t.Task)
	}
	for _, a := range p.subagents {
		if a.isRunningInBackground() {
			tasks = append(tasks, a.Task)
		}
	}
	return tasks
}

func (s *step) emitTaskList() { s.emitFrames(wire.Tasks{Running: s.listBackgroundTasks()}) }

// endTask ends task id with outcome, and reports whether the task was running.
func (s *step) endTask(id, outcome string) bool {
	i := slices.IndexFunc(s.tasks, func(t task) bool { return t.ID == id })
	if i < 0 {
		return false
	}
	s.logEvent(agent.Event{Kind: agent.TaskEnded, ID: id, Detail: outcome})
	if t := s.tasks[i]; outcome == agent.Completed {
		summary := `Background command "` + t.Description + `" completed (exit code 0)`
		s.emitTaskEnded(t, "completed", "completed", summary)
		s.isPollPending = s.Fine && (s.isPollPending || !s.isBusy())
		s.enqueueEntry(newTaskNotice(t, "completed", summary, false))
	} else {
		s.emitTaskStopped(t)
	}
	s.tasks = slices.Delete(s.tasks, i, i+1)
	s.emitTaskList()
	if s.adapter != nil {
		s.ctx.Cancel(sim.Timer(id))
	}
	return true
}

func (s *step) completeTask(id string) { s.endTask(id, agent.Completed) }

func (s *step) emitTaskEnded(t task, update, status, summary string) {
	s.emitFrames(wire.TaskUpdated{ID: t.ID, Status: update},
		wire.TaskEnded{ID: t.ID, ToolUseID: t.ToolUseID, Status: status, Summary: summary, OutputFile: s.buildOutputPath(t)})
}

func (s *step) emitTaskStopped(t task) {
	s.emitTaskEnded(t, "killed", "stopped", t.Description)
	s.notices = append(s.notices, newStoppedTaskNotice(t))
}

func newStoppedTaskNotice(t task) queueEntry {
	return newTaskNotice(t, "killed", `Task "`+t.Description+`" was stopped by the user or by the app connected to this session`, false)
}

// newTaskNotice returns the queue entry that notifies the model of the end of t.
func newTaskNotice(t task, status, summary string, noQuery bool) queueEntry {
	text := fmt.Sprintf("<task-notification>\n<task-id>%s</task-id>\n<tool-use-id>%s</tool-use-id>\n<status>%s</status>\n"+
		"<summary>%s</summary>\n</task-notification>", t.ID, t.ToolUseID, status, xmlEscaper.Replace(summary))
	origin := wire.Marshal(object{"kind": facts.TaskOrigin, "producer": "session-task", "runId": facts.FormatRunID(t.ID)})
	message := wire.Message{Text: text, Content: wire.Marshal(text), NoQuery: noQuery, Origin: origin}
	return queueEntry{Message: message, origin: fromTask, taskID: t.ID, isAgentNotice: t.IsAgent}
}

// newUnsolicitedEntry returns a notification for a task unknown to the host. An empty script means no reply.
func newUnsolicitedEntry(script agent.Script) queueEntry {
	message := wire.Message{NoQuery: script == agent.Script{}, Origin: `{"kind":"` + facts.TaskOrigin + `"}`}
	return queueEntry{Message: message, origin: fromTask, script: script}
}

var xmlEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func (s *step) stopTask(request wire.StopTask) {
	if s.ctx.Fault(ignoreTaskStop) {
		return
	}
	if a := s.findSubagent(request.TaskID); a != nil && !a.isEndReported {
		s.stopSubagent(a)
		s.reportSubagentStop(a)
		s.restoreRunningState()
	}
	if c := s.findCall(func(c *toolCall) bool { return c.taskID != "" && c.taskID == request.TaskID }); c != nil {
		s.emitTaskStopped(task{ID: c.taskID, Description: c.Text, ToolUseID: c.ID})
		c.taskID, c.refusal = "", newKilledError("Exit code 137\n\n[killed]")
		s.endLongTool(c, "")
		c.state = callDecided
	}
	stopped := s.endTask(request.TaskID, agent.Interrupted)
	s.emitFrames(wire.Success{ID: request.ID, Body: "{}"})
	if stopped && len(s.tasks) == 0 {
		s.stopAwaitingTasks()
	}
}

func (s *step) stopAwaitingTasks() {
	if s.awaitsTasks {
		s.reemitIdleState()
	}
	s.awaitsTasks = false
}
