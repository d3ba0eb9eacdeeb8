package interop

import (
	"io"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakeclaude"
	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/internal/offline"
	"github.com/agentsim/agentsim/scenarios/faketest"
)

// A chat is a session in one of the third-party clients.
type chat struct {
	prompt, steer func(text string) // steer is nil if the client does not support steering
	cancel        func()
	// close terminates the client, and returns the session ID.
	close func() string
	*eventStream
}

// An eventStream receives the events of a client: "text TEXT", "approval", "end ok", "end cancelled" or "end ERROR".
type eventStream struct {
	t        *testing.T
	events   chan string
	approved chan struct{}
}

func newEventStream(t *testing.T) *eventStream {
	t.Helper()
	return &eventStream{t: t, events: make(chan string, 1000), approved: make(chan struct{}, 1)}
}

const testTimeout = time.Minute

// expectEvents waits for events in order. It skips other text events, and fails on any other event.
func (s *eventStream) expectEvents(events ...string) {
	s.t.Helper()
	var skipped []string
	for timeout := time.After(testTimeout); len(events) > 0; {
		select {
		case event := <-s.events:
			if event == events[0] {
				events = events[1:]
				continue
			}
			skipped = append(skipped, event)
			if !strings.HasPrefix(event, "text ") {
				s.t.Fatalf("expected %q, got %q", events[0], skipped)
			}
		case <-timeout:
			s.t.Fatalf("timed out waiting for event %q, got %q", events[0], skipped)
		}
	}
}

func (s *eventStream) approveRequest() { s.approved <- struct{}{} }

func (s *eventStream) waitForApproval() {
	s.events <- "approval"
	select {
	case <-s.approved:
	case <-s.t.Context().Done():
	}
}

// startClient starts cmd. The returned stop function closes stdin and waits for the process to exit.
func startClient(t *testing.T, cmd *exec.Cmd) (stdin io.Writer, stdout io.Reader, stop func()) {
	t.Helper()
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err = cmd.StdoutPipe()
	require.NoError(t, err)
	var stderr strings.Builder
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	require.NoError(t, cmd.Start())
	stop = sync.OnceFunc(func() { _, _ = input.Close(), cmd.Wait() })
	t.Cleanup(func() {
		stop()
		if t.Failed() {
			t.Log(stderr.String())
		}
	})
	return input, stdout, stop
}

// The scenario also runs against the real agent, which validates the expectations for the fake.
func TestClients(t *testing.T) {
	for _, client := range []struct {
		name    string
		program faketest.Program
		open    func(t *testing.T, in installation, resumeID string) chat
	}{
		{"codex-acp", fakecodex.Program, newACPChatOpener("codex-acp", "CODEX_PATH", "read-only")},
		{"claude-agent-acp", fakeclaude.Program, newACPChatOpener("claude-agent-acp", "CLAUDE_CODE_EXECUTABLE", "default")},
		{"claude-agent-sdk", fakeclaude.Program, openTypeScriptSDKChat},
		{"claude-agent-sdk-go", fakeclaude.Program, openGoSDKChat},
	} {
		t.Run(client.name+"/real", func(t *testing.T) {
			runClientScenario(t, newInstallation(t, getRealAgentPath(t, client.program.Name)), client.open)
		})
		t.Run(client.name+"/fake", func(t *testing.T) {
			offline.RequirePeer(t, "AGENTSIM_NODE")
			fake := faketest.New(t, client.program)
			sent := runClientScenario(t, newInstallation(t, fake.Path()), client.open)
			assert.Empty(t, cmp.Diff(sent, fake.Recorded()), "-expected +actual")
		})
	}
}

// runClientScenario prompts, approves, steers, cancels and resumes a chat, and returns the sent messages.
func runClientScenario(t *testing.T, in installation, open func(*testing.T, installation, string) chat) (sent []string) {
	t.Helper()
	send := func(sendText func(string), text string) {
		sent = append(sent, text)
		sendText(text)
	}
	c := open(t, in, "")
	send(c.prompt, "say: hello")
	c.expectEvents("text hello", "end ok")

	send(c.prompt, "ask: touch first")
	c.expectEvents("approval")
	c.approveRequest()
	c.expectEvents("text done", "end ok")

	if c.steer != nil {
		send(c.prompt, "ask: touch second")
		c.expectEvents("approval")
		send(c.steer, "say: steered")
		c.approveRequest()
		c.expectEvents("text steered", "end ok")
	}

	send(c.prompt, "hold: working")
	c.expectEvents("text working")
	c.cancel()
	c.expectEvents("end cancelled")
	session := c.close()
	require.NotEmpty(t, session)

	c = open(t, in, session)
	send(c.prompt, "say: back")
	c.expectEvents("text back", "end ok")
	require.Equal(t, session, c.close())
	return sent
}
