package transcript_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/client/internal/transcript"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/screen"
)

// PLACE-13
func TestHeaderText(t *testing.T) {
	for expected, turn := range map[string]fixture{
		"| (Working for 10s)":       newRunningTurn(2, "T", "a"),
		"| (Worked for 59s)":        newCompletedTurn(2, "T", "a").withTimes(1000, 60_000),
		"| (Worked for 2m 5s)":      newCompletedTurn(2, "T", "a").withTimes(1000, 126_000),
		"| (Worked for 0s)":         newCompletedTurn(2, "T", "a").withTimes(9000, 1000),
		"| (Interrupted after 11s)": newCancelledTurn(2, "T", "a").withTimes(1000, 12_000),
		"| (Failed after 2s)":       newTurnRecord(2, "T", "a", protocol.Completed, protocol.Failure),
	} {
		assertLines(t, []string{"> a", expected}, formatLines(renderJournal(newAcceptedSend(1, "a"), turn)))
	}
	assertLines(t, []string{"> a"}, formatLines(renderJournal(newAcceptedSend(1, "a"), newTurnRecord(2, "T", "a", protocol.Unverifiable, protocol.NoOutcome))))
	assertLines(t, []string{workedHeader}, formatLines(renderJournal(newCompletedTurn(2, "T", "T"))), "a turn with no message and no row")
}

func formatCollapsed(rendered *screen.Transcript) []string {
	return (&screen.Screen{Transcript: rendered}).Lines(true)
}

// PLACE-14
func TestFinishedTurnCollapses(t *testing.T) {
	journal := []fixture{
		newAcceptedSend(1, "a"), newCancelledTurn(2, "T", "a"), newReply(3, "T", "first"), newItem(4, "ls", protocol.ToolCall, "T"),
		newAcceptedSend(5, "b").withScope("T"), newReply(6, "T", "last"), newStoppedSend("c", 7, 0, 8), newStopStatus(9, "T"),
	}
	assertLines(t, []string{"> a", interruptedHeader, "| > b", "| last", "> c", stopRow}, formatCollapsed(renderJournal(journal...)))

	onPhone := transcript.Render(loadChat(journal, current, 0), phone, now)
	assertLines(t, formatLines(onPhone), formatCollapsed(onPhone), "the phone must not collapse rows")

	journal[1] = newRunningTurn(2, "T", "a")
	assertLines(t, formatLines(renderJournal(journal...)), formatCollapsed(renderJournal(journal...)), "a running turn must not collapse")
}

// PLACE-14
func TestStopRowsAndExplanationsNeverCollapseWithoutScopes(t *testing.T) {
	chat := loadChat([]fixture{
		newAcceptedSend(1, "a"), newCutTurn(2, "T", "a"), newReply(3, "T", "first"), newReply(4, "T", "last"), newExplanation(5, "T", ""), newStoppedSend("b", 6, 0, 7),
	}, oldest, 0)
	assertLines(t, []string{"> a", "| (Interrupted after 0s)", "| last", "| ! " + genericExplanation, "> b", stopRow},
		formatCollapsed(transcript.Render(chat, desktop, now)))
}

// PLACE-15
func TestRailOmitsStoppedSends(t *testing.T) {
	rendered := renderJournal(newStoppedSend("opener", 1, 2, 4).withAnsweredIn("start", "T"), newCancelledTurn(3, "T", "k"), newStoppedSend("alone", 5, 0, 6),
		newUnknownSend(7, "doubted"), newFailedSend("failed", 8, 9), newAcceptedSend(10, "echoed"))
	assertLines(t, []string{"doubted", "echoed"}, rendered.Rail)
}

// PLACE-8, PLACE-11, PLACE-16
func TestStopRowFieldsAndLocales(t *testing.T) {
	chat := loadChat([]fixture{newStoppedSend("a", 1, 0, 2), newStoppedSend("b", 3, 0, 4)}, current, 0)
	chat.Hello.Capabilities = protocol.AllCapabilities
	rows := transcript.Render(chat, desktop, now).Rows
	require.Len(t, rows, 3)
	assert.Equal(t, screen.Row{Key: "b", Text: "b"}, rows[1], "a stopped message must have no Retry, Notice or Turn")
	assert.Equal(t, screen.Row{Key: "stopped:b", Kind: screen.StopRow, Text: "Stopped before the agent started"}, rows[2])

	distinctTexts := map[string]bool{}
	for _, locale := range []string{"en", "es", "fr", "ja", "ko", "zh"} {
		distinctTexts[transcript.Render(chat, transcript.Style{Locale: locale}, now).Rows[2].Text] = true
		assert.Equal(t, rows, transcript.Render(chat, transcript.Style{Locale: locale, Phone: true}, now).Rows, "PHONE-6")
	}
	assert.Len(t, distinctTexts, 6, "each locale must have a distinct text")
}

