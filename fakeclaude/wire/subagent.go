package wire

import (
	"github.com/agentsim/agentsim/fakeclaude/internal/facts"
)

// The frames of a sub-agent.
type (
	// A Subagent wraps a frame that has a parent_tool_use_id. Frame is a row of the sub-agent's
	// conversation, not of the session's.
	Subagent struct {
		ParentToolUseID string // the [Agent] call that started the sub-agent
		AgentID         string // the id of the sub-agent's task
		Frame           Frame
	}
	// A SubagentPrompt is the first row of a foreground sub-agent. It occurs only inside a [Subagent].
	SubagentPrompt struct{ UUID, Text string }
	// ToolProgress is tool_progress. It occurs inside a [Subagent] when a model call is retried.
	ToolProgress struct{ Members JSON }
)

func (f Subagent) encode(e *Encoder) any {
	o := parseMembers(JSON(e.Encode(f.Frame))).withMember("parent_tool_use_id", f.ParentToolUseID).withMember("agent_id", f.AgentID)
	return o.mergeMembers(object{"subagent_type": facts.AgentType, "task_description": facts.AgentDescription})
}

func (f SubagentPrompt) encode(e *Encoder) any {
	return e.addRowMembers(f.UUID, newUserFrame(buildContent(f.Text, "")))
}

func (f ToolProgress) encode(e *Encoder) any {
	return e.addFrameIDs(parseMembers(f.Members).withMember("type", "tool_progress"))
}

func decodeSubagent(f fields, frame Frame) Subagent {
	if _, isUnknown := frame.(Unknown); isUnknown && f.getString("type") == "user" {
		text, _ := f.getObject("message").decodeContent()
		frame = SubagentPrompt{UUID: f.getString("uuid"), Text: text}
	} else if f.getString("type") == "tool_progress" {
		frame = ToolProgress{f.marshalWithout("type", "uuid", "session_id", "parent_tool_use_id", "agent_id", "subagent_type", "task_description")}
	}
	return Subagent{ParentToolUseID: f.getString("parent_tool_use_id"), AgentID: f.getString("agent_id"), Frame: frame}
}
