package importer

import (
	"cmp"
	"encoding/json/jsontext"
	"maps"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/recording"
)

type codexFrame struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params struct {
		Thread    string         `json:"threadId"`
		Input     any            `json:"input"`
		ClientID  string         `json:"clientUserMessageId"`
		Schema    any            `json:"outputSchema"`
		Queued    string         `json:"queuedSubmissionId"`
		Process   string         `json:"processId"`
		Request   jsontext.Value `json:"requestId"`
		ItemID    string         `json:"itemId"`
		WillRetry bool           `json:"willRetry"`
		Target    struct {
			Instructions string `json:"instructions"`
		} `json:"target"`
		Command   string      `json:"command"`
		Questions []question  `json:"questions"`
		Turn      codexObject `json:"turn"`
		Item      codexObject `json:"item"`
	} `json:"params"`
	Result struct {
		Action   string      `json:"action"`
		Decision any         `json:"decision"`
		Queued   codexObject `json:"queuedSubmission"`
	} `json:"result"`
	Error *struct {
		Code    float64 `json:"code"` // Some JSON tools rewrite -32600 as -32600.0.
		Message string  `json:"message"`
	} `json:"error"`
}

type codexObject struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Status   string `json:"status"`
	ClientID string `json:"clientId"`
	Content  any    `json:"content"`

	// Fields of the items that start, wait for or report a sub-agent.
	Tool            string   `json:"tool"`
	ReceiverThreads []string `json:"receiverThreadIds"`
	Kind            string   `json:"kind"`
	AgentThread     string   `json:"agentThreadId"`
}

type question struct {
	Question string `json:"question"`
}

const invalidRequestCode = -32600

// A codexReader reads the frames of one Codex process.
type codexReader struct {
	*launchReader
	responseHandlers map[string]func(response *codexFrame) // by request ID
	promptThreads    map[string]string                     // thread ID by the ID of a Codex request
	queuedMessages   map[string]*message                   // by submission ID
	runningCommands  map[string]map[string]*replyStep      // commands of the open turn, by thread ID and item ID
	parentThreads    map[string]string                     // by the thread ID of a sub-agent
	mcpCalls         map[string]string                     // item ID of the running MCP call, by thread ID
}

func newCodexReader(p *launchReader) *codexReader {
	return &codexReader{
		launchReader: p, responseHandlers: map[string]func(*codexFrame){}, promptThreads: map[string]string{},
		queuedMessages: map[string]*message{}, runningCommands: map[string]map[string]*replyStep{},
		parentThreads: map[string]string{}, mcpCalls: map[string]string{},
	}
}

func (r *codexReader) readFrame(entry recording.Entry) {
	f := recording.Decode[codexFrame](entry.Frame)
	switch id := string(f.ID); {
	case entry.Direction == recording.In && f.Method != "":
		r.responseHandlers[id] = r.handleRequest(&f)
	case entry.Direction == recording.In && r.promptThreads[id] != "":
		r.getChat(r.promptThreads[id]).answerPrompt(id, parseCodexDecision(&f))
	case entry.Direction == recording.In: // A response to a request that is not a prompt.
	case f.Method == "" && r.responseHandlers[id] != nil:
		r.responseHandlers[id](&f)
		delete(r.responseHandlers, id)
	case f.Method != "" && id != "":
		r.handleAgentRequest(&f)
	case f.Params.Thread != "":
		r.handleNotification(r.getChat(f.Params.Thread), &f)
	}
}

func parseCodexDecision(f *codexFrame) eventKind {
	switch {
	case f.Result.Decision == "cancel":
		return eventStop
	case f.Result.Decision == "decline" || f.Result.Action == "decline" || f.Result.Action == "cancel" || f.Error != nil:
		return eventDecline
	}
	return eventAllow
}

