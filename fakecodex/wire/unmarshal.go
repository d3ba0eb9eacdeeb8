package wire

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"maps"
	"slices"
	"strings"
)

// jsonOptions holds the marshalers and unmarshalers of the types whose JSON differs from their fields.
var jsonOptions json.Options

func init() { //nolint:gochecknoinits //nolint:gochecknoinits // The unmarshalers refer to jsonOptions, which would be an initialization cycle.
	jsonOptions = json.JoinOptions(json.WithUnmarshalers(json.JoinUnmarshalers(
		newUnmarshaler(decodeRaw), newUnmarshaler(decodeTier), newUnmarshaler(decodeStatus), newUnmarshaler(decodeThread),
		newUnmarshaler(decodeTurn), newUnmarshaler(decodeItem), newUnmarshaler(decodeInput),
		newUnmarshaler(func(data jsontext.Value) (ID, error) { return ID(data), nil }),
		json.UnmarshalFromFunc(skipNonString),
	)), json.WithMarshalers(json.JoinMarshalers(
		json.MarshalFunc(func(v Raw) ([]byte, error) { return []byte(v), nil }),
		json.MarshalFunc(func(v Input) ([]byte, error) { return []byte(Dialect{}.Format("%", v)), nil }),
	)))
}

var errTypeMismatch = errors.New("JSON value does not match the result type of the request")

func decodeValue[T any](data jsontext.Value) (value T, err error) {
	err = json.Unmarshal(data, &value, jsonOptions)
	return value, err
}

func newUnmarshaler[T any](decode decodeFunc[T]) *json.Unmarshalers {
	return json.UnmarshalFunc(func(data []byte, target *T) (err error) {
		*target, err = decode(data)
		return err
	})
}

// skipNonString skips a non-string value for a string field. The fields that Codex uses are
// already validated, and Codex ignores the type of the others.
func skipNonString(d *jsontext.Decoder, _ *string) error {
	if d.PeekKind() == '"' {
		return errors.ErrUnsupported
	}
	return d.SkipValue()
}

// Unmarshal decodes r into target, a pointer to a struct with JSON tags whose fields may have this package's types.
func (r Raw) Unmarshal(target any) error {
	if r == "" {
		return nil
	}
	return json.Unmarshal([]byte(r), target, jsonOptions)
}

func nilIfEmpty[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return list
}

func decodeRaw(data jsontext.Value) (Raw, error) {
	if data.Kind() == 'n' {
		return "", nil
	}
	data = data.Clone()
	err := data.Compact()
	return Raw(data), err
}

func decodeStatus(data jsontext.Value) (ThreadStatus, error) {
	s, err := decodeValue[struct {
		Type  string   `json:"type"`
		Flags []string `json:"activeFlags"`
	}](data)
	return ThreadStatus(append(s.Flags, s.Type)[0]), err
}

func decodeTier(data jsontext.Value) (Tier, error) {
	if data.Kind() == 'n' {
		return "default", nil
	}
	return Tier(unquoteString(data)), nil
}

func decodeThread(data jsontext.Value) (Thread, error) {
	type fields Thread
	t, err := decodeValue[fields](data)
	t.Turns = nilIfEmpty(t.Turns)
	return Thread(t), err
}

func decodeTurn(data jsontext.Value) (Turn, error) {
	t, err := decodeValue[struct {
		ID          string     `json:"id"`
		Status      Status     `json:"status"`
		Items       []Item     `json:"items"`
		View        View       `json:"itemsView"`
		Error       *TurnError `json:"error"`
		StartedAt   *int64     `json:"startedAt"`
		CompletedAt *int64     `json:"completedAt"`
		DurationMs  *int64     `json:"durationMs"`
	}](data)
	orUnset := func(time *int64) int64 {
		if time == nil {
			return Unset
		}
		return *time
	}
	return Turn{
		ID: t.ID, Status: t.Status, Items: nilIfEmpty(t.Items), View: t.View, Error: t.Error,
		StartedAt: orUnset(t.StartedAt), CompletedAt: orUnset(t.CompletedAt), DurationMs: orUnset(t.DurationMs),
	}, err
}

