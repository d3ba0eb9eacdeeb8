package host

import (
	"cmp"
	"slices"

	"github.com/agentsim/agentsim/host/journal"
	"github.com/agentsim/agentsim/host/protocol"
)

// A Chat is the state that a host publishes to clients at one point in time.
type Chat struct {
	Config  *Config
	Journal *journal.Journal
	Live    protocol.Live
}

// Events that the host emits with [sim.Context.Note], even if it has no subscribers.
type (
	// Appended contains the journal after a row was appended.
	Appended struct{ *journal.Journal }
	// Published is the chat at the end of a step that changed it.
	Published Chat
	// Inspected is the chat when [Inspect] is received.
	Inspected struct {
		Chat
		Inspect
	}
)

// Snapshot returns the initial frame for a new subscriber, with a page of about limit items.
func (c Chat) Snapshot(limit int) *protocol.Frame {
	return &protocol.Frame{
		Kind: protocol.Snapshot, Cursor: c.Journal.Cursor, HasRows: true, Live: c.Live, Hello: c.newHello(),
		Page: c.filterPage(c.Journal.ReadPage(protocol.Position{}, protocol.Position{}, limit)),
	}
}

func (c Chat) newHello() *protocol.Hello {
	return &protocol.Hello{Agent: c.Config.Agent.displayName, Machine: c.Config.Machine, Capabilities: c.Config.capabilities()}
}

// filterPage removes from page the fields that the host's profile does not publish.
func (c Chat) filterPage(page protocol.Page) protocol.Page {
	if c.Config.Profile == Current {
		return page
	}
	filtered := protocol.Page{HasOlder: page.HasOlder}
	for _, item := range page.Items {
		filtered.Items = append(filtered.Items, c.Config.filterItem(item))
	}
	for _, s := range page.Submissions {
		filtered.Submissions = append(filtered.Submissions, c.Config.filterSubmission(s))
	}
	return filtered
}

func (c *Config) filterSubmission(s *protocol.Submission) *protocol.Submission {
	if c.Profile == Current {
		return s
	}
	filtered := *s
	filtered.Sequence = 0
	return &filtered
}

func (c *Config) filterItem(item *protocol.Item) *protocol.Item {
	if c.Profile < Oldest || item == nil {
		return item
	}
	filtered := *item
	filtered.Scope = ""
	if item.Turn != nil {
		turn := *item.Turn
		turn.Key, turn.StartedAt, filtered.Turn = "", 0, &turn
	}
	return &filtered
}

func (h *Host) chat() Chat { return Chat{Config: h.config, Journal: h.journal(), Live: h.liveState()} }

func (h *Host) liveState() protocol.Live {
	live := protocol.Live{
		LatestTurn: h.config.filterItem(cmp.Or(h.journal().Item(h.runningTurnID()), h.journal().LatestTurn())),
		Stopping:   h.stop != nil || h.stoppedTurnID != "" && h.stoppedTurnID == h.runningTurnID(), // STOP-20
		Launch:     h.runtime.launch,
	}
	live.Cards, live.Pause = h.listCards()
	if h.child != nil {
		live.Tasks = slices.Clone(h.child.tasks)
	}
	if h.config.Profile == Current {
		live.Work = &protocol.Work{Working: h.isWorking(), Turn: h.runningTurnID(), Actionable: h.actionablePromptIDs()}
	}
	return live
}

// publishChanges sends each subscriber one frame with all changes since the cursor before.
func (h *Host) publishChanges(before protocol.Cursor) {
	chat, previousLive := h.chat(), h.publishedLive
	h.publishedLive = chat.Live
	frame := &protocol.Frame{Kind: protocol.Batch, Cursor: chat.Journal.Cursor, Live: chat.Live}
	switch {
	case frame.Cursor.Epoch != before.Epoch:
		frame = chat.Snapshot(h.config.PageSize)
		frame.Kind = protocol.Reset
	case frame.Cursor != before:
		changed, removed := chat.Journal.ChangesSince(before.Seq)
		frame.Page, frame.Removed, frame.HasRows = chat.filterPage(changed), removed, true
	case !isSameWork(previousLive.Work, chat.Live.Work):
	case hasSameStatus(previousLive, chat.Live):
		return
	default:
		frame.Live.Work, frame.Live.LatestTurn = nil, nil
	}
	h.ctx.Note(Published(chat))
	for _, client := range h.subscribers {
		h.ctx.Send(client, frame)
	}
}

// hasSameStatus reports whether a and b are equal, ignoring Work and LatestTurn.
func hasSameStatus(a, b protocol.Live) bool {
	hasSameLists := slices.Equal(a.Cards, b.Cards) && slices.Equal(a.Tasks, b.Tasks)
	return hasSameLists && a.Stopping == b.Stopping && a.Launch == b.Launch && a.Pause == b.Pause
}

func isSameWork(a, b *protocol.Work) bool {
	return a == b || a != nil && b != nil && a.Working == b.Working && a.Turn == b.Turn && slices.Equal(a.Actionable, b.Actionable)
}

func (h *Host) addSubscriber(client string) {
	if index, found := slices.BinarySearch(h.subscribers, client); !found {
		h.subscribers = slices.Insert(h.subscribers, index, client)
	}
	snapshot := h.chat().Snapshot(h.config.PageSize)
	if h.ctx.Fault(SlowCapabilities) {
		snapshot.Hello.Capabilities, snapshot.Hello.Pending = 0, true
		h.ctx.After(helloTimer, h.config.Timeouts.Settings)
	}
	h.ctx.Send(client, snapshot)
}

func (h *Host) sendDelayedCapabilities() {
	for _, client := range h.subscribers {
		h.ctx.Send(client, h.chat().Snapshot(h.config.PageSize))
	}
}

func (h *Host) removeSubscriber(client string) {
	h.subscribers = slices.DeleteFunc(h.subscribers, func(name string) bool { return name == client })
}
