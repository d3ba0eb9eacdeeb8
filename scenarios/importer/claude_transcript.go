package importer

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/recording"
)

// A transcriptRow is a line of ~/.claude/projects/…/SESSION_ID.jsonl.
type transcriptRow struct {
	line int
	// precedesMarker is true if only tool results separate the row from an interrupt marker. precedesReply is
	// true if the next row that is not metadata is model output.
	precedesMarker, precedesReply bool

	Type      string    `json:"type"`
	UUID      string    `json:"uuid"`
	Timestamp time.Time `json:"timestamp"`
	Message   struct {
		ID         string        `json:"id"`
		Model      string        `json:"model"`
		StopReason string        `json:"stop_reason"`
		Content    claudeContent `json:"content"`
	} `json:"message"`
	IsSidechain      bool `json:"isSidechain"`
	IsMeta           bool `json:"isMeta"`
	IsCompactSummary bool `json:"isCompactSummary"`
	IsAPIError       bool `json:"isApiErrorMessage"`
	IsAborted        bool `json:"isAbortedMidStream"`
	IsShutdown       bool `json:"interruptedByShutdown"`

	Operation  string `json:"operation"`
	Content    string `json:"content"`
	Attachment struct {
		Type   string        `json:"type"`
		Prompt claudeContent `json:"prompt"`
	} `json:"attachment"`
	Compaction struct {
		Trigger string `json:"trigger"`
	} `json:"compactMetadata"`
	Permission permissionDecision `json:"permissionDecision"`
}

// isModelOutput is false for the assistant rows that Claude Code writes itself.
func (row *transcriptRow) isModelOutput() bool {
	return row.Type == "assistant" && row.Message.Model != "<synthetic>"
}

func (row *transcriptRow) isInterruptMarker() bool {
	return row.Type == "user" && row.Message.Content.isInterruptMarker()
}

// A transcriptReader reads a Claude Code transcript. A queue-operation row gives the time of a send, but usually
// not its text, so each prompt row is matched to the oldest queued message.
type transcriptReader struct {
	*launchReader
	rows           []*transcriptRow
	lastRowIndexes map[string]int            // by the ID of a model response, which has one row per block
	toolResults    map[string]*transcriptRow // by tool use ID
	dequeuedCount  int                       // pending messages that have left the queue and have no prompt row yet
}

func (r *recordingReader) readTranscript(entries []recording.Entry) error {
	r.agent = claude
	rows, hasSidechain := decodeTranscript(entries)
	if rows == nil && hasSidechain {
		return errors.New("the file is the transcript of a Claude Code sub-agent: import the transcript of its session")
	}
	reader := &transcriptReader{
		launchReader: &launchReader{recordingReader: r}, rows: rows,
		lastRowIndexes: map[string]int{}, toolResults: map[string]*transcriptRow{},
	}
	for index, row := range rows {
		reader.lastRowIndexes[row.Message.ID] = index
		for _, block := range row.Message.Content {
			reader.toolResults[block.ToolUseID] = row
		}
	}
	for index := len(rows) - 2; index >= 0; index-- {
		row, next := rows[index], rows[index+1]
		row.precedesMarker = next.isInterruptMarker() || next.precedesMarker && next.Message.Content.hasBlock("tool_result")
		row.precedesReply = next.isModelOutput() || next.precedesReply && next.IsMeta
	}
	for index, row := range rows {
		reader.line = row.line
		// A forked session begins with rows of its parent, so the file is one chat whatever their sessionId.
		reader.readRow(reader.claimChat(reader.getChat("")), index)
	}
	return nil
}

// decodeTranscript returns the rows of the main conversation, without duplicates and in the order of their
// timestamps, since Claude Code buffers some row types longer than others.
func decodeTranscript(entries []recording.Entry) (rows []*transcriptRow, hasSidechain bool) {
	seenUUIDs := map[string]bool{}
	var previousTime time.Time
	for _, entry := range entries {
		row := new(recording.Decode[transcriptRow](entry.Frame))
		hasSidechain = hasSidechain || row.IsSidechain
		isRelevant := slices.Contains([]string{"user", "assistant", "queue-operation"}, row.Type) ||
			row.Attachment.Type == "queued_command" || row.Compaction.Trigger == "auto"
		if !isRelevant || row.IsSidechain || row.IsCompactSummary || seenUUIDs[row.UUID] {
			continue
		}
		if row.Type == "attachment" || row.Timestamp.IsZero() { // An attachment has the timestamp of its enqueue row.
			row.Timestamp = previousTime
		}
		row.line, previousTime, seenUUIDs[row.UUID] = entry.Line, row.Timestamp, row.UUID != ""
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b *transcriptRow) int { return a.Timestamp.Compare(b.Timestamp) })
	return rows, hasSidechain
}

// getRow returns rows[index], or an empty row past the end.
func (r *transcriptReader) getRow(index int) *transcriptRow {
	if index < len(r.rows) {
		return r.rows[index]
	}
	return &transcriptRow{}
}

func (r *transcriptReader) readRow(c *chat, index int) {
	switch row := r.rows[index]; {
	case row.Operation == "enqueue":
		r.handleEnqueue(c, index)
	case row.Operation == "popAll":
		r.dequeuedCount = len(c.pending)
	case row.Operation != "":
		r.dequeuedCount++
	case row.Type == "attachment":
		r.handlePrompt(c, row)
	case row.Type == "system":
		c.addCompaction()
	case row.Type == "assistant":
		r.handleReply(c, index)
	case row.isInterruptMarker() && row.IsShutdown:
		c.handleShutdown("")
		c.handleExit(false)
	case row.isInterruptMarker():
		r.withdrawDequeued(c)
		r.inferStop(c)
	case row.Message.Content.hasBlock("tool_result"):
		r.handleToolResults(c, row)
	case !row.IsMeta:
		r.handlePrompt(c, row)
	case row.Message.Content.isRetryPrompt():
		c.addStep(agent.Cut)
	}
}

