// Code generated from the table of verbs by "go generate ./..."; DO NOT EDIT.

package scenarios

import (
	"strconv"
	"time"
)

// A FaultMode makes a fault repeat. Without a mode, the fault is injected once.
type FaultMode string

// The values of [FaultMode].
const (
	FaultAlways FaultMode = "always"
)

// A StopResponse is the host's response to a Stop.
type StopResponse string

// The values of [StopResponse].
const (
	StopCancelled     StopResponse = "cancelled"
	StopNothingToStop StopResponse = "nothing-to-stop"
	StopRefused       StopResponse = "refused"
)

// A RecordedCount is how many times the agent recorded a message.
type RecordedCount string

// The values of [RecordedCount].
const (
	RecordedNever RecordedCount = "never"
	RecordedOnce  RecordedCount = "once"
	RecordedTwice RecordedCount = "twice"
)

// A ProcessState is the state of the agent's process.
type ProcessState string

// The values of [ProcessState].
const (
	ProcessRunning ProcessState = "running"
	ProcessGone    ProcessState = "gone"
)

// A MessageState is the state that the host reports for a message.
type MessageState string

// The values of [MessageState].
const (
	MessageWaiting   MessageState = "waiting"
	MessageInFlight  MessageState = "in-flight"
	MessageAccepted  MessageState = "accepted"
	MessageWithdrawn MessageState = "withdrawn"
	MessageRejected  MessageState = "rejected"
	MessageInDoubt   MessageState = "in-doubt"
)

// Send appends the statement "CLIENT send TEXT". Sends a message. While a turn runs, that is a steer.
func (s Client) Send(text string) {
	s.story.appendStatement(nil, s.name, "send", strconv.Quote(text))
}

// Queue appends the statement "CLIENT queue TEXT". Sends a message that becomes a card if the chat is busy.
func (s Client) Queue(text string) {
	s.story.appendStatement(nil, s.name, "queue", strconv.Quote(text))
}

// Compact appends the statement "CLIENT compact". Sends /compact.
func (s Client) Compact() {
	s.story.appendStatement(nil, s.name, "compact")
}

// Type appends the statement "CLIENT type TEXT". Adds to the draft in the composer.
func (s Client) Type(text string) {
	s.story.appendStatement(nil, s.name, "type", strconv.Quote(text))
}

// Attach appends the statement "CLIENT attach". Adds an image to the draft.
func (s Client) Attach() {
	s.story.appendStatement(nil, s.name, "attach")
}

// Submit appends the statement "CLIENT submit". Sends the draft.
func (s Client) Submit() {
	s.story.appendStatement(nil, s.name, "submit")
}

// Stop appends the statement "CLIENT stop". Presses Stop.
func (s Client) Stop() {
	s.story.appendStatement(nil, s.name, "stop")
}

// StopTurn appends the statement "CLIENT stop-turn". Sends a Stop that names the running turn.
func (s Client) StopTurn() {
	s.story.appendStatement(nil, s.name, "stop-turn")
}

// Retry appends the statement "CLIENT retry". Presses the first Retry.
func (s Client) Retry() {
	s.story.appendStatement(nil, s.name, "retry")
}

// Answer appends the statement "CLIENT answer". Approves or answers the oldest pending prompt.
func (s Client) Answer() {
	s.story.appendStatement(nil, s.name, "answer")
}

// Decline appends the statement "CLIENT decline". Declines the oldest pending prompt.
func (s Client) Decline() {
	s.story.appendStatement(nil, s.name, "decline")
}

// Cancel appends the statement "CLIENT cancel". Presses the Cancel of the oldest pending prompt.
func (s Client) Cancel() {
	s.story.appendStatement(nil, s.name, "cancel")
}

// StopTask appends the statement "CLIENT stop-task". Stops the oldest background task.
func (s Client) StopTask() {
	s.story.appendStatement(nil, s.name, "stop-task")
}

// StopTasks appends the statement "CLIENT stop-tasks". Stops every background task.
func (s Client) StopTasks() {
	s.story.appendStatement(nil, s.name, "stop-tasks")
}

// SendNow appends the statement "CLIENT send-now". Sends the first card now.
func (s Client) SendNow() {
	s.story.appendStatement(nil, s.name, "send-now")
}

