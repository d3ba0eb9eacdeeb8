package fakeclaude

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsim/agentsim/fakeclaude/internal/cli"
	"github.com/agentsim/agentsim/fakeclaude/internal/facts"
	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/fake"
)

// Program is the fake as a program that accepts Claude Code's arguments. Pass it to faketest.New.
var Program = fake.Program{
	Name: "claude", Versions: facts.ListVersions(), Faults: faults, Dialect: dialect, Open: openProgram,
	HangupStatus: 129,
}

const helpText = `Usage: claude [options] [prompt]

A fake Claude Code. It accepts Claude Code's options, calls no model and runs no command.

  claude -p PROMPT [--output-format text|json|stream-json]
  claude --input-format stream-json --output-format stream-json --verbose [--resume ID]
  claude auth status [--json|--text]
  claude mcp list
  claude --version

The prompt scripts the reply: "say: TEXT", "hold: TEXT", "ask: COMMAND", "background: COMMAND",
"question: TEXT" or "fail: TEXT". Join steps with " ;; ", as in "think: hm ;; run: echo hi ;; say: done".
"agentsim ctl" arms faults and releases held output.`

const authStatus = `{
  "loggedIn": true,
  "authMethod": "api_key",
  "apiProvider": "firstParty",
  "analyticsDisabled": true,
  "loginExpiresAt": null,
  "apiKeySource": "ANTHROPIC_API_KEY"
}`

func openProgram(l *fake.Launch) (*fake.Session, error) {
	printOutput := func(text string) (*fake.Session, error) {
		_, err := fmt.Fprintln(l.Stdout, text)
		return nil, err
	}
	if len(l.Args) >= 2 && l.Args[0] == "auth" && l.Args[1] == "status" {
		if slices.Contains(l.Args, "--text") {
			return printOutput("API key: ANTHROPIC_API_KEY")
		}
		return printOutput(authStatus)
	}
	f, errorMessage := cli.Parse(l.Args)
	errorMessage = cmp.Or(errorMessage, f.FindConflict(), f.FindUnsupportedOption())
	switch subcommand := cli.FindSubcommand(l.Args, f); {
	case subcommand == "mcp list":
		return printOutput("No MCP servers configured. Use `claude mcp add` to add a server.")
	case subcommand != "":
		return nil, failWithMessage(l, "error: the fake Claude Code does not support the subcommand '"+subcommand+"'")
	case f.Has("--version"):
		return printOutput(l.Version + " (Claude Code)")
	case f.Has("--help"):
		return printOutput(helpText)
	case errorMessage != "":
		return nil, failWithMessage(l, errorMessage)
	}
	policy, err := readPolicy(l, f)
	if err != nil {
		return nil, err
	}
	return newProcessAdapter(l, f, policy).openSession(readLaunch(l, f))
}

func failWithMessage(l *fake.Launch, errorMessage string) error {
	fmt.Fprintln(l.Stderr, errorMessage)
	return fake.ExitCode(1)
}

func isEnvEnabled(l *fake.Launch, name string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(l.Getenv(name)))
}

func readLaunch(l *fake.Launch, f cli.Flags) wire.Launch {
	launch := wire.Launch{
		SessionID: f.Value("--session-id"), Resume: f.Value("--resume"), Fork: f.Has("--fork-session"),
		Replay: f.Has("--replay-user-messages"), Partial: f.Has("--include-partial-messages"),
		Prompts: f.Value("--permission-prompt-tool") == "stdio", ResumeTurn: isEnvEnabled(l, facts.ResumeTurnEnv),
		Model: resolveModel(facts.FindProfile(l.Version), cmp.Or(f.Value("--model"), l.Getenv("ANTHROPIC_MODEL"))), Mode: f.Value("--permission-mode"),
	}
	if f.Has("--dangerously-skip-permissions") {
		launch.Mode = bypassMode
	} else if launch.Mode == "manual" {
		launch.Mode = ""
	}
	for _, states := range []wire.States{wire.SDKStates, wire.PublicStates} {
		if isEnvEnabled(l, string(states)) {
			launch.States = states
		}
	}
	return launch
}

const (
	defaultRetries = 10
	maxRetries     = 100
	maxPromptBytes = 64 << 20
)

func readPolicy(l *fake.Launch, f cli.Flags) (p policy, err error) {
	p = policy{
		profile: facts.FindProfile(l.Version), homeDirectory: cmp.Or(l.Getenv("HOME"), l.Getenv("USERPROFILE")),
		gateway: "localhost", retryLimit: defaultRetries, resumeError: f.ValidateResumeID(),
		allowRules: f.SplitRules("--allowed-tools"), denyRules: f.SplitRules("--disallowed-tools"),
	}
	if p.workingDirectory, err = os.Getwd(); err != nil {
		return p, err
	}
	if base, err := url.Parse(l.Getenv("ANTHROPIC_BASE_URL")); err == nil && base.Host != "" {
		p.gateway = base.Host
	}
	if retries, err := strconv.Atoi(l.Getenv("CLAUDE_CODE_MAX_RETRIES")); err == nil {
		p.retryLimit = min(retries, maxRetries)
	}
	p.cutRetryLimit, p.requiresJSON = p.retryLimit, f.Has("--json-schema")
	p.expectsDirectories = slices.Contains(f.SplitRules("--initialize-fields"), "additionalDirectories")
	p.maxTurns, _ = strconv.Atoi(f.Value("--max-turns")) // A non-numeric value means no limit.
	p.canBypass = f.Has("--dangerously-skip-permissions") || f.Has("--allow-dangerously-skip-permissions") ||
		f.Value("--permission-mode") == bypassMode
	selectedTools := f.SplitRules("--tools")
	for _, tool := range builtInTools {
		isSelected := slices.Contains(selectedTools, tool) || tool == wire.Agent && slices.Contains(selectedTools, agentToolAlias)
		isDefault := tool != wire.TaskCreate || isEnvEnabled(l, "CLAUDE_CODE_ENABLE_TODO_TOOLS")
		if !isSelected && (!isDefault || f.Has("--tools") && !slices.Contains(selectedTools, "default")) {
			p.denyRules = append(p.denyRules, tool)
		}
	}
	if f.Value("--input-format") != cli.StreamJSON {
		p.prompt, err = readPrompt(l, f)
	}
	return p, err
}

// readPrompt returns the prompt of a one-shot launch. Unlike Claude Code, it reads standard input only if
// there is no prompt argument, so that it does not block when the host leaves the pipe open.
func readPrompt(l *fake.Launch, f cli.Flags) (string, error) {
	if len(f[""]) > 0 && f[""][0] != "" {
		return f[""][0], nil
	}
	text, err := io.ReadAll(io.LimitReader(l.Stdin, maxPromptBytes+1))
	switch {
	case err != nil:
		return "", err
	case len(text) > maxPromptBytes:
		return "", fmt.Errorf("the prompt on standard input is larger than %d MiB", maxPromptBytes>>20)
	case strings.TrimSpace(string(text)) == "":
		return "", failWithMessage(l, "Error: Input must be provided either through stdin or as a prompt argument when using --print")
	}
	return strings.TrimPrefix(string(text), "\ufeff"), nil
}
