package fakeclaude

import "github.com/agentsim/agentsim/internal/agent"

var faults []agent.Fault

// registerFault adds a fault to faults, and returns name.
func registerFault(name string, kind agent.FaultKind, help string) string {
	faults = append(faults, agent.Fault{Name: name, Kind: kind, Help: help})
	return name
}

// Each fault is queried at its injection point, with Context.Fault or, for a blocking fault, tryStartHold.
var (
	refuseInterrupt      = registerFault("refuse-interrupt", agent.Defect, "Answer an interrupt with an error; the turn continues.")
	ignoreInterrupt      = registerFault("ignore-interrupt", agent.Defect, "Neither answer an interrupt nor act on it.")
	interruptUnanswered  = registerFault("interrupt-unanswered", agent.Defect, "The same as ignore-interrupt.")
	silentAfterInterrupt = registerFault("silent-after-interrupt", agent.Defect, "Send an interrupt's receipt, then nothing until released.")
	earlyInterruptNoop   = registerFault("early-interrupt-noop", agent.Defect, "Hold system/init until an interrupt arrives, acknowledge the interrupt, and complete the turn.")
	errorResult          = registerFault("interrupt-error-result", agent.Healthy, "End a stopped turn with an error result even if its reply was complete.")
	ignoreMalformed      = registerFault("ignore-malformed-control", agent.Healthy, "Ignore a line of an unknown type (the default), and log the fault in the record.")
	lateAbortResult      = registerFault("late-abort-result", agent.Healthy, "Send a stopped turn's truncated reply and result only after the next message, or a release.")
	queueSurvives        = registerFault("queue-survives-interrupt", agent.Defect, "Ignore cancel_queued, as older versions do, and run the queued messages.")
	withholdEcho         = registerFault("withhold-echo", agent.Defect, "Leave a message in the queue until released.")
	stallEcho            = registerFault("stall-echo", agent.Defect, "Record a message, but hold its echo and all later output until released.")
	delaySave            = registerFault("delay-save", agent.Healthy, "Save a prompt only with its reply, so that a kill just after the echo loses it.")
	foldMessage          = registerFault("fold-mid-turn-message", agent.Healthy, "Keep an allowed tool running until the next message, which joins the turn, or a release.")
	foreignResult        = registerFault("foreign-result-first", agent.Healthy, "Send the empty result of an older task notification before starting a prompt.")
	beginTurn            = registerFault("begin-turn", agent.Healthy, `When idle, run an unsolicited turn that replies "unprompted".`)
	workAfterResult      = registerFault("work-after-result", agent.Healthy, "After a result, run an unsolicited turn that requests a tool call.")
	apiError             = registerFault("api-error-as-success", agent.Healthy, "Fail a model call: the result has subtype success and is_error true.")
	delayIdle            = registerFault("delay-idle-state", agent.Healthy, "Hold the idle state after a result until released.")
	withdrawApproval     = registerFault("withdraw-approval", agent.Healthy, "Cancel a pending prompt, and ignore any answer to it; the turn continues.")
	unfamiliarEvent      = registerFault("unfamiliar-event", agent.Healthy, "Send a rate_limit_event after system/init.")
	ignoreTaskStop       = registerFault("ignore-task-stop", agent.Defect, "Neither answer stop_task nor act on it.")
	resumeUnknown        = registerFault("resume-unknown-session", agent.Healthy, "Fail to find the session that --resume names.")
	slowStart            = registerFault("slow-start", agent.Environment, "Read nothing, initialize included, until released.")
	failStart            = registerFault("fail-start", agent.Environment, "Exit with status 1 at the start.")
	exitNow              = registerFault("exit", agent.Environment, "Exit with status 1, at any point.")
	outliveHost          = registerFault("outlive-host", agent.Environment, "Keep running after the end of input, until released.")
)

const (
	interruptBeforeStart = "claude: interrupt before started"
	interruptBeforeEcho  = "claude: interrupt before the echo"
	interruptAfterEnd    = "claude: interrupt after the end"
	queuedCancelled      = "claude: queued message cancelled"
	messagesMerged       = "claude: messages merged"
	messageFolded        = "claude: message folded"
)

// Races lists the marks that the node sets when a run reaches one of Claude Code's race conditions.
var Races = []string{interruptBeforeStart, interruptBeforeEcho, interruptAfterEnd, queuedCancelled, messagesMerged, messageFolded}
