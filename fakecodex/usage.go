package fakecodex

import (
	"cmp"
	"slices"

	"github.com/agentsim/agentsim/fakecodex/wire"
)

// The token usage of each model call.
const inputTokens, outputTokens = 10, 5

// defaultContextWindow is the context window of a model that is not in the catalogue.
const defaultContextWindow = 272_000

// getFullInputTokens returns the input tokens of a model call with a "full:" step. They fill the default context window too.
func (p *profile) getFullInputTokens() int {
	if p.contextWindow == 0 {
		return defaultContextWindow * 99 / 100
	}
	return 99_000
}

// isContextFull reports whether the last model call reached the compaction threshold, 90% of the context window.
func (t scope) isContextFull() bool {
	return t.findLastTurnWithUsage().IsLastCallFull && t.getFullInputTokens() >= t.contextWindow*9/10
}

// reportUsage is called after every model call that received a response, successful or not.
func (t scope) reportUsage() {
	if t.turn.review != nil {
		t.turn.hasUnrecordedCall = false
		return
	}
	t.recordUsage()
	t.reportNonzeroUsage(t.turn.id, t.countReportedCalls())
	t.reportRateLimits()
}

// recordUsage stores the thread's cumulative model call count in the current turn's record.
func (t scope) recordUsage() {
	turn, callCount, last := t.turn, t.countAllCalls(), t.findLastTurnWithUsage()
	fullCallCount, isLastCallFull := last.FullCallCount, last.IsLastCallFull
	if turn.hasUnrecordedCall {
		isLastCallFull = turn.isResponseFull
		if isLastCallFull {
			fullCallCount++
		}
	}
	turn.hasUnrecordedCall, turn.isResponseFull = false, false
	t.updateTurn(turn.id, func(stored *turnRecord) {
		stored.CallCount, stored.FullCallCount, stored.IsLastCallFull = callCount, fullCallCount, isLastCallFull
	})
	turn.isCompactionDue = t.isContextFull() && !turn.isCompaction
}

// findLastTurnWithUsage returns the last turn that reported token usage, or an empty turnRecord.
func (r *record) findLastTurnWithUsage() *turnRecord {
	for _, turn := range slices.Backward(r.Turns) {
		if turn.CallCount > 0 {
			return turn
		}
	}
	return &turnRecord{}
}

func (r *record) countReportedCalls() int { return r.findLastTurnWithUsage().CallCount }

// countAllCalls returns the model call count, including a finished call that is not yet reported.
func (t *thread) countAllCalls() int {
	if t.turn != nil && t.turn.hasUnrecordedCall {
		return t.countReportedCalls() + 1
	}
	return t.countReportedCalls()
}

// reportSavedUsage repeats the last stored usage report. If that report belongs to a turn with a compaction,
// the current release sends the ID of the first turn instead.
func (t scope) reportSavedUsage() {
	turn := t.findLastTurnWithUsage()
	switch {
	case t.turn != nil && t.turn.hasUnrecordedCall:
		turn = t.getLastTurn()
	case !t.isLegacy() && slices.ContainsFunc(turn.Items, func(item wire.Item) bool { return item.Type == wire.ContextCompaction }):
		turn = t.Turns[0]
	}
	t.reportNonzeroUsage(turn.ID, t.countAllCalls())
}

// reportLiveUsage reports usage under the last completed or failed turn or, if there is none, the last turn.
func (t scope) reportLiveUsage() {
	turnID := ""
	for _, turn := range slices.Backward(t.Turns) {
		turnID = cmp.Or(turnID, turn.ID)
		if turn.Status == wire.Completed || turn.Status == wire.Failed {
			turnID = turn.ID
			break
		}
	}
	t.reportNonzeroUsage(turnID, t.countAllCalls())
}

func (t scope) reportNonzeroUsage(turnID string, callCount int) {
	if callCount > 0 {
		t.emitTokenUsage(turnID, callCount)
	}
}

func (t scope) emitTokenUsage(turnID string, callCount int) {
	formatUsage := func(callCount, fullCallCount int) wire.Raw {
		input := (callCount-fullCallCount)*inputTokens + fullCallCount*t.getFullInputTokens()
		return t.formatJSON(`{"totalTokens":%,"inputTokens":%,"cachedInputTokens":0,<"cacheWriteInputTokens":0,>"outputTokens":%,"reasoningOutputTokens":0}`,
			input+callCount*outputTokens, input, callCount*outputTokens)
	}
	stored, lastUsage := t.findLastTurnWithUsage(), formatUsage(1, 0)
	if stored.IsLastCallFull {
		lastUsage = formatUsage(1, 1)
	}
	t.emitNotice("thread/tokenUsage/updated", `,"turnId":%,"tokenUsage":{"total":%,"last":%,"modelContextWindow":%}`,
		turnID, formatUsage(callCount, stored.FullCallCount), lastUsage, cmp.Or(t.contextWindow, defaultContextWindow)*95/100)
}

func (t scope) reportRateLimits() {
	t.emitFrames(wire.Notice{Name: "account/rateLimits/updated", Params: t.formatJSON(
		`{"rateLimits":{"limitId":"codex","limitName":null,<"normalModelSlug":null,>"primary":null,"secondary":null,"credits":null,` +
			`"individualLimit":null,<"spendControlReached":null,>"planType":null,"rateLimitReachedType":null}}`)})
}