// OUTBOX-7, DATA-7
func TestOnlyFailedStartHasRetry(t *testing.T) {
	refused := newFailedSend("b", 3, 4).with(func(p *fixture) { p.submission.Rejection = protocol.ProviderRejected })
	chat := loadChat([]fixture{newFailedSend("a", 1, 2), refused}, current, 0)
	assertLines(t, []string{"> a" + startFailedNotice, "> b [Not sent: Codex refused it.]"}, formatLines(transcript.Render(chat, desktop, now)))

	chat.Hello.Capabilities = protocol.RetryInPlace
	assertLines(t, []string{"> a" + startFailedNotice + " [Retry]", "> b [Not sent: Codex refused it.]"}, formatLines(transcript.Render(chat, desktop, now)))
}

func TestExplanationText(t *testing.T) {
	const suffix = " while this response was in progress."
	for _, c := range []struct {
		name     string
		cause    protocol.Cause
		style    transcript.Style
		hello    func(*protocol.Hello)
		expected string
	}{
		{name: "CRASH-7 no cause", expected: "| ! " + genericExplanation},
		{name: "CRASH-9 quit", cause: protocol.Quit, expected: "| * Orca on Studio was closed" + suffix},
		{name: "CRASH-9 update", cause: protocol.Update, expected: "| * Orca on Studio restarted for an update" + suffix},
		{name: "CRASH-9 crash", cause: protocol.Crash, expected: "| * Orca on Studio stopped unexpectedly" + suffix},
		{name: "CRASH-10 an unknown cause", cause: "meteor", expected: "| ! " + genericExplanation},
		{name: "CRASH-10 an empty machine name", cause: protocol.Quit, hello: func(h *protocol.Hello) { h.Machine = "" }, expected: "| * " + genericExplanation},
		{
			name: "CRASH-10 a host without Continue", cause: protocol.Quit, hello: func(h *protocol.Hello) { h.Capabilities = 0 },
			expected: "| * Orca on Studio was closed" + suffix + " You can continue in this conversation.",
		},
		{name: "PHONE-6 the stored text, not red", cause: protocol.Quit, style: phone, expected: "| * " + genericExplanation},
		{name: "MIX-4 one red generic row", cause: protocol.Quit, style: transcript.Style{Old: true}, expected: "| ! " + genericExplanation},
	} {
		t.Run(c.name, func(t *testing.T) {
			chat := loadChat([]fixture{newAcceptedSend(1, "a"), newCutTurn(2, "T", "a"), newReply(3, "T", "half"), newExplanation(4, "T", c.cause)}, current, 0)
			if c.hello != nil {
				c.hello(chat.Hello)
			}
			assertLines(t, []string{"> a", interruptedHeader, "| half", c.expected}, formatCollapsed(transcript.Render(chat, c.style, now)))
		})
	}
}

// CRASH-11
func TestUnexplainedCutHasDerivedRow(t *testing.T) {
	assertLines(t, []string{"> a", interruptedHeader, "| half", "| ! " + genericExplanation, "> b", stopRow},
		formatLines(renderJournal(newAcceptedSend(1, "a"), newCutTurn(2, "T", "a"), newStoppedSend("b", 3, 0, 4), newReply(5, "T", "half"))))
}

// WORK-2, WORK-4
func TestRowsAreInactiveAfterAgentExit(t *testing.T) {
	prompt := newItem(3, "rm", protocol.Approval, "T").with(func(p *fixture) { p.item.Prompt = protocol.PromptPending })
	chat := loadChat([]fixture{newAcceptedSend(1, "a"), newRunningTurn(2, "T", "a"), prompt}, current, 0)
	activeRows := []string{"> a", "| (Working for 10s)", "| ? rm"}
	assertLines(t, activeRows, formatLines(transcript.Render(chat, desktop, now)), "host without Live.Work")

	chat.Live.Work = &protocol.Work{Working: true, Turn: "T", Actionable: []string{"rm"}}
	assertLines(t, activeRows, formatLines(transcript.Render(chat, desktop, now)))

	chat.Live.Work = &protocol.Work{}
	assertLines(t, []string{"> a", "| ? rm [inactive]"}, formatLines(transcript.Render(chat, desktop, now)))
}