func (r *transcriptReader) handleEnqueue(c *chat, index int) {
	text := r.rows[index].Content
	if isTaskNotification(text) {
		r.endTask(c, text)
		return
	}
	r.withdrawDequeued(c)
	// Only an idle process dequeues a message at once and then starts a turn.
	next := r.getRow(index + 2)
	startsTurn := next.Type == "user" && !next.isInterruptMarker() && !next.Message.Content.hasBlock("tool_result")
	isResumed := next.Type == "assistant" && !next.isModelOutput() && !next.IsAPIError
	if r.getRow(index+1).Operation == "dequeue" && (startsTurn || isResumed) {
		r.inferExit(c)
	}
	r.addMessage(c).text = text
}

// addMessage adds a message whose ID is the current line number, since its text may not be known yet.
func (r *transcriptReader) addMessage(c *chat) *message {
	return r.claimChat(c).addMessage(&message{id: strconv.Itoa(r.line), acknowledged: true}, true)
}

// withdrawDequeued withdraws the messages that left the queue without a prompt row.
func (r *transcriptReader) withdrawDequeued(c *chat) {
	for ; r.dequeuedCount > 0 && len(c.pending) > 0; r.dequeuedCount-- {
		m := c.pending[0]
		r.inferences.add(m.line, inferredWithdrawal)
		m.withdrawn = true
		c.removePending(m)
		c.withdrawMessage(m)
	}
	r.dequeuedCount = 0
}

var toolUseIDPattern = regexp.MustCompile(`<tool-use-id>([^<]*)`)

func (r *transcriptReader) endTask(c *chat, notification string) {
	if match := toolUseIDPattern.FindStringSubmatch(notification); match != nil {
		c.endTask(match[1], eventTaskEnded)
		c.endSubagent(match[1])
	}
}

// handlePrompt handles a user row, or the attachment row of a message that was folded into the open turn.
func (r *transcriptReader) handlePrompt(c *chat, row *transcriptRow) {
	isFolded := row.Type == "attachment"
	text, isTextOnly := slices.Concat(row.Message.Content, row.Attachment.Prompt).extractText()
	if isCommandOutput(text) {
		return
	}
	r.dequeuedCount = max(r.dequeuedCount-1, 0)
	if isTaskNotification(text) {
		r.endTask(c, text)
		return
	}
	isCommand := strings.HasPrefix(text, "<command-") || strings.HasPrefix(text, "<bash-input>")
	// Messages that were dequeued together have consecutive rows.
	if current := c.getCurrentMessage(); !isFolded && current != nil && current.hasOutput {
		r.inferExit(c)
	}
	if len(c.pending) == 0 { // The terminal interface does not queue a message while it is idle.
		if isFolded {
			r.inferUnordered(r.line, inferredSteer)
		}
		r.addMessage(c)
	}
	m := c.pending[0]
	m.text, m.isCompaction = text, strings.Contains(text, "<command-name>/compact<") && isCommand
	if !isTextOnly {
		c.omissions.add(r.line, "an attachment is left out")
	}
	c.recordMessage(m)
	if isCommand && !m.isCompaction {
		c.omissions.add(r.line, "a slash command is sent as a message")
	}
	if isCommand && !isFolded && !row.precedesReply {
		c.endTurn(false, false)
	}
}

func (r *transcriptReader) handleReply(c *chat, index int) {
	row := r.rows[index]
	switch {
	case row.IsAPIError:
		c.endTurn(false, true)
		return
	case !row.isModelOutput():
		return
	case c.turn == nil:
		c.openTurn()
	}
	r.withdrawDequeued(c)
	c.addBlocks(row.Message.Content)
	for _, block := range row.Message.Content {
		if block.Type == "tool_use" && r.hasPrompt(block) {
			c.addPrompt(block.ID, block.ID, newClaudePrompt(block.Name, block.Input))
		}
	}
	isLastBlock := row.Message.ID == "" || r.lastRowIndexes[row.Message.ID] == index
	continuesTurn := row.IsAborted || row.Message.StopReason == "tool_use" || row.Message.Content.hasBlock("tool_use")
	// Older versions write no stop_reason, and do not mark an aborted block.
	isCutOff := row.Message.StopReason == "" && (row.precedesMarker || r.getRow(index+1).Message.Content.isRetryPrompt())
	if isLastBlock && !continuesTurn && !isCutOff {
		c.endTurn(false, false)
	}
}

// hasPrompt reports whether the tool call was a question, or has a result that names the user's decision.
func (r *transcriptReader) hasPrompt(call claudeBlock) bool {
	result := r.toolResults[call.ID]
	return len(call.Input.Questions) > 0 || result != nil && (result.Permission.isByUser() || result.Message.Content.isRejection())
}

func (r *transcriptReader) handleToolResults(c *chat, row *transcriptRow) {
	// An interrupt rejects each unfinished call, and then writes its marker.
	if row.Message.Content.isRejection() && !row.Permission.isByUser() && row.precedesMarker {
		return
	}
	for _, block := range row.Message.Content {
		isDeclined := row.Permission.Decision == "reject" || row.Message.Content.isRejection()
		p := c.prompts[block.ToolUseID]
		r.inferAnswer(c, block.ToolUseID, isDeclined)
		if p != nil && p.requestsBackground && !isDeclined {
			c.startTask(block.ToolUseID, p)
		}
		c.finishTool(block.ToolUseID)
	}
}
