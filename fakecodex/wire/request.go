package wire

// Requests that a host sends.
type (
	// Initialize opens the connection. Its result is a [Server].
	Initialize struct {
		Client, Version string
		Experimental    bool     // needed for background terminals and the queue
		OptOut          []string // notification methods that Codex must not send
	}
	// ThreadStart creates a thread. Its result is a [Session].
	ThreadStart struct {
		Overrides
		Ephemeral bool `json:"ephemeral,omitzero"`
	}
	// ThreadResume loads a stored thread. Its result is a [Session].
	ThreadResume struct {
		Thread string `json:"threadId"`
		Overrides
		ExcludeTurns          bool   `json:"excludeTurns,omitzero"`
		FirstPage             Raw    `json:"initialTurnsPage,omitzero"`
		BaseInstructions      string `json:"baseInstructions,omitzero"`
		DeveloperInstructions string `json:"developerInstructions,omitzero"`
	}
	// ThreadRead reads a thread without loading it. Its result is a [ThreadResult].
	ThreadRead struct {
		Thread       string `json:"threadId"`
		IncludeTurns bool   `json:"includeTurns,omitzero"`
	}
	// ThreadRevert removes BeforeTurn and all later turns. Its result is a [ThreadResult] without turns.
	ThreadRevert struct {
		Thread     string `json:"threadId"`
		BeforeTurn string `json:"beforeTurnId"`
	}
	// TurnStart starts a turn, or adds Input to the current turn. Its result is a [TurnResult].
	TurnStart struct {
		Thread   string `json:"threadId"`
		Input    Input  `json:"input"`
		ClientID string `json:"clientUserMessageId,omitzero"`
		Overrides
		OutputSchema Raw `json:"outputSchema,omitzero"`
	}
	// TurnSteer adds Input to the turn with ID Turn. Its result is a [SteerResult].
	TurnSteer struct {
		Thread   string `json:"threadId"`
		Turn     string `json:"expectedTurnId"`
		Input    Input  `json:"input"`
		ClientID string `json:"clientUserMessageId,omitzero"`
	}
	// TurnInterrupt stops the turn with ID Turn, or any turn if Turn is "". Its result is [Empty].
	TurnInterrupt struct {
		Thread string `json:"threadId"`
		Turn   string `json:"turnId"`
	}
	// Compact starts a compaction turn. Its result, [Empty], precedes the turn.
	Compact struct {
		Thread string `json:"threadId"`
	}
	// ListTerminals lists the running commands. Its result is [Terminals].
	ListTerminals struct {
		Thread string `json:"threadId"`
	}
	// Terminate kills one background terminal. Its result is [Terminated].
	Terminate struct {
		Thread  string `json:"threadId"`
		Process string `json:"processId"`
	}
	// CleanTerminals kills every background terminal. Its result is [Empty].
	CleanTerminals struct {
		Thread string `json:"threadId"`
	}
)

// Requests that Codex sends.
type (
	// Approval requests permission to run Command. Its result is a [Decision].
	Approval struct {
		Thread      string `json:"threadId"`
		Turn        string `json:"turnId"`
		Item        string `json:"itemId"`
		Command     string `json:"command"` // without the shell wrapper of the JSON form
		Cwd         string `json:"cwd"`
		StartedAtMs int64  `json:"startedAtMs"`
	}
	// Question requests input from the user. Its result is a [Reply].
	Question struct {
		Thread string `json:"threadId"`
		Turn   string `json:"turnId"`
		Item   string `json:"itemId"`
		Key    string `json:"-"` // the question ID, which keys the reply
		Text   string `json:"-"`
	}
)

// A Call is an untyped request from either peer. Its result is [Raw].
type Call struct {
	Name   string
	Params Raw
	// ValidationError is set by [Codec.Decode] on a request that Codex rejects before dispatch: the method
	// is unknown, the params are malformed or conflict, or a required capability was not requested.
	ValidationError string
}

