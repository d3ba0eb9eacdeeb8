package fakecodex

import (
	"strings"

	"github.com/agentsim/agentsim/fakecodex/wire"
)

// An untypedRequest is a request that has no type in package wire. Params that it lacks are zero.
type untypedRequest struct {
	wire.Request `json:"-"`
	wire.Overrides
	ThreadID     string `json:"threadId"`
	TurnID       string `json:"turnId"`
	LastTurnID   string `json:"lastTurnId"`
	BeforeTurnID string `json:"beforeTurnId"`
	NumTurns     int    `json:"numTurns"`
	Ephemeral    bool   `json:"ephemeral"`
	ExcludeTurns bool   `json:"excludeTurns"`
	Name         string `json:"name"`

	Cursor        string    `json:"cursor"`
	Limit         *int      `json:"limit"`
	SortDirection string    `json:"sortDirection"`
	ItemsView     wire.View `json:"itemsView"`
	Cwds          []string  `json:"cwds"`

	Input         wire.Input `json:"input"`
	ClientID      string     `json:"clientUserMessageId"`
	SubmissionID  string     `json:"queuedSubmissionId"`
	SubmissionIDs []string   `json:"queuedSubmissionIds"`
}

// decodeParams decodes method-specific params into target. The codec has already validated them.
func (c untypedRequest) decodeParams(target any) { _ = c.Params.(wire.Call).Params.Unmarshal(target) }

// respondWithJSON responds to c with a JSON template. It always returns nil, so a handler can return its result.
func (s *step) respondWithJSON(c untypedRequest, template string, values ...any) *requestError {
	s.emitFrames(c.Answer(s.formatJSON(template, values...)))
	return nil
}

func (s *step) serveUntypedRequest(req wire.Request, p wire.Call) *requestError {
	var c untypedRequest
	if err := p.Params.Unmarshal(&c); err != nil && strings.HasPrefix(p.Name, "thread/") {
		return newInvalidRequestError("Invalid request: " + err.Error())
	}
	c.Request = req
	serveOnThread := func(newNotFoundError func(id string) *requestError, serve func(scope, untypedRequest) *requestError) *requestError {
		return s.withThread(c.ThreadID, newNotFoundError, func(t scope) *requestError { return serve(t, c) })
	}
	switch p.Name {
	case "thread/list":
		return s.listThreads(c)
	case "thread/loaded/list":
		return s.listLoadedThreads(c)
	case "thread/unsubscribe":
		return s.unsubscribeThread(c)
	case "review/start":
		return s.withLoadedThread(c.ThreadID, func(t scope) *requestError { return t.startReview(c) })
	case "thread/rollback":
		return s.withLoadedThread(c.ThreadID, func(t scope) *requestError { return t.rollBackThread(c) })
	case "thread/settings/update":
		return s.withLoadedThread(c.ThreadID, func(t scope) *requestError { return t.updateSettings(c) })
	case "thread/turns/list":
		return serveOnThread(newNotLoadedError, scope.listTurns)
	case "thread/items/list":
		return serveOnThread(newItemListError, scope.listItems)
	case "thread/fork":
		return serveOnThread(newNoRolloutError, scope.forkThread)
	case "thread/name/set":
		return serveOnThread(newNoRolloutError, scope.renameThread)
	case "thread/archive":
		return serveOnThread(newNoRolloutError, scope.archiveThread)
	case "thread/delete":
		return serveOnThread(newNoRolloutError, scope.deleteThread)
	case "thread/unarchive":
		return serveOnThread(newNotArchivedError, scope.unarchiveThread)
	case "thread/goal/get", "thread/goal/set", "thread/goal/clear":
		return serveOnThread(newThreadNotFoundError, scope.serveGoalRequest)
	case "thread/queue/add", "thread/queue/list", "thread/queue/update", "thread/queue/delete", "thread/queue/reorder", "thread/queue/start":
		return serveOnThread(newNotInStoreError, scope.serveQueueRequest)
	default:
		return s.serveStartupRequest(c)
	}
}
