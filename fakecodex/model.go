package fakecodex

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// defaultRetryCount is the default of stream_max_retries.
const defaultRetryCount = 5

// runStep executes the next step of the model's response.
func (t scope) runStep() {
	turn, step := t.turn, t.turn.script
	if !turn.isResponseOpen {
		_, t.laterSteps = step.SplitResponse()
		turn.hasNotification = false
	}
	switch step.Verb {
	case agent.Fail:
		if turn.isMultiStep {
			t.disconnectStream(step.Text, t.Retries)
		} else {
			t.failModelCall(step.Text)
		}
	case agent.Cut:
		t.emitReplyText(step.Text)
		t.disconnectStream("stream closed before response.completed", max(t.Retries, t.CutRetries))
	case agent.Full:
		turn.isResponseFull = true
		t.advanceScript()
	case agent.Think:
		t.emitReasoning(step.Text)
		t.advanceScript()
	case agent.Say, agent.Hold:
		endChildTurn := t.startChildTurn()
		t.emitReplyText(step.Text)
		endChildTurn()
		turn.script = agent.Script{Rest: step.Rest}
		t.holdOrEndReply(step.Verb)
	default:
		calls, _ := step.SplitResponse()
		t.queueToolCalls(calls)
	}
}

// advanceScript moves to the next step of the response, or ends the response if there is none.
func (t scope) advanceScript() {
	turn := t.turn
	if next := turn.script.Next(); next.Verb != "" {
		turn.phase, turn.script, turn.isResponseOpen = phaseCalling, next, true
		return
	}
	t.endResponse()
	t.reportUsage()
	if turn.hasNotification {
		t.scheduleFollowUpCall()
	} else {
		turn.enterIdlePhase()
	}
}

// endResponse marks the model's response as complete.
func (t scope) endResponse() {
	t.turn.hasUnrecordedCall, t.turn.isResponseOpen, t.turn.retryCount = true, false, 0
}

// scheduleFollowUpCall schedules the model call that follows a tool result, a notification or a disconnected stream.
func (t scope) scheduleFollowUpCall() {
	t.turn.scheduleModelCall(cmp.Or(t.laterSteps, agent.Script{Verb: agent.Say, Text: "done"}))
}

// runCompaction simulates the model call of a compaction. Its text is not sent to the host.
func (t scope) runCompaction() {
	t.startItem(t.newItem(wire.ContextCompaction, wire.Input{}))
	if t.turn.isCompaction {
		t.turn.script = agent.Script{}
	}
	if script := agent.ResolveScript(t.CompactPrompt, nil); script.Verb == agent.Fail {
		t.failModelCall(script.Text)
	} else {
		t.reportUsage()
		t.holdOrEndReply(script.Verb)
	}
}

func (t scope) emitReplyText(text string) {
	t.startItem(t.newItem(wire.AgentMessage, wire.Input{}))
	item := t.turn.openItem
	item.Text = text
	if t.turn.review != nil { // A review reports only its last reply, when it ends.
		return
	}
	t.burst = slices.Grow(t.burst, strings.Count(text, " ")+1)
	for token := range strings.SplitAfterSeq(text, " ") {
		if token != "" {
			t.emitFrames(wire.Delta{Thread: t.ID, Turn: t.turn.id, Item: item.ID, Text: token})
		}
	}
	t.emitEvent(agent.Event{Kind: agent.Output, Turn: t.turn.id, Text: text})
}

func (t scope) emitReasoning(text string) {
	item := t.newItem(wire.Reasoning, wire.Input{})
	item.Members = `{"summary":[],"content":[]}`
	t.emitItemStarted(t.turn.id, item)
	t.emitNotice("item/reasoning/summaryPartAdded", `,"turnId":%,"itemId":%,"summaryIndex":0`, t.turn.id, item.ID)
	for token := range strings.SplitAfterSeq(text, " ") {
		if token != "" {
			t.emitNotice("item/reasoning/summaryTextDelta", `,"turnId":%,"itemId":%,"delta":%,"summaryIndex":0`, t.turn.id, item.ID, token)
		}
	}
	item.Members = t.formatJSON(`{"summary":[%],"content":[]}`, text)
	t.recordItem(t.turn.id, t.emitItemCompleted(t.turn.id, item))
}

func (t scope) holdOrEndReply(verb agent.Verb) {
	if verb == agent.Hold && !t.isHealed {
		t.turn.phase, t.turn.isStreamHeld = phaseStreaming, true
	} else {
		t.endReply()
	}
}

// endReply completes the open agent message or compaction.
func (t scope) endReply() {
	turn := t.turn
	switch {
	case turn.isCompacting():
		t.endCompaction()
		return
	case turn.review != nil:
		turn.review.lastReply, turn.openItem = turn.openItem.Text, nil
	default:
		t.recordItem(turn.id, t.completeItem())
	}
	t.advanceScript()
}

