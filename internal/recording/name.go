package recording

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"
)

// A Namer derives a name for each frame of one process, with components from general to specific:
//
//	in:turn/start                    in:user
//	out:response:turn/start          out:control_response:interrupt
//	out:response:turn/steer:error    out:system:session_state_changed:idle
//	out:item/started:userMessage     out:stream_event:content_block_delta
//	out:turn/completed:interrupted   out:result:success
//
// A line that is not a JSON object is in:text or out:text. The zero Namer is ready to use.
type Namer struct {
	requestMethods map[requestKey]string
}

type requestKey struct {
	dir Direction
	id  string
}

// envelope contains the fields of a Codex or Claude Code frame that determine its name.
type envelope struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Error  jsontext.Value `json:"error"`
	Params struct {
		Item   nestedObject `json:"item"`
		Status nestedObject `json:"status"`
		Turn   nestedObject `json:"turn"`
	} `json:"params"`

	Type      string         `json:"type"`
	Subtype   string         `json:"subtype"`
	State     string         `json:"state"`
	Event     nestedObject   `json:"event"`
	RequestID jsontext.Value `json:"request_id"`
	Request   nestedObject   `json:"request"`
	Response  nestedObject   `json:"response"`
}

type nestedObject struct {
	Type      string         `json:"type"`
	Subtype   string         `json:"subtype"`
	Status    string         `json:"status"`
	RequestID jsontext.Value `json:"request_id"`
}

// Name returns the name of the next frame, and whether frame is a JSON object.
func (n *Namer) Name(dir Direction, frame []byte) (name string, isObject bool) {
	var e envelope
	value := jsontext.Value(frame)
	// Unmarshal also fails on a type mismatch, which leaves the other fields usable.
	isObject = value.Kind() == '{' && (json.Unmarshal(frame, &e, lenientOptions) == nil || value.IsValid(lenientOptions))
	if !isObject {
		return joinComponents(string(dir), "text"), false
	}
	switch {
	case e.Method != "":
		n.registerRequest(dir, e.ID, e.Method)
		status := e.Params.Turn.Status
		if status == "inProgress" {
			status = ""
		}
		name = joinComponents(e.Method, e.Params.Item.Type, e.Params.Status.Type, status)
	case e.Type == "control_request":
		n.registerRequest(dir, e.RequestID, e.Request.Subtype)
		name = joinComponents(e.Type, e.Request.Subtype)
	case e.Type == "control_response":
		name = joinComponents(e.Type, n.findRequestMethod(dir, e.Response.RequestID), formatErrorSuffix(e.Response.Subtype == "error"))
	case e.Type != "":
		name = joinComponents(e.Type, e.Subtype, e.State, e.Event.Type)
	case e.ID != nil:
		name = joinComponents("response", n.findRequestMethod(dir, e.ID), formatErrorSuffix(e.Error != nil))
	}
	return joinComponents(string(dir), name), true
}

func (n *Namer) registerRequest(dir Direction, id jsontext.Value, method string) {
	if id == nil {
		return
	}
	if n.requestMethods == nil {
		n.requestMethods = map[requestKey]string{}
	}
	n.requestMethods[requestKey{dir: dir, id: string(id)}] = method
}

func (n *Namer) findRequestMethod(dir Direction, id jsontext.Value) string {
	requestDirection := In
	if dir == In {
		requestDirection = Out
	}
	return n.requestMethods[requestKey{dir: requestDirection, id: string(id)}]
}

func formatErrorSuffix(failed bool) string {
	if failed {
		return "error"
	}
	return ""
}

func joinComponents(name string, parts ...string) string {
	for _, part := range parts {
		if part != "" {
			name += ":" + part
		}
	}
	return name
}

// Matches reports whether pattern matches the frame name. A pattern is a prefix of whole components,
// with or without the direction; "|" separates alternatives.
func Matches(pattern, name string) bool {
	_, undirected, _ := strings.Cut(name, ":")
	for prefix := range strings.SplitSeq(pattern, "|") {
		if hasComponentPrefix(name, prefix) || hasComponentPrefix(undirected, prefix) {
			return true
		}
	}
	return false
}

func hasComponentPrefix(name, prefix string) bool {
	rest, ok := strings.CutPrefix(name, prefix)
	return ok && (rest == "" || rest[0] == ':')
}
