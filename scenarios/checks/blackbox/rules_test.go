package blackbox

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/sim"
)

// A sequence is a list of observations. An element may be a nested sequence.
type sequence = []any

// A checkResult is the first violation of a sequence, if any, and the rules that were evaluated up to it.
type checkResult struct {
	Violation
	evaluatedRules []string
}

func flattenSequence(nested sequence) (flat sequence) {
	for _, element := range nested {
		if inner, ok := element.(sequence); ok {
			flat = append(flat, flattenSequence(inner)...)
		} else {
			flat = append(flat, element)
		}
	}
	return flat
}

func checkSequence(traits []driver.Trait, observations ...any) (result checkResult) {
	checker := New(Policy{Traits: traits, Timeout: time.Second, StrictDefects: []string{"ignore-interrupt"}})
	for _, observation := range flattenSequence(sequence{processStarted, observations}) {
		for _, effect := range sim.Apply(checker, nil, "", observation) {
			switch effect.Kind {
			case sim.EffectMark:
				result.evaluatedRules = append(result.evaluatedRules, effect.Name)
			case sim.EffectFail:
				result.Kind = effect.Name
				result.Message, _ = effect.Value.(string)
				return result
			default:
			}
		}
	}
	return result
}

// The text of each message is also its ID.
const (
	firstReply, secondReply = "first reply", "second reply"
	first, second           = "say: " + firstReply, "say: " + secondReply
)

func newSend(text string) driver.Command {
	return driver.Command{Op: driver.Send, ID: text, Text: text}
}

func newEnd(id string, outcome driver.Outcome) driver.Report {
	return driver.Report{Event: driver.End, ID: id, Outcome: outcome}
}

func newEvent(kind agent.Kind, turn, text string) AgentEvent {
	return AgentEvent{Kind: kind, Thread: "chat", Turn: turn, ID: "request", Text: text, Detail: text}
}

func newDelivery(thread, turn, text string) sequence {
	received, recorded := newEvent(agent.Received, "", text), newEvent(agent.Recorded, turn, text)
	received.Thread, recorded.Thread = thread, thread
	return sequence{received, recorded}
}

func newCompletion(turn, id, reply string) sequence {
	return sequence{newEvent(agent.Output, turn, reply), newEvent(agent.TurnEnded, turn, agent.Completed), endWritten, newEnd(id, driver.Completed)}
}

func newRows(rows ...driver.Row) driver.Report { return driver.Report{Event: driver.Show, Rows: rows} }

func newDeliveryRows(delivery driver.Delivery) driver.Report {
	return newRows(driver.Row{Role: driver.User, Text: first, Delivery: delivery})
}

func newTurnRows(replyTurn string) driver.Report {
	return newRows(driver.Row{Role: driver.User, Text: first, Turn: "a"}, driver.Row{Role: driver.Agent, Text: firstReply, Turn: replyTurn})
}

func newSecondDeviceRows(rows ...driver.Row) driver.Report {
	return driver.Report{Event: driver.Show, Rows: rows, Device: driver.SecondDevice}
}

var (
	stop           = driver.Command{Op: driver.Stop}
	restart        = driver.Command{Op: driver.Restart}
	ready          = driver.Report{Event: driver.Ready}
	shownBusy      = driver.Report{Event: driver.State, Working: true}
	shownIdle      = driver.Report{Event: driver.State}
	replyText      = driver.Report{Event: driver.Text, Text: firstReply}
	timeoutElapsed = TimeElapsed(time.Second)

	processStarted = ProcessEvent{Kind: ProcessStarted}
	processExited  = ProcessEvent{Kind: ProcessExited}
	processKilled  = sequence{ProcessEvent{Kind: SignalReceived}, processExited}
	endWritten     = ProcessEvent{Kind: TurnEndWritten}

	approvalRequested = newEvent(agent.Asked, "t1", firstReply)
	approvalAccepted  = newEvent(agent.Answered, "t1", "accept")
	interruptAccepted = newEvent(agent.Interrupt, "t1", agent.Accepted)
	turnCompleted     = newEvent(agent.TurnEnded, "t1", agent.Completed)
	turnInterrupted   = newEvent(agent.TurnEnded, "t1", agent.Interrupted)

	runningTurn = sequence{newSend(first), newDelivery("chat", "t1", first)}
	firstTurn   = sequence{runningTurn, newCompletion("t1", first, firstReply)}
	secondTurn  = sequence{newSend(second), newDelivery("chat", "t2", second), newCompletion("t2", second, secondReply)}

	releasedDeadline = sequence{PhaseReleased, Deadline{}}
	healedDeadline   = sequence{PhaseHealed, Deadline{}}

	firstRow  = driver.Row{Role: driver.User, Text: first}
	secondRow = driver.Row{Role: driver.User, Text: second}
	replyRow  = driver.Row{Role: driver.Agent, Text: firstReply}
)

