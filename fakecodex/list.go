package fakecodex

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsim/agentsim/fakecodex/wire"
)

// A cursor is an index in a list, counted from the oldest entry. It is opaque to hosts.
type cursor struct {
	List          string `json:"list"`
	Ordinal       int    `json:"ordinal"`
	IncludeAnchor bool   `json:"includeAnchor"`
}

func (c cursor) String() string {
	return string(wire.Dialect{}.Format(`{"list":%,"ordinal":%,"includeAnchor":%}`, c.List, c.Ordinal, c.IncludeAnchor))
}

func (t scope) buildCursors() (c wire.Cursors) {
	itemCount := 0
	for i, turn := range t.Turns {
		c.Turns = cursor{List: "turns of " + t.ID, Ordinal: i, IncludeAnchor: true}.String()
		itemCount += len(turn.Items)
		if itemCount > 0 {
			c.Items = cursor{List: "items of " + t.ID, Ordinal: itemCount - 1, IncludeAnchor: true}.String()
		}
	}
	return c
}

// formatPage returns the JSON members of one page of a list with size entries.
func (s *step) formatPage(c untypedRequest, list, defaultDirection string, size int, formatEntry func(int) wire.Raw) (wire.Raw, *requestError) {
	const defaultLimit, maxLimit = 25, 100
	index, stride := 0, 1
	if cmp.Or(c.SortDirection, defaultDirection) == "desc" {
		index, stride = size-1, -1
	}
	if c.Cursor != "" {
		var from cursor
		if wire.Raw(c.Cursor).Unmarshal(&from) != nil || from.List != list {
			return "", newInvalidRequestError("invalid cursor: " + c.Cursor)
		}
		index = from.Ordinal
		if !from.IncludeAnchor {
			index += stride
		}
		if stride < 0 {
			index = min(index, size-1)
		}
	}
	var data []wire.Raw
	var next, backwards wire.Nullable
	for firstIndex := index; 0 <= index && index < size; index += stride {
		if len(data) == min(c.getLimit(defaultLimit), maxLimit) {
			next = wire.Nullable(cursor{List: list, Ordinal: index - stride}.String())
			break
		}
		data = append(data, formatEntry(index))
		backwards = wire.Nullable(cursor{List: list, Ordinal: firstIndex, IncludeAnchor: true}.String())
	}
	return s.formatJSON(`"data":%,"nextCursor":%,"backwardsCursor":%`, data, next, backwards), nil
}

func (t scope) formatTurnsPage(c untypedRequest) (wire.Raw, *requestError) {
	turns := t.buildHistory()
	if t.isLegacy() && len(turns) > 0 && (t.isRunning() || t.hasEndedTurn && t.isLastTurnStopped()) {
		convertToLegacyHistory(turns[len(turns)-1:]) // Codex reads this turn from memory, where item IDs restart at 1.
	}
	members, err := t.formatPage(c, "turns of "+t.ID, "desc", len(turns), func(i int) wire.Raw {
		turn := turns[i]
		turn.View = cmp.Or(c.ItemsView, wire.Summary)
		switch turn.View {
		case wire.Full:
		case wire.Summary:
			turn.Items = append(findFirstUserMessage(turn.Items), findLastReply(turn.Items)...)
		case wire.NoItems:
			turn.Items = nil
		}
		return t.formatJSON("%", turn)
	})
	return "{" + members + "}", err
}

func (t scope) listTurns(c untypedRequest) *requestError {
	switch {
	case t.Details.Ephemeral:
		return newEphemeralError(c.Method())
	case !t.Saved:
		return newNotMaterializedError(t.ID, c.Method())
	}
	page, err := t.formatTurnsPage(c)
	if err != nil {
		return err
	}
	return t.respondWithJSON(c, "%", page)
}

func (t scope) listItems(c untypedRequest) *requestError {
	if !t.Saved {
		return newItemListError(t.ID)
	}
	var items []wire.ItemCompleted
	for _, turn := range t.Turns {
		for _, item := range turn.Items {
			if c.TurnID == "" || c.TurnID == turn.ID {
				items = append(items, wire.ItemCompleted{Item: item, Turn: turn.ID})
			}
		}
	}
	// A command that outlives its turn is ordered by its completion time.
	slices.SortStableFunc(items, func(a, b wire.ItemCompleted) int { return cmp.Compare(a.Item.CompletedAtMs, b.Item.CompletedAtMs) })
	members, err := t.formatPage(c, "items of "+t.ID, "asc", len(items), func(i int) wire.Raw {
		item := items[i].Item
		return t.formatJSON(`{"turnId":%,"item":%,"startedAtMs":%,"completedAtMs":%}`, items[i].Turn, item, item.StartedAtMs, item.CompletedAtMs)
	})
	if err != nil {
		return err
	}
	return t.respondWithJSON(c, "{%}", members)
}

