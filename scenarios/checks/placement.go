package checks

import (
	"slices"

	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios/observe"
)

const englishStopRow = "Stopped before the agent started"

// checkPlacement checks the positions of stopped messages, turn headers and status rows.
func (c checker) checkPlacement(observation any) {
	switch o := observation.(type) {
	case observe.ScreenRendered:
		if d := c.findDevice(o.Client); c.hasFullTranscript(d, o.Screen) {
			p := placementChecker{checker: c, client: d, rows: o.Screen.Rows()}
			p.checkStoppedMessagesVisible()
			p.checkWaitingMessagesLast()
		}
	case observe.QuiescentScreen:
		if d := c.findDevice(o.Client); c.hasFullTranscript(d, o.Screen) {
			placementChecker{checker: c, client: d, rows: o.Screen.Rows()}.checkRows()
		}
	case observe.Page:
		name := "a partial page"
		if o.Loaded == nil {
			name = "a newly opened chat"
		}
		placementChecker{checker: c, client: &device{name: name, Locale: "en"}, rows: o.Screen.Rows(), loaded: o.Loaded}.checkRows()
	}
}

// A placementChecker checks one rendering of the transcript.
type placementChecker struct {
	checker
	client        *device
	rows          []observe.Row
	loaded        []string       // keys of the loaded items; nil if all items are loaded
	rowIndexByKey map[string]int // 1-based row indexes; built only for a long transcript
}

func (p placementChecker) checkRows() {
	if len(p.rows) > longChatLength {
		p.rowIndexByKey = map[string]int{}
		for i, row := range slices.Backward(p.rows) {
			p.rowIndexByKey["turn "+row.Turn] = i + 1
			if row.Kind == screen.Message {
				p.rowIndexByKey[row.Key] = i + 1
			}
		}
	}
	p.checkStoppedMessagesVisible()
	if p.client.Old {
		return
	}
	p.checkStopRows()
	p.checkOpeners()
	p.checkStatusRows()
	p.checkExchanges()
}

func (p placementChecker) isLoaded(key string) bool {
	return p.loaded == nil || slices.Contains(p.loaded, key)
}

// findFirstRow returns the index of the first row of turn, or -1.
func (p placementChecker) findFirstRow(turn string) int {
	if p.rowIndexByKey != nil {
		return p.rowIndexByKey["turn "+turn] - 1
	}
	return slices.IndexFunc(p.rows, func(row observe.Row) bool { return row.Turn == turn })
}

// findMessageRow returns the row index of the message with key, or -1.
func (p placementChecker) findMessageRow(key string) int {
	if p.rowIndexByKey != nil {
		return p.rowIndexByKey[key] - 1
	}
	for i, v := range slices.Backward(p.rows) {
		if v.Key == key && v.Kind == screen.Message {
			return i
		}
	}
	return -1
}

// reportMisplacement reports a violation of invariant, unless one of limits or LIMIT-6 (an old host) applies.
func (p placementChecker) reportMisplacement(invariant string, limits []limit, format string, args ...any) {
	// Matching by timestamp fails if rows move, or if timestamps are missing, non-monotonic or rounded by a resume.
	unreliable := p.hasFeature(observe.MovesRejections) || p.runtime.NonMonotonicClock || p.process.generation > 1 || !p.hasFeature(observe.Scopes)
	if invariant != "INV-13" && invariant != "INV-15" {
		limits = append(limits, limit{name: "LIMIT-6", applies: !p.hasFeature(observe.Fields) && unreliable})
	}
	if p.loaded != nil {
		format, invariant = format+" ("+invariant+")", "INV-20"
	}
	p.reportViolation(invariant, limits, "on %s, "+format, append([]any{p.client.name}, args...)...)
}

func (p placementChecker) checkStoppedMessagesVisible() {
	for i := range p.messages {
		m := &p.messages[i]
		if !m.isStoppedSend() || !p.isLoaded(m.ID) {
			continue
		}
		if index := p.findMessageRow(m.ID); index < 0 {
			p.reportViolation("INV-12", allowLimit("LIMIT-10", p.client.Old), "%s does not render %q, which a Stop withdrew", p.client.name, m.Text)
		} else if p.rows[index].Retry || p.rows[index].Notice != "" {
			p.Fail("INV-12", "%s renders the stopped message %q with a notice or Retry", p.client.name, m.Text)
		}
	}
}

