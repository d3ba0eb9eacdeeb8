package fakecodex

import (
	"cmp"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// A review is the state of a turn that review/start began. The reviewer runs as an inner turn, whose ID
// appears only in turn/started and the history, and is the one that turn/interrupt requires.
type review struct {
	innerTurnID string
	enteredItem wire.Item
	lastReply   string
}

// getStartedID returns the ID that turn/started reports.
func (t *turn) getStartedID() string {
	if t.review != nil {
		return t.review.innerTurnID
	}
	return t.id
}

func (t scope) startReview(c untypedRequest) *requestError {
	var p struct {
		Delivery string `json:"delivery"`
		Target   struct {
			Type         string `json:"type"`
			Instructions string `json:"instructions"`
		} `json:"target"`
	}
	c.decodeParams(&p)
	switch {
	case p.Delivery == "detached":
		return &requestError{code: wire.MethodNotFound, message: "fakecodex does not implement review/start with detached delivery"}
	case p.Target.Type == "custom" && p.Target.Instructions == "":
		return newInvalidRequestError("instructions must not be empty")
	}
	m := message{Text: cmp.Or(p.Target.Instructions, "current changes")}
	t.emitEvent(m.newEvent(agent.Received, ""))
	t.abortTurn()
	t.pickTurnForMessage(m)
	response := newTurnResult(t.turn.id).Turn
	response.Root, response.Items = "null", []wire.Item{{Type: wire.UserMessage, ID: t.turn.id, Input: m.Input}}
	t.emitFrames(c.Answer(t.formatJSON(`{"turn":%,"reviewThreadId":%}`, response, t.ID)))
	t.warnIfUnknownModel()
	t.turn.rootID = t.turn.id
	t.turn.review = &review{innerTurnID: t.newTurnID(), enteredItem: t.emitReviewItem(wire.EnteredReviewMode, m.Text)}
	t.warnIfUnknownModel()
	return nil
}

func (t scope) emitReviewItem(kind wire.ItemType, text string) wire.Item {
	item := t.newItem(kind, wire.Input{Text: text})
	if kind != wire.AgentMessage {
		item.Members = t.formatJSON(`{"review":%}`, text)
	}
	t.emitItemStarted(t.turn.id, item)
	return t.emitItemCompleted(t.turn.id, item)
}

// finishReview reports the result of the review, and adds the outer turn to the history. The inner turn never ends.
func (t scope) finishReview(status wire.Status) {
	r, outer := t.turn.review, t.getLastTurn().clone()
	t.turn.review, t.turn.rootID = nil, ""
	const noOutput = "Reviewer failed to output a response."
	summary, reply := noOutput, "Review was interrupted. Please re-run /review and wait for it to complete."
	if status == wire.Completed && r.lastReply != "" {
		summary, reply = r.lastReply, r.lastReply
	}
	outer.ID, outer.Root = t.turn.id, ""
	outer.Items = []wire.Item{r.enteredItem, t.emitReviewItem(wire.ExitedReviewMode, summary), t.emitReviewItem(wire.AgentMessage, reply)}
	t.commitChange(change{OpenedTurn: outer})
	t.emitEvent(agent.Event{Kind: agent.Output, Turn: t.turn.id, Text: reply})
}
