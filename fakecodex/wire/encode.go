package wire

import (
	"encoding/json/jsontext"
	"strconv"
)

// A Codec encodes outgoing frames and decodes incoming lines for one peer of a connection.
// A response has no method field, so the Codec stores the method of each request that it encodes.
type Codec struct {
	Dialect
	// Now, if set, returns the emittedAtMs timestamp for Codex's notifications.
	Now func() int64

	methodTable    string // loaded on the first request
	pendingMethods map[ID]string
	isHost         bool        // this peer has sent initialize
	peerInitialize *Initialize // the initialize params received from the other peer

	lastDelta   Delta // the last encoded Delta, with Text cleared
	deltaPrefix Raw
}

// Encode returns the JSON of frame, without a trailing newline.
func (c *Codec) Encode(frame Frame) []byte { return c.Append(make([]byte, 0, 256), frame) }

// Append appends the JSON of frame to text, without a trailing newline.
func (c *Codec) Append(text []byte, frame Frame) []byte {
	w := writer{Dialect: c.Dialect, text: text}
	switch f := frame.(type) {
	case Delta:
		return c.appendDelta(text, f)
	case Request:
		if c.pendingMethods == nil {
			c.pendingMethods = map[ID]string{}
		}
		c.pendingMethods[f.ID] = f.Method()
		c.isHost = c.isHost || f.Method() == Initialize{}.Method()
		w.writeTemplate(`{"method":%,"id":%,"params":`, f.Method(), f.ID)
		w.writeParams(f.Params)
	case Answer:
		w.writeTemplate(`{"id":%,"result":`, f.ID)
		w.writeResult(f)
	case Refusal:
		w.writeTemplate(`{"error":{"code":%,`, f.Code)
		if f.Data != "" {
			w.writeTemplate(`"data":%,`, f.Data)
		}
		w.writeTemplate(`"message":%},"id":%`, f.Message, f.ID)
	case Initialized:
		w.writeTemplate(`{"method":%`, f.Method())
	default:
		w.writeTemplate(`{"method":%,"params":`, f.Method())
		w.writeNotification(f)
		if c.Now != nil {
			w.writeTemplate(`<,"emittedAtMs":%>`, c.Now())
		}
	}
	return append(w.text, '}')
}

// appendDelta appends the JSON of f to line. It caches the prefix, which is constant within a stream.
func (c *Codec) appendDelta(line []byte, f Delta) []byte {
	text := f.Text
	f.Text = ""
	if f != c.lastDelta || c.deltaPrefix == "" {
		c.lastDelta = f
		c.deltaPrefix = c.Format(`{"method":%,"params":{"threadId":%,"turnId":%,"itemId":%,"delta":`, f.Method(), f.Thread, f.Turn, f.Item)
	}
	line, _ = jsontext.AppendQuote(append(line, c.deltaPrefix...), text) // Invalid UTF-8 is replaced with U+FFFD.
	line = append(line, '}')
	if c.Now != nil && !c.Legacy {
		line = strconv.AppendInt(append(line, `,"emittedAtMs":`...), c.Now(), 10)
	}
	return append(line, '}')
}

func (w *writer) writeParams(params Params) {
	switch p := params.(type) {
	case Initialize:
		w.writeTemplate(`{"clientInfo":{"name":%,"version":%},"capabilities":{"experimentalApi":%,"optOutNotificationMethods":%}}`,
			p.Client, p.Version, p.Experimental, nullIf(p.OptOut == nil, p.OptOut))
	case Approval:
		w.writeTemplate(`{<"kind":"command",>"threadId":%,"turnId":%,"itemId":%,"startedAtMs":%,"environmentId":"local","reason":"Run it?"`,
			p.Thread, p.Turn, p.Item, p.StartedAtMs)
		w.writeCommand(p.Command, p.Cwd)
		w.writeTemplate(`,"proposedExecpolicyAmendment":%,"availableDecisions":["accept",{"acceptWithExecpolicyAmendment":{"execpolicy_amendment":%}},"cancel"]}`,
			p.Prefix(), p.Prefix())
	case Question:
		w.writeTemplate(`{"threadId":%,"turnId":%,"itemId":%,"questions":[{"id":%,"header":"Colour","question":%,"isOther":true,"isSecret":false,`+
			`"options":[{"label":"Red","description":"Red"},{"label":"Blue","description":"Blue"}]}],<"isBlocking":true,>"autoResolutionMs":null}`,
			p.Thread, p.Turn, p.Item, p.Key, p.Text)
	case Call:
		w.writeValue(p.Params)
	default:
		w.writeValue(p)
	}
}

