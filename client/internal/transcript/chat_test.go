package transcript_test

import (
	"cmp"
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"

	"github.com/agentsim/agentsim/client/internal/transcript"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/screen"
)

// A fixture is one item of a test journal. Row n is written at second n, and a message's id equals its text.
type fixture struct {
	item        protocol.Item
	submission  protocol.Submission
	dispatchSeq int // row at which a rejected message was dispatched, or 0
}

func newItem(seq int, id string, kind protocol.Kind, scope string) fixture {
	return fixture{item: protocol.Item{ID: id, Text: id, Kind: kind, Scope: scope, Position: protocol.Position{Seq: seq}}}
}

func newMessage(seq int, id string, state protocol.State) fixture {
	p := newItem(seq, id, protocol.UserMessage, protocol.Thread)
	p.submission = protocol.Submission{ID: id, Text: id, State: state, Sequence: seq, SubmittedAt: toMilliseconds(seq), HandedOver: true}
	return p
}

func newAcceptedSend(seq int, id string) fixture { return newMessage(seq, id, protocol.Accepted) }
func newInFlightSend(seq int, id string) fixture { return newMessage(seq, id, protocol.Pending) }
func newUnknownSend(seq int, id string) fixture  { return newMessage(seq, id, protocol.Unknown) }

func newWaitingSend(seq int, id string) fixture {
	return newInFlightSend(seq, id).with(func(p *fixture) { p.submission.HandedOver = false })
}

// newStoppedSend returns a withdrawn message, given the rows of its submission, dispatch (0 for none) and withdrawal.
func newStoppedSend(id string, submitted, dispatchSeq, withdrawn int) fixture {
	p := newMessage(submitted, id, protocol.Rejected)
	p.item.Position.Seq, p.dispatchSeq = withdrawn, dispatchSeq
	p.submission.Rejection, p.submission.AnsweredIn = protocol.Cancelled, &protocol.AnsweredIn{}
	p.submission.HandedOver, p.submission.ResolvedAt = dispatchSeq > 0, toMilliseconds(withdrawn)
	return p
}

func newFailedSend(id string, submitted, rejected int) fixture {
	return newStoppedSend(id, submitted, 0, rejected).with(func(p *fixture) { p.submission.Rejection = protocol.StartFailed })
}

// newTurnRecord returns the record of a turn with a duration of two seconds.
func newTurnRecord(seq int, id, key string, state protocol.TurnState, outcome protocol.Outcome) fixture {
	p := newItem(seq, id, protocol.TurnRecord, protocol.Thread)
	p.item.Turn = &protocol.Turn{ID: id, Key: key, State: state, Outcome: outcome, StartedAt: toMilliseconds(seq), CompletedAt: toMilliseconds(seq + 2)}
	return p
}

func newCompletedTurn(seq int, id, key string) fixture {
	return newTurnRecord(seq, id, key, protocol.Completed, protocol.Success)
}

func newCancelledTurn(seq int, id, key string) fixture {
	return newTurnRecord(seq, id, key, protocol.Interrupted, protocol.Cancellation)
}

func newCutTurn(seq int, id, key string) fixture {
	return newTurnRecord(seq, id, key, protocol.Interrupted, protocol.NoOutcome)
}

func newRunningTurn(seq int, id, key string) fixture {
	return newTurnRecord(seq, id, key, protocol.Running, protocol.NoOutcome)
}

func newReply(seq int, turn, text string) fixture {
	return newItem(seq, text, protocol.AssistantMessage, turn)
}

func newStopStatus(seq int, turn string) fixture {
	return newItem(seq, "stop:"+turn, protocol.StatusRow, turn).withText(protocol.StopRequested)
}

func newExplanation(seq int, turn string, cause protocol.Cause) fixture {
	return newItem(seq, "stale-session:1", protocol.StatusRow, turn).withText(genericExplanation).with(func(p *fixture) {
		p.item.Status = &protocol.Status{Red: true, ProviderExited: true, Cause: cause}
	})
}

func (p fixture) with(change func(*fixture)) fixture {
	change(&p)
	return p
}

func (p fixture) withText(text string) fixture {
	return p.with(func(p *fixture) { p.item.Text, p.submission.Text = text, text })
}

func (p fixture) withScope(turn string) fixture {
	return p.with(func(p *fixture) { p.item.Scope = turn })
}

func (p fixture) withAnsweredIn(method, turn string) fixture {
	return p.with(func(p *fixture) { p.submission.AnsweredIn = &protocol.AnsweredIn{Turn: turn, Via: method} })
}

func (p fixture) withProviderItemID(key string) fixture {
	return p.with(func(p *fixture) { p.submission.ProviderItemID = key })
}

func (p fixture) withSubmittedAt(time int64) fixture {
	return p.with(func(p *fixture) { p.submission.SubmittedAt = time })
}

func (p fixture) withTimes(started, completed int64) fixture {
	turn := *p.item.Turn
	turn.StartedAt, turn.CompletedAt, p.item.Turn = started, completed, &turn
	return p
}

