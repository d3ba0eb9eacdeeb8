package fakeclaude

import (
	"github.com/tidwall/gjson"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/fake"
)

var dialect = fake.Dialect{
	ListPoints: listPoints, EscapesLineSeparators: true,
	TurnBegins: "out:system:init", FirstOutput: "out:stream_event:content_block_delta|out:assistant", WholeOutput: "out:assistant",
	Approval: "out:control_request:can_use_tool", TurnEnds: "out:result",
	Delta: "out:stream_event:content_block_delta", DeltaPrefix: `{"type":"stream_event","event":{"type":"content_block_delta",`,
	Stray: func(last []byte) string {
		encoder := wire.Encoder{Session: gjson.GetBytes(last, "session_id").Str}
		return string(encoder.Encode(wire.Status{}))
	},
}
