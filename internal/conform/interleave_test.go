package conform

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentsim/agentsim/internal/recording"
)

func TestClaudeFramesReorderOnlyAcrossSources(t *testing.T) {
	const (
		call             = `{"type":"assistant","message":{"content":[{"id":"toolu_1"}]}}`
		streamEnd        = `{"type":"stream_event","event":{"type":"message_stop"}}`
		prompt           = `{"type":"control_request","request":{"subtype":"can_use_tool","tool_use_id":"toolu_1"}}`
		toolResult       = `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"toolu_2"}]}}`
		marker           = `{"type":"user","message":{"content":[{"type":"text"}]}}`
		childMarker      = `{"type":"user","parent_tool_use_id":"toolu_3","agent_id":"a"}`
		otherChildMarker = `{"type":"user","parent_tool_use_id":"toolu_4","agent_id":"b"}`
	)
	newFrame := func(line string) outputFrame {
		name, _ := new(recording.Namer).Name(recording.Out, []byte(line))
		return outputFrame{name: name, line: []byte(line)}
	}
	for _, test := range []struct {
		first, second string
		canSwap       bool
	}{
		{first: streamEnd, second: prompt, canSwap: true},
		{first: childMarker, second: marker, canSwap: true},
		{first: childMarker, second: otherChildMarker, canSwap: true},
		{first: prompt, second: call},
		{first: prompt, second: toolResult},
		{first: streamEnd, second: marker},
		{first: call, second: streamEnd},
	} {
		r := replay{dialect: dialects["claude"], unmatchedFrames: []outputFrame{newFrame(test.first), newFrame(test.second)}}
		index, isBlocked := r.findMatchIndex(newFrame(test.second))
		assert.Equal(t, test.canSwap, index == 1 && !isBlocked, "%s, then %s", test.first, test.second)
	}
}

func TestProfileComesFromAgentOutput(t *testing.T) {
	entries := []recording.Entry{
		recording.NewLineEntry(recording.In, []byte(`{"version":"2.0.0"}`)),
		recording.NewLineEntry(recording.Out, []byte(`{"sdk":"9.9.9","version":"1.0.0"}`)),
	}
	assert.Equal(t, "1.0.0", findRecordedVersion(entries, []string{"2.0.0", "1.0.0"}))
}

func TestStateVariablesFollowRecordedFrames(t *testing.T) {
	r := replay{sandbox: &sandbox{env: []string{"CLAUDE_CODE_SDK_READS_SESSION_STATE=1"}}}
	r.inferEnvironment([]recording.Entry{recording.NewLineEntry(recording.Out, []byte(`{"subtype":"session_state_changed"}`))})
	assert.Equal(t, []string{"CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS=1"}, r.sandbox.env)
}
