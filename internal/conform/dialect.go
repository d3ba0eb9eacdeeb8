package conform

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/agentsim/agentsim/internal/recording"
)

// A dialect holds the launch arguments, frame formats and comparison rules of one agent.
type dialect struct {
	args []string // prepended to the arguments of every launch step
	env  []string
	// formatRequest returns a request frame. fields is a JSON object.
	formatRequest func(id int, name, fields string) string
	// responsePrefix is the prefix of a response frame's name.
	responsePrefix string
	// answerFormat is the fmt format of the host's response. Its operands are the request id and the body.
	answerFormat string
	// macros are steps that expand to other steps. $ARGS expands to the step's argument, and $TEXT to the
	// argument as a JSON string.
	macros map[string][]string
	// unorderedPairs are the pairs of frames that the real agent has been observed to send in either order,
	// with the same meaning.
	unorderedPairs [][2]string
	// ignoredFrames matches the frames that depend on the machine.
	ignoredFrames string
	// catalogResponses matches the responses whose content depends on the installation. Only their names are compared.
	catalogResponses string
	// exitOptions are the options of choices that the fake makes while exiting, when it can no longer report them.
	exitOptions []string
}

var dialects = map[string]dialect{
	"codex": {
		args: []string{"app-server"},
		formatRequest: func(id int, method, params string) string {
			return fmt.Sprintf(`{"id":%d,"method":%q,"params":%s}`, id, method, params)
		},
		responsePrefix: "out:response",
		answerFormat:   `{"id":%s,"result":%s}`,
		macros: map[string][]string{
			"connect": {
				"launch $ARGS",
				`call initialize {"clientInfo":{"name":"host","version":"1.0.0"},"capabilities":{"experimentalApi":true}}`,
				`send {"method":"initialized"}`,
			},
			"open":      {"connect $ARGS", `call thread/start {"cwd":"/workspace"}`, "wait thread/started"},
			"resume":    {"connect $ARGS", `call thread/resume {"threadId":"$thread.id"}`},
			"prompt":    {`call turn/start {"threadId":"$thread.id","input":[{"type":"text","text":$TEXT}],"clientUserMessageId":"$new"}`},
			"steer":     {`call turn/steer {"threadId":"$thread.id","expectedTurnId":"$turn.id","input":[{"type":"text","text":$TEXT}],"clientUserMessageId":"$new"}`},
			"interrupt": {`call turn/interrupt {"threadId":"$thread.id","turnId":"$turn.id"}`},
			"history":   {`call thread/read {"threadId":"$thread.id","includeTurns":true}`},
			"allow":     {`answer {"decision":"accept"}`},
			"deny":      {`answer {"decision":"decline"}`},
		},
		unorderedPairs: [][2]string{
			{"warning", "response:turn/start"},
			{"remoteControl/status/changed", "response"},
			{"thread/status/changed:active", "item/completed:commandExecution"},
			{"mcpServer/startupStatus/updated", "response|thread/started|thread/status/changed|thread/tokenUsage/updated|thread/goal/cleared|deprecationNotice|warning"},
			{"thread/queue/changed|thread/settings/updated", "response"},
		},
		ignoredFrames: "configWarning",
		catalogResponses: "response:initialize|response:account/read|response:model/list|response:config/read|" +
			"response:configRequirements/read|response:skills/list|response:hooks/list|response:collaborationMode/list|" +
			"response:mcpServerStatus/list|response:experimentalFeature/list|response:permissionProfile/list",
		exitOptions: []string{"loses the message"},
	},
	"claude": {
		args: strings.Fields("--output-format stream-json --verbose --input-format stream-json " +
			"--permission-prompt-tool=stdio --include-partial-messages --replay-user-messages"),
		env: []string{"CLAUDE_CODE_ENTRYPOINT=sdk-ts", "CLAUDE_AGENT_SDK_VERSION=0.3.328", "CLAUDE_CODE_SDK_READS_SESSION_STATE=1"},
		formatRequest: func(id int, subtype, fields string) string {
			rest := strings.TrimSpace(strings.TrimPrefix(fields, "{"))
			if rest != "}" {
				rest = "," + rest
			}
			return fmt.Sprintf(`{"type":"control_request","request_id":"req_%d","request":{"subtype":%q%s}`, id, subtype, rest)
		},
		responsePrefix: "out:control_response",
		answerFormat:   `{"type":"control_response","response":{"subtype":"success","request_id":%s,"response":%s}}`,
		macros: map[string][]string{
			"connect":   {"launch $ARGS", "call initialize"},
			"open":      {"connect $ARGS"},
			"resume":    {"connect $ARGS --resume=$session_id"},
			"prompt":    {`send {"type":"user","session_id":"","parent_tool_use_id":null,"uuid":"$new","message":{"role":"user","content":[{"type":"text","text":$TEXT}]}}`},
			"steer":     {"prompt $ARGS"},
			"interrupt": {"call interrupt $ARGS"},
			"allow":     {`answer {"behavior":"allow","updatedInput":$request.input}`},
			"deny":      {`answer {"behavior":"deny","message":"No"}`},
		},
		unorderedPairs: [][2]string{
			{"system:informational", "system:init"},
		},
		catalogResponses: "control_response:initialize|control_response:get_settings|control_response:get_context_usage|" +
			"control_response:reload_skills|control_response:get_session_cost",
		exitOptions: []string{"result-before-exit", "exit-before-result"},
	},
}

func (d dialect) canReorder(a, b string) bool {
	return slices.ContainsFunc(d.unorderedPairs, func(pair [2]string) bool {
		return recording.Matches(pair[0], a) && recording.Matches(pair[1], b) ||
			recording.Matches(pair[0], b) && recording.Matches(pair[1], a)
	})
}

func (d dialect) isIgnored(name string) bool {
	return d.ignoredFrames != "" && recording.Matches(d.ignoredFrames, name)
}

// arrayElementPattern matches the path of a value inside an array.
var arrayElementPattern = regexp.MustCompile(`\.\d+(\.|$)`)

// getLaunchArgs returns the arguments of spawn. If spawn has Codex settings instead of Argv, it converts them to arguments.
func (d dialect) getLaunchArgs(spawn recording.Note) ([]string, error) {
	if len(spawn.Argv) > 0 {
		return slices.Clone(spawn.Argv[1:]), nil
	}
	args := slices.Clone(d.args)
	if prompt, ok := spawn.Rest["compact_prompt"].(string); ok {
		args = append(args, "-c", fmt.Sprintf("compact_prompt=%q", prompt))
	}
	if retries, ok := spawn.Rest["stream_max_retries"].(float64); ok {
		args = append(args, "-c", fmt.Sprintf("model_providers.mock.stream_max_retries=%v", retries))
	}
	config, _ := spawn.Rest["config"].(string)
	var settings map[string]any
	if err := toml.Unmarshal([]byte(config), &settings); err != nil {
		return nil, fmt.Errorf("config of the spawn entry: %w", err)
	}
	for _, node := range flattenJSON(settings) {
		if _, isTable := node.value.(map[string]any); !isTable && !arrayElementPattern.MatchString(node.path) {
			args = append(args, "-c", node.path[1:]+"="+encodeJSON(node.value))
		}
	}
	features, _ := spawn.Rest["features"].(string)
	for feature := range strings.Lines(features) {
		args = append(args, "-c", "features."+strings.Join(strings.Fields(feature), ""))
	}
	return args, nil
}
