package transcript_test

import "testing"

func TestAnchorByKey(t *testing.T) {
	runRenderCases(t, []renderCase{{
		name:     "ANCHOR-1 CASE-3 a record keyed by its own id has no anchor, regardless of AnsweredIn",
		hosts:    movingHosts,
		journal:  []fixture{newStoppedSend("a", 1, 2, 6).withAnsweredIn("start", "T"), newCancelledTurn(3, "T", "T"), newReply(4, "T", "own"), newStopStatus(5, "T")},
		expected: []string{interruptedHeader, "| own", stopStatusRow, "> a", stopRow},
	}, {
		name:     "ANCHOR-1 CASE-3 an unmoved withdrawal does not anchor a self-keyed record",
		hosts:    released,
		journal:  []fixture{newStoppedSend("a", 1, 2, 6), newCancelledTurn(3, "T", "T"), newReply(4, "T", "own"), newStopStatus(5, "T")},
		expected: []string{"> a", stopRow, interruptedHeader, "| own", stopStatusRow},
	}, {
		name:     "ANCHOR-1 an in-flight message does not anchor a self-keyed record",
		journal:  []fixture{newInFlightSend(1, "a"), newCompletedTurn(2, "T", "T"), newReply(3, "T", "own")},
		expected: []string{"> a", workedHeader, "| own"},
	}, {
		name:  "ANCHOR-1 PLACE-11 without keys or scopes the nearest message is the anchor, and rows follow the latest record",
		hosts: oldest,
		journal: []fixture{
			newUnknownSend(1, "a"), newAcceptedSend(2, "b"), newCompletedTurn(3, "T", "b"), newReply(4, "T", "one"), newCompletedTurn(5, "U", "U"), newReply(6, "U", "own"),
		},
		expected: []string{"> a", "> b", "| (Worked for 0s)", "| one", "| (Worked for 0s)", "| own"},
	}, {
		name:     "ANCHOR-2 the key is a message's id",
		journal:  []fixture{newAcceptedSend(1, "a"), newInFlightSend(2, "b"), newCompletedTurn(3, "T", "a"), newReply(4, "T", "ok")},
		expected: []string{"> a", workedHeader, "> b", "| ok"},
	}, {
		name:     "ANCHOR-2 the earliest message that adopted the key",
		journal:  []fixture{newAcceptedSend(1, "a").withProviderItemID("k"), newCompletedTurn(2, "T", "k"), newAcceptedSend(3, "b").withProviderItemID("k").withScope("T"), newReply(4, "T", "ok")},
		expected: []string{"> a", workedHeader, "| > b", "| ok"},
	}, {
		name: "ANCHOR-2 CASE-3 an echoed anchor takes precedence over a stopped send",
		journal: []fixture{
			newAcceptedSend(1, "a").withProviderItemID("k"), newStoppedSend("b", 2, 3, 6).withAnsweredIn("start", "T"), newCancelledTurn(4, "T", "k"), newStopStatus(5, "T"),
		},
		expected: []string{"> a", interruptedHeader, stopStatusRow, "> b", stopRow},
	}, {
		name:     "ANCHOR-2 with KeyIsMessage no other message is the anchor",
		firstSeq: 2,
		journal: []fixture{
			newAcceptedSend(1, "a"), newInFlightSend(2, "b"), newRunningTurn(3, "T", "a").with(func(p *fixture) { p.item.Turn.KeyIsMessage = true }),
		},
		expected: []string{"> b", "| (Working for 9s)"},
	}, {
		name:     "ANCHOR-2 an in-flight message takes precedence over a steer that was echoed first",
		journal:  []fixture{newInFlightSend(1, "a"), newRunningTurn(2, "U", "l"), newAcceptedSend(3, "b").withProviderItemID("l").withScope("U")},
		expected: []string{"> a", "| (Working for 10s)", "| > b"},
	}})
}

