package wire

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
)

// A Dialect is the protocol variant of one Codex release. The zero value is the dialect of 0.169.0.
type Dialect struct {
	Legacy bool // 0.142.5
	Minor  int  // the minor version of a release after 0.169.0, such as 177
}

// The minor versions of the legacy and the default dialect.
const legacyMinor, defaultMinor = 142, 169

func (d Dialect) getMinor() int {
	if d.Legacy {
		return legacyMinor
	}
	return cmp.Or(d.Minor, defaultMinor)
}

// Nullable is a string that encodes as null if it is empty.
type Nullable string

// Format expands a JSON template. Each % is replaced by the JSON of the next element of values,
// and text between < and > is omitted in the legacy dialect. If that text starts with a minor
// version and a space, it is omitted in every earlier release. An empty [Raw] encodes as null.
func (d Dialect) Format(template string, values ...any) Raw {
	w := writer{Dialect: d, text: make([]byte, 0, 2*len(template))}
	w.writeTemplate(template, values...)
	return Raw(w.text)
}

type writer struct {
	Dialect
	text []byte
}

func (w *writer) writeTemplate(template string, values ...any) {
	sectionStart, sectionMinor := 0, 0
	for {
		i := strings.IndexAny(template, "%<>")
		if i < 0 {
			w.text = append(w.text, template...)
			return
		}
		w.text = append(w.text, template[:i]...)
		directive := template[i]
		switch {
		case directive == '%':
			w.writeValue(values[0])
			values = values[1:]
		case directive == '<':
			sectionStart, sectionMinor = len(w.text), defaultMinor
			if next := template[i+1]; '0' <= next && next <= '9' {
				digits, _, _ := strings.Cut(template[i+1:], " ")
				sectionMinor, _ = strconv.Atoi(digits)
				i += len(digits) + 1
			}
		case w.getMinor() < sectionMinor:
			w.text = w.text[:sectionStart]
		}
		template = template[i+1:]
	}
}

func (w *writer) writeValue(value any) {
	switch v := value.(type) {
	case nil:
		w.text = append(w.text, "null"...)
	case string:
		w.text, _ = jsontext.AppendQuote(w.text, v) // Invalid UTF-8 is replaced with U+FFFD.
	case Nullable:
		w.writeValue(nullIf(v == "", string(v)))
	case Raw:
		w.text = append(w.text, v...)
		if v == "" {
			w.writeValue(nil)
		}
	case ID:
		w.writeValue(Raw(v))
	case bool:
		w.text = strconv.AppendBool(w.text, v)
	case int:
		w.writeValue(int64(v))
	case int64:
		w.text = strconv.AppendInt(w.text, v, 10)
	case []string:
		writeList(w, v)
	case []Raw:
		writeList(w, v)
	case []Turn:
		writeList(w, v)
	case []Item:
		writeList(w, v)
	case []Terminal:
		writeList(w, v)
	default:
		w.writeObject(v)
	}
}

// nullIf returns nil, which encodes as null, if isAbsent is true, and value otherwise.
func nullIf[T any](isAbsent bool, value T) any {
	if isAbsent {
		return nil
	}
	return value
}

func writeList[T any](w *writer, list []T) {
	w.text = append(w.text, '[')
	for i, v := range list {
		if i > 0 {
			w.text = append(w.text, ',')
		}
		w.writeValue(v)
	}
	w.text = append(w.text, ']')
}

func (w *writer) writeObject(value any) {
	switch v := value.(type) {
	case Thread:
		w.writeThread(v)
	case ThreadStatus:
		w.writeStatus(v)
	case Turn:
		var root any = v.ID
		if v.Root != "" {
			root = v.Root
		}
		w.writeTemplate(`{"id":%,<177 "clientTurnId":null,><"rootTurnId":%,>"items":%,"itemsView":%,"status":%,"error":%,"startedAt":%,"completedAt":%,"durationMs":%}`,
			v.ID, root, v.Items, string(v.View), string(v.Status), nullIf(v.Error == nil, v.Error),
			nullIf(v.StartedAt == Unset, v.StartedAt), nullIf(v.CompletedAt == Unset, v.CompletedAt), nullIf(v.DurationMs == Unset, v.DurationMs))
	case *TurnError:
		w.writeTemplate(`{"message":%,"codexErrorInfo":%,"additionalDetails":%<,"misalignment":null>}`, v.Message, v.Info, Nullable(v.Details))
	case Item:
		w.writeItem(v)
	case Input:
		if v.Parts != "" {
			w.writeValue(v.Parts)
		} else {
			w.writeTemplate(`[{"type":"text","text":%,"text_elements":[]}]`, v.Text)
		}
	case Terminal:
		w.writeTemplate(`{"itemId":%,"processId":%,"command":%,"cwd":%,"osPid":null,"cpuPercent":null,"rssKb":null}`, v.Item, v.Process, v.Command, v.Cwd)
	default:
		text, err := json.Marshal(v, jsonOptions, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			panic(fmt.Sprintf("wire: marshal %T: %v", v, err))
		}
		w.text = append(w.text, text...)
	}
}

