package modelhost

import (
	"slices"
	"strings"

	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// reportChanges reports the differences between the screen of d and its last reports.
func (a *app) reportChanges(d *device) {
	current := d.client.Screen()
	sendReport := func(report driver.Report) {
		report.Device = d.protocolName
		a.ctx.Note(report)
	}
	// A chat whose last message is delivered must not be reported as idle before that message's turn has ended.
	if current.Working && !d.isWorking {
		sendReport(driver.Report{Event: driver.State, Working: true})
	}
	if rows := a.convertScreen(d, current); !d.hasReported || !slices.Equal(rows, d.rows) {
		d.rows = rows
		sendReport(driver.Report{Event: driver.Show, Rows: slices.Clone(rows)})
	}
	var approvalIDs []string
	for _, row := range current.Rows() {
		if row.Kind != screen.Prompt || !row.Active {
			continue
		}
		approvalIDs = append(approvalIDs, row.Key)
		if !slices.Contains(d.approvalIDs, row.Key) {
			sendReport(driver.Report{Event: driver.Ask, ID: row.Key, Text: row.Text})
		}
	}
	for _, id := range d.approvalIDs {
		if !slices.Contains(approvalIDs, id) {
			sendReport(driver.Report{Event: driver.Unask, ID: id})
		}
	}
	if !current.Working && (d.isWorking || !d.hasReported) {
		sendReport(driver.Report{Event: driver.State})
	}
	d.approvalIDs, d.isWorking, d.hasReported = approvalIDs, current.Working, true
}

// convertScreen returns the transcript, the local messages, the cards, the background tasks and the messages in the
// composer, in that order.
func (a *app) convertScreen(d *device, current *screen.Screen) []driver.Row {
	rows := []driver.Row{}
	addMessage := func(key, text, turn string, delivery driver.Delivery) {
		rows = append(rows, driver.Row{Role: driver.User, ID: a.findMessageID(key), Text: text, Turn: turn, Delivery: delivery})
	}
	transcript := removeDuplicateKeys(current.Rows())
	for index, row := range transcript {
		switch row.Kind {
		case screen.Message:
			addMessage(row.Key, row.Text, row.Turn, d.getDelivery(current, row, transcript[index+1:]))
		case screen.Reply:
			rows = append(rows, driver.Row{Role: driver.Agent, Text: row.Text, Turn: row.Turn})
		case screen.Tool:
			rows = append(rows, driver.Row{Role: driver.Tool, Text: row.Text, Turn: row.Turn})
		case screen.Header, screen.Prompt, screen.Status, screen.StopRow, screen.Explanation:
			rows = append(rows, driver.Row{Role: driver.Notice, Text: row.Text, Turn: row.Turn, Cause: d.getCause(row)})
		}
	}
	for _, row := range current.Local {
		addMessage(row.Key, row.Text, "", getNoticeDelivery(row))
	}
	for _, card := range current.Cards {
		addMessage(card.Key, card.Text, "", getCardDelivery(card))
	}
	for _, task := range current.Tasks {
		rows = append(rows, driver.Row{Role: driver.Tool, Text: task, Running: true})
	}
	draft := "\n" + current.Composer + "\n"
	for _, b := range a.bindings {
		if line := "\n" + b.text + "\n"; b.clientName == d.name && strings.Contains(draft, line) {
			draft = strings.Replace(draft, line, "\n", 1)
			rows = append(rows, driver.Row{Role: driver.User, ID: b.id, Text: b.text, Delivery: driver.DeliveryReturned})
		}
	}
	return rows
}

// removeDuplicateKeys returns the rows that a keyed list renders: the first with each key.
func removeDuplicateKeys(rows []screen.Row) (unique []screen.Row) {
	isSeen := map[string]bool{}
	for _, row := range rows {
		if !isSeen[row.Key] {
			isSeen[row.Key], unique = true, append(unique, row)
		}
	}
	return unique
}

// getDelivery returns the delivery state of a message in the transcript, or "" if none is displayed.
func (d *device) getDelivery(current *screen.Screen, row screen.Row, rowsBelow []screen.Row) driver.Delivery {
	switch {
	case row.Notice != "":
		return getNoticeDelivery(row)
	case slices.Contains(current.Outbox, row.Key):
		return driver.DeliveryPending
	case slices.Contains(current.Transcript.Rail, row.Key):
		// The clients render these three states alike, but the protocol's "delivered" claims that the agent has the message.
		return submissionDeliveries[d.client.SubmissionState(row.Key)]
	case row.Heads || isAboveStopRow(rowsBelow):
		return driver.DeliveryStopped
	}
	return ""
}

var submissionDeliveries = map[protocol.State]driver.Delivery{
	protocol.Pending: driver.DeliveryPending, protocol.Accepted: driver.DeliveryDelivered, protocol.Unknown: driver.DeliveryUnknown,
	protocol.Rejected: driver.DeliveryDelivered, // The screen is out of date, and displays no rejection.
}

// isAboveStopRow reports whether the messages at the start of rows are followed by a stop row that is not folded away.
func isAboveStopRow(rows []screen.Row) bool {
	index := slices.IndexFunc(rows, func(row screen.Row) bool { return row.Kind != screen.Message })
	return index >= 0 && rows[index].Kind == screen.StopRow && !rows[index].Folds
}

func getNoticeDelivery(row screen.Row) driver.Delivery {
	switch {
	case row.NotSent:
		return driver.DeliveryUndelivered
	case strings.Contains(row.Notice, "unconfirmed"):
		return driver.DeliveryUnknown
	}
	return driver.DeliveryPending
}

func getCardDelivery(card screen.Card) driver.Delivery {
	switch {
	case card.Returned:
		return driver.DeliveryUndelivered
	case card.Held:
		return driver.DeliveryPaused
	}
	return driver.DeliveryPending
}

// getCause returns the cause that the text of row gives. An explanation that is folded away gives none.
func (d *device) getCause(row screen.Row) driver.Cause {
	switch {
	case row.Kind == screen.StopRow, row.Kind == screen.Status && row.Text == protocol.StopRequested:
		return driver.CauseStop
	case row.Kind != screen.Explanation, row.Folds:
		return ""
	case strings.Contains(row.Text, " was closed "):
		return driver.CauseQuit
	case strings.Contains(row.Text, " stopped unexpectedly "):
		return driver.CauseCrash
	case d.displaysCauses:
		return driver.CauseAgentExit // Any other client also uses this text if the cause is unknown.
	}
	return ""
}
