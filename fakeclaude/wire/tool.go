package wire

import "github.com/agentsim/agentsim/fakeclaude/internal/facts"

// The tools that the model calls.
const (
	Bash       = "Bash"
	AskUser    = "AskUserQuestion"
	Read       = "Read"
	Write      = "Write"
	TaskCreate = "TaskCreate"
	Agent      = "Agent" // starts a sub-agent
	MCPEcho    = "mcp__" + MCPServer + "__echo"
)

// MCPServer is the name of the host's MCP server that provides [MCPEcho].
const MCPServer = "demo"

// A ToolUse is a call of a tool.
type ToolUse struct {
	ID, Name   string
	Text       string // the main argument: a command, question, path, subject, prompt or text
	Background bool
}

// Input returns the call's arguments.
func (t ToolUse) Input() JSON { return Marshal(t.buildArguments()) }

// BuildAnswerInput returns the [Answer.Input] that answers the question with label.
func (t ToolUse) BuildAnswerInput(label string) JSON {
	return Marshal(t.buildArguments().mergeMembers(object{"answers": object{t.Text: label}}))
}

func (t ToolUse) buildArguments() object {
	switch t.Name {
	case Bash:
		return object{"command": t.Text}.withMember("run_in_background", t.Background)
	case AskUser:
		options := []object{{"label": "Red", "description": "Red"}, {"label": "Blue", "description": "Blue"}}
		return object{"questions": []object{{"question": t.Text, "header": "Choice", "multiSelect": false, "options": options}}}
	case Read:
		return object{"file_path": t.Text}
	case Write:
		return object{"file_path": t.Text, "content": facts.FileContent}
	case TaskCreate:
		return object{"subject": t.Text, "description": t.Text}
	case Agent:
		return object{"description": facts.AgentDescription, "prompt": t.Text, "subagent_type": facts.AgentType, "run_in_background": t.Background}
	}
	return object{"text": t.Text}
}

// A ToolResult is the outcome of a [ToolUse].
type ToolResult struct {
	UUID, ToolUseID string
	Text            string
	IsError         bool
	IsBlockList     bool // the content is a list with one text block, not a string
	Detail          JSON // tool_use_result
	Meta            ToolMeta
}

// ToolMeta holds the permission decision for a tool call, and the reason if the call did not run.
type ToolMeta struct {
	NotRun string // non_execution_kind
	// The members of permission_decision.
	Decision, Source, Reason string
	Rest                     JSON // an object of any other members
}

// A Task is a background command, a long-running foreground command, or a sub-agent.
type Task struct {
	ID          string `json:"task_id"`
	Description string `json:"description"`
	IsAgent     bool   `json:"is_agent,omitzero"`
	ParentID    string `json:"parent_task_id,omitzero"` // the sub-agent that started this sub-agent, if any
}

// The task frames.
type (
	// Tasks is background_tasks_changed, which lists all running tasks.
	Tasks struct{ Running []Task }
	// TaskStarted is task_started.
	TaskStarted struct {
		Task
		ToolUseID  string
		Background bool
		Rest       JSON // for a sub-agent, an object with prompt and spawn_depth
	}
	// TaskUpdated precedes the [TaskEnded] of a background task. Status is "completed", "killed" or "failed".
	TaskUpdated struct{ ID, Status, Error string }
	// TaskEnded is task_notification. Status is "completed", "stopped" or "failed".
	TaskEnded struct {
		ID, ToolUseID, Status, Summary, OutputFile string
		Rest                                       JSON // an object of any other members
	}
)

func (f ToolResult) encode(e *Encoder) any {
	block := object{"type": "tool_result", "tool_use_id": f.ToolUseID, "content": f.Text, "is_error": f.IsError}
	if f.IsBlockList {
		block["content"] = buildContent(f.Text, "")
	}
	o := e.addRowMembers(f.UUID, newUserFrame([]object{block})).withMember("tool_use_result", f.Detail)
	if f.Meta != (ToolMeta{}) {
		meta := parseMembers(f.Meta.Rest).withMember("id", f.ToolUseID).withMember("non_execution_kind", f.Meta.NotRun)
		if f.Meta.Decision != "" {
			meta["permission_decision"] = object{"decision": f.Meta.Decision, "source": f.Meta.Source}.withMember("reason_type", f.Meta.Reason)
		}
		o["tool_result_meta"] = []object{meta}
	}
	return o
}

const agentTaskType = "local_agent"

func (t Task) buildMembers() object {
	o := object{"task_id": t.ID, "run_id": facts.FormatRunID(t.ID), "task_type": "local_bash", "description": t.Description}
	if t.IsAgent {
		o["task_type"], o["subagent_type"] = agentTaskType, facts.AgentType
	}
	return o.withMember("parent_task_id", t.ParentID)
}

func (f Tasks) encode(e *Encoder) any {
	tasks := make([]object, len(f.Running))
	for i, task := range f.Running {
		tasks[i] = task.buildMembers()
	}
	return e.buildSystemFrame("background_tasks_changed", object{"tasks": tasks})
}

func (f TaskStarted) encode(e *Encoder) any {
	return e.buildSystemFrame("task_started", f.buildMembers().mergeMembers(parseMembers(f.Rest)).
		mergeMembers(object{"tool_use_id": f.ToolUseID, "is_backgrounded": f.Background}))
}

func (f TaskUpdated) encode(e *Encoder) any {
	return e.buildSystemFrame("task_updated", object{
		"task_id": f.ID, "run_id": facts.FormatRunID(f.ID), "patch": object{"status": f.Status, "end_time": now().UnixMilli()}.withMember("error", f.Error),
	})
}

func (f TaskEnded) encode(e *Encoder) any {
	return e.buildSystemFrame("task_notification", object{
		"task_id": f.ID, "run_id": facts.FormatRunID(f.ID), "tool_use_id": f.ToolUseID,
		"status": f.Status, "summary": f.Summary, "output_file": f.OutputFile,
	}.mergeMembers(parseMembers(f.Rest)))
}