func toMilliseconds(seq int) int64 { return int64(seq) * 1000 }

// hostVersions is a set of the host versions that can serve a journal (MIX-1, MIX-2).
type hostVersions uint8

const (
	current hostVersions = 1 << iota
	upgraded
	noFields
	released
	oldest

	movingHosts = current | upgraded | noFields
)

var hostNames = map[hostVersions]string{current: "current", upgraded: "upgraded", noFields: "no-fields", released: "released", oldest: "oldest"}

// convertForHost returns p in the form that the given host version serves.
func (p fixture) convertForHost(host hostVersions) fixture {
	if host >= released && p.submission.State == protocol.Rejected {
		p.item.Position.Seq = cmp.Or(p.dispatchSeq, p.submission.Sequence)
		if p.submission.AnsweredIn.Via == protocol.ViaSteer {
			p.item.Scope = p.submission.AnsweredIn.Turn
		}
	}
	if host >= upgraded {
		p.submission.AnsweredIn = nil
	}
	if host >= noFields {
		p.submission.Sequence = 0
	}
	if host == oldest {
		p.item.Scope = ""
		if p.item.Turn != nil {
			p = p.withTimes(0, p.item.Turn.CompletedAt)
			p.item.Turn.Key = ""
		}
	}
	return p
}

// loadChat returns the Chat of a client that has loaded journal from host, starting at the row firstSeq.
func loadChat(journal []fixture, host hostVersions, firstSeq int) transcript.Chat {
	chat := transcript.Chat{Hello: &protocol.Hello{Agent: "Codex", Machine: "Studio", Capabilities: protocol.ContinueInterrupted}}
	for _, p := range journal {
		p = p.convertForHost(host)
		if p.item.Turn != nil {
			chat.Live.LatestTurn = &p.item
		}
		if p.item.Position.Seq < firstSeq {
			chat.HasOlder = true
			continue
		}
		chat.Items = append(chat.Items, &p.item)
		if p.item.Kind == protocol.UserMessage {
			chat.Submissions = append(chat.Submissions, &p.submission)
		}
	}
	slices.SortFunc(chat.Items, func(a, b *protocol.Item) int { return a.Position.Compare(b.Position) })
	slices.SortStableFunc(chat.Submissions, func(a, b *protocol.Submission) int { return cmp.Compare(a.SubmittedAt, b.SubmittedAt) })
	return chat
}

var (
	desktop = transcript.Style{Locale: "en"}
	phone   = transcript.Style{Locale: "en", Phone: true}
)

// now is the render time of every test: ten seconds after row 2.
const now = 12_000

func renderJournal(journal ...fixture) *screen.Transcript {
	return transcript.Render(loadChat(journal, current, 0), desktop, now)
}

func formatLines(rendered *screen.Transcript) (result []string) {
	for _, row := range rendered.Rows {
		result = append(result, row.String())
	}
	return result
}

func assertLines(t *testing.T, expected, actual []string, label ...string) {
	t.Helper()
	assert.Empty(t, gocmp.Diff(expected, actual), "-expected +actual %v", label)
}

// Expected rows, in the format of [screen.Row.String].
const (
	workedHeader       = "| (Worked for 2s)"
	interruptedHeader  = "| (Interrupted after 2s)"
	stopStatusRow      = "| * Cancellation requested."
	stopRow            = "* Stopped before the agent started"
	startFailedNotice  = " [Not sent: Codex failed to start.]"
	genericExplanation = "Codex stopped while this response was in progress. You can continue in this conversation."
)

// A renderCase is a journal with its expected rows.
type renderCase struct {
	name            string
	hosts           hostVersions // defaults to all versions that have scopes and keys
	firstSeq        int          // first loaded row
	journal         []fixture
	expected        []string
	expectedOnPhone []string // set only if it differs from expected
}

// runRenderCases renders each case for each of its host versions, on desktop and phone, with both withdrawal encodings (DATA-8).
func runRenderCases(t *testing.T, cases []renderCase) {
	t.Helper()
	for _, d := range cases {
		for host := current; host <= oldest; host <<= 1 {
			if cmp.Or(d.hosts, movingHosts|released)&host == 0 {
				continue
			}
			t.Run(d.name+"/"+hostNames[host], func(t *testing.T) {
				chat := loadChat(d.journal, host, d.firstSeq)
				assertLines(t, d.expected, formatLines(transcript.Render(chat, desktop, now)), "desktop")
				expectedOnPhone := d.expected
				if d.expectedOnPhone != nil {
					expectedOnPhone = d.expectedOnPhone
				}
				assertLines(t, expectedOnPhone, formatLines(transcript.Render(chat, phone, now)), "phone")

				for _, s := range chat.Submissions {
					if s.Rejection == protocol.Cancelled {
						s.Rejection, s.Reason = "", protocol.ReasonCancelled
					}
				}
				assertLines(t, d.expected, formatLines(transcript.Render(chat, desktop, now)), "legacy withdrawal encoding")
			})
		}
	}
}
