package interop

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	claude "github.com/severity1/claude-agent-sdk-go"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakeclaude"
	"github.com/agentsim/agentsim/internal/offline"
	"github.com/agentsim/agentsim/scenarios/faketest"
)

// copyScripts copies testdata to a temporary directory with a node_modules link, and returns the directory.
func copyScripts(tb testing.TB) string {
	tb.Helper()
	dir := tb.TempDir()
	require.NoError(tb, os.CopyFS(dir, os.DirFS("testdata")))
	require.NoError(tb, os.Symlink(offline.RequirePeer(tb, "AGENTSIM_NODE_MODULES"), filepath.Join(dir, "node_modules")))
	return dir
}

// compileScripts type-checks the scripts, and returns a directory with NAME.mjs for each NAME.mts.
func compileScripts(tb testing.TB) string {
	tb.Helper()
	dir := copyScripts(tb)
	args := strings.Fields("node_modules/typescript/bin/tsc --strict --skipLibCheck --module nodenext --target es2025 --types node hooks.mts sdk.mts stub.mts")
	tsc := installation{workspace: dir, env: []string{}}.newCommand(tb.Context(), offline.RequirePeer(tb, "AGENTSIM_NODE"), args...)
	output, err := tsc.CombinedOutput()
	require.NoError(tb, err, "%s", output)
	return dir
}

func TestScriptsPassTypeCheck(t *testing.T) { compileScripts(t) }

func TestSDKHooksAndMCPServer(t *testing.T) {
	const expected = `UserPromptSubmit
calc connected mcp__calc__add
PreToolUse {"command":"touch made"}
PostToolUse {"command":"touch made"}
Stop
result success denials 0
UserPromptSubmit
calc connected mcp__calc__add
PreToolUse {"command":"touch secret"}
Stop
result success denials 1
`
	for name, path := range map[string]string{"real": getRealAgentPath(t, "claude"), "fake": faketest.New(t, fakeclaude.Program).Path()} {
		ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
		defer cancel()
		app := newInstallation(t, path).newCommand(ctx, offline.RequirePeer(t, "AGENTSIM_NODE"), filepath.Join(copyScripts(t), "hooks.mts"), path)
		app.Stderr = t.Output()
		actual, err := app.Output()
		require.NoError(t, err, name)
		// The SDK may call a hook before the script has read the preceding frames, so the line order varies.
		require.ElementsMatch(t, strings.Split(expected, "\n"), strings.Split(string(actual), "\n"), name)
	}
}

func openTypeScriptSDKChat(t *testing.T, in installation, resumeID string) chat {
	t.Helper()
	stdin, stdout, stop := startClient(t, in.newCommand(t.Context(), offline.RequirePeer(t, "AGENTSIM_NODE"), filepath.Join(copyScripts(t), "sdk.mts"), in.path, resumeID))
	stream, session := newEventStream(t), ""
	writeCommand := func(words ...any) { _, _ = fmt.Fprintln(stdin, words...) } // The reader reports a client exit as an "exit" event.
	var reader sync.WaitGroup
	reader.Go(func() {
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			if id, ok := strings.CutPrefix(lines.Text(), "session "); ok {
				session = id
			} else if lines.Text() == "approval" {
				stream.waitForApproval()
				writeCommand("approve")
			} else {
				stream.events <- lines.Text()
			}
		}
		stream.events <- "exit"
	})
	prompt := func(text string) { writeCommand("prompt", text) }
	return chat{
		eventStream: stream, prompt: prompt, steer: prompt,
		cancel: func() { writeCommand("cancel") },
		close:  func() string { stop(); reader.Wait(); return session },
	}
}

func openGoSDKChat(t *testing.T, in installation, resumeID string) chat {
	t.Helper()
	t.Setenv("PATH", filepath.Dir(in.path)+string(os.PathListSeparator)+os.Getenv("PATH")) // The SDK finds claude only through PATH.
	stream, session := newEventStream(t), ""
	options := []claude.Option{
		claude.WithCwd(in.workspace), claude.WithPartialStreaming(), claude.WithPermissionMode(claude.PermissionModeDefault),
		claude.WithPermissionPromptToolName("stdio"),
		claude.WithCanUseTool(func(_ context.Context, _ string, input map[string]any, _ claude.ToolPermissionContext) (claude.PermissionResult, error) {
			stream.waitForApproval()
			allow := claude.NewPermissionResultAllow()
			allow.UpdatedInput = input
			return allow, nil
		}),
	}
	for _, pair := range in.env {
		name, value, _ := strings.Cut(pair, "=")
		options = append(options, claude.WithEnvVar(name, value))
	}
	if resumeID != "" {
		options = append(options, claude.WithResume(resumeID))
	}
	client := claude.NewClient(options...)
	require.NoError(t, client.Connect(t.Context()))
	var reader sync.WaitGroup
	messages := client.ReceiveMessages(t.Context())
	reader.Go(func() {
		for message := range messages {
			switch message := message.(type) {
			case *claude.StreamEvent:
				if delta, _ := message.Event["delta"].(map[string]any); delta["type"] == "text_delta" {
					stream.events <- fmt.Sprint("text ", delta["text"])
				}
			case *claude.ResultMessage:
				session = message.SessionID
				stream.events <- "end " + strings.NewReplacer("success", "ok", "error_during_execution", "cancelled").Replace(message.Subtype)
			}
		}
	})
	stop := sync.OnceFunc(func() { _ = client.Disconnect(); reader.Wait() })
	t.Cleanup(stop)
	return chat{
		eventStream: stream,
		prompt:      func(text string) { require.NoError(t, client.Query(t.Context(), text)) },
		cancel:      func() { require.NoError(t, client.Interrupt(t.Context())) },
		close:       func() string { stop(); return session },
	}
}
