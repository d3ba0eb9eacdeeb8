package transcript_test

import (
	"slices"
	"testing"
)

// completedTurn is a completed turn in rows 1 to 3.
var (
	turnRange         = []fixture{newAcceptedSend(1, "a"), newCompletedTurn(2, "T", "a"), newReply(3, "T", "ok")}
	completedTurnRows = []string{"> a", workedHeader, "| ok"}
)

func concatItems[T any](first []T, more ...T) []T { return slices.Concat(first, more) }

func TestMessageClassification(t *testing.T) {
	setCard := func(p *fixture) { p.submission.Card = "card" }
	runRenderCases(t, []renderCase{{
		name:     "PLACE-1 PLACE-4 CASE-1 a stopped send has one stop row, and no note or header",
		journal:  concatItems(turnRange, newStoppedSend("b", 4, 5, 7)),
		expected: concatItems(completedTurnRows, "> b", stopRow),
	}, {
		name: "PLACE-1 CASE-1 a card owns the text of its rejected submission",
		journal: concatItems(turnRange, newStoppedSend("b", 4, 0, 5).with(setCard), newFailedSend("c", 6, 7).with(setCard),
			newFailedSend("d", 8, 9).with(func(p *fixture) { p.submission.KeptAsCard = "d" })),
		expected: completedTurnRows,
	}, {
		name:     "PLACE-1 an Unknown message is rendered normally, even if sent from a card",
		journal:  concatItems(turnRange, newUnknownSend(4, "b"), newUnknownSend(5, "c").with(setCard)),
		expected: concatItems(completedTurnRows, "> b", "> c"),
	}, {
		name:            "PLACE-9 the desktop shows the rejection reason, and the phone hides the message",
		journal:         concatItems(turnRange, newFailedSend("b", 4, 5)),
		expected:        concatItems(completedTurnRows, "> b"+startFailedNotice),
		expectedOnPhone: completedTurnRows,
	}, {
		name:     "PLACE-9 a later copy hides a failed one",
		journal:  []fixture{newFailedSend("x", 1, 2), newInFlightSend(3, "y").withText("x")},
		expected: []string{"> x"},
	}, {
		name:     "PLACE-9 a later copy hides a failed message despite an earlier timestamp",
		journal:  []fixture{newFailedSend("x", 1, 2), newInFlightSend(3, "y").withText("x").withSubmittedAt(0)},
		expected: []string{"> x"},
	}, {
		name:            "PLACE-9 only the later of two failed copies is visible",
		journal:         []fixture{newFailedSend("x", 1, 2), newUnknownSend(3, "between"), newFailedSend("y", 4, 5).withText("x")},
		expected:        []string{"> between", "> x" + startFailedNotice},
		expectedOnPhone: []string{"> between"},
	}, {
		name:            "PLACE-9 CASE-1 a withdrawn copy does not hide a failed message",
		journal:         []fixture{newFailedSend("x", 1, 2), newStoppedSend("y", 3, 0, 4).withText("x")},
		expected:        []string{"> x" + startFailedNotice, "> x", stopRow},
		expectedOnPhone: []string{"> x", stopRow},
	}, {
		name:            "PLACE-9 CASE-1 an earlier copy does not hide a failed message",
		journal:         []fixture{newUnknownSend(1, "y").withText("x"), newFailedSend("x", 2, 3)},
		expected:        []string{"> x", "> x" + startFailedNotice},
		expectedOnPhone: []string{"> x"},
	}, {
		name:            "PLACE-9 a copy submitted before the rejection does not hide a failed message",
		hosts:           movingHosts,
		journal:         []fixture{newFailedSend("x", 1, 3), newUnknownSend(2, "y").withText("x")},
		expected:        []string{"> x", "> x" + startFailedNotice},
		expectedOnPhone: []string{"> x"},
	}, {
		name:            "PLACE-9 a copy with different images does not hide a failed message",
		journal:         []fixture{newFailedSend("x", 1, 2), newUnknownSend(3, "y").withText("x").with(func(p *fixture) { p.submission.Images = 1 })},
		expected:        []string{"> x" + startFailedNotice, "> x"},
		expectedOnPhone: []string{"> x"},
	}, {
		name:     "PLACE-10 waiting messages come last, in order",
		journal:  []fixture{newAcceptedSend(1, "a"), newRunningTurn(2, "T", "a"), newWaitingSend(3, "b"), newWaitingSend(4, "c"), newReply(5, "T", "ok")},
		expected: []string{"> a", "| (Working for 10s)", "| ok", "> b", "> c"},
	}})
}

