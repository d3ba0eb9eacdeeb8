package checks_test

import (
	"strings"
	"time"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios/checks"
	"github.com/agentsim/agentsim/scenarios/observe"
	"github.com/agentsim/agentsim/sim"
)

// A trace is a list of observations and nested traces. It has one client, clientName. A message's ID equals its
// text, and the ID of the turn that it opens, on both the host and the agent, is that text in upper case.
type trace []any

// runChecks returns the IDs of the invariants violated and the limits reached by traces, in order, and the failure messages.
func runChecks(traces ...trace) (ids []string, messages string) {
	monitor := &checks.Monitor{}
	var applyTrace func(any)
	applyTrace = func(part any) {
		if parts, nested := part.(trace); nested {
			for _, p := range parts {
				applyTrace(p)
			}
			return
		}
		for _, e := range sim.Apply(monitor, nil, "", part) {
			ids = append(ids, e.Name)
			if e.Kind == sim.EffectFail {
				messages += e.Value.(string) + "\n"
			}
		}
	}
	for _, s := range traces {
		applyTrace(s)
	}
	return ids, messages
}

const (
	clientName = "me"

	current  = observe.Scopes<<1 - 1
	noFields = current &^ observe.Fields &^ observe.ContinueInterrupted
	released = noFields &^ observe.MovesRejections
	early    = released &^ observe.WithdrawsUnopened
	oldest   = early &^ observe.Scopes
)

var (
	sender    = observe.Device{Locale: "en"}
	outbox    = observe.Device{Locale: "en", Outbox: true}
	oldOutbox = observe.Device{Locale: "en", Outbox: true, Old: true}
	phone     = observe.Device{Locale: "en", Phone: true}

	defaultSetup = startWorld(current, sender)
)

func startWorld(features observe.Feature, device observe.Device) trace {
	return trace{observe.ClientLaunched{Client: clientName, Device: device}, startHost(features), observe.AgentSpawned{}}
}

func startHost(features observe.Feature) trace {
	return trace{
		observe.HostStarted{Host: observe.Host{Features: features, StopTimeout: 73 * time.Second}}, observe.LinkChanged{Client: clientName, Up: true},
		observe.RequestSent{Client: clientName, Method: observe.Subscribe}, observe.FrameSent{Client: clientName}, observe.FrameReceived{Client: clientName, Snapshot: true},
	}
}

func reportState(id string, state observe.State) observe.MessageStatus {
	return observe.MessageStatus{ID: id, Text: id, State: state}
}

// withdrawWithoutTurn returns a withdrawal that does not specify which turn, if any, received the message.
func withdrawWithoutTurn(id string) observe.MessageStatus {
	return observe.MessageStatus{ID: id, Text: id, State: observe.Withdrawn, TurnUnspecified: true}
}

func submitText(id string) observe.MessageSubmitted {
	return observe.MessageSubmitted{Client: clientName, Text: id}
}

func sendRequest(id string) trace {
	return trace{submitText(id), observe.RequestSent{Client: clientName, Op: id, Method: observe.Send, Text: id}}
}

func receiveReply(id string) observe.ReplyReceived {
	return observe.ReplyReceived{Client: clientName, Op: id, Method: observe.Send}
}

func enqueueMessage(id string) trace {
	return trace{sendRequest(id), reportState(id, observe.Waiting), receiveReply(id)}
}

func writeToAgent(id string) trace {
	return trace{reportState(id, observe.InFlight), observe.MessageWritten{ID: id, Text: id}}
}

func dispatchMessage(id string) trace { return trace{enqueueMessage(id), writeToAgent(id)} }

func recordMessage(id string) observe.Agent {
	return observe.Agent{Kind: agent.Recorded, ID: id, Text: id}
}
func dropMessage(id string) observe.Agent {
	return observe.Agent{Kind: agent.Dropped, ID: id, Text: id}
}

func pickTurn(id string) observe.Agent {
	return observe.Agent{Kind: agent.TurnPicked, Turn: strings.ToUpper(id), ID: id, Text: id}
}

// sendCard dispatches the card with that ID, whose text is "a", and starts its turn.
func sendCard(card string) trace {
	return trace{
		observe.MessageStatus{ID: "carrier", Text: "a", State: observe.InFlight, Card: card, Origin: observe.Queue},
		observe.Agent{Kind: agent.TurnPicked, Turn: "A", ID: "carrier", Text: "a"},
	}
}

func reportTurn(turn string, state observe.TurnState) observe.TurnStatus {
	return observe.TurnStatus{Key: turn, AgentTurn: turn, State: state}
}

func openTurn(id string) trace {
	turn := strings.ToUpper(id)
	return trace{pickTurn(id), observe.Agent{Kind: agent.TurnOpened, Turn: turn}, reportTurn(turn, observe.Running)}
}

// openAgentTurn opens an agent-initiated turn.
func openAgentTurn(turn string) trace {
	return trace{
		observe.Agent{Kind: agent.TurnPicked, Turn: turn}, observe.Agent{Kind: agent.TurnOpened, Turn: turn}, reportTurn(turn, observe.Running),
	}
}

