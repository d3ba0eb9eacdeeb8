package fakecodex

import (
	"cmp"
	"encoding/json/jsontext"
	"strings"

	"github.com/agentsim/agentsim/fakecodex/wire"
)

// A goal is stored and reported, but does not affect turns. The zero value means no goal.
type goal struct {
	Objective, Status    string
	Budget               int64 // in tokens; 0 means no budget
	CreatedAt, UpdatedAt int64
}

func (t scope) formatGoal() wire.Raw {
	g := t.Details.Goal
	if g == (goal{}) {
		return ""
	}
	var budget any
	if g.Budget > 0 {
		budget = g.Budget
	}
	return t.formatJSON(`{"threadId":%,"objective":%,"status":%,"tokenBudget":%,"tokensUsed":0,"timeUsedSeconds":0,"createdAt":%,"updatedAt":%}`,
		t.ID, g.Objective, g.Status, budget, g.CreatedAt, g.UpdatedAt)
}

func (t scope) serveGoalRequest(c untypedRequest) *requestError {
	if err := t.requirePersistent("goals"); err != nil {
		return err
	}
	switch {
	case t.Details.Archived:
		return newThreadNotFoundError(t.ID)
	case c.Method() == "thread/goal/get":
		return t.respondWithJSON(c, `{"goal":%}`, t.formatGoal())
	case c.Method() == "thread/goal/set":
		return t.setGoal(c)
	case t.Details.Goal == goal{}:
		return t.respondWithJSON(c, `{"cleared":false}`)
	}
	t.updateMetadata(func(meta *metadata) { meta.Goal = goal{} })
	t.emitFrames(c.Answer(wire.Raw(`{"cleared":true}`)))
	t.reportGoal()
	return nil
}

func (t scope) setGoal(c untypedRequest) *requestError {
	g, now := t.Details.Goal, t.getTimeMs()/1000
	var p struct {
		Objective *string        `json:"objective"`
		Status    string         `json:"status"`
		Budget    jsontext.Value `json:"tokenBudget"` // null removes the budget
	}
	c.decodeParams(&p)
	if p.Objective != nil {
		g.Objective = strings.TrimSpace(*p.Objective)
	}
	_ = wire.Raw(p.Budget).Unmarshal(&g.Budget) // Validated by the codec.
	switch {
	case g.Objective == "" && p.Objective != nil:
		return newInvalidRequestError("goal objective must not be empty")
	case g.Budget <= 0 && p.Budget.Kind() == '0':
		return newInvalidRequestError("goal budgets must be positive when provided")
	case g.Objective == "":
		return newInvalidRequestError("cannot update goal for thread " + t.ID + ": no goal exists")
	}
	g.Status, g.CreatedAt, g.UpdatedAt = cmp.Or(p.Status, g.Status, "active"), cmp.Or(g.CreatedAt, now), now
	t.updateMetadata(func(meta *metadata) { meta.Goal, meta.Preview = g, cmp.Or(meta.Preview, g.Objective) })
	t.emitFrames(c.Answer(t.formatJSON(`{"goal":%}`, t.formatGoal())))
	t.reportGoal()
	return nil
}

func (t scope) reportGoal() {
	if goal := t.formatGoal(); goal != "" {
		t.broadcastNotice("thread/goal/updated", `,"turnId":null,"goal":%`, goal)
	} else {
		t.broadcastNotice("thread/goal/cleared", "")
	}
}
