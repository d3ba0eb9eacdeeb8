package fakecodex

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake"
	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/sim"
)

// Program is the fake as a replacement for the codex command. It is an opaque handle for package faketest.
var Program = fake.Program{Name: "codex", Versions: listVersions(), Faults: faults, Dialect: dialect, Open: openSession}

var dialect = fake.Dialect{
	ListPoints: listPoints,
	TurnBegins: "out:response:turn/start", FirstOutput: "out:item/agentMessage/delta", WholeOutput: "out:item/completed:agentMessage",
	Approval: "out:item/commandExecution/requestApproval|out:item/tool/requestUserInput", TurnEnds: "out:turn/completed",
	Delta: "out:item/agentMessage/delta", DeltaPrefix: `{"method":"item/agentMessage/delta",`,
	Stray: func([]byte) string { return `{"method":"skills/changed","params":{}}` },
}

const usage = `A fake Codex that calls no model and runs no command.

Usage: codex app-server [-c KEY=VALUE]... [--enable FEATURE]... [--disable FEATURE]... [--listen stdio://]
       codex login status | logout | mcp list [--json]
       codex --version
`

func openSession(launch *fake.Launch) (*fake.Session, error) {
	args, err := parseArgs(launch.Args)
	switch {
	case err != nil:
		fmt.Fprintf(launch.Stderr, "error: %v\n\n%s", err, usage)
		return nil, fake.ExitCode(2)
	case args.showVersion:
		fmt.Fprintln(launch.Stdout, "codex-cli", launch.Version)
		return nil, nil //nolint:nilnil // --version starts no session.
	case args.showHelp:
		fmt.Fprint(launch.Stdout, usage)
		return nil, nil //nolint:nilnil // --help starts no session.
	}
	sys := &operatingSystem{store: launch.Store, homeVariable: launch.Getenv("CODEX_HOME"), unsavedChanges: map[string][]change{}, parkedThreads: map[string]*thread{}}
	cwd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	if sys.home, err = filepath.Abs(cmp.Or(sys.homeVariable, filepath.Join(cmp.Or(launch.Getenv("HOME"), launch.Getenv("USERPROFILE")), ".codex"))); err != nil {
		return nil, err
	}
	if sys.config, err = readConfig(sys.getConfigPath(), args.overrides); err != nil {
		return nil, err
	}
	if output, isProbe := probes[args.subcommand]; isProbe {
		if strings.HasPrefix(args.subcommand, "mcp") && len(sys.config.MCPServers) > 0 {
			return nil, fmt.Errorf("the fake does not implement %q with configured MCP servers", args.subcommand)
		}
		fmt.Fprint(launch.Stdout, output.stdout)
		fmt.Fprint(launch.Stderr, output.stderr)
		return nil, fake.ExitCode(output.exitCode)
	}
	return (&codex{profile: sys.config.newProfile(launch.Version, cwd), system: sys}).newSession(launch.Stderr), nil
}

type arguments struct {
	showVersion, showHelp bool
	subcommand            string
	overrides             []string
}

// A probe is the output of a subcommand with which hosts inspect an installation.
type probe struct {
	stdout, stderr string
	exitCode       int
}

// probes holds the output of a Codex that has no account and no MCP servers, by subcommand.
var probes = map[string]probe{
	"login status":    {stderr: "Not logged in\n", exitCode: 1},
	"logout":          {stderr: "Not logged in\n"},
	"mcp list":        {stdout: "No MCP servers configured yet. Try `codex mcp add my-tool -- my-command`.\n"},
	"mcp list --json": {stdout: "[]\n"},
}

// Options of the real command that have no effect on the fake: those of "codex", and those of "codex app-server".
var (
	rootFlags     = []string{"--strict-config", "--search", "--oss"}
	rootOptions   = []string{"-m", "--model", "-s", "--sandbox", "-a", "--ask-for-approval", "-C", "--cd", "-p", "--profile"}
	serverFlags   = []string{"--stdio", "--strict-config", "--analytics-default-enabled", "--startup-sign-out"}
	serverOptions = []string{"--startup-client-info", "--cloud-skills-snapshot", "--code-mode-host"}
)

