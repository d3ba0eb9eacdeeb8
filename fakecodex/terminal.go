package fakecodex

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/sim"
)

// A terminal is a simulated running command.
type terminal struct {
	item         wire.Item
	turnID       string
	processID    string
	lifetime     lifetime
	isBackground bool // no turn is waiting for the command
}

type lifetime uint8

const (
	lifetimeImmediate    lifetime = iota // exits immediately
	lifetimeTimed                        // exits after the total duration of its sleep commands
	lifetimeUntilRelease                 // exits on a release
	lifetimeUntilTurnEnd                 // exits after its turn ends
)

func (t terminal) getYieldTimer() sim.Timer { return sim.Timer("wait for " + t.processID) }
func (t terminal) exitsImmediately() bool   { return t.lifetime == lifetimeImmediate }
func (t terminal) exitsOnRelease() bool     { return t.lifetime == lifetimeUntilRelease }

// yieldTimeout is how long the model waits for a command before continuing without its result.
const yieldTimeout = time.Second

// A commandResult is the simulated behaviour of a command, derived from its sleep, echo, false and exit commands.
type commandResult struct {
	duration                     time.Duration
	initialOutput, delayedOutput []byte // the output before and after the first sleep
	exitCode                     int
}

func simulateCommand(command string) (result commandResult) {
	for _, part := range strings.FieldsFunc(command, func(r rune) bool { return r == ';' || r == '&' || r == '\n' }) {
		tokens, _ := shellquote.Split(part)
		if len(tokens) == 0 {
			continue
		}
		result.exitCode = 0
		args := strings.Join(tokens[1:], " ")
		switch tokens[0] {
		case "echo":
			if result.duration == 0 {
				result.initialOutput = append(result.initialOutput, args+"\n"...)
			} else {
				result.delayedOutput = append(result.delayedOutput, args+"\n"...)
			}
		case "false":
			result.exitCode = 1
		case "exit":
			result.exitCode, _ = strconv.Atoi(args)
			return result
		default:
			result.duration += agent.SumSleepDurations(part)
		}
	}
	return result
}

func (t scope) newCommandItem(command string) wire.Item {
	item := t.newItem(wire.CommandExecution, wire.Input{Text: command})
	item.Run = &wire.Execution{Status: wire.InProgress, Cwd: t.turn.initialMetadata.Settings.Cwd}
	return item
}

// executeCommand runs item, the command of a step with verb.
func (t scope) executeCommand(verb agent.Verb, item wire.Item) {
	term := terminal{item: item, turnID: t.turn.id, processID: cmp.Or(item.Run.Process, t.newProcessID(item))}
	isBackground := verb == agent.Background
	duration := simulateCommand(term.item.Text).duration
	if duration > 0 {
		term.lifetime = lifetimeTimed
		t.c.After(sim.Timer(term.processID), duration)
		if duration > yieldTimeout && !isBackground {
			t.c.After(term.getYieldTimer(), yieldTimeout)
		}
	} else if isBackground && !t.isHealed {
		term.lifetime = lifetimeUntilRelease
	}
	t.terminals = append(t.terminals, term)
	if isBackground {
		t.moveToBackground(len(t.terminals) - 1)
	}
}

// moveToBackground turns t.terminals[i], if it is in the foreground, into a background task. Its tool call then has a result.
func (t scope) moveToBackground(i int) {
	if term := t.terminals[i]; !term.isBackground {
		t.c.Cancel(term.getYieldTimer())
		t.terminals[i].isBackground = true
		t.turn.removeCall(term.item.ID)
		t.emitEvent(agent.Event{Kind: agent.TaskStarted, Turn: term.turnID, ID: term.processID, Text: term.item.Text})
	}
}

func (t terminal) isFinishedInForeground() bool { return t.exitsImmediately() && !t.isBackground }

// canFinishCommand reports whether term can complete now. Codex withholds the result of a tool call's command while an approval is pending.
func (t *thread) canFinishCommand(term terminal) bool {
	return term.exitsImmediately() && (term.isBackground || !t.turn.hasPendingApproval())
}

// finishWithheldCommands completes the commands whose results a pending approval has withheld.
func (t scope) finishWithheldCommands() {
	for slices.ContainsFunc(t.terminals, terminal.isFinishedInForeground) {
		t.finishTerminal(slices.IndexFunc(t.terminals, terminal.isFinishedInForeground))
	}
}

