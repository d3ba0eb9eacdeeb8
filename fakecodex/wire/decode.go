package wire

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strconv"
)

type envelope struct {
	ID     jsontext.Value `json:"id"`
	Method *string        `json:"method"`
	Params jsontext.Value `json:"params"`
	Result jsontext.Value `json:"result"`
	Error  *struct {
		Code    int            `json:"code"`
		Message string         `json:"message"`
		Data    jsontext.Value `json:"data"`
	} `json:"error"`
}

// Decode parses one line. It returns an error for a line that is not a frame, which Codex ignores.
// An invalid request decodes to a [Call] with ValidationError set. A result or notification that
// does not match its type is returned as [Raw].
func (c *Codec) Decode(line []byte) (Frame, error) {
	var e envelope
	if err := json.Unmarshal(line, &e); err != nil {
		return nil, fmt.Errorf("not a frame: %w", err)
	}
	id, hasID := decodeID(e.ID)
	switch {
	case e.Method != nil && hasID:
		request := Request{ID: id, Params: c.decodeParams(*e.Method, e.Params)}
		if params, ok := request.Params.(Initialize); ok && c.peerInitialize == nil {
			c.peerInitialize = &params
		}
		return request, nil
	case e.Method != nil:
		return decodeNotification(*e.Method, e.Params), nil
	case hasID && e.Result != nil:
		method := c.popRequestMethod(id)
		return Answer{ID: id, To: method, Result: decodeResult(method, e.Result)}, nil
	case hasID && e.Error != nil:
		return Refusal{ID: id, To: c.popRequestMethod(id), Code: e.Error.Code, Message: e.Error.Message, Data: Raw(e.Error.Data)}, nil
	}
	return nil, errors.New(`not a frame: expected "method", or "id" with "result" or "error"`)
}

func decodeID(text jsontext.Value) (ID, bool) {
	_, err := strconv.ParseInt(string(text), 10, 64)
	return ID(text), err == nil || text.Kind() == '"'
}

// popRequestMethod removes request id from c.pendingMethods, and returns its method.
func (c *Codec) popRequestMethod(id ID) string {
	method := c.pendingMethods[id]
	delete(c.pendingMethods, id)
	return method
}

func (c *Codec) decodeParams(method string, data jsontext.Value) Params {
	if reason := c.validateRequest(method, data); reason != "" {
		return Call{Name: method, Params: Raw(data), ValidationError: reason}
	}
	request, isTyped := typedRequests[method]
	if !isTyped {
		return Call{Name: method, Params: Raw(data)}
	}
	params, err := request.params(data)
	if err != nil {
		return Call{Name: method, Params: Raw(data), ValidationError: "Invalid request: " + err.Error()}
	}
	return params
}

func decodeResult(method string, data jsontext.Value) any {
	if request, isTyped := typedRequests[method]; isTyped {
		if result, err := request.result(data); err == nil {
			return result
		}
	}
	return Raw(data)
}

func decodeNotification(method string, data jsontext.Value) Frame {
	if decode, isTyped := typedNotifications[method]; isTyped {
		if frame, err := decode(data); err == nil {
			return frame
		}
	}
	return Notice{Name: method, Params: Raw(data)}
}

type decodeFunc[T any] = func(jsontext.Value) (T, error)

type requestDecoders struct {
	params decodeFunc[Params]
	result decodeFunc[any]
}

// The decoders of the typed frames, by method.
var (
	typedRequests      = map[string]requestDecoders{}
	typedNotifications = map[string]decodeFunc[Frame]{}
)

func init() {
	registerRequest(decodeInitialize, decodeValue[Server])
	registerRequest(decodeValue[ThreadStart], decodeValue[Session])
	registerRequest(decodeValue[ThreadResume], decodeValue[Session])
	registerRequest(decodeValue[ThreadRead], decodeValue[ThreadResult])
	registerRequest(decodeValue[ThreadRevert], decodeValue[ThreadResult])
	registerRequest(decodeValue[TurnStart], decodeValue[TurnResult])
	registerRequest(decodeValue[TurnSteer], decodeValue[SteerResult])
	registerRequest(decodeValue[TurnInterrupt], decodeValue[Empty])
	registerRequest(decodeValue[Compact], decodeValue[Empty])
	registerRequest(decodeValue[ListTerminals], decodeTerminals)
	registerRequest(decodeValue[Terminate], decodeValue[Terminated])
	registerRequest(decodeValue[CleanTerminals], decodeValue[Empty])
	registerRequest(decodeApproval, decodeDecision)
	registerRequest(decodeQuestion, decodeReply)

	registerNotification(func(jsontext.Value) (Initialized, error) { return Initialized{}, nil })
	registerNotification(decodeValue[ThreadStarted])
	registerNotification(decodeValue[StatusChanged])
	registerNotification(decodeValue[TurnStarted])
	registerNotification(decodeValue[TurnCompleted])
	registerNotification(decodeValue[ItemStarted])
	registerNotification(decodeValue[ItemCompleted])
	registerNotification(decodeValue[Delta])
	registerNotification(decodeValue[Resolved])
	registerNotification(decodeValue[Error])
}

func registerRequest[P Params, R any](params decodeFunc[P], result decodeFunc[R]) {
	typedRequests[(*new(P)).Method()] = requestDecoders{
		params: func(data jsontext.Value) (Params, error) { return params(data) },
		result: func(data jsontext.Value) (any, error) { return result(data) },
	}
}

func registerNotification[F Frame](decode decodeFunc[F]) {
	typedNotifications[(*new(F)).Method()] = func(data jsontext.Value) (Frame, error) { return decode(data) }
}
