package journal_test

import (
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentsim/agentsim/host/journal"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/property"
)

// assertNoDiff compares expected and actual, including their unexported fields.
func assertNoDiff[T any](t rapid.TB, expected, actual T) {
	t.Helper()
	assert.Empty(t, cmp.Diff(expected, actual, cmp.Exporter(func(reflect.Type) bool { return true })), "-expected +actual")
}

func appendRows(j *journal.Journal, rows ...journal.Row) *journal.Journal {
	for _, row := range rows {
		j = j.Append(row)
	}
	return j
}

func newSubmitRow(id string) journal.Row {
	return journal.Row{Submit: &protocol.Submission{ID: id, Text: id}}
}

func newDispatchRow(id, scope string) journal.Row {
	return journal.Row{Dispatch: &protocol.Submission{ID: id, Text: id}, Scope: scope}
}

func newResolveRow(id string, state protocol.State) journal.Row {
	return journal.Row{Dispatch: &protocol.Submission{ID: id, Text: id, State: state}}
}

func newItemsRow(scope string, ids ...string) (row journal.Row) {
	for _, id := range ids {
		row.Items = append(row.Items, &protocol.Item{ID: id, Kind: protocol.AssistantMessage, Scope: scope, Text: "in " + scope})
	}
	return row
}

func collectIDs(items []*protocol.Item) (ids []string) {
	for _, item := range items {
		ids = append(ids, item.ID)
	}
	return ids
}

// DATA-2
func TestRevisionKeepsPositionAndScope(t *testing.T) {
	first := appendRows(&journal.Journal{}, newItemsRow("T", "a", "b"))
	second := first.Append(newItemsRow("U", "b", "c"))

	assertNoDiff(t, []*protocol.Item{
		{ID: "a", Revision: 1, Position: protocol.Position{Seq: 1}, Scope: "T", Kind: protocol.AssistantMessage, Text: "in T"},
		{ID: "b", Revision: 2, Position: protocol.Position{Seq: 1, Index: 1}, Scope: "T", Kind: protocol.AssistantMessage, Text: "in U"},
		{ID: "c", Revision: 1, Position: protocol.Position{Seq: 2, Index: 1}, Scope: "U", Kind: protocol.AssistantMessage, Text: "in U"},
	}, second.Items)
	assert.Equal(t, "in T", first.Item("b").Text, "Append must not modify its receiver")
}

// DATA-6, DATA-10, MIX-1, FRAME-3
func TestMessagePositionAfterDispatchRows(t *testing.T) {
	for _, testCase := range []struct {
		name    string
		inPlace bool
		rows    []journal.Row
		seq     int
		scope   string
	}{
		{"waiting", false, nil, 1, protocol.Thread},
		{"a start", false, []journal.Row{newDispatchRow("m", protocol.Thread)}, 3, protocol.Thread},
		{"a steer", false, []journal.Row{newDispatchRow("m", "T")}, 3, "T"},
		{"accepted", false, []journal.Row{newDispatchRow("m", "T"), newResolveRow("m", protocol.Accepted)}, 3, "T"},
		{"accepted into a later turn", false, []journal.Row{newDispatchRow("m", "T"), {Dispatch: newResolveRow("m", protocol.Accepted).Dispatch, Scope: "U"}}, 4, "U"},
		{"in doubt", false, []journal.Row{newDispatchRow("m", "T"), newResolveRow("m", protocol.Unknown)}, 3, "T"},
		{"rejected", false, []journal.Row{newDispatchRow("m", "T"), newResolveRow("m", protocol.Rejected)}, 4, protocol.Thread},
		{"rejected by an old host", true, []journal.Row{newDispatchRow("m", "T"), newResolveRow("m", protocol.Rejected)}, 3, "T"},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			j := appendRows(appendRows(&journal.Journal{RejectInPlace: testCase.inPlace}, newSubmitRow("m"), newItemsRow("T", "x")), testCase.rows...)
			item := j.Item("m")
			assert.Equal(t, protocol.Position{Seq: testCase.seq}, item.Position)
			assert.Equal(t, testCase.scope, item.Scope)
			assert.Equal(t, 1, item.Revision, "a move must not change Revision")
			assert.Equal(t, 1, j.Send("m").Sequence, "a move must not change Sequence")
		})
	}
}