func TestStoppedSendFollowsBlockingTurn(t *testing.T) {
	runRenderCases(t, []renderCase{{
		name:     "PLACE-6 CASE-6 never dispatched, turn finished",
		journal:  []fixture{newAcceptedSend(1, "a"), newCompletedTurn(2, "T", "a"), newStoppedSend("b", 3, 0, 4), newReply(5, "T", "ok")},
		expected: concatItems(completedTurnRows, "> b", stopRow),
	}, {
		name:     "PLACE-6 CASE-6 never dispatched, turn streaming",
		journal:  []fixture{newAcceptedSend(1, "a"), newRunningTurn(2, "T", "a"), newStoppedSend("b", 3, 0, 4), newReply(5, "T", "ok")},
		expected: []string{"> a", "| (Working for 10s)", "| ok", "> b", stopRow},
	}, {
		name:     "PLACE-6 CASE-6 submitted and withdrawn before the turn opened",
		journal:  []fixture{newAcceptedSend(1, "a"), newStoppedSend("b", 2, 0, 3), newCompletedTurn(4, "T", "a"), newReply(5, "T", "ok")},
		expected: concatItems(completedTurnRows, "> b", stopRow),
	}, {
		name:     "PLACE-6 CASE-4 withdrawn inside a turn that another stopped send opened",
		journal:  []fixture{newStoppedSend("a", 1, 2, 7).withAnsweredIn("start", "T"), newCancelledTurn(3, "T", "k"), newStoppedSend("b", 4, 0, 5), newStopStatus(6, "T")},
		expected: []string{"> a", interruptedHeader, stopStatusRow, "> b", stopRow},
	}, {
		name:     "PLACE-6 CASE-7 withdrawn before the record of an earlier, unechoed opener",
		journal:  []fixture{newStoppedSend("a", 1, 2, 7).withAnsweredIn("start", "T"), newStoppedSend("b", 3, 0, 4), newCancelledTurn(5, "T", "k"), newStopStatus(6, "T")},
		expected: []string{"> a", interruptedHeader, stopStatusRow, "> b", stopRow},
	}, {
		name:  "PLACE-6 withdrawn before the record of an opener that a card hides",
		hosts: current,
		journal: []fixture{
			newStoppedSend("a", 1, 2, 7).withAnsweredIn("start", "T").with(func(p *fixture) { p.submission.Card = "card" }), newStoppedSend("b", 3, 0, 4),
			newCancelledTurn(5, "T", "k"), newStopStatus(6, "T"),
		},
		expected: []string{interruptedHeader, stopStatusRow, "> b", stopRow},
	}, {
		name:     "PLACE-6 CASE-7 a stopped send precedes a later turn",
		journal:  concatItems(turnRange, newStoppedSend("b", 4, 5, 6), newAcceptedSend(7, "c"), newCompletedTurn(8, "U", "c"), newReply(9, "U", "fine")),
		expected: concatItems(completedTurnRows, "> b", stopRow, "> c", workedHeader, "| fine"),
	}, {
		name: "PLACE-6 PLACE-12 a stopped send is not moved past a follow-up's turn",
		journal: []fixture{
			newAcceptedSend(1, "a"), newCompletedTurn(2, "T", "a"), newStoppedSend("b", 3, 0, 4), newAcceptedSend(5, "c").withScope("T"), newReply(6, "T", "ok"),
			newCompletedTurn(7, "U", "c"), newReply(8, "U", "fine"),
		},
		expected: concatItems(completedTurnRows, "> b", stopRow, "> c", workedHeader, "| fine"),
	}, {
		name:     "PLACE-4 CASE-5 a steer follows the note: opener accepted",
		journal:  []fixture{newAcceptedSend(1, "a"), newCancelledTurn(2, "T", "a"), newStoppedSend("b", 3, 4, 6).withAnsweredIn("steer", "T"), newStopStatus(5, "T")},
		expected: []string{"> a", interruptedHeader, stopStatusRow, "> b", stopRow},
	}, {
		name: "PLACE-4 CASE-5 opener also withdrawn",
		journal: []fixture{
			newStoppedSend("a", 1, 2, 7).withAnsweredIn("start", "T"), newCancelledTurn(3, "T", "k"), newStoppedSend("b", 4, 5, 8).withAnsweredIn("steer", "T"), newStopStatus(6, "T"),
		},
		expected: []string{"> a", interruptedHeader, stopStatusRow, "> b", stopRow},
	}})
}

