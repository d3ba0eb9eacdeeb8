//go:build unix

package compatibility_test

import (
	"bufio"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A workspace runs the current programs with a private AGENTSIM_DIR.
type workspace struct {
	binDirectory   string
	stateDirectory string
}

func TestPrograms(t *testing.T) {
	binDirectory := t.TempDir()
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", binDirectory, "../../cmd/...").CombinedOutput()
	require.NoError(t, err, "%s", output)

	for name, test := range map[string]func(*testing.T, workspace){
		"CommandsAndFlags": testCommandsAndFlags,
		"TriggerKeys":      testTriggerKeys,
		"Recordings":       testRecordings,
		"Configuration":    testConfiguration,
		"Record":           testRecord,
		"StoredThreads":    testStoredThreads,
		"StoredSessions":   testStoredSessions,
	} {
		t.Run(name, func(t *testing.T) { test(t, workspace{binDirectory: binDirectory, stateDirectory: t.TempDir()}) })
	}
}

func (w workspace) copyFixtures(t *testing.T, directory string) {
	t.Helper()
	require.NoError(t, os.CopyFS(w.stateDirectory, os.DirFS("testdata/"+directory)))
}

// newCommand returns a command that runs in "/", the working directory that the fixtures were stored with.
func (w workspace) newCommand(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, filepath.Join(w.binDirectory, args[0]), args[1:]...)
	command.Dir = "/"
	command.Env = []string{"AGENTSIM_DIR=" + w.stateDirectory}
	command.Stderr = t.Output()
	return command
}

// runProgram requires exit status 0 and returns the standard output.
func (w workspace) runProgram(t *testing.T, args ...string) string {
	t.Helper()
	output, err := w.newCommand(t, args...).Output()
	require.NoError(t, err, args)
	return string(output)
}

func testCommandsAndFlags(t *testing.T, w workspace) {
	t.Helper()
	for line := range strings.Lines(readFixture(t, "flags.txt")) {
		command, flags, _ := strings.Cut(line, ":")
		help := w.runProgram(t, strings.Fields("agentsim "+command+" --help")...)
		assert.Regexp(t, `Usage:\s+agentsim `+command+`\s`, help)
		for flag := range strings.FieldsSeq(flags) {
			assert.Regexp(t, `(?m)^ +(-., )?`+flag+`[ []`, help, command)
		}
	}
}

func testTriggerKeys(t *testing.T, w workspace) {
	t.Helper()
	for _, trigger := range []string{"before=turn/completed text=slow nth=2", "after=turn/started turn=1 launch=1 times=always"} {
		w.runProgram(t, strings.Fields("agentsim ctl hold --keep --agent codex "+trigger)...)
	}
}

func testRecordings(t *testing.T, w workspace) {
	t.Helper()
	comment := regexp.MustCompile(`(?m)^#.*\n| #.*`)
	for _, agent := range []string{"codex", "claude"} {
		path, err := filepath.Abs("testdata/" + agent + ".jsonl")
		require.NoError(t, err)
		expected := comment.ReplaceAllString(readFixture(t, agent+".imported"), "")
		actual := comment.ReplaceAllString(w.runProgram(t, "agentsim", "import", "--keep-text", path), "")
		assert.Empty(t, cmp.Diff(expected, actual), "-expected +actual")
	}
}

func testConfiguration(t *testing.T, w workspace) {
	t.Helper()
	w.copyFixtures(t, "configuration")
	assert.Equal(t, "codex-cli 0.142.5\n", w.runProgram(t, "fakecodex", "--version"))
	assert.Equal(t, "not on a Friday\n", w.runProgram(t, "fakeclaude", "-p", "please deploy now"))
	require.EqualError(t, w.newCommand(t, "fakeclaude", "-p", "say: fatal").Run(), "exit status 7")
}

func testRecord(t *testing.T, w workspace) {
	t.Helper()
	w.copyFixtures(t, "state")
	assertContainsJSON(t, readFixture(t, "record.json"), w.runProgram(t, "agentsim", "ctl", "record"))
}

func testStoredThreads(t *testing.T, w workspace) {
	t.Helper()
	w.copyFixtures(t, "state")
	w.replaySession(t, "codex-read")
	// The session unarchives and archives a thread, so a second replay reads what the current fake saved.
	w.replaySession(t, "codex-read")
}

func testStoredSessions(t *testing.T, w workspace) {
	t.Helper()
	w.copyFixtures(t, "state")
	for _, name := range []string{"claude-continue", "claude-resume", "claude-unanswered"} {
		w.replaySession(t, name)
	}
}

// A session lists frames to send to a fake that starts on testdata/state, and the released fake's responses.
type session struct {
	Command     []string `json:"command"`
	Environment []string `json:"environment"`
	Exchanges   []struct {
		Send     jsontext.Value `json:"send"`     // optional
		Until    string         `json:"until"`    // a substring that selects the output line to compare
		Expected jsontext.Value `json:"expected"` // the fields required in that line
	} `json:"exchanges"`
}

func (w workspace) replaySession(t *testing.T, name string) {
	t.Helper()
	var released session
	require.NoError(t, json.Unmarshal([]byte(readFixture(t, "sessions/"+name+".json")), &released))
	command := w.newCommand(t, released.Command...)
	command.Env = append(command.Env, released.Environment...)
	stdin, err := command.StdinPipe()
	require.NoError(t, err)
	stdout, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	defer func() {
		require.NoError(t, command.Process.Kill())
		assert.EqualError(t, command.Wait(), "signal: killed")
	}()

	output := bufio.NewReader(stdout)
	for _, exchange := range released.Exchanges {
		if exchange.Send != nil {
			_, err = stdin.Write(append(exchange.Send, '\n'))
			require.NoError(t, err)
		}
		var line string
		for !strings.Contains(line, exchange.Until) {
			line, err = output.ReadString('\n')
			require.NoError(t, err, "no output line contains %s", exchange.Until)
		}
		assertContainsJSON(t, string(exchange.Expected), line)
	}
}

// assertContainsJSON compares two JSON documents. Objects in actualJSON may have additional members.
func assertContainsJSON(t *testing.T, expectedJSON, actualJSON string) {
	t.Helper()
	var expected, actual any
	require.NoError(t, json.Unmarshal([]byte(expectedJSON), &expected))
	require.NoError(t, json.Unmarshal([]byte(actualJSON), &actual))
	ignoreAddedMembers := cmp.FilterPath(func(path cmp.Path) bool {
		member, isMember := path.Last().(cmp.MapIndex)
		if !isMember {
			return false
		}
		expectedValue, _ := member.Values()
		return !expectedValue.IsValid()
	}, cmp.Ignore())
	assert.Empty(t, cmp.Diff(expected, actual, ignoreAddedMembers), "-expected +actual")
}
