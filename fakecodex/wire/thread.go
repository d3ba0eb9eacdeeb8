package wire

// A Thread is one conversation.
type Thread struct {
	ID           string       `json:"id"`
	Status       ThreadStatus `json:"status"`
	Turns        []Turn       `json:"turns"` // empty unless the request includes turns
	Preview      string       `json:"preview"`
	Name         string       `json:"name"`
	Path         string       `json:"path"`
	Origin       string       `json:"originator"`
	ForkOf       string       `json:"forkedFromId"`
	Parent       string       `json:"parentThreadId"`
	Effort       string       `json:"reasoningEffort"`
	AcceptsInput bool         `json:"canAcceptDirectInput"`
	Ephemeral    bool         `json:"ephemeral"`
	Cwd          string       `json:"cwd"`
	Model        string       `json:"model"`
	Provider     string       `json:"modelProvider"`
	Version      string       `json:"cliVersion"`
	CreatedAt    int64        `json:"createdAt"`
	UpdatedAt    int64        `json:"updatedAt"`
}

// ThreadStatus is the activity state of a thread.
type ThreadStatus string

// The statuses of a thread. WaitingOnApproval and WaitingOnUserInput are substates of Active.
const (
	NotLoaded          ThreadStatus = "notLoaded"
	Idle               ThreadStatus = "idle"
	Active             ThreadStatus = "active"
	WaitingOnApproval  ThreadStatus = "waitingOnApproval"
	WaitingOnUserInput ThreadStatus = "waitingOnUserInput"
	SystemError        ThreadStatus = "systemError"
)

// A Turn is one run of the agent, from a user message to turn/completed.
type Turn struct {
	ID     string
	Status Status
	Items  []Item
	View   View
	Error  *TurnError
	// Root is the JSON of rootTurnId, if it differs from ID. It is not decoded.
	Root Raw
	// StartedAt and CompletedAt are whole seconds since the Unix epoch. All three may be [Unset].
	StartedAt, CompletedAt, DurationMs int64
}

// Unset represents a time field of a [Turn] that is null in JSON.
const Unset = -1

// Status is the state of a turn or a command.
type Status string

// The statuses. Interrupted applies only to a turn, and Declined only to a command.
const (
	InProgress  Status = "inProgress"
	Completed   Status = "completed"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
	Declined    Status = "declined"
)

// View specifies which items a [Turn] includes.
type View string

// The values of View.
const (
	NoItems View = "notLoaded"
	Summary View = "summary"
	Full    View = "full"
)

// A TurnError describes a failed model call.
type TurnError struct {
	Message string `json:"message"`
	Info    Raw    `json:"codexErrorInfo"`
	Details string `json:"additionalDetails"`
}

// An Item is a message, tool call or other step in a turn.
type Item struct {
	Type ItemType
	ID   string
	// Input is the content of a message. For a command, Text is the command without its shell wrapper.
	Input
	ClientID string     // set for a UserMessage
	Run      *Execution // set for a CommandExecution
	// Members is a JSON object with the type-specific members of any other type. It is not decoded.
	Members Raw `json:",omitzero"`
	// StartedAtMs and CompletedAtMs are milliseconds since the Unix epoch, or zero if null.
	StartedAtMs, CompletedAtMs int64
}

// ItemType is the kind of an [Item].
type ItemType string

// The item types that the fake produces.
const (
	UserMessage         ItemType = "userMessage"
	AgentMessage        ItemType = "agentMessage"
	CommandExecution    ItemType = "commandExecution"
	ContextCompaction   ItemType = "contextCompaction"
	Reasoning           ItemType = "reasoning"
	FileChange          ItemType = "fileChange"
	MCPToolCall         ItemType = "mcpToolCall"
	DynamicToolCall     ItemType = "dynamicToolCall"
	CollabAgentToolCall ItemType = "collabAgentToolCall"
	SubagentActivity    ItemType = "subAgentActivity"
	EnteredReviewMode   ItemType = "enteredReviewMode"
	ExitedReviewMode    ItemType = "exitedReviewMode"
)

// An Execution is the state and result of a command.
type Execution struct {
	Status   Status
	Cwd      string
	Process  string // empty if the command did not run
	Output   string
	ExitCode int
}

// Input is the content of a message.
type Input struct {
	Text string
	// Parts is the full JSON array of parts. It is empty if the input is a single text part.
	Parts Raw
}

// NoInput is the input with zero parts.
var NoInput = Input{Parts: "[]"}