func TestStoppedSendsKeepSendOrder(t *testing.T) {
	compact := []fixture{newAcceptedSend(1, "/compact"), newCancelledTurn(2, "C", "/compact"), newStopStatus(9, "C")}
	expectedRows := []string{"> /compact", interruptedHeader, stopStatusRow, "> a", "> b", stopRow}
	runRenderCases(t, []renderCase{{
		name:     "PLACE-8 CASE-1 consecutive sends share a stop row, even from two Stops",
		journal:  []fixture{newStoppedSend("a", 1, 0, 3), newStoppedSend("b", 4, 0, 6)},
		expected: []string{"> a", "> b", stopRow},
	}, {
		name:     "PLACE-8 another message splits the group",
		journal:  []fixture{newStoppedSend("a", 1, 0, 2), newUnknownSend(3, "b"), newStoppedSend("c", 4, 0, 5)},
		expected: []string{"> a", stopRow, "> b", "> c", stopRow},
	}, {
		name:            "PLACE-8 PLACE-9 a failed message does not split the group",
		journal:         []fixture{newStoppedSend("a", 1, 0, 2), newFailedSend("b", 3, 4), newStoppedSend("c", 5, 0, 6)},
		expected:        []string{"> a", "> b" + startFailedNotice, "> c", stopRow},
		expectedOnPhone: []string{"> a", "> c", stopRow},
	}, {
		name:     "PLACE-7 withdrawn in the other order",
		journal:  []fixture{newStoppedSend("a", 1, 2, 6), newStoppedSend("b", 3, 0, 5)},
		expected: []string{"> a", "> b", stopRow},
	}, {
		name:     "PLACE-7 CASE-6 two behind /compact, one Stop",
		journal:  concatItems(compact, newStoppedSend("a", 3, 0, 6), newStoppedSend("b", 4, 0, 7)),
		expected: expectedRows,
	}, {
		name:     "PLACE-7 CASE-6 two Stops",
		journal:  concatItems(compact, newStoppedSend("a", 3, 0, 5), newStoppedSend("b", 6, 0, 8)),
		expected: expectedRows,
	}, {
		name:     "PLACE-7 CASE-6 a tied clock",
		journal:  concatItems(compact, newStoppedSend("a", 3, 0, 6).withSubmittedAt(5000), newStoppedSend("b", 4, 0, 7).withSubmittedAt(5000)),
		expected: expectedRows,
	}, {
		name:     "PLACE-7 CASE-6 a backward clock",
		hosts:    current | upgraded,
		journal:  concatItems(compact, newStoppedSend("a", 3, 0, 6).withSubmittedAt(900), newStoppedSend("b", 4, 0, 7).withSubmittedAt(800)),
		expected: expectedRows,
	}, {
		name: "PLACE-5 below an earlier message that was dispatched after it was sent",
		journal: []fixture{
			newAcceptedSend(1, "/compact"), newCompletedTurn(2, "C", "/compact"), newStoppedSend("b", 4, 0, 8),
			newAcceptedSend(5, "a").withSubmittedAt(toMilliseconds(3)), newCancelledTurn(6, "T", "a"), newStopStatus(9, "T"),
		},
		expected: []string{"> /compact", workedHeader, "> a", interruptedHeader, stopStatusRow, "> b", stopRow},
	}})
}

