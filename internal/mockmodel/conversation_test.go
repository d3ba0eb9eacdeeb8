package mockmodel

import (
	"encoding/json/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConversationContinuesScript(t *testing.T) {
	const (
		prompt     = `{"role":"user","content":"cut: a ;; full: hold ;; run: b ++ run: c ;; run: d ;; say: never"}`
		toolResult = `{"role":"assistant"},{"role":"user","content":[{"type":"tool_result"}]}`
	)
	var c conversation
	for _, exchange := range []struct{ messages, expected string }{
		{messages: prompt, expected: "cut:a"},
		{messages: prompt, expected: "full:hold run:b run:c"},
		{messages: toolResult + `,{"role":"user","content":"` + compactionInstruction + `"}`, expected: "hold:<summary>short</summary>"},
		{messages: toolResult, expected: "run:d"},
		{messages: toolResult + `,{"role":"user","content":"run: steer"},{"role":"system","content":"<status>completed</status>"}`, expected: "run:steer"},
		{messages: toolResult, expected: "say:done"},
	} {
		var request messagesRequest
		require.NoError(t, json.Unmarshal([]byte(`{"messages":[`+exchange.messages+`]}`), &request))
		var steps []string
		for _, step := range c.selectResponse(request) {
			steps = append(steps, string(step.Verb)+":"+step.Text)
		}
		assert.Equal(t, exchange.expected, strings.Join(steps, " "))
	}
}
