package playback_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/agentsim/agentsim/fakeclaude"
	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/scenarios/playback"
)

func TestMain(m *testing.M) {
	fakeclaude.Program.MainIfInstalled()
	goleak.VerifyTestMain(m)
}

func scanUntil(t *testing.T, lines *bufio.Scanner, text string) string {
	t.Helper()
	for lines.Scan() {
		if strings.Contains(lines.Text(), text) {
			return lines.Text()
		}
	}
	require.FailNow(t, "no line contains "+text)
	return ""
}

func TestFaultIsArmedAfterPrecedingUserAction(t *testing.T) {
	directory := t.TempDir()
	path, err := fakeclaude.Program.Install(directory)
	require.NoError(t, err)
	scenarioPath := filepath.Join(directory, "test.scenario")
	require.NoError(t, os.WriteFile(scenarioPath, []byte(`agent claude
claude fault unfamiliar-event
desk send "ask: make"
desk decline
desk send "hold: work"
claude fault refuse-interrupt
desk stop
claude release`), 0o600))
	s, err := playback.Load(scenarioPath)
	require.NoError(t, err)
	outputReader, outputWriter := io.Pipe()
	go func() {
		outputWriter.CloseWithError(playback.Play(t.Context(), s, ctl.Dir(filepath.Join(directory, ctl.AdjacentDirName)), outputWriter, outputWriter))
	}()
	instructions := bufio.NewScanner(outputReader)

	scanUntil(t, instructions, "ask: make")
	agent := exec.CommandContext(t.Context(), path, "--output-format", "stream-json", "--verbose", "--input-format", "stream-json", "--permission-prompt-tool=stdio")
	stdin, _ := agent.StdinPipe()
	stdout, _ := agent.StdoutPipe()
	require.NoError(t, agent.Start())
	frames := bufio.NewScanner(stdout)
	sendMessage := func(text string) {
		fmt.Fprintf(stdin, `{"type":"user","message":{"role":"user","content":%q}}`+"\n", text)
	}

	sendMessage("ask: make")
	scanUntil(t, frames, "rate_limit_event")
	id := regexp.MustCompile(`"request_id":"[^"]*"`).FindString(scanUntil(t, frames, "can_use_tool"))
	scanUntil(t, instructions, "Decline the prompt.")
	fmt.Fprintln(stdin, `{"type":"control_response","response":{"subtype":"success",`+id+`,"response":{"behavior":"deny","message":"no"}}}`)
	scanUntil(t, instructions, "hold: work")
	sendMessage("wrong message")
	scanUntil(t, instructions, "another message")
	sendMessage("hold: work")
	scanUntil(t, instructions, "Press Stop.")
	fmt.Fprintln(stdin, `{"type":"control_request","request_id":"stop","request":{"subtype":"interrupt"}}`)
	assert.Contains(t, scanUntil(t, frames, `"stop"`), `"error"`)
	assert.Contains(t, scanUntil(t, frames, `"type":"result"`), `"result":"work"`)

	scanUntil(t, instructions, "That is all.")
	assert.False(t, instructions.Scan())
	require.NoError(t, instructions.Err())
	require.NoError(t, stdin.Close())
	require.NoError(t, agent.Wait())
}
