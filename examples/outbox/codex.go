package outbox

import (
	"encoding/json"
	"strings"

	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

type object = map[string]any

type turnStatus struct{ ID, Status string }

// A frame is the part of a message from Codex that the host reads.
type frame struct {
	ID     any
	Method string
	Error  *struct{ Message string }
	Result struct {
		Thread struct{ ID string }
		Turn   turnStatus
	}
	Params struct {
		ThreadID, TurnID string
		Turn             turnStatus
		Item             struct{ ClientID string }
	}
}

const (
	threadRequestID    = "thread"
	interruptRequestID = "interrupt"
	methodNotFound     = -32601
)

func (h *host) writeFrame(f object) {
	if json.NewEncoder(h.process).Encode(f) != nil {
		h.process.Kill()
	}
}

func (h *host) sendRequest(id, method string, params object) {
	h.writeFrame(object{"id": id, "method": method, "params": params})
}

func (h *host) openThread() {
	if h.threadID == "" {
		h.sendRequest(threadRequestID, "thread/start", object{})
	} else {
		h.sendRequest(threadRequestID, "thread/resume", object{"threadId": h.threadID})
	}
}

func (h *host) startTurn() {
	if h.turn != nil && h.process.isThreadOpen {
		message := h.getLastMessage()
		input := []object{{"type": "text", "text": message.Text}}
		h.sendRequest(message.ID, "turn/start", object{"threadId": h.threadID, "input": input, "clientUserMessageId": message.ID})
	}
}

// sendInterrupt does nothing before turn/started, because Codex would refuse the request.
func (h *host) sendInterrupt() {
	if h.turn != nil && h.turn.stopDeadline != nil && h.process.liveTurnID != "" {
		h.sendRequest(interruptRequestID, "turn/interrupt", object{"threadId": h.threadID, "turnId": h.process.liveTurnID})
	}
}

func (h *host) handleFrame(f frame) {
	switch {
	case f.Method == "":
		h.handleResponse(f)
	case f.ID != nil:
		h.writeFrame(object{"id": f.ID, "error": object{"code": methodNotFound, "message": "not supported"}})
	case f.Params.ThreadID != h.threadID: // a sub-agent's thread
	case f.Method == "turn/started":
		h.process.liveTurnID = f.Params.Turn.ID
		h.sendInterrupt()
	case f.Method == "turn/completed":
		h.process.liveTurnID, h.process.lastTurn = "", f.Params.Turn
	case h.turn != nil && f.Params.Item.ClientID == h.getLastMessage().ID:
		h.turn.id, h.getLastMessage().Delivery = f.Params.TurnID, driver.DeliveryDelivered
	}
	if h.turn != nil && h.turn.id != "" && h.turn.id == h.process.lastTurn.ID {
		h.endTurn(driver.DeliveryUnknown)
	}
}

func (h *host) handleResponse(f frame) {
	switch {
	case f.ID == threadRequestID && f.Error == nil:
		h.threadID, h.process.isThreadOpen = f.Result.Thread.ID, true
		h.startTurn()
	case f.ID == threadRequestID && strings.HasPrefix(f.Error.Message, "no rollout found"):
		h.threadID = ""
		h.openThread()
	case f.ID == threadRequestID:
		h.process.Kill()
	case h.turn == nil || f.ID != h.getLastMessage().ID:
	case f.Error != nil:
		h.endTurn(driver.DeliveryUndelivered)
	case h.turn.id == "":
		h.turn.id = f.Result.Turn.ID
	}
}
