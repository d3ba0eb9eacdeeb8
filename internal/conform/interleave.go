package conform

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentsim/agentsim/internal/recording"
)

// A source is the part of Claude Code that writes a frame. The model stream, the tool calls and each
// sub-agent run concurrently, so their frames interleave differently from run to run.
type source uint8

const (
	sourceOther source = iota // including every frame of a Codex thread that the host started
	sourceModel
	sourceTool
	sourceTask // the status of a background task or sub-agent
	sourceSubagent
)

func (f outputFrame) getSource() source {
	isNamed := func(pattern string) bool { return recording.Matches(pattern, f.name) }
	switch {
	case f.subagentNumber > 0, gjson.GetBytes(f.line, "parent_tool_use_id").Str != "", gjson.GetBytes(f.line, "request.agent_id").Exists(), isNamed("system:task_progress"):
		return sourceSubagent
	case isNamed("stream_event|assistant|system:thinking_tokens"):
		return sourceModel
	case isNamed("system:task_started|system:task_updated|system:task_notification|system:background_tasks_changed"):
		return sourceTask
	case isNamed("control_request|system:permission_denied|system:session_state_changed:requires_action|system:session_state_changed:running"),
		isNamed("user") && gjson.GetBytes(f.line, "message.content.0.type").Str == "tool_result":
		return sourceTool
	}
	return sourceOther
}

// isFromOtherSubagent reports whether f and other name different sub-agents.
func (f outputFrame) isFromOtherSubagent(other outputFrame) bool {
	getAgentID := func(f outputFrame) string {
		return gjson.GetBytes(f.line, "[agent_id,request.agent_id,task_id].0").Str
	}
	return f.getSource() == sourceSubagent && other.getSource() == sourceSubagent && getAgentID(other) != "" && getAgentID(f) != getAgentID(other)
}

func (f outputFrame) isSameKind(other outputFrame) bool {
	return f.name == other.name && f.subagentNumber == other.subagentNumber && f.getSource() == other.getSource() && !f.isFromOtherSubagent(other)
}

// isConcurrentWith reports whether the sources of f and other may write in either order.
func (f outputFrame) isConcurrentWith(other outputFrame) bool {
	first, second := min(f.getSource(), other.getSource()), max(f.getSource(), other.getSource())
	return f.subagentNumber != other.subagentNumber || first != second && (first != sourceOther || second == sourceSubagent) || f.isFromOtherSubagent(other)
}

var toolUseIDPattern = regexp.MustCompile(`toolu_\w+`)

// sharesToolCall reports whether f and other, two frames of the fake, refer to the same tool call. The
// frames of one call have a fixed order.
func (f outputFrame) sharesToolCall(other outputFrame) bool {
	return slices.ContainsFunc(toolUseIDPattern.FindAll(f.line, -1), func(id []byte) bool { return bytes.Contains(other.line, id) })
}

// findMatchIndex returns the index of the unmatched frame that corresponds to realFrame, or -1. isBlocked
// is true if an unmatched frame must precede realFrame, so that no further frame of the fake can match.
func (r *replay) findMatchIndex(realFrame outputFrame) (index int, isBlocked bool) {
	for i, f := range r.unmatchedFrames {
		if f.isSameKind(realFrame) {
			return i, slices.ContainsFunc(r.unmatchedFrames[:i], f.sharesToolCall)
		}
		if !r.canReorder(f.name, realFrame.name) && !f.isConcurrentWith(realFrame) && !r.hasUnknownThread(f, realFrame) {
			return -1, true
		}
	}
	return -1, false
}

// removeMatchedFrame removes the unmatched frame at index. Claude's requires_action frames are
// indistinguishable, so if that frame is a prompt that overtook another, the other inherits its state frame.
func (r *replay) removeMatchedFrame(index int) {
	frames := r.unmatchedFrames
	isPrompt := func(f outputFrame) bool { return recording.Matches("control_request:can_use_tool", f.name) }
	if first := slices.IndexFunc(frames, isPrompt); isPrompt(frames[index]) && first < index-1 && strings.HasSuffix(frames[index-1].name, ":requires_action") {
		state := frames[index-1]
		frames = slices.Insert(slices.Delete(frames, index-1, index), first, state)
	}
	r.unmatchedFrames = slices.Delete(frames, index, index+1)
}

// sortBySource moves the actions of the agent that is likely to write expectedFrame to the front.
func sortBySource(actions []move, expectedFrame outputFrame) {
	source := expectedFrame.getSource()
	isSubagentFirst := source == sourceSubagent || source == sourceTask && !recording.Matches("system:task_started", expectedFrame.name) ||
		source == sourceTool && !recording.Matches("user", expectedFrame.name)
	getRank := func(m move) int {
		if strings.Contains(m.name, "sub-agent") == isSubagentFirst {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(actions, func(a, b move) int { return getRank(a) - getRank(b) })
}

// A subagentList holds the thread IDs of Codex's sub-agents, in order of creation.
type subagentList []string

// addThreads adds the sub-agents that line reports as started.
func (l *subagentList) addThreads(line []byte) {
	for _, id := range gjson.GetManyBytes(line, "params.item.receiverThreadIds.0", "params.item.agentThreadId") {
		if id.Str != "" && !slices.Contains(*l, id.Str) {
			*l = append(*l, id.Str)
		}
	}
}

func (l subagentList) newFrame(name string, line []byte) outputFrame {
	return outputFrame{name: name, line: line, subagentNumber: slices.Index(l, gjson.GetBytes(line, "params.threadId").Str) + 1}
}

// hasUnknownThread reports whether one of frames may belong to a Codex sub-agent although it has no thread ID.
func (r *replay) hasUnknownThread(frames ...outputFrame) bool {
	return len(r.fakeSubagents) > 0 && slices.ContainsFunc(frames, func(f outputFrame) bool { return recording.Matches("account/rateLimits/updated", f.name) })
}
