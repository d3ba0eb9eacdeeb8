package process

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/agentsim/agentsim/internal/recording"
	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/check/external"
)

// An acpClient is a client of version 1 of the Agent Client Protocol. It writes each message immediately, and reads
// messages in order, which a library that runs each call on its own goroutine cannot guarantee.
type acpClient struct {
	*hostSupervisor

	mu          sync.Mutex
	current     *instance // nil during a restart
	callbacks   map[string]func(result, error)
	lastID      int
	sessionID   string
	hasHistory  bool                // a prompt of the session has completed
	openPrompts []string            // the IDs of the messages that have no response yet
	isCancelled bool                // session/cancel was sent, and a prompt is still open
	permissions map[string][]option // the open requests, by ID
	transcript  transcript
}

func startACP(h *hostSupervisor) (external.LiveHost, error) {
	c := &acpClient{hostSupervisor: h}
	return c, c.launchHost()
}

func (c *acpClient) launchHost() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.callbacks, c.permissions = map[string]func(result, error){}, map[string][]option{}
	if c.current, err = c.startInstance(c.handleLine, c.handleExit); err != nil {
		return err
	}
	params := object{"protocolVersion": acpVersion, "clientCapabilities": object{}, "clientInfo": object{"name": "agentsim", "version": "1"}}
	c.call("initialize", params, c.openSession)
	return nil
}

// openSession creates the session, or reopens it after a restart.
func (c *acpClient) openSession(initialized result, err error) {
	if err == nil && initialized.Version != acpVersion {
		err = fmt.Errorf("the host speaks version %d of the protocol, and the check only version %d", initialized.Version, acpVersion)
	}
	if err != nil {
		c.emit(blackbox.HostStartFailed{Reason: "initialize: " + err.Error()})
		return
	}
	ready := driver.Report{Event: driver.Ready, Traits: initialized.listTraits()}
	if c.sessionID == "" {
		c.createSession(ready)
		return
	}
	method := "session/resume" // It does not replay the history, so the client keeps its rows.
	if initialized.Agent.CanLoad {
		method, c.transcript = "session/load", transcript{isReplaying: true}
	}
	c.call(method, object{"sessionId": c.sessionID, "cwd": c.directory, "mcpServers": []any{}}, func(_ result, err error) {
		c.transcript.isReplaying = false
		switch {
		case err == nil:
			c.emit(ready)
			c.emitRows()
		case c.hasHistory:
			c.emit(blackbox.HostStartFailed{Reason: method + ": " + err.Error()})
		default: // The agent may not have saved a session without a completed turn.
			c.createSession(ready)
		}
	})
}

func (c *acpClient) createSession(ready driver.Report) {
	c.call("session/new", object{"cwd": c.directory, "mcpServers": []any{}}, func(r result, err error) {
		c.sessionID, c.transcript = r.SessionID, transcript{}
		if err != nil {
			c.emit(blackbox.HostStartFailed{Reason: "session/new: " + err.Error()})
			return
		}
		c.emit(ready)
		c.emitRows()
	})
}

func (c *acpClient) call(method string, params object, callback func(result, error)) {
	c.lastID++
	c.callbacks[strconv.Itoa(c.lastID)] = callback
	c.current.writeJSON(object{"jsonrpc": "2.0", "id": c.lastID, "method": method, "params": params})
}

func (c *acpClient) emitRows() {
	c.emit(driver.Report{Event: driver.Show, Rows: slices.Clone(c.transcript.rows)})
}

// SendCommand implements [external.LiveHost].
func (c *acpClient) SendCommand(command driver.Command) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil {
		return
	}
	switch command.Op {
	case driver.Send:
		c.sendPrompt(command)
	case driver.Steer:
		c.sendSteer(command)
	case driver.Stop:
		c.cancelPrompts()
	case driver.Answer:
		if command.Allow {
			c.answerPermission(command.ID, "allow_once", "allow_always")
		} else {
			c.answerPermission(command.ID, "reject_once", "reject_always")
		}
	case driver.Restart:
		c.quitHost()
	default: // The client declares no trait for the other commands.
	}
}

// cancelPrompts does all that the protocol requires of a client at a Stop.
func (c *acpClient) cancelPrompts() {
	c.isCancelled = len(c.openPrompts) > 0
	c.current.writeJSON(object{"jsonrpc": "2.0", "method": "session/cancel", "params": object{"sessionId": c.sessionID}})
	for id := range c.permissions {
		c.answerPermission(id)
	}
	c.transcript.cancelTools()
	c.emitRows()
}

// addMessage displays the message of command, and returns the parameters that send it.
func (c *acpClient) addMessage(command driver.Command) object {
	c.transcript.appendRow(driver.Row{Role: driver.User, Text: command.Text, ID: command.ID}, "")
	c.emitRows()
	return object{"sessionId": c.sessionID, "prompt": []object{{"type": "text", "text": command.Text}}}
}

func (c *acpClient) emitEnd(id string, outcome driver.Outcome, errorText string) {
	c.emit(driver.Report{Event: driver.End, ID: id, Outcome: outcome, Text: errorText})
}

var outcomesByStopReason = map[string]driver.Outcome{
	"end_turn": driver.Completed, "cancelled": driver.Stopped, "max_tokens": driver.Failed, "max_turn_requests": driver.Failed, "refusal": driver.Failed,
}