func (t scope) endCompaction() {
	turn := t.turn
	t.endResponse()
	t.reportUsage()
	t.reportUsage()
	t.recordItem(turn.id, t.completeItem())
	if t.isLegacy() {
		t.emitWarning("Heads up: Long threads and multiple compactions can cause the model to be less accurate. Start a new thread when possible to keep threads small and targeted.")
	}
	if turn.script.Verb == "" {
		turn.enterIdlePhase()
	} else {
		turn.scheduleModelCall(turn.script)
	}
}

// disconnectStream ends the response early. The open item stays open, and a retry continues the script.
func (t scope) disconnectStream(cause string, maxRetryCount int) {
	turn, failure := t.turn, newModelError(0, cause)
	turn.openItem, turn.isResponseOpen, turn.isResponseFull = nil, false, false
	t.reportUsage()
	if turn.retryCount >= maxRetryCount {
		t.failTurn(failure)
		return
	}
	turn.retryCount++
	t.reportRetry(turn.retryCount, maxRetryCount, 0, failure.Message)
	t.scheduleFollowUpCall()
}

// failModelCall fails a model call and all its retries, with the HTTP status at the start of text or,
// if text has no status, with a disconnected stream.
func (t scope) failModelCall(text string) {
	status, _ := strconv.Atoi(text[:min(3, len(text))])
	failure := newModelError(status, text)
	switch {
	case status == 429:
		failure.Message += t.rateLimitAdvice
	case !t.isLegacy() || status <= 400:
	case status == 500:
		failure.Message = strings.ReplaceAll(failure.Message, "’", "'")
	default:
		failure.Info = `"other"`
	}
	for attempt := 1; ; attempt++ {
		if status < 400 {
			t.reportUsage()
		}
		if attempt > t.Retries || status == 400 || status == 429 {
			break
		}
		t.reportRetry(attempt, t.Retries, status, failure.Message)
	}
	t.failTurn(failure)
}

func (t scope) failTurn(failure wire.TurnError) {
	t.setStatus(wire.SystemError)
	t.emitFrames(wire.Error{Error: failure, Thread: t.ID, Turn: t.turn.id})
	t.turn.failure, t.turn.isCompactionDue = &failure, false
	t.turn.enterIdlePhase()
	// Pending messages are still recorded, and the legacy profile also replies to them.
	for len(t.turn.inbox) > 0 && t.turn.withholdFault == "" {
		if t.isLegacy() {
			return
		}
		t.recordNextMessage()
		t.completeItem()
	}
	t.endTurn(wire.Completed)
}

func (t scope) reportRetry(attempt, limit, status int, cause string) {
	var code any
	if status > 400 && status != 500 {
		code = status
	}
	t.sendFrames(wire.Error{WillRetry: true, Thread: t.ID, Turn: t.turn.id, Error: wire.TurnError{
		Message: fmt.Sprintf("Reconnecting... %d/%d", attempt, limit),
		Info:    t.formatJSON(`{"responseStreamDisconnected":{"httpStatusCode":%}}`, code),
		Details: cause,
	}})
}

func newModelError(status int, text string) wire.TurnError {
	withStatus := func(kind string) wire.Raw { return wire.Raw(fmt.Sprintf(`{%q:{"httpStatusCode":%d}}`, kind, status)) }
	switch {
	case status < 400:
		return wire.TurnError{Message: "stream disconnected before completion: " + text, Info: `"other"`}
	case status == 400:
		return wire.TurnError{Message: `{"error": {"message": ` + quoteString(text) + `}}`, Info: `"other"`}
	case status == 429:
		return wire.TurnError{Message: "exceeded retry limit, last status: 429 Too Many Requests", Info: withStatus("responseTooManyFailedAttempts")}
	case status == 500:
		return wire.TurnError{Message: "We’re currently experiencing high demand, which may cause temporary errors.", Info: `"internalServerError"`}
	default:
		return wire.TurnError{
			Message: fmt.Sprintf("unexpected status %d %s: %s, url: http://127.0.0.1/v1/responses", status, cmp.Or(statusTexts[status], "<unknown status code>"), text),
			Info:    withStatus("httpConnectionFailed"),
		}
	}
}

// statusTexts avoids importing net/http, which would slow startup.
var statusTexts = map[int]string{
	401: "Unauthorized", 402: "Payment Required", 403: "Forbidden", 404: "Not Found", 408: "Request Timeout",
	409: "Conflict", 413: "Payload Too Large", 422: "Unprocessable Entity", 501: "Not Implemented",
	502: "Bad Gateway", 503: "Service Unavailable", 504: "Gateway Timeout",
}
