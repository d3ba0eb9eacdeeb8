package world

import (
	"slices"

	"github.com/agentsim/agentsim/client"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios/observe"
)

// maxPages limits the partial pages rendered for one chat to those that start within its last maxPages items.
const maxPages = 100

// audit renders a quiescent chat as other clients would: newly connected, with partial history, under other clock
// policies, and as old versions. Doing this once per journal is far cheaper than exploring more clients' interleavings.
func (t translator) audit(inspected host.Inspected, emit func(any)) {
	chat := inspected.Chat
	reference := renderNewClient(chat, client.DesktopSender, nil)
	emit(observe.ReferenceScreen{Screen: reference})
	if chat.Journal.Len() > maxPages {
		emit(observe.Page{Screen: reference}) // No client loads the full history of a long chat.
	}
	emit(observe.Outline(chat.Journal.Outline()))
	if !inspected.Pages {
		return
	}
	for size := 1; size < min(chat.Journal.Len(), maxPages); size++ {
		snapshot := chat.Snapshot(size)
		size = len(snapshot.Page.Items) // A page never splits a row, so it may exceed the requested size.
		if !snapshot.Page.HasOlder {
			break
		}
		loaded := make([]string, size)
		for i, item := range snapshot.Page.Items {
			loaded[i] = item.ID
		}
		emit(observe.Page{Screen: renderSnapshot(chat, client.DesktopSender, snapshot), Loaded: loaded})
	}
	if len(chat.Journal.Sends) > 1 || len(chat.Journal.Stops) > 0 {
		for _, clock := range alternateClocks {
			emit(observe.AlternateClockScreen{Clock: clock.name, Screen: renderNewClient(chat, client.DesktopSender, mapTimestamps(clock.convert))})
		}
	}
	if t.watched {
		restarted := chat
		restarted.Journal = chat.Journal.Replay(chat.Journal.RejectInPlace)
		emit(observe.AlternateClockScreen{Clock: "restarted", Screen: renderNewClient(restarted, client.DesktopSender, nil)})
		for _, old := range []client.Kind{client.DesktopOld, client.PhoneOld} {
			emit(observe.OldClientScreens{With: renderNewClient(chat, old, nil), Without: renderNewClient(chat, old, stripNewFields)})
		}
	}
}

// renderLatest renders chat after a change. For a long chat it renders only the latest items.
func renderLatest(chat host.Chat) *screen.Screen {
	size := chat.Journal.Len()
	if size > maxPages {
		size = maxPages / 4
	}
	return renderSnapshot(chat, client.DesktopSender, chat.Snapshot(size))
}

func renderNewClient(chat host.Chat, kind client.Kind, transform func(*protocol.Frame)) *screen.Screen {
	snapshot := chat.Snapshot(chat.Journal.Len())
	if transform != nil {
		transform(snapshot)
	}
	return renderSnapshot(chat, kind, snapshot)
}

func renderSnapshot(chat host.Chat, kind client.Kind, snapshot *protocol.Frame) *screen.Screen {
	config := client.DefaultConfig("fresh", kind)
	config.Bug = chat.Config.Bug // Every client runs the same build.
	return client.RenderSnapshot(&config, snapshot)
}

var alternateClocks = []struct {
	name    string
	convert func(ms int64) int64
}{
	{name: "tied", convert: func(int64) int64 { return 1000 }},
	{name: "backward", convert: func(ms int64) int64 { return 1<<50 - ms }},
	{name: "rounded", convert: func(ms int64) int64 { return ms - ms%1000 + 1000 }},
}

// mapTimestamps returns a function that applies convert to every timestamp in a snapshot.
func mapTimestamps(convert func(int64) int64) func(*protocol.Frame) {
	return func(f *protocol.Frame) {
		transformFrame(f, func(item *protocol.Item) {
			if item.Turn != nil && item.Turn.StartedAt != 0 {
				turn := *item.Turn
				turn.StartedAt, turn.CompletedAt, item.Turn = convert(turn.StartedAt), convert(turn.CompletedAt), &turn
			}
		}, func(s *protocol.Submission) {
			s.SubmittedAt, s.HandedOverAt, s.ResolvedAt = convert(s.SubmittedAt), convert(s.HandedOverAt), convert(s.ResolvedAt)
		})
	}
}

// stripNewFields removes from f the fields that only the latest host version publishes.
func stripNewFields(f *protocol.Frame) {
	f.Live.Work = nil
	transformFrame(f, func(item *protocol.Item) {
		if item.Status != nil {
			item.Status = &protocol.Status{Red: item.Status.Red, ProviderExited: item.Status.ProviderExited}
		}
	}, func(s *protocol.Submission) { s.Sequence, s.AnsweredIn = 0, nil })
}

func transformFrame(f *protocol.Frame, transformItem func(*protocol.Item), transformSubmission func(*protocol.Submission)) {
	f.Page.Items = slices.Clone(f.Page.Items)
	for i, old := range f.Page.Items {
		if old.Turn != nil || old.Status != nil {
			changed := *old
			transformItem(&changed)
			f.Page.Items[i] = &changed
		}
	}
	for i, old := range f.Page.Submissions {
		changed := *old
		transformSubmission(&changed)
		f.Page.Submissions[i] = &changed
	}
}