// MIX-2
func TestUpgradeMovesOldRejections(t *testing.T) {
	old := appendRows(&journal.Journal{RejectInPlace: true}, newSubmitRow("m"), newItemsRow("T", "x"), newResolveRow("m", protocol.Rejected))
	assertNoDiff(t, []string{"m", "x"}, collectIDs(old.Items))

	upgraded := old.Replay(false)
	assertNoDiff(t, []string{"x", "m"}, collectIDs(upgraded.Items))
	assert.Equal(t, 1, upgraded.Send("m").Sequence)
	assert.Nil(t, upgraded.Send("m").AnsweredIn)
}

// FRAME-2
func TestPages(t *testing.T) {
	j := appendRows(&journal.Journal{}, newSubmitRow("m"), newItemsRow("T", "a"), newItemsRow("T", "b", "c", "d"), newSubmitRow("n"), newItemsRow("T", "e"))
	for _, testCase := range []struct {
		name                 string
		before, after, limit int
		items, submissions   []string
		hasOlder             bool
	}{
		{name: "tail", limit: 2, items: []string{"n", "e"}, submissions: []string{"n"}, hasOlder: true},
		{name: "tail into a row", limit: 3, items: []string{"b", "c", "d", "n", "e"}, submissions: []string{"n"}, hasOlder: true},
		{name: "before", before: 4, limit: 4, items: []string{"a", "b", "c", "d"}, hasOlder: true},
		{name: "before, to the start", before: 3, limit: 9, items: []string{"m", "a"}, submissions: []string{"m"}},
		{name: "before the start", before: 1, limit: 9},
		{name: "after, into a row", after: 1, limit: 2, items: []string{"a", "b", "c", "d"}, hasOlder: true},
		{name: "after the end", after: 5, limit: 2, hasOlder: true},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			page := j.ReadPage(protocol.Position{Seq: testCase.before}, protocol.Position{Seq: testCase.after}, testCase.limit)
			assertNoDiff(t, testCase.items, collectIDs(page.Items))
			assert.Equal(t, testCase.hasOlder, page.HasOlder)
			var submissions []string
			for _, s := range page.Submissions {
				submissions = append(submissions, s.ID)
			}
			assertNoDiff(t, testCase.submissions, submissions)
		})
	}
}

// PLACE-15
func TestOutlineOmitsRejectedMessages(t *testing.T) {
	j := appendRows(&journal.Journal{}, newSubmitRow("a"), newSubmitRow("b"), newSubmitRow("c"), newItemsRow("T", "x"),
		newResolveRow("a", protocol.Accepted), newResolveRow("b", protocol.Rejected), newResolveRow("c", protocol.Unknown))
	assertNoDiff(t, []string{"a", "c"}, j.Outline())
}

// generateHistory generates random rows, and returns them with the journal before and after each row.
func generateHistory(t *rapid.T) (rows []journal.Row, states []*journal.Journal) {
	j := &journal.Journal{Cursor: protocol.Cursor{Epoch: rapid.IntRange(0, 1).Draw(t, "epoch")}, RejectInPlace: rapid.Bool().Draw(t, "old")}
	states = append(states, j)
	scopes := rapid.SampledFrom([]string{protocol.Thread, "T", "U"})
	for n := range rapid.IntRange(1, 30).Draw(t, "rows") {
		suffix := strconv.Itoa(n)
		choices := []journal.Row{newSubmitRow("m" + suffix), newItemsRow(scopes.Draw(t, "scope"), "a"+suffix, "b"+suffix), {Stop: &journal.Stop{Turn: "T"}}, {Resume: true}}
		if len(j.Items) > 0 {
			if item := rapid.SampledFrom(j.Items).Draw(t, "item"); item.Kind != protocol.UserMessage {
				choices = append(choices, newItemsRow("V", item.ID), newItemsRow("V", item.ID, "c"+suffix), journal.Row{Remove: item.ID})
			} else if state := j.Send(item.ID).State; state == protocol.Pending || state == protocol.Unknown {
				choices = append(choices, newDispatchRow(item.ID, scopes.Draw(t, "into")),
					newResolveRow(item.ID, protocol.Accepted), newResolveRow(item.ID, protocol.Rejected), newResolveRow(item.ID, protocol.Unknown))
			}
		}
		row := rapid.SampledFrom(choices).Draw(t, "row")
		row.At, row.Fence = rapid.Int64Range(1, 9).Draw(t, "time"), n/8
		j = j.Append(row)
		rows, states = append(rows, row), append(states, j)
	}
	return rows, states
}

