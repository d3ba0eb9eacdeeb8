package host

import (
	"github.com/agentsim/agentsim/host/journal"
	"github.com/agentsim/agentsim/host/protocol"
)

// acceptSubmission resolves the send id as accepted, after the agent's echo.
func (h *Host) acceptSubmission(id, providerKey string) {
	h.resolveSubmission(id, func(s *protocol.Submission) { s.State, s.Reason, s.ProviderItemID = protocol.Accepted, "", providerKey })
}

// rejectSubmission resolves the send id, which provably never ran. answeredIn is the turn it was assigned to, or nil.
func (h *Host) rejectSubmission(id string, kind protocol.Rejection, answeredIn *protocol.AnsweredIn) {
	h.resolveSubmission(id, func(s *protocol.Submission) { h.markRejected(s, kind, answeredIn) })
}

func (h *Host) markRejected(s *protocol.Submission, kind protocol.Rejection, answeredIn *protocol.AnsweredIn) {
	s.State, s.Reason, s.Rejection, s.AnsweredIn = protocol.Rejected, "", kind, answeredIn
	switch {
	case h.config.Profile == Oldest && kind == protocol.Cancelled:
		s.Rejection, s.Reason, s.AnsweredIn = "", protocol.ReasonCancelled, nil
	case h.config.Profile != Current:
		s.AnsweredIn = nil
	case answeredIn == nil:
		s.AnsweredIn = &protocol.AnsweredIn{}
	}
}

// markInDoubt resolves the pending send id as unknown, because it may have run.
func (h *Host) markInDoubt(id, reason string) {
	if send := h.journal().Send(id); send != nil && send.State == protocol.Pending {
		recovered := h.child == nil || h.child.fence != send.Fence || h.child.phase == phaseOrphaned
		h.resolveSubmission(id, func(s *protocol.Submission) { s.State, s.Reason, s.Recovered = protocol.Unknown, reason, recovered })
	}
}

// resolveSubmission applies change to the submission id and journals it, unless its state is already final (DATA-5).
func (h *Host) resolveSubmission(id string, change func(*protocol.Submission)) {
	h.resolveSubmissionInScope("", id, change)
}

func (h *Host) resolveSubmissionInScope(scope, id string, change func(*protocol.Submission)) {
	send := h.journal().Send(id)
	if send == nil || send.State == protocol.Accepted || send.State == protocol.Rejected {
		return
	}
	next := *send.Submission
	change(&next)
	h.appendRow(journal.Row{Dispatch: &next, Scope: scope})
	h.updateCard(&next)
	if next.Origin == protocol.FromContinue {
		h.writeContinuationStatus(&next)
	}
}

// rejectWaitingSends rejects every waiting send in order, and reports whether there was any.
func (h *Host) rejectWaitingSends(kind protocol.Rejection) (found bool) {
	for _, send := range h.journal().Sends {
		if send.IsWaiting() {
			found = true
			h.rejectSubmission(send.ID, kind, nil)
		}
	}
	return found
}
