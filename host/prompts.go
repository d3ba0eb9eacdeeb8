package host

import (
	"fmt"
	"strings"

	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
)

// formatPromptID returns the item ID for requestID. It includes the fence, because request IDs restart in each process.
func (h *Host) formatPromptID(requestID string) string {
	return fmt.Sprintf("prompt:%d:%s", h.child.fence, requestID)
}

// agentRequestID returns the agent's request ID for prompt.
func agentRequestID(prompt *protocol.Item) string { return strings.SplitN(prompt.ID, ":", 3)[2] }

func (h *Host) addPrompt(kind protocol.Kind, requestID, text string) {
	h.writeItems(&protocol.Item{ID: h.formatPromptID(requestID), Kind: kind, Scope: h.currentScope(), Text: text, Prompt: protocol.PromptPending})
}

// withdrawPrompt cancels the prompts of a request that the agent has withdrawn.
func (h *Host) withdrawPrompt(requestID string) {
	id := h.formatPromptID(requestID)
	h.writeItems(h.newCancelledPrompts(func(prompt *protocol.Item) bool {
		return prompt.ID == id || strings.HasPrefix(prompt.ID, id+" ")
	})...)
}

// newCancelledPrompts returns cancelled copies of the pending prompts that satisfy match. The caller writes them.
func (h *Host) newCancelledPrompts(match func(*protocol.Item) bool) (cancelled []*protocol.Item) {
	for _, item := range h.journal().Items {
		if item.Prompt == protocol.PromptPending && match(item) {
			cancelled = append(cancelled, withPromptState(item, protocol.PromptCancelled))
		}
	}
	return cancelled
}

func withPromptState(prompt *protocol.Item, state protocol.PromptState) *protocol.Item {
	next := *prompt
	next.Prompt = state
	return &next
}

func (h *Host) isActionable(prompt *protocol.Item) bool {
	return prompt.Prompt == protocol.PromptPending && h.child != nil && h.child.fence == prompt.Fence // WORK-1
}

func (h *Host) actionablePromptIDs() (ids []string) {
	for _, item := range h.journal().Items {
		if h.isActionable(item) {
			ids = append(ids, item.ID)
		}
	}
	return ids
}

// findPendingPrompt returns the prompt c.Target if it is still pending at c.Revision, or else nil (DATA-3).
func (h *Host) findPendingPrompt(c call) *protocol.Item {
	if prompt := h.journal().Item(c.Target); prompt != nil && prompt.Prompt == protocol.PromptPending && prompt.Revision == c.Revision {
		return prompt
	}
	return nil
}

func (h *Host) answerPrompt(c call) step {
	prompt := h.findPendingPrompt(c)
	if prompt == nil {
		return h.refuseCall(c, protocol.NotApplicable)
	}
	canAnswer := h.isActionable(prompt) && h.child.phase == phaseReady
	if h.config.Bug == bug.StaleAnswerForwarded {
		canAnswer = true
	}
	switch {
	case !canAnswer:
		return h.refuseCall(c, protocol.PromptOwnerEnded) // WORK-4
	case !h.commitCall(c, FailWrite):
		return h.refuseCall(c, protocol.NotWritten)
	}
	h.writeItems(withPromptState(prompt, protocol.PromptResolved))
	if h.child != nil {
		h.child.adapter.answerPrompt(h, prompt, !c.Decline)
	}
	return h.sendResponse(c, protocol.Response{})
}

func (h *Host) cancelPrompt(c call) step {
	prompt := h.findPendingPrompt(c)
	switch {
	case prompt == nil:
		return h.sendResponse(c, protocol.Response{})
	case h.isActionable(prompt) && prompt.Scope == h.runningTurnID() && h.child.phase == phaseReady:
		return h.child.adapter.cancelPrompt(h, c, prompt)
	}
	if h.config.Bug == bug.StaleCancelStopsTurn {
		c.Turn = ""
		return h.startStop(c)
	}
	return h.dismissPrompt(c, prompt) // CANCEL-3
}

func (h *Host) dismissPrompt(c call, prompt *protocol.Item) step {
	if !h.commitCall(c, FailWrite) {
		return h.refuseCall(c, protocol.NotWritten)
	}
	h.writeItems(withPromptState(prompt, protocol.PromptCancelled))
	return h.sendResponse(c, protocol.Response{Cancelled: true})
}