func (t scope) finishCommand() {
	i := slices.IndexFunc(t.terminals, t.canFinishCommand)
	hasConcurrentCommand := i+1 < len(t.terminals) && t.terminals[i].isFinishedInForeground() && t.terminals[i+1].isFinishedInForeground()
	if hasConcurrentCommand {
		i += t.c.Choose("finishes the commands in order", "finishes the next command first")
	}
	t.finishTerminal(i)
}

func (t *thread) findTerminalIndex(processID string) int {
	return slices.IndexFunc(t.terminals, func(term terminal) bool { return term.processID == processID })
}

func (s *step) handleTimer(timer sim.Timer) {
	for _, thread := range s.threads {
		t := s.newScope(thread)
		exitIndex := t.findTerminalIndex(string(timer))
		yieldIndex := slices.IndexFunc(t.terminals, func(term terminal) bool { return term.getYieldTimer() == timer })
		switch {
		case exitIndex >= 0:
			t.finishTerminal(exitIndex)
		case yieldIndex >= 0:
			t.moveToBackground(yieldIndex)
			t.continueAfterToolCalls()
		case timer == t.getWaitTimer():
			t.finishWait()
		}
	}
}

func (t scope) finishTerminal(i int) {
	term := t.terminals[i]
	result := simulateCommand(term.item.Text)
	if len(result.delayedOutput) > 0 {
		t.emitNotice("item/commandExecution/outputDelta", `,"turnId":%,"itemId":%,"delta":%`, term.turnID, term.item.ID, string(result.delayedOutput))
	}
	outcome := wire.Execution{Status: wire.Completed, Output: string(result.initialOutput) + string(result.delayedOutput), ExitCode: result.exitCode}
	if result.exitCode != 0 {
		outcome.Status = wire.Failed
	}
	t.reapTerminal(i, outcome, agent.Completed)
}

var killedExecution = wire.Execution{Status: wire.Failed, ExitCode: -1}

func (t scope) killTerminal(i int) { t.reapTerminal(i, killedExecution, agent.Interrupted) }

func (t terminal) buildCompletedItem(outcome wire.Execution, now int64) wire.Item {
	item := t.item
	outcome.Cwd, outcome.Process = item.Run.Cwd, t.processID
	item.Run, item.CompletedAtMs = &outcome, now
	return item
}

// reapTerminal completes the item of t.terminals[i] under the turn that started it, even if that turn has ended.
func (t scope) reapTerminal(i int, outcome wire.Execution, exitReason string) {
	term := t.terminals[i]
	t.terminals = slices.Delete(t.terminals, i, i+1)
	if term.lifetime == lifetimeTimed {
		t.c.Cancel(sim.Timer(term.processID))
		t.c.Cancel(term.getYieldTimer())
	}
	item := term.buildCompletedItem(outcome, t.getTimeMs())
	t.recordItem(term.turnID, item)
	t.emitFrames(wire.ItemCompleted{Item: item, Thread: t.ID, Turn: term.turnID})
	if term.isBackground {
		t.emitEvent(agent.Event{Kind: agent.TaskEnded, ID: term.processID, Detail: exitReason})
	} else {
		t.turn.removeCall(item.ID)
		t.continueAfterToolCalls()
	}
	t.flushBurst()
}

func (t scope) listTerminals(req wire.Request) *requestError {
	var list wire.Terminals
	for _, term := range t.terminals {
		list.Data = append(list.Data, wire.Terminal{Item: term.item.ID, Process: term.processID, Command: term.item.Text, Cwd: term.item.Run.Cwd})
	}
	t.emitFrames(req.Answer(list))
	return nil
}

func (t scope) terminateProcess(req wire.Request, processID string) *requestError {
	if t.c.Fault(ignoreTaskStop) {
		return nil
	}
	if t.system != nil && strings.Trim(processID, "0123456789") != "" {
		return newInvalidRequestError("invalid background terminal process id: invalid digit found in string")
	}
	i := t.findTerminalIndex(processID)
	t.sendFrames(req.Answer(wire.Terminated{Terminated: i >= 0}))
	if i >= 0 {
		t.killTerminal(i)
	}
	return nil
}

func (t scope) cleanTerminals(req wire.Request) *requestError {
	if !t.c.Fault(ignoreTaskStop) {
		t.sendFrames(req.Answer(wire.Empty{}))
		t.killAllTerminals()
	}
	return nil
}

func (t scope) killAllTerminals() {
	for len(t.terminals) > 0 {
		t.killTerminal(0)
	}
}
