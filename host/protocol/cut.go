package protocol

import (
	"slices"

	"github.com/agentsim/agentsim/internal/bug"
)

// SitsOnCut returns the record ID of the turn that Continue would resume, or "" if there is none. The
// host and the clients share this function (CONT-1).
func SitsOnCut(items []*Item, submissions []*Submission, bugSwitch bug.Switch) string {
	var causeRowScopes, messageScopes []string
	for _, item := range slices.Backward(items) {
		if bugSwitch == bug.SteerHidesContinue && item.Kind == UserMessage {
			return ""
		}
		switch {
		case item.Status != nil && item.Status.Cause != "":
			causeRowScopes = append(causeRowScopes, item.Scope)
		case item.Command:
		case item.Kind == UserMessage:
			messageScopes = append(messageScopes, item.Scope)
		case item.Kind == TurnRecord:
			hasCauseRow := slices.Contains(causeRowScopes, item.ID)
			hasLaterRequest := slices.ContainsFunc(messageScopes, func(scope string) bool { return scope != item.ID })
			if !item.Turn.IsCut() || !hasCauseRow || hasLaterRequest || hasPendingSubmission(submissions) {
				return ""
			}
			return item.ID
		}
	}
	return ""
}

func hasPendingSubmission(submissions []*Submission) bool {
	return slices.ContainsFunc(submissions, func(s *Submission) bool { return s.State == Pending })
}
