package wire

// FileChangeApproval is the method of the [Call] that requests permission to edit files. Its result is a [Decision].
const FileChangeApproval = "item/fileChange/requestApproval"

//revive:disable:exported Each of these implements Params or Frame.

func (Initialize) Method() string     { return "initialize" }
func (ThreadStart) Method() string    { return "thread/start" }
func (ThreadResume) Method() string   { return "thread/resume" }
func (ThreadRead) Method() string     { return "thread/read" }
func (ThreadRevert) Method() string   { return "thread/revert" }
func (TurnStart) Method() string      { return "turn/start" }
func (TurnSteer) Method() string      { return "turn/steer" }
func (TurnInterrupt) Method() string  { return "turn/interrupt" }
func (Compact) Method() string        { return "thread/compact/start" }
func (ListTerminals) Method() string  { return "thread/backgroundTerminals/list" }
func (Terminate) Method() string      { return "thread/backgroundTerminals/terminate" }
func (CleanTerminals) Method() string { return "thread/backgroundTerminals/clean" }
func (Approval) Method() string       { return "item/commandExecution/requestApproval" }
func (Question) Method() string       { return "item/tool/requestUserInput" }
func (c Call) Method() string         { return c.Name }

func (Initialized) Method() string   { return "initialized" }
func (ThreadStarted) Method() string { return "thread/started" }
func (StatusChanged) Method() string { return "thread/status/changed" }
func (TurnStarted) Method() string   { return "turn/started" }
func (TurnCompleted) Method() string { return "turn/completed" }
func (ItemStarted) Method() string   { return "item/started" }
func (ItemCompleted) Method() string { return "item/completed" }
func (Delta) Method() string         { return "item/agentMessage/delta" }
func (Resolved) Method() string      { return "serverRequest/resolved" }
func (Error) Method() string         { return "error" }
func (n Notice) Method() string      { return n.Name }
