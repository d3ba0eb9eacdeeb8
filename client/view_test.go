package client_test

import (
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"

	"github.com/agentsim/agentsim/client"
	"github.com/agentsim/agentsim/host/protocol"
)

type frames = []*protocol.Frame

func assertReducedLines(t *testing.T, name string, inputFrames frames, expected ...string) {
	t.Helper()
	for _, kind := range []client.Kind{client.DesktopSender, client.DesktopOutbox, client.Phone} {
		d := startDevice(kind, inputFrames[0])
		for _, frame := range inputFrames[1:] {
			d.deliver(frame)
		}
		assert.Empty(t, cmp.Diff(expected, d.screenLines()), "%s, on %s: -expected +actual", name, kind)
	}
}

func withOlderHistory(frame *protocol.Frame) *protocol.Frame {
	return modifyFrame(frame, func(f *protocol.Frame) { f.Page.HasOlder = true })
}

func withNextEpoch(frame *protocol.Frame) *protocol.Frame {
	return modifyFrame(frame, func(f *protocol.Frame) { f.Cursor.Epoch++ })
}

// FRAME-1, FRAME-3
func TestViewMergesFrames(t *testing.T) {
	first := newSnapshot(5, newReplyItem(2, "a", 2, "a"), newReplyItem(4, "b", 1, "b"))
	reset := withNextEpoch(modifyFrame(newSnapshot(1, newReplyItem(1, "z", 1, "z")), func(f *protocol.Frame) { f.Kind = protocol.Reset }))

	assertReducedLines(t, "new items are sorted by position", frames{first, newBatch(7, newReplyItem(7, "d", 1, "d"), newReplyItem(6, "c", 1, "c"))}, "a", "b", "c", "d")
	assertReducedLines(t, "a higher revision replaces the item", frames{first, newBatch(6, newReplyItem(2, "a", 3, "newer"))}, "newer", "b")
	assertReducedLines(t, "an equal revision replaces and may move the item", frames{first, newBatch(6, newReplyItem(6, "a", 2, "a"))}, "b", "a")
	assertReducedLines(t, "a lower revision is ignored", frames{first, newBatch(6, newReplyItem(2, "a", 1, "older"))}, "a", "b")
	assertReducedLines(t, "a removal", frames{first, modifyFrame(newBatch(6), func(f *protocol.Frame) { f.Removed = []string{"a", "unloaded"} })}, "b")
	assertReducedLines(t, "a batch behind the cursor", frames{first, newBatch(4, newReplyItem(3, "c", 1, "c"))}, "a", "b")
	assertReducedLines(t, "a batch of another epoch", frames{first, withNextEpoch(newBatch(6, newReplyItem(6, "c", 1, "c")))}, "a", "b")
	assertReducedLines(t, "a batch before any snapshot", frames{newBatch(1, newReplyItem(1, "a", 1, "a"))}, "(not loaded)")
	assertReducedLines(t, "a reset replaces everything", frames{first, reset, withNextEpoch(newBatch(2, newReplyItem(2, "y", 1, "y")))}, "z", "y")
	assertReducedLines(t, "a change before the window", frames{withOlderHistory(first), newBatch(6, newReplyItem(1, "old", 2, "old"))}, "(older messages)", "a", "b")
	assertReducedLines(t, "a move into the window", frames{withOlderHistory(first), newBatch(6, newReplyItem(6, "old", 1, "old"))}, "(older messages)", "a", "b", "old")
}

// FRAME-3, PHONE-6
func TestSubmissionsAreReplacedAndSortedByTime(t *testing.T) {
	newWithdrawn := func(id string, submittedAt int64) protocol.Submission {
		return protocol.Submission{ID: id, Text: id, State: protocol.Rejected, Rejection: protocol.Cancelled, SubmittedAt: submittedAt}
	}
	pending := withSubmission(newSnapshot(1), 1, protocol.Submission{ID: "a", Text: "a"})
	assertReducedLines(t, "a withdrawal adds the stop row", frames{pending, withSubmission(newBatch(2), 2, newWithdrawn("a", 0))}, "> a", stopRow)

	// Without Sequence values, stopped sends are ordered by SubmittedAt.
	first := withSubmission(newSnapshot(1), 1, newWithdrawn("a", 20))
	assertReducedLines(t, "an earlier time", frames{first, withSubmission(newBatch(2), 2, newWithdrawn("b", 10))}, "> b", "> a", stopRow)
	assertReducedLines(t, "a tie", frames{first, withSubmission(newBatch(2), 2, newWithdrawn("b", 20))}, "> a", "> b", stopRow)
}