// listAllThreads returns the threads in memory and in the store. It skips corrupt files, so that
// the other threads are still listed.
func (s *step) listAllThreads() ([]*thread, *requestError) {
	ids, err := s.system.listStoredIDs()
	if err != nil {
		return nil, newInternalError("failed to list threads: " + err.Error())
	}
	threads := s.listCachedThreads()
	for _, id := range slices.DeleteFunc(ids, func(id string) bool { return s.findThread(id) != nil }) {
		r, _ := s.system.loadRecord(id)
		if r != nil {
			threads = append(threads, &thread{record: *r})
		}
	}
	return threads, nil
}

// A threadFilter holds the params of thread/list.
type threadFilter struct {
	Archived   bool     `json:"archived"`
	SearchTerm string   `json:"searchTerm"`
	Cwd        any      `json:"cwd"`            // a string or an array of strings
	Providers  []string `json:"modelProviders"` // nil selects the configured provider; empty selects all
	Sources    []string `json:"sourceKinds"`
	SortKey    string   `json:"sortKey"`
}

func (t scope) matchesFilter(filter threadFilter) bool {
	meta := t.Details
	cwds, isList := filter.Cwd.([]any)
	if !isList {
		cwds = []any{cmp.Or[any](filter.Cwd, meta.Settings.Cwd)}
	}
	if filter.Providers == nil {
		filter.Providers = []string{t.defaults.Provider}
	}
	isListed := t.Saved && meta.Preview != "" && meta.Archived == filter.Archived && meta.Home == t.system.getHomeVariable()
	matchesSearch := strings.Contains(meta.Name+"\n"+meta.Preview, filter.SearchTerm)
	matchesProvider := len(filter.Providers) == 0 || slices.Contains(filter.Providers, meta.Settings.Provider)
	matchesSource := len(filter.Sources) == 0 || slices.Contains(filter.Sources, "vscode")
	if t.isSubagent() {
		matchesSource = slices.Contains(filter.Sources, "subAgent") || slices.Contains(filter.Sources, "subAgentThreadSpawn")
	}
	matchesCwd := slices.ContainsFunc(cwds, func(cwd any) bool {
		return filepath.Clean(resolvePath(t.defaults.Cwd, fmt.Sprint(cwd))) == filepath.Clean(meta.Settings.Cwd)
	})
	return isListed && matchesSearch && matchesProvider && matchesSource && matchesCwd
}

func (s *step) listThreads(c untypedRequest) *requestError {
	threads, err := s.listAllThreads()
	if err != nil {
		return err
	}
	var filter threadFilter
	c.decodeParams(&filter)
	threads = slices.DeleteFunc(threads, func(t *thread) bool { return !s.newScope(t).matchesFilter(filter) })
	slices.SortFunc(threads, func(a, b *thread) int {
		if filter.SortKey == "updated_at" || filter.SortKey == "recency_at" {
			return cmp.Or(cmp.Compare(a.getUpdateTimeMs(), b.getUpdateTimeMs()), cmp.Compare(a.ID, b.ID))
		}
		return cmp.Compare(a.ID, b.ID)
	})
	var readStates []string
	members, pageError := s.formatPage(c, "threads", "desc", len(threads), func(i int) wire.Raw {
		readStates = append(readStates, string(s.formatJSON("%:%", threads[i].ID, s.newScope(threads[i]).formatReadState())))
		view := s.newScope(threads[i]).describeThread(false)
		view.AcceptsInput, view.ForkOf = false, ""
		return s.formatJSON("%", view)
	})
	if pageError != nil {
		return pageError
	}
	return s.respondWithJSON(c, `{%<,"readStates":%>}`, members, wire.Raw("{"+strings.Join(readStates, ",")+"}"))
}

func (s *step) listLoadedThreads(c untypedRequest) *requestError {
	var ids []wire.Raw
	for _, t := range s.listCachedThreads() {
		if t.isLoaded() {
			ids = append(ids, s.formatJSON("%", t.ID))
		}
	}
	return s.respondWithOffsetPage(c, ids)
}

// respondWithOffsetPage responds with one page of entries. The cursor is an offset, and pages only forwards.
func (s *step) respondWithOffsetPage(c untypedRequest, entries []wire.Raw) *requestError {
	offset, _ := strconv.Atoi(c.Cursor)
	offset = min(max(offset, 0), len(entries))
	data, next := entries[offset:], ""
	if limit := c.getLimit(len(entries)); limit < len(data) {
		data, next = data[:limit], strconv.Itoa(offset+limit)
	}
	return s.respondWithJSON(c, `{"data":%,"nextCursor":%}`, data, wire.Nullable(next))
}

func (c untypedRequest) getLimit(defaultLimit int) int {
	if c.Limit == nil {
		return defaultLimit
	}
	return max(*c.Limit, 1)
}