// A pair is two sequences with a common prefix and suffix. The one with violating between them breaks rule, and the
// one with fair breaks no rule. Each of the four parts is an observation, a sequence, or nil.
type pair struct {
	rule, kind                      string
	traits                          []driver.Trait
	prefix, violating, fair, suffix any
}

var pairs = map[string]pair{
	"failure after the turn's end was written": {
		rule: "the outcome of each message", kind: WrongOutcome,
		prefix: sequence{runningTurn, turnCompleted}, violating: endWritten, suffix: sequence{processExited, newEnd(first, driver.Failed)},
	},
	"success of a stopped turn": {
		rule: "the outcome of each message", kind: WrongOutcome,
		prefix: sequence{runningTurn, stop, interruptAccepted}, violating: turnInterrupted, fair: turnCompleted, suffix: newEnd(first, driver.Completed),
	},
	"success of a running turn": {
		rule: "the outcome of each message", kind: PrematureEnd,
		prefix: runningTurn, fair: newSend(second), suffix: newEnd(first, driver.Completed),
	},
	"second outcome": {
		rule: "the outcome of each message", kind: WrongOutcome,
		prefix: firstTurn, violating: newEnd(first, driver.Failed), fair: newEnd(first, driver.Completed),
	},
	"repetition of a completed message": {
		rule: "messages that run twice", kind: DuplicateRun,
		prefix: runningTurn, violating: turnCompleted, fair: processExited, suffix: sequence{processStarted, newEvent(agent.Recorded, "t2", first)},
	},
	"quotation without a new message": {
		rule: "messages that run twice", kind: DuplicateRun,
		prefix: firstTurn, fair: newSend(second), suffix: newEvent(agent.Recorded, "t2", first+"\n"+second),
	},
	"prompt on a second thread": {
		rule: "messages that run twice", kind: DuplicateRun,
		prefix: runningTurn, violating: newDelivery("other", "t2", first), fair: newDelivery("other", "t2", "Write a title for: "+first),
	},
	"turn that completes after its failure": {
		rule: "failures of turns that complete", kind: PrematureEnd,
		prefix: sequence{runningTurn, newEnd(first, driver.Failed)}, violating: turnCompleted, fair: processKilled, suffix: Deadline{},
	},
	"new conversation after a restart": {
		rule: "the conversation that a message reaches", kind: ConversationLost, traits: anyOf(driver.Restarts),
		prefix:    sequence{firstTurn, restart, processKilled, ready, newSend(second), processStarted},
		violating: newDelivery("other", "t2", second), fair: newDelivery("chat", "t2", second),
	},
	"new process after an interrupt": {
		rule: "a needless new process after a Stop", kind: StopShownAsFailure, traits: anyOf(driver.KeepsProcess),
		prefix: runningTurn, violating: stop, fair: restart,
		suffix: sequence{interruptAccepted, turnInterrupted, processKilled, ready, newSend(second), processStarted, newDelivery("chat", "t2", second)},
	},
	"interrupt during an approval": {
		rule: "interrupts that no Stop caused", kind: PrematureEnd, traits: anyOf(driver.Approvals),
		prefix: sequence{runningTurn, approvalRequested}, fair: stop, suffix: interruptAccepted,
	},
	"kill of a successor": {
		rule: "healthy processes that the host ends", kind: OldProcessBleed,
		prefix: sequence{firstTurn, processKilled, newSend(second), processStarted, newDelivery("chat", "t2", second)}, fair: stop, suffix: processKilled,
	},
	"input closed during an approval": {
		rule: "input that is closed too early", kind: EarlyStdinClose,
		prefix: sequence{runningTurn, approvalRequested}, fair: approvalAccepted, suffix: ProcessEvent{Kind: InputClosed},
	},
	"approval of a declined request": {
		rule: "the answers to approval requests", kind: WrongAnswer, traits: anyOf(driver.Approvals),
		prefix:    sequence{runningTurn, approvalRequested},
		violating: driver.Command{Op: driver.Answer}, fair: driver.Command{Op: driver.Answer, Allow: true}, suffix: approvalAccepted,
	},
	"second answer to a request": {
		rule: "the answers to approval requests", kind: WrongAnswer, traits: anyOf(driver.Approvals),
		prefix: sequence{runningTurn, approvalRequested, driver.Command{Op: driver.Answer, Allow: true}, approvalAccepted}, violating: approvalAccepted,
	},
	"reply of a sub-agent in the transcript": {
		rule: "the replies of sub-agents", kind: MisplacedRow,
		prefix:    sequence{firstTurn, replyText, AgentEvent{Kind: agent.Output, Thread: "sub-agent", Turn: "t9", Text: secondReply}},
		violating: driver.Report{Event: driver.Text, Text: secondReply}, suffix: healedDeadline,
	},
	"invalid response": {
		rule: "responses to the agent's requests", kind: BadReply,
		prefix: sequence{runningTurn, approvalRequested}, violating: InvalidResponse{Method: "approve"}, fair: approvalAccepted,
	},
	"exit of the host": {
		rule: "the host's own exit", kind: HostCrashed,
		prefix: runningTurn, fair: processExited, suffix: sequence{HostExited{}, Deadline{}},
	},
	"failure to reopen the chat": {
		rule: "the host's own exit", kind: ConversationLost,
		prefix: sequence{firstTurn, restart}, violating: HostStartFailed{}, fair: ready, suffix: Deadline{},
	},
	"timeout without a launch after the agent's exit": {
		rule: "whether the chat still works", kind: DeadSessionReuse, traits: anyOf(driver.Recovers),
		prefix: sequence{runningTurn, processExited, newEnd(first, driver.Failed), newSend(second)}, fair: processStarted,
		suffix: sequence{timeoutElapsed, newEnd(second, driver.Failed), PhaseFinished},
	},
	"blocked stderr": {
		rule: "the agent's stderr", kind: UndrainedPipe,
		prefix: FaultInjected{Name: faultStderrFlood}, fair: ProcessEvent{Kind: StderrDrained}, suffix: Deadline{},
	},
	"running turn reported as stopped": {
		rule: "turns that are reported as stopped", kind: FalseStopped,
		prefix:    sequence{runningTurn, stop, interruptAccepted, newEnd(first, driver.Stopped)},
		violating: timeoutElapsed, fair: turnInterrupted, suffix: Deadline{},
	},
	"no timeout under a strict defect": {
		rule: "a Stop that the agent ignores", kind: UnboundedWait,
		prefix: sequence{runningTurn, stop, FaultInjected{Name: "ignore-interrupt", Kind: agent.Defect}}, fair: newEnd(first, driver.Failed), suffix: Deadline{},
	},
	"failure before the timeout": {
		rule: "failures of running turns", kind: PrematureEnd,
		prefix: runningTurn, fair: timeoutElapsed, suffix: sequence{newEnd(first, driver.Failed), timeoutElapsed, Deadline{}},
	},
	"Stop without effect": {
		rule: "the effect of a Stop", kind: EarlyStopLost,
		prefix: sequence{runningTurn, stop}, fair: FaultInjected{Name: "refuse-interrupt", Kind: agent.Defect}, suffix: releasedDeadline,
	},
	"queued message that runs after a Stop": {
		rule: "queued messages after a Stop", kind: WorkAfterStop, traits: anyOf(driver.StopClearsQueue),
		prefix:    sequence{runningTurn, newSend(second), stop, turnInterrupted, newEnd(first, driver.Stopped)},
		violating: newDelivery("chat", "t2", second), fair: newEnd(second, driver.Undelivered), suffix: releasedDeadline,
	},
	"ignored withdrawal": {
		rule: "withdrawal of a queued message", kind: BlockedOutbox, traits: anyOf(driver.WithdrawsMessages),
		prefix: sequence{runningTurn, newSend(second), driver.Command{Op: driver.Withdraw, ID: second}},
		fair:   newEnd(second, driver.Undelivered), suffix: releasedDeadline,
	},
	"two agents after a restart": {
		rule: "agents that outlive a restart", kind: OrphanAgent, traits: anyOf(driver.Restarts),
		prefix: sequence{firstTurn, restart, ready}, fair: processExited, suffix: sequence{ProcessEvent{Process: 1, Kind: ProcessStarted}, Deadline{}},
	},
	"idle state during a turn": {
		rule: "the busy state of a running turn", kind: PrematureEnd,
		prefix: runningTurn, violating: shownIdle, fair: shownBusy, suffix: releasedDeadline,
	},
	"unfinished restart": {
		rule: "the end of a restart", kind: UnboundedWait, traits: anyOf(driver.Restarts),
		prefix: restart, fair: ready, suffix: healedDeadline,
	},
	"paused queue": {
		rule: "messages that stay open", kind: UnboundedWait,
		prefix: sequence{runningTurn, newSend(second)}, fair: stop, suffix: sequence{newCompletion("t1", first, firstReply), healedDeadline},
	},
	"steer that the agent never recorded": {
		rule: "messages that are lost", kind: LostMessage,
		prefix: sequence{runningTurn, driver.Command{Op: driver.Steer, ID: second, Text: second}, newEnd(second, driver.Completed)},
		fair:   stop, suffix: sequence{newCompletion("t1", first, firstReply), healedDeadline},
	},
	"joined steer that the agent never recorded": {
		rule: "messages that are lost", kind: LostMessage,
		prefix: sequence{runningTurn, driver.Command{Op: driver.Steer, ID: second, Text: second}, newEnd(second, driver.Joined)},
		fair:   newDelivery("chat", "t1", second), suffix: sequence{newCompletion("t1", first, firstReply), healedDeadline},
	},
	"pending row": {
		rule: "the delivery state of rows", kind: BlockedOutbox,
		prefix: firstTurn, violating: newDeliveryRows(driver.DeliveryPending), fair: newDeliveryRows(driver.DeliveryDelivered), suffix: healedDeadline,
	},
	"queue dropped at a restart": {
		rule: "queued messages across a restart", kind: LostMessage, traits: anyOf(driver.Restarts),
		prefix: sequence{runningTurn, newSend(second), restart, processKilled, ready}, fair: newEnd(second, driver.Undelivered), suffix: healedDeadline,
	},
	"ignored retry": {
		rule: "Retry", kind: LostMessage, traits: anyOf(driver.Retries),
		prefix: sequence{newSend(first), newDeliveryRows(driver.DeliveryUnknown), driver.Command{Op: driver.Retry, ID: first}},
		fair:   newDelivery("chat", "t1", first), suffix: healedDeadline,
	},
	"ignored Continue": {
		rule: "Continue", kind: LostMessage, traits: anyOf(driver.Continues),
		prefix: sequence{runningTurn, restart, processKilled, ready, driver.Command{Op: driver.Continue}, processStarted},
		fair:   newDelivery("chat", "t2", "Please continue."), suffix: healedDeadline,
	},
	"busy state after the last turn": {
		rule: "the busy state of an idle chat", kind: StuckWorking,
		prefix: firstTurn, violating: shownBusy, fair: shownIdle, suffix: healedDeadline,
	},
	"approval without a request": {
		rule: "stale approval requests", kind: StaleApproval, traits: anyOf(driver.Withdraws),
		prefix: driver.Report{Event: driver.Ask, ID: "a"}, fair: driver.Report{Event: driver.Unask, ID: "a"}, suffix: healedDeadline,
	},
	"running tool row": {
		rule: "tool rows", kind: DroppedLateItem, traits: anyOf(driver.Rows),
		prefix: newRows(driver.Row{Role: driver.Tool, Running: true}), fair: newEvent(agent.TaskStarted, "t1", "make"), suffix: healedDeadline,
	},
	"two rows for a message": {
		rule: "one row for each message", kind: DuplicateRow, traits: anyOf(driver.Rows),
		prefix: firstTurn, violating: newRows(firstRow, firstRow), fair: newRows(firstRow), suffix: healedDeadline,
	},
	"empty transcript": {
		rule: "one row for each message", kind: MissingRow, traits: anyOf(driver.Rows),
		prefix: firstTurn, violating: newRows(), fair: newRows(firstRow), suffix: healedDeadline,
	},
	"repeated reply text": {
		rule: "the text of replies", kind: DuplicateRow,
		prefix: sequence{firstTurn, replyText}, violating: replyText, suffix: healedDeadline,
	},
	"two rows for a reply": {
		rule: "one row for each reply", kind: DuplicateRow,
		prefix: firstTurn, violating: newRows(firstRow, replyRow, replyRow), fair: newRows(firstRow, replyRow), suffix: healedDeadline,
	},
	"reply above its message": {
		rule: "the order of rows", kind: MisplacedRow, traits: anyOf(driver.Rows),
		prefix: firstTurn, violating: newRows(replyRow, firstRow), fair: newRows(firstRow, replyRow), suffix: healedDeadline,
	},
	"reply in another turn": {
		rule: "the turn of each row", kind: MisplacedRow,
		prefix: firstTurn, violating: newTurnRows("b"), fair: newTurnRows("a"), suffix: healedDeadline,
	},
	"message at the head of an earlier turn": {
		rule: "the message that heads each turn", kind: MisplacedRow,
		violating: newRows(driver.Row{Role: driver.Notice, Turn: "a"}), fair: newRows(driver.Row{Role: driver.Notice, Turn: "b"}),
		suffix: sequence{firstTurn, newTurnRows("a"), healedDeadline},
	},
	"rows reordered by a restart": {
		rule: "the order of rows after reopening", kind: MisplacedRow, traits: anyOf(driver.Restarts),
		prefix:    sequence{firstTurn, secondTurn, newRows(firstRow, secondRow), restart, ready},
		violating: newRows(secondRow, firstRow), fair: newRows(firstRow, secondRow), suffix: healedDeadline,
	},
	"devices with different orders": {
		rule: "the order of rows on a second device", kind: MisplacedRow, traits: anyOf(driver.Devices),
		prefix:    sequence{firstTurn, secondTurn, newRows(firstRow, secondRow)},
		violating: newSecondDeviceRows(secondRow, firstRow), fair: newSecondDeviceRows(firstRow, secondRow), suffix: healedDeadline,
	},
	"crash without a notice": {
		rule: "the cause of an interrupted turn", kind: WrongCause, traits: anyOf(driver.Causes),
		prefix: sequence{
			runningTurn, newEvent(agent.Output, "t1", firstReply), newRows(firstRow, replyRow), HostTerminated{Cause: driver.CauseCrash},
			processExited, ready,
		},
		violating: newRows(firstRow, replyRow), fair: newRows(firstRow, replyRow, driver.Row{Role: driver.Notice, Cause: driver.CauseCrash}),
		suffix: healedDeadline,
	},
	"quit reported as a crash": {
		rule: "the causes that notices give", kind: WrongCause,
		prefix:    sequence{runningTurn, newEvent(agent.Output, "t1", firstReply), newRows(firstRow, replyRow)},
		violating: HostTerminated{Cause: driver.CauseQuit}, fair: HostTerminated{Cause: driver.CauseCrash},
		suffix: sequence{processExited, ready, newRows(firstRow, replyRow, driver.Row{Role: driver.Notice, Cause: driver.CauseCrash}), healedDeadline},
	},
}

