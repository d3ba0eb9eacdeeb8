package client

import (
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
)

// An Input is a user action. A client declines an Input that is not enabled.
type Input interface {
	applyTo(cl *Client) bool
}

// The inputs. Each Key is the key of a screen row or card.
type (
	// Send sends Text without changing the draft. If FromComposer is true, it sends and clears the draft.
	Send struct {
		Text         string
		Queue        bool
		FromComposer bool
	}
	// Type appends Text and Images to the draft.
	Type struct {
		Text   string
		Images int
	}
	// Stop presses Stop. If Named is true, the request includes the running turn's id even when that is optional.
	Stop struct{ Named bool }
	// Retry presses the Retry button of the message Key.
	Retry struct{ Key string }
	// Answer approves the prompt Key, or declines it if Decline is true.
	Answer struct {
		Key     string
		Decline bool
	}
	// Cancel presses the Cancel button of the prompt Key, which belongs to Turn.
	Cancel struct{ Key, Turn string }
	// StopTask stops the oldest background task, or every task if All is true.
	StopTask struct{ All bool }
	// SendCard sends the card Key immediately.
	SendCard struct{ Key string }
	// DeleteCard deletes the card Key.
	DeleteCard struct{ Key string }
	// ResumeQueue resumes a paused queue.
	ResumeQueue struct{}
	// Continue presses Continue.
	Continue struct{}
	// ResumeChats accepts the resume dialog.
	ResumeChats struct{}
	// Rewind removes the latest turn.
	Rewind struct{}
	// Close closes and reopens the chat's tab.
	Close struct{}
	// LoadOlder loads the previous page of history.
	LoadOlder struct{}
	// Show shows or hides the chat.
	Show bool
	// Refresh re-renders the elapsed time of a running turn.
	Refresh struct{}
)

func (in Send) applyTo(cl *Client) bool {
	if cl.hidden || cl.view == nil && cl.config.Kind.IsPhone() {
		return false
	}
	message := protocol.Request{Method: protocol.Send, Text: in.Text, Queue: in.Queue && cl.view.hasCapability(protocol.QueuedMessages)}
	draft := cl.persistent
	if in.FromComposer {
		message.Images, cl.persistent.composer, cl.persistent.imageCount = draft.imageCount, "", 0
	}
	if !cl.persistent.delivery.submitMessage(cl, message) {
		cl.persistent = draft // SENDER-1
		return false
	}
	return true
}

func (in Type) applyTo(cl *Client) bool {
	if !cl.hidden {
		cl.persistent.composer += in.Text
		cl.persistent.imageCount += in.Images
	}
	return !cl.hidden
}

func (in Retry) applyTo(cl *Client) bool {
	if cl.view.findItem(in.Key) != nil && cl.view.findSubmission(in.Key).HasFailedBeforeDispatch() {
		return cl.tryCall(protocol.Request{Method: protocol.RetryMessage, Target: in.Key})
	}
	cl.persistent.delivery.retryMessage(cl, in.Key)
	return true
}

func (in Answer) applyTo(cl *Client) bool {
	return cl.tryCall(protocol.Request{Method: protocol.Answer, Target: in.Key, Revision: cl.view.findItem(in.Key).Revision, Decline: in.Decline})
}

func (in StopTask) applyTo(cl *Client) bool {
	if cl.view == nil || len(cl.view.Live.Tasks) == 0 {
		return false
	}
	request := protocol.Request{Method: protocol.StopTask, Turn: cl.view.Live.Tasks[0].Turn}
	if !in.All {
		request.Target = cl.view.Live.Tasks[0].ID
	}
	return cl.tryCall(request)
}

func (in SendCard) applyTo(cl *Client) bool {
	return cl.tryCall(protocol.Request{Method: protocol.SendCard, Target: in.Key})
}

func (in DeleteCard) applyTo(cl *Client) bool {
	return cl.tryCall(protocol.Request{Method: protocol.DeleteCard, Target: in.Key})
}

func (ResumeQueue) applyTo(cl *Client) bool {
	return cl.view != nil && cl.view.Live.Pause != "" && cl.tryCall(protocol.Request{Method: protocol.ResumeQueue})
}

func (Continue) applyTo(cl *Client) bool {
	if !cl.Screen().CanContinue || !cl.tryCall(protocol.Request{Method: protocol.Continue, Turn: cl.findCutTurn()}) {
		return false
	}
	cl.failedContinueTurn = ""
	if cl.config.Bug == bug.OldErrorMasksContinue {
		return true
	}
	cl.notice = "" // CONT-7
	return true
}

func (ResumeChats) applyTo(cl *Client) bool {
	return cl.Screen().ResumeDialog && cl.tryCall(protocol.Request{Method: protocol.ResumeChats})
}

func (Rewind) applyTo(cl *Client) bool {
	return cl.view != nil && cl.view.Live.LatestTurn != nil && !cl.view.isWorking() &&
		cl.tryCall(protocol.Request{Method: protocol.Rewind, Turn: cl.view.Live.LatestTurn.ID})
}

func (Close) applyTo(cl *Client) bool { return cl.tryCall(protocol.Request{Method: protocol.Close}) }

func (LoadOlder) applyTo(cl *Client) bool {
	return cl.view != nil && cl.view.HasOlder && cl.tryCall(protocol.Request{Method: protocol.History, Before: cl.view.windowStart})
}

func (in Show) applyTo(cl *Client) bool {
	isChanged := cl.hidden == bool(in)
	cl.hidden = !bool(in)
	return isChanged
}

func (Refresh) applyTo(cl *Client) bool {
	if cl.view.getRunningTurnID() != "" {
		cl.renderTranscript(cl.context.Elapsed())
	}
	return true
}
