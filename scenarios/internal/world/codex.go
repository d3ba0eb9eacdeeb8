package world

import (
	"time"

	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/scenarios/observe"
	"github.com/agentsim/agentsim/sim"
)

// codexCutRetries is the default of stream_max_retries in the real Codex.
const codexCutRetries = 5

var codex = Agent{
	Agent: host.Codex, Program: fakecodex.Program, PathVariable: "CODEX_PATH",
	FineNode: func() sim.Node { return fakecodex.New(fakecodex.Config{}) },
	races:    fakecodex.Races, stopTimeout: 73 * time.Second,
	newNode: func(b bug.Switch) sim.Node {
		return fakecodex.New(fakecodex.Config{CutRetries: codexCutRetries, ReuseIDs: b == bug.FakeReusesTurnIDs})
	},
	translateInput: translateCodexInput, ListWireNames: listCodexWireNames, ForkRequest: "thread/fork", HasStatefulCodec: true,
	Actions: fakecodex.Actions,
	wireNamesByBurst: map[string]string{
		"echo": "item/completed:userMessage", "output": "item/agentMessage/delta", "command": "item/started:commandExecution",
		"compaction": "item/started:contextCompaction", "item": "item/started",
	},
	RequiredResultMembers: map[string]string{
		"item/commandExecution/requestApproval": "decision", "item/fileChange/requestApproval": "decision",
		"item/tool/requestUserInput": "answers", "mcpServer/elicitation/request": "action",
	},
}

func listCodexWireNames(msg any) (names []string) {
	burst, _ := msg.(wire.Burst)
	for _, frame := range burst {
		switch f := frame.(type) {
		case wire.Answer:
			names = append(names, "response:"+f.To)
		case wire.Refusal:
			names = append(names, "response:"+f.To+":error")
		default:
			names = append(names, getWireName(new(wire.Codec).Encode(frame)))
		}
	}
	return names
}

func translateCodexInput(msg any, emit func(any)) {
	for _, frame := range msg.(wire.Burst) {
		request, _ := frame.(wire.Request)
		switch p := request.Params.(type) {
		case wire.TurnStart:
			emit(observe.MessageWritten{ID: p.ClientID, Text: p.Input.Text})
		case wire.TurnSteer:
			emit(observe.MessageWritten{ID: p.ClientID, Text: p.Input.Text})
		case wire.Compact:
			emit(observe.MessageWritten{Text: "/compact"})
		case wire.TurnInterrupt:
			emit(observe.InterruptWritten{})
		}
	}
}
