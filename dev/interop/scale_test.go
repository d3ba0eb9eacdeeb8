package interop

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/scenarios/faketest"
)

// An agentProtocol is the minimal subset of an agent's protocol that a host needs to run a turn.
type agentProtocol struct {
	args              []string
	initializeRequest string
	initializedText   string
	// openChat starts or resumes a chat. It is a no-op for Claude, which uses command-line arguments instead.
	openChat         func(c *agentConnection, resumeID string) error
	formatResumeArgs func(id string) []string
	formatPrompt     func(chat, text string) string
	turnEndText      string
}

var agentProtocols = map[string]agentProtocol{
	"codex": {
		args:              []string{"app-server"},
		initializeRequest: `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"host","version":"1"}}}`, initializedText: `"id":1`,
		openChat: func(c *agentConnection, resumeID string) error {
			if resumeID == "" {
				return c.sendAndWait(`{"id":2,"method":"thread/start","params":{}}`, `"id":2`)
			}
			return c.sendAndWait(fmt.Sprintf(`{"id":2,"method":"thread/resume","params":{"threadId":%q}}`, resumeID), `"id":2`)
		},
		formatResumeArgs: func(string) []string { return nil },
		formatPrompt: func(chat, text string) string {
			return fmt.Sprintf(`{"id":3,"method":"turn/start","params":{"threadId":%q,"input":[{"type":"text","text":%q}]}}`, chat, text)
		},
		turnEndText: `"method":"turn/completed"`,
	},
	"claude": {
		args:              strings.Fields("--output-format stream-json --verbose --input-format stream-json --include-partial-messages"),
		initializeRequest: `{"type":"control_request","request_id":"1","request":{"subtype":"initialize"}}`, initializedText: `"control_response"`,
		openChat:         func(*agentConnection, string) error { return nil },
		formatResumeArgs: func(id string) []string { return []string{"--resume=" + id} },
		formatPrompt: func(_, text string) string {
			return fmt.Sprintf(`{"type":"user","message":{"role":"user","content":%q}}`, text)
		},
		turnEndText: `"type":"result"`,
	},
}

// An agentConnection is a connection to an agent process over stdio.
type agentConnection struct {
	agentProtocol
	cmd      *exec.Cmd
	stdin    io.WriteCloser
	stdout   *bufio.Reader
	chatID   string // thread or session ID
	lastLine []byte
}

func connectAgent(d agentProtocol, cmd *exec.Cmd) (*agentConnection, error) {
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c := &agentConnection{agentProtocol: d, cmd: cmd, stdin: stdin, stdout: bufio.NewReaderSize(stdout, 64<<10)}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return c, c.sendAndWait(d.initializeRequest, d.initializedText)
}

var chatIDPattern = regexp.MustCompile(`(?:"thread":\{"id"|"session_id"):"([^"]+)"`)

// sendAndWait writes line, then reads until a line contains expectedText.
func (c *agentConnection) sendAndWait(line, expectedText string) error {
	defer time.AfterFunc(testTimeout, func() { _ = c.cmd.Process.Kill() }).Stop()
	if _, err := io.WriteString(c.stdin, line+"\n"); err != nil {
		return err
	}
	return c.readUntil(expectedText)
}

func (c *agentConnection) readUntil(expectedText string) (err error) {
	for text := []byte(expectedText); err == nil; {
		c.lastLine, err = c.stdout.ReadBytes('\n')
		if bytes.Contains(c.lastLine, text) {
			break
		}
	}
	if id := chatIDPattern.FindSubmatch(c.lastLine[:min(len(c.lastLine), 4096)]); id != nil {
		c.chatID = string(id[1])
	}
	return err
}

func (c *agentConnection) runTurn(text string) error {
	if err := c.sendAndWait(c.formatPrompt(c.chatID, "say: "+text), c.turnEndText); err != nil {
		return err
	}
	if !bytes.Contains(c.lastLine, []byte(text)) {
		return fmt.Errorf("last frame of the turn does not contain %q: %s", text, c.lastLine)
	}
	return nil
}

func (c *agentConnection) killProcess() { _, _ = c.cmd.Process.Kill(), c.cmd.Wait() }

// launchAndRunTurn starts a process of agent, opens a chat or resumes resumeID, and runs a turn that replies with text.
func (in installation) launchAndRunTurn(tb testing.TB, agent, resumeID, text string) (*agentConnection, error) {
	tb.Helper()
	d := agentProtocols[agent]
	cmd := in.newCommand(tb.Context(), in.path, d.args...)
	cmd.Stderr = tb.Output()
	if resumeID != "" {
		cmd.Args = append(cmd.Args, d.formatResumeArgs(resumeID)...)
	}
	c, err := connectAgent(d, cmd)
	if c != nil {
		tb.Cleanup(c.killProcess)
	}
	if err == nil {
		err = d.openChat(c, resumeID)
	}
	if err == nil {
		err = c.runTurn(text)
	}
	return c, err
}

func TestConcurrentProcessesHaveUniqueChatIDs(t *testing.T) {
	processCount := 200
	if testing.Short() {
		processCount = 10
	}
	for _, program := range programs {
		t.Run(program.Name, func(t *testing.T) {
			fake := faketest.New(t, program)
			in := newInstallation(t, fake.Path())
			texts, chatIDs := make([]string, processCount), make([]string, processCount)
			var hosts sync.WaitGroup
			for i := range processCount {
				texts[i] = fmt.Sprintf("say: chat-%03d", i)
				hosts.Go(func() { // Each process runs until test cleanup.
					c, err := in.launchAndRunTurn(t, program.Name, "", texts[i][len("say: "):])
					if assert.NoError(t, err) {
						chatIDs[i] = c.chatID
					}
				})
			}
			hosts.Wait()
			require.ElementsMatch(t, texts, fake.Recorded())
			slices.Sort(chatIDs)
			require.Len(t, slices.Compact(chatIDs), processCount, "chat IDs must be unique")
		})
	}
}

// The delay before each kill increases, so that kills occur before the prompt is read, during streaming and during saving.
func TestChatResumesAfterKillDuringTurn(t *testing.T) {
	const killCount = 30
	for _, program := range programs {
		t.Run(program.Name, func(t *testing.T) {
			fake := faketest.New(t, program)
			in, chat := newInstallation(t, fake.Path()), ""
			for i := range killCount {
				c, err := in.launchAndRunTurn(t, program.Name, chat, fmt.Sprint("launch-", i))
				require.NoError(t, err)
				if chat == "" {
					chat = c.chatID
				}
				require.Equal(t, chat, c.chatID)
				_, err = fmt.Fprintln(c.stdin, c.formatPrompt(chat, "say: "+strings.Repeat("word ", 200)))
				require.NoError(t, err)
				for sendTime := time.Now(); time.Since(sendTime) < time.Duration(i)*300*time.Microsecond; {
					runtime.Gosched()
				}
				c.killProcess()
			}
			require.Contains(t, fake.Recorded(), fmt.Sprint("say: launch-", killCount-1))
		})
	}
}