// WORK-2, WORK-3
func TestViewMergesWorkFields(t *testing.T) {
	const busy = "[Working] [Stop]"
	rowlessBatch := modifyFrame(newBatch(1), func(f *protocol.Frame) { f.HasRows = false })
	setIdle := func(f *protocol.Frame) { f.Live.Work = &protocol.Work{} }
	setLatestTurn := func(state protocol.TurnState) func(*protocol.Frame) {
		return func(f *protocol.Frame) {
			f.Live.LatestTurn = &protocol.Item{ID: "T", Turn: &protocol.Turn{State: state}}
		}
	}

	withWork := withWorking(newSnapshot(1))
	assertReducedLines(t, "a batch without rows or Work retains Work", frames{withWork, rowlessBatch}, busy)
	assertReducedLines(t, "a batch with Work replaces Work", frames{withWork, modifyFrame(rowlessBatch, setIdle)})
	assertReducedLines(t, "a batch with rows and no Work clears Work", frames{withWork, newBatch(2)})

	derived := modifyFrame(newSnapshot(1), setLatestTurn(protocol.Running))
	assertReducedLines(t, "a running record implies working", frames{derived, rowlessBatch}, busy)
	assertReducedLines(t, "the latest turn is replaced", frames{derived, modifyFrame(rowlessBatch, setLatestTurn(protocol.Completed))})
	assertReducedLines(t, "the latest turn is cleared", frames{derived, newBatch(2)})
	assertReducedLines(t, "Work takes precedence over the record", frames{modifyFrame(derived, setIdle)})
	assertReducedLines(t, "a pending send implies working", frames{withSubmission(newSnapshot(1), 1, protocol.Submission{ID: "a", Text: "a"})}, "> a", busy)

	startDevice(client.DesktopOld, modifyFrame(derived, setIdle)).assertLines(t, busy) // MIX-4: an old client derives the status from the rows.
}

// FRAME-2
func TestLoadOlderMergesOnlyAdjacentPage(t *testing.T) {
	older := protocol.Response{Page: &protocol.Page{Items: []*protocol.Item{newReplyItem(1, "a", 1, "a")}}}
	d := startDevice(client.Phone, withOlderHistory(newSnapshot(2, newReplyItem(2, "b", 1, "b"))))
	d.deliver(client.LoadOlder{})
	assert.Equal(t, protocol.Position{Seq: 2}, d.lastRequest().Before)
	d.respond(older)
	d.assertLines(t, "a", "b")

	d = startDevice(client.Phone, withOlderHistory(newSnapshot(2, newReplyItem(2, "b", 1, "b"))))
	d.deliver(client.LoadOlder{}, withOlderHistory(newSnapshot(3, newReplyItem(3, "c", 1, "c"))))
	d.respond(older)
	d.assertLines(t, "(older messages)", "c") // A page that is not adjacent to the window is discarded.
}

// FRAME-3
func TestViewEvictsOlderHalfAboveLimit(t *testing.T) {
	d := startDevice(client.Phone, newSnapshot(0))
	for seq := 1; seq <= 257; seq++ {
		assert.False(t, d.Screen().Transcript.HasOlder)
		d.deliver(newBatch(seq, newReplyItem(seq, strconv.Itoa(seq), 1, strconv.Itoa(seq))))
	}
	assert.Equal(t, []string{"(older messages)", "130"}, d.screenLines()[:2])
	d.deliver(client.LoadOlder{})
	assert.Equal(t, protocol.Position{Seq: 130}, d.lastRequest().Before)
}