// Overrides are the settings that a request changes. An empty field changes nothing.
type Overrides struct {
	Cwd            string `json:"cwd,omitzero"`
	Model          string `json:"model,omitzero"`
	Provider       string `json:"modelProvider,omitzero"`
	Summary        string `json:"summary,omitzero"`
	Personality    string `json:"personality,omitzero"`
	Tier           Tier   `json:"serviceTier,omitzero"`
	Config         Raw    `json:"config,omitzero"` // keys of config.toml
	Permissions    string `json:"permissions,omitzero"`
	Effort         string `json:"effort,omitzero"`
	ApprovalPolicy Raw    `json:"approvalPolicy,omitzero"`
	Reviewer       string `json:"approvalsReviewer,omitzero"`
	Sandbox        string `json:"sandbox,omitzero"`
	SandboxPolicy  Raw    `json:"sandboxPolicy,omitzero"`
	Mode           *Mode  `json:"collaborationMode,omitzero"`
}

// A Tier is a service tier, such as "flex". A null in a request selects "default".
type Tier string

// A Mode is a collaboration mode, "default" or "plan", and its model settings.
type Mode struct {
	Name     string `json:"mode"`
	Settings struct {
		Model        string `json:"model"`
		Effort       string `json:"reasoning_effort,omitzero"`
		Instructions string `json:"developer_instructions,omitzero"`
	} `json:"settings"`
}

// Results.
type (
	// Empty is the result {}.
	Empty struct{}
	// Server describes the app-server process and its platform.
	Server struct {
		UserAgent string `json:"userAgent"`
		Home      string `json:"codexHome"`
		Family    string `json:"platformFamily"`
		OS        string `json:"platformOs"`
	}
	// A Session is a loaded thread and its settings.
	Session struct {
		Thread         Thread `json:"thread"`
		ApprovalPolicy Raw    `json:"approvalPolicy"`
		Reviewer       string `json:"approvalsReviewer"`
		Sandbox        Raw    `json:"sandbox"`
		Tier           string `json:"serviceTier"`
		Effort         string `json:"reasoningEffort"`
		Permissions    Raw    `json:"activePermissionProfile"`
		// The remaining fields are set only by thread/resume.
		Mode          Raw    `json:"collaborationMode"`
		FirstPage     Raw    `json:"initialTurnsPage"`
		ItemsRevision string `json:"itemsRevision"` // changes when the history changes
		Cursors
	}
	// ThreadResult is the result of a method that returns a thread.
	ThreadResult struct {
		Thread    Thread `json:"thread"`
		ReadState Raw    `json:"readState"` // set by thread/read
		Cursors          // set by thread/revert
	}
	// Cursors page backwards from the end of a thread's history.
	Cursors struct {
		Turns string `json:"turnsBackwardsCursor"`
		Items string `json:"itemsBackwardsCursor"`
	}
	// TurnResult identifies the turn that accepted a message. The turn may not have opened yet.
	TurnResult struct {
		Turn Turn `json:"turn"`
	}
	// SteerResult identifies the turn that accepted a steer.
	SteerResult struct {
		Turn string `json:"turnId"`
	}
	// Terminals lists the commands that are running.
	Terminals struct {
		Data []Terminal `json:"data"`
	}
	// Terminated reports whether the terminal existed.
	Terminated struct {
		Terminated bool `json:"terminated"`
	}
	// A Decision is the result of an [Approval].
	Decision string
	// A Reply is the result of a [Question].
	Reply struct{ Key, Text string }
)

// The common decisions.
const (
	Accept  Decision = "accept"
	Decline Decision = "decline" // the turn continues
	Cancel  Decision = "cancel"  // the turn is interrupted
)

// A Terminal is a command that is running.
type Terminal struct {
	Item    string `json:"itemId"`
	Process string `json:"processId"`
	Command string `json:"command"`
	Cwd     string `json:"cwd"`
}
