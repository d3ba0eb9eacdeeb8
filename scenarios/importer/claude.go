package importer

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/recording"
)

type claudeFrame struct {
	Type            string `json:"type"`
	Subtype         string `json:"subtype"`
	UUID            string `json:"uuid"`
	SessionID       string `json:"session_id"`
	ParentToolUseID string `json:"parent_tool_use_id"` // set in a sub-agent's frames
	Message         struct {
		Content claudeContent `json:"content"`
	} `json:"message"`
	Priority    string `json:"priority"`
	ShouldQuery *bool  `json:"shouldQuery"`
	IsReplay    bool   `json:"isReplay"`
	Aborted     bool   `json:"aborted"`
	APIError    bool   `json:"is_api_error_message"`
	Event       struct {
		Type string `json:"type"`
	} `json:"event"`
	ToolResultMeta []toolResultMeta `json:"tool_result_meta"`
	Compaction     struct {
		Trigger string `json:"trigger"`
	} `json:"compact_metadata"`
	Origin struct {
		Kind string `json:"kind"`
	} `json:"origin"`

	CommandUUID string `json:"command_uuid"`
	State       string `json:"state"`
	TaskID      string `json:"task_id"`
	TaskType    string `json:"task_type"`
	ToolUseID   string `json:"tool_use_id"`
	Background  *bool  `json:"is_backgrounded"`
	IsError     bool   `json:"is_error"`
	Reason      string `json:"terminal_reason"`

	RequestID string `json:"request_id"`
	Request   struct {
		Subtype   string    `json:"subtype"`
		Message   string    `json:"message_uuid"`
		TaskID    string    `json:"task_id"`
		Tool      string    `json:"tool_name"`
		Input     toolInput `json:"input"`
		ToolUseID string    `json:"tool_use_id"`
		AgentID   string    `json:"agent_id"` // set in a sub-agent's request
	} `json:"request"`
	Response struct {
		Subtype   string `json:"subtype"`
		RequestID string `json:"request_id"`
		Response  struct {
			Behavior    string   `json:"behavior"`
			Interrupt   bool     `json:"interrupt"`
			StillQueued []string `json:"still_queued"` // set in the receipt of an interrupt
		} `json:"response"`
	} `json:"response"`
}

type toolResultMeta struct {
	Permission permissionDecision `json:"permission_decision"`
}

// A claudeReader reads the frames of one Claude Code process, which has one chat.
type claudeReader struct {
	*launchReader
	sessionID          string
	stopsByID          map[string]*stopRequest // by request ID
	promptIDs          map[string]bool         // IDs of the agent's permission requests
	withdrawRequested  map[*message]bool       // messages that the host has requested to withdraw
	hasLifecycleFrames bool                    // the agent sends command_lifecycle for each message that has a uuid
}

func newClaudeReader(p *launchReader, l *launch) *claudeReader {
	r := &claudeReader{launchReader: p, stopsByID: map[string]*stopRequest{}, promptIDs: map[string]bool{}, withdrawRequested: map[*message]bool{}}
	for _, entry := range l.entries {
		if entry.Direction == recording.Out {
			r.sessionID = recording.Decode[claudeFrame](entry.Frame).SessionID
			if r.sessionID != "" {
				break
			}
		}
	}
	r.hasLifecycleFrames = slices.ContainsFunc(l.entries, func(e recording.Entry) bool {
		return bytes.Contains(e.Frame, []byte(`"command_lifecycle"`))
	})
	if r.sessionID == "" { // With no session ID, assume that the launch continues the previous chat.
		r.sessionID = p.lastSessionID
	}
	p.lastSessionID = r.sessionID
	return r
}

func (r *claudeReader) readFrame(entry recording.Entry) {
	f, c := recording.Decode[claudeFrame](entry.Frame), r.getChat(r.sessionID)
	switch {
	case entry.Direction == recording.Out && (f.ParentToolUseID == "" || f.Type == "control_request"):
		r.handleAgentFrame(c, &f)
	case entry.Direction == recording.Out: // Sub-agent frames are not part of the chat.
	case f.Type == "user":
		r.handleMessage(c, &f)
	case f.Type == "control_request":
		r.handleHostRequest(c, &f)
	case f.Type == "control_response" && r.promptIDs[f.Response.RequestID]:
		decision, answer := eventDecline, f.Response.Response
		if answer.Interrupt {
			decision = eventStop
		} else if answer.Behavior == "allow" {
			decision = eventAllow
		}
		c.answerPrompt(f.Response.RequestID, decision)
	}
}

func (r *claudeReader) handleMessage(c *chat, f *claudeFrame) {
	text, isTextOnly := f.Message.Content.extractText()
	original := c.findByID(f.UUID)
	isDuplicate := original != nil && (original.recorded || original.withdrawn || c.findPending(f.UUID, "") == original)
	if isDuplicate && c.owner == r.launchReader {
		c.findings.add(c.line, "the host used the uuid of line %d again, so this message does not run", original.line)
		c.omissions.add(c.line, "a repeated message is left out")
		return
	}
	m := r.claimChat(c).addMessage(&message{
		id: f.UUID, text: text, queued: f.Priority == "later", isCompaction: strings.HasPrefix(text+" ", "/compact "),
	}, isTextOnly)
	switch {
	case f.Priority == "now":
		c.omissions.add(c.line, `priority "now" is left out`)
	case f.ShouldQuery != nil && !*f.ShouldQuery:
		c.omissions.add(c.line, "shouldQuery is left out")
	case strings.HasPrefix(text, "/") && !m.isCompaction:
		c.omissions.add(c.line, "a slash command is sent as a message")
	}
}

