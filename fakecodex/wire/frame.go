// Package wire holds the frames of Codex's app-server protocol as small typed values.
//
// A frame is a [Request], an [Answer], a [Refusal] or one of the notifications, always by value.
// Constant JSON members have no field, and are added during encoding. A request or notification
// without its own type is a [Call] or a [Notice], whose JSON [Dialect.Format] writes and
// [Raw.Unmarshal] reads.
//
// In a simulation, a host and the fake exchange one [Burst] per message. On a pipe, a [Codec]
// converts between frames and lines.
package wire

import "strconv"

// A Frame is one line of the protocol.
type Frame interface {
	// Method returns the frame's method or, for an [Answer] or a [Refusal], the method of its request.
	Method() string
}

// Raw is unparsed JSON text.
type Raw string

// An ID correlates a response with its request. It is the JSON text of a number or a string.
type ID string

// NumberID returns the ID that encodes as the number n.
func NumberID(n int) ID { return ID(strconv.Itoa(n)) }

// StringID returns the ID that encodes as the string s.
func StringID(s string) ID { return ID(Dialect{}.Format("%", s)) }

// A Request is a JSON-RPC request from either peer. Its response is an [Answer] or a [Refusal].
type Request struct {
	ID     ID
	Params Params
}

// Params holds the parameters of a [Request]. Its type determines the method.
type Params interface{ Method() string }

// An Answer is a success response. Each [Params] type documents the type of its Result.
type Answer struct {
	ID     ID
	To     string // the request's method
	Result any
}

// A Refusal is an error response.
type Refusal struct {
	ID      ID
	To      string // the request's method
	Code    int
	Message string
	Data    Raw
}

// The error codes of a [Refusal].
const (
	InvalidRequest = -32600
	MethodNotFound = -32601
	InvalidParams  = -32602
	InternalError  = -32603
)

// The error messages that hosts match on.
const (
	NoTurnToInterrupt = "no active turn to interrupt"
	NoTurnToSteer     = "no active turn to steer"
	NoRollout         = "no rollout found for thread id " // followed by the thread ID
)

// Method implements [Frame].
func (r Request) Method() string { return r.Params.Method() }

// Method implements [Frame].
func (a Answer) Method() string { return a.To }

// Method implements [Frame].
func (r Refusal) Method() string { return r.To }

// Answer returns the success response to r with the given result.
func (r Request) Answer(result any) Answer { return Answer{ID: r.ID, To: r.Method(), Result: result} }

// Refuse returns the error response to r with the given code and message.
func (r Request) Refuse(code int, message string) Refusal {
	return Refusal{ID: r.ID, To: r.Method(), Code: code, Message: message}
}
