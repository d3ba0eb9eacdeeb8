package fakecodex

import (
	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// A thread is a conversation: its persistent record and, while it is loaded, its volatile state.
type thread struct {
	record
	status           wire.ThreadStatus // empty while the thread is not loaded
	turn             *turn
	terminals        []terminal
	pendingResponses []wire.Answer // responses to interrupts, sent when the turn ends
	approvalRules    []approvalRule
	laterSteps       agent.Script // the steps after the current model response; a prompt with a script replaces them

	isUnsubscribed    bool
	isUnlogged        bool // emits no events; set for the thread of the child-thread-events fault
	hasAgentMessage   bool // a sub-agent has ended since the last wait; set only with features.multi_agent_v2
	isHidden          bool // not shown to the user, such as a thread that generates a title
	hasEndedTurn      bool // a turn has ended since the thread was loaded; set only in the legacy profile
	wasReadBeforeSave bool // thread/read requested turns before the first save; this changes the thread/resume error
}

func (t *thread) isLoaded() bool  { return t.status != "" }
func (t *thread) isRunning() bool { return t.turn != nil && t.turn.phase != phasePicked }

func (t *thread) isLoadedAndPersistent() bool { return t.isLoaded() && !t.Details.Ephemeral }

// A scope binds a step to one thread.
type scope struct {
	*step
	*thread
}

func (s *step) newScope(t *thread) scope { return scope{step: s, thread: t} }

// findThread returns the in-memory thread with the given id, or nil.
func (n *codex) findThread(id string) *thread {
	for _, t := range n.threads {
		if t.ID == id {
			return t
		}
	}
	if n.system != nil {
		return n.system.parkedThreads[id]
	}
	return nil
}

// withLoadedThread calls serve on thread id, or returns an error if the thread is not loaded.
func (s *step) withLoadedThread(id string, serve func(scope) *requestError) *requestError {
	return s.withThread(id, newThreadNotFoundError, func(t scope) *requestError {
		if !t.isLoaded() {
			return newThreadNotFoundError(t.ID)
		}
		return serve(t)
	})
}

// withThread calls serve on thread id, loaded or not. If the thread does not exist, it returns newNotFoundError(id).
func (s *step) withThread(id string, newNotFoundError func(id string) *requestError, serve func(scope) *requestError) *requestError {
	id, errorMessage := s.system.parseThreadID(id)
	if errorMessage != "" {
		return newInvalidRequestError("invalid thread id: " + errorMessage)
	}
	s.unparkThread(id)
	t := s.findThread(id)
	if t == nil {
		stored, err := s.system.loadRecord(id)
		if err != nil {
			return newInternalError("failed to read thread: " + err.Error())
		}
		if stored == nil {
			return newNotFoundError(id)
		}
		t = &thread{record: *stored}
		s.threads = append(s.threads, t)
	}
	return serve(s.newScope(t))
}

func (t scope) emitEvent(event agent.Event) {
	if !t.isUnlogged {
		event.Thread, event.Parent = t.ID, t.Details.Parent
		t.c.Note(event)
	}
}

// emitFrames adds frames to the current burst. An unsubscribed host receives only responses and
// status changes.
func (t scope) emitFrames(frames ...wire.Frame) {
	for _, frame := range frames {
		switch frame.(type) {
		case wire.Answer, wire.StatusChanged:
		default:
			if t.isUnsubscribed || !t.isLoaded() {
				continue
			}
		}
		t.step.emitFrames(frame)
	}
}

func (t scope) sendFrames(frames ...wire.Frame) {
	t.emitFrames(frames...)
	t.flushBurst()
}

// newNotice returns a notification whose params are threadId followed by the members template.
func (t scope) newNotice(method, members string, values ...any) wire.Notice {
	return wire.Notice{Name: method, Params: t.formatJSON(`{"threadId":%`+members+`}`, append([]any{t.ID}, values...)...)}
}

func (t scope) emitNotice(method, members string, values ...any) {
	t.emitFrames(t.newNotice(method, members, values...))
}

// broadcastNotice sends a notification even if the host is unsubscribed.
func (t scope) broadcastNotice(method, members string, values ...any) {
	t.step.emitFrames(t.newNotice(method, members, values...))
}

func (t scope) emitWarning(message string) { t.emitNotice("warning", `,"message":%`, message) }

func (t scope) setStatus(status wire.ThreadStatus) {
	t.status = status
	t.emitFrames(wire.StatusChanged{Thread: t.ID, Status: status})
}
