package world

import (
	"cmp"

	"github.com/agentsim/agentsim/clocks"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/host/journal"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/scenarios/observe"
)

// This file translates the state that the host reports about itself and the chat.

func describeHost(config *host.Config) observe.Host {
	features := observe.Feature(config.Capabilities)
	for profile, feature := range []observe.Feature{observe.Fields, observe.MovesRejections, observe.WithdrawsUnopened, observe.Scopes} {
		if int(config.Profile) <= profile {
			features |= feature
		}
	}
	if config.Profile != host.Current {
		features &^= observe.ContinueInterrupted
	}
	agent := LookupAgent(config.Agent.Name)
	return observe.Host{
		StopTimeout: agent.stopTimeout, AgentQueues: agent.hasInputQueue, Features: features, UnnamedMachine: config.Machine == "",
		NonMonotonicClock: config.Clock.Policy != "" && config.Clock.Policy != clocks.Rising,
	}
}

func translateLiveState(live protocol.Live) observe.LiveState {
	l := observe.LiveState{Resuming: live.Launch == protocol.Undecided || live.Launch == protocol.Resuming}
	for _, card := range live.Cards {
		l.Cards = append(l.Cards, observe.Card{ID: card.ID, Text: card.Text})
	}
	for _, task := range live.Tasks {
		l.Tasks = append(l.Tasks, task.ID)
	}
	return l
}

// translateLastEntry emits the observations for the last entry of journal j.
func translateLastEntry(j *journal.Journal, emit func(any)) {
	if j.QueueResumedSeq == j.Cursor.Seq {
		emit(observe.QueueResumed{})
	}
	changed, _ := j.ChangesSince(j.Cursor.Seq - 1)
	for _, item := range changed.Items {
		switch {
		case item.Kind == protocol.UserMessage:
			emit(translateMessageStatus(j.Send(item.ID), item))
		case item.Turn != nil:
			emit(observe.TurnStatus{Key: item.ID, AgentTurn: item.Turn.ID, Command: item.Command, State: translateTurnState(item.Turn)})
		case item.Kind == protocol.StatusRow:
			emit(observe.StatusPosted{Turn: item.Scope, Text: item.Text, HasCause: item.Status != nil && item.Status.Cause != ""})
		case item.Prompt == protocol.PromptPending:
			emit(observe.PromptRaised{Key: item.ID})
		}
	}
}

func translateMessageStatus(s *journal.Send, item *protocol.Item) observe.MessageStatus {
	v := observe.MessageStatus{
		ID: s.ID, Text: s.Text, Origin: observe.Origin(s.Origin), Card: cmp.Or(s.Card, s.KeptAsCard), RetainedAsCard: s.KeptAsCard != "",
		TurnUnspecified: s.State == protocol.Rejected && s.AnsweredIn == nil, StartedTurn: s.AnsweredIn != nil && s.AnsweredIn.Via == protocol.ViaStart,
	}
	if item.Scope != protocol.Thread {
		v.Turn = item.Scope
	}
	v.State = []observe.State{observe.InFlight, observe.Accepted, observe.Rejected, observe.InDoubt}[s.State]
	if s.IsWaiting() {
		v.State = observe.Waiting
	} else if s.IsWithdrawn() {
		v.State = observe.Withdrawn
	}
	return v
}

func translateTurnState(t *protocol.Turn) observe.TurnState {
	if t.Outcome == protocol.Cancellation {
		return observe.Cancelled
	}
	return []observe.TurnState{observe.Running, observe.Finished, observe.Cut, observe.Unverifiable}[t.State]
}