func TestAnchorByNamedTurn(t *testing.T) {
	turn := []fixture{newCancelledTurn(5, "T", "k"), newStopStatus(6, "T")}
	unclaimed := []string{interruptedHeader, stopStatusRow, "> a", stopRow}
	runRenderCases(t, []renderCase{{
		name:     "ANCHOR-3 PLACE-2 CASE-2 a start anchors its turn and has no stop row",
		journal:  append([]fixture{newStoppedSend("a", 1, 2, 7).withAnsweredIn("start", "T")}, turn...),
		expected: []string{"> a", interruptedHeader, stopStatusRow},
	}, {
		name:     "ANCHOR-3 CASE-6 the first sent of two starts, although it was withdrawn last",
		journal:  append([]fixture{newStoppedSend("a", 1, 2, 8).withAnsweredIn("start", "T"), newStoppedSend("b", 3, 4, 7).withAnsweredIn("start", "T")}, turn...),
		expected: []string{"> a", interruptedHeader, stopStatusRow, "> b", stopRow},
	}, {
		name:  "ANCHOR-3 the first sent, under a backward clock",
		hosts: current | upgraded,
		journal: append([]fixture{
			newStoppedSend("a", 1, 2, 7).withAnsweredIn("start", "T").withSubmittedAt(900), newStoppedSend("b", 3, 4, 8).withAnsweredIn("start", "T").withSubmittedAt(800),
		}, turn...),
		expected: []string{"> a", interruptedHeader, stopStatusRow, "> b", stopRow},
	}, {
		name:     "ANCHOR-3 CASE-4 a start takes precedence over an earlier send that was withdrawn across the record",
		hosts:    current,
		journal:  append([]fixture{newStoppedSend("a", 1, 0, 7), newStoppedSend("b", 2, 3, 8).withAnsweredIn("start", "T")}, turn...),
		expected: []string{"> b", interruptedHeader, stopStatusRow, "> a", stopRow},
	}, {
		name:     "ANCHOR-3 ANCHOR-7 a steer opens no turn",
		hosts:    current,
		journal:  append([]fixture{newStoppedSend("a", 1, 2, 7).withAnsweredIn("steer", "T")}, turn...),
		expected: unclaimed,
	}, {
		name:     "ANCHOR-3 CASE-3 an unknown via opens no turn",
		hosts:    current,
		journal:  append([]fixture{newStoppedSend("a", 1, 2, 7).withAnsweredIn("merge", "T")}, turn...),
		expected: unclaimed,
	}, {
		name:     "ANCHOR-3 CASE-3 null opens no turn that it spans",
		hosts:    current,
		journal:  append([]fixture{newStoppedSend("a", 1, 2, 7)}, turn...),
		expected: unclaimed,
	}, {
		name:     "ANCHOR-3 CASE-3 null opens no turn that it spans, when the real opener is not loaded",
		hosts:    current,
		firstSeq: 2,
		journal:  append([]fixture{newAcceptedSend(1, "opener").withProviderItemID("k"), newStoppedSend("a", 2, 0, 7)}, turn...),
		expected: unclaimed,
	}, {
		name:     "ANCHOR-3 CASE-3 null does not anchor an agent-initiated turn",
		hosts:    current,
		journal:  []fixture{newStoppedSend("a", 1, 2, 5), newCancelledTurn(3, "T", "T"), newStopStatus(4, "T")},
		expected: unclaimed,
	}, {
		name:     "ANCHOR-3 a start of another turn",
		hosts:    current,
		journal:  append([]fixture{newStoppedSend("a", 1, 2, 7).withAnsweredIn("start", "other")}, turn...),
		expected: unclaimed,
	}, {
		name:     "ANCHOR-3 a card send is not a candidate",
		journal:  append([]fixture{newStoppedSend("a", 1, 2, 7).withAnsweredIn("start", "T").with(func(p *fixture) { p.submission.Card = "card" })}, turn...),
		expected: []string{interruptedHeader, stopStatusRow},
	}})
}

func TestAnchorByMessageInFlight(t *testing.T) {
	runRenderCases(t, []renderCase{{
		name:     "ANCHOR-4 the first message in flight",
		journal:  []fixture{newInFlightSend(1, "a"), newInFlightSend(2, "b"), newRunningTurn(3, "T", "k")},
		expected: []string{"> a", "| (Working for 9s)", "> b"},
	}, {
		name:     "ANCHOR-4 a message before the previous record is not a candidate",
		journal:  []fixture{newInFlightSend(1, "a"), newCompletedTurn(2, "T", "T"), newReply(3, "T", "own"), newRunningTurn(4, "U", "k"), newReply(5, "U", "more")},
		expected: []string{"> a", workedHeader, "| own", "| (Working for 8s)", "| more"},
	}, {
		name:     "ANCHOR-4 a message in the state Unknown is a candidate",
		journal:  []fixture{newUnknownSend(1, "a"), newUnknownSend(2, "b"), newCancelledTurn(3, "T", "k")},
		expected: []string{"> a", interruptedHeader, "> b"},
	}, {
		name: "ANCHOR-4 an Unknown message of an earlier agent process is not a candidate",
		journal: []fixture{
			newUnknownSend(1, "a").with(func(p *fixture) { p.item.Fence = -1 }), newInFlightSend(2, "b"), newRunningTurn(3, "T", "k"),
		},
		expected: []string{"> a", "> b", "| (Working for 9s)"},
	}})
}

