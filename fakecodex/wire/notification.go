package wire

// Notifications.
type (
	// Initialized is the only notification that a host sends.
	Initialized struct{}
	// ThreadStarted follows the response to a [ThreadStart].
	ThreadStarted struct {
		Thread Thread `json:"thread"`
	}
	// StatusChanged reports a thread's new status.
	StatusChanged struct {
		Thread string       `json:"threadId"`
		Status ThreadStatus `json:"status"`
	}
	// TurnStarted reports that a turn has opened.
	TurnStarted struct {
		Thread string `json:"threadId"`
		Turn   Turn   `json:"turn"`
	}
	// TurnCompleted reports the final status of a turn.
	TurnCompleted struct {
		Thread string `json:"threadId"`
		Turn   Turn   `json:"turn"`
	}
	// ItemStarted opens an item. For a [UserMessage] it is the first half of the echo.
	ItemStarted struct {
		Item   Item   `json:"item"`
		Thread string `json:"threadId"`
		Turn   string `json:"turnId"`
	}
	// ItemCompleted closes an item. It is not sent for an item preempted by a steer or an interrupt.
	// For a background command, it may arrive after the turn has ended.
	ItemCompleted struct {
		Item   Item   `json:"item"`
		Thread string `json:"threadId"`
		Turn   string `json:"turnId"`
	}
	// Delta is the next chunk of an [AgentMessage].
	Delta struct {
		Thread string `json:"threadId"`
		Turn   string `json:"turnId"`
		Item   string `json:"itemId"`
		Text   string `json:"delta"`
	}
	// Resolved reports that a request from Codex is no longer pending.
	Resolved struct {
		Thread  string `json:"threadId"`
		Request ID     `json:"requestId"`
	}
	// Error reports a failed model call. Unless WillRetry is true, the turn then fails.
	Error struct {
		Error     TurnError `json:"error"`
		WillRetry bool      `json:"willRetry"`
		Thread    string    `json:"threadId"`
		Turn      string    `json:"turnId"`
	}
	// A Notice is an untyped notification.
	Notice struct {
		Name   string
		Params Raw
	}
)