// DeleteCard appends the statement "CLIENT delete-card". Withdraws the first queued message.
func (s Client) DeleteCard() {
	s.story.appendStatement(nil, s.name, "delete-card")
}

// ResumeQueue appends the statement "CLIENT resume-queue". Resumes the paused queue.
func (s Client) ResumeQueue() {
	s.story.appendStatement(nil, s.name, "resume-queue")
}

// Continue appends the statement "CLIENT continue". Presses Continue.
func (s Client) Continue() {
	s.story.appendStatement(nil, s.name, "continue")
}

// ResumeChats appends the statement "CLIENT resume-chats". Accepts the dialog that offers to resume interrupted chats.
func (s Client) ResumeChats() {
	s.story.appendStatement(nil, s.name, "resume-chats")
}

// Rewind appends the statement "CLIENT rewind". Drops the latest turn (Codex).
func (s Client) Rewind() {
	s.story.appendStatement(nil, s.name, "rewind")
}

// Close appends the statement "CLIENT close". Closes the chat, which terminates its agent, and reopens it.
func (s Client) Close() {
	s.story.appendStatement(nil, s.name, "close")
}

// LoadOlder appends the statement "CLIENT load-older". Loads the previous page of history.
func (s Client) LoadOlder() {
	s.story.appendStatement(nil, s.name, "load-older")
}

// Hide appends the statement "CLIENT hide". Switches to another chat.
func (s Client) Hide() {
	s.story.appendStatement(nil, s.name, "hide")
}

// Show appends the statement "CLIENT show". Switches back to this chat.
func (s Client) Show() {
	s.story.appendStatement(nil, s.name, "show")
}

// Relaunch appends the statement "CLIENT relaunch". Kills the client's app and restarts it.
func (s Client) Relaunch() {
	s.story.appendStatement(nil, s.name, "relaunch")
}

// Upgrade appends the statement "CLIENT upgrade". Restarts an old client as the current version of its kind.
func (s Client) Upgrade() {
	s.story.appendStatement(nil, s.name, "upgrade")
}

// Disconnect appends the statement "CLIENT disconnect". Disconnects the client from the host, dropping messages in flight.
func (s Client) Disconnect() {
	s.story.appendStatement(nil, s.name, "disconnect")
}

// Reconnect appends the statement "CLIENT reconnect". Reconnects the client to the host.
func (s Client) Reconnect() {
	s.story.appendStatement(nil, s.name, "reconnect")
}

// Quit appends the statement "host quit". Quits the host, which first terminates its agent.
func (s Host) Quit() {
	s.story.appendStatement(nil, s.name, "quit")
}

// Update appends the statement "host update". Quits the host for an update.
func (s Host) Update() {
	s.story.appendStatement(nil, s.name, "update")
}

// Exit appends the statement "host exit". Terminates the host immediately, orphaning its agent.
func (s Host) Exit() {
	s.story.appendStatement(nil, s.name, "exit")
}

// Crash appends the statement "host crash". Kills every process of the host except the agent.
func (s Host) Crash() {
	s.story.appendStatement(nil, s.name, "crash")
}

// CrashMainProcess appends the statement "host crash-main-process". Kills only the host's main process.
func (s Host) CrashMainProcess() {
	s.story.appendStatement(nil, s.name, "crash-main-process")
}

// CrashAllProcesses appends the statement "host crash-all-processes". Kills every process of the host, and the agent.
func (s Host) CrashAllProcesses() {
	s.story.appendStatement(nil, s.name, "crash-all-processes")
}

// Start appends the statement "host start". Restarts the host.
func (s Host) Start() {
	s.story.appendStatement(nil, s.name, "start")
}

// Upgrade appends the statement "host upgrade". Restarts the host as the latest version.
func (s Host) Upgrade() {
	s.story.appendStatement(nil, s.name, "upgrade")
}

// Twin appends the statement "host twin". Starts a second runtime on the same persisted state while the first is still running.
func (s Host) Twin() {
	s.story.appendStatement(nil, s.name, "twin")
}

// Evict appends the statement "host evict". Terminates the agent of a chat that has no running turn.
func (s Host) Evict() {
	s.story.appendStatement(nil, s.name, "evict")
}

