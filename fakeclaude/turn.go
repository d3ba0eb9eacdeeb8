package fakeclaude

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

type phase uint8

const (
	phaseIdle       phase = iota
	phaseDequeued         // the batch has been dequeued
	phaseStarted          // the batch has been reported as started
	phaseLocal            // the turn needs no model call
	phaseRequesting       // waiting for the model's first event
	phaseCompacting       // waiting for the summary of a full context
	phaseRetrying         // waiting to repeat a failed model call
	phaseEchoed           // the model's reply is open, and has no open block
	phaseStreaming        // the text of a block has been streamed
	phaseTools            // waiting for the results of the reply's tool calls
	phaseFolding          // waiting for the hooks of a queued message that would be folded in
	phaseClosing          // aborted or a slash command; only the result frame remains
	phaseReplied          // the reply is complete; only the result frame remains
)

type stopCause uint8

const (
	notStopped  stopCause = iota
	interrupted           // by an interrupt request
	preempted             // by a message with priority "now"
)

type turn struct {
	phase             phase
	stopCause         stopCause
	id                string
	batch             []queueEntry   // the messages that opened the turn
	foldedUUIDs       []string       // uuids of the messages folded into the turn
	adoptedUUID       string         // the folded message that an unsolicited turn answers
	blockedEntries    []blockedEntry // set in phaseFolding
	script            agent.Script   // the current step, or the script of a prompt that the model has not received
	isMultiStep       bool           // script has, or had, more than one step
	reply             reply
	stepCount         int    // the number of tool results, summaries and synthetic prompts
	toolResponseCount int    // the number of replies that called tools
	continuationCount int    // the number of replies that lost their connection after a complete block
	stopReason        string // of the last reply
	abandonedText     string // the incomplete block of a reply that lost its connection, until the next request
	hasOpenedReply    bool
	hasAssistantFrame bool
	hasToolResult     bool // the model's input ends with a tool result
	isSummaryHeld     bool // set in phaseCompacting
	retryCount        int
	result            *wire.Result // set in phaseClosing
	promptID          string       // prompt_id in hook inputs
	isPromptUnchecked bool         // UserPromptSubmit hooks have not yet accepted the prompt
	isHalted          bool         // a hook returned continue:false for the tool call
	isStopHookActive  bool         // a Stop hook blocked the end of the turn
	isEchoPending     bool
	isPromptUnsaved   bool
}

func (t *turn) isHeld() bool { return t.script.Verb == agent.Hold }

func (t *turn) getOpeningEntry() queueEntry { return t.batch[len(t.batch)-1] }

func (t *turn) buildPromptMessage() wire.Message {
	prompt := mergeMessages(t.batch)
	if t.getOpeningEntry().hasSlashPrefix() && prompt.Content == "" {
		prompt.Content = wire.Marshal(prompt.Text)
	}
	return prompt
}

func (t *turn) buildCause() wire.Cause {
	ids := collectUUIDs(t.batch)
	cause := wire.Cause{UUIDs: slices.Concat(ids, t.foldedUUIDs)}
	cause.UUID = t.adoptedUUID
	if len(ids) > 0 {
		cause.UUID = ids[len(ids)-1]
	}
	if len(t.batch) > 0 && t.getOpeningEntry().origin == fromResume {
		cause.Resumed = "interrupted_turn"
	}
	return cause
}

// listLifecycleUUIDs returns the uuids that get lifecycle frames. A resumed turn uses t.id.
func (t *turn) listLifecycleUUIDs() []string {
	if t.getOpeningEntry().origin == fromResume {
		return []string{t.id}
	}
	return collectUUIDs(t.batch)
}

// resolveScript returns the script for prompt. A prompt without a prefix or a rule continues an unfinished script.
func (s *step) resolveScript(prompt string) agent.Script {
	rules := s.Rules
	if s.remainingScript != (agent.Script{}) {
		rules = append(slices.Clip(rules), agent.Rule{Script: s.remainingScript})
	}
	return s.applyHeal(agent.ResolveScript(trimPromptContext(prompt), rules))
}

// trimPromptContext removes the lines or blocks of context that a host may insert before a verb prefix.
func trimPromptContext(prompt string) string {
	for rest, more := prompt, true; more; _, rest, more = strings.Cut(rest, "\n") {
		if line, _, _ := strings.Cut(rest, "\n"); strings.HasPrefix(line, string(agent.ResolveScript(line, nil).Verb)+":") {
			return rest
		}
	}
	return prompt
}

