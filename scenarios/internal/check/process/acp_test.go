package process

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/check/external"
)

const permissionRequest = `{"jsonrpc":"2.0","id":"a","method":"session/request_permission","params":{"options":[
	{"optionId":"ever","kind":"allow_always"},{"optionId":"never","kind":"reject_always"},{"optionId":"no","kind":"reject_once"}]}}`

func TestClientAnswersEveryValidRequest(t *testing.T) {
	for name, c := range map[string]struct {
		input    string
		command  driver.Command
		expected string
	}{
		"no allow_once option":  {input: permissionRequest, command: driver.Command{Op: driver.Answer, ID: `"a"`, Allow: true}, expected: `"optionId":"ever"`},
		"reject_once preferred": {input: permissionRequest, command: driver.Command{Op: driver.Answer, ID: `"a"`}, expected: `"optionId":"no"`},
		"Stop":                  {input: permissionRequest, command: driver.Command{Op: driver.Stop}, expected: `"outcome":"cancelled"`},
		"extension method":      {input: `{"jsonrpc":"2.0","id":7,"method":"_x/pick","params":{"options":{"a":1}}}`, expected: `"code":-32601`},
	} {
		_, written := runClient(t, func(client *acpClient, receive func(string)) {
			receive(c.input)
			client.SendCommand(c.command)
		})
		assert.Contains(t, written, c.expected, name)
	}
}

// runClient calls script with a client whose host echoes its input. It returns what the client emitted and wrote.
func runClient(t *testing.T, script func(client *acpClient, receive func(line string))) (emitted []any, written string) {
	t.Helper()
	cat, err := exec.LookPath("cat")
	if err != nil {
		t.Skip("needs cat on PATH")
	}
	host := &hostSupervisor{redact: strings.NewReplacer().Replace, command: []string{cat}, emit: func(value any) { emitted = append(emitted, value) }}
	i, err := host.startInstance(func(_ *instance, line []byte) { written += string(line) + "\n" }, func(*instance, string) {})
	require.NoError(t, err)
	client := &acpClient{hostSupervisor: host, current: i, permissions: map[string][]option{}, callbacks: map[string]func(result, error){}}
	script(client, func(line string) { client.handleLine(i, []byte(line)) })
	i.CloseInput()
	host.workers.Wait()
	host.Close()
	return emitted, written
}

var sendCommand = driver.Command{Op: driver.Send, ID: "m1", Text: "hello"}

func TestClientReportsProtocolViolations(t *testing.T) {
	for line, expected := range map[string]string{
		`{"jsonrpc":"2.0","id":1,"result":{"stopReason":"broken"}}`: `no stopReason "broken"`,
		`{"jsonrpc":"2.0","id":9,"result":{}}`:                      "which is not open",
		`debug output`:                                              "only JSON-RPC 2.0 messages",
	} {
		emitted, _ := runClient(t, func(client *acpClient, receive func(string)) {
			client.SendCommand(sendCommand)
			receive(line)
		})
		err, _ := emitted[len(emitted)-1].(error)
		require.ErrorIs(t, err, external.ErrProtocol, line)
		assert.ErrorContains(t, err, expected)
	}
}

func TestClientCancelsPermissionRequestThatCrossesStop(t *testing.T) {
	_, written := runClient(t, func(client *acpClient, receive func(string)) {
		client.SendCommand(sendCommand)
		client.SendCommand(driver.Command{Op: driver.Stop})
		receive(permissionRequest)
	})
	assert.Contains(t, written, `"outcome":"cancelled"`)
}

func TestFailedLoadIsStartFailureOnlyAfterCompletedTurn(t *testing.T) {
	for _, hasHistory := range []bool{false, true} {
		emitted, written := runClient(t, func(client *acpClient, receive func(string)) {
			client.sessionID, client.hasHistory = "s", hasHistory
			client.call("initialize", object{}, client.openSession)
			receive(`{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}}`)
			receive(`{"jsonrpc":"2.0","id":2,"error":{"code":-32603,"message":"no such session"}}`)
		})
		assert.Equal(t, !hasHistory, strings.Contains(written, "session/new"))
		if hasHistory {
			require.Len(t, emitted, 1)
			assert.IsType(t, blackbox.HostStartFailed{}, emitted[0])
		}
	}
}

func TestTranscriptJoinsChunksByMessageID(t *testing.T) {
	replayed := transcript{isReplaying: true}
	for _, messageID := range []string{"a", "b"} {
		for _, text := range []string{"hel", "lo"} {
			chunk := update{Kind: "user_message_chunk", MessageID: messageID}
			chunk.Content.Text = text
			replayed.applyUpdate(chunk)
		}
	}
	row := driver.Row{Role: driver.User, Text: "hello"}
	assert.Empty(t, cmp.Diff([]driver.Row{row, row}, replayed.rows), "-expected +actual")
}
