// Package wire is the stream-json protocol of Claude Code, as typed frames and their JSON form.
//
// A frame holds only the values that vary with the conversation. An [Encoder] adds constant members,
// timestamps, the session id and the frame's uuid. Decoding discards those, so encoding and then
// decoding a frame yields an equal frame.
package wire

import "github.com/agentsim/agentsim/fakeclaude/internal/facts"

// Version is the newest Claude Code release whose protocol this package implements.
const Version = facts.NewestVersion

// A Frame is one line of the protocol. Frames are values, never pointers.
type Frame interface {
	encode(*Encoder) any
}

// A Burst is a sequence of frames that are delivered together, in either direction.
type Burst []Frame

// String returns the name of the burst's most significant frame. The name contains no ids.
func (b Burst) String() string {
	burstName, maxWeight := "nothing", weight(-1)
	for _, frame := range b {
		if name, w := classifyFrame(frame); w > maxWeight {
			burstName, maxWeight = name, w
		}
	}
	return burstName
}

// A weight is the significance of a frame. A burst is named after its first frame of maximum weight.
type weight int

const (
	weightLowest weight = iota
	weightEcho
	weightProgress
	weightEvent
	weightHighest
)

func classifyFrame(frame Frame) (string, weight) {
	switch f := frame.(type) {
	case Message:
		return "message", weightHighest
	case Initialize:
		return "initialize", weightHighest
	case Interrupt:
		return "interrupt", weightHighest
	case Withdraw:
		return "withdraw", weightHighest
	case StopTask:
		return "stop-task", weightHighest
	case Request:
		return "request", weightHighest
	case Answer:
		return "answer", weightHighest
	case Initialized:
		return "initialized", weightHighest
	case Receipt:
		return "receipt", weightHighest
	case Withdrawn:
		return "withdrawn", weightHighest
	case Success:
		return "success", weightHighest
	case Failure:
		return "error", weightHighest
	case Result:
		return "result", weightHighest
	case Prompt:
		return "prompt", weightHighest
	case ToolResult:
		return "tool-result", weightEvent
	case Assistant:
		return "output", weightEvent
	case Thinking:
		return "thinking", weightEvent
	case Subagent:
		return "subagent", weightEvent
	case TaskEnded:
		return "task-ended", weightEvent
	case Lifecycle:
		return string(f.State), weightProgress
	case Init:
		return "started", weightProgress
	case TaskStarted:
		return "task-started", weightProgress
	case Echo:
		return "echo", weightEcho
	case State:
		return string(f.State), weightLowest
	case Stream:
		return "stream", weightLowest
	}
	return "notice", weightLowest
}