func echoMessage(id string) trace {
	return trace{recordMessage(id), reportState(id, observe.Accepted), observe.Agent{Kind: agent.Output, Turn: strings.ToUpper(id), Text: "ok"}}
}

func runTurn(id string) trace { return trace{dispatchMessage(id), openTurn(id), echoMessage(id)} }

func finishTurn(turn string) trace {
	return trace{observe.Agent{Kind: agent.TurnEnded, Turn: turn, Detail: agent.Completed}, reportTurn(turn, observe.Finished)}
}

var subagentStarted = observe.Agent{Kind: agent.TaskStarted, ID: "child", Detail: agent.Subagent}

func interruptTurn(turn string) trace {
	return trace{observe.InterruptWritten{}, observe.Agent{Kind: agent.TurnEnded, Turn: turn, Detail: agent.Interrupted}, reportTurn(turn, observe.Cancelled)}
}

func startStop(op, turn string) observe.StopStarted {
	return observe.StopStarted{Client: clientName, Op: op, Method: observe.Interrupt, Turn: turn}
}

// runStop returns a Stop that names no turn, produces effects, and reports success.
func runStop(effects ...any) trace {
	return trace{startStop("stop", ""), trace(effects), observe.StopDone{Cancelled: true}}
}

var (
	agentKilled = trace{observe.KillAttempted{}, observe.AgentExited{}, observe.ExitDetected{}}
	agentExited = trace{observe.AgentExited{}, observe.ExitDetected{}}

	// messageWithdrawn withdraws "a" before any agent receives it.
	messageWithdrawn = trace{enqueueMessage("a"), runStop(reportState("a", observe.Withdrawn))}
	// withdrawnBehindTurn withdraws "b" while it waits for the turn of "a", and interrupts that turn.
	withdrawnBehindTurn = trace{runTurn("a"), enqueueMessage("b"), runStop(reportState("b", observe.Withdrawn), interruptTurn("A"))}
	// stoppedBeforeEcho interrupts the turn of "a" before its echo. The final status of "a" is not yet reported.
	stoppedBeforeEcho = trace{dispatchMessage("a"), openTurn("a"), runStop(interruptTurn("A"), dropMessage("a"))}
	// restartAfterCut restarts the host, which kills the agent and reports the turn of "a" as cut.
	restartAfterCut = trace{
		observe.HostExited{}, startHost(current), agentKilled, reportTurn("A", observe.Cut), observe.StatusPosted{Turn: "A", HasCause: true},
	}
	hostCrashed  = trace{runTurn("a"), restartAfterCut}
	promptRaised = trace{runTurn("a"), observe.Agent{Kind: agent.Asked, Turn: "A", ID: "0"}, observe.PromptRaised{Key: "prompt"}}
)

// Rows.

func newMessageRow(id string) observe.Row { return observe.Row{Key: id, Text: id} }

func newOpenerRow(id, turn string) observe.Row {
	return observe.Row{Key: id, Text: id, Turn: turn, Heads: true}
}

func newHeaderRow(turn string) observe.Row {
	return observe.Row{Key: turn, Kind: screen.Header, Turn: turn}
}

func newReplyRow(turn string) observe.Row {
	return observe.Row{Key: "reply " + turn, Kind: screen.Reply, Turn: turn, Text: "ok"}
}

func newStatusRow(turn string) observe.Row {
	return observe.Row{Key: "note " + turn, Kind: screen.Status, Turn: turn, Text: "Cancellation requested."}
}

func newExplanationRow(causeText string) observe.Row {
	return observe.Row{Key: "cut", Kind: screen.Explanation, Turn: "A", Text: "Orca on Studio " + causeText + " while this response was in progress."}
}

var (
	stopRow    = observe.Row{Key: "stop row", Kind: screen.StopRow, Text: "Stopped before the agent started"}
	crashRow   = newExplanationRow("stopped unexpectedly")
	quitRow    = newExplanationRow("was closed")
	genericRow = observe.Row{Key: "cut", Kind: screen.Explanation, Turn: "A", Red: true, Text: "Codex stopped while this response was in progress."}
	openerA    = newOpenerRow("a", "A")
)

func modifyCopy[T any](value T, change func(*T)) T {
	change(&value)
	return value
}

// Screens.

// newScreen returns a copy of s whose transcript is rows.
func newScreen(s observe.Screen, rows ...observe.Row) *observe.Screen {
	s.Transcript = &observe.Transcript{Rows: rows}
	return &s
}

var (
	idle        = observe.Screen{}
	busy        = observe.Screen{Working: true, CanStop: true}
	continuable = observe.Screen{CanContinue: true}
)

func renderScreen(s observe.Screen, rows ...observe.Row) trace {
	return trace{observe.ScreenRendered{Client: clientName, Screen: newScreen(s, rows...)}}
}

func renderQuiescent(s observe.Screen, rows ...observe.Row) trace {
	return trace{observe.QuiescentScreen{Client: clientName, Screen: newScreen(s, rows...)}}
}

// renderPage returns a partial page that contains only rows, each of which is a loaded item.
func renderPage(rows ...observe.Row) trace {
	var loaded []string
	for _, row := range rows {
		loaded = append(loaded, row.Key)
	}
	return trace{observe.Page{Screen: newScreen(idle, rows...), Loaded: loaded}}
}