// Fault appends the statement "NODE fault FAULT [always]". Injects the fault at its next injection point, or at every one.
func (s Host) Fault(fault string, mode ...FaultMode) {
	s.story.appendStatement(nil, s.name, "fault", fault, joinWords(mode))
}

// Fault appends the statement "NODE fault FAULT [always]". Injects the fault at its next injection point, or at every one.
func (s Agent) Fault(fault string, mode ...FaultMode) {
	s.story.appendStatement(nil, s.name, "fault", fault, joinWords(mode))
}

// May appends the statement "NODE may FAULT". Injects the fault at most once in the race block. A sweep tries every injection point.
func (s Host) May(fault string) {
	s.story.appendStatement(nil, s.name, "may", fault)
}

// May appends the statement "NODE may FAULT". Injects the fault at most once in the race block. A sweep tries every injection point.
func (s Agent) May(fault string) {
	s.story.appendStatement(nil, s.name, "may", fault)
}

// Clear appends the statement "NODE clear FAULT". Disarms the fault.
func (s Host) Clear(fault string) {
	s.story.appendStatement(nil, s.name, "clear", fault)
}

// Clear appends the statement "NODE clear FAULT". Disarms the fault.
func (s Agent) Clear(fault string) {
	s.story.appendStatement(nil, s.name, "clear", fault)
}

// Release appends the statement "AGENT release [streams|tasks|FAULT]". Unblocks the agent's open "hold:" streams, its tasks, or the output that a fault is blocking. The default is streams.
func (s Agent) Release(target ...string) {
	s.story.appendStatement(nil, s.name, "release", joinWords(target))
}

// Hold appends the statement "hold FROM TO". Pauses delivery on a link.
func (s *Story) Hold(from string, to string) {
	s.appendStatement(nil, "hold", from, to)
}

// Release appends the statement "release FROM TO". Resumes delivery on a paused link.
func (s *Story) Release(from string, to string) {
	s.appendStatement(nil, "release", from, to)
}

// Deliver appends the statement "deliver FROM TO". Delivers one message from a paused link.
func (s *Story) Deliver(from string, to string) {
	s.appendStatement(nil, "deliver", from, to)
}

// Drop appends the statement "drop FROM TO". Drops one message from a paused link.
func (s *Story) Drop(from string, to string) {
	s.appendStatement(nil, "drop", from, to)
}

// Wait appends the statement "wait DURATION". Advances virtual time. Timers fire only here and in the final checks.
func (s *Story) Wait(d time.Duration) {
	s.appendStatement(nil, "wait", d.String())
}

// Heal appends the statement "heal". Disarms every fault, and resumes and reconnects every link.
func (s *Story) Heal() {
	s.appendStatement(nil, "heal")
}

// ExpectScreen appends the statement "expect CLIENT screen". Compares the screen with the indented lines below. A line "..." matches any number of lines.
func (s Client) ExpectScreen(lines ...string) {
	s.story.appendStatement(lines, "expect", s.name, "screen")
}

// ExpectCollapsedScreen appends the statement "expect CLIENT collapsed screen". Compares the screen with its completed turns collapsed.
func (s Client) ExpectCollapsedScreen(lines ...string) {
	s.story.appendStatement(lines, "expect", s.name, "collapsed", "screen")
}

// ExpectRows appends the statement "expect CLIENT rows". Compares the messages ("> TEXT") and replies alone, in order, with the indented lines below.
func (s Client) ExpectRows(lines ...string) {
	s.story.appendStatement(lines, "expect", s.name, "rows")
}

// ExpectRowCount appends the statement "expect CLIENT row-count N". Asserts that the screen has N rows that are messages or replies.
func (s Client) ExpectRowCount(n int) {
	s.story.appendStatement(nil, "expect", s.name, "row-count", strconv.Itoa(n))
}

// ExpectShows appends the statement "expect CLIENT shows TEXT". Asserts that a line of the screen contains the text.
func (s Client) ExpectShows(text string) {
	s.story.appendStatement(nil, "expect", s.name, "shows", strconv.Quote(text))
}