func (s *step) startTurn() {
	t := &s.turn
	t.batch = s.dropWithdrawnEntries(t.batch)
	if len(t.batch) == 0 {
		s.turn = turn{}
		return
	}
	first, last := t.batch[0], t.getOpeningEntry()
	t.phase, t.isPromptUnsaved, t.isEchoPending = phaseStarted, true, last.origin == fromHost
	t.id, t.script = s.generateID("turn"), last.script
	if last.origin == fromHost {
		t.script = cmp.Or(last.script, s.resolveScript(last.Text))
	}
	// Consecutive notifications share one reply, which follows the last.
	if last.isAgentNotice && len(s.queue) > 0 && s.queue[0].origin == fromTask {
		t.batch[len(t.batch)-1].NoQuery = true
	}
	pickedEvent := agent.Event{Kind: agent.TurnPicked, Turn: t.id}
	if first.origin == fromHost {
		t.id = cmp.Or(first.UUID, t.id)
		pickedEvent.Turn, pickedEvent.ID, pickedEvent.Text = t.id, first.UUID, first.Text
	}
	s.logEvent(pickedEvent)
	s.logEvent(agent.Event{Kind: agent.TurnOpened, Turn: t.id})
	command, _ := last.parseCommand()
	t.isPromptUnchecked = command == "" && !last.NoQuery && s.findHooks(promptSubmit, "") != nil
	if !t.isPromptUnchecked {
		s.logBatchEvent(agent.Recorded)
	}
	primaryUUID := t.buildCause().UUID
	for _, e := range t.batch {
		if e.UUID != "" && e.UUID != primaryUUID {
			s.ctx.Mark(messagesMerged)
			s.emitEcho(e.Message)
		}
	}
	for _, uuid := range t.listLifecycleUUIDs() {
		s.emitFrames(wire.Lifecycle{UUID: uuid, State: wire.Started})
	}
	if !s.tryStartHold(earlyInterruptNoop) && !s.Fine {
		s.announceTurn()
	}
}

// logBatchEvent logs an event of kind for each host message in the turn's batch.
func (s *step) logBatchEvent(kind agent.Kind) {
	for _, e := range s.turn.batch {
		if e.origin == fromHost {
			s.logEvent(agent.Event{Kind: kind, Turn: s.turn.id, ID: e.UUID, Text: e.Text})
		}
	}
}

func (s *step) announceTurn() {
	t := &s.turn
	switch name, args := t.getOpeningEntry().parseCommand(); {
	case name != "":
		t.phase, t.isPromptUnsaved = phaseLocal, false
		s.beginCommand(name, args)
	case t.getOpeningEntry().NoQuery:
		s.emitInit()
		s.savePromptBeforeEcho()
		t.phase, t.script = phaseLocal, agent.Script{}
	case !t.isPromptUnchecked:
		s.beginReply()
	case t.stopCause != notStopped:
		s.abortUncheckedTurn()
	default:
		s.invokeHooks(promptSubmit, nil)
	}
}

// savePromptBeforeEcho follows the real agent's typical order. A simulation saves later, which is the worst case.
func (s *step) savePromptBeforeEcho() {
	if s.adapter != nil && !s.tryStartHold(delaySave) {
		s.savePrompt()
	}
}

func (s *step) beginReply() {
	s.emitInit()
	s.savePromptBeforeEcho()
	s.foldNotices()
	s.callModel()
}

func (s *step) emitInit() {
	frame := wire.Init{Session: s.sessionID, Model: s.Model, Mode: s.Mode, UUIDs: s.turn.buildCause().UUIDs}
	frame.Tools = s.listTools()
	if i := slices.Index(frame.Tools, wire.Agent); i >= 0 {
		frame.Tools[i] = agentToolAlias
	}
	for _, srv := range s.servers {
		frame.Servers = append(frame.Servers, srv.name)
	}
	s.emitFrames(frame)
	if s.ctx.Fault(unfamiliarEvent) {
		s.emitFrames(wire.Unknown{Line: wire.Marshal(object{
			"type": "rate_limit_event", "rate_limit_info": object{"status": "allowed"}, "session_id": s.sessionID, "uuid": s.generateID("row"),
		})})
	}
}

// emitPendingEcho emits the opening message's echo, which is deferred until the model's first event or the turn's end.
func (s *step) emitPendingEcho(m wire.Message) {
	if s.turn.isEchoPending {
		s.turn.isEchoPending = false
		s.flushBurst()
		s.tryStartHold(stallEcho)
		s.emitEcho(m)
	}
}
