package protocol

import "github.com/agentsim/agentsim/sim"

// A Submission is the delivery state of one user message (DATA-4). Its ID equals the ID of the
// message's item and the Op of the send request.
type Submission struct {
	sim.Frozen `json:"-"`

	ID     string
	Text   string
	Images int
	// Command marks a message such as /compact, which runs as a turn of its own (SEND-7).
	Command bool
	Origin  Origin
	State   State

	// Sequence is the sequence number of the submission row. Older hosts leave it zero (DATA-10).
	Sequence                              int
	SubmittedAt, HandedOverAt, ResolvedAt int64
	HandedOver                            bool

	ProviderItemID string    // the agent's key for the message, set on the echo
	Reason         string    // reason for the Unknown state, or the legacy marker of a withdrawal
	Rejection      Rejection `json:",omitzero"`
	// AnsweredIn is nil on a rejection that was written before the field existed (DATA-10).
	AnsweredIn *AnsweredIn `json:",omitzero"`
	Recovered  bool        // resolved after its child or runtime exited
	Card       string      // ID of the card that the submission was created from
	KeptAsCard string      // ID of the card that the submission was converted to
}

// Origin identifies the source of a submission.
type Origin uint8

// Origins. The host itself creates FromQueue and FromContinue submissions.
const (
	FromUser Origin = iota
	FromQueue
	FromContinue
)

// State is the delivery state of a submission (DATA-5).
type State uint8

// The states of a submission. Accepted and Rejected are final.
const (
	Pending State = iota
	Accepted
	Rejected // the message provably never ran
	Unknown  // the message may have run
)

// AnsweredIn identifies the turn that a rejected message was assigned to. Turn is empty if there was none.
type AnsweredIn struct {
	sim.Frozen `json:"-"`

	Turn, Via string
}

// Values of AnsweredIn.Via.
const (
	ViaStart = "start"
	ViaSteer = "steer"
)

// A Rejection is a kind of rejection (DATA-7).
type Rejection string

// The kinds of rejection.
const (
	Cancelled        Rejection = "cancelled"
	HostRestarted    Rejection = "hostRestarted"
	ChatClosed       Rejection = "chatClosed"
	ProviderExited   Rejection = "providerExited"
	StartFailed      Rejection = "startFailed"
	ProviderRejected Rejection = "providerRejected"
	WriteFailed      Rejection = "writeFailed"
	CommandRefused   Rejection = "commandRefused"
)

// Values of Submission.Reason: reasons for the Unknown state (DATA-9), and the legacy withdrawal marker (DATA-8).
const (
	ReasonClosed        = "provider_closed_before_acknowledgement"
	ReasonExited        = "provider_exited_before_acknowledgement"
	ReasonIdle          = "provider_idle_before_acknowledgement"
	ReasonHostRestarted = "host_restarted_before_acknowledgement"
	ReasonWriteUnknown  = "provider_write_outcome_unknown"
	ReasonRecordMissing = "durable_send_submission_missing"
	ReasonCancelled     = "provider_cancelled_before_start"
)

// IsWaiting reports whether the message is pending and has not been dispatched to an agent.
func (s *Submission) IsWaiting() bool { return s.State == Pending && !s.HandedOver }

// IsInFlight reports whether the message was dispatched to an agent and is still pending.
func (s *Submission) IsInFlight() bool { return s.State == Pending && s.HandedOver }

// IsWithdrawn reports whether a Stop withdrew the message (DATA-8).
func (s *Submission) IsWithdrawn() bool {
	return s.State == Rejected && (s.Rejection == Cancelled || s.Rejection == "" && s.Reason == ReasonCancelled)
}

// IsOwnedByCard reports whether a card, not the transcript, shows the message's text (PLACE-1).
func (s *Submission) IsOwnedByCard() bool {
	return s.KeptAsCard != "" || s.State == Rejected && s.Card != ""
}

// HasFailedBeforeDispatch reports whether the agent's start failed before the message was dispatched (OUTBOX-7).
func (s *Submission) HasFailedBeforeDispatch() bool {
	return s.Rejection == StartFailed && !s.HandedOver && s.Card == ""
}
