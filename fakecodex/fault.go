package fakecodex

import "github.com/agentsim/agentsim/internal/agent"

var faults []agent.Fault

// registerFault adds a fault to faults, and returns name.
func registerFault(name string, kind agent.FaultKind, help string) string {
	faults = append(faults, agent.Fault{Name: name, Kind: kind, Help: help})
	return name
}

var (
	beginTurn               = registerFault("begin-turn", agent.Healthy, `Start a turn without a request, and reply "unprompted".`)
	childThreadEvents       = registerFault("child-thread-events", agent.Healthy, "Run a sub-agent's turn, under another thread id, around the start of a reply.")
	delayEcho               = registerFault("delay-echo", agent.Healthy, "Accept a steer, but echo it only once the model's response has ended.")
	delayStartResponse      = registerFault("delay-start-response", agent.Healthy, "Run the turn, but hold the answer to turn/start until released.")
	delaySteerResponse      = registerFault("delay-steer-response", agent.Healthy, "Accept a steer, but hold the response to turn/steer until released.")
	delayTurnStarted        = registerFault("delay-turn-started", agent.Healthy, "Answer turn/start, but do not open the turn until released.")
	eventsBeforeResponse    = registerFault("events-before-response", agent.Healthy, "Answer turn/start after some or all of the turn's notifications.")
	halfEcho                = registerFault("half-echo", agent.Healthy, "Record a message and send item/started, then pause until released; an interrupt leaves the echo unfinished.")
	interruptIDMismatch     = registerFault("interrupt-id-mismatch", agent.Healthy, "End the turn and open another, which is held, just before reading an interrupt.")
	interruptRefusedEarly   = registerFault("interrupt-refused-early", agent.Healthy, "Do not open the turn until an early interrupt has been rejected, or until released.")
	itemAfterTurnEnd        = registerFault("item-after-turn-end", agent.Healthy, "Start a command with the reply, and complete it after turn/completed.")
	refuseThenComplete      = registerFault("refuse-then-complete", agent.Healthy, "Reject a steer or interrupt that arrives as the turn finishes, before turn/completed.")
	resumeNoRollout         = registerFault("resume-no-rollout", agent.Healthy, "Reject thread/resume with the no-rollout error of a thread that has no turns.")
	retryableError          = registerFault("retryable-error", agent.Healthy, "Report a model error that will be retried, up to five times, and then reply.")
	slowAbort               = registerFault("slow-abort", agent.Healthy, "Accept an interrupt, but keep running commands, and neither answer nor end the turn until released.")
	startBeforeCompleted    = registerFault("start-before-completed", agent.Healthy, "End the turn on reading turn/start, and respond with a new turn before turn/completed.")
	steerAfterTurn          = registerFault("steer-after-end", agent.Healthy, "End the turn just before reading a steer.")
	steerDroppedOnInterrupt = registerFault("steer-dropped-on-interrupt", agent.Healthy, "Accept a steer, but leave it unechoed until released; an interrupt drops it.")
	steerIDMismatch         = registerFault("steer-id-mismatch", agent.Healthy, "End the turn and open another, which is held, just before reading a steer.")
	unfamiliarServerRequest = registerFault("unfamiliar-server-request", agent.Healthy, "Before replying, send mcpServer/elicitation/request and wait for any answer.")
	withholdEcho            = registerFault("withhold-echo", agent.Healthy, "Neither record nor echo a message until released; an interrupt drops it.")
	writerLockHeld          = registerFault("writer-lock-held", agent.Healthy, "Reject thread/resume as if another process held the writer lock.")

	dropStartResponse         = registerFault("drop-start-response", agent.Defect, "Act on turn/start, but never respond to it.")
	dropSteerResponse         = registerFault("drop-steer-response", agent.Defect, "Accept a steer, but never respond to turn/steer.")
	dropTurnCompleted         = registerFault("drop-turn-completed", agent.Defect, "End the turn and report the thread idle, but omit turn/completed.")
	failInterrupt             = registerFault("fail-interrupt", agent.Defect, "Answer turn/interrupt with -32603, and continue the turn.")
	ignoreInterrupt           = registerFault("ignore-interrupt", agent.Defect, "Neither answer turn/interrupt nor act on it.")
	ignoreTaskStop            = registerFault("ignore-task-stop", agent.Defect, "Neither answer a request to end background terminals nor act on it.")
	phantomTurnID             = registerFault("phantom-turn-id", agent.Defect, "Answer a turn/start that joins a turn with an id that never opens.")
	refuseInterrupt           = registerFault("refuse-interrupt", agent.Defect, "Answer turn/interrupt with -32600, and continue the turn.")
	repeatInterruptUnanswered = registerFault("repeat-interrupt-unanswered", agent.Defect, "Never answer an interrupt of a turn that has already been interrupted.")
	stallMidTurn              = registerFault("stall-mid-turn", agent.Defect, "Do nothing after turn/started until released or interrupted.")

	exitProcess = registerFault("exit", agent.Environment, "Exit with status 1 at any point.")
	failStart   = registerFault("fail-start", agent.Environment, "Exit with status 1 before reading anything.")
	outliveHost = registerFault("outlive-host", agent.Environment, "Keep running after stdin is closed, until released.")
	slowStart   = registerFault("slow-start", agent.Environment, "Buffer initialize and all later input until released.")
	stallEcho   = registerFault("stall-echo", agent.Environment, "Record a message, but hold its echo and all later output until released.")
)

const (
	raceInterruptBeforeOpen = "codex: interrupt before turn/started"
	raceInterruptBeforeEcho = "codex: interrupt before the echo"
	raceInterruptAfterEnd   = "codex: interrupt after the end"
	raceSteerDropped        = "codex: steer dropped by an interrupt"
	raceSteerAfterEnd       = "codex: steer after the end"
	raceStartJoinedTurn     = "codex: start folded into a turn"
)

// Races lists the coverage marks that the fake sets when a host reaches one of Codex's race conditions.
var Races = []string{raceInterruptBeforeOpen, raceInterruptBeforeEcho, raceInterruptAfterEnd, raceSteerDropped, raceSteerAfterEnd, raceStartJoinedTurn}
