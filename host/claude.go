package host

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/host/journal"
	"github.com/agentsim/agentsim/host/protocol"
)

// Claude is Claude Code, driven through stream-json.
var Claude = &Agent{
	Name: "claude", displayName: "Claude", commands: []string{"/compact", "/context"}, hasOwnQueue: true,
	newAdapter: func() adapter { return &claudeAdapter{} },
}

// claudeAdapter is the adapter for Claude Code's stream-json.
type claudeAdapter struct {
	startedSendIDs []string // messages reported as started, but not yet echoed
	interruptState interruptState
	textBlockIndex int // of the text block that is streaming, within its model message
}

// formatTextID returns the item ID of the streaming text block. A model message can have several text blocks.
func (a *claudeAdapter) formatTextID(messageID string) string {
	if a.textBlockIndex == 0 {
		return messageID
	}
	return messageID + "/" + strconv.Itoa(a.textBlockIndex)
}

type interruptState uint8

const (
	interruptNotSent interruptState = iota
	interruptSent
	interruptAccepted
	interruptRefused
)

const (
	interruptID    = "interrupt"
	stopTaskPrefix = "stop:"
)

func (a *claudeAdapter) startSession(h *Host) {
	h.ctx.Spawn(h.config.Agent.Name, wire.Launch{Resume: h.store().conversationID, Replay: true, Partial: true, Prompts: true})
	h.sendToChild(wire.Burst{wire.Initialize{ID: "initialize"}})
}

// dispatchSend writes send to the agent immediately, even if a turn is running (SEND-5).
func (a *claudeAdapter) dispatchSend(h *Host, send *journal.Send) step {
	if h.recordDispatch(send) {
		h.sendToChild(wire.Burst{wire.Message{UUID: send.ID, Text: send.Text}})
	}
	return nil
}

func (a *claudeAdapter) handleOutput(h *Host, msg any) {
	for _, frame := range msg.(wire.Burst) {
		switch f := frame.(type) {
		case wire.Initialized:
			h.markChildReady()
		case wire.Init:
			a.handleInit(h, f)
		case wire.Lifecycle:
			a.handleLifecycle(h, f)
		case wire.Echo:
			a.handleEcho(h, f.UUID)
		case wire.Stream:
			if f.Event == wire.TextDelta {
				a.textBlockIndex = f.Index
				h.appendOutput(h.currentScope(), a.formatTextID(f.ID), f.Text)
			}
		case wire.Assistant:
			a.handleAssistantMessage(h, f)
		case wire.Result:
			a.handleResult(h, f)
		case wire.Prompt:
			a.handlePrompt(h, f)
		case wire.PromptCancelled:
			h.withdrawPrompt(f.ID)
		default:
			a.handleControlFrame(h, frame)
		}
	}
}

func (a *claudeAdapter) handleControlFrame(h *Host, frame wire.Frame) {
	switch f := frame.(type) {
	case wire.Receipt:
		a.interruptState = interruptAccepted
	case wire.Failure:
		if f.ID == interruptID {
			a.interruptState = interruptRefused
		}
	case wire.Success:
		h.removeTask(strings.TrimPrefix(f.ID, stopTaskPrefix))
	case wire.TaskStarted:
		if f.Background {
			h.addTask(f.ID, f.Description)
		}
	case wire.TaskEnded:
		h.removeTask(f.ID)
	}
}

func (a *claudeAdapter) handleInit(h *Host, init wire.Init) {
	h.store().conversationID = init.Session
	if len(init.UUIDs) == 0 && h.child.turnRecordID == "" {
		h.openTurn("own-"+strconv.Itoa(h.journal().Cursor.Seq), "")
	}
}

func (a *claudeAdapter) handleLifecycle(h *Host, f wire.Lifecycle) {
	switch send := h.journal().Send(f.UUID); {
	case send == nil || send.State == protocol.Accepted:
	case f.State == wire.Started:
		a.startedSendIDs = append(a.startedSendIDs, f.UUID)
		if send.Command {
			h.child.turnRecordID = h.child.commandRecordID
		}
	case f.State == wire.Cancelled && !slices.Contains(a.startedSendIDs, f.UUID): // REAL-9
		h.endTurn(formatRecordID(f.UUID), protocol.Interrupted, protocol.NoOutcome) // no-op unless send is a command
		h.rejectSubmission(f.UUID, protocol.Cancelled, nil)
	}
}