func (r *claudeReader) handleHostRequest(c *chat, f *claudeFrame) {
	switch f.Request.Subtype {
	case "initialize":
	case "interrupt":
		r.stopsByID[f.RequestID] = c.addStop()
	case "cancel_async_message":
		if m := c.findByID(f.Request.Message); m != nil && !m.recorded && !r.withdrawRequested[m] {
			r.withdrawRequested[m] = true
			c.withdrawMessage(m)
		} else {
			c.omissions.add(c.line, "the withdrawal of a message that was not waiting is left out")
		}
	case "stop_task":
		c.endTask(f.Request.TaskID, eventStopTask)
	default:
		r.omissions.add(r.line, "the request %s has no scenario statement", sanitizeName(f.Request.Subtype))
	}
}

func (r *claudeReader) handleAgentFrame(c *chat, f *claudeFrame) {
	switch f.Type {
	case "control_response":
		if s := r.stopsByID[f.Response.RequestID]; s != nil && f.Response.Subtype == "success" {
			s.response = stopAccepted
		} else if s != nil {
			s.response = stopRefused
		}
	case "control_request":
		r.handleAgentRequest(c, f)
	case "control_cancel_request":
		c.withdrawPrompt(f.RequestID)
	case "command_lifecycle":
		r.handleLifecycle(c, f)
	case "system":
		r.handleSystemFrame(c, f)
	case "user":
		r.handleUserFrame(c, f)
	case "assistant":
		if !f.Aborted && !f.APIError {
			c.addBlocks(f.Message.Content)
		}
	case "stream_event":
		if f.Event.Type == "content_block_delta" {
			c.handleOutput()
		}
	case "result":
		// An interrupted command reports success with no terminal_reason.
		aborted := strings.HasPrefix(f.Reason, "aborted") || f.Reason == "" && c.isStopping()
		c.endTurn(aborted, f.IsError && !aborted)
	}
}

func (r *claudeReader) handleAgentRequest(c *chat, f *claudeFrame) {
	p := newClaudePrompt(f.Request.Tool, f.Request.Input)
	switch {
	case f.Request.Subtype == "mcp_message": // The tool_use block represents a call, and the rest is setup.
	case f.Request.Subtype != "can_use_tool":
		r.omissions.add(r.line, "the agent's request %s has no scenario statement", sanitizeName(f.Request.Subtype))
	case f.Request.AgentID != "":
		r.promptIDs[f.RequestID] = c.prompts[f.RequestID] != nil || c.addSubagentPrompt(f.RequestID, p)
	default:
		r.promptIDs[f.RequestID] = true
		c.addPrompt(f.RequestID, f.Request.ToolUseID, p)
	}
}

func (r *claudeReader) handleLifecycle(c *chat, f *claudeFrame) {
	m := c.findByID(f.CommandUUID)
	switch {
	case m == nil || m.recorded:
	case f.State == "queued":
		m.acknowledged = true
	case f.State == "started":
		c.recordMessage(m)
	default:
		m.dropped, m.withdrawn = true, r.withdrawRequested[m]
		m.refused = !m.withdrawn && !c.isStopping()
		c.discardPending(func(other *message) bool { return other == m })
	}
}

// handleUserFrame handles an echo or a tool result. At a tool result, messages with no lifecycle frames join the turn.
func (r *claudeReader) handleUserFrame(c *chat, f *claudeFrame) {
	if m := c.findByID(f.UUID); f.IsReplay && m != nil && c.turn != nil && c.findPending(m.id, "") == m {
		c.recordMessage(m)
	}
	if f.Message.Content.isRetryPrompt() {
		c.addStep(agent.Cut)
	}
	for _, block := range f.Message.Content {
		c.finishTool(block.ToolUseID)
	}
	if _, isTextOnly := f.Message.Content.extractText(); !isTextOnly && !f.IsReplay && !c.isStopping() {
		r.recordImplicitly(c)
	}
}

// recordImplicitly records the pending messages whose start no frame reports.
func (r *claudeReader) recordImplicitly(c *chat) {
	for _, m := range slices.Clone(c.pending) {
		if m.id == "" || !r.hasLifecycleFrames && c.getCurrentMessage() == nil {
			c.recordMessage(m)
			if !m.joinsTurn {
				return
			}
		}
	}
}

func (r *claudeReader) handleSystemFrame(c *chat, f *claudeFrame) {
	switch f.Subtype {
	case "init":
		r.claimChat(c)
		if c.turn == nil {
			c.openTurn()
		}
		if c.getCurrentMessage() == nil {
			r.recordImplicitly(c)
		}
	case "task_started":
		if f.TaskType != "local_agent" && (f.Background == nil || *f.Background) {
			c.startTask(f.TaskID, cmp.Or(c.runningTools[f.ToolUseID], c.getCurrentMessage().getLastStep()).prompt)
		}
	case "api_retry":
		if c.getCurrentMessage() != nil {
			c.addStep(agent.Cut)
		}
	case "compact_boundary":
		if f.Compaction.Trigger == "auto" {
			c.addCompaction()
		}
	case "task_notification":
		c.endTask(f.TaskID, eventTaskEnded)
		c.endSubagent(f.ToolUseID)
	}
}