func TestPositioningOnPartialPages(t *testing.T) {
	steered := []fixture{
		newAcceptedSend(1, "a").withProviderItemID("k"), newCancelledTurn(2, "T", "k"), newReply(3, "T", "ok"), newStoppedSend("b", 4, 5, 7).withAnsweredIn("steer", "T"), newStopStatus(6, "T"),
	}
	started := []fixture{newStoppedSend("a", 1, 2, 7).withAnsweredIn("start", "T"), newCancelledTurn(3, "T", "k"), newReply(4, "T", "ok"), newStopStatus(6, "T")}
	runRenderCases(t, []renderCase{{
		name: "CASE-5 a steer whose opener is on an older page", firstSeq: 2, journal: steered,
		expected: []string{interruptedHeader, "| ok", stopStatusRow, "> b", stopRow},
	}, {
		name: "PLACE-3 CASE-5 a steer on a page that begins inside the turn", hosts: movingHosts, firstSeq: 3, journal: steered,
		expected: []string{"| ok", stopStatusRow, "> b", stopRow},
	}, {
		name: "PLACE-3 CASE-5 a start goes before its turn's first loaded row", hosts: current, firstSeq: 4, journal: started,
		expected: []string{"> a", "| ok", stopStatusRow},
	}, {
		name: "PLACE-3 CASE-5 a start is standalone if a message of its turn is loaded", hosts: current, firstSeq: 4,
		journal:  concatItems(started, newAcceptedSend(5, "b").withScope("T")),
		expected: []string{"| ok", "| > b", stopStatusRow, "> a", stopRow},
	}, {
		name: "PLACE-3 a start is standalone if no row of its turn is loaded", hosts: current, firstSeq: 7, journal: started,
		expected: []string{"> a", stopRow},
	}, {
		name: "PLACE-3 LIMIT-3 a start is standalone without AnsweredIn", hosts: upgraded, firstSeq: 4, journal: started,
		expected: []string{"| ok", stopStatusRow, "> a", stopRow},
	}, {
		name: "PLACE-11 PLACE-13 LatestTurn replaces an unloaded running record", firstSeq: 3,
		journal:  []fixture{newAcceptedSend(1, "a"), newRunningTurn(2, "T", "a"), newReply(3, "T", "ok")},
		expected: []string{"| (Working for 10s)", "| ok"},
	}})
}

func TestFollowUpPositioning(t *testing.T) {
	runRenderCases(t, []renderCase{{
		name: "PLACE-12 a follow-up that opened the next turn goes after the earlier turn's rows",
		journal: []fixture{
			newAcceptedSend(1, "a"), newCompletedTurn(2, "T", "a"), newAcceptedSend(3, "b").withScope("T"), newReply(4, "T", "ok"), newCompletedTurn(5, "U", "b"), newReply(6, "U", "fine"),
		},
		expected: concatItems(completedTurnRows, "> b", workedHeader, "| fine"),
	}, {
		name: "PLACE-12 a follow-up precedes rows written after its own turn's rows",
		journal: []fixture{
			newAcceptedSend(1, "a"), newCompletedTurn(2, "T", "a"), newAcceptedSend(3, "b").withScope("T"), newReply(4, "T", "ok"), newCompletedTurn(5, "U", "b"),
			newReply(6, "U", "fine"), newReply(7, "T", "late"),
		},
		expected: concatItems(completedTurnRows, "> b", workedHeader, "| fine", "| late"),
	}, {
		name:     "PLACE-11 a message that joined the turn is not moved",
		journal:  []fixture{newAcceptedSend(1, "a"), newCompletedTurn(2, "T", "a"), newAcceptedSend(3, "b").withScope("T"), newReply(4, "T", "ok")},
		expected: []string{"> a", workedHeader, "| > b", "| ok"},
	}})
}
