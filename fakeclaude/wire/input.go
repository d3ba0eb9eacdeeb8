package wire

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

// DecodeInput decodes a line written by a host. For input that makes Claude Code exit, it returns an
// error with Claude Code's message. Input that Claude Code ignores decodes to [Unknown].
func DecodeInput(line []byte) (Frame, error) {
	if !jsontext.Value(line).IsValid(lenientOptions) {
		return nil, newParseError(line, "SyntaxError")
	}
	parsed := gjson.ParseBytes(line)
	if parsed.Type == gjson.Null {
		return nil, newParseError(line, "TypeError")
	}
	switch f := parseFields(parsed); f.getString("type") {
	case "user":
		return decodeMessage(f)
	case "control_request":
		if !f.hasMember("request") {
			return nil, inputError("Error: Missing request on control_request")
		}
		return decodeRequest(f), nil
	case "control_response":
		return decodeAnswer(f.getObject("response")), nil
	}
	return Unknown{JSON(parsed.Raw)}, nil
}

// An inputError is an error with Claude Code's exact message.
type inputError string

func (c inputError) Error() string { return string(c) }

func newParseError(line []byte, errorName string) error {
	kind := "unknown"
	for _, frameType := range []string{"user", "control_request", "control_response"} {
		if bytes.HasPrefix(line, []byte(`{"type":"`+frameType+`"`)) {
			kind = frameType
		}
	}
	charCount := 0 // in UTF-16 code units, like a JavaScript string length
	for _, r := range string(line) {
		charCount += utf16.RuneLen(r)
	}
	return inputError(fmt.Sprintf("Error parsing streaming input line (type=%s, %d chars): %s", kind, charCount, errorName))
}

func decodeMessage(f fields) (Frame, error) {
	message := f.getObject("message")
	if role := message.getString("role"); role != "user" {
		return nil, inputError("Error: Expected message role 'user', got '" + cmp.Or(role, "undefined") + "'")
	}
	if content := message.getRaw("content"); content == "" || content == `""` {
		message["content"] = gjson.Parse(`"(no content)"`)
	}
	text, raw := message.decodeContent()
	return Message{
		UUID: f.getString("uuid"), Text: text, Content: raw, Priority: Priority(f.getString("priority")),
		NoQuery: f["shouldQuery"].Type == gjson.False, Origin: f.getRaw("origin"),
	}, nil
}

// decodeContent returns the text of a message, and its raw content unless that is a single text block.
func (f fields) decodeContent() (string, JSON) {
	if !f["content"].IsArray() {
		return f.getString("content"), f.getRaw("content")
	}
	var texts []string
	isSingleTextBlock := true
	for i, item := range f["content"].ForEach {
		block := parseFields(item)
		if block.getString("type") == "text" {
			texts = append(texts, block.getString("text"))
		}
		isSingleTextBlock = i.Num == 0 && len(block) == 2
	}
	if isSingleTextBlock && len(texts) == 1 {
		return texts[0], ""
	}
	return strings.Join(texts, "\n"), f.getRaw("content")
}

func decodeRequest(frame fields) Frame {
	id, f := frame.decodeRequestID(), frame.getObject("request")
	switch f.getString("subtype") {
	case "initialize":
		return Initialize{ID: id, Options: f.marshalWithout("subtype")}
	case "interrupt":
		return Interrupt{ID: id, CancelQueued: f.getBool("cancel_queued")}
	case "cancel_async_message":
		return Withdraw{ID: id, UUID: f.getString("message_uuid")}
	case "stop_task":
		if f["task_id"].Type == gjson.String {
			return StopTask{ID: id, TaskID: f.getString("task_id")}
		}
	}
	return Request{ID: id, Subtype: f.getString("subtype"), Params: f.marshalWithout("subtype")}
}

// decodeAnswer decodes the control responses that both the host and the agent send.
func decodeAnswer(f fields) Frame {
	id, body := f.decodeRequestID(), f.getObject("response")
	if f.getString("subtype") == "error" {
		return Failure{ID: id, Error: f.getString("error"), Code: f.getString("error_code")}
	}
	answer := Answer{
		ID: id, Behavior: body.getString("behavior"), Message: body.getString("message"),
		Interrupt: body.getBool("interrupt"), Input: body.getRaw("updatedInput"),
	}
	if answer.Behavior == "" {
		return Success{ID: id, Body: f.getRaw("response")}
	}
	for name := range answer.buildBody() {
		delete(body, name)
	}
	answer.Rest = body.marshalWithout()
	return answer
}
