package client

import (
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/internal/bug"
)

func (in Stop) applyTo(cl *Client) bool {
	request, isPhone := protocol.Request{Method: protocol.Stop}, cl.config.Kind.IsPhone()
	needsTurn := in.Named || !cl.canStopConversation()
	if cl.config.Bug == bug.PhoneStopNeedsTurn && isPhone {
		needsTurn = true
	}
	if needsTurn {
		request.Turn = cl.view.getRunningTurnID()
		if request.Turn == "" && isPhone && !in.Named && cl.view.isWorking() {
			cl.notice = "Stop not sent" // PHONE-4
			return true
		}
		if request.Turn == "" {
			return false
		}
	}
	if !cl.isStopEnabled() {
		return false
	}
	cl.persistent.delivery.withdrawUnsent(cl)
	if previousStop := cl.unconfirmedStop; previousStop.Op != "" && cl.connected {
		cl.unconfirmedStop, cl.notice = protocol.Request{}, ""
		cl.sendRequest(previousStop)
	} else if !cl.tryCall(request) {
		cl.notice = "Stop not sent"
	}
	return true
}

// applyTo sends a Stop that always includes the id of the prompt's turn (CANCEL-1).
func (in Cancel) applyTo(cl *Client) bool {
	request := protocol.Request{Method: protocol.Stop, Turn: in.Turn}
	if cl.view.hasCapability(protocol.PromptCancel) {
		request.Target, request.Revision = in.Key, cl.view.findItem(in.Key).Revision
	} else if cl.config.Bug == bug.CardCancelUnnamed && cl.canStopConversation() {
		request.Turn = ""
	}
	return in.Turn != "" && cl.tryCall(request)
}

// canStopConversation reports whether this client may send a Stop without a turn id (STOP-21, PHONE-4).
func (cl *Client) canStopConversation() bool {
	return cl.view.hasCapability(protocol.ConversationStop) && cl.config.Kind != PhoneOld
}

func (cl *Client) isStopEnabled() bool {
	needsTurn := !cl.canStopConversation()
	if cl.config.Bug == bug.PhoneHidesStop && cl.config.Kind.IsPhone() {
		needsTurn = true
	}
	if needsTurn {
		return cl.view.isWorking() && cl.view.getRunningTurnID() != ""
	}
	return cl.view.isWorking() || cl.persistent.delivery.hasPendingSend()
}
