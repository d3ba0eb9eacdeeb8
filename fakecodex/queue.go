package fakecodex

import (
	"slices"
	"strings"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// A queuedMessage is a persisted message that will start its own turn.
type queuedMessage struct {
	ID string
	message
}

func (t scope) formatQueueEntry(q queuedMessage) wire.Raw {
	return t.formatJSON(`{"id":%,"input":%,"clientUserMessageId":%,"responsesapiClientMetadata":null}`, q.ID, q.Input, q.ClientID)
}

func (t scope) reportQueueChange() { t.emitNotice("thread/queue/changed", "") }

func (r *record) findQueueIndex(id string) int {
	return slices.IndexFunc(r.Queue, func(q queuedMessage) bool { return q.ID == id })
}

func (t scope) serveQueueRequest(c untypedRequest) *requestError {
	if err := t.requirePersistent("queued submissions"); err != nil {
		return err
	}
	operation, i := strings.TrimPrefix(c.Method(), "thread/queue/"), t.findQueueIndex(c.SubmissionID)
	switch {
	case t.Details.Archived:
		return newArchivedError(t.ID)
	case c.Input == wire.NoInput:
		return newInvalidRequestError("only user input can be added to the user-message queue")
	case operation == "add":
		t.enqueueMessage(c)
		return nil
	case operation == "list":
		return t.listQueue(c)
	case operation == "reorder":
		return t.reorderQueue(c)
	case operation == "start":
		return t.startQueuedMessage(c)
	case operation == "delete" && i < 0:
		return t.respondWithJSON(c, `{"deleted":false}`)
	case i < 0:
		return newNotQueuedError(c.SubmissionID)
	case operation == "delete":
		t.emitEvent(t.Queue[i].newEvent(agent.Dropped, ""))
		t.spliceQueue(i, i+1)
		t.emitFrames(c.Answer(wire.Raw(`{"deleted":true}`)))
	default:
		t.spliceQueue(i, i+1, queuedMessage{ID: t.Queue[i].ID, Input: c.Input, ClientID: t.Queue[i].ClientID})
		t.emitFrames(c.Answer(t.formatJSON(`{"queuedSubmission":%}`, t.formatQueueEntry(t.Queue[i]))))
	}
	t.reportQueueChange()
	return nil
}

func newNotQueuedError(id string) *requestError {
	return newInvalidRequestError("queued submission not found: " + id)
}

func (t scope) enqueueMessage(c untypedRequest) {
	q := queuedMessage{ID: t.newTurnID(), Input: c.Input, ClientID: c.ClientID}
	t.emitEvent(q.newEvent(agent.Received, ""))
	t.spliceQueue(len(t.Queue), len(t.Queue), q)
	response := c.Answer(t.formatJSON(`{"queuedSubmission":%}`, t.formatQueueEntry(q)))
	if t.canAdvanceQueue() {
		t.reportQueueChange()
		t.dequeueMessage(0)
		t.reportQueueChange()
		t.emitFrames(response)
	} else {
		t.emitFrames(response)
		t.reportQueueChange()
	}
}

func (t scope) listQueue(c untypedRequest) *requestError {
	var entries []wire.Raw
	for _, q := range t.Queue {
		entries = append(entries, t.formatQueueEntry(q))
	}
	return t.respondWithOffsetPage(c, entries)
}

func (t scope) reorderQueue(c untypedRequest) *requestError {
	if len(c.SubmissionIDs) != len(t.Queue) || slices.ContainsFunc(t.Queue, func(q queuedMessage) bool { return !slices.Contains(c.SubmissionIDs, q.ID) }) {
		return newInvalidRequestError("queue reorder must include every queued submission exactly once")
	}
	t.spliceQueue(0, len(t.Queue), slices.SortedFunc(slices.Values(t.Queue), func(a, b queuedMessage) int {
		return slices.Index(c.SubmissionIDs, a.ID) - slices.Index(c.SubmissionIDs, b.ID)
	})...)
	t.emitFrames(c.Answer(wire.Empty{}))
	t.reportQueueChange()
	return nil
}

func (t scope) startQueuedMessage(c untypedRequest) *requestError {
	i := t.findQueueIndex(c.SubmissionID)
	switch {
	case !t.isLoaded():
		return newInvalidRequestError("resume the thread before starting a queued message")
	case c.SubmissionID != "" && i < 0:
		return newNotQueuedError(c.SubmissionID)
	case len(t.Queue) == 0:
		return newInvalidRequestError("queue is empty")
	case t.turn != nil:
		return newInvalidRequestError("thread already has an active or pending turn")
	}
	t.emitFrames(c.Answer(t.formatJSON(`{"turn":%}`, newTurnResult(t.dequeueMessage(max(i, 0))).Turn)))
	t.reportQueueChange()
	return nil
}

// canAdvanceQueue reports whether the next entry starts automatically. It does not after an interrupt.
func (t *thread) canAdvanceQueue() bool {
	return len(t.Queue) > 0 && t.isLoaded() && t.turn == nil && !t.isLastTurnStopped()
}

// advanceQueue starts the next entry if it can. Codex sends thread/queue/changed either before or after picking the turn.
func (t scope) advanceQueue() {
	switch {
	case !t.canAdvanceQueue():
	case t.c.Choose("reports the queue first", "picks the turn first") == 0:
		t.reportQueueChange()
		t.dequeueMessage(0)
	default:
		t.dequeueMessage(0)
		t.reportQueueChange()
	}
}

func (t scope) dequeueMessage(i int) (turnID string) {
	turnID = t.pickTurnForMessage(t.Queue[i].message)
	t.spliceQueue(i, i+1)
	t.warnIfUnknownModel()
	return turnID
}