func TestRuleFailsOnlyViolatingSequence(t *testing.T) {
	for name, p := range pairs {
		t.Run(name, func(t *testing.T) {
			violating := checkSequence(p.traits, p.prefix, p.violating, p.suffix)
			assert.Equal(t, p.kind, violating.Kind)
			assert.Equal(t, p.rule, violating.evaluatedRules[len(violating.evaluatedRules)-1], "the failing rule")

			fair := checkSequence(p.traits, p.prefix, p.fair, p.suffix)
			assert.Zero(t, fair.Violation)
			assert.Contains(t, fair.evaluatedRules, p.rule)

			if p.traits != nil {
				assert.Zero(t, checkSequence(nil, p.prefix, p.violating, p.suffix).Violation, "without the traits")
			}
		})
	}
}

func TestEveryRuleHasPair(t *testing.T) {
	var testedRules []string
	for _, p := range pairs {
		testedRules = append(testedRules, p.rule)
	}
	for _, r := range rules {
		assert.True(t, slices.Contains(testedRules, r.name), "rule %q has no pair", r.name)
	}
}

func TestLostStopMessageCountsInterrupts(t *testing.T) {
	refused := AgentEvent{Kind: agent.Interrupt}
	assert.Contains(t, checkSequence(nil, runningTurn, stop, releasedDeadline).Message, "sent no interrupt")
	assert.Contains(t, checkSequence(nil, runningTurn, stop, refused, refused, refused, releasedDeadline).Message, "host sent (3)")
}

func TestOpenMessageIsAttributedToHiddenApproval(t *testing.T) {
	traits, approvalShown := anyOf(driver.Approvals), driver.Report{Event: driver.Ask, ID: "a"}
	assert.Equal(t, StaleApproval, checkSequence(traits, runningTurn, approvalRequested, healedDeadline).Kind)
	assert.Equal(t, UnboundedWait, checkSequence(traits, runningTurn, approvalRequested, approvalShown, healedDeadline).Kind)
}

func TestListUncheckedNamesMissingSourceAndTrait(t *testing.T) {
	lines := ListUnchecked(Policy{}, nil)
	assert.Contains(t, lines, `the text of replies: the host reported no "text"`)
	assert.Contains(t, lines, `the order of rows: the host does not declare "rows"`)
	assert.NotContains(t, ListUnchecked(Policy{}, map[string]int{"the text of replies": 1}), `the text of replies: the host reported no "text"`)
}