func (w *writer) writeResult(answer Answer) {
	switch r := answer.Result.(type) {
	case Empty:
		w.writeTemplate(`{}`)
	case Server:
		w.writeTemplate(`{"userAgent":%,"codexHome":%,"platformFamily":%,"platformOs":%}`, r.UserAgent, r.Home, r.Family, r.OS)
	case Session:
		w.writeSession(r)
	case ThreadResult:
		w.writeTemplate(`{"thread":%`, r.Thread)
		if answer.To == (ThreadRead{}).Method() {
			w.writeTemplate(`<,"readState":%>`, r.ReadState)
		}
		if answer.To == (ThreadRevert{}).Method() {
			w.writeCursors(r.Cursors)
		}
		w.writeTemplate(`}`)
	case TurnResult:
		w.writeTemplate(`{"turn":%}`, r.Turn)
	case Terminals:
		w.writeTemplate(`{"data":%,"nextCursor":null}`, r.Data)
	case Decision:
		w.writeTemplate(`{"decision":%}`, string(r))
	case Reply:
		w.writeTemplate(`{"answers":{%:{"answers":[%]}}}`, r.Key, r.Text)
	default:
		w.writeValue(r)
	}
}

func (w *writer) writeSession(s Session) {
	t := s.Thread
	w.writeTemplate(`{"thread":%,"model":%,"modelProvider":%,"serviceTier":%,<"disabledPluginIds":[],>"cwd":%,"runtimeWorkspaceRoots":[%],`,
		t, t.Model, t.Provider, Nullable(s.Tier), t.Cwd, t.Cwd)
	w.writeTemplate(`"instructionSources":[],"approvalPolicy":%,"approvalsReviewer":%,"sandbox":%,"activePermissionProfile":%,`,
		s.ApprovalPolicy, s.Reviewer, s.Sandbox, s.Permissions)
	w.writeTemplate(`"reasoningEffort":%,"multiAgentMode":"explicitRequestOnly"`, Nullable(s.Effort))
	if s.Mode != "" {
		w.writeTemplate(`<,"collaborationMode":%>,"initialTurnsPage":%`, s.Mode, s.FirstPage)
		w.writeTemplate(`<182 ,"itemsRevision":%>`, Nullable(s.ItemsRevision))
		w.writeCursors(s.Cursors)
	}
	w.writeTemplate(`}`)
}

func (w *writer) writeCursors(c Cursors) {
	w.writeTemplate(`<,"turnsBackwardsCursor":%,"itemsBackwardsCursor":%>`, Nullable(c.Turns), Nullable(c.Items))
}

func (w *writer) writeNotification(frame Frame) {
	switch f := frame.(type) {
	case ThreadStarted:
		w.writeTemplate(`{"thread":%}`, f.Thread)
	case StatusChanged:
		w.writeTemplate(`{"threadId":%,"status":%}`, f.Thread, f.Status)
	case TurnStarted:
		w.writeTemplate(`{"threadId":%,"turn":%}`, f.Thread, f.Turn)
	case TurnCompleted:
		w.writeTemplate(`{"threadId":%,"turn":%}`, f.Thread, f.Turn)
	case ItemStarted:
		w.writeTemplate(`{"item":%,"threadId":%,"turnId":%,"startedAtMs":%}`, f.Item, f.Thread, f.Turn, f.Item.StartedAtMs)
	case ItemCompleted:
		w.writeTemplate(`{"item":%,"threadId":%,"turnId":%,<"contentTokenCount":null,>"completedAtMs":%}`, f.Item, f.Thread, f.Turn, f.Item.CompletedAtMs)
	case Resolved:
		w.writeTemplate(`{"threadId":%,"requestId":%}`, f.Thread, f.Request)
	case Error:
		w.writeTemplate(`{"error":%,"willRetry":%,"threadId":%,"turnId":%}`, &f.Error, f.WillRetry, f.Thread, f.Turn)
	case Notice:
		w.writeValue(f.Params)
	}
}