// handleRequest handles the host request f, and returns the handler for its response, or nil.
func (r *codexReader) handleRequest(f *codexFrame) (handleResponse func(*codexFrame)) {
	c := r.getChat(f.Params.Thread)
	switch f.Method {
	case "turn/start", "turn/steer", "thread/queue/add", "thread/compact/start":
		return r.handleMessage(c, f)
	case "review/start":
		c.omissions.add(r.line, "a review is sent as a message")
		return r.handleMessage(c, f)
	case "turn/interrupt":
		s := c.addStop()
		return func(response *codexFrame) {
			s.response = stopAccepted
			if response.Error != nil && response.Error.Code == invalidRequestCode {
				s.response = stopRefused
			} else if response.Error != nil {
				s.response = stopFailed
			}
		}
	case "thread/queue/delete":
		if m := r.queuedMessages[f.Params.Queued]; m != nil && !m.recorded && !m.withdrawn {
			m.withdrawn = true
			c.removePending(m)
			c.withdrawMessage(m)
		}
	case "thread/backgroundTerminals/terminate", "thread/backgroundTerminals/clean":
		for _, id := range slices.Sorted(maps.Keys(c.tasks)) {
			c.endTask(id, eventStopTask)
			if f.Params.Process != "" {
				break
			}
		}
	case "thread/revert", "thread/rollback":
		return func(response *codexFrame) {
			if response.Error == nil {
				c.emitEvent(event{kind: eventRewind})
			}
		}
	case "initialize", "initialized", "thread/start", "thread/resume":
	default:
		if !strings.HasSuffix(f.Method, "/read") && !strings.HasSuffix(f.Method, "/list") {
			r.omissions.add(r.line, "%s has no scenario statement", sanitizeName(f.Method))
		}
	}
	return nil
}

func (r *codexReader) handleMessage(c *chat, f *codexFrame) (handleResponse func(*codexFrame)) {
	text, isTextOnly := extractText(f.Params.Input)
	text = cmp.Or(text, f.Params.Target.Instructions)
	c.hidden = f.Params.Schema != nil && (c.hidden || c.lastMessageLine == 0)
	m := r.claimChat(c).addMessage(&message{
		id: f.Params.ClientID, text: text, queued: f.Method == "thread/queue/add", isCompaction: f.Method == "thread/compact/start",
	}, isTextOnly)
	return func(response *codexFrame) {
		m.acknowledged = response.Error == nil
		if m.acknowledged {
			r.queuedMessages[response.Result.Queued.ID] = m
			return
		}
		m.refused = true
		m.missedTurn = m.missedTurn || response.Error.Message == "no active turn to steer"
		c.removePending(m)
		if c.messageCount == 1 && strings.Contains(response.Error.Message, "thread") {
			c.lastMessageLine = 0 // The thread does not exist.
		}
	}
}

func (r *codexReader) handleAgentRequest(f *codexFrame) {
	id, thread, callID := string(f.ID), f.Params.Thread, f.Params.ItemID
	p := &prompt{text: f.Params.Command, isQuestion: f.Method == "item/tool/requestUserInput"}
	switch {
	case f.Method == "item/tool/call": // The dynamicToolCall item represents this request.
		return
	case f.Method == "mcpServer/elicitation/request" && r.mcpCalls[thread] != "":
		callID = r.mcpCalls[thread]
	case !p.isQuestion && !strings.HasSuffix(f.Method, "/requestApproval"):
		r.omissions.add(r.line, "the agent's request %s has no scenario statement", sanitizeName(f.Method))
		return
	case len(f.Params.Questions) > 0:
		p.text = f.Params.Questions[0].Question
	}
	if parent := r.parentThreads[thread]; parent == "" {
		r.promptThreads[id] = thread
		r.getChat(thread).addPrompt(id, callID, p)
	} else if r.getChat(parent).addSubagentPrompt(id, p) {
		r.promptThreads[id] = parent
	}
}

