package fakecodex

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// handleBurst handles the host's frames in order.
func (s *step) handleBurst(burst wire.Burst) {
	for _, frame := range burst {
		isInitialize := s.client == nil && frame.Method() == (wire.Initialize{}).Method()
		if len(s.bufferedInput) > 0 || isInitialize && s.c.Fault(slowStart) {
			s.bufferedInput = append(s.bufferedInput, frame)
			continue
		}
		// Consecutive interrupts share one turn end. A hidden step must not end a visible turn.
		if frame.Method() != (wire.TurnInterrupt{}).Method() && (s.system == nil || !s.isHiddenMessage(wire.Burst{frame})) {
			s.endResolvedTurns()
		}
		s.handleFrame(frame)
	}
	// A real process ends the turn in a later step, since more input may be buffered. A simulation skips that step.
	if s.system == nil {
		s.endResolvedTurns()
	}
}

func (s *step) handleFrame(frame wire.Frame) {
	switch frame := frame.(type) {
	case wire.Request:
		if err := s.serveRequest(frame); err != nil {
			s.emitFrames(wire.Refusal{ID: frame.ID, To: frame.Method(), Code: err.code, Message: err.message, Data: err.data})
		}
	case wire.Answer:
		s.handleResponse(frame.ID, frame.Result)
	case wire.Refusal:
		s.handleResponse(frame.ID, nil)
	case wire.Initialized:
	default:
		s.c.Note(agent.Event{Kind: agent.Ignored, Text: frame.Method(), Detail: "unknown notification"})
	}
}

// serveRequest responds to req, immediately or later, or returns the error to send.
func (s *step) serveRequest(req wire.Request) *requestError {
	switch p := req.Params.(type) {
	case wire.Call:
		if p.ValidationError != "" {
			return newInvalidRequestError(p.ValidationError)
		}
	case wire.Initialize:
		return s.initializeConnection(req, p)
	}
	if s.client == nil {
		return newInvalidRequestError("Not initialized")
	}
	switch p := req.Params.(type) {
	case wire.ThreadStart:
		return s.startThread(req, p)
	case wire.ThreadResume:
		return s.resumeThread(req, p)
	case wire.ThreadRead:
		return s.readThread(req, p)
	case wire.ThreadRevert:
		return s.withLoadedThread(p.Thread, func(t scope) *requestError { return t.revertThread(req, p) })
	case wire.TurnStart:
		m := message{Input: p.Input, ClientID: p.ClientID}
		return s.receiveMessage(p.Thread, m, func(t scope) *requestError { return t.startTurn(req, p, m) })
	case wire.TurnSteer:
		m := message{Input: p.Input, ClientID: p.ClientID}
		return s.receiveMessage(p.Thread, m, func(t scope) *requestError { return t.steerTurn(req, p.Turn, m) })
	case wire.Compact:
		return s.receiveMessage(p.Thread, compactionMessage, func(t scope) *requestError { return t.compactThread(req) })
	case wire.TurnInterrupt:
		return s.withLoadedThread(p.Thread, func(t scope) *requestError { return t.interruptTurn(req, p.Turn) })
	case wire.ListTerminals:
		return s.withLoadedThread(p.Thread, func(t scope) *requestError { return t.listTerminals(req) })
	case wire.Terminate:
		return s.withLoadedThread(p.Thread, func(t scope) *requestError { return t.terminateProcess(req, p.Process) })
	case wire.CleanTerminals:
		return s.withLoadedThread(p.Thread, func(t scope) *requestError { return t.cleanTerminals(req) })
	case wire.Call:
		return s.serveUntypedRequest(req, p)
	default:
		return newUnimplementedError(req)
	}
}

func (s *step) initializeConnection(req wire.Request, params wire.Initialize) *requestError {
	if s.client != nil {
		return newInvalidRequestError("Already initialized")
	}
	s.client = &clientInfo{Initialize: params}
	server, notices := s.system.describeServer()
	server.UserAgent = fmt.Sprintf("%s/%s (%s) unknown (%[1]s; %[4]s)", params.Client, s.version, server.UserAgent, params.Version)
	s.emitFrames(req.Answer(server))
	s.emitFrames(notices...)
	return nil
}

// maxInputLength is the maximum number of characters in a message.
const maxInputLength = 1 << 20

// receiveMessage calls serve for a request that carries m, and emits Received and Refused events.
func (s *step) receiveMessage(id string, m message, serve func(scope) *requestError) *requestError {
	event := agent.Event{Kind: agent.Received, Thread: id, ID: m.ClientID, Text: m.Text[:min(len(m.Text), utf8.UTFMax*maxInputLength)]}
	s.c.Note(event)
	err := s.withLoadedThread(id, func(t scope) *requestError {
		if err := t.validateInput(m.Input); err != nil {
			return err
		}
		return serve(t)
	})
	if err != nil {
		event.Kind, event.Detail = agent.Refused, err.message
		s.c.Note(event)
	}
	return err
}

func (s *step) validateInput(input wire.Input) *requestError {
	if size := utf8.RuneCountInString(input.Text); size > maxInputLength {
		return &requestError{
			code:    wire.InvalidParams,
			message: fmt.Sprintf("Input exceeds the maximum length of %d characters.", maxInputLength),
			data:    s.formatJSON(`{"input_error_code":"input_too_large","max_chars":%,"actual_chars":%}`, maxInputLength, size),
		}
	}
	// Quotes inside JSON strings are escaped, so this matches only the url member of an image.
	if strings.Contains(string(input.Parts), `"url":"http`) {
		return newInvalidRequestError("remote image URLs are not supported; use an inline data URL instead")
	}
	return nil
}
