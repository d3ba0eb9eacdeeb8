package world

import (
	"cmp"
	"time"

	"github.com/agentsim/agentsim/fakeclaude"
	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/scenarios/observe"
	"github.com/agentsim/agentsim/sim"
)

var claude = Agent{
	Agent: host.Claude, Program: fakeclaude.Program, PathVariable: "CLAUDE_CODE_EXECUTABLE",
	FineNode: func() sim.Node { return fakeclaude.New(fakeclaude.Config{Fine: true}) },
	races:    fakeclaude.Races, stopTimeout: 11 * time.Second, hasInputQueue: true,
	newNode:        func(bug.Switch) sim.Node { return fakeclaude.New(fakeclaude.Config{}) },
	translateInput: translateClaudeInput, ListWireNames: listClaudeWireNames, ForkRequest: "--fork-session",
	Actions: []string{
		"starts the turn", "announces the turn", "echoes", "replies", "completes the reply", "runs the tool", "finishes the turn",
		"sends the result", "finishes a task", "looks at its queue", "thinks", "calls a tool", "loses the model stream",
		"retries the model call", "compacts the context", "advances a sub-agent",
		"runs the tool 2", "runs the tool 3", "advances a sub-agent 2", "advances a sub-agent 3",
	},
	wireNamesByBurst: map[string]string{
		"message": "in:user", "initialize": "control_request:initialize", "interrupt": "control_request:interrupt",
		"withdraw": "control_request:cancel_async_message", "stop-task": "control_request:stop_task", "request": "control_request",
		"answer": "control_response:can_use_tool", "initialized": "control_response:initialize", "receipt": "control_response:interrupt",
		"withdrawn": "control_response:cancel_async_message", "success": "control_response", "error": "control_response",
		"prompt": "control_request:can_use_tool", "echo": "out:user", "tool-result": "out:user", "output": "assistant",
		"started": "system:init", "queued": "command_lifecycle:queued", "cancelled": "command_lifecycle:cancelled",
		"completed": "command_lifecycle:completed", "task-started": "system:task_started", "task-ended": "system:task_notification",
		"idle": "system:session_state_changed:idle", "running": "system:session_state_changed:running",
		"requires_action": "system:session_state_changed:requires_action", "stream": "stream_event", "notice": "system",
		"thinking": "assistant", "subagent": "out",
	},
}

func listClaudeWireNames(msg any) (names []string) {
	burst, _ := msg.(wire.Burst)
	for _, frame := range burst {
		name := getWireName(new(wire.Encoder).Encode(frame))
		// The JSON of a response does not name its request, but the name of its burst does.
		if name == "control_response" {
			name = claudeResponseNames[wire.Burst{frame}.String()]
		}
		names = append(names, cmp.Or(name, "control_response"))
	}
	return names
}

var claudeResponseNames = map[string]string{
	"answer": "control_response:can_use_tool", "initialized": "control_response:initialize", "receipt": "control_response:interrupt",
	"withdrawn": "control_response:cancel_async_message",
}

func translateClaudeInput(msg any, emit func(any)) {
	for _, frame := range msg.(wire.Burst) {
		switch f := frame.(type) {
		case wire.Message:
			emit(observe.MessageWritten{ID: f.UUID, Text: f.Text})
		case wire.Interrupt:
			emit(observe.InterruptWritten{})
		}
	}
}
