package process

import (
	"encoding/json/jsontext"

	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

const (
	acpVersion     = 1
	methodNotFound = -32601
)

type object = map[string]any

// A message is any JSON-RPC message of the protocol, with the members that the client reads.
type message struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Result  result         `json:"result"`
	Error   *rpcError      `json:"error"`
	Params  struct {
		SessionID string         `json:"sessionId"`
		RequestID jsontext.Value `json:"requestId"`
		Update    update         `json:"update"`
		Tool      update         `json:"toolCall"`
		Options   []option       `json:"options"`
	} `json:"params"`
}

// A result is the result of any of the client's calls.
type result struct {
	Version    int    `json:"protocolVersion"`
	SessionID  string `json:"sessionId"`
	StopReason string `json:"stopReason"`
	Outcome    string `json:"outcome"`
	Agent      struct {
		CanLoad  bool `json:"loadSession"`
		Sessions struct {
			Resume *struct{} `json:"resume"`
		} `json:"sessionCapabilities"`
		Meta meta `json:"_meta"`
	} `json:"agentCapabilities"`
	Meta meta `json:"_meta"`
}

// listTraits returns the traits of a host that answered initialize with r.
func (r result) listTraits() []driver.Trait {
	traits := []driver.Trait{driver.Approvals, driver.Rows}
	if r.Meta.Steering.Supported || r.Agent.Meta.Steering.Supported {
		traits = append(traits, driver.Steers)
	}
	if r.Agent.Meta.Claude.Queues {
		traits = append(traits, driver.Queues)
	}
	if r.Agent.CanLoad || r.Agent.Sessions.Resume != nil {
		traits = append(traits, driver.Restarts)
	}
	return traits
}

// meta advertises the extensions of codex-acp and claude-agent-acp. The protocol has no steering or queue.
type meta struct {
	Steering struct {
		Supported bool `json:"supported"`
	} `json:"steering"`
	Claude struct {
		Queues bool `json:"promptQueueing"`
	} `json:"claudeCode"`
}

type update struct {
	Kind    string `json:"sessionUpdate"`
	Content struct {
		Text string `json:"text"`
	} `json:"content"` // of a message; a tool's is a list
	MessageID  string `json:"messageId"`
	ToolCallID string `json:"toolCallId"`
	Title      string `json:"title"`
	Status     string `json:"status"`
}

type option struct {
	ID   string `json:"optionId"`
	Kind string `json:"kind"`
}

type rpcError struct {
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data"`
}

func (e *rpcError) Error() string {
	if e.Data == nil {
		return e.Message
	}
	return e.Message + " " + string(e.Data)
}
