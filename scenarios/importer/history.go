package importer

// A message is a user message and its outcome.
type message struct {
	line         int
	id, text     string
	number       int  // 1-based
	joinsTurn    bool // sent while a turn was open or another message was pending
	queued       bool // the host requested a separate turn for the message
	isCompaction bool

	acknowledged, recorded bool
	refused                bool
	missedTurn             bool // the turn ended before the agent read the message
	withdrawn              bool // by the host
	dropped                bool // the agent reported that it discarded the message
	turnOpened             bool // a turn opened while the message was pending

	// These are true if an interleaved event occurred before the turn opened, or before the message was recorded.
	beforeOpen, beforeRecord bool
	phaseStartCount          int // chat.interleavedCount when the current phase began

	turn              *turn // the turn that recorded the message
	recordedLine      int
	hasOutput, failed bool
	steps             []*replyStep
	heldStep          *replyStep // the step at which the script is paused
}

// needsTurn reports whether m was sent to an idle agent that has not opened a turn since.
func (m *message) needsTurn() bool { return !m.turnOpened && !m.joinsTurn }

// A stopRequest is an interrupt request and its outcome.
type stopRequest struct {
	line     int
	response stopResponse
	inTurn   bool // a turn was open when the request was sent
	// turnContinued is true if output followed the response. turnCompleted is true if the turn ended uninterrupted.
	turnContinued, turnCompleted bool
}

type stopResponse uint8

const (
	stopUnanswered stopResponse = iota
	stopAccepted
	stopRefused
	stopFailed
)

// A prompt is an approval or a question.
type prompt struct {
	line               int
	text               string
	isQuestion         bool
	isBackground       bool // the command outlived the turn
	requestsBackground bool // the tool call asks to run in the background

	resolved     bool
	agentResumed bool // the agent has produced output since the prompt was resolved
}

// An event is an entry of a chat's history, which may become a scenario step.
type event struct {
	kind    eventKind
	line    int
	message *message
	stop    *stopRequest
	prompt  *prompt
	step    *replyStep
}

type eventKind uint8

// User actions, then agent events, then process terminations. isUserAction depends on this order.
const (
	eventSend eventKind = iota
	eventWithdraw
	eventStop
	eventAllow
	eventDecline
	eventStopTask
	eventRewind

	eventTurnOpened
	eventRecorded
	eventTurnEnded
	eventUnsolicitedTurn
	eventPromptWithdrawn
	eventTaskEnded
	eventHoldEnded
	eventSubagentEnded

	eventShutdown
	eventCrash
)

func (k eventKind) isUserAction() bool { return k <= eventRewind }