func decodeItem(data jsontext.Value) (Item, error) {
	header, err := decodeValue[struct {
		Type          ItemType `json:"type"`
		ID            string   `json:"id"`
		StartedAtMs   int64    `json:"startedAtMs"`
		CompletedAtMs int64    `json:"completedAtMs"`
	}](data)
	item := Item{Type: header.Type, ID: header.ID, StartedAtMs: header.StartedAtMs, CompletedAtMs: header.CompletedAtMs}
	if err != nil || !slices.Contains([]ItemType{UserMessage, AgentMessage, CommandExecution}, item.Type) {
		return item, err // Other item types use the same member names with different JSON types.
	}
	body, err := decodeValue[struct {
		Content  Input  `json:"content"`
		ClientID string `json:"clientId"`
		Text     string `json:"text"`
		Command  string `json:"command"`
		Status   Status `json:"status"`
		Cwd      string `json:"cwd"`
		Process  string `json:"processId"`
		Output   string `json:"aggregatedOutput"`
		ExitCode int    `json:"exitCode"`
	}](data)
	item.Input, item.ClientID = body.Content, body.ClientID
	item.Text += body.Text + unwrapShellCommand(body.Command)
	if item.Type == CommandExecution {
		item.Run = &Execution{Status: body.Status, Cwd: body.Cwd, Process: body.Process, Output: body.Output, ExitCode: body.ExitCode}
	}
	return item, err
}

// decodeInput normalizes input as Codex does: it drops unknown members of text parts and adds default values.
func decodeInput(data jsontext.Value) (Input, error) {
	parts, err := decodeValue[[]struct {
		Type     string         `json:"type"`
		Text     string         `json:"text"`
		Elements []Raw          `json:"text_elements"`
		Detail   jsontext.Value `json:"detail"`
	}](data)
	if err != nil {
		return Input{}, err
	}
	if len(parts) == 1 && parts[0].Type == "text" && len(parts[0].Elements) == 0 {
		return Input{Text: parts[0].Text}, nil
	}
	rawParts, err := decodeValue[[]Raw](data)
	var text strings.Builder
	for i, part := range parts {
		switch {
		case (part.Type == "image" || part.Type == "localImage") && part.Detail == nil:
			rawParts[i] = rawParts[i][:len(rawParts[i])-1] + `,"detail":null}`
		case part.Type == "text":
			text.WriteString(part.Text)
			rawParts[i] = Dialect{}.Format(`{"type":"text","text":%,"text_elements":%}`, part.Text, part.Elements)
		}
	}
	return Input{Text: text.String(), Parts: Dialect{}.Format("%", rawParts)}, err
}

func decodeInitialize(data jsontext.Value) (Initialize, error) {
	var p struct {
		Client struct {
			Name    string `json:"name"`
			Version string `json:"version"`
		} `json:"clientInfo"`
		Capabilities struct {
			Experimental bool     `json:"experimentalApi"`
			OptOut       []string `json:"optOutNotificationMethods"`
		} `json:"capabilities"`
	}
	err := json.Unmarshal(data, &p)
	return Initialize{Client: p.Client.Name, Version: p.Client.Version, Experimental: p.Capabilities.Experimental, OptOut: p.Capabilities.OptOut}, err
}

func decodeTerminals(data jsontext.Value) (Terminals, error) {
	list, err := decodeValue[Terminals](data)
	return Terminals{Data: nilIfEmpty(list.Data)}, err
}

func decodeApproval(data jsontext.Value) (Approval, error) {
	approval, err := decodeValue[Approval](data)
	approval.Command = unwrapShellCommand(approval.Command)
	return approval, err
}

func decodeQuestion(data jsontext.Value) (Question, error) {
	p, err := decodeValue[struct {
		Question
		Questions []struct {
			Key  string `json:"id"`
			Text string `json:"question"`
		} `json:"questions"`
	}](data)
	if len(p.Questions) > 0 {
		p.Key, p.Text = p.Questions[0].Key, p.Questions[0].Text
	}
	return p.Question, err
}

// decodeDecision returns the decision's name, which is a string or the only key of an object.
func decodeDecision(data jsontext.Value) (Decision, error) {
	r, err := decodeValue[struct {
		Decision any `json:"decision"`
	}](data)
	switch decision := r.Decision.(type) {
	case string:
		return Decision(decision), nil
	case map[string]any:
		if names := slices.Collect(maps.Keys(decision)); len(names) == 1 {
			return Decision(names[0]), nil
		}
	}
	return "", errors.Join(err, errTypeMismatch)
}

func decodeReply(data jsontext.Value) (Reply, error) {
	r, err := decodeValue[struct {
		Answers map[string]struct {
			Answers []string `json:"answers"`
		} `json:"answers"`
	}](data)
	if len(r.Answers) == 0 {
		return Reply{}, errors.Join(err, errTypeMismatch)
	}
	key := slices.Min(slices.Collect(maps.Keys(r.Answers)))
	return Reply{Key: key, Text: strings.Join(r.Answers[key].Answers, ", ")}, err
}