// handleEcho accepts the message id. The first echo opens the turn, and later echoes join it (AGENT-6, REAL-7).
func (a *claudeAdapter) handleEcho(h *Host, id string) {
	if send := h.journal().Send(id); send == nil || send.State == protocol.Accepted {
		return
	}
	a.startedSendIDs = slices.DeleteFunc(a.startedSendIDs, func(started string) bool { return started == id })
	if h.child.turnRecordID == "" {
		h.openTurn(id, id)
	}
	// A message that joins a later turn than the turn it was dispatched in moves to the later turn.
	// Otherwise it would be rendered above that turn's opener, which was sent earlier.
	scope := ""
	if h.child.turnRecordID != formatRecordID(id) && h.child.turnRecordID != h.journal().Item(id).Scope {
		scope = h.child.turnRecordID
	}
	h.resolveSubmissionInScope(scope, id, func(s *protocol.Submission) { s.State, s.Reason = protocol.Accepted, "" })
}

func (a *claudeAdapter) handleAssistantMessage(h *Host, f wire.Assistant) {
	switch {
	case f.Status != 0:
		scope := h.currentScope()
		h.writeItems(&protocol.Item{ID: scope + "/" + f.ID, Kind: protocol.StatusRow, Scope: scope, Text: f.Text, Status: &protocol.Status{Red: true}})
	case f.Tool.ID == "":
		h.writeOutput(protocol.AssistantMessage, h.currentScope(), a.formatTextID(f.ID), f.Text)
		a.textBlockIndex = 0
	case f.Tool.Name != wire.AskUser:
		h.writeOutput(protocol.ToolCall, h.currentScope(), f.Tool.ID, f.Tool.Text)
	}
}

func (a *claudeAdapter) handlePrompt(h *Host, f wire.Prompt) {
	kind := protocol.Approval
	if f.Tool.Name == wire.AskUser {
		kind = protocol.Question
	}
	h.addPrompt(kind, f.ID, f.Tool.Text)
}

func (a *claudeAdapter) handleResult(h *Host, f wire.Result) {
	if strings.HasPrefix(f.Error, wire.NoConversation) { // REAL-1: the process exits, and delivery starts a new process.
		h.store().conversationID = ""
		h.killChild()
		return
	}
	// A turn without a model call, such as a command's, reports success even if it was interrupted.
	aborted := f.Reason == wire.AbortedStreaming || f.Reason == wire.AbortedTools || f.Reason == "" && a.interruptState == interruptAccepted
	h.endAgentTurn(h.child.turnRecordID, aborted, f.IsError)
}

// interruptTurn sends the interrupt of a Stop. On Claude, a Stop always terminates the child (STOP-15).
func (a *claudeAdapter) interruptTurn(h *Host) step {
	a.interruptState = interruptSent
	h.sendToChild(wire.Burst{wire.Interrupt{ID: interruptID, CancelQueued: true}})
	h.setDeadline("the Stop's grace", h.config.Timeouts.Grace)
	return awaitGracePeriod{}
}

// awaitGracePeriod responds to the Stop once the interrupt is answered, waits for the interrupted turn
// to end, and then terminates the child (STOP-16).
type awaitGracePeriod struct{}

func (s awaitGracePeriod) advance(h *Host) step {
	if h.child == nil {
		return h.finishSuccessfulStop()
	}
	state := h.child.adapter.(*claudeAdapter).interruptState
	if state == interruptSent && h.hasPendingDeadline() {
		return s
	}
	h.respondToStop(true)
	if state == interruptAccepted && h.hasPendingDeadline() && (h.runningTurnID() != "" || h.hasInFlightSend()) {
		return s
	}
	return h.terminateChildForStop("")
}

// cancelPrompt denies an approval, so that the turn continues. For a question it starts a Stop (CANCEL-2).
func (a *claudeAdapter) cancelPrompt(h *Host, c call, prompt *protocol.Item) step {
	if prompt.Kind == protocol.Question {
		h.writeItems(withPromptState(prompt, protocol.PromptCancelled))
		return h.startStop(c)
	}
	h.dismissPrompt(c, prompt)
	if !h.isActionable(h.journal().Item(prompt.ID)) {
		a.answerPrompt(h, prompt, false)
	}
	return nil
}

func (a *claudeAdapter) answerPrompt(h *Host, prompt *protocol.Item, accept bool) {
	answer := wire.Answer{ID: agentRequestID(prompt), Behavior: wire.Allow}
	if !accept {
		answer.Behavior, answer.Message = wire.Deny, "The person declined."
	} else if prompt.Kind == protocol.Question {
		answer.Input = wire.ToolUse{Name: wire.AskUser, Text: prompt.Text}.BuildAnswerInput("Yes")
	}
	h.sendToChild(wire.Burst{answer})
}

func (a *claudeAdapter) stopTask(h *Host, id string) {
	h.sendToChild(wire.Burst{wire.StopTask{ID: stopTaskPrefix + id, TaskID: id}})
}

func (a *claudeAdapter) rewindToTurn(h *Host, c call, _ *protocol.Item) step {
	return h.refuseCall(c, protocol.MethodNotFound)
}