func (c *acpClient) sendPrompt(command driver.Command) {
	c.openPrompts, c.isCancelled = append(c.openPrompts, command.ID), false
	c.call("session/prompt", c.addMessage(command), func(r result, err error) {
		c.openPrompts = slices.DeleteFunc(c.openPrompts, func(id string) bool { return id == command.ID })
		if c.isCancelled {
			c.transcript.cancelTools()
			c.emitRows()
		}
		c.isCancelled = c.isCancelled && r.StopReason != "cancelled" && len(c.openPrompts) > 0
		switch outcome := outcomesByStopReason[r.StopReason]; {
		case err != nil:
			c.emitEnd(command.ID, driver.Failed, err.Error())
		case outcome == "":
			c.emit(fmt.Errorf("%w: ACP has no stopReason %.60q", external.ErrProtocol, c.redact(r.StopReason)))
		case outcome == driver.Failed:
			c.emitEnd(command.ID, outcome, r.StopReason)
		default:
			c.hasHistory = c.hasHistory || outcome == driver.Completed
			c.emitEnd(command.ID, outcome, "")
		}
	})
}

func (c *acpClient) sendSteer(command driver.Command) {
	params := c.addMessage(command)
	params["_meta"] = object{"steering": object{"idleBehavior": "promptRequired"}}
	c.call("_session/steering", params, func(r result, err error) {
		switch {
		case err != nil:
			c.emitEnd(command.ID, driver.Unknown, err.Error())
		case r.Outcome == "promptRequired": // Sending it again would be this client's action, and could cross a Stop.
			c.emitEnd(command.ID, driver.Undelivered, "")
		case r.Outcome == "injected", r.Outcome == "startedNewTurn":
			c.emitEnd(command.ID, driver.Joined, "")
		default:
			c.emitEnd(command.ID, driver.Unknown, r.Outcome)
		}
	})
}

// answerPermission selects the first of kinds that the request offers, or else cancels the request.
func (c *acpClient) answerPermission(id string, kinds ...string) {
	options, isOpen := c.permissions[id]
	if !isOpen {
		return
	}
	outcome := object{"outcome": "cancelled"}
	for _, kind := range kinds {
		if index := slices.IndexFunc(options, func(o option) bool { return o.Kind == kind }); index >= 0 {
			outcome = object{"outcome": "selected", "optionId": options[index].ID}
			break
		}
	}
	delete(c.permissions, id)
	c.current.writeJSON(object{"jsonrpc": "2.0", "id": jsontext.Value(id), "result": object{"outcome": outcome}})
	c.emit(driver.Report{Event: driver.Unask, ID: id})
}

// quitTimeout is how long an idle host may outlive its input.
const quitTimeout = 5 * time.Second

// quitHost closes the host's input, as an editor does when it quits, and starts the host again. If it has to kill
// the host, it kills the whole group, so that it creates no orphan that would be attributed to the host.
func (c *acpClient) quitHost() {
	previous := c.current
	for _, id := range c.openPrompts {
		c.emitEnd(id, driver.Unknown, "")
	}
	c.transcript.cancelTools()
	c.current, c.openPrompts, c.isCancelled = nil, nil, false
	previous.CloseInput()
	c.workers.Go(func() {
		if !c.waitForExit(previous, quitTimeout) {
			previous.killGroup()
			<-previous.Exited()
		}
		if err := c.launchHost(); err != nil {
			c.emit(err)
		}
	})
}

func (c *acpClient) handleExit(i *instance, status string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i == c.current {
		c.emit(blackbox.HostExited{Status: status})
	}
}

func (c *acpClient) handleLine(i *instance, line []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i != c.current {
		return
	}
	m := recording.Decode[message](bytes.TrimPrefix(line, byteOrderMark)) // Extensions and _meta may have any shape.
	id := string(m.ID)
	switch callback := c.callbacks[id]; {
	case m.Version != "2.0":
		c.emit(fmt.Errorf("%w: ACP allows only JSON-RPC 2.0 messages on stdout, and it wrote %.100q", external.ErrProtocol, c.redact(string(line))))
	case m.Method == "" && callback != nil:
		delete(c.callbacks, id)
		if m.Error != nil {
			callback(result{}, m.Error)
		} else {
			callback(m.Result, nil)
		}
	case m.Method == "" && m.Error == nil:
		c.emit(fmt.Errorf("%w: it responded to the request %.60s, which is not open", external.ErrProtocol, id))
	case m.Method == "session/update" && m.Params.SessionID == c.sessionID:
		c.handleUpdate(m.Params.Update)
	case m.Method == "session/request_permission" && id != "":
		c.permissions[id] = m.Params.Options
		if c.isCancelled { // The request crossed session/cancel.
			c.answerPermission(id)
		} else {
			c.emit(driver.Report{Event: driver.Ask, ID: id, Text: m.Params.Tool.Title})
		}
	case m.Method == "$/cancel_request":
		c.answerPermission(string(m.Params.RequestID))
	case m.Method != "" && id != "":
		i.writeJSON(object{"jsonrpc": "2.0", "id": m.ID, "error": object{"code": methodNotFound, "message": "Method not found"}})
	}
}

func (c *acpClient) handleUpdate(u update) {
	if u.Kind == "agent_message_chunk" && !c.transcript.isReplaying {
		c.emit(driver.Report{Event: driver.Text, Text: u.Content.Text})
	}
	if c.transcript.applyUpdate(u) && !c.transcript.isReplaying {
		c.emitRows()
	}
}
