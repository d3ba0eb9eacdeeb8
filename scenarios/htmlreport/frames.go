package htmlreport

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"

	claudewire "github.com/agentsim/agentsim/fakeclaude/wire"
	codexwire "github.com/agentsim/agentsim/fakecodex/wire"
)

func formatLabel(message any) string {
	if named, ok := message.(fmt.Stringer); ok {
		return named.String()
	}
	return fmt.Sprintf("%T", message)
}

// A frameEncoder encodes simulation messages in their wire format.
type frameEncoder struct {
	claude claudewire.Encoder
	codex  codexwire.Codec
}

func (f *frameEncoder) encodeMessage(message any) string {
	var frames [][]byte
	switch m := message.(type) {
	case claudewire.Burst:
		for _, frame := range m {
			frames = append(frames, f.claude.Encode(frame))
		}
	case codexwire.Burst:
		for _, frame := range m {
			frames = append(frames, f.codex.Encode(frame))
		}
	default:
		frame, err := json.Marshal(m, json.OmitZeroStructFields(true), json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return fmt.Sprintf("%+v", m)
		}
		frames = append(frames, frame)
	}
	return string(bytes.Join(frames, []byte("\n")))
}