func parseArgs(args []string) (parsed arguments, err error) {
	flags, options := rootFlags, rootOptions
	for ; len(args) > 0; args = args[1:] {
		if _, isProbe := probes[strings.Join(args, " ")]; isProbe && parsed.subcommand == "" {
			parsed.subcommand = strings.Join(args, " ")
			return parsed, nil
		}
		name, value, hasInlineValue := strings.Cut(args[0], "=")
		if rest, isShortOption := strings.CutPrefix(args[0], "-c"); isShortOption && rest != "" {
			name, value, hasInlineValue = "-c", strings.TrimPrefix(rest, "="), true
		}
		valueOptions := []string{"-c", "--config", "--enable", "--disable", "--listen", "--model-provider"}
		if !hasInlineValue && (slices.Contains(options, name) || slices.Contains(valueOptions, name)) {
			args = args[1:]
			if len(args) == 0 {
				return parsed, fmt.Errorf("a value is required for '%s' but none was supplied", name)
			}
			value = args[0]
		}
		switch {
		case (name == "--version" || name == "-V") && parsed.subcommand == "":
			return arguments{showVersion: true}, nil
		case name == "--help" || name == "-h" || name == "help":
			return arguments{showHelp: true}, nil
		case name == "app-server" && parsed.subcommand == "":
			parsed.subcommand, flags, options = name, serverFlags, serverOptions
		case name == "-c" || name == "--config":
			parsed.overrides = append(parsed.overrides, value)
		case name == "--model-provider" && parsed.subcommand != "":
			parsed.overrides = append(parsed.overrides, "model_provider="+quoteString(value))
		case name == "--enable" || name == "--disable":
			parsed.overrides = append(parsed.overrides, fmt.Sprintf("features.%s=%t", value, name == "--enable"))
		case name == "--listen" && value == "stdio://", slices.Contains(flags, name), slices.Contains(options, name):
		default:
			return parsed, fmt.Errorf("unexpected argument '%s' found: the fake serves only app-server, on stdio", args[0])
		}
	}
	if parsed.subcommand == "" {
		return parsed, errors.New("the fake serves only app-server")
	}
	return parsed, nil
}

// turnOpenDelay is the time from the turn/start response to turn/started. Codex takes 2 to 75 ms.
const turnOpenDelay = 5 * time.Millisecond

// retryDelay is the backoff before the first retry of a model call.
const retryDelay = 200 * time.Millisecond

// invalidLine is delivered to the node for an input line that is not a frame.
type invalidLine struct{ line, reason string }

func (n *codex) newSession(stderr io.Writer) *fake.Session {
	codec := &wire.Codec{Dialect: n.dialect, Now: n.system.getTimeMs}
	return &fake.Session{
		Node: n, Save: n.saveThreads, Hidden: n.isHiddenMessage, Lag: map[string]time.Duration{actionOpenTurn: turnOpenDelay, actionRetry: retryDelay},
		SetRules: func(rules []agent.Rule) { n.rules = rules },
		Decode: func(line []byte) any {
			frame, err := codec.Decode(line)
			if err != nil {
				fmt.Fprintln(stderr, "ERROR Failed to deserialize JSONRPCMessage:", err)
				return invalidLine{line: ctl.TruncateLine(line), reason: err.Error()}
			}
			return wire.Burst{frame}
		},
		Encode: func(msg any) fake.Lines {
			return fake.LinesOf(msg.(wire.Burst), func(text []byte, frame wire.Frame) []byte {
				return append(codec.Append(text, frame), '\n')
			})
		},
		Signal: func(signal os.Signal) any {
			if signal == syscall.SIGTERM && !n.isLegacy() {
				return sigtermMessage{}
			}
			return nil
		},
	}
}

// isHiddenMessage reports whether msg concerns a thread that is not shown to the user.
func (n *codex) isHiddenMessage(msg any) bool {
	var id string
	switch msg := msg.(type) {
	case sim.Action:
		id = msg.Subject
	case wire.Burst:
		request, _ := msg[0].(wire.Request)
		switch p := request.Params.(type) {
		case wire.ThreadStart:
			return n.isHiddenThread(p.Ephemeral)
		case wire.TurnStart:
			if t := n.findThread(p.Thread); t != nil && t.Details.Ephemeral && p.OutputSchema != "" {
				return true
			}
			id = p.Thread
		case wire.TurnInterrupt:
			id = p.Thread
		}
	}
	t := n.findThread(id)
	return t != nil && t.isHidden
}
