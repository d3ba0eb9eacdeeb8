// Package cli parses a command line as Claude Code does, with the same error messages.
package cli

import (
	"fmt"
	"slices"
	"strings"
	"uuid"
)

// flagSpecs lists Claude Code's options in its notation, with aliases separated by "|". The fake
// accepts all of them, but most have no effect.
const flagSpecs = `-v|-V|--version -h|--help -p|--print -c|--continue -r|--resume=[value] -d|--debug=[filter]
	-d2e|--debug-to-stderr -n|--name=<name> -w|--worktree=[name] --bg|--background
	--output-format=<format> --input-format=<format> --permission-mode=<mode> --permission-prompt-tool=<tool>
	--session-id=<uuid> --model=<model> --max-turns=<turns> --tools=<tools...>
	--allowedTools|--allowed-tools=<tools...> --disallowedTools|--disallowed-tools=<tools...>
	--verbose --include-partial-messages --replay-user-messages --fork-session --no-session-persistence
	--dangerously-skip-permissions --allow-dangerously-skip-permissions

	--add-dir=<directories...> --betas=<betas...> --channels=<servers...> --file=<specs...> --mcp-config=<configs...>
	--dangerously-load-development-channels=<servers...>
	--cloud=[value] --from-pr=[value] --prompt-suggestions=[value] --remote=[value] --rc|--remote-control=[name] --teleport=[session]

	--advisor=<model> --agent=<agent> --agent-color=<color> --agent-id=<id> --agent-name=<name> --agent-type=<type>
	--agents=<json-or-file> --append-subagent-system-prompt=<prompt> --append-subagent-system-prompt-file=<file>
	--append-system-prompt=<prompt> --append-system-prompt-file=<file> --attach-serve=<session_id> --autocompact=<tokens>
	--client-data-url=<url> --correlation-id=<id> --debug-file=<path> --deep-link-last-fetch=<ms> --deep-link-repo=<slug>
	--effort=<level> --environment=<environment_id> --fallback-model=<model> --fast-mode=<on> --forward-home-settings=<true>
	--inherit-permission-mode=<mode> --initialize-fields=<names> --json-schema=<schema> --lead-verify-key=<key>
	--managed-settings=<json> --max-budget-usd=<amount> --max-thinking-tokens=<tokens> --messaging-socket-path=<path>
	--metadata=<pair> --on-branch=<branch> --parent-session-id=<id> --permission-prompts=<target>
	--plan-mode-instructions=<instructions> --plugin-dir=<path> --plugin-dir-no-mcp=<path> --plugin-url=<url> --pool=<pool_id>
	--prefill=<text> --proactivity=<level> --project-config-root=<dir> --ref=<ref> --remote-control-session-name-prefix=<prefix>
	--resume-drops-turn=<id> --resume-session-at=<id> --rewind-files=<id> --runner-declares=<names> --sdk-url=<url>
	--session-began-as-copy=<value> --setting-sources=<sources> --settings=<file-or-json> --system-prompt=<prompt>
	--system-prompt-file=<file> --system-prompt-snapshot=<on> --task-budget=<tokens> --team-name=<name> --teammate-mode=<mode>
	--thinking=<mode> --thinking-display=<display> --watch-artifact=<artifact> --watch-artifact-no-autoreact=<artifact> --workload=<tag>

	--agents-view-if-allowed --allow-account-switch --allow-other-models --await-claim --await-initialize --ax-screen-reader --bare --brief --chrome
	--deep-link-origin --desktop --disable-slash-commands --enable-auth-status --enable-auto-mode
	--exclude-dynamic-system-prompt-sections --forward-subagent-text --hard-fail --hold-repository-while-parked
	--host-auth-is-org-sign-in --ide --include-hook-events --include-unsupported-models --init --init-only --maintenance
	--managed-settings-in-initialize --no-chrome --plan-mode-required --reply-on-resume --restricted --safe-mode
	--session-mirror --status --strict-mcp-config --tmux`

var allowedValues = map[string][]string{
	"--output-format":   {"text", "json", "stream-json"},
	"--input-format":    {"text", "stream-json"},
	"--permission-mode": {"acceptEdits", "auto", "bypassPermissions", "manual", "dontAsk", "plan"},
}

// Flags maps the last alias of each given option to its values. The key "" holds the positional arguments.
type Flags map[string][]string

// Has reports whether the option name was given.
func (f Flags) Has(name string) bool { return f[name] != nil }

