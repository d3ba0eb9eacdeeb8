// Package bug lists the historical bugs that can be re-enabled. Each bug changes one decision in the
// host, a client or a fake. Checks and searches must not import this package.
package bug

// A Switch is the name of the enabled bug. The zero value enables no bug.
type Switch string

// An Entry describes a bug.
type Entry struct {
	Name        Switch
	Description string
}

// All lists every bug.
var All []Entry

func defineBug(name Switch, description string) Switch {
	All = append(All, Entry{Name: name, Description: description})
	return name
}

// Bug switches.
var (
	StoppedSendVanishes            = defineBug("stopped-send-vanishes", "a message that a Stop withdrew is not rendered on any device")
	WithdrawalRefillsComposer      = defineBug("withdrawal-refills-composer", "text that a Stop withdrew reappears in the sender's composer")
	NoteUnderPreviousTurn          = defineBug("note-under-previous-turn", "a Stop that only withdrew messages still writes its status row, below an earlier turn")
	UnopenedSendInDoubt            = defineBug("unopened-send-in-doubt", "a message whose turn never opened ends in doubt instead of withdrawn")
	OrphanTurnHeader               = defineBug("orphan-turn-header", "a turn stopped before its echo shows a header but no message")
	HeaderOnStoppedSend            = defineBug("header-on-stopped-send", "a stopped message that opened no turn gets a header of its own")
	UnsentAppendedToDraft          = defineBug("unsent-appended-to-draft", "Stop appends an unsent entry to the user's draft")
	UnsentDropped                  = defineBug("unsent-dropped", "Stop discards an unsent entry when the composer is not empty")
	OpenerAtMovedRow               = defineBug("opener-at-moved-row", "the message that opened a stopped turn is rendered at the position of its withdrawal")
	PhoneReturnsStoppedText        = defineBug("phone-returns-stopped-text", "the phone restores text to the draft when the response reports a withdrawal")
	PhoneResendSwallowed           = defineBug("phone-resend-swallowed", "the phone treats the replayed response of a withdrawn send as the response to a new send")
	NamedTurnIgnored               = defineBug("named-turn-ignored", "the turn ID that the host reports on a withdrawal is ignored")
	NullReadAsAbsent               = defineBug("null-read-as-absent", "a withdrawal with a null turn ID is treated as old history")
	AbsentReadAsNull               = defineBug("absent-read-as-null", "withdrawals in old history open no turn")
	OldHistoryByClock              = defineBug("old-history-by-clock", "old history is matched to turns by time although sequences are known")
	AnyViaOpens                    = defineBug("any-via-opens", "a withdrawal with an unknown via value is treated as the turn's opener")
	SteerOpensTurn                 = defineBug("steer-opens-turn", "a withdrawn steer opens the turn that it was steered into")
	NamedBeatsLoadedOpener         = defineBug("named-beats-loaded-opener", "a withdrawn message replaces the opener that the turn record specifies")
	SelfBegunTurnClaimed           = defineBug("self-begun-turn-claimed", "a stopped message is rendered as the opener of an agent-initiated turn")
	OpenerMeasuredAtMovedRow       = defineBug("opener-measured-at-moved-row", "other messages are positioned relative to a stopped opener's withdrawal row")
	NoPartialPageOpener            = defineBug("no-partial-page-opener", "a stopped opener is not matched to its turn when the record is off the page")
	StoppedSendAboveUnechoedOpener = defineBug("stopped-send-above-unechoed-opener", "a waiting message that was withdrawn is rendered above an earlier, unechoed opener")
	StoppedSendSplitsExchange      = defineBug("stopped-send-splits-exchange", "a stopped message is rendered inside the exchange that it waited on")
	OldHostFloorOff                = defineBug("old-host-floor-off", "on an old host, a stopped message is rendered above an earlier message")
	SendOrderOff                   = defineBug("send-order-off", "stopped messages are rendered in withdrawal order, not in send order")
	PhoneDropsSubmission           = defineBug("phone-drops-submission", "the phone ignores a batch's changes to submissions")
	PhoneDropsRemoval              = defineBug("phone-drops-removal", "the phone keeps a row that was removed")
	PhoneDropsRevision             = defineBug("phone-drops-revision", "the phone ignores newer versions of messages and status rows")
	ListHidesStopRow               = defineBug("list-hides-stop-row", "the stop row is hidden when its turn is collapsed")
	RowsHeldUntilNextSend          = defineBug("rows-held-until-next-send", "the phone shows a new stop row only after another send")
	ListRefilledInPlace            = defineBug("list-refilled-in-place", "the phone does not re-render a list whose length is unchanged")
	DuplicateRowKey                = defineBug("duplicate-row-key", "the stop row has the same key as its message")
	LocaleLosesStopRow             = defineBug("locale-loses-stop-row", "the Spanish stop row is missing from the catalogue")
	ClientStaysStale               = defineBug("client-stays-stale", "a client that lost its link never subscribes again")
	PhoneStopNeedsTurn             = defineBug("phone-stop-needs-turn", "the phone's Stop is not sent until a turn has opened")
	PhoneHidesStop                 = defineBug("phone-hides-stop", "the phone offers Stop only once a turn has opened")
	CardCancelUnnamed              = defineBug("card-cancel-unnamed", "without the prompt-cancel capability, a card's Cancel stops whatever is running")
	UnreadableTasksOK              = defineBug("unreadable-tasks-ok", "a task Stop that cannot read the task list reports success")
	StopSuccessUnproven            = defineBug("stop-success-unproven", "a Stop reports success although the child's exit is unconfirmed")
	RetriedStopReruns              = defineBug("retried-stop-reruns", "a Stop that is sent again under the same id runs again")
	FailedStopLatches              = defineBug("failed-stop-latches", "after a Stop has failed, the next Stop does nothing")
	DoubtBlocksOutbox              = defineBug("doubt-blocks-outbox", "a message in doubt blocks every later message in the outbox")
	DoubtAnswerIgnored             = defineBug("doubt-answer-ignored", "an in-doubt response does not release the outbox entry; only the journal does")
	DoubtEntrySkipped              = defineBug("doubt-entry-skipped", "an entry in doubt is skipped but never removed")
	DoubtCalledWithdrawn           = defineBug("doubt-called-withdrawn", "a steer that the agent may have read is reported as withdrawn")
	SenderNeverSettles             = defineBug("sender-never-settles", "a message in doubt blocks the one-at-a-time sender permanently")
	SenderResendsForever           = defineBug("sender-resends-forever", "the sender keeps resending while the outcome is unknown")
	FakeReusesTurnIDs              = defineBug("fake-reuses-turn-ids", "a new agent process uses turn ids again")
	DeadAgentReadsWorking          = defineBug("dead-agent-reads-working", "Working and Stop are read from a dead agent's leftover rows")
	DeadPromptAnswerable           = defineBug("dead-prompt-answerable", "a dead agent's prompt is rendered as answerable")
	StaleAnswerForwarded           = defineBug("stale-answer-forwarded", "the host accepts an answer to a dead agent's prompt")
	StaleCancelStopsTurn           = defineBug("stale-cancel-stops-turn", "cancelling a dead agent's prompt stops the chat's new turn")
	WorkFieldsMismerged            = defineBug("work-fields-mismerged", "the working state in a batch without rows is ignored")
	CutHasNoCause                  = defineBug("cut-has-no-cause", "a reply cut by a quit, update or crash has no cause row")
	NoContinueWithoutOffer         = defineBug("no-continue-without-offer", "Continue is offered only along with the local resume dialog")
	GracefulExitReadsCrash         = defineBug("graceful-exit-reads-crash", "only the desktop's quit records an exit cause, so other clean exits are reported as crashes")
	SharedRuntimeFile              = defineBug("shared-runtime-file", "one corrupt runtime record prevents later records from being written")
	CauseForWrongDeath             = defineBug("cause-for-wrong-death", "a turn that the agent's own exit cut is attributed to a quit")
	EndRecordedLate                = defineBug("end-recorded-late", "a quit records its exit cause only after waiting for its children")
	SecondStartErasesEnd           = defineBug("second-start-erases-end", "a request during a quit reopens the store and erases the recorded exit cause")
	FailedEndReadsCrash            = defineBug("failed-end-reads-crash", "a runtime that cannot record its exit cause does not delete its start record")
	OwnerStampBlocksStart          = defineBug("owner-stamp-blocks-start", "the runtime ID in the owner record makes every new child fail its identity check")
	LateProofRowUnscoped           = defineBug("late-proof-row-unscoped", "the cause row for an exit observed after a restart is written outside its turn")
	CauseRowReworded               = defineBug("cause-row-reworded", "the desktop replaces a cause row's text and loses the cause")
	CauseRowFolds                  = defineBug("cause-row-folds", "the cause row is hidden when its turn is collapsed")
	CauseRowFlickers               = defineBug("cause-row-flickers", "the cause row's last sentence depends on whether the Continue button is shown")
	SteerHidesContinue             = defineBug("steer-hides-continue", "a steer or a command counts as a newer request and removes Continue")
	ContinueSendsTwice             = defineBug("continue-sends-twice", "Continue does not check again that the cut turn is still the latest")
	ContinueWaitsForStart          = defineBug("continue-waits-for-start", "Continue responds only after the agent has started")
	ContinueDuringResume           = defineBug("continue-during-resume", "Continue is offered on a chat that is already being resumed")
	ContinueBeforeLaunchDecides    = defineBug("continue-before-launch-decides", "Continue is offered before the launch has decided whether to resume")
	RefusedContinueAddsNotes       = defineBug("refused-continue-adds-notes", "each refused Continue adds a red status row to the chat")
	ContinueErrorLingers           = defineBug("continue-error-lingers", "Continue's failure line stays after the chat has continued")
	OldErrorMasksContinue          = defineBug("old-error-masks-continue", "an older composer error hides Continue's failure line")
)
