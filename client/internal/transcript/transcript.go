// Package transcript renders a chat as a pure function of a client's loaded data, for both desktop and phone.
// anchor.go finds the user message that starts each turn, position.go orders the stopped messages, and rows.go
// builds the rows.
package transcript

import (
	"cmp"

	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/internal/screen"
)

// A Chat is the data that a client has loaded. Submissions are sorted by SubmittedAt.
type Chat struct {
	protocol.Page
	Live  protocol.Live
	Hello *protocol.Hello
}

// A Style holds the rendering options of one device.
type Style struct {
	Phone  bool
	Old    bool // MIX-4
	Locale string
	// ContinueEnabled is used only by the cause-row-flickers bug.
	ContinueEnabled bool
	Bug             bug.Switch
}

// Render returns the transcript of chat in style, at the time now (in milliseconds).
func Render(chat Chat, style Style, now int64) *screen.Transcript {
	d := renderer{Chat: chat, Style: style, now: now}
	d.classifyItems()
	d.anchorTurns()
	d.assignTurns()
	if len(d.stopped) > 0 { // PLACE-17
		d.positionAnchors()
		d.positionStandaloneSends()
	}
	d.positionFollowUps()
	return d.buildTranscript()
}

type renderer struct {
	Chat
	Style
	now      int64
	entries  []entry // one per item, sorted by journal position
	turns    []turn
	turnByID smallMap[*turn]
	messages smallMap[*entry] // indexed by id, and by ProviderItemID if set
	// cardSends are the withdrawn sends that started a turn, and are hidden because a card holds their text.
	cardSends        []*protocol.Submission
	unnamedCardSends []*entry // dispatched card sends without AnsweredIn, from old hosts
	stopped          []*entry // in send order
}

// An entry is an item with its computed layout.
type entry struct {
	*protocol.Item
	submission  *protocol.Submission // set for user messages
	class       messageClass
	sortKey     sortKey
	turn        *turn // turn that contains the entry's row
	isAnchor    bool
	startedTurn *turn // for a hidden message, the turn that it started
}

// A messageClass determines how a user message is rendered (PLACE-1). Other items are regular.
type messageClass uint8

const (
	regular messageClass = iota
	hidden
	stopped
	notSent
	waiting
)

type turn struct {
	id             string
	record         *protocol.Item // nil if the record is not loaded
	recordIndex    int            // index of the record in entries, or -1
	anchor         *entry         // nil if the turn has no anchor message
	firstEntry     *entry         // first entry other than the anchor
	end            protocol.Position
	lastReply      *entry
	hasExplanation bool
	hasHeader      bool // the header row has been appended
}

// A sortKey is a journal position with an offset, which orders rows between adjacent positions.
type sortKey struct {
	protocol.Position
	offset int
}

// Values of sortKey.offset, in display order.
const (
	anchorOffset      = -1
	explanationOffset = 1
	stoppedOffset     = 2
	followUpOffset    = 1 << 30
)

func (s sortKey) compare(t sortKey) int { return cmp.Or(s.Compare(t.Position), s.offset-t.offset) }

func (s sortKey) successor() sortKey {
	return sortKey{Position: s.Position, offset: max(s.offset+1, stoppedOffset)}
}

// A smallMap maps ids to values. Most chats are short, so a linear scan of an inline array is faster than a map.
type smallMap[V any] struct {
	inline                [8]mapEntry[V]
	inlineCount, sizeHint int // sizeHint is the initial capacity of overflow
	overflow              map[string]V
}

type mapEntry[V any] struct {
	key   string
	value V
}

func (x *smallMap[V]) get(key string) V {
	for i := range x.inlineCount {
		if x.inline[i].key == key {
			return x.inline[i].value
		}
	}
	return x.overflow[key]
}

func (x *smallMap[V]) put(key string, value V) {
	switch {
	case x.inlineCount < len(x.inline):
		x.inline[x.inlineCount] = mapEntry[V]{key: key, value: value}
		x.inlineCount++
	case x.overflow == nil:
		x.overflow = make(map[string]V, x.sizeHint)
		x.overflow[key] = value
	default:
		x.overflow[key] = value
	}
}
