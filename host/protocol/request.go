package protocol

// A Method is the type of a client request.
type Method string

// The methods.
const (
	Subscribe    Method = "subscribe"
	Unsubscribe  Method = "unsubscribe"
	History      Method = "history"
	Send         Method = "send"
	RetryMessage Method = "retry"
	Stop         Method = "stop"
	Answer       Method = "answer"
	StopTask     Method = "stop-task"
	SendCard     Method = "send-card"
	DeleteCard   Method = "delete-card"
	ResumeQueue  Method = "resume-queue"
	Continue     Method = "continue"
	ResumeChats  Method = "resume-chats"
	Rewind       Method = "rewind"
	Close        Method = "close"
)

// A Request is a call from a client.
type Request struct {
	Method Method
	// Op identifies the operation. Requests with the same Op are idempotent (DATA-12).
	Op string
	// Attempt is copied to the response, to distinguish a late response from the response to a retry.
	Attempt  int
	IssuedAt int64 // creation time of Op, in milliseconds

	Text   string
	Images int
	Queue  bool // queue the message as a card if the chat is busy

	Turn     string // turn record ID; empty in a Stop of the whole conversation
	Target   string // ID of the prompt, task, card or message; empty for all tasks
	Revision int    // revision of the prompt Target
	Decline  bool   // deny the approval Target

	// A history request reads the newest page, or the one before or after a position.
	Before, After Position
}

func (r Request) String() string { return string(r.Method) }

// RequiredCapability returns the capability that r requires, or 0.
func (r Request) RequiredCapability() Capability {
	switch {
	case r.Method == Stop && r.Turn == "":
		return ConversationStop
	case r.Method == Stop && r.Target != "":
		return PromptCancel
	case r.Method == Continue:
		return ContinueInterrupted
	case r.Method == RetryMessage:
		return RetryInPlace
	case r.Queue:
		return QueuedMessages
	}
	return 0
}

// A Response is the host's reply to a Request.
type Response struct {
	Method  Method
	Op      string
	Attempt int
	Refusal Refusal

	Submission *Submission // set for a send, unless it became a card
	Cancelled  bool        // a Stop cancelled some work
	Superseded bool        // a Continue found no cut turn
	Page       *Page
}

func (r Response) String() string { return string(r.Method) + " answer" }

// A Refusal is the error code of a request. The request had no effect, unless the code is OutcomeUnknown.
type Refusal string

// Refusal codes.
const (
	OutcomeUnknown   Refusal = "agent_session_operation_unknown"
	Conflict         Refusal = "agent_session_operation_conflict"
	Expired          Refusal = "agent_session_operation_expired"
	MethodNotFound   Refusal = "method_not_found"
	PromptOwnerEnded Refusal = "promptOwnerEnded"
	NotApplicable    Refusal = "not_applicable" // the target is missing, resolved or busy
	NotWritten       Refusal = "journal_write_failed"
)

// Texts that the host stores in a chat. {agent} is a placeholder for the agent's name.
const (
	StopRequested   = "Cancellation requested."
	StopUnconfirmed = "Cancellation was not confirmed."
	GenericCut      = "{agent} stopped while this response was in progress. You can continue in this conversation."
	ContinueMessage = "A restart cut your reply short. See whether your last step finished, then go on from there."
)