// checkWaitingMessagesLast checks that every waiting message is rendered below all other rows.
func (p placementChecker) checkWaitingMessagesLast() {
	for i := range p.openMessages() {
		m := &p.openMessages()[i]
		if m.State != observe.Waiting {
			continue
		}
		if index := p.findMessageRow(m.ID); index >= 0 && index+1 < len(p.rows) && p.findMessage(p.rows[index+1].Key).State != observe.Waiting {
			p.Fail("INV-16", "on %s, the waiting message %q is above %q", p.client.name, m.Text, p.rows[index+1].String())
		}
	}
}

func (p placementChecker) isStandaloneStoppedSend(row *observe.Row) bool {
	return row.Kind == screen.Message && !row.Heads && p.findMessage(row.Key).isStoppedSend()
}

func (p placementChecker) checkStopRows() {
	var unmarked *observe.Row // the latest stopped message that no stop row has followed yet
	for i := range p.rows {
		switch row := &p.rows[i]; {
		case row.NotSent:
		case p.isStandaloneStoppedSend(row):
			unmarked = row
		case row.Kind == screen.StopRow && unmarked == nil:
			p.reportMisplacement("INV-13", nil, "a stop row follows no stopped message")
		case row.Kind == screen.StopRow:
			expectsEnglish := p.client.Locale == "en" || p.client.Phone
			if row.Folds || expectsEnglish != (row.Text == englishStopRow) {
				p.Fail("INV-13", "on %s, the stop row of %q is collapsible or in the wrong language", p.client.name, unmarked.Text)
			}
			unmarked = nil
		case unmarked != nil && row.Kind == screen.Header && row.Turn == "":
			p.Fail("INV-14", "on %s, %q has a header although it opened no turn", p.client.name, unmarked.Text)
		case unmarked != nil:
			p.reportMisplacement("INV-13", nil, "the stopped message %q has no stop row", unmarked.Text)
			unmarked = nil
		}
	}
	if unmarked != nil {
		p.reportMisplacement("INV-13", nil, "the stopped message %q has no stop row", unmarked.Text)
	}
}

func (p placementChecker) checkOpeners() {
	for i := range p.rows {
		row := &p.rows[i]
		if row.Heads {
			p.checkOpenerRow(row)
		}
		if row.Kind == screen.Message && !row.Heads && row.Turn != "" && p.hasFeature(observe.Scopes) {
			if m := p.findMessage(row.Key); m.State == observe.Accepted && !m.isCommand() && m.recordedIn != p.findAgentTurn(p.findRecord(row.Turn)).id {
				p.reportMisplacement("INV-14", nil, "%q is rendered in a turn that did not record it", row.Text)
			}
		}
		if row.Kind == screen.Reply && p.hasFeature(observe.Scopes) {
			if r := p.findRecord(row.Turn); !r.Command && p.findAgentTurn(r).id != "" && !slices.Contains(p.findAgentTurn(r).outputs, row.Text) {
				p.reportMisplacement("INV-14", nil, "the reply %q is rendered in a turn that did not produce it", row.Text)
			}
		}
	}
	for i := range p.records {
		r := &p.records[i]
		if p.loaded != nil && i < len(p.records)-len(p.loaded)-longChatLength {
			continue // The record is far older than this page.
		}
		m := p.findMessage(p.findAgentTurn(r).opener)
		index, first := p.findMessageRow(m.ID), p.findFirstRow(r.Key)
		if index < 0 || r.rewound || m.State != observe.Accepted && !m.isStoppedSend() || first < 0 && !p.isLoaded(r.Key) {
			continue
		}
		if index != first || !p.rows[index].Heads {
			p.reportMisplacement("INV-14", []limit{
				{name: "LIMIT-3", applies: p.loaded != nil && m.TurnUnspecified}, {name: "LIMIT-8", applies: !p.hasFeature(observe.Scopes) && p.isStandaloneStoppedSend(&p.rows[index])},
			}, "%q is not the first row of the turn that it opened", m.Text)
		}
	}
}