func (r *codexReader) handleNotification(c *chat, f *codexFrame) {
	item, thread := f.Params.Item, f.Params.Thread
	switch f.Method {
	case "turn/started":
		r.claimChat(c).openTurn()
		r.runningCommands[thread] = map[string]*replyStep{}
	case "turn/completed":
		if parent := r.parentThreads[thread]; parent != "" {
			r.getChat(parent).endSubagent(thread)
		}
		if f.Params.Turn.Status != "interrupted" {
			r.moveCommandsToBackground(c, thread)
		}
		delete(r.runningCommands, thread)
		c.discardPending(func(m *message) bool {
			steered := m.joinsTurn && !m.isCompaction && !m.missedTurn
			return m.acknowledged && !m.queued && (m.turnOpened || steered)
		})
		c.endTurn(f.Params.Turn.Status == "interrupted", f.Params.Turn.Status == "failed")
	case "item/started":
		r.handleItemStarted(c, thread, item)
	case "item/completed":
		r.handleItemCompleted(c, thread, item)
	case "turn/plan/updated":
		c.addStep(agent.Plan)
	case "error":
		if f.Params.WillRetry {
			c.addStep(agent.Cut)
		}
	case "item/agentMessage/delta":
		c.handleOutput()
	case "serverRequest/resolved":
		c.withdrawPrompt(string(f.Params.Request))
	}
}

func (r *codexReader) handleItemStarted(c *chat, thread string, item codexObject) {
	if item.Type == "userMessage" || item.Type == "agentMessage" {
		r.moveCommandsToBackground(c, thread)
	}
	switch item.Type {
	case "userMessage":
		text, _ := extractText(item.Content)
		m := c.findPending(item.ClientID, text)
		if m == nil && item.ClientID == "" && len(c.pending) > 0 && !c.pending[0].queued {
			m = c.pending[0] // Codex echoes messages in order, so a rewritten text still belongs to the oldest pending message.
		}
		c.recordMessage(m)
	case "contextCompaction":
		if m := c.findPending("", ""); m != nil && m.isCompaction {
			c.recordMessage(m)
		} else {
			c.addCompaction()
		}
	case "commandExecution":
		if s := c.startTool(item.ID, agent.Run); r.runningCommands[thread] != nil {
			r.runningCommands[thread][item.ID] = s
		}
	case "mcpToolCall":
		r.mcpCalls[thread] = item.ID
		c.startTool(item.ID, agent.MCP)
	case "fileChange", "dynamicToolCall":
		c.startTool(item.ID, classifyTool(item.Type))
	case "collabAgentToolCall":
		c.startTool(item.ID, classifyTool(item.Tool))
	case "subAgentActivity":
		if item.Kind == "started" {
			c.startTool(item.ID, agent.Spawn)
		}
	default:
		c.handleOutput()
	}
}

func (r *codexReader) handleItemCompleted(c *chat, thread string, item codexObject) {
	if s := c.runningTools[item.ID]; s != nil && s.verb == agent.Spawn && item.Tool != "wait" {
		for _, child := range append(item.ReceiverThreads, item.AgentThread) {
			if child != "" {
				r.parentThreads[child] = thread
				c.startSubagent(child, s)
			}
		}
	}
	delete(r.runningCommands[thread], item.ID)
	c.finishTool(item.ID)
	c.endTask(item.ID, eventTaskEnded)
	switch item.Type {
	case "agentMessage":
		c.addStep(agent.Say)
	case "reasoning":
		c.addStep(agent.Think)
	case "mcpToolCall":
		delete(r.mcpCalls, thread)
	}
}

// moveCommandsToBackground converts the unfinished commands of thread into background tasks.
func (r *codexReader) moveCommandsToBackground(c *chat, thread string) {
	for _, id := range slices.Sorted(maps.Keys(r.runningCommands[thread])) {
		c.startTask(id, r.runningCommands[thread][id].prompt)
		c.finishTool(id)
	}
	clear(r.runningCommands[thread])
}
