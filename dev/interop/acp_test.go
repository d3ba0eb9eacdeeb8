package interop

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/coder/acp-go-sdk"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/internal/offline"
)

// An acpClient is an ACP client without file system or terminal capabilities.
type acpClient struct {
	acp.Client
	*eventStream
}

func (e acpClient) SessionUpdate(_ context.Context, n acp.SessionNotification) error {
	if chunk := n.Update.AgentMessageChunk; chunk != nil && chunk.Content.Text != nil {
		e.events <- "text " + chunk.Content.Text.Text
	}
	return nil
}

func (e acpClient) RequestPermission(_ context.Context, r acp.RequestPermissionRequest) (acp.RequestPermissionResponse, error) {
	e.waitForApproval()
	for _, option := range r.Options {
		if option.Kind == acp.PermissionOptionKindAllowOnce {
			return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(option.OptionId)}, nil
		}
	}
	return acp.RequestPermissionResponse{}, errors.New("permission request has no allow_once option")
}

// newACPChatOpener returns a function that opens a chat through the ACP bridge in the npm package name. The bridge
// reads the agent's path from the environment variable pathVariable. mode must require approval for commands.
func newACPChatOpener(name, pathVariable string, mode acp.SessionModeId) func(*testing.T, installation, string) chat {
	return func(t *testing.T, in installation, resumeID string) chat {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), 3*testTimeout)
		t.Cleanup(cancel)
		script := filepath.Join(offline.RequirePeer(t, "AGENTSIM_NODE_MODULES"), "@agentclientprotocol", name, "dist", "index.js")
		cmd := in.newCommand(ctx, offline.RequirePeer(t, "AGENTSIM_NODE"), script)
		cmd.Env = append(cmd.Env, pathVariable+"="+in.path, "NO_BROWSER=1")
		stdin, stdout, stop := startClient(t, cmd)
		stream := newEventStream(t)
		bridge := acp.NewClientSideConnection(acpClient{eventStream: stream}, stdin, stdout)
		bridge.SetLogger(slog.New(slog.DiscardHandler))

		_, err := bridge.Initialize(ctx, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber})
		require.NoError(t, err)
		session := acp.SessionId(resumeID)
		if resumeID == "" {
			created, err := bridge.NewSession(ctx, acp.NewSessionRequest{Cwd: in.workspace, McpServers: []acp.McpServer{}})
			require.NoError(t, err)
			session = created.SessionId
		} else {
			_, err = bridge.ResumeSession(ctx, acp.ResumeSessionRequest{Cwd: in.workspace, SessionId: session})
			require.NoError(t, err)
		}
		_, err = bridge.SetSessionMode(ctx, acp.SetSessionModeRequest{SessionId: session, ModeId: mode})
		require.NoError(t, err)

		newPromptRequest := func(text string) acp.PromptRequest {
			return acp.PromptRequest{SessionId: session, Prompt: []acp.ContentBlock{acp.TextBlock(text)}}
		}
		return chat{
			eventStream: stream,
			prompt: func(text string) {
				go func() { stream.events <- formatEndEvent(bridge.Prompt(ctx, newPromptRequest(text))) }()
			},
			steer: func(text string) {
				outcome, err := bridge.CallExtension(ctx, "_session/steering", newPromptRequest(text))
				require.NoError(t, err)
				require.Contains(t, string(outcome), "injected")
			},
			cancel: func() { require.NoError(t, bridge.Cancel(ctx, acp.CancelNotification{SessionId: session})) },
			close:  func() string { stop(); return string(session) },
		}
	}
}

func formatEndEvent(response acp.PromptResponse, err error) string {
	switch {
	case err != nil:
		return "end " + err.Error()
	case response.StopReason == acp.StopReasonEndTurn:
		return "end ok"
	}
	return "end " + string(response.StopReason)
}
