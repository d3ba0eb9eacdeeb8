package process

import (
	"cmp"
	"slices"

	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// A transcript is the rows that an ACP client displays.
type transcript struct {
	rows        []driver.Row
	keys        []string // of each row: a messageId, a toolCallId, or ""
	isReplaying bool     // session/load is in progress
}

func (t *transcript) appendRow(row driver.Row, key string) {
	t.rows, t.keys = append(t.rows, row), append(t.keys, key)
}

// findRow returns the row of role that has key, or nil.
func (t *transcript) findRow(role driver.Role, key string) *driver.Row {
	for i := range slices.Backward(t.rows) {
		if t.keys[i] == key && t.rows[i].Role == role {
			return &t.rows[i]
		}
	}
	return nil
}

// applyUpdate reports whether u changes the rows.
func (t *transcript) applyUpdate(u update) bool {
	switch u.Kind {
	case "agent_message_chunk":
		t.appendChunk(driver.Agent, u)
	case "user_message_chunk":
		if !t.isReplaying {
			return false // The client already displays its own messages.
		}
		t.appendChunk(driver.User, u)
	case "tool_call", "tool_call_update":
		row := t.findRow(driver.Tool, u.ToolCallID)
		if row == nil {
			t.appendRow(driver.Row{Role: driver.Tool, Running: !t.isReplaying}, u.ToolCallID)
			row = &t.rows[len(t.rows)-1]
		}
		row.Text = cmp.Or(u.Title, row.Text)
		if u.Status != "" {
			row.Running = u.Status == "pending" || u.Status == "in_progress"
		}
	default:
		return false
	}
	return true
}

// appendChunk joins the chunks of one messageId. Without an ID, consecutive chunks of a reply are joined, and each
// chunk of a user message is a row.
func (t *transcript) appendChunk(role driver.Role, u update) {
	row := t.findRow(role, u.MessageID)
	if row != nil && (u.MessageID != "" || role == driver.Agent && row == &t.rows[len(t.rows)-1]) {
		row.Text += u.Content.Text
	} else {
		t.appendRow(driver.Row{Role: role, Text: u.Content.Text}, u.MessageID)
	}
}

func (t *transcript) cancelTools() {
	for i := range t.rows {
		t.rows[i].Running = false
	}
}
