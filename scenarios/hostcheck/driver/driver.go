// Package driver defines the commands that a host under test receives, and the reports that it sends. A Go host
// exchanges these values; any other program exchanges them as JSON lines. docs/driver.md is the reference.
package driver

// SecondDevice is the Device of the commands and reports of the second client. The first has an empty Device.
const SecondDevice = "b"

// A Command is an action of the user.
type Command struct {
	Op     Op        `json:"op"`
	ID     string    `json:"id,omitzero"`
	Text   string    `json:"text,omitzero"`
	Allow  bool      `json:"allow,omitzero"`
	State  LinkState `json:"state,omitzero"`
	Device string    `json:"device,omitzero"`
}

// String returns the name of the command's operation.
func (c Command) String() string { return string(c.Op) }

// An Op is the operation of a [Command].
type Op string

// The operations, with the fields that each sets.
const (
	Send     Op = "send"     // ID, Text: a message for a new turn
	Steer    Op = "steer"    // ID, Text: a message for the running turn
	Stop     Op = "stop"     // the Stop button
	Answer   Op = "answer"   // ID, Allow: the answer to an [Ask]
	Restart  Op = "restart"  // quit as the app would, reopen the same chat, and report [Ready]
	Withdraw Op = "withdraw" // ID: remove a queued message
	Retry    Op = "retry"    // ID: send an undelivered or unconfirmed message again
	Continue Op = "continue" // resume a turn that a quit, a crash or the agent's exit interrupted
	Link     Op = "link"     // State: change the connection between the client and the host
)

// A LinkState is the state of the connection between a client and the host.
type LinkState string

// The link states.
const (
	LinkUp             LinkState = "up"
	LinkDown           LinkState = "down"
	LinkDropsResponses LinkState = "drop-responses" // requests arrive, and their responses are lost
)

// A Report is a change in what the host displays.
type Report struct {
	Event     Event   `json:"event"`
	ID        string  `json:"id,omitzero"`
	Outcome   Outcome `json:"outcome,omitzero"`
	Text      string  `json:"text,omitzero"`
	Working   bool    `json:"working,omitzero"`
	Rows      []Row   `json:"rows,omitzero"`
	Traits    []Trait `json:"traits,omitzero"`
	TimeoutMS int64   `json:"timeout_ms,omitzero"`
	Device    string  `json:"device,omitzero"`
}

// An Event is the kind of a [Report].
type Event string

// The events, with the fields that each sets. A host must report [Ready], and either [End], or [State] and
// [Show] with the ID and Delivery of each user row.
const (
	Ready Event = "ready" // Traits, TimeoutMS: the host accepts commands
	End   Event = "end"   // ID, Outcome, and any error as Text: a message has reached its final state
	Text  Event = "text"  // Text: the next part of the agent's reply
	Ask   Event = "ask"   // ID, Text: an approval request is displayed
	Unask Event = "unask" // ID: that request is no longer displayed
	State Event = "state" // Working: whether the chat is displayed as busy
	Show  Event = "rows"  // Rows: the complete transcript
)

// An Outcome is the final state that the host reports for a message.
type Outcome string

// The outcomes.
const (
	Completed   Outcome = "completed"
	Stopped     Outcome = "stopped"
	Failed      Outcome = "failed"
	Joined      Outcome = "joined"      // the agent recorded a steer, which has no turn of its own
	Undelivered Outcome = "undelivered" // the agent did not record the message
	Unknown     Outcome = "unknown"     // the host cannot determine whether the agent recorded the message
)

// A Row is one entry of the transcript.
type Row struct {
	Role     Role     `json:"role"`
	Text     string   `json:"text"`
	Running  bool     `json:"running,omitzero"`  // of a [Tool] row
	ID       string   `json:"id,omitzero"`       // of a [User] row: the ID of the command that created it
	Delivery Delivery `json:"delivery,omitzero"` // of a [User] row
	Cause    Cause    `json:"cause,omitzero"`    // of a [Notice] row that explains an interrupted turn
	Turn     string   `json:"turn,omitzero"`     // the host's own key for the turn that contains the row
}

// A Role is the kind of a [Row].
type Role string

// The roles.
const (
	User   Role = "user"
	Agent  Role = "agent"
	Tool   Role = "tool" // the text contains the command
	Notice Role = "notice"
)

// A Delivery is the delivery state that a user row displays.
type Delivery string

// The delivery states.
const (
	DeliveryPending     Delivery = "pending"
	DeliveryDelivered   Delivery = "delivered"   // the agent recorded the message
	DeliveryStopped     Delivery = "stopped"     // before the agent recorded it
	DeliveryUndelivered Delivery = "undelivered" // the agent did not record it
	DeliveryUnknown     Delivery = "unknown"
	DeliveryPaused      Delivery = "paused"   // retained until the user acts or sends again, also across a restart
	DeliveryReturned    Delivery = "returned" // moved back to the composer
)

// A Cause is the reason why a turn ended early.
type Cause string

// The causes.
const (
	CauseStop      Cause = "stop"
	CauseQuit      Cause = "quit"
	CauseUpdate    Cause = "update"
	CauseCrash     Cause = "crash"
	CauseAgentExit Cause = "agent-exit"
	CauseError     Cause = "error"
)

// A Trait is a behavior that a host declares. Rules that need an undeclared trait are listed as not checked.
type Trait string

// The traits.
const (
	Steers            Trait = "steer"             // accepts [Steer]
	Queues            Trait = "queue"             // accepts [Send] while a message is open
	StopClearsQueue   Trait = "stop-clears-queue" // no message from before a Stop runs after it
	StopKeepsQueue    Trait = "stop-keeps-queue"  // each such message runs, or is reported as undelivered
	StopPausesQueue   Trait = "stop-pauses-queue" // each such message waits for the next [Send]
	Approvals         Trait = "approvals"         // reports [Ask] and accepts [Answer]
	Withdraws         Trait = "withdraws"         // reports [Unask]
	Rows              Trait = "rows"              // reports [Show]
	Restarts          Trait = "restart"           // accepts [Restart]
	Recovers          Trait = "recovers"          // the chat continues after the agent exits
	KeepsProcess      Trait = "keeps-process"     // one agent process serves consecutive turns
	Durable           Trait = "durable"           // a new host process reopens the chat after a quit or a crash
	Causes            Trait = "causes"            // displays a [Notice] with a [Cause] for an interrupted turn
	WithdrawsMessages Trait = "withdraw-message"  // accepts [Withdraw]
	Retries           Trait = "retry"             // accepts [Retry]
	Continues         Trait = "continue"          // accepts [Continue]
	Links             Trait = "link"              // accepts [Link]
	Devices           Trait = "devices"           // has a second client, [SecondDevice], on the same chat
)

// Traits lists every trait.
var Traits = []Trait{
	Steers, Queues, StopClearsQueue, StopKeepsQueue, StopPausesQueue, Approvals, Withdraws, Rows, Restarts, Recovers,
	KeepsProcess, Durable, Causes, WithdrawsMessages, Retries, Continues, Links, Devices,
}