// DATA-1. Each earlier state is replayed after all later rows were appended, so this also verifies
// that Append does not modify shared data.
func TestReplayEqualsIncrementalAppend(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		rows, states := generateHistory(t)
		for n, live := range states {
			require.Equal(t, n, live.Cursor.Seq, "sequence numbers must be consecutive")
			assertNoDiff(t, live, live.Replay(live.RejectInPlace))
			require.True(t, slices.IsSortedFunc(live.Items, func(a, b *protocol.Item) int { return a.Position.Compare(b.Position) }))
		}
		other := &journal.Journal{Cursor: states[0].Cursor, RejectInPlace: !states[0].RejectInPlace}
		assertNoDiff(t, appendRows(other, rows...), states[len(rows)].Replay(other.RejectInPlace))
	})
}

// FRAME-1: one batch may cover any number of rows.
func TestChangesSinceUpdatesAnyEarlierState(t *testing.T) {
	indexByID := func(j *journal.Journal) map[string]any {
		entries := map[string]any{}
		for _, item := range j.Items {
			entries[item.ID] = item
		}
		for _, s := range j.Submissions() {
			entries["submission "+s.ID] = s
		}
		return entries
	}
	property.Check(t, func(t *rapid.T) {
		rows, states := generateHistory(t)
		since, latest := rapid.IntRange(0, len(rows)).Draw(t, "since"), states[len(rows)]
		actual := indexByID(states[since])
		changed, removed := latest.ChangesSince(since)
		for _, item := range changed.Items {
			actual[item.ID] = item
		}
		for _, s := range changed.Submissions {
			actual["submission "+s.ID] = s
		}
		for _, id := range removed {
			delete(actual, id)
		}
		assertNoDiff(t, indexByID(latest), actual)
	})
}

// FRAME-2
func TestPagingBackReadsEveryItemOnce(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		rows, states := generateHistory(t)
		j, limit := states[len(rows)], rapid.IntRange(1, 5).Draw(t, "limit")
		assertNoDiff(t, collectIDs(j.Items), readPagesBackward(j, limit))
	})
}

// readPagesBackward reads j from end to start in pages of limit items, and returns the item IDs in order.
func readPagesBackward(j *journal.Journal, limit int) []string {
	page := j.ReadPage(protocol.Position{}, protocol.Position{}, limit)
	read := collectIDs(page.Items)
	for page.HasOlder {
		page = j.ReadPage(page.Items[0].Position, protocol.Position{}, limit)
		read = append(collectIDs(page.Items), read...)
	}
	return read
}

// DATA-1, FRAME-2. Archiving must not change the result of any read method.
func TestArchivingDoesNotAffectReads(t *testing.T) {
	record := &protocol.Item{ID: "T", Kind: protocol.TurnRecord, Turn: &protocol.Turn{State: protocol.Completed}}
	j := appendRows(&journal.Journal{}, newSubmitRow("m"), newResolveRow("m", protocol.Unknown))
	expected := []string{"m"}
	for n := range 200 {
		row := newItemsRow("T", "a"+strconv.Itoa(n), "b"+strconv.Itoa(n), "c"+strconv.Itoa(n))
		if n == 100 {
			row.Items = append(row.Items, record)
		}
		j, expected = j.Append(row), append(expected, collectIDs(row.Items)...)
	}
	require.Less(t, len(j.Items), len(expected), "some items must be archived")

	for limit := 1; limit <= len(expected); limit++ {
		require.Empty(t, cmp.Diff(expected, readPagesBackward(j, limit)), "limit %d: -expected +actual", limit)
	}
	assert.Equal(t, j.Item("T"), j.LatestTurn())
	assertNoDiff(t, []string{"m"}, j.Outline())

	j = appendRows(j, newItemsRow("T", "a0"), newResolveRow("m", protocol.Rejected))
	assert.Equal(t, 2, j.Item("a0").Revision)
	assertNoDiff(t, append(expected[1:], "m"), readPagesBackward(j, 40))
	assertNoDiff(t, j, j.Replay(false))
}