// ExpectLacks appends the statement "expect CLIENT lacks TEXT". Asserts that no line of the screen contains the text.
func (s Client) ExpectLacks(text string) {
	s.story.appendStatement(nil, "expect", s.name, "lacks", strconv.Quote(text))
}

// ExpectRecorded appends the statement "expect AGENT recorded TEXT never|once|twice". Asserts how many times the agent's processes recorded the text in their conversation.
func (s Agent) ExpectRecorded(text string, count RecordedCount) {
	s.story.appendStatement(nil, "expect", s.name, "recorded", strconv.Quote(text), string(count))
}

// ExpectHistory appends the statement "expect AGENT history". Compares the prompts that the agent recorded, in order, with the indented lines below.
func (s Agent) ExpectHistory(lines ...string) {
	s.story.appendStatement(lines, "expect", s.name, "history")
}

// ExpectRequests appends the statement "expect AGENT requests". Compares the wire names of the frames that the agent read, in order, with the indented lines below.
func (s Agent) ExpectRequests(lines ...string) {
	s.story.appendStatement(lines, "expect", s.name, "requests")
}

// ExpectInterrupts appends the statement "expect AGENT interrupts N". Asserts that the agent has received N interrupts.
func (s Agent) ExpectInterrupts(n int) {
	s.story.appendStatement(nil, "expect", s.name, "interrupts", strconv.Itoa(n))
}

// ExpectLaunches appends the statement "expect AGENT launches N". Asserts that N agent processes have been started.
func (s Agent) ExpectLaunches(n int) {
	s.story.appendStatement(nil, "expect", s.name, "launches", strconv.Itoa(n))
}

// ExpectIs appends the statement "expect AGENT is running|gone". Asserts whether an agent process is running.
func (s Agent) ExpectIs(state ProcessState) {
	s.story.appendStatement(nil, "expect", s.name, "is", string(state))
}

// ExpectHolds appends the statement "expect CLIENT holds N". Asserts that the client's outbox has N messages, rendered or not.
func (s Client) ExpectHolds(n int) {
	s.story.appendStatement(nil, "expect", s.name, "holds", strconv.Itoa(n))
}

// ExpectStopResponse appends the statement "expect CLIENT stop-response cancelled|nothing-to-stop|refused". Asserts the host's response to the client's latest Stop.
func (s Client) ExpectStopResponse(response StopResponse) {
	s.story.appendStatement(nil, "expect", s.name, "stop-response", string(response))
}

// ExpectUnavailable appends the statement "expect unavailable STEP". Asserts that a client step, such as desk stop, is not enabled.
func (s *Story) ExpectUnavailable(step string) {
	s.appendStatement(nil, "expect", "unavailable", step)
}

// ExpectMessage appends the statement "expect message TEXT waiting|in-flight|accepted|withdrawn|rejected|in-doubt". Asserts the state that the host reports for the latest message with the text.
func (s *Story) ExpectMessage(text string, state MessageState) {
	s.appendStatement(nil, "expect", "message", strconv.Quote(text), string(state))
}

// ExpectLimit appends the statement "expect limit N". Asserts that the known limit LIMIT-N is reached at any point, including the final checks.
func (s *Story) ExpectLimit(n int) {
	s.appendStatement(nil, "expect", "limit", strconv.Itoa(n))
}

// ExpectReached appends the statement "expect reached TEXT". Asserts that the named race occurs at any point.
func (s *Story) ExpectReached(text string) {
	s.appendStatement(nil, "expect", "reached", strconv.Quote(text))
}

// FindScreen appends the statement "find CLIENT screen". Searches for the shortest ordering that shows the indented lines below.
func (s Client) FindScreen(lines ...string) {
	s.story.appendStatement(lines, "find", s.name, "screen")
}

// FindShows appends the statement "find CLIENT shows TEXT". Searches for a screen that contains the text. All find statements must match the same screen.
func (s Client) FindShows(text string) {
	s.story.appendStatement(nil, "find", s.name, "shows", strconv.Quote(text))
}

// FindLacks appends the statement "find CLIENT lacks TEXT". Searches for a screen that does not contain the text.
func (s Client) FindLacks(text string) {
	s.story.appendStatement(nil, "find", s.name, "lacks", strconv.Quote(text))
}
