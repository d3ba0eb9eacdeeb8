package client

import (
	"slices"
	"strings"
	"time"

	"github.com/agentsim/agentsim/client/internal/transcript"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/internal/screen"
)

// RenderSnapshot returns the screen of a newly connected client whose first frame is snapshot.
func RenderSnapshot(config *Config, snapshot *protocol.Frame) *screen.Screen {
	cl := &Client{config: config, connected: true, persistent: persistentState{delivery: &phone{}}}
	cl.view = cl.view.reduceFrame(snapshot, config)
	cl.renderTranscript(0)
	return cl.Screen()
}

func (cl *Client) applyFrame(frame *protocol.Frame) {
	previousView, previousTranscript := cl.view, cl.transcript
	cl.setView(previousView.reduceFrame(frame, cl.config))
	cl.reloaded = frame.Kind != protocol.Batch
	if previousView == nil || cl.reloaded {
		return
	}
	restoresText := cl.config.Kind == DesktopOld
	if cl.config.Bug == bug.WithdrawalRefillsComposer {
		restoresText = true
	}
	if restoresText {
		cl.restoreWithdrawnMessages(previousView, frame)
	}
	if !cl.config.Kind.IsPhone() {
		return
	}
	if cl.config.Bug == bug.ListRefilledInPlace && len(cl.view.Items) == len(previousView.Items) {
		cl.transcript = previousTranscript
	}
	if cl.config.Bug == bug.RowsHeldUntilNextSend && slices.ContainsFunc(frame.Page.Submissions, (*protocol.Submission).IsWithdrawn) {
		cl.transcript = previousTranscript
	}
}

// restoreWithdrawnMessages appends this client's newly withdrawn messages to the composer, as old desktops do (MIX-4).
func (cl *Client) restoreWithdrawnMessages(previousView *view, frame *protocol.Frame) {
	for _, s := range frame.Page.Submissions {
		if !s.IsWithdrawn() || s.Card != "" || !strings.HasPrefix(s.ID, cl.config.Name+"-") {
			continue
		}
		if old := previousView.findSubmission(s.ID); old == nil || old.State == protocol.Pending {
			cl.restoreToComposer(protocol.Request{Text: s.Text, Images: s.Images})
		}
	}
}

func (cl *Client) setView(v *view) {
	if v != cl.view {
		cl.view = v
		cl.renderTranscript(cl.context.Elapsed())
	}
}

func (cl *Client) renderTranscript(elapsed time.Duration) {
	style := transcript.Style{Phone: cl.config.Kind.IsPhone(), Old: cl.config.Kind.IsOld(), Locale: cl.config.Locale, Bug: cl.config.Bug}
	if style.Bug == bug.CauseRowFlickers {
		style.ContinueEnabled = cl.findContinuableTurn() != ""
	}
	cl.transcript = transcript.Render(cl.view.Chat, style, cl.config.Clock.Stamp(0, elapsed))
}

// Screen returns the client's current screen.
func (cl *Client) Screen() *screen.Screen {
	s := &screen.Screen{Transcript: cl.transcript, Composer: cl.persistent.composer, Images: cl.persistent.imageCount, Notice: cl.notice}
	cl.persistent.delivery.renderPending(cl, s)
	s.CanStop, s.Hidden = cl.isStopEnabled(), cl.hidden
	v := cl.view
	if v == nil {
		return s
	}
	s.Working, s.Stopping, s.CanContinue = v.isWorking(), v.Live.Stopping, cl.findContinuableTurn() != ""
	s.ContinueFailed = cl.hasContinueError()
	s.ResumeDialog = v.Live.Launch == protocol.Asking && !cl.config.Kind.IsPhone()
	for _, card := range v.Live.Cards {
		s.Cards = append(s.Cards, screen.Card{
			Key: card.ID, Text: card.Text, Held: card.Held, Returned: card.Returned, Steers: v.getRunningTurnID() != "",
		})
	}
	for _, task := range v.Live.Tasks {
		s.Tasks = append(s.Tasks, task.Text)
	}
	return s
}

// hasContinueError reports whether the error line of a failed Continue is visible.
func (cl *Client) hasContinueError() bool {
	if cl.failedContinueTurn == "" {
		return false
	}
	if cl.config.Bug == bug.ContinueErrorLingers {
		return true
	}
	if cl.config.Bug == bug.OldErrorMasksContinue && cl.notice != "" {
		return false
	}
	return cl.failedContinueTurn == cl.findCutTurn()
}

func (cl *Client) findCutTurn() string {
	return protocol.SitsOnCut(cl.view.Items, cl.view.Submissions, cl.config.Bug)
}

// findContinuableTurn returns the id of the cut turn that Continue would resume, or "" if the button is hidden (CONT-2).
func (cl *Client) findContinuableTurn() string {
	if cl.config.Kind.IsPhone() || cl.config.Kind.IsOld() || !cl.view.hasCapability(protocol.ContinueInterrupted) {
		return ""
	}
	if cl.view.isWorking() || cl.hasPendingCall(func(r protocol.Request) bool { return r.Method == protocol.Continue }) {
		return ""
	}
	launch := cl.view.Live.Launch
	isHidden := launch == protocol.Resuming || launch == protocol.Undecided // RESUME-3
	if cl.config.Bug == bug.ContinueDuringResume {
		isHidden = launch == protocol.Undecided
	}
	if cl.config.Bug == bug.ContinueBeforeLaunchDecides {
		isHidden = launch == protocol.Resuming
	}
	if cl.config.Bug == bug.NoContinueWithoutOffer {
		isHidden = launch != protocol.Asking
	}
	if isHidden {
		return ""
	}
	return cl.findCutTurn()
}

// SubmissionState returns the state of the message id in the client's view, or Pending if the view does not have it.
func (cl *Client) SubmissionState(id string) protocol.State {
	if submission := cl.view.findSubmission(id); submission != nil {
		return submission.State
	}
	return protocol.Pending
}
