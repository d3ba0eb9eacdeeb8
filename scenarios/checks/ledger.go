package checks

import (
	"time"

	"github.com/agentsim/agentsim/scenarios/observe"
)

// A ledger summarizes the observations so far. It is part of every search state, so it stores only what the checks read.
type ledger struct {
	devices     []device
	sentTexts   []sentText   // sent by the user, in order of first send
	messages    []message    // in the order that the host received them
	turns       []turn       // as reported by the agents
	records     []turnRecord // turns as reported by the host
	prompts     []prompt
	cards       []observe.Card
	pausedCards []string // sorted IDs of the cards that a Stop or restart paused until the user resumes them
	tasks       []task
	// Messages and records below these indexes are in a terminal state, so searches for pending work skip them.
	firstOpenMessage, firstOpenRecord               int
	textIndex, messageIndex, turnIndex, recordIndex keyIndex
	stopOps                                         []stopOperation
	stop                                            activeStop
	process                                         agentInstance
	runtime                                         runtime
	faultEffects                                    observe.FaultEffect
	// superseded is true if a message was submitted after the last restart that cut work.
	superseded      bool
	referenceScreen *observe.Screen // nil if none has been rendered since the chat last changed
	outline         observe.Outline
}

type device struct {
	name string
	observe.Device
	connected, synced          bool
	subscribed                 bool // according to the client's latest request
	pendingSnapshots           int
	framesInFlight             int
	draft                      string // text that the user has typed
	imageCount                 int
	stopRequestPending         bool   // Stop was pressed while work was pending, and no request has been sent yet
	cancelTurn                 string // the turn of the prompt whose Cancel was just pressed
	cancels                    []cancelRequest
	continueOp                 string // the Continue operation that awaits a reply
	continuedTurn              string // the cut turn that the last Continue targeted
	continueFailed             bool
	justStopped, justContinued bool
	justRefused                bool // the host refused a send since the last render
	composing                  bool // the composer is not empty
	activity                   displayedActivity
	busy                       bool
	busyDuration               time.Duration

	scannedComposer string `sim:"-"` // cache: the composer text from which textSender.returned was computed
}

type cancelRequest struct{ op, turn string }

// A sentText is one distinct message text, across all sends and clients.
type sentText struct {
	text                     string
	sendCount, recordedCount int
	card                     string // the ID of the text's card, until the card is consumed
	unordered                bool   // the text was repeated, retried or queued, so later texts may overtake it
	stopped                  bool   // the text was sent once, and a Stop paused it until the user resumes
	probe                    bool
	firstSender              textSender
	otherSenders             []textSender
}

// A textSender is the state of one sentText on one client.
type textSender struct {
	client           string
	sendCount        int
	unsentCount      int // sends that have not left the client
	lastOp           string
	reportedUnsentOp string // the operation that the client reported as not sent
	confirmed        bool   // the client received the host's acknowledgement
	returned         bool   // the text was returned to the composer
	deleted          bool   // deleted as a card, removed by a rewind, or sent as part of another text
	lostOnClose      bool   // a client without an outbox closed before the host received the text
	sentSinceStop    bool

	absentFromScan bool `sim:"-"` // cache: no line of device.scannedComposer equals the text
}

func (t *sentText) setDeleted(deleted bool) {
	t.firstSender.deleted = deleted
	for i := range t.otherSenders {
		t.otherSenders[i].deleted = deleted
	}
}

// A message is a submission: the status that the host last reported, and the events observed at the agent.
type message struct {
	observe.MessageStatus
	generation               int  // of the agent process that the message was written to
	recorded                 bool // by the agent
	recordedIn               string
	discarded                bool // refused or dropped by the agent
	overlappedTurn           bool // a turn was open at some time after the write
	stopped                  bool // the message was in flight when a Stop started
	pendingAtStop            bool // a Stop started before the message reached a final state
	outputDrained            bool // the host detected the agent's exit after that Stop
	paused                   bool // paused by a successful Stop until the user resumes
	rewound                  bool
	recordCountAtMove        int // len(ledger.records) when the message last moved in the journal
	messageCountAtWithdrawal int // len(ledger.messages) when the message was withdrawn
	writeCountAtWithdrawal   int // process.writeCount when the message was withdrawn
	writeOrdinal             int
}

type turn struct {
	id, opener       string
	generation       int
	opened, finished bool
	interrupted      bool
	outputs          []string
}

type turnRecord struct {
	observe.TurnStatus
	generation          int
	stopRequested       bool          // a user's Stop applied to the turn while it was running
	stoppedByUser       bool          // the turn was already running when that Stop started
	cutCause            observe.Cause // exit reason of the runtime that owned the turn
	runtimeGeneration   int
	faultEffects        observe.FaultEffect // fault effects of that runtime
	endedDuringShutdown bool                // that runtime ended the turn during its shutdown
	hasCause            bool
	// causeExpected is true if the host version that reported the cut publishes causes.
	causeExpected bool
	rewound       bool
}

type prompt struct {
	key        string // the host's row key; empty for the agent's entry
	id         string
	generation int
	open       bool
}

type task struct {
	id              string
	running, listed bool
	isSubagent      bool
	stopOps         []string // operations that asked to stop the task
}

// A stopOperation records the number of messages that the host had when op first ran.
type stopOperation struct {
	op           string
	messageCount int
}

// An activeStop is the Stop in progress. The zero value means that there is none.
type activeStop struct {
	observe.Request
	messageCount int
	targetTurn   string // the only turn that the Stop may interrupt, if it names a turn
	runningTurn  string // key of the record that was running when the Stop started
	attempted    bool
	unconfirmed  bool
	elapsed      time.Duration
}

// An agentInstance is the state of the latest agent process.
type agentInstance struct {
	generation      int
	alive           bool
	killAttempted   bool
	killedByQuit    bool
	ownedByHost     bool // the running host owns the process and has not detected its exit
	exitUnconfirmed bool // the process survived a kill, and the host has not detected its exit since
	writeCount      int  // messages written to all agent processes
}

type runtime struct {
	observe.Host
	generation       int
	up               bool
	exitCause        observe.Cause
	shutdownDuration time.Duration
	faultEffects     observe.FaultEffect
	resuming         bool
}

// applyObservation updates the ledger. The handlers are in the ledger_*.go files.
func (l *ledger) applyObservation(observation any) {
	l.applyUserEvent(observation)
	l.applyLinkEvent(observation)
	l.applyProcessEvent(observation)
	l.applyHostReport(observation)
}
