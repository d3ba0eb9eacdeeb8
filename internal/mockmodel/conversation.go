package mockmodel

import (
	"cmp"
	"encoding/json/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/recording"
)

type block struct {
	Type      string  `json:"type"`
	Text      string  `json:"text"`
	Content   content `json:"content"`           // set for a tool result
	Encrypted string  `json:"encrypted_content"` // set for a message between Codex agents
}

// content is a list of blocks. Both APIs also accept a string, which is equivalent to one text block.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(c), recording.WireOptions)
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text, recording.WireOptions)
}

type messagesRequest struct {
	Model    string `json:"model"`
	Stream   bool   `json:"stream"`
	Messages []struct {
		Role    string  `json:"role"`
		Content content `json:"content"`
	} `json:"messages"`
	Output struct {
		Format object `json:"format"`
	} `json:"output_config"`
}

// findLastScript returns the script on the last line of text that has one. Claude Code wraps some prompts
// in other text, such as a folded message or the instructions of a compaction.
func findLastScript(text string) agent.Script {
	for _, line := range slices.Backward(strings.Split(text, "\n")) {
		if script, ok := agent.ParseScript(line); ok {
			return script
		}
	}
	return agent.Script{}
}

// A requestTail describes the messages of a request that follow the last assistant message.
type requestTail struct {
	script        agent.Script // of the latest unanswered prompt, if it has one
	hasToolResult bool
	isCompaction  bool // the request asks for a summary, and its instructions have no script
}

// compactionInstruction is part of the prompt of a compaction.
const compactionInstruction = "Your task is to create a detailed summary"

// continuationPattern matches the messages with which Claude Code requests the rest of a response. That
// response is absent from the request if it had only reasoning.
var continuationPattern = regexp.MustCompile(`Your previous response had no visible output|Your response above was cut off`)

func (r messagesRequest) parseTail() (tail requestTail) {
	// A task's completion notice supersedes an unanswered prompt, unless that prompt was folded in after a tool result.
	hasNotice, isSuperseded := false, false
	for _, message := range slices.Backward(r.Messages) {
		if message.Role == "assistant" {
			break
		}
		for _, b := range slices.Backward(message.Content) {
			var builder strings.Builder
			builder.WriteString(b.Text)
			for _, inner := range b.Content {
				builder.WriteString("\n" + inner.Text)
			}
			text := builder.String()
			isPrompt := message.Role == "user" && b.Type != "tool_result" && !strings.HasPrefix(text, "<system-reminder>")
			switch {
			case continuationPattern.MatchString(text):
				return tail
			case isPrompt && strings.Contains(text, compactionInstruction) && findLastScript(text) == agent.Script{}:
				tail.isCompaction = true
				continue
			case isPrompt && hasNotice && findLastScript(text) != agent.Script{}:
				isSuperseded = true
			case isPrompt: // A folded message stays at the end of the request, even after a newer prompt.
				return requestTail{script: findLastScript(text), isCompaction: tail.isCompaction}
			}
			tail.script = cmp.Or(tail.script, findLastScript(text))
			if b.Type == "tool_result" {
				tail.hasToolResult = true
				return tail
			}
			hasNotice = hasNotice || strings.Contains(text, "<status>completed</status>")
		}
	}
	if isSuperseded {
		tail.script = agent.Script{}
	}
	return tail
}

// A conversation is the script position of Claude Code's main agent or of one sub-agent.
type conversation struct {
	remainingScript agent.Script
	summaryVerb     agent.Verb // from the last "full:" step
	cutMessages     string     // the encoded messages of the last request, if its response was cut
}

// selectResponse returns the steps of the response to r, and advances c.
func (c *conversation) selectResponse(r messagesRequest) []agent.Script {
	tail, messages := r.parseTail(), encodeJSON(r.Messages)
	switch {
	case r.Output.Format != nil:
		return []agent.Script{{Verb: agent.Say, Text: titleJSON}}
	case tail.isCompaction && c.summaryVerb != "": // The summary may replace an unanswered prompt.
		c.remainingScript = cmp.Or(tail.script, c.remainingScript)
		return []agent.Script{{Verb: c.summaryVerb, Text: "<summary>short</summary>"}}
	case tail.isCompaction:
		return []agent.Script{agent.ResolveScript("", nil)}
	case messages == c.cutMessages: // A retry continues the script.
		tail.script = agent.Script{}
	}
	defaultScript := agent.ResolveScript("", nil)
	if tail.hasToolResult {
		defaultScript.Text = "done"
	}
	steps, rest := cmp.Or(tail.script, c.remainingScript, defaultScript).SplitResponse()
	c.remainingScript, c.cutMessages = rest, ""
	for _, step := range steps {
		switch step.Verb {
		case agent.Full:
			c.summaryVerb = cmp.Or(agent.Verb(step.Text), agent.Say)
		case agent.Cut:
			c.cutMessages = messages
		default:
		}
	}
	return steps
}
