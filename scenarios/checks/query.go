package checks

import (
	"strings"

	"github.com/agentsim/agentsim/scenarios/observe"
)

// This file has the ledger queries that several invariant families share.

func (l *ledger) hasFeature(f observe.Feature) bool { return l.runtime.Features&f != 0 }

func (l *ledger) isSynchronized(d *device) bool { return d.synced && d.framesInFlight == 0 }

// hasFullTranscript reports whether d is synchronized and s includes the chat's entire history.
func (l *ledger) hasFullTranscript(d *device, s *observe.Screen) bool {
	return l.isSynchronized(d) && !s.Transcript.HasOlder
}

// isOwnedByHost reports whether the running host owns the agent process of that generation and has not detected its exit.
func (l *ledger) isOwnedByHost(generation int) bool {
	return generation == l.process.generation && l.process.ownedByHost
}

// findRunningRecord returns the turn that the host reports as running on its live agent, or a zero record.
func (l *ledger) findRunningRecord() *turnRecord {
	return findLast(l.openRecords(), l.isRunning)
}

func (l *ledger) isRunning(r *turnRecord) bool {
	return r.Key != "" && r.State == observe.Running && l.isOwnedByHost(r.generation)
}

// hasPendingWork reports whether, according to the host's state, a turn is running or a message is pending.
func (l *ledger) hasPendingWork() bool {
	return l.findRunningRecord().Key != "" || containsMatch(l.openMessages(), func(m *message) bool {
		return m.State == observe.Waiting || m.State == observe.InFlight && l.isOwnedByHost(m.generation)
	})
}

// isTurnActive reports whether a live agent is still executing t, regardless of the host's state.
func (l *ledger) isTurnActive(t *turn) bool {
	return t.id != "" && !t.finished && l.process.alive && t.generation == l.process.generation
}

// findUnfinishedMessage returns the text of a message among the first n that the live agent is executing or has not yet read.
func (l *ledger) findUnfinishedMessage(n int) (content string, found bool) {
	// An agent runs one turn at a time, so only the latest turn can be unfinished.
	if t := findLast(l.turns, func(*turn) bool { return true }); l.isTurnActive(t) && t.opener != "" && l.findMessageIndex(t.opener) < n {
		return l.findMessage(t.opener).Text, true
	}
	m := findLast(l.messages[min(l.firstOpenMessage, n):n], l.isUnread)
	return m.Text, m.ID != ""
}

func (l *ledger) isUnread(m *message) bool {
	return l.process.alive && m.generation == l.process.generation && !m.recorded && !m.discarded
}

func (l *ledger) openMessages() []message   { return l.messages[l.firstOpenMessage:] }
func (l *ledger) openRecords() []turnRecord { return l.records[l.firstOpenRecord:] }

// longChatLength is the list length above which indexing, and skipping resolved entries, is faster than a scan.
const longChatLength = 32

func (l *ledger) skipResolvedEntries() {
	for ; l.firstOpenMessage < len(l.messages)-longChatLength; l.firstOpenMessage++ {
		if m := &l.messages[l.firstOpenMessage]; m.isPending() || l.isUnread(m) {
			break
		}
	}
	for ; l.firstOpenRecord < len(l.records)-longChatLength; l.firstOpenRecord++ {
		if state := l.records[l.firstOpenRecord].State; state == observe.Running || state == observe.Unverifiable {
			break
		}
	}
}

func (m *message) isCommand() bool { return strings.HasPrefix(m.Text, "/") }

func (m *message) isPending() bool { return m.State == observe.Waiting || m.State == observe.InFlight }

func (m *message) isWithdrawnOrRejected() bool {
	return m.State == observe.Withdrawn || m.State == observe.Rejected
}

// isStoppedSend reports whether the transcript must render m as stopped.
func (m *message) isStoppedSend() bool {
	return m.State == observe.Withdrawn && m.Card == "" && !m.rewound
}