func TestAnchorInOldHistory(t *testing.T) {
	const old = upgraded | noFields | released
	runRenderCases(t, []renderCase{{
		name:     "ANCHOR-5 ANCHOR-6 CASE-4 MIX-2 absent, unlike null, opens the turn that it spans",
		hosts:    old,
		journal:  []fixture{newStoppedSend("a", 1, 2, 5), newCancelledTurn(3, "T", "k"), newStopStatus(4, "T")},
		expected: []string{"> a", interruptedHeader, stopStatusRow},
	}, {
		name:     "ANCHOR-5 ANCHOR-6 CASE-4 the first sent of two",
		hosts:    old,
		journal:  []fixture{newStoppedSend("a", 1, 2, 7), newStoppedSend("b", 3, 0, 5), newCancelledTurn(4, "T", "k"), newStopStatus(6, "T")},
		expected: []string{"> a", interruptedHeader, stopStatusRow, "> b", stopRow},
	}, {
		name:  "ANCHOR-5 ANCHOR-6 a send anchors one turn only",
		hosts: old,
		journal: []fixture{
			newStoppedSend("a", 1, 2, 9), newStoppedSend("b", 3, 0, 10), newCancelledTurn(4, "T", "k"), newStopStatus(5, "T"), newCancelledTurn(6, "U", "l"), newStopStatus(7, "U"),
		},
		expected: []string{"> a", interruptedHeader, stopStatusRow, "> b", interruptedHeader, stopStatusRow},
	}, {
		name:     "ANCHOR-5 ANCHOR-6 CASE-3 a record written before the send does not match",
		journal:  []fixture{newCancelledTurn(1, "T", "k"), newStoppedSend("a", 2, 0, 3), newStopStatus(4, "T")},
		expected: []string{interruptedHeader, stopStatusRow, "> a", stopRow},
	}, {
		name:     "ANCHOR-5 ANCHOR-6 CASE-3 a record written after the withdrawal does not match",
		journal:  []fixture{newStoppedSend("a", 1, 2, 3), newCompletedTurn(4, "T", "k"), newReply(5, "T", "ok")},
		expected: []string{"> a", stopRow, workedHeader, "| ok"},
	}, {
		name:     "ANCHOR-5 timestamps are ignored",
		hosts:    upgraded,
		journal:  []fixture{newStoppedSend("a", 1, 2, 5), newCancelledTurn(3, "T", "k").withTimes(100, 2100), newStopStatus(4, "T")},
		expected: []string{"> a", interruptedHeader, stopStatusRow},
	}, {
		name:     "ANCHOR-6 an item before the record matches although the start was rounded down",
		hosts:    released,
		journal:  []fixture{newStoppedSend("a", 1, 2, 5), newCancelledTurn(3, "T", "k").withTimes(100, 2100), newStopStatus(4, "T")},
		expected: []string{"> a", interruptedHeader, stopStatusRow},
	}, {
		name:     "ANCHOR-6 LIMIT-6 a moved item does not match a rounded start time",
		hosts:    noFields,
		journal:  []fixture{newStoppedSend("a", 1, 2, 5), newCancelledTurn(3, "T", "k").withTimes(100, 2100), newStopStatus(4, "T")},
		expected: []string{interruptedHeader, stopStatusRow, "> a", stopRow},
	}, {
		name:     "ANCHOR-6 both bounds are inclusive",
		hosts:    noFields,
		journal:  []fixture{newStoppedSend("a", 1, 2, 5).withSubmittedAt(5000), newCancelledTurn(3, "T", "k").withTimes(5000, 7000), newStopStatus(4, "T")},
		expected: []string{"> a", interruptedHeader, stopStatusRow},
	}, {
		name:     "ANCHOR-6 ANCHOR-7 LIMIT-8 a record with no start time is not matched",
		hosts:    released,
		journal:  []fixture{newStoppedSend("a", 1, 2, 5), newCancelledTurn(3, "T", "k").withTimes(0, 5000), newStopStatus(4, "T")},
		expected: []string{"> a", stopRow, "| (Interrupted after 0s)", stopStatusRow},
	}})
}