func (p placementChecker) checkOpenerRow(row *observe.Row) {
	r, m := p.findRecord(row.Turn), p.findMessage(row.Key)
	opener := p.findAgentTurn(r).opener
	switch {
	case r.Command && r.AgentTurn == m.ID: // The host opens a command's turn, independently of the agent.
	case opener != m.ID:
		// A message that was dispatched as a turn start but did not open the turn was merged into it.
		merged := !p.runtime.AgentQueues && m.Turn == "" && m.writeOrdinal > 0 && (m.StartedTurn || m.State != observe.Withdrawn || m.TurnUnspecified)
		p.reportMisplacement("INV-14", []limit{
			{name: "LIMIT-4", applies: merged && (opener == "" || p.findMessageRow(opener) < 0)},
			{name: "LIMIT-2", applies: p.loaded != nil && m.TurnUnspecified},
		}, "%q is rendered as the opener of a turn that the agent did not open for it", row.Text)
	case m.isStoppedSend() && r.State == observe.Finished:
		p.reportMisplacement("INV-13", nil, "the stopped message %q is rendered as the opener of a turn that was not interrupted", row.Text)
	}
}

func (p placementChecker) checkStatusRows() {
	var turnsWithStatus []string
	limits := allowLimit("LIMIT-8", !p.hasFeature(observe.Scopes))
	hasInDoubtMessage := p.loaded != nil // The in-doubt message may be on an older page.
	for i := range p.rows {
		row := &p.rows[i]
		if row.Kind == screen.Message {
			m := p.findMessage(row.Key)
			hasInDoubtMessage = hasInDoubtMessage || m.stopped && m.State == observe.InDoubt
		}
		if row.Kind != screen.Status || row.Text != stopRequestedText {
			continue
		}
		r := p.findRecord(row.Turn)
		switch {
		case row.Turn == "" && !hasInDoubtMessage:
			p.reportMisplacement("INV-15", limits, "%q is in no turn, and follows no in-doubt message", stopRequestedText)
		case row.Turn == "":
		case !r.stopRequested || r.State == observe.Finished:
			p.reportMisplacement("INV-15", limits, "%q is in turn %s, which no Stop interrupted", stopRequestedText, row.Turn)
		case slices.Contains(turnsWithStatus, row.Turn):
			p.reportMisplacement("INV-15", limits, "%q appears twice in turn %s", stopRequestedText, row.Turn)
		}
		turnsWithStatus = append(turnsWithStatus, row.Turn)
	}
}

func (p placementChecker) checkExchanges() {
	previousIndex := -1
	for index := range p.rows {
		if !p.isStandaloneStoppedSend(&p.rows[index]) {
			continue
		}
		m, messageIndex := p.findMessage(p.rows[index].Key), p.findMessageIndex(p.rows[index].Key)
		if messageIndex < previousIndex {
			p.reportMisplacement("INV-17", nil, "the stopped message %q is below a stopped message that was sent later", m.Text)
		}
		previousIndex = messageIndex
		if containsMatch(p.records, func(r *turnRecord) bool { return p.findAgentTurn(r).opener == m.ID }) {
			continue // The message opened a turn that is not loaded.
		}
		for i := range p.rows {
			if row := &p.rows[i]; row.Turn != "" {
				p.checkExchangeOrder(m, messageIndex, row, i < index)
			}
		}
	}
}

// checkExchangeOrder checks that row, which belongs to a turn, is on the correct side of the stopped message m.
func (p placementChecker) checkExchangeOrder(m *message, messageIndex int, row *observe.Row, isAbove bool) {
	r := p.findRecord(row.Turn)
	opener := p.findMessage(p.findAgentTurn(r).opener)
	if opener.ID == "" || opener == m {
		return
	}
	// A host that does not move rejected messages cannot position m below the turn of a later message.
	earlier := opener.writeOrdinal <= m.writeCountAtWithdrawal && (p.findMessageIndex(opener.ID) < messageIndex || !m.TurnUnspecified)
	if earlier && !isAbove {
		p.reportMisplacement("INV-16", allowLimit("LIMIT-1", !p.isLoaded(opener.ID) || !p.isLoaded(r.Key)),
			"the stopped message %q is inside or above the exchange of %q, which it was waiting for", m.Text, opener.Text)
	}
	if p.findMessageIndex(opener.ID) >= m.messageCountAtWithdrawal && isAbove {
		p.reportMisplacement("INV-16", nil, "the stopped message %q is below the exchange of %q, which was sent later", m.Text, opener.Text)
	}
}
