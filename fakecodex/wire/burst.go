package wire

// A Burst is a batch of frames: one message in a simulation, one write on a pipe.
// A receiver handles the frames in order and skips unknown types.
type Burst []Frame

// String returns the name of the last frame with the highest priority. The name contains no IDs.
func (b Burst) String() string {
	name, maxPriority := "nothing", lowPriority
	for _, frame := range b {
		frameName, framePriority := describeFrame(frame)
		if framePriority >= maxPriority {
			name, maxPriority = frameName, framePriority
		}
	}
	return name
}

type priority int

const (
	lowPriority priority = iota
	mediumPriority
	highPriority
)

func describeFrame(frame Frame) (string, priority) {
	switch f := frame.(type) {
	case Answer:
		return f.To + " answer", highPriority
	case Refusal:
		return f.To + " refusal", highPriority
	case Request, TurnStarted, TurnCompleted:
		return f.Method(), highPriority
	case ItemStarted:
		return f.Item.Type.getBurstName(), mediumPriority
	case ItemCompleted:
		return f.Item.Type.getBurstName(), mediumPriority
	case Delta:
		return AgentMessage.getBurstName(), mediumPriority
	case Resolved, Error:
		return f.Method(), mediumPriority
	default:
		return f.Method(), lowPriority
	}
}

func (t ItemType) getBurstName() string {
	switch t {
	case UserMessage:
		return "echo"
	case AgentMessage:
		return "output"
	case CommandExecution:
		return "command"
	case ContextCompaction:
		return "compaction"
	default:
		return "item"
	}
}
