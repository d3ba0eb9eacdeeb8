package scenarios_test

import (
	"encoding/json/v2"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	claudewire "github.com/agentsim/agentsim/fakeclaude/wire"
	codexwire "github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/deepcopy"
	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/sim"
)

// Nodes are deterministic, so if every message round-trips through its wire format, a run that serializes
// every message has the same trace.
func TestMessagesRoundTripThroughJSON(t *testing.T) {
	for _, s := range loadDir(t, "corpus") {
		codex := map[string]*codexwire.Codec{"host": {}, "codex": {}}
		var claude claudewire.Encoder
		requireRoundTrip := func(sent, decoded any, line []byte, err error) {
			require.NoError(t, err, "%s: %s", s.Name, line)
			if deepcopy.Hash(sent) != deepcopy.Hash(decoded) {
				require.Equal(t, sent, decoded, "%s: %s", s.Name, line)
			}
		}
		watch := func(event any) {
			sent, ok := event.(sim.Sent)
			switch msg := sent.Msg.(type) {
			case codexwire.Burst:
				for _, frame := range msg {
					line := codex[sent.Node].Encode(frame)
					decoded, err := codex[sent.To].Decode(line)
					requireRoundTrip(frame, decoded, line, err)
				}
			case claudewire.Burst:
				decode := map[string]func([]byte) (claudewire.Frame, error){"host": claudewire.DecodeOutput, "claude": claudewire.DecodeInput}
				for _, frame := range msg {
					line := claude.Encode(frame)
					decoded, err := decode[sent.To](line)
					requireRoundTrip(frame, decoded, line, err)
				}
			default:
				if ok {
					line, err := json.Marshal(msg, json.FormatNilSliceAsNull(true))
					require.NoError(t, err)
					decoded := reflect.New(reflect.TypeOf(msg))
					err = json.Unmarshal(line, decoded.Interface())
					requireRoundTrip(msg, decoded.Elem().Interface(), line, err)
				}
			}
		}
		_, err := scenarios.Run(t.Context(), s, scenarios.Options{Watch: watch})
		require.NoError(t, err)
	}
}