// Value returns the last value of the option name, or "".
func (f Flags) Value(name string) string {
	if values := f[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func lookUpFlag(flagName string) (name, operand string) {
	for spec := range strings.FieldsSeq(flagSpecs) {
		names, operand, _ := strings.Cut(spec, "=")
		for alias := range strings.SplitSeq(names, "|") {
			if alias == flagName {
				return names[strings.LastIndex(names, "|")+1:], operand
			}
		}
	}
	return "", ""
}

// Parse parses args like Claude Code's parser, which supports optional and variadic option values.
// On failure it returns that parser's error message.
func Parse(args []string) (f Flags, errorMessage string) {
	isOption := func(arg string) bool { return len(arg) > 1 && arg[0] == '-' }
	for f = (Flags{}); len(args) > 0; {
		arg := args[0]
		args = args[1:]
		if arg == "--" {
			f[""] = append(f[""], args...)
			break
		}
		if !isOption(arg) {
			f[""] = append(f[""], arg)
			continue
		}
		flagName, value, inline := strings.Cut(arg, "=")
		name, operand := lookUpFlag(flagName)
		required := strings.HasPrefix(operand, "<")
		switch {
		case name == "" || inline && operand == "":
			return nil, "error: unknown option '" + arg + "'"
		case inline || operand == "":
		case len(args) > 0 && (required || !isOption(args[0])):
			value, args = args[0], args[1:]
		case required:
			return nil, fmt.Sprintf("error: option '%s %s' argument missing", name, operand)
		}
		if name == "--permission-mode" && value == "default" {
			value = "manual" // "default" is an alias.
		}
		if allowed := allowedValues[name]; allowed != nil && !slices.Contains(allowed, value) {
			return nil, fmt.Sprintf("error: option '%s %s' argument '%s' is invalid. Allowed choices are %s.",
				name, operand, value, strings.Join(allowed, ", "))
		}
		f[name] = append(f[name], value)
		for ; !inline && strings.HasSuffix(operand, "...>") && len(args) > 0 && !isOption(args[0]); args = args[1:] {
			f[name] = append(f[name], args[0])
		}
	}
	return f, ""
}

// SplitRules splits the values of name, such as "Bash(git log *),Edit", at commas and spaces outside parentheses.
func (f Flags) SplitRules(name string) []string {
	inParentheses := false
	return strings.FieldsFunc(strings.Join(f[name], ","), func(r rune) bool {
		inParentheses = r == '(' || inParentheses && r != ')'
		return !inParentheses && (r == ',' || r == ' ')
	})
}

// FindConflict returns the error message for incompatible options, or "".
func (f Flags) FindConflict() string {
	streamsIn, streamsOut := f.Value("--input-format") == StreamJSON, f.Value("--output-format") == StreamJSON
	switch id := f.Value("--session-id"); {
	case id != "" && (f.Has("--resume") || f.Has("--continue")) && !f.Has("--fork-session"):
		return "Error: --session-id with --continue or --resume also needs --fork-session."
	case id != "" && !IsUUID(id):
		return "Error: Invalid session ID. Must be a valid UUID."
	case streamsIn && !streamsOut:
		return "Error: --input-format=stream-json requires output-format=stream-json."
	case f.Has("--replay-user-messages") && !streamsIn:
		return "Error: --replay-user-messages requires both --input-format=stream-json and --output-format=stream-json."
	case f.Has("--include-partial-messages") && !streamsOut:
		return "Error: --include-partial-messages requires --print and --output-format=stream-json."
	case streamsOut && !f.Has("--verbose"):
		return "Error: When using --print, --output-format=stream-json requires --verbose"
	case f.Has("--resume") && f.Value("--resume") == "":
		return resumeUsage
	}
	return ""
}

// ValidateResumeID returns the error message for a --resume value that is not a UUID, or "". Claude
// Code reports this error only after the session lookup fails.
func (f Flags) ValidateResumeID() string {
	if id := f.Value("--resume"); id != "" && !IsUUID(id) {
		return resumeUsage + `. Provided value "` + id + `" is not a UUID and does not match any session title.`
	}
	return ""
}

// IsUUID reports whether id is a UUID in the 36-character form that session ids use.
func IsUUID(id string) bool {
	_, err := uuid.Parse(id)
	return len(id) == 36 && err == nil
}

// StreamJSON is the format in which each line is a frame.
const StreamJSON = "stream-json"

const resumeUsage = "Error: --resume requires a valid session ID or session title when used with --print. " +
	"Usage: claude -p --resume <session-id|title>"

// subcommands lists Claude Code's subcommands and their aliases.
const subcommands = `accept-program agents attach auth auto-mode doctor gateway import install kill logs mcp plugin plugins
	purge respawn rm setup-token stop ultrareview update upgrade`

// FindSubcommand returns the subcommand in args with its first operand, such as "auth login", or "". f is
// the result of [Parse], which is nil if the subcommand has options of its own. With --print, only args[0] can be a subcommand.
func FindSubcommand(args []string, f Flags) string {
	isSubcommand := func(words []string) bool {
		return len(words) > 0 && slices.Contains(strings.Fields(subcommands), words[0])
	}
	if !isSubcommand(args) {
		args = f[""]
		if f.Has("--print") || !isSubcommand(args) {
			return ""
		}
	}
	if len(args) > 1 && !strings.HasPrefix(args[1], "-") {
		return args[0] + " " + args[1]
	}
	return args[0]
}

// unsupportedOptions select a mode other than a local session, so ignoring them would run the wrong command.
const unsupportedOptions = `--background --cloud --desktop --from-pr --init-only --remote --remote-control --rewind-files --sdk-url
	--status --teleport --tmux`

// FindUnsupportedOption returns the error message for the first of unsupportedOptions in f, or "".
func (f Flags) FindUnsupportedOption() string {
	for name := range strings.FieldsSeq(unsupportedOptions) {
		if f.Has(name) {
			return "error: the fake Claude Code does not support the option '" + name + "'"
		}
	}
	return ""
}
