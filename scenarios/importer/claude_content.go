package importer

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/recording"
)

// claudeContent is the content of a Claude Code message, in a frame or a transcript.
type claudeContent []claudeBlock

type claudeBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`

	// Fields of tool_use.
	ID    string    `json:"id"`
	Name  string    `json:"name"`
	Input toolInput `json:"input"`

	// Fields of tool_result.
	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
	Result    string `json:"content"` // empty if the result is a list of blocks
}

type toolInput struct {
	Command      string     `json:"command"`
	Questions    []question `json:"questions"`
	IsBackground bool       `json:"run_in_background"`
}

// A permissionDecision is Claude Code's record of who allowed or denied a tool call.
type permissionDecision struct {
	Decision string `json:"decision"`
	Source   string `json:"source"`
}

func (d permissionDecision) isByUser() bool { return strings.HasPrefix(d.Source, "user_") }

// UnmarshalJSON decodes a list of blocks, or a string as one text block.
func (c *claudeContent) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() == '"' {
		*c = claudeContent{{Type: "text", Text: recording.Decode[string](data)}}
	} else {
		*c = recording.Decode[[]claudeBlock](data)
	}
	return nil
}

// extractText returns the text of c, and whether all blocks are text.
func (c claudeContent) extractText() (text string, isTextOnly bool) {
	var texts []string
	for _, block := range c {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n"), len(texts) == len(c)
}

func (c claudeContent) hasBlock(blockType string) bool {
	return slices.ContainsFunc(c, func(block claudeBlock) bool { return block.Type == blockType })
}

func (c claudeContent) isInterruptMarker() bool {
	return len(c) == 1 && strings.HasPrefix(c[0].Text, "[Request interrupted by user")
}

// isRetryPrompt reports whether c is the message with which Claude Code resumes a response whose stream was cut.
func (c claudeContent) isRetryPrompt() bool {
	return len(c) == 1 && strings.HasPrefix(c[0].Text, "Your response above was cut off")
}

// isRejection reports whether c is the result of a tool call that the user declined or interrupted.
func (c claudeContent) isRejection() bool {
	return len(c) > 0 && c[0].IsError && strings.HasPrefix(c[0].Result, "The user doesn't want to proceed")
}

func isTaskNotification(text string) bool { return strings.HasPrefix(text, "<task-notification>") }

// isCommandOutput reports whether text is the output of a slash command or of a shell command that the user typed.
func isCommandOutput(text string) bool {
	return strings.HasPrefix(text, "<local-command-") || strings.HasPrefix(text, "<bash-std")
}

func newClaudePrompt(toolName string, input toolInput) *prompt {
	if len(input.Questions) > 0 {
		return &prompt{text: input.Questions[0].Question, isQuestion: true}
	}
	return &prompt{text: cmp.Or(input.Command, toolName), requestsBackground: input.IsBackground}
}

// addBlocks adds the blocks of an assistant message to the current reply.
func (c *chat) addBlocks(content claudeContent) {
	c.handleOutput()
	for _, block := range content {
		switch block.Type {
		case "text":
			c.addStep(agent.Say)
		case "thinking", "redacted_thinking":
			c.addStep(agent.Think)
		case "tool_use":
			verb := classifyTool(block.Name)
			if verb == agent.Delegate && block.Input.IsBackground {
				verb = agent.Spawn
			}
			if s := c.startTool(block.ID, verb); verb == agent.Spawn {
				c.startSubagent(block.ID, s)
			}
		}
	}
}