func (w *writer) writeStatus(s ThreadStatus) {
	switch s {
	case Active:
		w.writeTemplate(`{"type":"active","activeFlags":[]}`)
	case WaitingOnApproval, WaitingOnUserInput:
		w.writeTemplate(`{"type":"active","activeFlags":[%]}`, string(s))
	default:
		w.writeTemplate(`{"type":%}`, string(s))
	}
}

func (w *writer) writeThread(t Thread) {
	var environments Raw
	if t.Status != NotLoaded {
		environments = w.Format(`[{"environmentId":"local","cwd":%,"runtimeWorkspaceRoots":[%]}]`, t.Cwd, t.Cwd)
	}
	w.writeTemplate(`{"id":%,<"environments":%,"extra":null,>"sessionId":%,"forkedFromId":%,<"attachedToThreadId":null,>"parentThreadId":%,`,
		t.ID, environments, cmp.Or(t.Parent, t.ID), Nullable(t.ForkOf), Nullable(t.Parent))
	w.writeTemplate(`"preview":%,"ephemeral":%,<"section":null,"sectionEnteredAt":null,"projectId":null,"historyMode":"paginated",>"modelProvider":%,`,
		t.Preview, t.Ephemeral, t.Provider)
	w.writeTemplate(`<"model":%,"reasoningEffort":%,>"createdAt":%,"updatedAt":%,"recencyAt":%,"status":%,"path":%,"cwd":%,"cliVersion":%,`,
		t.Model, Nullable(t.Effort), t.CreatedAt, t.UpdatedAt, t.UpdatedAt, t.Status, Nullable(t.Path), t.Cwd, t.Version)
	source, threadSource, nickname := Raw(`"vscode"`), Nullable(""), Nullable("")
	if t.Parent != "" {
		threadSource, nickname = "subagent", "Curie"
		source = w.Format(`{"subAgent":{"thread_spawn":{"parent_thread_id":%,"depth":1,"agent_path":null,"agent_nickname":%,"agent_role":null}}}`, t.Parent, nickname)
	}
	w.writeTemplate(`<"originator":%,>"source":%,<"canAcceptDirectInput":%,>"threadSource":%,"agentNickname":%,"agentRole":null,`,
		Nullable(t.Origin), source, nullIf(!t.AcceptsInput, true), threadSource, nickname)
	w.writeTemplate(`"gitInfo":null,"name":%,<"daybreakEnabled":null,><177 "daybreakProgramPropagationEnrolled":false,>"turns":%}`, Nullable(t.Name), t.Turns)
}

func (w *writer) writeItem(item Item) {
	w.writeTemplate(`{"type":%,"id":%`, string(item.Type), item.ID)
	switch item.Type {
	case UserMessage:
		w.writeTemplate(`,"clientId":%,"content":%`, Nullable(item.ClientID), item.Input)
	case AgentMessage:
		w.writeTemplate(`,"text":%,"phase":null,"memoryCitation":null<,"moderation":null,"delivery":null,"questions":null><182 ,"fileEnvironment":null>`, item.Text)
	case CommandExecution:
		run, source := item.Run, "unifiedExecStartup"
		if run.Process == "" {
			source = "agent"
		}
		isUnfinished := run.Process == "" || run.Status == InProgress
		w.writeTemplate(`<,"pluginId":null,"scriptPath":null>`)
		w.writeCommand(item.Text, run.Cwd)
		w.writeTemplate(`,"processId":%,"source":%,"status":%,"aggregatedOutput":%,"exitCode":%,"durationMs":%`, Nullable(run.Process), source,
			string(run.Status), Nullable(run.Output), nullIf(isUnfinished, run.ExitCode), nullIf(isUnfinished, item.CompletedAtMs-item.StartedAtMs))
	default:
		if item.Members != "" {
			w.writeTemplate(`,%`, item.Members[1:len(item.Members)-1])
		}
	}
	w.writeTemplate(`<,"startedAtMs":%,"completedAtMs":%>}`,
		nullIf(item.StartedAtMs == 0, item.StartedAtMs), nullIf(item.CompletedAtMs == 0, item.CompletedAtMs))
}

func (w *writer) writeCommand(command, cwd string) {
	w.writeTemplate(`,"command":%,"cwd":%,"commandActions":[{"type":"unknown","command":%}]`, shellquote.Join("/bin/bash", "-lc", command), cwd, command)
}

// unwrapShellCommand returns the argument of a "SHELL -c" or "SHELL -lc" wrapper, or command if it has none.
func unwrapShellCommand(command string) string {
	args, _ := shellquote.Split(command)
	if len(args) == 3 && (args[1] == "-c" || args[1] == "-lc") {
		return args[2]
	}
	return command
}

// Prefix returns the command prefix that Codex proposes for permanent approval: the arguments of the first simple command.
func (a Approval) Prefix() []string {
	end := strings.IndexAny(a.Command+";", ";&|\n")
	if args, err := shellquote.Split(a.Command[:end]); err == nil {
		return args
	}
	return strings.Fields(a.Command[:end])
}
