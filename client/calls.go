package client

import (
	"slices"
	"strconv"

	"github.com/agentsim/agentsim/client/internal/transcript"
	"github.com/agentsim/agentsim/host/protocol"
	"github.com/agentsim/agentsim/sim"
)

// assignOperationID returns r with a new operation id and the current timestamp.
func (cl *Client) assignOperationID(r protocol.Request) protocol.Request {
	cl.persistent.operationCount++
	r.Op = cl.config.Name + "-" + strconv.Itoa(cl.persistent.operationCount)
	r.IssuedAt = (cl.context.Elapsed() + cl.config.Clock.Skew).Milliseconds()
	return r
}

func (cl *Client) sendRequest(r protocol.Request) {
	cl.pendingCalls = append(cl.pendingCalls, r)
	cl.context.Send(hostName, r)
	if cl.config.Paired {
		cl.context.After(sim.Timer(r.Op), cl.config.Timeouts.Call)
	}
}

func (cl *Client) hasPendingCall(match func(protocol.Request) bool) bool {
	return slices.ContainsFunc(cl.pendingCalls, match)
}

// removeCall removes the pending request with the id op and cancels its timeout. found is false if there is none.
func (cl *Client) removeCall(op string) (request protocol.Request, found bool) {
	index := slices.IndexFunc(cl.pendingCalls, func(r protocol.Request) bool { return r.Op == op })
	if index < 0 {
		return request, false
	}
	request = cl.pendingCalls[index]
	cl.pendingCalls = slices.Delete(cl.pendingCalls, index, index+1)
	if cl.config.Paired {
		cl.context.Cancel(sim.Timer(op))
	}
	return request, true
}

func (cl *Client) failCall(op string) bool {
	return cl.handleResponse(protocol.Response{Op: op, Refusal: protocol.OutcomeUnknown})
}

// handleResponse processes response, and reports whether its request was pending.
func (cl *Client) handleResponse(response protocol.Response) bool {
	request, found := cl.removeCall(response.Op)
	switch {
	case !found:
	case request.Method == protocol.Send:
		cl.persistent.delivery.handleResponse(cl, response)
	case request.Method == protocol.Continue:
		if response.Refusal != "" {
			cl.failedContinueTurn = request.Turn // CONT-6
		}
	case response.Page != nil:
		cl.setView(cl.view.withOlderPage(*response.Page, request.Before))
	case response.Refusal != "":
		cl.showRefusal(request, response.Refusal)
		// Only a Stop whose response was lost is repeated. If the host responded, it would deduplicate the same id.
		isResponseLost := response.Method == ""
		if isResponseLost && request.Method == protocol.Stop && request.Target == "" && cl.config.Kind.IsPhone() {
			cl.unconfirmedStop = request
		}
	}
	return found
}

// tryCall sends request with a new operation id. It reports false if the client is disconnected or has no view.
func (cl *Client) tryCall(request protocol.Request) bool {
	if !cl.connected || cl.view == nil {
		return false
	}
	cl.sendRequest(cl.assignOperationID(request))
	return true
}

// showRefusal displays refusal on the composer's error line.
func (cl *Client) showRefusal(request protocol.Request, refusal protocol.Refusal) {
	switch {
	case refusal != protocol.OutcomeUnknown:
		cl.notice = transcript.FormatRefusal(refusal, cl.view.Hello)
	case request.Method == protocol.Stop || request.Method == protocol.StopTask:
		cl.notice = "Stop unconfirmed"
	default:
		cl.notice = "The host did not confirm that."
	}
}
